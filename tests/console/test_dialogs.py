"""Dialogs never act by accident, and lose nothing that was typed."""

from support.link import Link
from support.terminal import CTRL_U, ENTER, TAB, UP, pasted


def open_confirm(t, scene):
    record = scene.first("stuck", "recommended:confirm")
    t.go("stuck " + record["id"], "1 row").send("a").wait_for("recommended: ").send(ENTER).wait_for("Changes")
    return record


def state_of(scene, record):
    return scene.db.json("reservations", "show", record["ref"])["state"]


def test_no_run_of_enter_submits(scene):
    with scene.console(user="oncall") as t:
        record = open_confirm(t, scene)
        t.send("why not", ENTER, ENTER).wait_gone("Changes")
    assert state_of(scene, record) == "try"


def test_a_reason_is_required(scene):
    with scene.console(user="oncall") as t:
        record = open_confirm(t, scene)
        t.submit("  ").wait_for("Fill in: Reason")
    assert state_of(scene, record) == "try"


def test_pasted_text_runs_nothing_and_submits_nothing(scene):
    before = scene.audited()
    with scene.console("stuck", user="oncall") as t:
        t.wait_for("▸").send(pasted("a\rcwhy\t\t\r:quit\rq")).wait_for("Pasted text goes only into a field")
        open_confirm(t, scene)
        t.send(pasted("first line\n\t\t\rsecond\n")).wait_for("[first line    second ")
    assert scene.audited() == before


def test_chinese_is_typed_even_when_a_character_comes_in_two_packets(scene):
    with scene.console(user="oncall") as t:
        open_confirm(t, scene)
        half = "已核实".encode()
        with t.hurried():  # the console waits only so long for the rest of a character
            t.send(half[:4]).wait_for("[已 ").send(half[4:], "错\x7f")
        t.wait_for("[已核实 ").submit("").wait_for("done")
    assert scene.audit()[0]["reason"] == "已核实"


def test_a_form_survives_a_window_of_one_line(scene):
    with scene.console(user="oncall") as t:
        open_confirm(t, scene)
        t.send("half a rea").wait_for("half a rea").resize(40, 1)
        t.wait_for("Too small").send(TAB, TAB, ENTER).resize(120, 30)
        t.wait_for("[half a rea ", "Changes").submit("son").wait_for("done")
    assert scene.audit()[0]["reason"] == "half a reason"


def test_a_typed_reason_survives_a_server_that_goes_away(scene):
    with Link(scene.db) as link, scene.console(user="oncall", PGHOST=link.folder) as t:
        record = open_confirm(t, scene)
        link.go_down()
        t.submit("typed once").wait_for("nothing.", "[typed once ")
        link.is_down = False
        t.send(TAB, ENTER).wait_for("done")
    assert state_of(scene, record) == "confirmed"


def test_a_reply_lost_at_commit_is_reported_truthfully_and_acts_once(scene):
    before = scene.audited()
    with Link(scene.db) as link, scene.console(user="oncall", PGHOST=link.folder) as t:
        record = open_confirm(t, scene)
        link.loses_reply_to = b"commit\0"
        t.submit("once").wait_for("done")
        assert link.loses_reply_to is None
    assert state_of(scene, record) == "confirmed" and scene.audited() == before + 1


def test_a_proposal_that_changes_under_the_approver_is_not_approved(scene):
    scene.load_statement()
    ticket = scene.first("tickets", "type:platform_amount_low", "state:pending")["id"]

    def as_ops(*words):
        scene.db.payops("tickets", *words, ticket, "--reason", "as ops", "--yes")

    as_ops("propose", "--resolution", "hold_for_refund")
    with scene.console(user="finance") as t:
        t.go(ticket, "in_review", "Effect").send("a").wait_for("Approve").send("a").wait_for("Reason  [", "Postings")
        as_ops("withdraw")
        as_ops("propose", "--resolution", "take_as_income")
        t.submit("fine").wait_for("changed", "take_as_income", "[fine ")
        assert "Cancel" in t.chosen()
    assert scene.db.json("tickets", "show", ticket)["state"] == "in_review"


def test_from_the_threshold_the_amount_must_be_typed(core):
    ticket = core.first("tickets", "state:in_review", "amount>=10000")["id"]
    with core.console(user="finance") as t:
        t.go(ticket, "in_review", "Effect").send("a").wait_for("Approve").send("a").wait_for("type the amount")
        t.send("saw the bank's slip", TAB).submit("1280").wait_for("not the amount")
        assert core.db.json("tickets", "show", ticket)["approvals"] == 0
        t.send(CTRL_U).submit("12,800").wait_for("done")
    assert core.db.json("tickets", "show", ticket)["approvals"] == 1


def test_a_step_added_to_the_workflow_as_rows_is_offered(scene):
    scene.load_statement()
    scene.db.sql("""update payops.transition set to_state = 'screening' where action = 'propose';
                    insert into payops.transition values ('screening', 'screen', 'in_review', '{oncall}')""")
    ticket = scene.first("tickets", "type:platform_amount_low", "state:pending")["id"]
    scene.db.payops("tickets", "propose", ticket, "--resolution", "dismiss", "--reason", "small", "--yes")
    with scene.console(user="oncall") as t:
        t.go(ticket, "screening", "Effect").send("a").wait_for("Actions", " screen").choose("screen")
        t.send(ENTER).wait_for("Reason  [").submit("looks right").wait_for("done", "in_review")


def test_read_only_changes_nothing_whatever_is_pressed(core):
    login = core.db.login_with_every_role()
    before = core.db.value("select pg_snapshot_xmax(pg_current_snapshot())")
    with core.console("--read-only", user=login) as t:
        t.wait_for("read-only").send("l").wait_for("Refused")
        for screen in "accounts", "messages", "errors", "tickets", "stuck", "workflow", "settings":
            t.go(screen, "▸")
            for position in range(10):
                t.send("a").wait_for("Actions", "no: The console is read-only").send("j" * position, ENTER).wait_for("Refused")
    written = core.db.sql(
        """select c.oid::regclass::text from pg_class c
           where c.relkind = 'r' and c.relnamespace::regnamespace::text in ('pay', 'payops')
               and query_to_xml(format('select 1 from %%s where xmin::text::bigint >= %%s', c.oid::regclass, %s), true, true, '')::text <> ''""",
        before,
    )
    assert written == []


def test_a_damaged_statement_is_refused_in_the_dialog_and_stores_nothing(scene):
    (file,) = scene.files.glob(scene.channel + "-*.csv")
    file.write_bytes(file.read_bytes()[:900].rpartition(b",")[0] + b",oops\n")
    batches = scene.db.list("batches")
    with scene.console("batches") as t:
        t.send("l").wait_until(lambda: "[20" in t.line_with("Date "), "no date")
        t.send(UP, ENTER).wait_for("cut off" if scene.channel == "wechat" else "line", "[ Reconcile ]")
        assert file.name in t.text().replace("│\n│ ", "")
    assert scene.db.list("batches") == batches
