"""Payouts in the console."""

from support.terminal import console


def test_on_call_finds_a_payout_by_its_id_and_resends_it(demo):
    (stuck,) = demo.list("stuck", "entity:payout", "recommended:resend")
    with console(demo, user="oncall") as terminal:
        terminal.wait_for("Stuck").go(stuck["ref"], "Story", "招商银行 ****", "not found")
        terminal.go("stuck entity:payout recommended:resend", stuck["ref"], "1 row")
        terminal.send("a").wait_for("Resend", "Close at channel").send("e")
        terminal.wait_for("under its number", "Reason").submit("the gateway was down")
        terminal.wait_for("waits for the worker")
    assert demo.value("select action from payops.channel_request where ref = %s", stuck["ref"]) == "resend"
