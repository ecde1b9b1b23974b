"""Which shards a question is sent to, and that the answer is still whole."""

import re
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal


def shards_asked(db, work):
    """The shards that the workers were asked about meanwhile, each named by the least hash in it."""
    logs = {worker.folder / "log": (worker.folder / "log").stat().st_size for worker in db.server.workers}
    for node in db.on_nodes()[1:]:
        node.sql(f"set citus.enable_ddl_propagation = off; alter database {db.name} set log_statement = 'all'")
    work()
    logged = b"".join(log.read_bytes()[start:] for log, start in logs.items()).decode()
    ids = [int(number) for number in re.findall(r"pay\.\w+_(\d{6})\b", logged)]
    return {row[0] for row in db.sql("select shardminvalue from pg_dist_shard where shardid = any (%s)", ids)} - {None}


def shards_of(db, *records):
    query = """select shardminvalue from pg_dist_shard
        where shardid = (select get_shard_id_for_distribution_column('pay.order', pay.shard_of(%s)))"""
    return {db.value(query, record) for record in records}


def test_a_look_up_by_id_touches_one_shard(cluster, demo):
    for screen in "orders", "refunds", "payouts", "accounts", "flows", "reservations", "messages":
        record = demo.json(screen, "list", "--limit", "1")[0]["id"]
        assert shards_asked(demo, lambda: demo.list(screen, f"id:{record}")) == shards_of(demo, record), screen
    assert len(shards_asked(demo, lambda: demo.json("orders", "list"))) == 4


def test_a_story_touches_the_shards_of_payer_and_payee(bank):
    for payer in bank.wallets[:4]:
        order = bank.pay(payer, bank.shop, 30)
        bank.call("create_refund", order, 10)
        asked = shards_asked(bank.db, lambda: bank.db.payops("orders", "show", order))
        assert asked == shards_of(bank.db, payer, bank.shop)


def test_a_record_shows_its_shard_and_node(bank):
    for account in bank.apart():
        shown = bank.db.json("accounts", "show", account)
        (worker,) = [worker for worker in bank.db.on_nodes() if shown["node"] == f"{worker.server.folder}:5432"]
        table = bank.db.value("select 'pay.account_' || get_shard_id_for_distribution_column('pay.account', %s)",
                              shown["shard"])  # fmt: skip
        assert worker.value(f"select shard from {table} where id = %s", account) == shown["shard"]


def test_rows_lie_where_they_are_looked_for(cluster, shared_demo):
    with closing(shared_demo.connect()) as session, session.cursor() as cursor:
        cursor.execute("""
            select attrelid::regclass, attname from pg_attribute a join pg_class c on c.oid = attrelid
            where relnamespace = 'payops_source'::regnamespace and attname = any (payops_source.shard_columns(relname))
                and exists (select from pg_attribute where attrelid = c.oid and attname = 'shard')""")
        pairs = cursor.fetchall()
        assert len(pairs) > 15
        for view, column in pairs:
            cursor.execute(f"select count(*) from {view} where shard <> payops_source.shard_of({column})")
            assert cursor.fetchone() == (0,), (view, column)

        cursor.execute("select ref, array_agg(distinct shard) from pay.flow where ref ~ '^[PR]' group by ref")
        for ref, shards in cursor.fetchall():
            cursor.execute("select pay.homes('flows', 'ref', array[%s])", (ref,))
            assert set(shards) <= set(cursor.fetchone()[0]), ref


def test_a_bill_sums_the_payments_of_every_shard(bank):
    db = bank.db
    bank.apart()
    orders = [bank.pay(wallet, bank.shop, 10 + n) for n, wallet in enumerate(bank.wallets)]
    bank.call("create_refund", orders[0], 4)
    assert len({bank.node(order) for order in orders}) == 2
    bill = db.json("bills", "show", f"{bank.shop}/{date.today() - timedelta(2)}..{date.today() + timedelta(2)}")
    paid = sum(range(10, 10 + len(orders)))
    figures = [abs(Decimal(bill[name])) for name in ("opening", "money_in", "money_out", "closing")]
    assert figures == [0, paid, 4, paid - 4]
    assert sorted(flow["ref"] for flow in bill["entries"] if flow["kind"] == "payment") == sorted(orders)
