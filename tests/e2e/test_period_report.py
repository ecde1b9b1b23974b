"""The demo's closed month and the one after it: each part against sums of its own, and the exports."""

import hashlib
import json
import shlex
import subprocess
from datetime import datetime
from decimal import Decimal

import pytest

from support import program, workbook
from support.demo import Demo

DAY = "({} at time zone 'Asia/Shanghai')::date"


def within(column, period):
    return f"{DAY.format(column)} between '{period['first_day']}' and '{period['last_day']}'"


def closed_and_next(demo):
    periods = demo.list("periods")[::-1]
    (place,) = (n for n, period in enumerate(periods) if period["state"] == "closed")
    return periods[place]["id"], periods[place + 1]["id"]


def table(rows, keys, figures):
    return {tuple(r[k] for k in keys.split()): tuple(Decimal(r[f]) for f in figures.split()) for r in rows}


def summed(demo, query, keys):
    """The tables are fetched whole first, as a cluster could not run these queries in place."""
    names = ("flow", "account", "order", "refund", "payout")
    fetched = ", ".join(f"all_{name} as materialized (select * from pay.{name})" for name in names)
    for name in names:
        query = query.replace(f" pay.{name}", f" all_{name}")
    return {row[:keys]: row[keys:] for row in demo.sql(f"with {fetched} select * from ({query}) q")}


@pytest.fixture(params=["closed", "next"])
def report(request, shared_demo):
    """Anew for each test, as an open month's report changes at midnight."""
    return shared_demo.json("periods", "show", closed_and_next(shared_demo)[request.param == "next"])


def check_trial_balance(demo, report):
    inside = within("f.created_at", report)
    debit = "case when f.debit then abs(f.amount) else -abs(f.amount) end"
    expected = summed(demo, f"""
        select coalesce(a.kind, 'total'), f.currency, coalesce(sum({debit}) filter (where not {inside}), 0),
            coalesce(sum(abs(f.amount)) filter (where f.debit and {inside}), 0),
            coalesce(sum(abs(f.amount)) filter (where not f.debit and {inside}), 0), sum({debit})
        from pay.flow f join pay.account a on a.id = f.account_id
        where {DAY.format("f.created_at")} <= '{report["last_day"]}'
        group by f.currency, rollup (a.kind)""", 2)  # fmt: skip
    assert table(report["trial_balance"], "account currency", "opening debits credits closing") == expected
    assert expected["total", "CNY"][3] == 0 and expected["total", "CNY"][1] > 0


def test_the_trial_balance_ties(shared_demo, report):
    check_trial_balance(shared_demo, report)


def test_the_receivables_tie(shared_demo, report):
    inside = within("f.created_at", report)
    kinds = ("payment", "refund", "fee", "dispute", "payout")
    tests = [f"not {inside}", *(f"{inside} and f.kind = '{k}'" for k in kinds), f"{inside} and f.kind not in {kinds}"]
    signs = (1, 1, -1, -1, -1, -1, 1)
    sums = ", ".join(f"{sign} * coalesce(sum(f.amount) filter (where {test}), 0)" for sign, test in zip(signs, tests))
    expected = summed(shared_demo, f"""
        select coalesce(a.channel, 'total'), f.currency, {sums}, sum(f.amount)
        from pay.flow f join pay.account a on a.id = f.account_id and a.kind = 'receivable'
        where {DAY.format("f.created_at")} <= '{report["last_day"]}'
        group by f.currency, rollup (a.channel)""", 2)  # fmt: skip
    figures = "opening payments refunds fees disputes payouts adjustments closing"
    assert table(report["receivables"], "channel currency", figures) == expected and len(expected) == 5


RECORDS = """(
    select 'payment' as kind, id, channel, currency, charged, fee, paid_at, amount - charged as wallet, merchant_fee
    from pay.order
    union all select 'refund', id, channel, currency, charged, fee, refunded_at, 0, 0 from pay.refund
    union all select 'payout', id, channel, currency, amount, fee, paid_at, 0, 0 from pay.payout
) r, lateral (values (r.kind, r.channel, r.charged), ('fee', r.channel, r.fee), ('wallet_payment', null, r.wallet),
    ('merchant_fee', null, r.merchant_fee)) i (item, channel, amount)"""


def ended_days(demo, report):
    yesterday = demo.value(f"select {DAY.format('now()')} - 1")
    return report | {"last_day": min(report["last_day"], str(yesterday))}


def check_business(demo, report):
    days = ended_days(demo, report)
    recorded = summed(demo, f"""
        select i.item, i.channel, r.currency, count(*), sum(i.amount) from {RECORDS}
        where i.amount <> 0 and {within("r.paid_at", days)} group by 1, 2, 3""", 3)  # fmt: skip
    rows = report["business"]
    assert table([r for r in rows if r["records"]], "item channel currency", "records recorded") == recorded
    ledger = summed(demo, f"""
        select f.kind, a.channel, f.currency, sum(case f.kind when 'payment' then f.amount else -f.amount end)
        from pay.flow f join pay.account a on a.id = f.account_id and a.kind = 'receivable'
        where f.kind in ('payment', 'refund', 'payout', 'fee') and {within("f.created_at", days)}
        group by 1, 2, 3""", 3)  # fmt: skip
    assert ledger.items() <= table(rows, "item channel currency", "ledger").items() and ledger
    for recorded, cut_off, tickets, unexplained, posted in table(
        rows, "item channel currency", "recorded cut_off tickets unexplained ledger"
    ).values():
        assert (recorded + cut_off + tickets, unexplained) == (posted, 0)


def test_the_business_totals_tie_and_leave_nothing_unexplained(shared_demo, report):
    check_business(shared_demo, report)


def test_the_cut_off_is_every_record_that_straddles_it(shared_demo, report):
    days = ended_days(shared_demo, report)
    expected = summed(shared_demo, f"""
        select r.id, i.item, i.amount from {RECORDS},
            lateral (select max(created_at) from pay.flow f where f.ref = r.id and f.kind = r.kind) f (posted_at)
        where i.amount <> 0 and ({within("r.paid_at", days)}) <> ({within("f.posted_at", days)})""", 2)  # fmt: skip
    assert table(report["cut_off"], "ref item", "amount") == expected and expected


def test_the_bridges_tie(shared_demo, report):
    sides = summed(shared_demo, f"""
        select b.channel, t.currency, t.side, sum(case t.kind when 'payment' then t.amount else -t.amount end)
        from payops.batch b join payops.batch_total t on t.batch_id = b.id
        where t.side <> 'ledger' and t.count > 0 and b.date between '{report["first_day"]}' and '{report["last_day"]}'
        group by 1, 2, 3""", 3)  # fmt: skip
    steps = table(report["bridges"], "channel currency step", "amount")
    assert sides.items() <= steps.items() and sides
    for book in {key[:2] for key in steps}:
        way = [amount for key, (amount,) in steps.items() if key[:2] == book and key[2] != "channel"]
        assert sum(way) == steps[*book, "channel"][0]
    if report["state"] == "closed":
        paid = summed(shared_demo, f"""
            select i.channel, r.currency, 'platform', sum(case r.kind when 'payment' then i.amount else -i.amount end)
            from {RECORDS} where i.item = r.kind and {within("r.paid_at", report)} group by 1, 2""", 3)  # fmt: skip
        assert paid.items() <= steps.items() and len(paid) == 3


def test_the_open_errors_tie(shared_demo, report):
    then = report["closed_at"] or "infinity"
    were_open = f"""payops.error where date <= '{report["last_day"]}' and opened_at <= '{then}'
        and (state = 'open' or closed_at > '{then}')"""
    assert table(report["open_errors"], "ticket", "difference days") == summed(
        shared_demo, f"select ticket, difference, '{report['last_day']}' - date from {were_open}", 1
    )
    expected = summed(shared_demo, f"""
        select coalesce(span, 'total'), currency, count(*), sum(greatest(difference, 0)), -sum(least(difference, 0))
        from (select *, case when '{report["last_day"]}' - date <= 7 then '0-7'
            when '{report["last_day"]}' - date <= 30 then '8-30' else '31-60' end as span from {were_open}) e
        group by currency, rollup (span)""", 2)  # fmt: skip
    assert table(report["aged_errors"], "days currency", "errors surplus shortage") == expected and expected


def test_the_adjustments_tie_and_name_their_people(shared_demo, report):
    events = shared_demo.sql(f"""
        select t.id, t.amount, t.currency,
            (select p.actor from payops.ticket_event p
             where p.ticket = t.id and p.action = 'propose' order by id desc limit 1),
            (select string_agg(a.actor, ', ' order by id) from payops.ticket_event a
             where a.ticket = t.id and a.action = 'approve')
        from payops.ticket t join payops.ticket_event v on v.ticket = t.id and v.to_state = 'adjusted'
        where t.amount is not null and {within("v.created_at", report)} order by v.id""")  # fmt: skip
    listed = [(a["ticket"], Decimal(a["amount"]), a["currency"], a["proposed_by"], a["approved_by"])
              for a in report["adjustments"]]  # fmt: skip
    assert listed == events and events
    totals = {t["currency"]: Decimal(t["amount"]) for t in report["adjustment_totals"] if t["resolution"] == "total"}
    assert totals == {currency: sum(e[1] for e in events if e[2] == currency) for _, _, currency, _, _ in events}


def test_a_statement_loaded_by_hand_is_named_with_its_hash(shared_demo):
    (row,) = shared_demo.json("periods", "show", closed_and_next(shared_demo)[0])["loaded_by_hand"]
    content = (shared_demo.dir / "fetched" / row["file"]).read_bytes()
    assert (row["loaded_by"], row["sha256"]) == ("ops", hashlib.sha256(content).hexdigest())


def test_every_row_opens_its_rows(shared_demo, report):
    parts = ("obstacles", "trial_balance", "business", "receivables", "bridges", "aged_errors", "adjustment_totals",
             "loaded_by_hand")  # fmt: skip
    for part in parts:
        rows = [row for (row,) in shared_demo.sql("select * from payops.period_part(%s, %s)", report["id"], part)]
        for row in rows if part in ("obstacles", "aged_errors", "adjustment_totals") else rows[:1] + rows[-1:]:
            if not row["filter"]:
                assert not row["screen"] or shared_demo.json(row["screen"], "show", row["link"])
                continue
            # A closed month's errors may have been resolved since.
            found = shared_demo.list(row["screen"], *shlex.split(row["filter"]))
            assert found or report["state"] == "closed", row
            count = {"obstacles": "count", "aged_errors": "errors", "trial_balance": "flows",
                     "adjustment_totals": "tickets"}.get(part)  # fmt: skip
            if count and not (report["state"] == "closed" and row["screen"] == "errors"):
                assert len(found) == row[count], row


def exported(demo, period, path, user="viewer", **variables):
    program.output("periods", "show", period, "--output", path, env=demo.env(user) | variables)
    return path.read_bytes()


def test_an_auditor_recomputes_the_hash_and_finds_it_in_the_chain(shared_demo, tmp_path):
    closed, _ = closed_and_next(shared_demo)
    report = json.loads(exported(shared_demo, closed, tmp_path / "report.json"))
    printed = subprocess.check_output("sed 2d report.json | sha256sum", shell=True, cwd=tmp_path, text=True)
    assert printed.split()[0] == report["hash"]
    (entry,) = shared_demo.list("audit", "action:approve", f"ref:{report['ticket']}")
    assert (entry["after"]["hash"], entry["actor"]) == (report["hash"], "finance2")
    assert shared_demo.json("audit", "show", report["audit_rows"])["hash"] == report["audit_head"]
    assert shared_demo.list("audit", "action:export", f"ref:{closed}")[0]["after"] == {"format": "json"}


def test_the_workbook_has_a_sheet_for_each_part(shared_demo, tmp_path):
    closed, _ = closed_and_next(shared_demo)
    report = shared_demo.json("periods", "show", closed)
    exported(shared_demo, closed, tmp_path / "report.xlsx")
    sheets = workbook.sheets(tmp_path / "report.xlsx")
    assert list(sheets) == [
        "Summary", "Open items", "Left out", "Trial balance", "Business totals", "Cut-off", "Receivables", "Bridges",
        "Aged open errors", "Largest open errors", "Adjustments in total", "Adjustments", "Statements loaded by hand",
    ]  # fmt: skip
    summary = {row["A"]: row["B"] for row in sheets["Summary"]}
    assert (summary["Hash"], summary["Period"]) == (report["hash"], closed)
    assert summary["Last day"] == datetime.fromisoformat(report["last_day"])
    assert [(row["A"], row["D"], row["F"]) for row in sheets["Trial balance"]] == [
        ("Accounts", "Debits", "Closing"),
        *((row["account"], Decimal(row["debits"]), Decimal(row["closing"])) for row in report["trial_balance"]),
    ]
    assert [row["D"] for row in sheets["Receivables"][1:]] == [Decimal(r["payments"]) for r in report["receivables"]]


def test_nothing_after_the_closing_changes_a_byte(demo, tmp_path):
    closed, following = closed_and_next(demo)
    before = {kind: exported(demo, closed, tmp_path / f"before.{kind}") for kind in ("json", "xlsx")}
    report = json.loads(before["json"])
    last_day = report["last_day"]

    demo.payops("reconcile", "--channel", "alipay", "--date", f"{report['loaded_by_hand'][0]['first_day']}..{last_day}")
    (tmp_path / "late.csv").write_text("kind,order_no,amount,currency\npayment,LATE-1,77.00,CNY\n")
    demo.payops("reconcile", "--channel", "alipay", "--date", last_day, "--add", tmp_path / "late.csv")
    assert demo.list("errors", "ref:LATE-1")
    undone = report["adjustments"][0]["ticket"]
    assert f"This corrects {closed}" in demo.payops("tickets", "reverse", undone, "--dry-run")
    demo.payops("tickets", "reverse", undone, "--reason", "the contract says otherwise", "--yes")
    (reversal,) = demo.list("tickets", "type:reversal")
    demo.payops("tickets", "approve", reversal["id"], "--reason", "agreed", "--yes", user="finance")

    demo.sql("update payops.setting set value = 'America/Lima' where name = 'display_zone'")
    for kind, content in before.items():
        assert exported(demo, closed, tmp_path / f"after.{kind}", "finance", TZ="Europe/Oslo") == content, kind
    assert reversal["corrects"] == closed
    flows = demo.list("flows", f"ref:{reversal['id']}")
    assert {flow["memo"].split(";")[0] for flow in flows} == {f"corrects {closed}"}
    current = demo.json("periods", "show", demo.list("periods")[0]["id"])
    assert [(a["corrects"], a["reverses"]) for a in current["adjustments"] if a["reverses"]] == [(closed, undone)]
    late = demo.json("periods", "show", following)["loaded_by_hand"]
    assert [(row["file"], row["corrects"]) for row in late] == [("late.csv", closed)]
    demo.payops("verify")


@pytest.mark.parametrize(
    "until, orders, closed",
    [("2026-03-07T00:00:05+08:00", (), "2026-02"), ("2026-03-06T23:59:58+08:00", ("--orders", "700"), "2026-01")],
    ids=["the week begins a month", "the week begins on a month's last day, with history"],
)
def test_the_demo_has_a_closed_month_on_any_date(tmp_path, until, orders, closed):
    with Demo(tmp_path / "demo", "--until", until, *orders) as demo:
        month, following = closed_and_next(demo)
        assert month == closed
        obstacles = {(o["obstacle"], o["effect"]) for o in demo.json("periods", "show", following)["obstacles"]}
        assert {("in_review", "forbids"), ("open_errors", "carried")} <= obstacles
        history = [period["id"] for period in demo.list("periods", "state:earlier")]
        assert bool(history) == bool(orders)
        for period in closed, following, *history[:1]:
            report = demo.json("periods", "show", period)
            check_trial_balance(demo, report)
            check_business(demo, report)
        demo.payops("verify")
