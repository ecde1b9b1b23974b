"""Closing a period in the console."""

from support.terminal import ENTER, ESC, console
from support.tickets import load_shorthand


def test_two_people_close_a_month_and_export_it(db, tmp_path):
    load_shorthand(db)
    error = db.value("select t.short(10)")
    db.sql(f"alter database {db.name} set payops_test.now = '2027-01-03 12:00+00'")
    (tmp_path / "empty.csv").write_text("order_no,amount,currency\n")
    db.payops("reconcile", "--channel", "alipay", "--date", "2026-12-31", tmp_path / "empty.csv")

    with console(db, "--files", tmp_path, "periods") as terminal:
        terminal.wait_for("2026-12", "ended").send("j", ENTER)
        terminal.wait_for("wechat: no statement of 12-31", "forbids", "carried", "Trial balance")
        terminal.choose("Open errors").send(ENTER).wait_for("platform_amount_high", "1 row").send(ESC)
        terminal.wait_for("forbids").send("a").wait_for("cannot close yet").send(ESC).wait_gone("cannot close yet")

        db.payops("reconcile", "--channel", "wechat", "--date", "2026-12-31", tmp_path / "empty.csv")
        terminal.send("r").wait_gone("forbids").send("a").wait_for("Close period").send("c")
        terminal.wait_for("Close 2026-12 for good", "Open errors", "10.00 CNY").submit("month end")
        terminal.wait_for("in_review")

    (ticket,) = db.list("tickets", "mine:yes", user="finance")
    with console(db, "--files", tmp_path, "tickets", "mine:yes", user="finance") as terminal:
        terminal.wait_for(ticket["id"]).send("a").wait_for("Approve").send("a")
        terminal.wait_for("Proposed by ops", "Open errors", "carried").submit("agreed")
        terminal.wait_for("2026-12 is closed").go("periods", "2027-01").send("j", ENTER).wait_for("Hash", "Open items")
        terminal.send("e").wait_for("a sheet for each part", "periods-2026-12.xlsx").send(ESC)
    assert [row["ticket"] for row in db.json("periods", "show", "2026-12")["open_errors"]] == [error]
