"""Times opening, proposing, approving and verifying the tickets of a day on which every fee is wrong, and of one whose
lines are all standalone fees without a reference."""

import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from measure import Cost, cost, payops
from support.postgres import Database, Server

DAY = "2026-12-30"

# Payers of every shard, one payee, and the core's own functions. Commits often, as the payee's row is hot.
PAYMENTS = """
    do $$
    declare
        payers text[] := array(
            select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Payer'), 'wallet', 'CNY')
            from generate_series(1, 500));
        shop text := pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Shop'), 'merchant', 'CNY');
        id text;
    begin
        for n in 1 .. %s loop
            id := pay.create_order(gen_random_uuid(), payers[n %% 500 + 1], shop, 100, 'CNY', n::text, 'bank');
            perform pay.send_order(gen_random_uuid(), id);
            perform pay.report_success(gen_random_uuid(), 'payment', id, 'bank', 'B' || n, 100, 'CNY', 0.60);
            if n %% 50 = 0 then
                commit;
            end if;
        end loop;
    end $$"""

STATEMENT = """
    copy (select id as order_no, channel_ref, amount, currency, 0.61 as fee from payops_source.orders)
    to stdout with (format csv, header)"""


def wrong_fees(db: Database, tickets: int, statement: Path) -> None:
    with closing(db.connect()) as connection, connection.cursor() as cursor, statement.open("w") as file:
        cursor.execute("set synchronous_commit = off")
        cursor.execute(PAYMENTS, (tickets,))
        cursor.copy_expert(STATEMENT, file)
        cursor.execute("vacuum analyze")


def bare_fees(_: Database, tickets: int, statement: Path) -> None:
    lines = (f"fee,,-0.{n % 9 + 1:02},CNY\n" for n in range(tickets))
    statement.write_text("kind,order_no,amount,currency\n" + "".join(lines))


def timed(db: Database, user: str, *args: str | Path) -> Cost:
    return cost(db.server, lambda: payops(db, user, *args))


def measure(server: Server, prepare: Callable[[Database, int, Path], None], tickets: int) -> dict[str, Cost]:
    """Seconds for each step. The total stays under the threshold, so one approval posts every journal."""
    db = server.install()
    statement = server.folder / "day.csv"
    db.sql(f"alter database {db.name} set payops_test.now = '{DAY} 12:00+00'")
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", user="admin")
    prepare(db, tickets, statement)
    decide = ("mine:yes", "--reason", "the rate changed", "--yes")
    seconds = {
        "reconcile": timed(db, "ops", "reconcile", "--channel", "bank", "--date", DAY, statement),
        "propose": timed(db, "ops", "tickets", "propose", *decide, "--resolution", "book_fee"),
        "approve": timed(db, "finance", "tickets", "approve", *decide),
        "verify": timed(db, "viewer", "verify"),
    }
    adjusted = db.value("select count(*) from payops.ticket where state = 'adjusted'")
    if adjusted != tickets:
        raise SystemExit(f"only {adjusted} of {tickets} tickets were adjusted")
    db.drop()
    return seconds


def report(sizes: list[int], results: list[dict[str, Cost]]) -> None:
    print("step         tickets   seconds         CPU  CPU ms each  against the smallest")
    for step, first in results[0].items():
        for size, costs in zip(sizes, results):
            seconds, cpu = costs[step].seconds, costs[step].cpu_seconds
            growth = cpu / size / (first.cpu_seconds / sizes[0])
            print(f"{step:<10}{size:>10,}{seconds:>10.2f}{cpu:>12.2f}{cpu / size * 1000:>13.3f}{growth:>22.2f}")


def main(sizes: list[int]) -> None:
    with Server("fsync=on") as server:
        for prepare in wrong_fees, bare_fees:
            print(prepare.__name__.replace("_", " "))
            report(sizes, [measure(server, prepare, size) for size in sizes])


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
