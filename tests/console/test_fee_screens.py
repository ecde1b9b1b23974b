"""Fee schedules in the console."""

from support.terminal import CTRL_U, ENTER, TAB, console
from support.tickets import load_shorthand


def test_a_schedule_is_edited_with_examples_and_approved_by_another(db):
    load_shorthand(db)
    db.sql("""insert into payops.fee_schedule (channel, currency, kind, starts_on, rate, fixed, cap, rounding, tolerance)
              values ('wechat', 'CNY', 'payment', '2024-01-01', 0.6, 0.00, 25.00, 'half_up', 0.00)""")

    with console(db, "fees", user="admin") as terminal:
        terminal.wait_for("wechat", "0.6%").send("a").wait_for("Edit").send("e").wait_for("[0.6%", "held to the cap")
        terminal.send("2024-06-01", TAB, CTRL_U, "1%", TAB, TAB, TAB, CTRL_U, "none", TAB, TAB, TAB)
        terminal.wait_for("123.45 × 1% = 1.2345, rounded (half_up) to 1.23", "10000.00 × 1% = 100.00 ")
        terminal.submit("new contract")
        terminal.wait_until(lambda: db.list("tickets"), "no ticket was opened")
    assert len(db.list("fees")) == 1

    with console(db, "tickets", "mine:yes", user="finance") as terminal:
        terminal.wait_for("fee_schedule").send("a").wait_for("Approve").choose("Approve", "j").send(ENTER)
        terminal.wait_for("wechat/payment/CNY from 2024-06-01: 1% half_up", "need a recheck")
        terminal.submit("as signed")
        terminal.wait_until(lambda: len(db.list("fees")) == 2, "the schedule was not stored")
    assert [(row["fee"], row["cap"], row["state"]) for row in db.list("fees")] == [
        ("1%", None, "in_force"), ("0.6%", "25.00", "ended"),
    ]  # fmt: skip
