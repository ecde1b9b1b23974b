"""A newcomer's first five steps, by keys alone: browse, reconcile, approve, compensate, audit."""

from support import program
from support.terminal import ENTER, UP, Terminal


def follow_an_order(t, scene):
    order = scene.first("orders", "state:succeeded", "channel:" + scene.channel)
    t.go(order["id"], "Story", "succeeded", "created", order["payer_name"])
    t.choose(order["payer"]).send(ENTER).wait_for("Balance")
    if "Flows" not in t.text():  # the payer paid by the channel alone, so the money is in the payee's flows
        t.send("q").wait_for("Story").choose(order["payee"]).send(ENTER).wait_for("Flows")
    t.choose("Flows").send(ENTER).wait_for("Flows account_id:", "AMOUNT", "CNY")


def load_the_statement(t, scene):
    t.go("home").send("l").wait_for(f"‹ {scene.channel} ›" if scene.channel == "wechat" else "bank-")
    t.wait_until(lambda: "[20" in t.line_with("Date "), "the date was not taken from the file's name")
    t.send(UP, ENTER).wait_for("█ 100%", "Open the batch")
    t.send(ENTER).wait_for("Batch", "Totals")
    t.choose("Errors").send(ENTER).wait_for("Errors batch_id:", "platform_amount_low")
    batch = scene.first("batches", "channel:" + scene.channel)
    return scene.db.list("errors", f"batch:{batch['id']}", "state:open", "type:platform_amount_low,fee_mismatch")[:2]


def propose(t, error):
    t.go(f"errors {error['id']}", "1 row").send(ENTER).wait_for("sides")
    t.send("a").wait_for("Propose").send(ENTER).wait_for("Postings", "debit", "credit")
    t.choose("Cancel").send(UP).submit("checked with the channel").wait_for("done")


def decide(t, ticket, key, reason, state):
    t.go("workflow", " row").go(ticket, "in_review", "Effect").send("a").wait_for("Approve", "Reject")
    t.send(key).wait_for("Reason  [", "Postings" if key == "a" else "Reject")
    t.submit(reason).wait_for("done", state)


def compensate(t, record, evidence, change):
    t.go("stuck " + record["id"], "1 row", record["recommended"])
    t.send("a").wait_for("recommended: ").send(ENTER).wait_for("Evidence", evidence, "Changes", change)
    t.submit("as the evidence says").wait_for("done", "Nothing matches")


def test_the_whole_job(scene):
    db = scene.db
    with scene.console() as t:
        follow_an_order(t, scene)
        approved, rejected = load_the_statement(t, scene)

        for error in approved, rejected:
            propose(t, error)
        t.go(approved["ticket"], "in_review", "Effect").send("a").wait_for("Approve").send("a").wait_for("Refused", "approver")
        t.go("login finance", "finance@")
        decide(t, approved["ticket"], "a", "同意", "adjusted")
        decide(t, rejected["ticket"], "r", "not our cost", "rejected")

        t.go("login oncall", "oncall@")
        confirmed, cancelled, settled = (
            scene.first("stuck", f"entity:{entity}", f"recommended:{action}")
            for entity, action in [("reservation", "confirm"), ("reservation", "cancel"), ("order", "succeed")]
        )
        compensate(t, confirmed, "confirm", "confirmed")
        compensate(t, cancelled, "try", "cancelled")
        compensate(t, settled, "paid", "succeeded")

        t.go("audit", "succeed", "cancel", "confirm", "reject", "approve", "refused", "propose", "reconcile")
        t.go("audit action:approve outcome:done", "finance").send(ENTER).wait_for("同意")
        t.send(":quit", ENTER)
        assert t.wait_for_exit() == 0 and t.is_restored()

    assert [db.json("errors", "show", e["id"])["state"] for e in (approved, rejected)] == ["closed", "open"]
    assert len(db.list("flows", "ref:" + approved["ticket"])) == 2 and not db.list("flows", "ref:" + rejected["ticket"])
    assert [db.json(r["screen"], "show", r["ref"])["state"] for r in (confirmed, cancelled, settled)] == [
        "confirmed", "cancelled", "succeeded",
    ]  # fmt: skip
    assert [(row["actor"], row["action"], row["outcome"]) for row in reversed(scene.audit()[:8])] == [
        ("ops", "propose", "done"), ("ops", "propose", "done"), ("ops", "approve", "refused"),
        ("finance", "approve", "done"), ("finance", "reject", "done"),
        ("oncall", "confirm", "done"), ("oncall", "cancel", "done"), ("oncall", "succeed", "done"),
    ]  # fmt: skip
    db.payops("verify")


def test_the_demo_opens_the_console_and_takes_its_server_away(demo_folder):
    with Terminal("demo", "--dir", demo_folder, "--as", "finance", env=program.environment()) as t:
        t.wait_for("DEMO", "finance@").send("q")
        assert t.wait_for_exit() == 0 and t.is_restored()
    assert not (demo_folder / "data/postmaster.pid").exists()
