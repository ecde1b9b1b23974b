"""Tickets in the console."""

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


def test_a_row_of_ageing_opens_its_tickets(db):
    load_shorthand(db)
    old = db.value("set payops_test.now = '2026-12-26 12:00+00'; select t.short(10)")
    new = db.value("select t.short(20)")
    db.sql("""select t.do('admin', 'set', 'environment', '{"value": "TEST"}', 'settings')""")
    groups = [[row["id"] for row in db.list("tickets", *words.split())] for (words,) in db.sql(GROUPS)]
    assert groups == [[old], [new], [db.value("select t.newest()")]]

    with console(db, "ageing") as terminal:
        terminal.wait_for("3-7d").send(ENTER).wait_for(old, "1 row")
