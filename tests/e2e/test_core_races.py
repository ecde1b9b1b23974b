"""The bundled core under concurrent connections."""

import random
import uuid
from collections import Counter

from support.core import act, call, core, together  # noqa: F401
from support.races import attempt, race, uncommitted


def refusal(function, *values, request=None):
    """The same, answering with the code of its refusal, or None."""
    statement = f"select pay.{function}(%L{', %L' * len(values)})"
    return "select t.refusal(%s, variadic %s)", statement, [request or str(uuid.uuid4()), *map(str, values)]


def callback(order, amount):
    return call("report_success", "payment", order, "wechat", "wx-1", amount, "CNY")


def by_hand(order, amount):
    return act("succeed", "orders", order, amount=amount, currency="CNY", channel="wechat", channel_ref="wx-1")


def test_a_commit_before_the_sweep_stays_confirmed(db, core):
    held = db.value(*call(*core.hold("x", "a", 10)))
    assert race(db, call("tcc_decide", "x", "confirm"), act("cancel", "reservations", held)) == ("confirm", "refused")
    assert core.funds(core.ming) == "100.00/10.00"


def test_a_commit_after_the_sweep_is_told_so(db, core):
    held = db.value(*call(*core.hold("x", "a", 10)))
    assert race(db, act("cancel", "reservations", held), call("tcc_decide", "x", "confirm")) == ("done", "cancel")
    assert core.funds(core.ming) == "100.00/0.00"


def test_a_branch_confirmed_by_hand_is_not_cancelled(db, core):
    held, _ = (db.value(*call(*core.hold("x", branch, 10))) for branch in "ab")
    assert race(db, act("confirm", "reservations", held), refusal("tcc_cancel", "x", "b")) == ("done", "decided")
    assert core.funds(core.shop) == "20.00/0.00"


def test_cancels_before_the_try_leave_one_marker(db, core):
    assert "refused" not in together(db, lambda c, _: attempt(c, *call("tcc_cancel", "x", "a")), range(8))
    assert db.value(*refusal(*core.hold("x", "a", 10))) == "decided"
    assert db.sql("select status, amount from payops_source.reservations") == [("cancelled", None)]


def test_a_try_behind_its_cancel_holds_nothing(db, core):
    assert race(db, refusal("tcc_cancel", "x", "a"), refusal(*core.hold("x", "a", 10))) == (None, "decided")
    assert core.funds(core.ming) == "100.00/0.00"


def test_a_cancel_behind_its_try_releases_it(db, core):
    held, refused = race(db, call(*core.hold("x", "a", 10)), refusal("tcc_cancel", "x", "a"))
    assert (refused, core.status(held), core.funds(core.ming)) == (None, "cancelled", "100.00/0.00")


def test_two_tries_cannot_hold_the_same_money(db, core):
    tries = refusal(*core.hold("x", "a", 100)), refusal(*core.hold("y", "a", 1))
    assert race(db, *tries) == (None, "insufficient_funds")
    assert db.value(*refusal("tcc_confirm", "y", "a")) == "not_tried"


def test_money_behind_a_failure_by_hand_is_a_conflict(db, core):
    order = core.sent(128, 28)
    assert race(db, act("fail", "orders", order), callback(order, 100)) == ("done", "conflict")
    assert db.sql("select ref, amount from payops_source.conflicts") == [(order, 100)]
    assert (core.funds(core.ming), core.funds(core.shop)) == ("100.00/0.00", "0.00/0.00")


def test_money_behind_a_close_is_a_conflict(db, core):
    order = db.value(*call("create_order", core.ming, core.shop, 50, "CNY", "no-1", "wechat"))
    assert race(db, call("close_order", order), callback(order, 50)) == ("closed", "conflict")


def test_a_failure_by_hand_behind_the_money_is_stale(db, core):
    order = core.sent(50)
    seen = {"status": "processing", "version": "2"}
    assert race(db, callback(order, 50), act("fail", "orders", order, seen)) == ("done", "stale")


def test_a_callback_and_a_success_by_hand_pay_once(db, core):
    order = core.sent(50)
    assert race(db, by_hand(order, 50), callback(order, 50)) == ("done", "already")
    assert core.funds(core.shop) == "50.00/0.00"


def test_an_expiry_behind_a_success_by_hand_leaves_it_paid(db, core):
    order = core.sent(50)
    assert race(db, by_hand(order, 50), call("report_failure", "payment", order, "expired")) == ("done", "conflict")
    assert core.status(order) == "succeeded"


def test_another_amount_settles_nothing_and_blocks_nothing(db, core):
    order = core.sent(128, 28)
    assert race(db, callback(order, 128), callback(order, 100)) == ("conflict", "done")
    assert db.sql("select amount from payops_source.postings where ref = %s", order) == [(100,)]
    assert (core.funds(core.ming), core.funds(core.shop)) == ("72.00/0.00", "128.00/0.00")


def test_an_order_on_its_way_to_the_channel_keeps_its_reservation(db, core):
    order = db.value(*call("create_order", core.ming, core.shop, 50, "CNY", "no-1", "wechat", 20))
    held = db.value("select id from payops_source.reservations")
    assert race(db, call("send_order", order), act("cancel", "reservations", held)) == ("processing", "refused")


def test_of_two_refunds_of_60_on_100_one_passes(db, core):
    order, _ = (db.value("select t.paid(%s, %s, 100)", core.ming, core.shop) for _ in range(2))
    refunds = refusal("create_refund", order, 60), refusal("create_refund", order, 60)
    assert race(db, *refunds) == (None, "over_refund_cap")


def test_a_request_and_its_retry_act_once(db, core):
    transfer = call("transfer", core.ming, core.shop, 10, "CNY")
    first, second = race(db, transfer, transfer)
    assert (first, core.funds(core.shop)) == (second, "10.00/0.00")


def test_a_merchants_number_is_taken_once(db, core):
    orders = [refusal("create_order", payer, core.shop, 5, "CNY", "no-1") for payer in (core.ming, core.shop)]
    assert race(db, *orders) == (None, "order_no_taken")


def test_a_transfer_behind_a_freeze_is_refused(db, core):
    transfer = refusal("transfer", core.ming, core.shop, 10, "CNY")
    assert race(db, act("freeze", "accounts", core.ming), transfer) == ("done", "account_frozen")


def test_two_takers_share_the_outbox_without_waiting(db, core):
    db.sql("select t.paid(%s, %s, 1) from generate_series(1, 5)", core.ming, core.shop)
    take = "select array(select id from pay.take_messages(t.r(), 3))"
    with uncommitted(db, take) as first:
        assert len({*first, *db.value(take)}) == 6


def test_mixed_traffic_on_few_accounts_never_deadlocks(db, core):
    accounts = [db.value("select t.account('User', 1000)") for _ in range(4)]

    def client(connection, seed):
        chance, made = random.Random(seed), Counter()

        def do(function, *values):
            result = attempt(connection, *call(function, *values))
            made[function] += result != "refused"
            return result

        for turn in range(15):
            one, other = chance.sample(accounts, 2)
            name = f"{seed}-{turn}"
            do("transfer", one, other, chance.randint(1, 9), "CNY")
            do("tcc_try", name, "a", other, one, 3, "CNY")
            do(chance.choice(["tcc_confirm", "tcc_cancel"]), name, "a")
            order = do("create_order", one, other, 12, "CNY", name, "wechat", 2)
            do("send_order", order)
            do("report_success", "payment", order, "wechat", name, 10, "CNY", 0.06)
            do("report_success", "refund", do("create_refund", order, 10), "wechat", name, 10, "CNY")
            do("create_refund", order, 2)
        return made

    made = sum(together(db, client, range(6)), Counter())
    assert (made["transfer"], made["create_refund"]) == (90, 180)
    assert db.value("select count(*) from payops_source.orders where status = 'refunded'") == 90
    assert db.value("select sum(balance) from payops_source.accounts where id = any (%s)", accounts) == 4000
