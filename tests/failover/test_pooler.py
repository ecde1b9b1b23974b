"""What is peculiar to PgBouncer, on sessions that it shares out. `make test-pooled` runs the other tests through it."""

import signal
import subprocess

import pytest

from support import program
from support.pooler import Pooler
from support.postgres import Database
from support.terminal import CTRL_C, console
from support.worker import Worker, wait_until

pytestmark = pytest.mark.unpooled("they have their own")

YES = ("--reason", "pooled", "--yes")
SLEEPERS = "select from pg_stat_activity where wait_event = 'PgSleep'"


@pytest.fixture
def pooled(demo):
    with Pooler(demo.server, default_pool_size=3) as pooler:
        yield Database(pooler, demo.name)


def test_each_person_stays_themselves(demo, pooled):
    for login in ("ops", "oncall", "admin", "ops"):
        pooled.payops("blacklist", "add", "--kind", "device", "--value", f"{login}-{demo.value('select now()')}", *YES,
                      user=login)  # fmt: skip
    actors = demo.sql("select actor from payops.audit where reason = 'pooled' order by id")
    assert actors == [("ops",), ("oncall",), ("admin",), ("ops",)]
    assert "role" in pooled.run("blacklist", "add", "--kind", "device", "--value", "x", *YES, user="viewer").stderr


def test_nothing_is_left_on_a_session_for_its_next_client(demo, tmp_path):
    state = """
        select current_user, array(select name from pg_settings where source = 'session'),
            array(select pg_listening_channels()), array(select name from pg_prepared_statements),
            array(select name from pg_cursors), array(select objid from pg_locks where locktype = 'advisory'),
            pg_my_temp_schema()"""
    with Pooler(demo.server, default_pool_size=3) as pooler:
        pooled = Database(pooler, demo.name)
        pooled.payops("db", "init", user="postgres")
        pooled.payops("reconcile", "--channel", "wechat", "--date", demo.date, demo.statement)
        pooled.payops("orders", "list", "--output", tmp_path / "orders.csv")
        pooled.payops("verify")
        with Worker(pooled, "[worker]\npoll = 100ms"):
            wait_until(lambda: demo.value("select bool_and(last_run_at is not null) from payops.jobs"))
        for login in ("postgres", "ops", "worker"):
            # Open transactions take all of the pool's sessions.
            clients = [pooled.connect(login, autocommit=False) for _ in range(3)]
            for client in clients:
                with client.cursor() as cursor:
                    cursor.execute(state)
                    user, settings, *rest = cursor.fetchone()
                    # Those two are the pooler's own doing.
                    assert set(settings) <= {"application_name", "client_encoding"}
                    assert (user, rest) == (login, [[], [], [], [], 0])
            for client in clients:
                client.close()


def test_cancelling_stops_the_query_on_the_server(demo, pooled, tmp_path):
    demo.sql("""create view payops_custom.slow as select 1 as id from pg_sleep(600);
                grant select on payops_custom.slow to payops_viewer""")
    with console(pooled, "slow") as t:
        wait_until(lambda: demo.sql(SLEEPERS))
        t.send(CTRL_C).wait_for("Cancelled")
        wait_until(lambda: not demo.sql(SLEEPERS))
        t.go("orders", "▸")
    command = [program.PAYOPS, "slow", "list", "--output", tmp_path / "slow.csv"]
    with subprocess.Popen(command, env=pooled.env("ops"), stderr=subprocess.PIPE, text=True) as run:
        wait_until(lambda: demo.sql(SLEEPERS))
        run.send_signal(signal.SIGINT)
        assert "Cancelled" in run.communicate()[1]
    wait_until(lambda: not demo.sql(SLEEPERS))


def test_a_pooler_before_each_server_is_followed_through_a_promotion(pair):
    """The second goes on saying in_hot_standby, and the first accepts clients for a server that is gone."""
    with Pooler(pair.primary) as first, Pooler(pair.standby) as second:
        def block(value):
            hosts = f"host={second.folder},{first.folder} port=5432"
            return pair.run("blacklist", "add", "--kind", "device", "--value", value, *YES, "--db", hosts)

        assert block("before").returncode == 0
        pair.catch_up()
        pair.fail_over()
        first, second = second, first
        assert block("after").returncode == 0
    assert pair.value("select count(*) from payops.audit where reason = 'pooled'") == 2
