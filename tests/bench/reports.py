"""The month-end reports on a large demo beside a smaller one, and beside a plain sum over the flows."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from support.demo import Demo

ROUNDS = 7
PEER_ROUNDS = 3
MOST_RATIO = 2

BUSIEST_MONTH = """select to_char(m, 'YYYY-MM'), m::date, (m + interval '1 month')::date - 1
    from payops.ledger_sum, date_trunc('month', day::timestamp) m group by m order by sum(flows) desc limit 1"""
MERCHANTS = """select account_id, count(*) from pay.flow where account_kind = 'merchant' group by 1 order by 2 desc, 1"""

# Each takes the moments at which the period starts and ends.
PLAIN_TRIAL_BALANCE = """select account_kind, currency, created_at >= %s, debit, sum(abs(amount)) from pay.flow
    where created_at < %s group by 1, 2, 3, 4"""
PLAIN_RECEIVABLES = """select channel, currency, created_at >= %s, kind, sum(amount) from pay.flow
    where created_at < %s and channel is not null group by 1, 2, 3, 4"""
PLAIN_BILL = """select kind, amount > 0, count(*), sum(amount) from pay.flow
    where created_at >= %s and created_at < %s and account_id = %s group by 1, 2"""

Work = dict[str, Callable[[], object]]


def work_on(demo: Demo) -> tuple[Work, Work]:
    """The reports, and their peers."""
    ((month, first, last),) = demo.sql(BUSIEST_MONTH)
    (moments,) = demo.sql("select payops.books_start(%s), payops.books_start(%s + 1)", first, last)
    merchants = demo.sql(MERCHANTS)
    (largest, flows), (smallest, _) = merchants[0], merchants[-1]
    receivable, bill = f"wechat/CNY/{month}", f"{largest}/{month}"
    query = "select payments_filter, disputes_filter, adjustments_filter, closing_filter from payops.receivables_by_id(%s)"
    ((payments, disputes, adjustments, closing),) = demo.sql(query, [receivable])
    ((money_in, money_out),) = demo.sql("select money_in_filter, money_out_filter from payops.bills_by_id(%s)", [bill])
    ((all_flows, summaries, flow_bytes, summary_bytes),) = demo.sql("""
        select (select count(*) from pay.flow), (select count(*) from payops.ledger_sum) + (select count(*) from payops.account_sum),
            pg_total_relation_size('pay.flow'), pg_total_relation_size('payops.ledger_sum') + pg_total_relation_size('payops.account_sum')""")
    print(f"{all_flows:,} flows in {flow_bytes / 2**20:,.0f} MB, {summaries:,} summaries in {summary_bytes / 2**20:,.1f} MB;", end=" ")
    print(f"the month is {month}; the largest merchant has {flows:,} flows in all")

    def command(*words: str) -> Callable[[], object]:
        return lambda: demo.payops(*words, user="finance")

    reports = {
        "trial balance": lambda: demo.sql("select * from payops.trial_balance(%s, %s)", first, last, user="finance"),
        "receivables list": command("receivables", "list"),
        "receivables show": command("receivables", "show", receivable),
        "  open payments": command("flows", "list", payments),
        "  open disputes": command("flows", "list", disputes),
        "  open adjustments": command("flows", "list", adjustments),
        "  open closing": command("flows", "list", closing),
        "bills list": command("bills", "list", f"account:{largest}"),
        "bills show, largest merchant": command("bills", "show", bill),
        "  open money in": command("flows", "list", money_in),
        "  open money out": command("flows", "list", money_out),
        "bills show, smallest merchant": command("bills", "show", f"{smallest}/{month}"),
        "periods show": command("periods", "show", month),
    }
    return reports, {
        "trial balance": lambda: demo.sql(PLAIN_TRIAL_BALANCE, *moments),
        "receivables": lambda: demo.sql(PLAIN_RECEIVABLES, *moments),
        "bill, largest merchant": lambda: demo.sql(PLAIN_BILL, *moments, largest),
    }


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def compare(title: str, small: Work, large: Work, rounds: int, most: float) -> None:
    print(f"\n{title:32} {'small ms':>9} {'large ms':>9} {'ratio':>6}")
    for name in small:
        pairs = [(milliseconds(small[name]), milliseconds(large[name])) for _ in range(rounds)]
        less, more = map(statistics.median, zip(*pairs))
        print(f"{name:32} {less:9.1f} {more:9.1f} {more / less:6.2f}{'  too slow' if more > most * less else ''}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs=2, default=[1_000_000, 10_000_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--dir", type=Path, help="keep the demos here, for the next run")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        demos = [stack.enter_context(Demo(folder / str(size), "--orders", size, timeout=None)) for size in args.orders]
        print(f"{args.orders[0]:,} orders beside {args.orders[1]:,}; medians, each on a new connection")
        (small, small_peers), (large, large_peers) = map(work_on, demos)
        compare("Reports", small, large, ROUNDS, MOST_RATIO)
        compare("A plain sum over the flows", small_peers, large_peers, PEER_ROUNDS, float("inf"))


if __name__ == "__main__":
    main()
