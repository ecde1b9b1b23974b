"""An outage that left many orders in `processing`: times the list's first page, and bulk actions on some of them."""

import sys

from measure import Cost, cost, payops
from support.postgres import Database, Server

# An order that is only processing has posted nothing, so copies of a real one are as good as real.
OUTAGE = """
    set payops_test.now = '2024-12-30 12:00+00';
    create temp table party as
    select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Payer'), 'wallet', 'CNY') as id;
    select pay.send_order(gen_random_uuid(), pay.create_order(gen_random_uuid(), id, id, 1, 'CNY', '0', 'bank')) from party;
    insert into pay.order
    select copy.* from pay.order o, generate_series(2, %(orders)s) n, jsonb_populate_record(o, jsonb_build_object(
        'id', left(o.id, 11) || lpad(n::text, 10, '0'), 'created_at', o.created_at - n * interval '1 second',
        'channel', case n %% 100 when 0 then 'paid' when 1 then 'silent' else 'bank' end)) copy"""

ANSWERS = """
    select payops.record_answer(gen_random_uuid(), 'order', id, channel, 'paid', amount, currency)
    from payops_source.orders where channel = 'paid'"""


def measure(server: Server, orders: int) -> dict[str, Cost]:
    """Each bulk action is on one order in a hundred."""
    db: Database = server.install()
    db.sql(OUTAGE % {"orders": orders})
    db.sql(ANSWERS, user="worker")
    db.sql("vacuum analyze")

    def timed(*args: str) -> Cost:
        return cost(server, lambda: payops(db, "oncall", "stuck", *args))

    act = ("--reason", "outage", "--yes")
    costs = {
        "first page": min(timed("list") for _ in range(5)),
        "succeed 1%": timed("succeed", "channel:paid", *act),
        "override 1%": timed("override", "channel:silent", "--to", "fail", *act),
    }
    if db.value("select count(*) from pay.order where status = 'succeeded'") != orders // 100:
        raise SystemExit("not every paid order was settled")
    db.drop()
    return costs


def main(sizes: list[int]) -> None:
    print(f"{'step':<14}{'stuck':>10}{'seconds':>10}{'CPU':>10}")
    with Server("fsync=on") as server:
        for size in sizes:
            for step, spent in measure(server, size).items():
                print(f"{step:<14}{size:>10,}{spent.seconds:>10.2f}{spent.cpu_seconds:>10.2f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
