"""Odd terminals, odd text, bad links and bad input."""

import random
import signal
import time

import pytest

from support import terminal
from support.link import Link
from support.postgres import Database, Server
from support.terminal import CTRL_C, DOWN, ENTER, ESC, Terminal
from support.waiting import PATIENCE, wait_until


def test_wide_and_combining_text_keeps_the_columns_aligned(scene):
    for name in "plain", "云南茶业" * 12, "x云南茶业" * 12, "Zoe\u0308 A\u030angstro\u0308m", "tea 🍵🍵 time":
        scene.add_order(name)
    with scene.console("orders", size=(120, 24)) as t:
        t.wait_for("🍵", "Zoe\u0308", "…")
        starts = {"".join(cell.text[:1] or "_" for cell in t.cells(row)).index(scene.channel) for row in range(3, 8)}
        assert len(starts) == 1


def test_escapes_in_data_are_drawn_as_text(shop):
    order = shop.add_order("\x1b[2J\x1b]0;x\a\u202eab\n")
    visible = "\\e[2J\\e]0;x<U+0007><U+202E>ab\\n"
    with shop.console(size=(160, 24)) as t:
        t.go(order, visible)
        assert b"\x1b]0;x" not in t.output and "\u202e".encode() not in t.output
    assert visible in shop.db.payops("orders", "list", order)


def test_card_numbers_are_masked_on_screen_and_in_exports(shop):
    shop.db.sql(
        """create or replace view payops_source.accounts as
           select no as id, 'cny' as currency, cents / 100.0 as balance, holder as name, 'visa 4111 1111 1111 1234' as "cardNo",
               6222021234567895678 as pan, 4111111111119999 as card_id, 4111111111118888 as span
           from shop.purse""",
        user="installer",
    )
    with shop.console() as t:
        t.go("accounts 90", "1 row").send(ENTER).wait_for("visa **** 1234", "**** 5678")
    exported = shop.db.payops("accounts", "list", "1", "--format", "csv")
    assert "visa **** 1234" in exported and "62220" not in exported and "4111111111119999,4111111111118888" in exported


@pytest.mark.parametrize(
    "variables",
    [{"LANG": "C"}, {"LANG": "fi_FI.UTF-8"}, {"LANG": "", "LC_CTYPE": "UTF-8"}, {"TERM": "screen"}, {"TERM": "linux"},
     {"LINES": "5", "COLUMNS": "20"}],
    ids=str,
)  # fmt: skip
def test_odd_environments_stay_readable(shop, variables):
    with shop.console(**variables) as t:
        t.go("1001", "王小明", "Story", "10.01 CNY")


def test_a_vt100_gets_plain_ascii(shop):
    with shop.console(TERM="vt100", LANG="C") as t:
        t.go("1001", "Home > Order 1001", "Story ---", "??????")
        assert t.output.isascii()


@pytest.mark.parametrize("name", ["no-such-terminal", "dumb", ""])
def test_a_terminal_that_cannot_be_drawn_on_gets_a_message(shop, name):
    with Terminal(env=shop.db.env("ops") | {"TERM": name}) as t:
        assert t.wait_for_exit() == 1 and "TERM=xterm" in t.text().replace("\n", "") and t.is_restored()


def test_a_terminal_that_is_too_small_gets_a_message(shop):
    with Terminal(env=shop.db.env("ops"), size=(50, 10)) as t:
        assert t.wait_for_exit() == 1 and "too small: 50x10" in t.text() and t.is_restored()


def test_without_a_terminal_the_commands_are_suggested(shop):
    done = shop.db.run()
    assert done.returncode == 2 and "payops orders list" in done.stderr


@pytest.mark.parametrize(
    "user, change, words, message",
    [
        ("stranger", "select", (), "no payops role"),
        ("ops", "update payops.installation set version = 999", (), "Upgrade payops"),
        ("ops", "alter schema payops rename to gone", (), "not installed"),
        ("ops", "select", ("orders", "stat:x"), "Did you mean state"),
        ("ops", "select", ("refunds",), "no screen refunds"),
    ],
)
def test_what_is_wrong_at_the_start_is_said_before_the_screen_is_taken(shop, user, change, words, message):
    shop.db.sql(change)
    with Terminal(*words, env=shop.db.env(user), size=(200, 24)) as t:
        assert t.wait_for_exit() in (1, 2) and t.is_restored()
        assert message in t.text() and t.output.count(b"\n") == 1 and b"\x1b" not in t.output


@pytest.mark.unpooled("the pooler asks for no password")
def test_passwords_are_asked_for_and_never_shown():
    with Server() as server:
        db = Database(server, "postgres")
        db.payops("db", "init", user="postgres")
        db.sql("create role ops login password 'first' in role payops_operator")
        db.sql("create role finance login password 'second' in role payops_approver")
        server.ask_for_passwords()
        with Terminal(env=db.env("ops"), size=(200, 24)) as t:
            t.wait_for("Password:").send("wrong\n")
            assert t.wait_for_exit() == 1 and "authentication failed" in t.text() and t.is_restored()
        with Terminal(env=db.env("ops")) as t:
            t.wait_for("Password:").send("first\n").wait_for("ops@")
            t.go("login finance", "Password  [").send("first", ENTER).wait_for("authentication failed", "ops@")
            t.send("second").wait_for("******").send(ENTER).wait_for("finance@")
            assert b"first" not in t.output and b"second" not in t.output


def test_a_login_that_fails_leaves_the_former_one(shop):
    with shop.console() as t:
        t.go("login nobody", "You are still ops").go("login stranger", "no payops role", "ops@")


def test_an_arrow_split_by_a_gap_is_an_arrow_and_a_lone_escape_is_escape(shop):
    with shop.console() as t:
        t.go("orders", "▸ 2000").type_ahead("\x1b[").read(0.2)
        t.send("B").wait_for("▸ 1450")
        t.send(ESC).wait_gone("▸ 1450")


def test_no_state_is_told_by_colour_alone(scene):
    with scene.console("orders") as coloured, scene.console("orders", NO_COLOR="1") as plain:
        screens = [[t.wait_for("▸").cells(row) for row in range(2, 24)] for t in (coloured, plain)]
        assert coloured.lines()[2:] == plain.lines()[2:]
    colours, none = ({cell.colour for row in screen for cell in row} for screen in screens)
    assert none == {None} and len(colours) > 2
    # With the terminal's own background, and neither black nor white letters, light and dark both read.
    assert {cell.background for row in screens[0] for cell in row} == {None} and not colours & {0, 7, 15, 16, 231}


def test_a_stalled_server_leaves_the_keys_working_and_the_data_marked(shop):
    with Link(shop.db) as link, shop.console("orders", PGHOST=link.folder) as t:
        t.wait_for("▸ 2000")
        link.flowing.clear()
        with t.hurried():
            t.send("r").wait_for("stale since", "Ctrl-C").send(DOWN).wait_for("▸ 1450")
            t.send(CTRL_C).wait_for("Cancelled", "▸ 1450")
        link.flowing.set()
        t.send("r").wait_gone("stale")


def test_a_screen_that_was_slow_once_goes_on_refreshing(shop):
    with Link(shop.db) as link, shop.console("orders", PGHOST=link.folder) as t:
        link.flowing.clear()
        with t.hurried():
            t.send("r")
        time.sleep(1.1)
        link.flowing.set()
        t.rest().wait_for(shop.add_order())


def test_it_reconnects_by_itself(shop):
    with Link(shop.db) as link, shop.console("orders", PGHOST=link.folder) as t:
        t.wait_for("▸ 2000")
        link.go_down()
        t.send("r").wait_for("stale since", "▸ 2000")
        new = shop.add_order()
        link.is_down = False
        t.wait_for(new).wait_gone("stale")


@pytest.mark.parametrize("how", ["hang up", "SIGHUP"])
def test_a_dropped_link_leaves_no_session_even_in_mid_query(shop, how):
    with shop.console("stuck") as t, shop.db.connect(autocommit=False) as holder, t.hurried():
        holder.cursor().execute("lock table shop.purse")
        t.go("accounts", "Loading")
        t.hang_up() if how == "hang up" else t.process.send_signal(signal.SIGHUP)
        assert t.process.wait(PATIENCE) == 0
        wait_until(lambda: not shop.db.sessions(), "the sessions to end")


@pytest.mark.parametrize("seed", [1, 2])
def test_random_keys_break_nothing(scene, seed):
    rng = random.Random(seed)
    screens = "home orders accounts flows batches errors lines tickets stuck workflow settings audit".split()
    keys = [*"jkgGaaaaprsyel*/?  xcf9中", *[ENTER] * 8, *["\t"] * 6, ESC + "[Z", CTRL_C, "\x7f", "\x17", b"\xff\xe4", "\x1b[99x",
            terminal.UP, DOWN, terminal.LEFT, terminal.RIGHT, terminal.PAGE_UP, terminal.PAGE_DOWN, terminal.pasted("1\n2")]  # fmt: skip
    with scene.console(user=scene.db.login_with_every_role() if scene.channel == "wechat" else "oncall") as t:
        for _ in range(25):
            t.type_ahead(f"{CTRL_C}{CTRL_C}:{rng.choice(screens)}{ENTER}")
            for _ in range(30):
                t.type_ahead(rng.choice(keys)).read(rng.choice([0, 0, 0.02]))
            if rng.random() < 0.2:
                t.resize(rng.randrange(60, 200), rng.randrange(16, 60))
        assert t.process.poll() is None
    scene.db.payops("verify")
