"""Closing a period in the console."""

import pytest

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


def test_obstacles_are_told_in_the_readers_language_and_in_english_for_programs(db):
    load_shorthand(db)
    db.value("select t.short(10)")
    db.sql(f"alter database {db.name} set payops_test.now = '2026-12-31 12:00+00'")
    close = "periods", "close", "2026-12", "--reason", "month end", "--yes"
    chinese = db.run(*close, "--lang", "zh_CN").stderr
    assert "尚不能关账" in chinese and "has not ended" not in chinese and "[" not in chinese

    english = "2026-12 cannot close yet: The month has not ended"
    assert english in db.run(*close).stderr
    assert english in db.run(*close, "--lang", "zh_CN", "--format", "json").stdout
    said = db.value("select pay_base.render(message) from payops.audit order by id desc limit 1")
    assert said.startswith(english) and said in db.run(*close).stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_link_looks_like_one_on_each_of_its_lines(db, no_color):
    load_shorthand(db)
    db.value("select t.short(10)")
    db.sql(f"alter database {db.name} set payops_test.now = '2027-01-03 12:00+00'")
    with console(db, "periods", size=(60, 30), NO_COLOR=no_color) as terminal:
        terminal.wait_for("2026-12", "ended").send("j", ENTER).wait_for("days to recheck", "Trial balance")
        terminal.choose("Open errors")
        row = next(row for row, line in enumerate(terminal.lines()) if "days to recheck" in line)
        first, rest = terminal.cells(row)[1], terminal.cells(row + 1)[1]
        assert "since their run" in terminal.lines()[row + 1] and (first.underlined or first.colour is not None)
        assert (rest.colour, rest.underlined) == (first.colour, first.underlined)
