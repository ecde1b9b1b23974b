"""Closing a period: what forbids it, the two people, races, corrections, verify, and an attached source."""

import json
import uuid
from contextlib import closing

import pytest

from support.attached import SHOP
from support.races import race_logins
from support.tickets import load_shorthand

DECEMBER = "set payops_test.now = '2026-12-31 23:59:59+00'; "


def set_clock(db, moment):
    db.sql(f"alter database {db.name} set payops_test.now = %s", moment)


def short(db):
    """The shorthand's statement has no totals, which its bridge needs."""
    ticket = db.value("select t.short(10)")
    db.sql("""insert into payops.batch_total select b.id, s.side, 'payment', 'CNY', 1, s.amount, 0
              from payops.batch b, (values ('platform', 100), ('channel', 90)) s (side, amount)
              where b.channel = 'wechat'""")
    return ticket


def load_empty(db, folder, days, channels=("wechat", "alipay")):
    (folder / "empty.csv").write_text("order_no,amount,currency\n")
    for channel in channels:
        db.payops("reconcile", "--channel", channel, "--date", days, folder / "empty.csv")


@pytest.fixture(scope="module")
def ended_template(server, core_template, tmp_path_factory):
    """December has ended, has all its statements, and has one error open."""
    db = load_shorthand(server.create(core_template))
    short(db)
    set_clock(db, "2027-01-03 12:00+00")
    load_empty(db, tmp_path_factory.mktemp("empty"), "2026-12-31")
    yield db
    db.drop()


@pytest.fixture
def books(copy_of, ended_template):
    db = copy_of(ended_template)
    set_clock(db, "2027-01-03 12:00+00")
    return db


def obstacles(db, period="2026-12"):
    return {o["obstacle"]: o["effect"] for o in db.json("periods", "show", period)["obstacles"]}


def state(db, period="2026-12"):
    return db.value("select state from payops.periods where id = %s", period)


def propose(db, period="2026-12", user="ops"):
    db.payops("periods", "close", period, "--reason", "month end", "--yes", user=user)
    return db.value("select ticket from payops.periods where id = %s", period)


def approve(db, ticket, user="finance"):
    return db.run("tickets", "approve", ticket, "--reason", "agreed", "--yes", user=user)


def close(db, period="2026-12"):
    done = approve(db, propose(db, period))
    assert done.returncode == 0, done.stderr
    return db.json("periods", "show", period)


def refusal(db, period="2026-12"):
    done = db.run("periods", "close", period, "--reason", "month end", "--yes")
    assert done.returncode == 1
    return done.stderr


def test_what_forbids_closing_and_what_is_carried(db, tmp_path):
    load_shorthand(db)
    ticket = short(db)
    db.sql("select t.propose(%s, 'write_off')", ticket)
    assert obstacles(db) == {"not_ended": "forbids", "in_review": "forbids", "open_errors": "carried"}
    assert "The month has not ended" in refusal(db)

    set_clock(db, "2027-02-03 12:00+00")
    assert "Tickets in review; alipay: no statement of 12-31; wechat" in refusal(db)
    assert obstacles(db, "2027-01")["earlier_open"] == "forbids" and "is still open" in refusal(db, "2027-01")
    db.sql("select t.do('ops', 'withdraw', %s)", ticket)
    db.sql(DECEMBER + "select t.order(33)")
    db.sql("update payops.channel set buffer_days = 90")
    load_empty(db, tmp_path, "2026-12-31")
    assert obstacles(db) == {"open_errors": "carried", "pool": "carried"}
    assert "Records in the pool" in db.payops("periods", "close", "2026-12", "--dry-run")
    assert {o["obstacle"]: o["amount"] for o in close(db)["obstacles"]} == {"open_errors": "10.00", "pool": "33.00"}
    assert "closed already" in refusal(db)


def test_a_channel_that_is_no_longer_used_does_not_forbid_closing(books, tmp_path):
    def missing(period="2027-01"):
        found = books.json("periods", "show", period)["obstacles"]
        return {(o["obstacle"], o["effect"], o["count"]) for o in found if o["obstacle"].endswith("_days")}

    close(books)
    # Its days end eight hours before the books' do.
    books.sql("update payops.channel set zone = 'Asia/Shanghai' where name = 'wechat'")
    books.sql("set payops_test.now = '2027-01-10 17:00+00'; select t.order(5)")
    set_clock(books, "2027-03-02 12:00+00")
    load_empty(books, tmp_path, "2027-01-01..2027-01-25", ["alipay"])
    load_empty(books, tmp_path, "2027-01-01..2027-01-10", ["wechat"])
    assert missing() == {("missing_days", "forbids", 6), ("missing_days", "forbids", 21)}
    load_empty(books, tmp_path, "2027-01-11", ["wechat"])
    load_empty(books, tmp_path, "2027-01-26..2027-01-31", ["alipay"])
    assert missing() == {("idle_days", "carried", 20)}
    close(books, "2027-01")
    assert missing("2027-02") == {("idle_days", "carried", 28)}
    books.sql("set payops_test.now = '2027-02-20 12:00+00'; select t.order(5)")
    assert missing("2027-02") == {("idle_days", "carried", 28), ("missing_days", "forbids", 28)}
    for channel in ("wechat", "alipay"):
        books.payops("channels", "retire", channel, "--reason", "The contract has ended", "--yes", user="admin")
    assert missing("2027-02") == {("missing_days", "forbids", 28)}, "the one that was paid through still needs them"


def test_a_bridge_that_a_recheck_would_complete_is_an_open_item(books, tmp_path):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    (tmp_path / "day.csv").write_text(f"order_no,amount,currency\n{order},40.00,CNY\n")
    books.payops("reconcile", "--channel", "wechat", "--date", "2026-12-31", "--add", tmp_path / "day.csv")
    books.sql(DECEMBER + "select t.succeed(%s, 40), t.judge(%s)", order, order)
    (item,) = (o for (o,) in books.sql("select * from payops.period_part('2026-12', 'obstacles')")
               if o["obstacle"] == "changed_since")  # fmt: skip
    assert (item["effect"], item["amount"]) == ("carried", "40.00")
    assert [batch["date"] for batch in books.list("batches", *item["filter"].split())] == ["2026-12-31"]
    books.payops("reconcile", "--channel", "wechat", "--date", "2026-12-31")
    assert "changed_since" not in obstacles(books)


@pytest.mark.parametrize("period", ["2026-13", "1999-01", "2031-01", "december", "2026-12-01"])
def test_what_is_no_period_is_refused(books, period):
    assert period in refusal(books, period)
    assert "There is no" in books.run("periods", "show", period).stderr


def test_an_unbalanced_ledger_forbids_closing(books):
    books.sql("update pay.flow set amount = amount + 1 where id = (select max(id) from pay.flow)")
    assert "does not balance" in refusal(books)


def test_a_record_that_the_ledger_lacks_is_unexplained(books):
    books.sql("delete from pay.flow where ref = (select ref from payops.error)")
    report = books.json("periods", "show", "2026-12")
    assert [row["unexplained"] for row in report["business"] if row["item"] == "payment"] == ["-100.00"]
    assert [row["timing"] for row in report["cut_off"]] == ["not_posted"]
    assert obstacles(books)["unexplained"] == "carried"


def summarise(db):
    db.sql("select payops.worker_summarise()", user="worker")
    while db.value("select payops.worker_summarise_business()", user="worker"):
        pass


def test_closing_is_offered_without_counting_a_busy_month_that_is_not_summarised(books):
    offer = "select refusal ->> 'code' from payops.offers('periods', '2026-12')"
    books.sql("update pay.flow set amount = amount + 1 where id = (select max(id) from pay.flow)")
    assert books.value(offer, user="ops") == "period_blocked"
    books.sql(DECEMBER + "select t.unpaid(1) from generate_series(1, 500)")
    assert books.value(offer, user="ops") is None and "does not balance" in refusal(books)
    summarise(books)
    assert books.value(offer, user="ops") == "period_blocked"


def test_a_record_that_was_marked_paid_behind_the_summaries_is_not_frozen_out(books):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    summarise(books)
    books.sql("update pay.order set status = 'succeeded', paid_at = '2026-12-31 10:00+00' where id = %s", order)
    assert "has changed" in refusal(books)
    assert [row["unexplained"] for row in close(books)["business"] if row["item"] == "payment"] == ["-40.00"]


def test_a_late_record_counts_at_a_channel_that_was_never_registered(books):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    books.sql("update pay.order set channel = 'rare' where id = %s", order)
    paid = "select pay.report_success(t.r(), 'payment', %s, 'rare', 'r1', 40, 'CNY', null, '2026-12-20 10:00+00')"
    books.sql(DECEMBER + paid, order)
    summarise(books)
    (row,) = (row for row in books.json("periods", "show", "2026-12")["business"] if row["channel"] == "rare")
    assert (row["recorded"], row["ledger"], row["unexplained"]) == ("40.00", "40.00", "0.00")


def test_the_first_closers_agree_on_the_zone_that_they_fix(books):
    assert "cut in UTC" in books.payops("periods", "close", "2026-12", "--dry-run")
    ticket = propose(books)
    assert "cut in UTC" in books.payops("tickets", "approve", ticket, "--dry-run", user="finance")
    books.sql("update payops.setting set value = 'Europe/Oslo' where name = 'accounting_zone'")
    assert "no longer the one that was proposed" in approve(books, ticket).stderr


def test_one_person_with_every_role_cannot_close(books):
    login = books.login_with_every_role()
    ticket = propose(books, user=login)
    assert "someone else must decide" in approve(books, ticket, login).stderr
    request = str(uuid.uuid4())
    books.sql("set role payops_approver; " + APPROVE, request, [ticket], seen(books, ticket), user=login)
    assert (outcome(books, request), state(books)) == ("refused", "in_review")
    assert approve(books, ticket).returncode == 0 and state(books) == "closed"


def test_the_approver_approves_what_the_proposer_saw(books):
    ticket = propose(books)
    books.sql("select t.order(5)")
    assert "no longer" not in books.payops("tickets", "approve", ticket, "--dry-run", user="finance")
    books.sql("select t.line('UNKNOWN-1', 7)")
    assert "no longer the one that was proposed" in approve(books, ticket).stderr
    assert (state(books), books.value("select t.state(%s)", ticket)) == ("ended", "closed")
    assert "UNKNOWN-1" in {error["ref"] for error in close(books)["open_errors"]}


PROPOSE = """select payops.act(%s, 'periods', 'close', '{2026-12}', %s, '{"reason": "month end"}')"""
APPROVE = """select payops.act(%s, 'tickets', 'approve', %s, %s, '{"reason": "agreed"}')"""


def seen(db, ticket=None):
    if ticket:
        return [db.value("select t.seen(%s)", ticket)]
    return [db.value("select payops.preview('periods', 'close', '{2026-12}', '{}') #>> '{records,0,expected}'")]


def outcome(db, request):
    return db.value("select outcome from payops.outcomes(%s)", request)


def payments(report):
    return [row["payments"] for row in report["receivables"] if row["channel"] == "wechat"]


def test_a_closing_waits_for_a_posting_in_flight(books):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    request = str(uuid.uuid4())
    race_logins(books, ("postgres", DECEMBER + "select t.succeed(%s, 40)", order),
                ("ops", PROPOSE, request, seen(books)))  # fmt: skip
    assert outcome(books, request) == "stale"
    assert payments(close(books)) == ["1140.00"]
    books.payops("verify")


def test_a_posting_that_comes_during_the_closing_goes_to_the_next_period(books):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    ticket = propose(books)
    race_logins(books, ("finance", APPROVE, str(uuid.uuid4()), [ticket], seen(books, ticket)),
                ("postgres", DECEMBER + "select t.succeed(%s, 40)", order), waits=False)  # fmt: skip
    december, january = (books.json("periods", "show", period) for period in ("2026-12", "2027-01"))
    assert (december["state"], payments(december), payments(january)) == ("closed", ["1100.00"], ["40.00"])
    assert [(row["ref"], row["timing"]) for row in january["cut_off"]] == [(order, "paid_outside")]
    books.payops("verify")


def test_an_approval_under_a_late_clock_is_booked_in_the_open_period(books):
    close(books)
    ticket = books.value("select ticket from payops.error")
    books.sql(DECEMBER + "select t.resolve(%s, 'write_off')", ticket)
    listed = books.json("periods", "show", "2027-01")["adjustments"]
    assert [(row["ticket"], row["corrects"]) for row in listed] == [(ticket, "2026-12")]
    books.payops("verify")


def test_two_closings_race(books):
    first, second, third, fourth = (str(uuid.uuid4()) for _ in range(4))
    race_logins(books, ("ops", PROPOSE, first, seen(books)), ("finance2", PROPOSE, second, seen(books)))
    assert (outcome(books, first), outcome(books, second)) == ("done", "refused")
    (ticket,) = (row["id"] for row in books.list("tickets", "type:closing"))
    token = seen(books, ticket)
    race_logins(books, ("finance", APPROVE, third, [ticket], token), ("finance2", APPROVE, fourth, [ticket], token))
    assert (outcome(books, third), outcome(books, fourth)) == ("done", "already")
    assert books.json("periods", "show", "2026-12")["approved_by"] == "finance"
    books.payops("verify")


@pytest.mark.parametrize("closing_first", [True, False])
def test_a_closing_races_a_change_of_the_zone(books, closing_first):
    books.payops("settings", "set", "accounting_zone", "--value", "Europe/Oslo", "--reason", "moved", "--yes",
                 user="admin")  # fmt: skip
    change = books.value("select id from payops.ticket where type = 'setting'")
    first, second = (change, propose(books))[:: -1 if closing_first else 1]
    requests = [str(uuid.uuid4()) for _ in range(2)]
    race_logins(books, ("finance", APPROVE, requests[0], [first], seen(books, first)),
                ("finance2", APPROVE, requests[1], [second], seen(books, second)))  # fmt: skip
    assert [outcome(books, request) for request in requests] == ["done", "refused" if closing_first else "stale"]
    books.payops("verify")


def test_a_record_settled_late_is_counted_on_the_day_it_was_paid(books):
    order = books.value(DECEMBER + "select t.unpaid(40)")
    summarise(books)
    paid = "select pay.report_success(t.r(), 'payment', %s, 'wechat', 'wx1', 40, 'CNY', null, '2026-12-31 10:00+00')"
    books.sql(paid, order)
    assert "has changed" in refusal(books)
    (row,) = (row for row in close(books)["business"] if row["item"] == "payment")
    assert (row["recorded"], row["cut_off"], row["unexplained"]) == ("1140.00", "-40.00", "0.00")


def test_a_manual_adjustment_names_what_it_corrects(books):
    adjust = ("tickets", "adjust", "--debit", "loss", "--credit", "other_income", "--amount", "5", "--currency", "CNY")
    assert "no closed period 2026-12" in books.run(*adjust, "--corrects", "2026-12", "--dry-run").stderr
    close(books)
    assert "This corrects 2026-12" in books.payops(*adjust, "--corrects", "2026-12", "--dry-run")
    books.payops(*adjust, "--corrects", "2026-12", "--reason", "misposted", "--yes")
    (ticket,) = (row["id"] for row in books.list("tickets", "corrects:2026-12"))
    assert "This corrects 2026-12" in books.payops("tickets", "approve", ticket, "--dry-run", user="finance")
    assert approve(books, ticket).returncode == 0
    flows = books.list("flows", f"ref:{ticket}")
    assert {(flow["created_at"][:7], flow["memo"].split(";")[0]) for flow in flows} == {("2027-01", "corrects 2026-12")}
    assert [row["corrects"] for row in books.json("periods", "show", "2027-01")["adjustments"]] == ["2026-12"]
    zone = books.run("settings", "set", "accounting_zone", "--value", "Asia/Tokyo", "--dry-run", user="admin")
    assert "must stay" in zone.stderr


def test_the_hashes_chain_and_verify_finds_each_change(books, tmp_path):
    december = close(books)
    set_clock(books, "2027-02-02 12:00+00")
    load_empty(books, tmp_path, "2027-01-01..2027-01-31")
    assert (december["previous_hash"], close(books, "2027-01")["previous_hash"]) == (None, december["hash"])
    books.payops("verify")

    edit = "update payops.period_line set line = replace(line, '1100.00', '1200.00') where period = '2026-12';"
    remove = """delete from payops.period_line where period = '2027-01';
                delete from payops.closed_period where id = '2027-01';"""
    changes = {
        edit: {"report_edited"},
        edit + "update payops.closed_period set hash = payops.frozen_hash(id);":
            {"report_unaudited", "report_unchained"},
        """update payops.closed_period set heading = heading || '{"approved_by": "x"}';""": {"report_edited"},
        """update payops.period_line set aids = '{"amount": "1"}' where part = 'obstacles';""": {"report_edited"},
        "update payops.period_line set part = null where part = 'open_errors';": {"report_edited"},
        "update payops.period_line set part = 'adjustments' where part = 'open_errors';": {"report_edited"},
        """with gone as (delete from payops.period_line where part = 'open_errors' returning *)
           update payops.period_line l set line = l.line || E'\\n' || g.line
           from gone g where (l.period, l.number) = (g.period, g.number - 1);""": {"report_edited"},
        "update payops.closed_period set heading = heading - 'reason';": {"report_edited"},
        "update payops.closed_period set last_day = last_day - 1;": {"report_edited"},
        remove: {"report_gone"},
        remove + "update payops.ticket set type = 'setting' where type = 'closing';": {"report_gone"},
    }  # fmt: skip
    found = {}
    for change in changes:
        with closing(books.connect(autocommit=False)) as connection, connection.cursor() as cursor:
            cursor.execute(change + "select detail ->> 'code' from payops.verify() where invariant = 'period_report'")
            found[change] = {code for (code,) in cursor.fetchall()}
    assert found == changes


def test_an_attached_source_closes_what_it_can_and_shows_what_is_backdated(bare_db):
    db = bare_db
    db.sql(SHOP, user="installer")
    db.sql("""update shop.sale set paid = '2025-11-20 12:00' where paid is not null;
              update shop.entry set made = '2025-11-20 12:00'""")
    db.payops("db", "init", "--no-core", user="installer")
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
    set_clock(db, "2025-12-03 12:00+00")
    report = close(db, "2025-11")
    assert report["sealed"] is False
    assert {"seal()", "flows.kind", "refunds"} <= {row["missing"] for row in report["left_out"]}
    assert obstacles(db, "2025-11") == {"unbalanced": "carried", "unreconciled": "carried"}
    total = f"{db.value('select sum(cents) / 100 from shop.sale where paid is not null'):.2f}"
    assert [(row["recorded"], row["ledger"]) for row in report["business"]] == [(total, None)]
    db.payops("verify")

    db.sql("insert into shop.entry (purse, made, cents, about) values (1, '2025-11-25 12:00', 1234, 'late')")
    shown = db.payops("periods", "show", "2025-11")
    assert "12.34" in shown.split("Dated into it since it closed")[1].split("Open items")[0]
    done = db.run("verify", "--format", "json")
    assert ("closed_period", "2025-11") in {(v["invariant"], v["ref"]) for v in json.loads(done.stdout)["violations"]}
    assert db.json("periods", "show", "2025-11") == report
    assert obstacles(db, "2025-12")["backdated"] == "carried"


def test_business_summaries_are_kept_by_an_upgrade_unless_their_query_has_changed(books):
    summarise(books)
    days = "select count(*) from payops.business_day"
    books.payops("db", "init", user="installer")
    assert books.value(days) > 0
    (older,) = books.sql("select pg_get_functiondef('payops.fees_charged_again'::regproc)")[0]
    books.sql(older.replace("begin return", "begin  return"))
    books.payops("db", "init", user="installer")
    assert books.value(days) == 0
