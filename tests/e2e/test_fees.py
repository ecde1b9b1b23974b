"""Fee schedules as commands, and through the client that sifts a statement."""

import itertools
import random
from decimal import ROUND_HALF_EVEN, Decimal

import pytest

from support.books import Books, books, day, line  # noqa: F401
from support.postgres import TEST_CLOCK
from support.tickets import load_shorthand

CENT = Decimal("0.01")


def act(db, user, *words):
    return db.payops(*words, "--reason", "as agreed", "--yes", user=user)


def approve(db):
    [ticket] = db.list("tickets", "state:in_review")
    act(db, "finance", "tickets", "approve", ticket["id"])
    return ticket["id"]


def schedule(db, *terms, first=1):
    act(db, "admin", "fees", "add", "--channel", "bank", "--currency", "CNY", "--from", day(first), *terms)
    approve(db)


def unbooked(db):
    return {(row["date"], row["currency"]): row["remaining"] for row in db.list("unbooked_fees", "state:open")}


def test_the_client_dismisses_exactly_the_fees_that_fit(books):
    schedule(books.db, *"--rate 2.5% --fixed 0.30 --cap 9 --rounding half_even --tolerance 0.02".split())
    draw, lines, errors, total = random.Random(8), [], [], 0
    for n in range(120):
        amount = draw.randrange(1, 2500) * CENT * 20
        due = min((amount * Decimal("0.025") + Decimal("0.30")).quantize(CENT, ROUND_HALF_EVEN), Decimal("9.00"))
        fee = due + draw.randint(-3, 3) * CENT
        recorded = draw.choice([None, fee])
        books.paid(f"P{n}", amount, fee=recorded, currency=draw.choice(["CNY", "cny"]))
        lines.append(line(f"P{n}", amount, fee=fee))
        total += 0 if recorded else fee
        if abs(fee - due) > 2 * CENT:
            errors.append(f"P{n} fee_mismatch {due - fee}")
    books.load(10, *lines)
    for _ in range(2):
        assert sorted(books.errors()) == sorted(errors) != []
        assert books.db.value("select count(*) from payops.line") == len(errors)
        assert unbooked(books.db) == {(day(10), "CNY"): str(total)}
        books.reconcile(10)


def test_a_schedule_is_for_its_own_kind_currency_and_days(books):
    schedule(books.db, "--rate", "1%", first=10)
    schedule(books.db, "--kind", "refund", "--rate", "-1%", first=10)
    books.paid("P0", on=9)
    books.load(9, line("P0", fee="0.50"))
    books.paid("P1", at="00:00")
    books.paid("P2", currency="USD")
    books.paid("P3")
    books.paid("R1")
    books.paid("R2")
    books.load(
        10, line("P1", fee="0.50"), line("P2", fee="0.50", currency="USD"), line("P3"), line("R1", fee="-0.10"),
        line("R2", fee="0.00"),
    )  # fmt: skip
    assert books.errors() == ["P1 fee_mismatch -0.40", "R2 fee_mismatch -0.10"]
    assert unbooked(books.db) == {(day(9), "CNY"): "0.50", (day(10), "CNY"): "0.40", (day(10), "USD"): "0.50"}


@pytest.mark.parametrize("order", [*itertools.permutations((9, 10, 11)), (10, 9, 10, 11, 9, 11)])
def test_the_order_of_runs_changes_nothing(books, order):
    schedule(books.db, "--rate", "1%")
    schedule(books.db, "--rate", "2%", first=11)
    for ref in "plain", "late", "repeated", "reversed", "twice":
        books.paid(ref)
    files = {
        9: books.file(line("repeated", fee="0.10")),
        10: books.file(*(line(ref, fee="0.10") for ref in ("plain", "repeated", "reversed", "twice"))),
        11: books.file(
            line("late", fee="0.10"), line("reversed", kind="reversal", fee="-0.10"),
            line("twice", fee="0.20", channel_ref="again"),
        ),
    }  # fmt: skip
    for on in order:
        books.reconcile(on, files[on])
    assert [error for error in books.errors() if "fee" in error] == ["late fee_mismatch 0.10"]
    assert unbooked(books.db) == {(day(9), "CNY"): "0.10", (day(10), "CNY"): "0.30"}


def test_a_backdated_schedule_names_its_days_until_they_are_rechecked(books):
    for on in 9, 10, 11:
        books.paid(f"P{on}", on=on)
        books.load(on, line(f"P{on}", fee="0.50"))
    words = "fees", "add", "--channel", "bank", "--currency", "CNY", "--from", day(10), "--rate", "1%"
    notes = books.db.json(*words, "--dry-run", user="admin")["notes"]
    assert f"These days then need a recheck: payops reconcile --channel bank --date {day(10)}..{day(11)}" in notes
    schedule(books.db, "--rate", "1%", first=10)
    assert [row["date"] for row in books.db.json("fees", "show", "1")["rechecks"]] == [day(10), day(11)]
    schedule(books.db, "--kind", "refund", "--rate", "1%", first=11)
    waiting = "select count from payops.report_obstacles(('2024-03', '2024-03-01', '2024-03-31')) where obstacle = 'fee_rechecks'"
    assert books.db.sql(waiting) == [(2,)]

    books.reconcile((10, 11))
    assert books.errors() == ["P10 fee_mismatch -0.40", "P11 fee_mismatch -0.40"]
    assert not books.db.json("fees", "show", "1").get("rechecks")
    [error] = books.db.list("errors", "ref:P10")
    assert "10.00 × 1% = 0.10" in books.db.payops("errors", "show", error["id"])

    act(books.db, "admin", "fees", "end", "1", "--from", day(11))
    approve(books.db)
    books.reconcile(11)
    assert books.errors() == ["P10 fee_mismatch -0.40"]


def test_on_a_read_only_source_the_booking_waits_to_be_done_elsewhere(books):
    books.paid("P1")
    books.load(10, line("P1", fee="0.50"))
    for outcome, left in (["record_refused"], {(day(10), "CNY"): "0.50"}), (["record_done", "--reference", "J-1"], {}):
        act(books.db, "ops", "unbooked_fees", "book", "state:open")
        ticket = approve(books.db)
        assert unbooked(books.db) == {}
        act(books.db, "finance", "tickets", outcome[0], ticket, *outcome[1:])
        assert unbooked(books.db) == left
    books.reconcile(10, "--replace", books.file(line("P1", fee="0.30")))
    assert unbooked(books.db) == {(day(10), "CNY"): "-0.20"}
    assert books.db.run("merchant_fees", "list").returncode == 1


def test_fees_that_stay_unbooked_raise_an_alert(books):
    def alerts():
        books.db.sql("select payops.check_alerts()", user="worker")
        return books.db.list("alerts", "kind:unbooked_fees")

    books.paid("P1")
    books.load(10, line("P1", fee="0.50"))
    books.db.sql(TEST_CLOCK)
    clock = f"alter database {books.db.name} set payops_test.now = %s"
    books.db.sql(clock, f"{day(13)} 23:00+08")
    assert alerts() == []
    books.db.sql(clock, f"{day(14)} 00:00+08")
    [alert] = alerts()
    assert alert["summary"] == f"bank: fees of 0.50 CNY are not booked, the oldest from {day(10)}."
    assert len(books.db.list(alert["screen"], alert["filter"])) == 1


def test_on_the_core_the_receivable_ends_as_the_statement_does(db, tmp_path):
    load_shorthand(db)
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
    schedule(db, "--rate", "0.6%")
    act(db, "admin", "merchant_fees", "add", "--currency", "CNY", "--rate", "1%")
    approve(db)
    lines = []
    for said, taken in (None, "0.60"), (None, "1.00"), ("0.60", "0.60"), ("0.60", "0.90"), ("0.80", "0.80"):
        ref = db.value("select pay.create_order(t.r(), payer, shop, 100, 'CNY', t.r()::text, 'bank') from t.party")
        db.sql("select pay.report_success(t.r(), 'payment', %s, 'bank', %s, 100, 'CNY', %s)", ref, f"c-{ref}", said)
        lines.append(line(ref, "100.00", fee=taken))
    order = db.json("orders", "show", ref)
    assert order["merchant_fee"] == "1.00"
    today = db.value("select (paid_at at time zone 'UTC')::date::text from pay.order where id = %s", ref)
    db.payops("reconcile", "--channel", "bank", "--date", today, Books(db, tmp_path).file(*lines))
    assert sorted(error["difference"] for error in db.list("errors")) == ["-0.20", "-0.30", "-0.40"]

    [plain] = db.list("tickets", "recommended:book_fee")
    act(db, "ops", "tickets", "propose", plain["id"], "--resolution", "book_fee")
    approve(db)
    act(db, "ops", "unbooked_fees", "book", "state:open")
    approve(db)
    receivable = db.value("select sum(balance) from pay.account where kind = 'receivable' and channel = 'bank'")
    assert receivable == 500 - sum(Decimal(each["fee"]) for each in lines)
    db.payops("verify")


def test_a_payout_has_a_schedule_of_its_own(db, tmp_path):
    load_shorthand(db)
    terms = "--channel wechat --currency CNY --kind payout --rate 0 --fixed 2 --from 2024-01-01"
    act(db, "admin", "fees", "add", *terms.split())
    approve(db)
    fair, dear = (db.value("select t.payout(payer, 100) from t.party") for _ in range(2))
    for ref in fair, dear:
        db.sql("select pay.report_success(t.r(), 'payout', %s, 'wechat', %s, 100, 'CNY', null, '2024-03-10 12:00Z')",
               ref, f"c-{ref}")  # fmt: skip
    lines = (line(ref, "-100.00", kind="payout", fee=fee) for ref, fee in ((fair, "2.00"), (dear, "3.00")))
    db.payops("reconcile", "--channel", "wechat", "--date", day(10), Books(db, tmp_path).file(*lines))
    assert [(error["ref"], error["difference"]) for error in db.list("errors")] == [(dear, "-1.00")]
    assert unbooked(db) == {(day(10), "CNY"): "5.00"}
