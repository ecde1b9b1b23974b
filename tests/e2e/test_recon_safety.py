"""Runs that are killed, that race each other or payments, or that someone drives by hand."""

import os
import signal
import subprocess
from contextlib import closing

import psycopg2
import pytest

from support.books import Books, books, day, line  # noqa: F401
from support.postgres import Server
from support.waiting import wait_until

COUNT = 2000

# Each is written by one step of a run, the last just before it commits.
STEPS = ("payops.batch", "payops.pack", "payops.batch_total", "payops.error", "payops.audit_head")


def start(books, *words, user="ops"):
    return subprocess.Popen(books.command(*words), env=books.db.env(user), stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")  # fmt: skip


def until(db, query, *values):
    return wait_until(lambda: db.sql(query, *values), query)[0][0]


def waiting(db, count=1):
    """Waits until so many sessions stand at a lock, and returns the process id of one."""
    query = """select min(pid) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'
               having count(*) = %s"""
    return until(db, query, count)


def blocking(db, table):
    """A connection that stops any run when it comes to write `table`, until it is closed."""
    connection = db.connect(autocommit=False)
    connection.cursor().execute(f"lock table {table} in exclusive mode")
    return closing(connection)


def assert_absent_then_whole(books, path):
    assert set(books.stored().values()) == {0}
    assert books.reconcile(10, path)["lines"] == COUNT + 1
    assert books.errors() == [f"P{COUNT + 1} platform_missing 10.00"]


def test_a_killed_or_interrupted_client_leaves_nothing(books):
    books.paid_many(COUNT)
    path = books.many(COUNT + 1)
    for table, how in [*((table, signal.SIGKILL) for table in STEPS), ("payops.pack", signal.SIGINT)]:
        with blocking(books.db, table):
            client = start(books, 10, path)
            backend = waiting(books.db)
            client.send_signal(how)
            client.communicate()
            assert client.returncode == (-how if how == signal.SIGKILL else 1)
        until(books.db, "select 1 where not exists (select from pg_stat_activity where pid = %s)", backend)
        assert set(books.stored().values()) == {0}, table
    assert_absent_then_whole(books, path)


def test_a_killed_server_leaves_the_batch_absent_or_whole(tmp_path):
    def crash(pid):
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
        server.stop("immediate")
        server.start()

    with Server() as server:
        books = Books(server.install("--no-core"), tmp_path).attach()
        books.paid_many(COUNT)
        path = books.many(COUNT + 1)
        for table in STEPS[1::3]:
            with blocking(books.db, table):
                client = start(books, 10, path)
                crash(waiting(books.db))
            assert client.communicate()[0] == "" and client.returncode == 1
        assert_absent_then_whole(books, path)

        whole = books.stored()
        with closing(books.db.connect()) as bystander:
            crash(bystander.get_backend_pid())
        assert books.stored() == whole


def test_runs_of_one_channel_take_turns(books):
    books.paid("P1", at="23:59")
    books.paid("P2")
    first, second = books.file(line("P2"), line("P9")), books.file(line("P1"))
    with blocking(books.db, "payops.error"):
        clients = [start(books, 10, first), start(books, 11, second), start(books, 10, first)]
        waiting(books.db, 3)
    said = [client.communicate() for client in clients]
    assert [client.returncode for client in clients] == [0, 0, 0], said
    assert sum("rechecked" in out for out, _ in said) == 1
    assert (books.errors(), books.pool(), books.stored()["delivery"]) == (["P9 platform_missing 10.00"], [], 2)


def test_two_channels_cannot_both_take_one_file(books):
    books.db.sql("select payops.add_channel('other', 'csv', 'UTC')")
    path = books.file(line("P1"))
    with blocking(books.db, "payops.error"):
        first = start(books, 10, path)
        waiting(books.db)
        command = ["other" if word == "bank" else word for word in map(str, books.command(10, path))]
        second = subprocess.Popen(command, env=books.db.env("ops"), stderr=subprocess.PIPE, encoding="utf-8")
        waiting(books.db, 2)
    assert "already loaded" in second.communicate()[1]
    assert "loaded" in first.communicate()[0]


def test_payments_during_a_run_neither_wait_nor_cause_an_error(db, tmp_path):
    books = Books(db, tmp_path)
    db.sql("select payops.add_channel('bank', 'csv', 'UTC')")
    with closing(db.connect("app")) as app, app.cursor() as cursor:

        def call(name, *args):
            cursor.execute(f"select pay.{name}(gen_random_uuid(){', %s' * len(args)})", args)
            return cursor.fetchone()[0]

        cursor.execute("set lock_timeout = '10s'; set payops_test.now = %s", [f"{day(10)} 12:00+00"])
        payer, payee = (call("open_account", call("create_user", kind), kind, "CNY") for kind in ("wallet", "merchant"))
        orders = [call("create_order", payer, payee, 10, "CNY", f"M{n}", "bank") for n in range(4)]
        for order in orders:
            call("send_order", order)
        with blocking(db, "payops.audit_head"):
            with blocking(db, "payops.batch_total"):
                client = start(books, 10, books.file(*map(line, orders[:3])))
                waiting(db)
                # The run has read these three as unpaid.
                for order in orders[:3]:
                    assert call("report_success", "payment", order, "bank", f"c-{order}", 10, "CNY") == "done"
            until(db, "select 1 from pg_locks where not granted and relation = 'payops.audit_head'::regclass")
            assert call("report_success", "payment", orders[3], "bank", "c-4", 10, "CNY") == "done"
            call("create_refund", orders[0], 1)
        assert "open errors 0" in client.communicate()[0]
    assert books.stored()["error"] == 0
    assert books.bridge(10) == {"platform": 0, "changed_since": 30, "channel": 30}
    books.reconcile(10)
    assert books.bridge(10) == {"platform": 40, "pool": -10, "channel": 30}


@pytest.mark.parametrize("finish", ["", "select payops.run_finish(max(run_id)) from begun"])
def test_a_dry_or_unfinished_run_cannot_be_committed_by_hand(books, finish):
    begin = f"select run_id from payops.run_begin('bank', '{day(10)}', '{day(10)}', 'load', {bool(finish)}, null)"
    with pytest.raises(psycopg2.Error, match="cannot be committed"):
        books.db.sql(f"with begun as ({begin}) {finish or 'select * from begun'}", user="ops")
    assert set(books.stored().values()) == {0}


def test_a_person_cannot_add_to_what_the_worker_fetched(books):
    books.load(10, line("P1"), user="worker")
    forged = b"0\t9\tpP2\t00\t\tc-P2\t10.00\tCNY\t\t\t\t\t\t1\t2\n"
    store = f"payops.run_store(%s, '{day(10)}', '', '{{}}', '{{}}', %s, '{{pP2}}')"
    with pytest.raises(psycopg2.Error, match="no such run"):
        books.db.sql("select " + store, books.db.value("select id from payops.run"), forged, user="ops")
    with closing(books.db.connect("ops", autocommit=False)) as connection, connection.cursor() as cursor:
        cursor.execute("select run_id from payops.run_begin('bank', %s, %s, 'load', false, null)", [day(10)] * 2)
        with pytest.raises(psycopg2.errors.NotNullViolation):
            cursor.execute("select " + store, [cursor.fetchone()[0], forged])


@pytest.mark.parametrize("user", ["viewer", "finance", "admin"])
def test_only_operators_and_the_worker_reconcile(books, user):
    assert "payops_operator" in books.refusal(10, books.file(), user=user)


@pytest.mark.parametrize("ends_well", [True, False], ids=["arrives", "fails"])
def test_lines_are_stored_ahead_of_a_slow_platform(books, ends_well):
    """There are enough for an instalment, and for several packs in each of the run's partitions."""
    count, wrong = 40_000, range(1, 40_000, 1000)
    books.paid_many(count)
    path = books.file(*(line(f"P{n}", "11.00" if n in wrong else "10.00") for n in range(1, count + 1)))
    with closing(books.db.connect(autocommit=False)) as holder:
        holder.cursor().execute("lock table posting")
        run = start(books, 10, path)
        export = waiting(books.db)
        until(books.db, "select 1 from pg_stat_activity where datname = current_database() and query ~ 'run_[s]tore'")
        if not ends_well:
            books.db.sql("select pg_cancel_backend(%s)", export)
            run.communicate()
            assert run.returncode == 1 and set(books.stored().values()) == {0}
            return
    run.communicate()
    assert books.errors() == sorted(f"P{n} platform_amount_low 1.00" for n in wrong)
    in_packs = """
        select count(*) from payops.line l, payops.pack_lines(l.delivery_id, l.partition, 'p' || l.key || e'\\t') p
        where (p.place, p.number) = (l.place, l.number)"""
    assert books.db.value(in_packs) == len(wrong)
