"""On-call against the payment service, the worker and approvers, each on a connection of its own."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.compensation import scene  # noqa: F401
from support.races import race, uncommitted, until_blocked


def do(action, ref):
    return "select scene.do(%s, %s)", action, ref


def approve(ticket):
    return "select scene.approve(%s)", ticket


COMMIT = ("select pay.tcc_decide(gen_random_uuid(), 'x', 'confirm')",)


def test_a_commit_that_beats_the_time_out_stays_confirmed(db, scene):
    hold = scene.transaction("x")
    assert race(db, COMMIT, do("cancel", hold)) == ("confirm", "refused:decided")
    assert scene.offers(hold) == "confirm*"


def test_a_time_out_that_beats_the_commit_is_what_the_coordinator_hears(db, scene):
    assert race(db, do("cancel", scene.transaction("x")), COMMIT) == ("done", "cancel")
    assert (scene.branches("x"), scene.earned()) == ("cancelled cancelled", 0)


def test_the_coordinator_cannot_cancel_a_branch_while_it_is_confirmed_by_hand(db, scene):
    hold = scene.transaction("x")
    scene.value(*COMMIT)
    cancel = ("select pay.tcc_cancel(gen_random_uuid(), 'x', 'b')",)
    assert race(db, do("confirm", hold), cancel) == ("done", "refused")
    assert (scene.branches("x"), scene.earned()) == ("confirmed confirmed", 20)


def test_a_reservation_is_not_cancelled_under_an_order_that_is_being_sent(db, scene):
    order = scene.pending(128, 28)
    hold = scene.value("select id from pay.reservation")
    send = ("select pay.send_order(gen_random_uuid(), %s)", order)
    assert race(db, send, do("cancel", hold)) == ("processing", "refused:follows_order")


@pytest.mark.parametrize("rival", ["select scene.do('succeed', %s)", "select scene.callback(%s)"])
@pytest.mark.parametrize("way", [1, -1])
def test_an_order_that_two_settle_at_once_is_paid_once(db, scene, rival, way):
    order = scene.order()
    scene.answer(order, "paid", 100)
    assert race(db, *[do("succeed", order), (rival, order)][::way]) == ("done", "already")
    assert scene.earned() == 100


def test_a_payment_that_beats_a_manual_failure_stays_paid(db, scene):
    order = scene.order()
    scene.answer(order, "closed")
    assert race(db, ("select scene.callback(%s)", order), do("fail", order)) == ("done", "stale")
    assert scene.status(order) == "succeeded"


def test_money_that_arrives_during_a_manual_failure_is_a_visible_surplus(db, scene):
    order = scene.order()
    scene.answer(order, "closed")
    assert race(db, do("fail", order), ("select scene.answer(%s, 'paid', 100)", order))[0] == "done"
    assert (scene.status(order), scene.errors(order)) == ("failed", "status_mismatch 100")


def test_an_answer_that_is_being_recorded_counts_against_a_manual_failure(db, scene):
    order = scene.order()
    scene.answer(order, "closed")
    assert race(db, ("select scene.answer(%s, 'paid', 100)", order), do("fail", order))[1] == "refused:answers_conflict"


@pytest.mark.parametrize("way", [1, -1])
def test_compensation_and_a_ticket_for_the_same_money_pay_once(db, scene, way):
    order = scene.order()
    scene.load("worker", f"payment,{order},100,success")
    ticket = scene.error_ticket(order)
    scene.propose(ticket, resolution="credit_account", account="payee")
    assert race(db, *[do("succeed", order), approve(ticket)][::way]) == ("done", "stale")
    assert way == 1 or db.value(*do("succeed", order)) == "refused:adjustment_stands"  # after a fresh look, too
    assert scene.earned() == 100


def test_two_overrides_of_one_record_open_one_ticket(db, scene):
    order = scene.order()
    overrides = [("select scene.override(%s, %s)", to, order) for to in ("succeed", "fail")]
    assert race(db, *overrides) == ("done", "refused:live_proposal")


def test_a_bulk_override_does_not_wait_for_a_record_while_it_holds_another(db, scene):
    free, busy = scene.order(), scene.order()
    scene.act("override", [free, busy], json.dumps({"to": "succeed"}))
    with uncommitted(db, "select pay.lock_record('orders', %s)", busy):
        assert scene.approve(scene.ticket(free)) == "done"
    assert (scene.status(free), scene.status(busy)) == ("succeeded", "processing")
    assert "Open another override" in db.payops("stuck", "show", busy).replace("\n", " ")
    assert scene.offers(busy) == "query* override"


def test_a_branch_that_is_tried_during_an_approval_is_not_confirmed_by_it(db, scene):
    hold = scene.transaction("x", "100 years")
    scene.override("confirm", hold)
    late = ("select pay.tcc_try(gen_random_uuid(), 'x', 'c', buyer, seller, 50000, 'CNY') from scene.party",)
    assert race(db, late, approve(scene.ticket(hold)))[1] == "refused:outgrown"
    assert scene.branches("x") == "try try try"


@pytest.mark.parametrize("resolution", ["reclassify", "override"])
def test_an_approval_waits_for_a_second_channels_books_before_it_takes_an_account(db, scene, resolution):
    order = scene.order()
    if resolution == "reclassify":
        scene.callback(order)
    else:
        scene.override("succeed", order)
    scene.answer(order, "paid", 100, "CNY", "alipay")
    ticket, books = scene.ticket(order), "alipay"
    if resolution == "reclassify":
        ticket, books = scene.value("select ticket from payops.error where type = 'channel_mismatch'"), "wechat"
        scene.propose(ticket, resolution=resolution)

    with ThreadPoolExecutor() as pool:
        with uncommitted(db, "select payops.lock_books(array[%s])", books):
            approval = pool.submit(db.value, *approve(ticket))
            until_blocked(db, approval)
            for (shard,) in db.sql("select distinct shard from pay.account"):
                db.sql("select 1 from pay.account where shard = %s for no key update nowait", shard)
        assert approval.result() == "done"


def test_an_answer_that_comes_while_the_sweep_has_its_record_is_weighed_at_once(db, scene):
    order = scene.order()
    scene.value("select scene.as_login('worker', 'select payops.note_overdue()')")
    question = {"request_id": db.value("select gen_random_uuid()::text"), "action": "query", "channel": "wechat"}
    question |= {"entity": "order", "id": order}
    reply = question | {"status": "paid", "amount": "100.00", "currency": "CNY"}
    worker = "set payops_test.now = '2025-01-01 12:00+08'; set local session authorization worker; "
    sweep = (worker + "select outcome from payops.sweep_next()",)
    answer = (worker + "select payops.record_reply(%s, null, %s, null)", json.dumps(question), json.dumps(reply))
    assert race(db, sweep, answer) == (None, None)
    assert db.value(*sweep) == "done"


def test_settling_takes_the_books_of_every_channel_that_answered_before_the_record(db, scene):
    """Else whoever has those books, and waits for the record, would be waited for in turn."""
    order = scene.order()
    scene.value("select scene.answer(%s, 'not_found', channel => 'alipay')", order)
    scene.value("select scene.answer(%s, 'failed')", order)
    assert race(db, ("select payops.lock_books('{alipay}')",), do("fail", order))[1] == "done"
