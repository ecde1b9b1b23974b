"""The trial balance, receivables and bills, each against sums that know nothing of the summaries."""

import csv
import json
import random
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from support import attached, program
from support.postgres import TEST_CLOCK
from support.worker import once

FIGURES = {"payments": 1, "refunds": -1, "fees": -1, "disputes": -1, "payouts": -1, "adjustments": 1}
BILL = {"money_in": 1, "money_out": -1, "fees": -1}

# The flows up to the end of a range of days, by the calendar alone. It takes the zone and the two days.
FLOWS = """
    with joined as materialized (
        select f.*, a.kind as of_kind, a.channel as of_channel
        from pay.flow f join pay.account a on a.id = f.account_id and a.shard = f.shard
    ), f as (
        select f.*, day >= first_day as within
        from joined f, (select %s::text, %s::date, %s::date) p (zone, first_day, last_day),
            cast(f.created_at at time zone zone as date) day
        where day <= last_day)
"""
TRIAL = FLOWS + """
    select of_kind, currency, coalesce(sum(signed) filter (where not within), 0),
        coalesce(sum(abs(amount)) filter (where within and debit), 0),
        coalesce(sum(abs(amount)) filter (where within and not debit), 0), sum(signed), count(*) filter (where within)
    from f, abs(amount) size, cast(case when debit then size else -size end as numeric) signed
    group by 1, 2 order by 2, 1"""
RECEIVABLES = FLOWS + f"""
    select of_channel, currency, coalesce(sum(amount) filter (where not within), 0),
        {"".join(f"coalesce({sign} * sum(amount) filter (where within and kind = '{name[:-1]}'), 0), " for name, sign in list(FIGURES.items())[:5])}
        coalesce(sum(amount) filter (where within and kind not in ('payment', 'refund', 'fee', 'dispute', 'payout')), 0),
        sum(amount)
    from f where of_kind = 'receivable' group by 1, 2 order by 1, 2"""
BILLED = FLOWS + """
    select coalesce(sum(amount) filter (where not within), 0),
        coalesce(sum(amount) filter (where within and amount > 0 and kind not like '%%fee'), 0),
        coalesce(-sum(amount) filter (where within and amount < 0 and kind not like '%%fee'), 0),
        coalesce(-sum(amount) filter (where within and kind like '%%fee'), 0), coalesce(sum(amount), 0),
        count(*) filter (where within)
    from f where account_id = %s"""


def set_zone(db, zone, name="accounting_zone"):
    db.sql("update payops.setting set value = %s where name = %s", zone, name)


def compare(db, zone, first, last, accounts):
    assert db.sql("select * from payops.trial_balance(%s, %s)", first, last, user="viewer") == db.sql(TRIAL, zone, first, last)
    report = db.sql("select * from payops.receivable_report(%s, %s)", first, last, user="viewer")
    assert report == db.sql(RECEIVABLES, zone, first, last)
    for account in accounts:
        query = "select opening, money_in, money_out, fees, closing, flows from payops.bills_by_id(%s)"
        assert db.sql(query, [f"{account}/{first}..{last}"], user="viewer") == db.sql(BILLED, zone, first, last, account)


def play(db, zone, start, seed=1):
    """Five days of journals of every kind, many of them at the very edge of a day. Returns a busy and a quiet account."""
    db.sql((program.ROOT / "tests/sql/include/core.sql").read_text())
    chance, script = random.Random(seed), []
    ((busy, quiet),) = db.sql("select t.account('=云南茶业', kind => 'merchant'), t.account('王小明')")
    for day in range(5):
        begins, ends = (datetime.combine(start + timedelta(day + n), datetime.min.time(), ZoneInfo(zone)).timestamp() for n in (0, 1))
        moments = [begins, ends - 0.000001, *(chance.uniform(begins, ends) for _ in range(90 if day % 2 else 8))]
        for number, moment in enumerate(sorted(moments)):
            kind = chance.choice(["payment"] * 8 + ["refund", "fee", "merchant_fee", "dispute", "payout", "adjustment", "repost_like"])
            ref, currency = f"X{day}-{number}", "JPY" if kind in ("fee", "dispute") and number % 2 else "CNY"
            channel = chance.choice(["wechat", 'a "bank", or/two'])
            receivable, other = (f"pay.receivable_id('{ref}', '{currency}', '{channel}')", f"pay.platform_id('{ref}', '{currency}', 'loss')")
            legs = {"payment": (receivable, f"'{quiet if number % 9 == 4 else busy}'"), "refund": (f"'{busy}'", receivable), "merchant_fee": (f"'{busy}'", other)}
            debit, credit = legs.get(kind) or chance.sample([receivable, other], 2)
            if not script:
                kind, currency, debit, credit = "payment", "CNY", f"pay.receivable_id('{ref}', 'CNY', 'wechat')", f"'{busy}'"
            amount = chance.randrange(1, 999) if currency == "JPY" else f"{chance.randrange(1, 9999) / 100 + 9000 * (not script):.2f}"
            script.append(f"""select set_config('payops_test.now', to_timestamp({moment:.6f})::text, false);
                select pay.post_journal(nextval('pay.journal_number'), pay.entry({debit}, {credit}, {amount}, '{currency}', '{kind}', '{ref}'));""")
    db.sql("".join(script))
    set_zone(db, zone)
    return busy, quiet


@pytest.mark.parametrize("zone, start", [
    ("Asia/Kathmandu", date(2024, 12, 29)), ("America/New_York", date(2025, 3, 7)),
    ("America/Havana", date(2025, 10, 30)), ("America/Santiago", date(2025, 9, 5)),
])  # fmt: skip
def test_reports_are_the_same_with_no_some_and_all_summaries(db, zone, start):
    accounts = [*play(db, zone, start), db.value("select min(id) from pay.account where kind = 'receivable' and channel = 'wechat'")]
    days = [start + timedelta(n) for n in range(-1, 6)]
    for summarised in (None, days[2], days[6]):
        if summarised:
            db.sql("select payops.summarise_ledger(%s)", summarised)
        for first, last in ((0, 6), (2, 2), (3, 3), (4, 4), (4, 6)):
            compare(db, zone, days[first], days[last], accounts)
    assert db.sql("select distinct account from payops.account_sum") == [(accounts[0],)]
    assert db.sql("select * from payops.verify_summaries()") == []


def follow(db, moment):
    """The worker's passes at this moment."""
    while db.value("set payops_test.now = %s; select behind from payops.worker_summarise()", str(moment), user="worker"):
        pass


def rush(db, account, moment, count=300):
    db.sql("""set payops_test.now = %s;
        select pay.post_journal(nextval('pay.journal_number'),
            pay.entry(pay.receivable_id('Y' || n, 'CNY', 'wechat'), %s, n * 0.01, 'CNY', 'payment', 'Y' || n))
        from generate_series(1, %s) n""", str(moment), account, count)  # fmt: skip


def test_the_summaries_follow_today_and_every_report_stays_exact(db):
    zone, today = "Asia/Kathmandu", date(2025, 3, 6)
    busy, quiet = accounts = play(db, zone, date(2025, 3, 1))
    summed = "select sum(flows) from payops.ledger_sum where day = %s"
    kept = "select account, sum(flows) from payops.account_sum where day = %s group by 1"

    def at(time, days=0):
        return datetime.fromisoformat(f"{today + timedelta(days)} {time}").replace(tzinfo=ZoneInfo(zone))

    def check():
        for first, last in ((-9, 9), (-1, -1), (-1, 0), (0, 0), (1, 1)):
            compare(db, zone, today + timedelta(first), today + timedelta(last), accounts)
        assert db.sql("select * from payops.verify_summaries()") == []

    rush(db, busy, at("00:00"), 3)
    rush(db, quiet, at("03:00"), 2)
    rush(db, busy, at("08:55"), 1)
    follow(db, at("09:00:30"))
    assert (db.value(summed, today), db.sql(kept, today)) == (10, [])
    check()

    # The first comes late, and is dated at the seal.
    rush(db, busy, at("02:00"), 1)
    rush(db, busy, at("09:01"))
    rush(db, busy, at("09:08"), 2)
    follow(db, at("09:10"))
    assert (db.value(summed, today), db.sql(kept, today)) == (614, [(busy, 305)])
    check()

    rush(db, busy, at("23:59:59"), 1)
    rush(db, busy, at("00:01", 1), 1)
    for moment, flows in ((at("00:03", 1), 307), (at("09:00"), 307), (at("00:07", 1), 308)):
        follow(db, moment)
        assert db.sql(kept, today) == [(busy, flows)]
        check()
    assert db.value(summed, today + timedelta(1)) == 2

    set_zone(db, zone := "Europe/Paris")
    check()
    follow(db, at("12:00", 1))
    check()


@pytest.mark.parametrize("report", ["trial_balance", "receivable_report"])
def test_a_range_that_lacks_a_day_is_not_cut_where_the_summaries_end(db, report):
    play(db, "UTC", date(2025, 3, 1))
    follow(db, "2025-03-04 12:00Z")
    for days in (("2025-03-01", None), (None, "2025-03-31")):
        assert db.sql(f"select * from payops.{report}(%s, %s)", *days) == []


@pytest.mark.parametrize("table", ["ledger_sum", "account_sum"])
def test_verify_names_today_if_its_summary_is_wrong_and_it_can_be_mended(db, table):
    busy, _ = play(db, "UTC", date(2025, 3, 1))
    rush(db, busy, "2025-03-06 00:00Z")
    rush(db, busy, "2025-03-06 00:58Z", 1)
    follow(db, "2025-03-06 01:00Z")
    db.sql(f"update payops.{table} set net = net + 0.01 where day = '2025-03-06'")
    assert db.sql("select ref from payops.verify_summaries()") == [("2025-03-06",)]
    assert db.value("select payops.mend_summaries('2025-03-01', '2025-03-31')") == 1
    follow(db, "2025-03-06 10:00Z")
    assert db.sql("select * from payops.verify_summaries()") == []
    compare(db, "UTC", date(2025, 3, 6), date(2025, 3, 6), [busy])


def test_the_display_zone_moves_no_day_and_the_accounting_zone_makes_the_summaries_anew(db):
    day = date(2025, 3, 2)
    accounts = play(db, "Asia/Tokyo", date(2025, 3, 1))
    db.sql("select payops.summarise_ledger('2025-03-09')")
    set_zone(db, "America/Lima", "display_zone")
    compare(db, "Asia/Tokyo", day, day, accounts)
    set_zone(db, "Europe/Paris")
    compare(db, "Europe/Paris", day, day, accounts)
    assert once(db, "", "--job", "ledger").returncode == 0
    assert db.value("select payops.summarised_before()") > day and db.sql("select * from payops.verify_summaries()") == []
    compare(db, "Europe/Paris", day, day, accounts)


def opened(db, filter):
    return [Decimal(str(flow["amount"])) for flow in db.list("flows", filter)]


def check_figures(db, finder, id, signs):
    """Each figure of the record, and of its table by kind, is the sum of the flows that the console would open."""
    steps = {"receivables": "receivable_steps", "bills": "bill_steps"}[finder]
    row = json.loads(db.value(f"select to_json(r)::text from payops.{finder}_by_id(%s) r", [id]), parse_float=Decimal)
    for name, sign in ({"opening": 1, "closing": 1} | signs).items():
        assert sign * sum(opened(db, row[f"{name}_filter"])) == row[name], name
    assert row["opening"] + sum(sign * row[name] for name, sign in signs.items()) == row["closing"]
    for flows, amount, out, filter, out_filter in db.sql(f"select flows, amount, money_out, filter, money_out_filter from payops.{steps}(%s)", id):
        found = opened(db, filter)
        assert sum(found) == amount and flows in (None, len(found))
        assert not out or -sum(opened(db, out_filter)) == out


def test_every_figure_opens_exactly_its_flows_whatever_zone_the_screen_shows(db):
    busy, _ = play(db, "America/St_Johns", date(2025, 2, 26))
    set_zone(db, "Asia/Tokyo", "display_zone")
    db.sql("select payops.summarise_ledger('2025-02-28')")
    check_figures(db, "receivables", 'a "bank", or/two/CNY/2025-02-27--2025-03-01', FIGURES)
    check_figures(db, "receivables", "wechat/jpy/2025-03", FIGURES)
    check_figures(db, "bills", f"{busy}/2025-02-27..2025-03-01", BILL)


def test_verify_names_a_day_whose_summary_is_wrong(db):
    play(db, "UTC", date(2025, 3, 1))
    db.sql("select payops.summarise_ledger('2025-03-09')")
    db.sql("""update payops.ledger_sum set debits = debits + 0.01 where day = '2025-03-01';
        delete from payops.account_sum where day = '2025-03-02' and kind = 'payment';
        delete from payops.ledger_sum where day = '2025-03-03';
        insert into payops.ledger_sum values ('2025-02-01', 'loss', '', 'CNY', 'fee', 1, 1, 0, 1)""")
    done = db.run("verify")
    named = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("daily_summaries")]
    assert (done.returncode, named) == (1, ["2025-02-01", "2025-03-01", "2025-03-02", "2025-03-03"])


def test_the_demo_is_summarised_and_each_of_its_months_ties(shared_demo):
    db, zone = shared_demo, "Asia/Shanghai"
    assert db.value("select payops.summarised_before()") == db.value("select (max(created_at) at time zone %s)::date from pay.order", zone)
    merchants = [id for (id,) in db.sql("select id from pay.account where kind = 'merchant' order by id limit 4")]
    listed = db.list("receivables")
    for first, last in {(row["first_day"], row["last_day"]) for row in listed}:
        compare(db, zone, first, last, merchants)
        shown = [(r["channel"], r["currency"], *(Decimal(str(r[name])) for name in ("opening", *FIGURES, "closing"))) for r in listed if r["first_day"] == first]
        assert sorted(shown) == db.sql(RECEIVABLES, zone, first, last)
    assert len(listed) >= 3


def test_a_bill_is_one_file_with_its_summary_and_every_flow(db, tmp_path):
    busy, _ = play(db, "Asia/Tokyo", date(2025, 2, 26))
    wanted = [id for (id,) in db.sql(FLOWS + "select id from f where within and account_id = %s order by created_at, id", "Asia/Tokyo", "2025-02-01", "2025-02-28", busy)]
    for ending in ("json", "csv", "xlsx"):
        db.payops("bills", "show", f"{busy}/2025-02", "--output", tmp_path / f"bill.{ending}", user="viewer")
    bill = json.loads((tmp_path / "bill.json").read_text())
    assert [flow["id"] for flow in bill["entries"]] == wanted and bill["flows"] == len(wanted) > 32
    assert bill["entries"][-1]["balance_after"] == bill["closing"] == bill["kinds"][-1]["amount"]
    assert bill["entries"][0]["created_at"].startswith("2025-02-26T00:00:00") and bill["state"] == "provisional"

    (summary,), kinds, flows = (list(csv.DictReader(part.splitlines())) for part in (tmp_path / "bill.csv").read_text().split("\n\n"))
    assert (summary["name"], len(kinds), [flow["id"] for flow in flows]) == ("'=云南茶业", len(bill["kinds"]), wanted)
    with zipfile.ZipFile(tmp_path / "bill.xlsx") as book:
        assert book.read("xl/worksheets/sheet3.xml").count(b"<row") == len(wanted) + 1
    assert len(db.list("audit", "actor:viewer", "action:export")) == 3

    db.sql("select payops.summarise_ledger('2025-02-28')")
    months = db.list("bills", f"account:{busy}")[::-1]
    assert [(month["period"], month["state"]) for month in months[:2]] == [("2025-02", "final"), ("2025-03", "provisional")]
    assert all(earlier["closing"] == later["opening"] for earlier, later in zip(months, months[1:]))
    assert db.json("bills", "show", busy)["id"] == months[-1]["id"]
    assert db.payops("bills", "show", f"{busy}/2024", "--format", "csv").endswith("\n\nid,created_at,kind,ref,merchant_order_no,amount,balance_after,currency,memo\n")


def test_a_page_of_bills_works_out_only_the_months_that_it_shows(db):
    busy, _ = play(db, "UTC", date(2021, 3, 1))
    page = """set track_functions = 'all';
        select * from payops.bills_by_account(%s) order by first_day desc, id desc limit 9;
        select pg_stat_get_xact_function_calls('payops.bill_of'::regproc)"""
    assert db.value(page, [busy]) == 9
    months = db.list("bills", f"account:{busy}")
    assert months[-1]["period"] == "2021-03" and db.json("accounts", "show", busy)["bills"] == months[:8]


def test_a_flow_with_a_wrong_year_does_not_fill_the_receivables(db):
    play(db, "UTC", date(2025, 3, 1))
    db.sql("update pay.flow set created_at = '1970-01-02' where journal_id = (select min(journal_id) from pay.flow)")
    rows = db.sql("set payops_test.now = '2025-04-10'; select period, opening > 9000 from payops.receivables where id like 'wechat/CNY/%' order by 1")
    assert rows == [("2025-03", True), ("2025-04", True)]


def test_a_merchants_flows_tell_its_number_of_each_order(shared_demo):
    db = shared_demo
    numbers = dict(db.sql("""select id, merchant_order_no from pay.order
        union all select r.id, o.merchant_order_no from pay.refund r join pay.order o on (o.id, o.shard) = (r.order_id, r.shard)"""))
    ((merchant, payer),) = db.sql("select payee, payer from pay.refund order by id limit 1")
    flows = db.json("bills", "show", f"{merchant}/2000-01-01..2999-01-01")["entries"]
    assert [flow["merchant_order_no"] for flow in flows] == [numbers.get(flow["ref"]) for flow in flows]
    assert {"payment", "refund", "merchant_fee"} <= {flow["kind"] for flow in flows if flow["merchant_order_no"]}
    assert db.value("select count(merchant_order_no) from payops.bill_flows(%s)", f"{payer}/2000-01-01..2999-01-01") == 0


def test_bad_periods_and_unknown_accounts_are_refused_in_words(shared_demo):
    account = shared_demo.value("select min(id) from pay.account where kind = 'merchant'")
    for period in ("2025-13", "2025-02-30", "2025-03-02..2025-03-01", "0000", "December", "", "2025-03-01..", "２０２５"):
        for words in (("bills", "show", f"{account}/{period}"), ("receivables", "show", f"wechat/CNY/{period}")):
            done = shared_demo.run(*words)
            assert done.returncode == 1 and "is no period" in done.stderr, done.stderr
    for words in (("bills", "show", "A99/2025-03"), ("bills", "show", "nobody"), ("receivables", "show", "wechat"), ("receivables", "show", "x/CNY/2025")):
        assert "There is no" in shared_demo.run(*words).stderr
    assert shared_demo.json("bills", "show", f"{account}/9999")["flows"] == 0


# Integer ids, zoneless times, no balance_after and no seal. The first 50.00 of purse 1 has no flow any more.
TEAM = """
    create table purse (no integer primary key, balance numeric, sort text, gateway text);
    create table entry (no serial primary key, purse integer, made timestamp, amount numeric, sort text);
    insert into purse values (1, 94, 'shop', null), (2, 38, 'receivable', 'bank'), (3, 5, 'receivable', 'bank');
    insert into entry (purse, made, amount, sort)
    select p, '2025-03-01 16:00'::timestamp + n * interval '1 minute', 1, 'payment' from generate_series(1, 40) n, generate_series(1, 2) p;
    insert into entry (purse, made, amount, sort) values (2, '2025-03-03', -2, 'fee'), (3, '2025-03-04', 5, null), (1, '2025-04-01', 4, null);
    create view payops_source.accounts as select no as id, 'usd' as currency, balance {} from purse;
    create view payops_source.flows as select no as id, purse as account_id, made as created_at, amount, 'usd' as currency {} from entry;
"""


def team(db, account_columns="", flow_columns=""):
    db.sql(TEAM.format(account_columns, flow_columns), user="installer")
    set_zone(db, "America/Los_Angeles", "source_zone")
    attached.fit(db)


def figures(record, *names):
    return [None if record[name] is None else Decimal(str(record[name])) for name in names]


def test_a_source_with_the_fewest_columns_has_bills_and_says_what_it_lacks(bare_db):
    assert "lacks the view" in bare_db.run("bills", "list", "account:1").stderr
    team(bare_db)
    for _ in range(2):
        assert figures(bare_db.json("bills", "show", "1/2025-03-02"), "opening", "money_in", "fees", "closing") == [50, 40, None, 90]
        assert once(bare_db, "", "--job", "ledger").returncode == 0
    assert bare_db.sql("select * from payops.trial_balance('2025-03-01', '2025-03-31')") == [("", "USD", 0, 2, 85, -83, 82)]
    assert bare_db.list("receivables") == [] and "There is no" in bare_db.run("bills", "show", "x/2025").stderr
    notes = " ".join(each["finding"] for each in attached.findings(bare_db, "note"))
    assert all(missing in notes for missing in ("flows.kind", "flows.side", "accounts.kind", "accounts.channel", "seal()"))

    bare_db.sql("create or replace view payops_source.accounts as select no as id, 'usd' as currency, balance, sort as kind, gateway as channel from purse", user="installer")
    assert attached.findings(bare_db, "broken")
    attached.fit(bare_db)
    assert figures(bare_db.json("receivables", "show", "bank/USD/2025-03"), "payments", "adjustments", "closing") == [None, 43, 43]


def test_a_ref_that_is_both_an_order_and_a_refund_gets_no_wrong_number(bare_db):
    bare_db.sql("""
        create view payops_source.orders as select n as id, now() as created_at, 'succeeded' as status, 1.0 as amount,
            'usd' as currency, case n when 3 then 2 else 1 end as payee, 'SO' || n as merchant_order_no from generate_series(1, 3) n;
        create view payops_source.refunds as select 1 as id, 2 as order_id, now() as created_at, 'succeeded' as status,
            1.0 as amount, 'usd' as currency""", user="installer")  # fmt: skip
    team(bare_db, "", ", sort as kind, (no / 1000) as ref")
    flows = {1000: ("payment", "SO1"), 1001: ("refund", "SO2"), 1002: ("fee", None), 2000: ("fee", "SO2"), 2001: ("payout", None), 3000: ("payment", None)}
    for number, (kind, _) in flows.items():
        bare_db.sql("insert into entry values (%s, 1, '2025-05-10', 1, %s)", number, kind)
    assert bare_db.sql("select kind, merchant_order_no from payops.bill_flows('1/2025-05')") == list(flows.values())


def test_a_source_without_a_seal_has_its_backdated_flows_noticed_and_mended(bare_db):
    db = bare_db
    team(db, ", sort as kind, gateway as channel", ", sort as kind")
    assert once(db, "", "--job", "ledger").returncode == 0
    check_figures(db, "receivables", "bank/USD/2025-03-03--2025-03-31", FIGURES)
    closing = "select closing from payops.receivable_report('2025-03-01', '2025-03-31')"
    backdate = "insert into entry (purse, made, amount, sort) values (2, %s, 7, 'payment')"

    db.sql(backdate, "2025-03-20")
    assert db.value(closing) == 43 and "2025-03-20" in db.run("verify").stdout
    assert db.value("select payops.settle_ledger('2025-03-01', '2025-03-31')") is False and db.value(closing) == 50

    db.sql(backdate + "; delete from entry where purse = 3", "2024-01-01")
    passes = "update payops.ledger_progress set rests_until = null; set session authorization worker; select mended from payops.worker_summarise()"
    assert sum(db.value(passes) for _ in range(7)) == 2
    assert db.value(closing) == 52 and db.run("verify").returncode == 0


@pytest.mark.parametrize("column, source_zone, zone, start, follows", [
    ("timestamp", "America/Los_Angeles", "UTC", "2025-11-02 07:00Z", True),
    ("timestamp", "America/Los_Angeles", "UTC", "2025-03-09 08:00Z", True),
    # Midnight falls in the first of the two hours.
    ("timestamp", "Asia/Beirut", "Asia/Tehran", "2025-10-25 19:00Z", True),
    ("date", "UTC", "UTC", "2025-11-02 07:00Z", False),
])  # fmt: skip
def test_today_stays_exact_on_a_sealed_source_whose_times_name_no_one_moment(bare_db, column, source_zone, zone, start, follows):
    db, start = bare_db, datetime.fromisoformat(start)
    db.sql(TEAM.format("", "").replace("made timestamp", f"made {column}") + """
        delete from entry;
        create function payops_source.seal(until timestamptz) returns void language sql as ''""", user="installer")  # fmt: skip
    set_zone(db, source_zone, "source_zone")
    set_zone(db, zone)
    attached.fit(db)
    db.sql(TEST_CLOCK)
    for step in range(1, 19):
        moment = start + step * timedelta(minutes=17)
        db.sql("insert into entry (purse, made, amount) select 1, %s at time zone %s, 1 from generate_series(1, 80)", moment, source_zone)
        follow(db, moment + timedelta(minutes=6))
        counted = "select t.flows, b.flows from payops.trial_balance('2025-01-01', '2025-12-31') t, payops.bills_by_id('{1/2025}') b"
        assert db.sql(counted) == [(80 * step, 80 * step)], moment
    assert db.sql("select * from payops.verify_summaries()") == []
    assert (db.value("select payops.summarised_until()") > moment) == follows
