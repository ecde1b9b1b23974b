"""On-call's commands, and statements as evidence."""

import json

from support.compensation import scene  # noqa: F401


def oncall(db, *args):
    return db.run("stuck", *args, "--reason", "paged at three", "--yes", user="oncall")


def test_the_list_gives_each_record_its_evidence_and_an_id_that_its_action_takes(db, scene):
    order, hold = scene.order(128), scene.transaction("x")
    scene.answer(order, "paid", 128)
    rows = {row["ref"]: row for row in db.list("stuck", user="viewer")}
    assert {key: rows[order][key] for key in ("id", "entity", "amount", "currency", "evidence", "recommended")} == {
        "id": f"order/{order}", "entity": "order", "amount": "128.00", "currency": "CNY",
        "evidence": "wechat: paid", "recommended": "succeed",
    }  # fmt: skip
    assert [row["ref"] for row in db.list("stuck", "entity:order")] == [order]
    for ref in (order, hold):
        assert oncall(db, rows[ref]["recommended"], rows[ref]["id"]).returncode == 0
    assert db.list("stuck") == []
    assert [row["action"] for row in db.list("audit", f"ref:{order}")] == ["succeed", "record_answer"]


def test_show_takes_a_plain_number_and_says_why(db, scene):
    order = scene.order()
    scene.answer(order, "not_found")
    shown = " ".join(db.payops("stuck", "show", order, user="oncall").split())
    assert "wechat has not seen it, but it may still arrive" in shown


def test_a_dry_run_shows_the_evidence_and_the_postings_and_changes_nothing(db, scene):
    order = scene.order(128, 28)
    scene.answer(order, "paid", 100)
    shown = db.payops("stuck", "succeed", order, "--dry-run", user="oncall")
    assert "paid 100.00 CNY" in shown and "wechat receivable" in shown and "28.00 CNY" in shown
    assert scene.status(order) == "processing"


def test_an_unsafe_action_fails_and_names_the_next_step(db, scene):
    done = oncall(db, "fail", scene.order())
    assert done.returncode == 1 and "age proves nothing. Ask it, or open an override." in done.stderr


def test_a_query_is_reported_as_queued(db, scene):
    done = oncall(db, "query", scene.order(), "--format", "json")
    assert [row["outcome"] for row in json.loads(done.stdout)] == ["queued"]


def test_after_an_outage_a_filter_settles_all_that_the_channel_paid(db, scene):
    orders = [scene.order() for _ in range(6)]
    for order in orders[:4]:
        scene.answer(order, "paid", 100)
    assert oncall(db, "succeed", "recommended:succeed").returncode == 0
    assert [scene.status(order) for order in orders] == ["succeeded"] * 4 + ["processing"] * 2

    assert oncall(db, "override", "entity:order", "--to", "fail").returncode == 0
    [ticket] = db.list("tickets")
    assert (ticket["type"], ticket["amount"], ticket["proposed_by"]) == ("override", "200.00", "oncall")
    db.payops("tickets", "approve", ticket["id"], "--reason", "the channel confirmed by phone", "--yes", user="finance")
    assert db.list("stuck") == []
    db.payops("verify")


def test_a_fetched_statement_is_evidence(scene):
    paid, failed, retried, undone, under_way = (scene.order() for _ in range(5))
    scene.load(
        "worker",
        f"payment,{paid},100,success",
        f"payment,{failed},100,failed",
        f"payment,{retried},100,failed",
        f"payment,{retried},100,success",
        f"payment,{undone},100,success",
        f"reversal,{undone},-100,success",
        f"payment,{under_way},100,pending",
    )
    assert [scene.offers(order) for order in (paid, failed, retried, undone, under_way)] == [
        "succeed* query", "fail* query", "succeed* query", "fail* query", "query* override",
    ]  # fmt: skip
    assert scene.errors(paid) == "status_mismatch 100"
    assert scene.do("succeed", paid) == "done"
    assert scene.errors(paid) == ""


def test_a_failed_line_does_not_outweigh_an_answer_that_may_be_newer(scene):
    order = scene.order()
    scene.answer(order, "pending")
    scene.load("worker", f"payment,{order},100,failed")
    assert scene.do("fail", order) == "refused:answers_conflict"


def test_a_statement_that_a_person_loaded_is_shown_and_moves_nothing(db, scene):
    order = scene.order()
    scene.load("ops", f"payment,{order},100,success")
    assert scene.evidence(order) == "only a file from ops"
    assert scene.do("succeed", order) == "refused:only_by_hand"
    assert "in day1.csv, loaded by ops: not evidence" in " ".join(db.payops("stuck", "show", order).split())


def test_a_person_cannot_reverse_a_fetched_payment_into_evidence_of_failure(scene):
    order = scene.order()
    scene.load("worker", f"payment,{order},100,success")
    scene.load("ops", f"reversal,{order},-100,success")
    assert scene.do("fail", order) == "refused:may_succeed"


def test_a_statement_that_follows_a_manual_failure_shows_a_surplus(scene):
    order = scene.order()
    scene.answer(order, "closed")
    assert scene.do("fail", order) == "done"
    scene.load("worker", f"payment,{order},100,success")
    assert (scene.status(order), scene.errors(order)) == ("failed", "status_mismatch 100")


def test_a_ticket_in_review_cannot_post_for_an_order_that_was_compensated(scene):
    order = scene.order()
    scene.load("worker", f"payment,{order},100,success")
    ticket = scene.error_ticket(order)
    scene.propose(ticket, resolution="credit_account", account="payee")
    seen = scene.preview("approve", [ticket], "{}", "tickets", "finance")
    assert scene.do("succeed", order) == "done"
    assert scene.act("approve", [ticket], "{}", "tickets", "finance", json.dumps(seen)) == "stale"
    assert (scene.value("select state from payops.ticket where id = %s", ticket), scene.earned()) == ("closed", 100)


def test_a_credited_surplus_is_not_paid_again_when_evidence_arrives(scene):
    order = scene.order()
    scene.load("ops", f"payment,{order},100,success")
    ticket = scene.error_ticket(order)
    scene.propose(ticket, resolution="credit_account", account="payee")
    assert scene.approve(ticket) == "done"
    scene.answer(order, "paid", 100)
    assert (scene.evidence(order), scene.offers(order)) == ("paid, already adjusted", "override query")
    assert scene.do("succeed", order) == scene.act("override", [order], '{"to": "succeed"}') == "refused:adjustment_stands"
    assert scene.earned() == 100

    assert scene.act("reverse", [ticket], "{}", "tickets", "ops") == "done"
    assert scene.approve(scene.value("select id from payops.ticket where type = 'reversal'")) == "done"
    assert scene.do("succeed", order) == "done"
    assert (scene.earned(), scene.errors(order)) == (100, "")
