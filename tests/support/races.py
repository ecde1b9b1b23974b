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


def race_logins(db, first, second, commit=True, waits=True):
    """Each side is (login, text, value, …). Returns the rows of `second`, which runs before `first` has ended.

    Waiting includes a seal's, which polls. With `commit` off, the first dies.
    """
    polls = "select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
    with ThreadPoolExecutor(1) as pool, closing(db.connect(first[0], autocommit=False)) as leader:
        leader.cursor().execute(first[1], first[2:])
        follower = pool.submit(db.sql, *second[1:], user=second[0])
        wait_until(lambda: follower.done() or db.has_waiter() or db.sql(polls), "the second to wait or end")
        assert follower.done() != waits, f"it did not wait, and gave {follower.result()}" if waits else "it waited"
        if commit:
            leader.commit()
        leader.close()
        return follower.result()
