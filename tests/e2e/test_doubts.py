"""Money in doubt: how a source of one's own is told, and what a payment that races the evidence meets."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from psycopg2.errors import SerializationFailure

from support.books import PAYOUTS, SOURCE, Books, line
from support.core import call, core  # noqa: F401
from support.races import attempt, race, until_blocked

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


@pytest.mark.parametrize("how", ["returned", "returned the next day", "replaced by less", "listed as less"])
def test_a_persons_file_frees_no_money_without_an_approver(bare_db, tmp_path, how):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS + HEARS)
    failed(books, "D1", kind="payout")
    if how == "listed as less":
        bare_db.sql(ANSWER, "payout", "D1", "bank", "paid", 10, user="worker")
    else:
        books.load(10, line("D1", "-10.00", kind="payout"), user="worker")
    amount = "10.00" if "returned" in how else "-0.01"
    option = {"returned": ["--add"], "replaced by less": ["--replace"]}.get(how, [])
    words = (11 if "next" in how else 10, *option, books.file(line("D1", amount, kind="payout")))

    assert books.reconcile(words[0], "--dry-run", *words[1:])["held"] == 1
    ticket = books.reconcile(*words)["ticket"]
    books.reconcile(10)
    assert told(bare_db) == [["payouts D1 bank 10.00"]] and books.errors() == ["D1 status_mismatch -10.00"]

    bare_db.payops("tickets", "approve", ticket, "--reason", "seen at the bank", "--yes", user="finance")
    assert told(bare_db)[1:] == [["payouts D1 bank " + ("0" if "returned" in how else "0.01")]]


def test_a_fetched_return_and_a_persons_larger_amount_need_no_approver(bare_db, tmp_path):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS + HEARS)
    failed(books, "D1", kind="payout")
    books.load(10, line("D1", "-4.00", kind="payout"))
    assert books.reconcile(10, "--replace", books.file(line("D1", "-10.00", kind="payout")))["held"] == 0
    assert books.load(11, line("D1", "10.00", kind="payout"), user="worker")["held"] == 0
    assert told(bare_db) == [[f"payouts D1 bank {amount}"] for amount in ("4.00", "10.00", "0")]


def test_a_source_that_is_told_but_cannot_refuse_a_resend_resends_nothing(bare_db, tmp_path):
    payouts = PAYOUTS.replace("select id,", "select id, 'A1' as account_id,")
    books = Books(bare_db, tmp_path).attach(SOURCE + payouts + HEARS)
    failed(books, "D1", kind="payout")
    books.paid("D2", posted=False, kind="payout", status="processing", paid_at=None)
    bare_db.sql(ANSWER, "payout", "D2", "bank", "not_found", None, user="worker")
    books.load(10, line("D1", "-10.00", kind="payout"))
    refused = bare_db.run("stuck", "resend", "D2", "--reason", "paged", "--yes", user="oncall")
    assert refused.returncode == 1 and "it has paid D1, which had failed" in refused.stderr


@pytest.mark.parametrize("busy", [0, 1])
def test_two_channels_doubts_lock_no_account_before_all_their_records(db, core, busy):
    db.sql("select t.paid(%s, %s, 80)", core.ming, core.shop)
    payouts = [db.value("select t.payout(%s, 10)", core.shop) for _ in range(2)]
    for payout, channel in zip(payouts, ("wechat", "alipay")):
        db.sql(*call("report_failure", "payout", payout))
        db.sql(*call("report_success", "payout", payout, channel, "late", 10, "CNY"))
    with closing(db.connect(autocommit=False)) as payment, ThreadPoolExecutor() as pool:
        attempt(payment, "set local role pay_owner; select pay.lock_record('payouts', %s)", payouts[busy])
        raising = pool.submit(db.value, "select payops.raise_conflicts()", user="ops")
        until_blocked(db, raising)
        attempt(payment, "select pay.lock_record('accounts', %s)", core.shop)
        payment.commit()
        assert raising.result() == 2


def test_a_persons_file_does_not_end_a_callback_that_its_own_run_takes_up(db, core, tmp_path):
    db.sql("select payops.add_channel('bank', 'csv', 'UTC', null, 1)", user="admin")
    db.sql("select t.paid(%s, %s, 80)", core.ming, core.shop)
    bank = db.value("select t.bank(%s)", core.shop)
    first, again = (call("create_payout", core.shop, bank, 80, "CNY", number, "bank") for number in "ab")
    payout = db.value(*first)
    db.sql(*call("report_failure", "payout", payout))
    db.sql(*call("report_success", "payout", payout, "bank", f"c-{payout}", 80, "CNY"))
    paid_and_returned = (line(payout, cash, kind="payout") for cash in ("-80.00", "80.00"))
    assert Books(db, tmp_path).load(10, *paid_and_returned)["held"] == 1
    with closing(db.connect("app")) as payer:
        assert attempt(payer, *again) == "refused"


def test_an_upgrade_finds_the_doubts_of_errors_that_were_open(bare_db, tmp_path):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS + HEARS)
    failed(books, "R1")
    books.paid("R2", "4.00")
    books.load(10, line("R1"), line("R2", "4.00"), line("R2", "4.00", channel_ref="again"))
    bare_db.sql("truncate told, payops.doubt; delete from payops.migration where name like '%%standing_doubts%%'")
    bare_db.payops("db", "init", "--no-core", user="installer")
    assert [bare_db.value("select payops.sweep_doubts()", user="worker") for _ in range(2)] == [2, 0]
    assert told(bare_db) == [["refunds R1 bank 10.00", "refunds R2 bank 0"]]
    assert bare_db.sql("select ref, drawn_on from payops.doubt") == [("R1", "OR1")]
