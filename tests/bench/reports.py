"""The month-end reports on a large demo beside a smaller one, and beside a plain sum over the flows; then a closing, and
the reports on a busy today."""

import argparse
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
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

# The flows of so many payments to one merchant, spread over today so far. They move no balance.
BUSY_TODAY = """
    insert into pay.flow (created_at, journal_id, shard, debit, id, account_id, kind, ref, currency, amount, balance_after, account_kind, channel)
    select began + (pay_base.now() - began) * n / payments, 1e9 + n, s, l.debit, pay.serial_id('F', s, nextval('pay.flow_number')),
        coalesce(pay.platform_id(ref, 'CNY', l.code, l.channel), merchant), l.kind, ref, 'CNY', l.amount, 0, l.account_kind, l.channel
    from (select %s, %s, payops.books_start(payops.accounting_today())) p (merchant, payments, began), generate_series(1, payments) n,
        cast(mod(n, 100) as smallint) s, pay.dated_id('P', s, 1000000000 + n, began) ref,
        (values (true, 'at', 'payment', 100.00, 'receivable', 'wechat'), (false, null, 'payment', 100.00, 'merchant', null),
            (true, 'fees', 'fee', 0.60, 'fees', null), (false, 'at', 'fee', -0.60, 'receivable', 'wechat'),
            (true, null, 'merchant_fee', -1.00, 'merchant', null), (false, 'earned', 'merchant_fee', 1.00, 'fee_income', null)
        ) l (debit, code, kind, amount, account_kind, channel)"""
EVENING = """create or replace function pay_base.now() returns timestamptz language sql stable parallel safe return %s"""

Work = dict[str, Callable[[], object]]


def work_on(demo: Demo) -> tuple[Work, Work]:
    """The reports, and their peers."""
    ((month, first, last),) = demo.sql(BUSIEST_MONTH)
    (moments,) = demo.sql("select payops.books_start(%s), payops.books_start(%s + 1)", first, last)
    merchants = demo.sql(MERCHANTS)
    (largest, flows), (smallest, _) = merchants[0], merchants[-1]
    receivable, bill = f"wechat/CNY/{month}", f"{largest}/{month}"
    query = "select payments_filter, disputes_filter, adjustments_filter, closing_filter from payops.receivables_by_id(%s)"
    ((payments, disputes, adjustments, balance),) = demo.sql(query, [receivable])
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
        "  open closing": command("flows", "list", balance),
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


def time_closing(demo: Demo) -> None:
    """Closes the busiest month as if none were closed, and rolls that back."""
    ((month, first, last),) = demo.sql(BUSIEST_MONTH)
    orders = demo.value("select sum(records) from payops.business_sum where item = 'payment' and date between %s and %s", first, last)
    print(f"\nClosing {month}, with {orders:,} paid orders")
    with closing(demo.connect(autocommit=False)) as connection, connection.cursor() as cursor:

        def act(user: str, screen: str, action: str, id: str) -> None:
            cursor.execute(f"set local session authorization {user}")
            preview = "select payops.preview(%s, %s, %s, '{}') #>> '{records,0,expected}'"
            previewing = milliseconds(lambda: cursor.execute(preview, (screen, action, [id])))
            request, expected = str(uuid.uuid4()), list(cursor.fetchone())
            perform = """select payops.act(%s, %s, %s, %s, %s, '{"reason": "benchmark"}')"""
            acting = milliseconds(lambda: cursor.execute(perform, (request, screen, action, [id], expected)))
            cursor.execute("select outcome, message from payops.outcomes(%s)", [request])
            if (outcome := cursor.fetchone())[0] != "done":
                raise SystemExit(f"{screen} {action}: {outcome}")
            print(f"  {screen} {action}: its preview {previewing:,.0f} ms, then {acting:,.0f} ms", flush=True)

        cursor.execute("set local jit = off; delete from payops.period_line; delete from payops.closed_period")
        act("ops", "periods", "close", month)
        cursor.execute("select ticket from payops.periods where id = %s", [month])
        act("finance", "tickets", "approve", cursor.fetchone()[0])


def time_today(folder: Path, flows: int) -> None:
    """On a small demo whose clock stands at ten in the evening."""
    with Demo(folder) as demo:
        evening, month = demo.sql("select payops.books_start(d) + interval '22 hours', payops.period_of(d) from payops.accounting_today() d")[0]
        demo.sql(EVENING, evening)
        merchant = demo.value("select min(id) from pay.account where kind = 'merchant' and currency = 'CNY'")
        commands = [("receivables", "show", f"wechat/CNY/{month}"), ("bills", "show", merchant), ("accounts", "show", merchant), ("periods", "show", month)]

        def medians() -> list[float]:
            return [statistics.median(milliseconds(lambda: demo.payops(*words, user="finance")) for _ in range(ROUNDS)) for words in commands]

        def catch_up() -> None:
            while demo.value("select behind from payops.worker_summarise()", user="worker"):
                pass

        quiet = medians()
        demo.sql(BUSY_TODAY, merchant, flows // 6)
        demo.sql("vacuum analyze pay.flow")
        alone, summing, followed = medians(), milliseconds(catch_up), medians()
        print(f"\nToday with {flows:,} more flows, which the worker sums in {summing:,.0f} ms")
        print(f"{'ms':32} {'before':>9} {'no worker':>9} {'worker':>9}")
        for words, *times in zip(commands, quiet, alone, followed):
            print(f"{' '.join(words[:2]):32}", *(f"{each:9.1f}" for each in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs=2, default=[1_000_000, 10_000_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--dir", type=Path, help="keep the demos here, for the next run")
    parser.add_argument("--today", type=int, default=1_000_000, metavar="FLOWS")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        demos = [stack.enter_context(Demo(folder / str(size), "--orders", size, timeout=None)) for size in args.orders]
        print(f"{args.orders[0]:,} orders beside {args.orders[1]:,}; medians, each on a new connection")
        (small, small_peers), (large, large_peers) = map(work_on, demos)
        compare("Reports", small, large, ROUNDS, MOST_RATIO)
        compare("A plain sum over the flows", small_peers, large_peers, PEER_ROUNDS, float("inf"))
        for demo in demos:
            time_closing(demo)
    with tempfile.TemporaryDirectory() as scratch:
        time_today(Path(scratch) / "today", args.today)


if __name__ == "__main__":
    main()
