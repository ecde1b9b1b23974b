"""
Every screen at 80x24, on a demo whose clock stands still, against its text in snapshots/.

After a change that is meant, `make snapshots` writes the texts anew, draws each screen in build/pictures, and
renews the README's pictures.
"""

import os
import re
from pathlib import Path

import pytest

from support import picture, program
from support.demo import Demo
from support.terminal import ENTER, console

NOW = "2026-12-31T14:00:00+08:00"
FOLDER = Path(__file__).with_name("snapshots")
PICTURES = program.ROOT / "build/pictures"
IN_README = {"home": "dark", "story": "dark", "approve": "dark", "stuck": "dark", "chinese": "light"}
SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("still"), "--until", NOW) as demo:
        demo.sql(f"create or replace function pay_base.now() returns timestamptz language sql stable return '{NOW}'::timestamptz")
        yield demo


def steady(text):
    """Less what differs from run to run: the seconds since the console started, and random ids and their hashes."""
    text = re.sub(r"(?m)(?<=[· ] )14:0\d:\d\d \+08$", "14:00:00 +08", text)
    return re.sub(r"\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b[0-9a-f]{32,}\b", lambda found: "#" * len(found[0]), text) + "\n"


def ageless(text):
    """The console's own clock runs on, so an age may have turned over on a slow machine."""
    return re.sub(r" *\(?\b\d+[smhd]\b\)? *", " AGE ", text)


def check(t, name):
    file = FOLDER / f"{name}.txt"
    if not os.environ.get("WRITE_SNAPSHOTS"):
        wanted = file.read_text()
        t.wait_until(lambda: ageless(steady(t.text())) == ageless(wanted), f"it differs from {file.name}:\n{wanted}")
        return
    t.settle(1)
    file.write_text(steady(t.text()))
    PICTURES.mkdir(exist_ok=True)
    for theme in picture.THEMES:
        (PICTURES / f"{name}-{theme}.svg").write_text(picture.svg(t, theme))
    if name in IN_README:
        (program.ROOT / f"docs/pictures/{name}.svg").write_text(picture.svg(t, IN_README[name]))


@pytest.mark.parametrize("screen", SCREENS)
def test_a_screen_and_its_first_record(still, screen):
    merchant = still.value("select min(id) from pay.account where kind = 'merchant'")
    with console(still, screen, *{"lines": ["batch:4"], "bills": [f"account:{merchant}"]}.get(screen, [])) as t:
        check(t, screen)
        if screen != "home" and "▸" in t.text():
            check(t.send(ENTER), screen + "-record")


def test_a_story(still):
    order = [hold for hold in still.list("reservations", "state:confirmed") if hold["order_id"]][-1]["order_id"]
    with console(still) as t:
        check(t.go(order, "Story"), "story")


def test_in_chinese(still):
    with console(still, "errors", "--lang", "zh_CN") as t:
        check(t.wait_for("▸"), "chinese")


def test_approving(still):
    with console(still, "tickets", "mine:yes", "type:fee_mismatch", user="finance") as t:
        check(t.wait_for("▸").send("a"), "actions")
        check(t.send("a").wait_for("Reason  [").send("as in the new contract"), "approve")


def test_settling(still):
    with console(still, "stuck", "recommended:succeed", "entity:order", user="oncall") as t:
        check(t.wait_for("▸").send("a").wait_for("recommended: ").send(ENTER), "settle")


def test_prompts_help_and_loading(still):
    with console(still, "orders", "--files", still.statement.parent) as t:
        check(t.wait_for("▸").send("/state:"), "filter")
        check(t.send("\x03?"), "help")
        check(t.send("q").go("batches", "▸").send("l"), "load")
