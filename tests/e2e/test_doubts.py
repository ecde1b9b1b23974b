"""Money in doubt: how a source of one's own is told, and what a payment that races the evidence meets."""

from contextlib import closing

import pytest
from psycopg2.errors import SerializationFailure

from support.books import PAYOUTS, SOURCE, Books, line
from support.core import call, core  # noqa: F401
from support.races import attempt, race

HEARS = """
    create table told (n serial, doubts jsonb);
    create function payops_source.doubt(doubts jsonb) returns void
    language sql security definer as 'insert into public.told (doubts) values ($1)';
"""
ANSWER = "select payops.record_answer(gen_random_uuid(), %s, %s, %s, %s, %s, 'CNY')"


def told(db):
    calls = db.sql("select doubts from told order by n")
    return [sorted(" ".join(d[key] for key in ("entity", "id", "channel", "amount")) for d in doubts) for (doubts,) in calls]


def failed(books, ref, **fields):
    books.paid(ref, posted=False, status="failed", paid_at=None, **fields)


def test_a_source_is_told_once_in_a_run_and_again_when_the_error_closes(bare_db, tmp_path):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS + HEARS)
    failed(books, "R1")
    failed(books, "D1", kind="payout")
    failed(books, "P1")
    file = books.file(line("R1"), line("D1", "-10.00", kind="payout"), line("P1"))
    books.reconcile(10, "--dry-run", file)
    assert told(bare_db) == []
    books.reconcile(10, file)
    books.load(11, line("P2"))
    assert told(bare_db) == [["payouts D1 bank 10.00", "refunds R1 bank 10.00"]]

    bare_db.sql("delete from record where id = 'R1'")
    books.paid("R1")
    books.load(12, line("P3"))
    assert told(bare_db)[1:] == [["refunds R1 bank 0"]]


def test_a_source_that_cannot_be_told_resends_nothing_and_is_told_once_it_can(bare_db, tmp_path):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS.replace("select id,", "select id, 'A1' as account_id,"))
    failed(books, "D1", kind="payout")
    books.paid("D2", posted=False, kind="payout", status="processing", paid_at=None)
    bare_db.sql(ANSWER, "payout", "D2", "bank", "not_found", None, user="worker")
    books.load(10, line("D1", "-10.00", kind="payout"))
    refused = bare_db.run("stuck", "resend", "D2", "--reason", "paged", "--yes", user="oncall")
    assert refused.returncode == 1 and "it has paid D1, which had failed" in refused.stderr

    bare_db.sql(HEARS, user="installer")
    assert not bare_db.value("select payops.source_is_bound()")
    books.load(11, line("P1"))
    bare_db.payops("db", "init", "--no-core", user="installer")
    books.load(12, line("P2"))
    assert told(bare_db) == [["payouts D1 bank 10.00"]]


@pytest.fixture(params=["payout", "refund"])
def late(request, db, core):
    """The worker's answer that a failed record was paid, and a call that would pay the same money again."""
    order = db.value("select t.paid(%s, %s, 80)", core.ming, core.shop)
    if request.param == "refund":
        db.sql("select t.paid(%s, %s, 80)", core.ming, core.shop)
        first, again = (call("create_refund", order, 80) for _ in range(2))
    else:
        bank = db.value("select t.bank(%s)", core.shop)
        first, again = (call("create_payout", core.shop, bank, 80, "CNY", number, "wechat") for number in "ab")
    record = db.value(*first)
    db.sql(*call("report_failure", request.param, record))
    as_worker = f"set local session authorization worker; {ANSWER}"
    return (as_worker, request.param, record, "wechat", "paid", 80), again


def test_a_payment_waits_for_evidence_that_is_being_stored(db, late):
    assert race(db, *late)[1] == "refused"


def test_an_old_snapshot_does_not_pay_what_is_in_doubt(db, late):
    answer, again = late
    with closing(db.connect(autocommit=False)) as payer:
        attempt(payer, "set transaction isolation level repeatable read; set local role pay_owner; table pay.account")
        db.sql(*answer)
        with pytest.raises(SerializationFailure):
            attempt(payer, *again)
