"""Lines that move cash without a record, from file to ledger: each is booked once, and the receivable clears."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from support.books import PAYOUTS, SOURCE, ZONE, Books, books, day  # noqa: F401

DAYS = range(10, 14)
KINDS = ("payout", "fee", "dispute", "other")
BOOKING = {"settlement": "book_settlement", "channel_fee": "book_fee"}


@pytest.fixture
def core(db, tmp_path):
    db.sql("select payops.add_channel('bank', 'csv', %s, 'CNY', 1)", ZONE, user="admin")
    return Books(db, tmp_path)


def cash(kind, amount, ref="", **fields):
    return {"kind": kind, "amount": amount, "channel_ref": ref, "status": "success", "currency": "CNY"} | fields


def act(books, action, *words, user):
    return books.db.payops("tickets", action, *words, "--reason", "month end", "--yes", user=user)


def book_all(books):
    """Proposes and approves in bulk whatever is open."""
    while open_errors := books.db.sql("select type, ticket, difference from payops.errors where state = 'open'"):
        groups = {}
        for name, ticket, difference in open_errors:
            resolution = BOOKING.get(name, "write_off" if difference < 0 else "recover_loss")
            if name in ("recovery", "repeated_line"):
                resolution = books.db.list("tickets", f"id:{ticket}")[0]["recommended"] or resolution
            groups.setdefault(resolution, []).append(ticket)
        for resolution, tickets in groups.items():
            act(books, "propose", "id:" + ",".join(tickets), "--resolution", resolution, user="ops")
        act(books, "approve", "state:in_review", user="finance")


def receivable(books):
    """What has gone through the receivable, by the flows' kinds."""
    query = """select f.kind, sum(f.amount) from payops_source.flows f
               where f.account_kind = 'receivable' group by 1 having sum(f.amount) <> 0"""
    return dict(books.db.sql(query))


def invent(rng, on):
    """Few references and amounts, so that lines often resemble each other."""
    kind = rng.choice(KINDS)
    return cash(kind, rng.choice(("-20.00", "-20.00", "20.00", "-7.50")), rng.choice(("", "", "a", "b")),
                fee=rng.choice(("", "", "1.25")), status=rng.choice(("success",) * 5 + ("failed", "pending")),
                order_no=rng.choice(("", "", "P1")) * (kind != "payout"),
                occurred_at=f"{day(on)} 09:0{rng.randrange(2)}:00")  # fmt: skip


def channel_balance(statements):
    """The movements by the kind of flow that they should become."""
    movements = {}
    for x in (x for lines in statements.values() for x in lines if x["status"] == "success"):
        when = x["occurred_at"] * (x["kind"] != "payout")
        same = (x["kind"], x["order_no"], x["channel_ref"], x["amount"], when) if x["channel_ref"] else id(x)
        movements[same] = max(movements.get(same, x), x, key=lambda y: y["fee"])
    sums = Counter()
    for x in movements.values():
        sums[x["kind"].replace("other", "adjustment")] += Decimal(x["amount"])
        sums["fee"] -= Decimal(x["fee"] or 0)
    return {kind: amount for kind, amount in sums.items() if amount}


@pytest.mark.parametrize("seed", [1, 2])
def test_any_history_of_loads_and_bookings_clears_the_receivable(core, seed):
    rng = random.Random(seed)
    statements = {}

    def load(on, lines, *flags):
        statements[on] = lines
        core.reconcile(on, *flags, core.file(*rng.sample(lines, len(lines))), user="worker")
        assert "changed_since" not in core.bridge(on)

    for on in rng.sample(DAYS, len(DAYS)):
        load(on, [invent(rng, on) for _ in range(12)])
        if rng.random() < 0.7:
            book_all(core)
    for on in rng.sample(DAYS, 2):
        more = [x | {"amount": "-3.00"} for x in (invent(rng, on), invent(rng, on))]
        load(on, statements[on] + more, "--add")
    book_all(core)
    assert receivable(core) == channel_balance(statements)
    assert core.db.list("errors", "type:recovery") == [], "no order of loading disturbs what is booked"

    before = core.stored()
    core.reconcile((DAYS[0], DAYS[-1]))
    assert core.errors() == [] and core.stored()["error"] == before["error"]

    first = statements[DAYS[1]]
    for lines in rng.sample(first, 7) + [invent(rng, DAYS[1]) for _ in range(3)], first:
        load(DAYS[1], lines, "--replace")
        assert core.db.list("errors", "type:recovery", "state:open")
        for recovery in core.db.list("tickets", "type:recovery", "state:pending"):
            assert recovery["recommended"] == "reverse" or lines is first
        book_all(core)
        assert receivable(core) == channel_balance(statements)
    core.db.payops("verify")


def test_equal_lines_without_a_reference_are_as_many_movements(core):
    core.load(10, cash("fee", "-1.00"), cash("fee", "-1.00"), cash("payout", "-9.00"), cash("payout", "-9.00"))
    core.load(11, cash("fee", "-1.00"), cash("balance", "99.00"))
    assert Counter(core.errors()) == {
        "2024-03-10 channel_fee -1.00": 2, "2024-03-10 settlement -9.00": 2, "2024-03-11 channel_fee -1.00": 1,
    }  # fmt: skip
    assert core.bridge(10) == {"platform": 0, "settlement": -18, "channel": -18}
    assert [x["line_ref"] for x in core.db.list("errors", "type:settlement")] == ["#2", None]
    act(core, "propose", "type:channel_fee", "--resolution", "book_fee", user="ops")
    act(core, "approve", "type:channel_fee", user="finance")
    assert receivable(core) == {"fee": -3}

    core.reconcile(10, "--replace", core.file(cash("fee", "-1.00")), user="worker")
    assert core.errors() == ["2024-03-10 recovery 1.00"]


def test_the_time_tells_cash_lines_apart_in_two_files_as_in_one(core):
    def at(hour):
        return core.file(*(cash(kind, "-5.00", kind, occurred_at=f"{day(10)} {hour}:00:00") for kind in KINDS))

    core.reconcile(10, at(10))
    core.reconcile(10, "--add", at(15))
    assert Counter(core.errors()) == {
        "fee channel_fee -5.00": 2, "dispute dispute -5.00": 2, "other other_movement -5.00": 2,
        "payout settlement -5.00": 1,
    }  # fmt: skip


def test_a_persons_replacement_cannot_drop_a_settlement_unseen(core):
    core.load(10, cash("payout", "-9.00", "po_1"))
    assert core.reconcile(10, "--replace", core.file())["held"] == 1


def test_a_large_settlement_is_shown_as_no_loss(core):
    printed = core.db.payops(*core.arguments(10, core.file(cash("payout", "-55308.07", "po_1"))), user="ops")
    assert "TO THE BANK" in printed and "55,308.07 CNY" in printed and "SHORTAGE" not in printed
    assert core.db.sql("select * from payops.check_errors()") == []
    on_home = core.db.sql("select label, count, amount from payops.home where screen = 'errors'")
    assert on_home == [("settlement", 1, None)]


def test_a_ledger_that_posts_its_settlements_lacks_none(books):
    books.db.sql("insert into posting values ('payout', 'po_1', 'bank', %s, 9)", f"{day(10)} 12:00+08")
    books.load(10, cash("payout", "-9.00", "po_1", fee="0.25"), cash("payout", "-5.00", order_no="batch 7"))
    # Without a payouts view, no number is a payout's.
    assert books.errors() == ["batch 7 settlement -5.00", "po_1 channel_fee -0.25"]
    assert books.db.list("batches")[0]["covers"] == "payment, refund"


def test_only_a_statement_that_lists_payouts_can_miss_one(bare_db, tmp_path):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS, buffer_days=0)
    books.paid("D1", kind="payout")
    books.paid("D2", kind="payout")
    no_bill = tmp_path / "none.csv"
    no_bill.write_text("No Bill Exist")
    books.reconcile(10, "--profile", "wechat", no_bill)
    assert (books.errors(), books.pool()) == ([], [])

    books.reconcile(10, "--add", books.file(cash("payout", "-10.00", "c-D1")))
    assert books.errors() == ["D2 channel_missing 10.00"]
    assert books.bridge(10) == {"platform": -20, "channel_missing": 10, "channel": -10}
    assert [x["kind"] for x in books.db.list("lines", "ref:D1")] == ["payout"]
    bill = books.db.sql("select kind, order_no, amount from payops.bill('bank', %s)", day(10))
    assert bill == [("payout", "D1", -10), ("payout", "D2", -10)]


def test_adyens_lines_add_up_to_its_net_side(books):
    header = (
        "Type,Psp Reference,Merchant Reference,Modification Reference,Creation Date,TimeZone,Gross Currency,"
        "Gross Debit (GC),Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Markup (NC),"
        "Scheme Fees (NC),Interchange (NC)"
    )
    rows = (
        "Chargeback,p1,P1,m1,{},EUR,40,,EUR,47.5,,7.5,,,",
        "ChargebackReversed,p1,P1,m2,{},EUR,,40,EUR,,40,,,,",
        "PaymentCost,p2,,m3,{},,,,EUR,2,,2,,,",
        "InvoiceDeduction,,,Invoice 7,{},,,,EUR,,1.5,,,,",
        "BankInstructionReturned,,,TX1,{},,,,EUR,,100,,,,",
        "DepositCorrection,,,Deposit,{},,,,EUR,30,,,,,",
        "MerchantPayout,,,TX2,{},,,,EUR,50,,,,,",
        "Balancetransfer,,,To batch 8,{},,,,EUR,12,,,,,",
    )
    path = books.folder / "adyen.csv"
    path.write_text("\n".join([header, *(row.format(f"{day(10)} 09:00:00,CET") for row in rows)]))
    books.reconcile(10, "--profile", "adyen", path)
    assert books.errors() == [
        "Deposit other_movement -30.00", "Invoice 7 channel_fee 1.50", "P1 channel_fee -7.50", "P1 dispute -40.00",
        "P1 dispute 40.00", "TX1 settlement 100.00", "TX2 settlement -50.00", "p2 channel_fee -2.00",
    ]  # fmt: skip
