"""Two statements that race, each on a connection of its own. A statement is (text, value, …)."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg2

from support.waiting import wait_until


def attempt(connection, text, *values):
    with connection.cursor() as cursor:
        try:
            cursor.execute(text, values)
        except psycopg2.Error as error:
            if error.pgcode != "PY001":
                raise
            return "refused"
        return cursor.fetchone()[0]


@contextmanager
def uncommitted(db, *statement):
    """Holds a statement's locks until the block ends, and then commits it."""
    with closing(db.connect(autocommit=False)) as connection:
        yield attempt(connection, *statement)
        connection.commit()


def until_blocked(db, future):
    """Returns once the statement behind `future` waits for a lock, which it must."""
    wait_until(lambda: future.done() or db.has_waiter(), "the statement to come to the lock")
    assert not future.done(), f"it did not wait, and gave {future.result()}"


def race(db, first, second):
    """`second` starts while `first` has not committed, and must wait for it. Returns both results."""
    with closing(db.connect()) as late, ThreadPoolExecutor() as pool:
        with uncommitted(db, *first) as won:
            waiting = pool.submit(attempt, late, *second)
            until_blocked(db, waiting)
        return won, waiting.result()
