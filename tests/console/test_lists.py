"""Moving through lists: paging, refreshing, filtering, marks and links."""

import base64

from support.link import Link
from support.terminal import CTRL_U, DOWN, ENTER, ESC, PAGE_DOWN, PAGE_UP, RIGHT, TAB, UP, console


def ids(scene, screen, *filters):
    return [row["id"] for row in scene.db.list(screen, *filters)]


def shown(t):
    return [line[3:].split()[0] for line in t.lines()[3:-1] if line.strip()]


def at(t, id):
    return t.wait_until(lambda: t.chosen() == id, f"the cursor is not on {id}")


def test_paging_passes_every_row_once_in_both_directions(shop):
    shop.db.sql("insert into shop.sale (phase, cents) select 'NEW', 1 from generate_series(1, 700)")  # all at one time
    orders = ids(shop, "orders")
    with shop.console("orders", size=(80, 54)) as t:
        for first in range(0, len(orders) - 50, 50):
            at(t, orders[first])
            assert shown(t) == orders[first : first + 50]
            t.send(PAGE_DOWN)
        at(t.send("G"), orders[-1])
        for last in range(len(orders), 50, -50):
            at(t, orders[last - 1])
            assert shown(t) == orders[last - 50 : last]
            t.send(PAGE_UP)


def test_the_ends_and_the_reversed_order(scene):
    orders = ids(scene, "orders")
    with scene.console("orders") as t:
        at(t, orders[0])
        at(t.send("G"), orders[-1])
        at(t.send("k"), orders[-2])
        at(t.send("g"), orders[0])
        at(t.send("s").wait_for("sort:created"), orders[-1])


def test_s_goes_through_the_orders_and_keeps_the_filter(core):
    with core.console("tickets", '-reason:"x sort:y"') as t:
        for order in "created", "-amount", "amount":
            t.send("s").wait_for(f'"x sort:y" sort:{order} ', "▸")
            at(t, ids(core, "tickets", f"sort:{order}")[0])
        at(t.send("s"), ids(core, "tickets")[0])
        assert t.text().count("sort:") == 1


def test_a_sort_pages_through_ties_and_missing_amounts(core):
    core.db.sql("""insert into payops.ticket (created_at, id, type, state, amount, currency)
                   select now(), 'T' || n, 'adjustment', 'closed', nullif(n % 3, 0), 'CNY' from generate_series(1, 6000) n""")
    tickets = core.db.list("tickets", "sort:-amount")
    amounts = [float(ticket["amount"] or 0) for ticket in tickets]
    assert amounts == sorted(amounts, reverse=True) and sorted(t["id"] for t in tickets) == sorted(ids(core, "tickets"))
    assert "sort:-amount, sort:amount" in core.db.run("tickets", "list", "sort:state").stderr
    assert core.db.run("tickets", "comment", "sort:amount", "--reason", "all?", "--yes").returncode == 1


def test_the_cursor_keeps_its_record_when_rows_come(scene):
    third = ids(scene, "orders")[2]
    with scene.console("orders") as t:
        at(t.wait_for("▸").send("jj"), third)
        new = scene.add_order()
        t.wait_for(new)  # unasked
        assert t.chosen() == third


def test_a_dialog_keeps_its_target_when_rows_go(scene):
    first, second = scene.db.list("stuck", "entity:reservation", "recommended:confirm,cancel")[:2]
    with scene.console("stuck", "entity:reservation", "recommended:confirm,cancel", user="oncall") as t:
        at(t, first["ref"]).send("a").wait_for("recommended: ").send(ENTER).wait_for("Changes")
        scene.db.payops("stuck", first["recommended"], first["id"], "--reason", "sooner", "--yes", user="oncall")
        t.wait_until(lambda: first["ref"] not in t.lines()[3][:25], "the list below never refreshed")
        t.submit("later").wait_until(lambda: scene.audit()[0]["reason"] == "later", "it was not sent")
    assert scene.audit()[0]["ref"] in (first["ref"], first["id"]) and scene.audit()[0]["outcome"] != "done"
    assert second["id"] in ids(scene, "stuck")


def test_back_returns_to_the_same_row(scene):
    fifth = ids(scene, "orders")[4]
    with scene.console("orders") as t:
        at(t.wait_for("▸").send(DOWN * 4), fifth).send(ENTER).wait_for("Orders › ", "Story")
        at(t.send(ESC).wait_gone("Story"), fifth)


def test_a_filter_completes_is_checked_and_is_remembered(scene):
    with scene.console("orders") as t:
        t.send("/stat", TAB, "e:" if scene.channel == "bank" else "", "proc", TAB).wait_for("/state:processing")
        t.send(ENTER).wait_for("Orders state:processing", "▸")
        assert shown(t) == ids(scene, "orders", "state:processing")
        t.send("/", CTRL_U, "amuont>5", ENTER).wait_for("Did you mean amount?")
        t.send(UP).wait_for("/state:processing")
        t.send(CTRL_U, "amount>999999999", ENTER).wait_for("Nothing matches")


def test_further_columns_scroll_past_the_first(scene):
    newest = scene.add_order("Zoë Ångström")
    with scene.console("orders", size=(60, 20)) as t:
        t.wait_for(newest).send(RIGHT * 4).wait_for("Zoë Ångström")
        assert t.chosen() == newest and "CREATED" not in t.text()


def test_copy(scene):
    newest = ids(scene, "orders")[0]
    with scene.console("orders") as t:
        at(t, newest).send("y").wait_for("clipboard")
        assert b"\x1b]52;c;" + base64.b64encode(newest.encode()) + b"\a" in t.output


def test_an_unknown_id_is_said_to_be_unknown(scene):
    with scene.console() as t:
        t.go("99999999999999999999999", "Nothing goes by").go("ordres", "Did you mean orders?")


def test_moving_costs_no_query_and_opening_one_round_trip(scene):
    def queries():
        return [request for request in link.requests if b'"key 0"' in request]

    with Link(scene.db) as link, scene.console("stuck", PGHOST=link.folder) as t:
        t.wait_for("▸")
        link.requests.clear()
        t.go("orders", "▸ ", "CREATED")
        opening = next(request for request in queries() if b"payops_source.orders" in request)
        assert b"set_config" in opening and opening.endswith(b"S\0\0\0\4")  # settings, query and Sync, sent together
        link.flowing.clear()
        with t.hurried():
            at(t.send("j" * 30), ids(scene, "orders")[30])


def test_marks_are_acted_on_and_then_cleared(scene):
    scene.load_statement()
    marked = ids(scene, "tickets", "state:pending")[:2]
    with scene.console("tickets", "state:pending") as t:
        t.wait_for("▸").send("  ").wait_for("2 marked")
        t.send("a").wait_for("2 records", "Comment").send("c").wait_for("Reason  [")
        t.submit("seen").wait_for("2 went through", *marked)
        t.send(ESC).wait_gone("went through")
        assert "marked" not in t.text() and "●" not in t.text()
    assert sorted(row["ref"] for row in scene.db.list("audit", "reason:seen")) == sorted(marked)


def test_a_missing_role_is_said_for_marked_rows_too(core):
    with core.console("tickets", "state:in_review") as t:
        t.wait_for("▸").send("  ").wait_for("2 marked").send("a").wait_for("2 records", "Approve")
        assert "no: This takes the role payops_approver" in t.line_with("Approve ")


def test_marks_that_a_filter_hides_are_never_acted_on(scene):
    scene.load_statement()
    first, second, third = ids(scene, "tickets", "state:pending", "type:platform_amount_low,fee_mismatch")[:3]
    with scene.console("tickets", "state:pending", "type:platform_amount_low,fee_mismatch") as t:
        t.wait_for("▸").send("  ").wait_for("2 marked")
        scene.db.payops("tickets", "propose", first, "--resolution", "dismiss", "--reason", "gone", "--yes")
        t.send("a").wait_for(f"Actions: {second}").send(ESC).wait_gone("Actions")
        t.send("/", third, ENTER).wait_for("1 row")
        t.send("a").wait_for(f"Actions: {third}")


def test_all_that_a_filter_finds_can_be_marked(scene):
    scene.load_statement()
    with scene.console("tickets", "state:pending") as t:
        t.wait_for("▸").send("*").wait_for(f"{len(ids(scene, 'tickets', 'state:pending'))} marked")
        t.send("*").wait_gone("marked")


def test_scrolled_columns_keep_their_order(shared_demo):
    with console(shared_demo, "orders") as t:
        t.wait_for("CHANNEL").send(RIGHT, RIGHT, RIGHT).wait_for("CURRENCY")
        shown = t.line_with("CURRENCY").strip(" ‹›").split()
        assert shown == ["ORDER", "CURRENCY", "FROM", "PAYER", "TO", "PAYEE"][: len(shown)]


def test_an_empty_list_offers_only_the_keys_that_do_something(db):
    with console(db, "queued") as t:
        t.wait_for("The source has queued nothing.", "/ filter")
        assert not [hint for hint in ("a act", "s sort", "p preview", "columns") if hint in t.lines()[-1]]
        t.go("tickets", "No tickets.", "a act").send("a").wait_for("Adjust")
