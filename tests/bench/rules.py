"""The audit rules beside a history of some size: payments a second. Then what risk rules cost."""

import statistics
import sys
import time
import uuid
from contextlib import closing

from measure import cost, payops
from support.postgres import Database, Server

MOST_NEW = 100_000
CHUNK = 500_000

ONE_PAYMENT = """
    create table party as
    select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Payer'), 'wallet', 'CNY') as id;
    select pay.create_order(gen_random_uuid(), id, id, 1, 'CNY', '0', 'bank') from party;
    select pay.report_success(gen_random_uuid(), 'payment', id, 'bank', '0', 1, 'CNY') from pay.order;
    create table model as select o from pay.order o;
    select pay.message_sent(gen_random_uuid(), id) from pay.message"""

# Copies of that payment with all that the rules read of it, at 2,000 a second until a time. There are 20,000
# payers, and one in a thousand is large.
COPIES = """
    create temp view copy as
    select n, n %% 100 as shard, at, pay.dated_id('P', (n %% 100)::smallint, n, at) as id,
        pay.short_id('A', (n %% 100)::smallint, n %% 20000) as payer,
        case n %% 1000 when 0 then 20000 else 1 end as amount
    from generate_series(%(first)s, %(last)s) n,
        lateral (select %(until)s::timestamptz - (%(end)s - n) * interval '0.5 ms') t (at);
    insert into pay.order
    select r.* from model, copy c, jsonb_populate_record(o, to_jsonb(c) || jsonb_build_object(
        'created_at', c.at, 'paid_at', c.at, 'charged', c.amount, 'channel_ref', c.n, 'merchant_order_no', c.n)) r;
    insert into pay.posting (posted_at, journal_id, shard, ref, kind, channel, currency, amount)
    select at, n, shard, id, 'payment', 'bank', 'CNY', amount from copy;
    insert into pay.message (created_at, updated_at, version, attempts, shard, id, status, ref, topic, payload)
    select at, at, 2, 1, shard, 'M' || substr(id, 2), 'sent', id, 'order.succeeded', '{}' from copy"""


def copy(db: Database, first: int, end: int, until: str) -> None:
    for start in range(first, end + 1, CHUNK):
        values = {"first": start, "last": min(start + CHUNK - 1, end), "end": end, "until": f"'{until}'"}
        db.sql("set synchronous_commit = off; set jit = off;" + COPIES % values)


def median_milliseconds(db: Database, user: str, statements: list[str]) -> float:
    times = []
    with closing(db.connect(user)) as connection, connection.cursor() as cursor:
        cursor.execute("set synchronous_commit = off")
        for statement in statements:
            start = time.perf_counter()
            cursor.execute(statement)
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def audit(server: Server, orders: int) -> None:
    db = server.install()
    new = min(orders // 2, MOST_NEW)
    db.sql(ONE_PAYMENT)
    copy(db, 100, 99 + orders - new, db.value("select (now() - interval '1 day')::text"))
    copy(db, 100 + orders - new, 99 + orders, db.value("select (now() - interval '1 minute')::text"))
    db.sql("update payops.rule_stream set read_until = now() - interval '12 hours'")
    db.sql("vacuum analyze")
    spent = cost(server, lambda: payops(db, "worker", "worker", "--once", "--config", "/dev/null", "--job", "rules"))
    large = db.value("select count(*) from pay.order where amount > 1 and created_at > now() - interval '12 hours'")
    if db.value("select count(*) from payops.findings") != large:
        raise SystemExit("the findings are not the large payments")
    rates = f"{new / spent.seconds:>12,.0f}{new / spent.cpu_seconds:>14,.0f}"
    print(f"{orders:>12,}{new:>10,}{rates}", flush=True)
    db.drop()


def risk(server: Server) -> None:
    db = server.install()
    accounts = db.sql("""select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Payer'),
                         'wallet', 'CNY') from generate_series(1, 500)""")
    print(f"\n{'risk rules on':>14}{'create_order, ms':>18}")
    for rules in (0, 5):
        db.sql(
            """select payops_source.steer('rule', 'r' || n, jsonb_build_object('priority', n, 'action', 'reject',
               'condition', '$.blacklisted == true || $.orders_last_hour > 100 || $.amount > 1000'))
               from generate_series(1, %s) n""",
            rules,
        )
        creations = [
            f"select pay.create_order('{uuid.uuid4()}', '{account}', '{account}', 1, 'CNY', '{uuid.uuid4()}')"
            for (account,) in accounts * 4
        ]
        print(f"{rules:>14}{median_milliseconds(db, 'app', creations):>18.3f}")


def main(sizes: list[int]) -> None:
    print(f"{'orders':>12}{'new':>10}{'a second':>12}{'a CPU second':>14}")
    with Server("fsync=on", "max_wal_size=4GB") as server:
        for size in sizes:
            audit(server, size)
        risk(server)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
