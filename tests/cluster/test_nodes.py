"""Money across nodes, while they fail and while one is added."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg2
import pytest

from support.cluster import Node
from support.postgres import Database

STALLED = "select pid from pg_stat_activity where wait_event = 'SyncRep' and datname = current_database()"


def until(found):
    deadline = time.monotonic() + 120
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def configure(node, **settings):
    admin = Database(node, "postgres")
    for name, value in settings.items():
        admin.sql(f"alter system set {name} = {value}")
    admin.sql("select pg_reload_conf()")


@contextmanager
def stalling(node):
    """The node makes each commit or prepare durable, and then waits for a standby that does not exist."""
    configure(node, synchronous_standby_names="nobody")
    until(lambda: Database(node, "postgres").value("show synchronous_standby_names"))
    # The checkpointer tells the sessions of the setting, and has read it once it has done a checkpoint.
    Database(node, "postgres").sql("checkpoint")
    try:
        yield
    finally:
        if (node.folder / "data/postmaster.pid").exists():
            configure(node, synchronous_standby_names="default")
        else:
            (node.folder / "data/postgresql.auto.conf").write_text("")


def prepared(db):
    query = "select count(*) from pg_prepared_xacts where database = current_database()"
    return [node.value(query) for node in db.on_nodes()[1:]]


def transfer(bank, request, payer, payee):
    with closing(bank.db.connect("app")) as session:
        return bank.call("transfer", payer, payee, 7, "CNY", request=request, session=session)


def test_a_transfer_across_nodes_posts_on_both_or_on_neither(bank):
    payer, payee = bank.apart()
    ref = bank.call("transfer", payer, payee, 7, "CNY")
    assert len({bank.db.json("flows", "show", flow["id"])["node"] for flow in bank.db.list("flows", f"ref:{ref}")}) == 2
    for one, other in (payer, payee), (payee, payer):
        with pytest.raises(psycopg2.Error, match="available"):
            bank.call("transfer", one, other, 5000, "CNY")
    assert bank.balances(payer, payee) == [993, 1007]


def test_a_worker_killed_between_prepare_and_commit_loses_nothing(bank, cluster):
    db, request, (payer, payee) = bank.db, str(uuid.uuid4()), bank.apart()
    (victim,) = [worker for worker in cluster.workers if bank.node(payee) == f"{worker.folder}:5432"]
    with closing(db.connect(autocommit=False)) as no_recovery, ThreadPoolExecutor() as pool:
        # Recoveries take turns, so the half-done commit stays until this transaction ends.
        no_recovery.cursor().execute("select recover_prepared_transactions()")
        with stalling(cluster):
            sent = pool.submit(transfer, bank, request, payer, payee)
            until(lambda: db.sql(STALLED))
            assert all(prepared(db))
            victim.stop("immediate")
        ref = sent.result()
        said = db.run("orders", "list").stderr
        victim.start()
        assert "cannot reach one of its nodes" in said and str(victim.folder) in said
        assert bank.balances(payer, payee) == [993, 1000]
    until(lambda: not any(prepared(db)))
    assert transfer(bank, request, payer, payee) == ref
    assert bank.balances(payer, payee) == [993, 1007]
    db.payops("verify")


@pytest.mark.parametrize("decided", [True, False])
def test_the_coordinator_killed_between_prepare_and_commit_loses_nothing(bank, cluster, decided):
    db, request, (payer, payee) = bank.db, str(uuid.uuid4()), bank.apart()
    slow = cluster if decided else cluster.workers[0]
    with ThreadPoolExecutor() as pool, stalling(slow):
        sent = pool.submit(transfer, bank, request, payer, payee)
        until(lambda: Database(slow, db.name).sql(STALLED) and all(prepared(db)))
        cluster.stop("immediate")
        with pytest.raises(psycopg2.OperationalError):
            sent.result()
    cluster.start()
    until(lambda: bank.balances() and not any(prepared(db)))
    assert bank.balances(payer, payee) == ([993, 1007] if decided else [1000, 1000])
    transfer(bank, request, payer, payee)
    assert bank.balances(payer, payee) == [993, 1007]
    db.payops("verify")


def test_an_action_on_one_node_does_not_commit_before_its_audit_row(bank, cluster):
    db = bank.db
    for wallet in bank.wallets:
        with ThreadPoolExecutor() as pool, stalling(cluster):
            frozen = pool.submit(db.payops, "accounts", "freeze", wallet, "--reason", "fraud", "--yes")
            until(lambda: frozen.done() or db.sql(STALLED))
            assert db.value("select status from payops_source.accounts where id = %s", wallet) == "active"
        frozen.result()
    assert len(db.list("accounts", "state:frozen")) == len(bank.wallets)


def test_a_commit_that_is_half_done_holds_up_verify_and_the_seal(bank, cluster):
    db, worker = bank.db, Database(cluster.workers[0], bank.db.name)
    with closing(worker.connect()) as session:
        session.cursor().execute("begin; prepare transaction 'half'")
    try:
        assert "has yet to finish" in db.run("verify").stderr
        with pytest.raises(psycopg2.Error, match="has yet to finish"):
            db.sql("select payops_source.seal(now() - interval '1 day')", user="payops_owner")
    finally:
        worker.sql("rollback prepared 'half'")
    db.payops("verify")
    db.sql("select payops_source.seal(now() - interval '1 day')", user="payops_owner")


def test_verify_under_traffic_finds_the_real_fault_and_no_other(bank):
    db = bank.db
    bank.apart()
    with bank.traffic() as more:
        for _ in range(4):
            db.payops("verify")
            more(3)
        db.sql("update pay.account set held = held + 1 where id = %s", bank.wallets[0])
        db.sql("update pay.flow set journal_id = 0 where account_id = %s and kind = 'payment'", bank.wallets[1])
        found = db.run("verify", "--format", "json")
    broken = sorted(row["invariant"] for row in json.loads(found.stdout)["violations"])
    assert broken == ["held_equals_reservations", "journal_balances", "journal_balances"]


def test_a_ticket_approved_as_verify_starts_is_no_fault(bank):
    db, (debit, credit) = bank.db, bank.apart()
    fields = ("--debit", debit, "--credit", credit, "--amount", "3", "--currency", "CNY", "--reason", "r", "--yes")
    db.payops("tickets", "adjust", *fields)
    with closing(db.connect("viewer")) as session, session.cursor() as cursor:
        cursor.execute("begin isolation level repeatable read; select 1")
        db.payops("tickets", "approve", db.list("tickets")[0]["id"], "--reason", "r", "--yes", user="finance")
        cursor.execute("select * from payops.verify()")
        assert cursor.fetchall() == [] and bank.balances(debit, credit) == [997, 1003]


def test_a_third_node_is_added_and_filled_under_traffic(bank, cluster):
    db = bank.db
    # This database is a copy, in which Citus still names its template.
    db.sql("""update pg_dist_object set objid = (select oid from pg_database where datname = current_database())
        where classid = 'pg_database'::regclass""")
    with Node() as third, closing(db.connect("viewer")) as early:
        Database(third, "postgres").sql(f"create database {db.name}")
        with bank.traffic() as more:
            db.join(third)
            more()
            db.sql("select rebalance_table_shards(rebalance_strategy => 'by_shard_count', threshold => 0)")
        holders = db.sql("select distinct nodename from citus_shards where table_name = 'pay.flow'::regclass")
        assert len(holders) == 3 and (str(third.folder),) in holders
        assert len(db.list("orders")) == len(bank.wallets)
        db.payops("db", "init", user="installer")
        db.payops("verify")

        early.cursor().execute("begin isolation level repeatable read; select 1")
        db.sql("select citus_drain_node(%s, 5432, 'block_writes')", str(third.folder))
        with pytest.raises(psycopg2.Error, match="Shards moved"):
            early.cursor().execute("select * from payops.verify()")
