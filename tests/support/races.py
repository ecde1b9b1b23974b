"""Two statements that race, each on a connection of its own. A statement is (text, value, …)."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg2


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


def race(db, first, second):
    """`second` starts while `first` has not committed, and must wait for it. Returns both results."""
    with closing(db.connect()) as late, ThreadPoolExecutor() as pool:
        with uncommitted(db, *first) as won:
            waiting = pool.submit(attempt, late, *second)
            while not db.has_waiter():
                assert not waiting.done(), f"it did not wait, and gave {waiting.result()}"
                time.sleep(0.01)
        return won, waiting.result()
