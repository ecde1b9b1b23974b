"""Payouts and settlements under concurrent connections."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from psycopg2.errors import SerializationFailure

from support.core import act, call, core, together  # noqa: F401
from support.races import attempt, race, until_blocked


@pytest.fixture
def payout(db, core):
    return db.value("select t.payout(%s, 60, false)", core.ming)


def create(db, account, amount, number):
    return call("create_payout", account, db.value("select t.bank(%s)", account), amount, "CNY", number, "wechat")


def settle(db, account, period):
    bank, now = db.sql("select t.bank(%s), pay_base.now()", account)[0]
    return call("settle_merchant", account, bank, period, now, "wechat")


@pytest.mark.parametrize("same_request", [False, True])
def test_of_two_senders_one_may_call_the_channel(db, payout, same_request):
    first = call("send_payout", payout)
    assert race(db, first, first if same_request else call("send_payout", payout)) == ("send", "already_sent")


def test_a_sender_that_rolls_back_has_sent_nothing(db, payout):
    send = call("send_payout", payout)
    with closing(db.connect(autocommit=False)) as connection:
        assert attempt(connection, *send) == "send"
    assert db.value(*send) == "send"


def test_a_payout_is_sent_or_closed_and_never_both(db, core, payout):
    assert race(db, call("close_payout", payout), call("send_payout", payout)) == ("closed", "closed")
    other = db.value("select t.payout(%s, 60, false)", core.ming)
    hold = db.value("select id from payops_source.reservations where payout_id = %s", other)
    assert race(db, call("send_payout", other), act("cancel", "reservations", hold)) == ("send", "refused")
    assert core.funds(core.ming) == "100.00/60.00"


def test_nothing_is_sent_after_a_freeze(db, core, payout):
    assert race(db, call("freeze_account", core.ming), call("send_payout", payout))[1] == "refused"


@pytest.mark.parametrize(("amount", "number"), [(60, "w-2"), (10, "w-1")], ids=["money", "number"])
def test_two_payouts_cannot_share(db, core, amount, number):
    assert race(db, create(db, core.ming, 60, "w-1"), create(db, core.ming, amount, number))[1] == "refused"
    assert core.funds(core.ming) == "100.00/60.00"


def test_a_repeated_number_does_not_wait_for_its_payout(db, core):
    """The payout's result has its row and waits for the account, which the repeat has."""
    payout = db.value(*create(db, core.ming, 10, "w-1"))
    again = create(db, core.ming, 10, "w-1")
    with closing(db.connect()) as other, ThreadPoolExecutor() as pool, closing(db.connect(autocommit=False)) as repeat:
        attempt(repeat, "set local role pay_owner; select pay.lock_record('accounts', %s)", core.ming)
        closed = pool.submit(attempt, other, *call("close_payout", payout))
        until_blocked(db, closed)
        assert (attempt(repeat, *again), closed.result()) == ("refused", "closed")


@pytest.mark.parametrize("told", ["callback", "ticket"])
def test_an_old_snapshot_does_not_send_what_may_be_paid(db, core, told):
    db.sql("select t.paid(%s, %s, 80)", core.ming, core.shop)
    first = db.value(*settle(db, core.shop, "mon"))
    db.sql(*call("close_payout", first))
    second = db.value(*settle(db, core.shop, "mon"))
    with closing(db.connect(autocommit=False)) as sender:
        attempt(sender, "set transaction isolation level repeatable read; set local role pay_owner; table pay.payout")
        if told == "callback":
            db.sql("select t.succeed(%s, 80)", first)
        else:
            db.sql("select t.act('post', 'payouts', %s, t.journal('adjustment', 'loss', 'receivable', 80))", first)
        with pytest.raises(SerializationFailure):
            attempt(sender, *call("send_payout", second))


def test_a_success_that_races_a_failure_is_kept_as_a_conflict(db, core, payout):
    db.sql(*call("send_payout", payout))
    paid = call("report_success", "payout", payout, "wechat", "wx-1", 60, "CNY")
    assert race(db, act("fail", "payouts", payout, reason="by hand"), paid) == ("done", "conflict")
    assert core.funds(core.ming) == "100.00/0.00"


def test_settlements_that_race_pay_once(db, core):
    db.sql("select t.paid(%s, %s, 80)", core.ming, core.shop)
    first, second = race(db, settle(db, core.shop, "mon"), settle(db, core.shop, "mon"))
    assert first == second
    db.sql(*call("close_payout", first))
    again, other = race(db, settle(db, core.shop, "mon"), settle(db, core.shop, "tue"))
    assert (again != first, other, core.funds(core.shop)) == (True, "nothing_due", "80.00/80.00")


def test_late_successes_settlements_and_sales_do_not_deadlock(db, core):
    db.sql("select t.paid(%s, %s, 100)", core.ming, core.shop)
    late = []
    for _ in range(6):
        late.append(db.value("select t.payout(%s, 100)", core.shop))
        db.sql(*call("report_failure", "payout", late[-1]))
    jobs = [act("succeed", "payouts", one, amount=100, currency="CNY", channel="wechat", ticket="T-1") for one in late]
    jobs += [settle(db, core.shop, f"day {n}") for n in range(6)]
    jobs += [call("transfer", core.ming, core.shop, 5, "CNY") for _ in range(6)]
    db.sql("grant usage on schema t, payops_source to app; grant execute on function payops_source.act to app")
    together(db, lambda connection, job: attempt(connection, *job), jobs)
    # One whose account was emptied between its plan and its journal is refused, and passes when it is sent again.
    assert {db.value(*job) for job in jobs[:6]} <= {"done", "already"}
    balance = db.value("select balance from payops_source.accounts where id = %s", core.shop)
    assert balance - db.value("select t.platform('owed')") == 130 - 600
