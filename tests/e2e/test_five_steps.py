"""A newcomer's five steps through the demo, as commands."""

from decimal import Decimal

import pytest

from support.demo import Demo


@pytest.fixture(
    params=[
        None,
        ("--until", "2026-03-01T00:00:05+08:00", "--seed", "7", "--orders", "1500"),
        ("--until", "2026-12-31T23:59:55+08:00", "--seed", "8", "--orders", "100"),
    ],
    ids=["now", "after midnight", "before midnight"],
)
def newcomer(request, tmp_path):
    if request.param is None:
        yield request.getfixturevalue("demo")
    else:
        with Demo(tmp_path / "demo", *request.param) as demo:
            yield demo


def show(demo, screen, record):
    return demo.json(screen, "show", record)


def act(demo, user, screen, action, record, *fields):
    demo.payops(screen, action, record, *fields, "--reason", f"the newcomer's {action}", "--yes", user=user)


def follow_an_order(demo):
    order = demo.list("orders", "state:succeeded", "channel:alipay", f"created:{demo.date}")[-1]
    assert [found["id"] for found in demo.list("orders", order["id"])] == [order["id"]]
    story = demo.payops("orders", "show", order["id"])
    assert "processing → succeeded" in story and order["payee"] in story

    assert show(demo, "accounts", order["payee"])["name"] == order["payee_name"]
    flows = demo.list("flows", f"account_id:{order['payee']}")
    earned = Decimal(order["amount"]) - Decimal(order["merchant_fee"])
    assert sum(Decimal(flow["amount"]) for flow in flows if flow["ref"] == order["id"]) == earned
    assert flows[0]["balance_after"] == show(demo, "accounts", order["payee"])["balance"]


def load_the_statement(demo):
    day = ("channel:wechat", f"date:{demo.date}")
    assert demo.list("batches", *day) == []
    demo.payops("reconcile", "--channel", "wechat", "--date", demo.date, demo.statement)
    assert len(demo.list("batches", *day)) == 1

    errors = demo.list("errors", *day, "state:open")
    assert sorted(error["type"] for error in errors) == [
        "duplicate", "fee_mismatch", "fee_mismatch", "platform_amount_high", "platform_amount_low", "platform_missing",
        "status_mismatch",
    ]  # fmt: skip
    assert all(show(demo, "tickets", error["ticket"])["recommended"] for error in errors)
    return [error for error in errors if error["type"] == "fee_mismatch"]


def decide_two_tickets(demo, errors):
    approved, rejected = (error["ticket"] for error in errors)
    for ticket in approved, rejected:
        act(demo, "ops", "tickets", "propose", ticket, "--resolution", "book_fee")

    refused = demo.run("tickets", "approve", approved, "--reason", "my own", "--yes", user="ops")
    assert refused.returncode == 1 and show(demo, "tickets", approved)["state"] == "in_review"

    postings = demo.json("tickets", "approve", approved, "--dry-run", user="finance")["postings"]
    fee = errors[0]["difference"].lstrip("-")
    assert sorted((posting["side"], posting["amount"]) for posting in postings) == [("credit", fee), ("debit", fee)]
    assert demo.list("flows", f"ref:{approved}") == []

    act(demo, "finance", "tickets", "approve", approved)
    act(demo, "finance", "tickets", "reject", rejected)
    assert [show(demo, "tickets", ticket)["state"] for ticket in (approved, rejected)] == ["adjusted", "rejected"]
    assert [show(demo, "errors", error["id"])["state"] for error in errors] == ["closed", "open"]
    assert {flow["account_id"] for flow in demo.list("flows", f"ref:{approved}")} == {p["account"] for p in postings}
    assert demo.list("flows", f"ref:{rejected}") == []
    return {
        ("ops", "propose", approved, "done"), ("ops", "propose", rejected, "done"),
        ("ops", "approve", approved, "refused"), ("finance", "approve", approved, "done"),
        ("finance", "reject", rejected, "done"),
    }  # fmt: skip


def free_stuck_records(demo):
    done = set()
    for entity, action, state in [
        ("reservation", "confirm", "confirmed"), ("reservation", "cancel", "cancelled"), ("order", "succeed", "succeeded"),
    ]:  # fmt: skip
        record = next(row for row in demo.list("stuck", f"entity:{entity}") if row["recommended"] == action)
        preview = demo.json("stuck", action, record["id"], "--dry-run", user="oncall")
        assert record["evidence"] and {"id": record["ref"], "to": state} in [
            {"id": change["id"], "to": change["to"]} for change in preview["changes"]
        ]
        act(demo, "oncall", "stuck", action, record["id"])
        assert show(demo, f"{entity}s", record["ref"])["state"] == state
        assert record["id"] not in [row["id"] for row in demo.list("stuck")]
        done.add(("oncall", action, record["ref"], "done"))
    return done


def test_the_five_steps(newcomer):
    audited_before = len(newcomer.list("audit", "-action:export"))
    follow_an_order(newcomer)
    errors = load_the_statement(newcomer)
    actions = decide_two_tickets(newcomer, errors) | free_stuck_records(newcomer)

    audit = newcomer.list("audit", "-action:export")[:-audited_before]
    assert actions <= {(row["actor"], row["action"], row["ref"], row["outcome"]) for row in audit}
    assert (audit[-1]["actor"], audit[-1]["screen"]) == ("ops", "batches")
    newcomer.payops("verify")
