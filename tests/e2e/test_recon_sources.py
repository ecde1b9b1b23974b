"""Reconciling against sources of other shapes, and against conflicts that no statement reports."""

import pytest

from support.books import SOURCE, Books, books, line  # noqa: F401

NATIVE = """
    create type phase as enum ('NEW', 'PAID', 'ODD');
    create table sale (no integer primary key, phase phase, cents bigint, gateway text, done timestamp);
    create view payops_source.orders as
        select no as id, done as created_at, phase as status, cents / 100.0 as amount, 'cny'::char(3) as currency,
            gateway as channel, done as paid_at
        from sale;
    create view payops_source.statuses (entity, status, state) as
        values ('orders', 'NEW', 'processing'), ('orders', 'PAID', 'succeeded');
"""

CONFLICTS = """
    create table conflict (id serial, created_at timestamptz default '2024-03-10 13:00+08', kind text default 'payment',
        ref text, channel text default 'bank', channel_ref text, amount numeric, currency text default 'CNY');
    create view payops_source.conflicts as select * from conflict;
"""


@pytest.fixture
def native(bare_db, tmp_path):
    bare_db.sql("update payops.setting set value = 'America/New_York' where name = 'source_zone'")
    return Books(bare_db, tmp_path).attach(NATIVE)


@pytest.fixture
def conflicts(bare_db, tmp_path):
    return Books(bare_db, tmp_path).attach(SOURCE + CONFLICTS)


def test_integer_ids_enums_and_zoneless_times_without_a_ledger(native):
    native.db.sql(
        """insert into sale values (1, 'PAID', 1000, 'bank', '2024-03-09 11:00'),
           (2, 'PAID', 1000, 'bank', '2024-03-09 10:59'),
               (3, 'PAID', 1000, 'bank', '2024-03-10 11:59'), (4, 'NEW', 1000, 'bank', null),
               (7, 'PAID', 1000, 'bank', '2024-03-10 12:00')"""
    )
    said = native.db.payops(*native.arguments(10, native.file(line("1"), line("4"), line("007"), line("9" * 30))))
    assert "Two-way" in said
    assert native.errors() == [
        "007 platform_missing 10.00", "4 status_mismatch 10.00", "9" * 30 + " platform_missing 10.00",
    ]  # fmt: skip
    assert native.pool() == ["3"]
    (error,) = native.db.list("errors", "ref:4")
    assert [side["side"] for side in native.db.json("errors", "show", error["id"])["sides"]] == ["platform", "channel"]


@pytest.mark.parametrize("lines", [[], [line("1")]])
def test_an_unmapped_status_is_refused(native, lines):
    native.db.sql("insert into sale values (1, 'ODD', 1000, 'bank', '2024-03-10 01:00')")
    assert "has the status ODD" in native.refusal(10, native.file(*lines))


def test_a_source_that_cannot_be_reconciled_says_what_it_lacks(bare_db, tmp_path):
    poor = Books(bare_db, tmp_path).attach(NATIVE.replace(", done as paid_at", ""))
    assert "paid_at in the view payops_source.orders" in poor.refusal(10, poor.file())


def test_odd_amounts_on_the_platform_are_compared_exactly(books):
    books.paid("P1", "10.00001")
    books.paid("P2", "1e16")
    books.paid("P3", "0")
    books.paid("P4", currency="CNYX1")
    books.load(10, line("P1"), line("P2"), line("P4"))
    wrong = ["P1 platform_amount_high -0.00001", "P2 platform_amount_high -9999999999999990.00"]
    wrong += ["P4 currency_mismatch 0"]
    assert (books.errors(), books.pool()) == (wrong, [])
    books.paid("P5", "NaN")
    assert "P5 is paid, but has no amount" in books.refusal(10)


def test_a_record_that_appears_later_claims_its_line_by_reference(books):
    books.load(9, line("P1", order_no=""))
    assert books.errors() == ["c-P1 platform_missing 10.00"]
    books.paid("P1")
    books.load(10)
    assert (books.errors(), books.pool()) == ([], [])
    assert [x["date"] for x in books.db.list("lines", "ref:P1")] == ["2024-03-09"]


def test_a_conflict_and_the_statement_that_follows_are_one_error(conflicts):
    conflicts.paid("P1", status="closed", paid_at=None, posted=False)
    conflicts.paid("P2")
    conflicts.paid("P3")
    conflicts.db.sql("""insert into conflict (ref, channel_ref, amount)
                        values ('P1', 'c-P1', 10), ('P2', 'twice', 10), ('P3', null, 0)""")
    assert conflicts.db.value("select payops.raise_conflicts()", user="worker") == 3
    assert conflicts.db.value("select payops.raise_conflicts()", user="worker") == 0
    assert conflicts.errors() == ["P1 status_mismatch 10.00", "P2 duplicate 10.00", "P3 status_mismatch -10.00"]

    conflicts.load(10, line("P1"), line("P2"), line("P2", channel_ref="twice"), line("P3"))
    assert conflicts.errors() == ["P1 status_mismatch 10.00", "P2 duplicate 10.00"]
    assert (conflicts.stored()["error"], conflicts.stored()["ticket"]) == (3, 3)


def test_a_run_takes_new_conflicts_even_where_its_day_agrees(conflicts):
    conflicts.paid("P1")
    conflicts.db.sql("insert into conflict (ref, channel_ref, amount) values ('P1', 'twice', 10)")
    assert conflicts.reconcile(10, "--dry-run", conflicts.file(line("P1")))["pooled"] == 0
    conflicts.load(10, line("P1"))
    assert conflicts.errors() == ["P1 duplicate 10.00"]
    assert conflicts.bridge(10) == {"platform": 10, "channel": 10}


@pytest.mark.parametrize("own_first", [True, False])
def test_an_order_paid_at_two_channels_is_a_duplicate_at_the_second(books, own_first):
    # Noon in Shanghai is still the 9th there.
    books.db.sql("select payops.add_channel('other', 'csv', 'America/Los_Angeles')")
    for ref in "P1", "P2", "P3":
        books.paid(ref, channel="other")
    own = ["reconcile", "--channel", "other", "--date", "2024-03-09", books.file(line("P1"), line("P2"))]
    if not own_first:
        books.load(10, line("P1", channel_ref="again"), line("P2"), line("P3", channel_ref="only"))
    books.db.payops(*own)
    books.load(10, line("P1", channel_ref="again"), line("P2"), line("P3", channel_ref="only"))
    assert books.errors() == ["P1 duplicate 10.00", "P2 channel_mismatch 0.00", "P3 channel_mismatch 0.00"]
    assert books.bridge(10) == {"platform": 0, "duplicate": 10, "channel_mismatch": 20, "channel": 30}


def test_a_reclassified_currency_that_the_channel_corrects_is_a_recovery(books):
    books.paid("P1")
    books.load(10, line("P1", currency="USD"))
    ticket = books.db.list("errors")[0]["ticket"]
    for user, verb, *words in (
        ("ops", "propose", "--resolution", "reclassify"), ("finance", "approve"),
        ("ops", "record_done", "--reference", "1"),
    ):  # fmt: skip
        books.db.payops("tickets", verb, ticket, *words, "--reason", "why", "--yes", user=user)
    books.reconcile(10)
    assert books.errors() == []
    books.reconcile(10, "--replace", books.file(line("P1")))
    assert books.errors() == ["P1 recovery 0.00"]
