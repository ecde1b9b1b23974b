"""Payouts as operators meet them: on the core, and on a team's own tables."""

import json
from decimal import Decimal

from support.attached import attach, findings, follow_advice
from support.compensation import scene  # noqa: F401

WITHDRAWALS = """
    create table withdrawal (withdrawal_id bigint primary key, created timestamptz default '2024-05-01', state text,
        amount_cents bigint default 1250, currency text default 'usd', provider text default 'acme', wallet_id int,
        submitted_at timestamptz, settled_at timestamptz);
    insert into withdrawal (withdrawal_id, state, submitted_at)
    values (1, 'SENT', null), (2, 'SENT', now()), (3, 'OK', null);
    create table hold (id int primary key, created_at timestamptz default '2024-05-01', status text default 'try',
        order_id bigint, deadline timestamptz default '2024-05-02', decision text);
    insert into hold values (7);
"""
OPTIONS = ("--payouts", "withdrawal", "--reservations", "hold", "--amounts", "minor",
           "--states", "payouts.SENT=processing,payouts.OK=succeeded,reservations.try=try")  # fmt: skip


def balance(db, payout):
    account = db.json("payouts", "show", payout)["account_id"]
    return Decimal(db.json("accounts", "show", account)["balance"])


def resolve(scene, payout, resolution):
    """Takes the payout's conflict through a ticket, and returns what that recommended."""
    scene.as_login("worker", "select payops.raise_conflicts()")
    ((ticket, recommended),) = scene.db.sql("select id, recommended from payops.tickets where ref = %s", payout)
    scene.propose(ticket, resolution=resolution)
    assert scene.approve(ticket) == "done"
    assert scene.errors(payout) == ""
    return recommended


def test_a_stuck_payout_is_counted_settled_and_told(db, scene):
    payout = scene.payout()
    scene.answer(payout, "paid", 100)
    assert [(row["ref"], row["recommended"]) for row in db.list("stuck", "entity:payout")] == [(payout, "succeed")]
    assert 'payops_stuck{entity="payout"} 1' in db.payops("metrics")
    assert db.value("select count(*) from payops.check_stuck() s where s::text like '%%Stuck payouts%%'") == 1
    db.payops("stuck", "succeed", payout, "--reason", "callback lost", "--yes", user="oncall")
    assert [row["id"] for row in db.list("payouts", "state:succeeded")] == [payout]
    story = db.payops("payouts", "show", payout)
    for told in ("holds 100.00 CNY", "processing → succeeded", "-100.00 CNY", "payout.succeeded", "callback lost"):
        assert told in story


def test_a_ticket_completes_a_late_payout_whose_money_is_gone(db, scene):
    late = scene.payout(900)
    scene.value("select pay.report_failure(gen_random_uuid(), 'payout', %s)", late)
    scene.callback(scene.payout(99_800), 99_800)
    assert scene.callback(late, 900) == "conflict"
    assert resolve(scene, late, "complete") == "complete"
    assert (scene.status(late), balance(db, late)) == ("succeeded", 0)
    (debt,) = db.list("accounts", "kind:owed")
    assert debt["balance"] == "700.00"

    written_off = {"debit": "loss", "credit": debt["id"], "amount": "700", "currency": "CNY"}
    assert scene.value("select scene.act('adjust', '{}', %s, 'tickets', 'ops')", json.dumps(written_off)) == "done"
    assert scene.approve(db.value("select id from payops.tickets where state = 'in_review'")) == "done"
    assert db.json("accounts", "show", debt["id"])["balance"] == "0.00"
    db.payops("verify")


def test_a_ticket_gives_a_returned_payout_back(db, scene):
    payout = scene.payout()
    scene.callback(payout)
    assert scene.value("select pay.report_failure(gen_random_uuid(), 'payout', %s)", payout) == "conflict"
    assert resolve(scene, payout, "credit_account") == "credit_account"
    assert (db.json("payouts", "show", payout)["returned"], balance(db, payout)) == ("100.00", 100_000)
    db.payops("verify")


def test_a_teams_own_payouts_are_attached_checked_and_stuck(bare_db):
    db = bare_db
    db.sql(WITHDRAWALS, user="installer")
    attach(db, *OPTIONS)
    assert findings(db, "broken") == [] and any("payouts" in str(each) for each in findings(db, "slow"))
    follow_advice(db)
    assert findings(db, "slow") == []
    assert {row["id"]: row["amount"] for row in db.list("payouts", "state:processing")} == {"1": "12.50", "2": "12.50"}
    assert "created" in db.payops("payouts", "show", "3")

    db.sql("select payops.record_answer(gen_random_uuid(), 'payout', '1', 'acme', 'not_found')", user="worker")
    # Without `payout_id`, the expired hold could be a payout's.
    assert {row["id"]: row["recommended"] for row in db.list("stuck")} == {"payout/1": "resend", "reservation/7": None}
