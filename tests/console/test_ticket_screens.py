"""Tickets in the console."""

import re
from contextlib import closing

import pytest

from support.terminal import ENTER, console
from support.tickets import load_shorthand

GROUPS = "select filter from payops.ageing order by days desc, currency"


def test_the_console_offers_a_review_step_that_was_added_as_rows(db):
    load_shorthand(db)
    db.sql("""insert into payops.transition values ('checking', 'vouch', 'in_review', '{oncall}');
              update payops.transition set to_state = 'checking' where action = 'propose'""")
    ticket = db.value("select t.short(10)")
    db.sql("select t.propose(%s, 'write_off')", ticket)

    with console(db, "tickets", "mine:yes", user="oncall") as terminal:
        terminal.wait_for(ticket, "checking").send("a").wait_for("vouch")
        terminal.choose("vouch", "j").send(ENTER).wait_for("Proposed by ops: write_off", "Reason")
        terminal.submit("looks right")
        terminal.wait_until(lambda: db.value("select t.state(%s)", ticket) == "in_review", "the step was not taken")
    assert db.sql("select actor, reason from payops.audit where action = 'vouch'") == [("oncall", "looks right")]


def test_the_list_does_not_wait_for_its_recommendations(db):
    load_shorthand(db)
    ticket = db.value("select t.short(10)")
    with closing(db.connect(autocommit=False)) as holder, holder.cursor() as cursor:
        cursor.execute("lock table payops.error_resolution")
        with console(db, "tickets", size=(160, 40), hurried=True) as terminal:
            terminal.wait_for(ticket, "RECOMMENDED")
            assert "claw_back" not in terminal.text()
            holder.rollback()
            terminal.wait_for("claw_back")


def test_a_row_of_ageing_opens_its_tickets(db):
    load_shorthand(db)
    old = db.value("set payops_test.now = '2026-12-26 12:00+00'; select t.short(10)")
    new = db.value("select t.short(20)")
    db.sql("""select t.do('admin', 'set', 'environment', '{"value": "TEST"}', 'settings')""")
    groups = [[row["id"] for row in db.list("tickets", *words.split())] for (words,) in db.sql(GROUPS)]
    assert groups == [[old], [new], [db.value("select t.newest()")]]

    with console(db, "ageing") as terminal:
        terminal.wait_for("3-7d").send(ENTER).wait_for(old, "1 row")


@pytest.mark.parametrize(
    ("login", "allowed"),
    [
        ("viewer", ""), ("worker", ""), ("admin", "Assign Comment"), ("finance", "Approve Reject Assign Comment"),
        ("ops", "Withdraw Assign Comment Adjust"), ("oncall", "Assign Comment Adjust"),
    ],
)  # fmt: skip
def test_each_role_is_offered_its_own_actions_on_a_ticket_in_review(db, login, allowed):
    load_shorthand(db)
    ticket = db.value("select t.short(10)")
    db.sql("select t.propose(%s, 'write_off')", ticket)
    with console(db, "tickets", user=login) as terminal:
        terminal.wait_for(ticket).send("a").wait_for(f"Actions: {ticket}", "Propose   no:")
        offers = re.findall(r"[a-z]  ([A-Z][a-z]+) +(no:)?", terminal.text().split("Actions:")[1].split("└")[0])
    assert len(offers) == 7 and {title for title, no in offers if not no} == set(allowed.split())
