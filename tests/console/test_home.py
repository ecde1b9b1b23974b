"""Home: its figures against the lists behind them, and its summary against the source."""

import random
import re
from collections import Counter
from contextlib import closing
from decimal import Decimal

import pytest

from support.postgres import TEST_CLOCK, Server
from support.terminal import ENTER, ESC, TAB, console

PAID, ENDED_UNPAID = {"succeeded", "refund_pending", "refunded"}, {"failed", "closed"}
SALES = """insert into shop.sale (made, phase, cents, gateway)
           select shop.now() - interval '1 minute' - n * %s::interval, %s, 100, %s from generate_series(1, %s) n"""
COUNT_EARLIER = TEST_CLOCK + """; update payops.volume_progress set rests_until = null;
    select set_config('payops_test.now', (now() - %s::interval)::text, false); select payops.count_volume('1 minute')"""


def home(db, *options, user="ops"):
    """Without the rest that a count takes after a slow one, as on a loaded machine."""
    db.sql("update payops.volume_progress set rests_until = null")
    return db.json("home", *options, user=user)


def counted(shown):
    return {c["channel"]: (c["orders"], c["paid"], c["failed"]) for c in shown["channels"] if c["orders"]}


def listed(db, shown):
    found = {}
    for order in db.list("orders", "created>=" + shown["volume"][0]["since"]):
        found.setdefault(order["channel"], []).append(order["state"])
    return {c: (len(s), sum(x in PAID for x in s), sum(x in ENDED_UNPAID for x in s)) for c, s in found.items()}


def test_the_figures_are_those_of_the_lists(scene):
    scene.load_statement()
    shown = home(scene.db)
    assert counted(shown) == listed(scene.db, shown) != {}
    assert all(sum(c["orders_by_bar"]) == c["orders"] and len(c["paid_by_bar"]) == 24 for c in shown["channels"])
    assert {group["screen"] for group in shown["waiting"]} == {"tickets", "stuck", "errors"}
    for group in shown["waiting"]:
        rows = [row for row in scene.db.list(group["screen"], group["filter"]) if row["currency"] == group["currency"]]
        amounts = [abs(Decimal(row["difference" if group["screen"] == "errors" else "amount"] or 0)) for row in rows]
        at_stake = 0 if (group["screen"], group["label"]) == ("errors", "settlement") else sum(amounts)
        assert (group["count"], Decimal(group["amount"] or 0)) == (len(rows), at_stake), group
    first = min(b["date"] for b in shown["batches"])
    recent = [b for b in scene.db.list("batches") if b["date"] >= first]
    batches = {(b["channel"], b["date"]): (b["state"], b["errors"]) for b in recent}
    assert {(b["channel"], b["date"]): (b["state"], b["errors"]) for b in shown["batches"] if b["batch_id"]} == batches


def test_every_count_opens_as_many_rows(shared_demo):
    opened = Counter()
    with console(shared_demo, "--read-only") as t:
        t.wait_for("Success rate")

        def place():
            return [(y, x) for y in range(2, t.rows) for x, cell in enumerate(t.cells(y)) if cell.inverse]

        figure = ""
        while not figure.endswith("%"):
            figure, before = t.chosen(), place()
            t.send(ENTER).wait_for(" › ")
            if re.fullmatch(r"(\D+ )?\d+", figure):
                count = figure.split()[-1]
                t.wait_until(lambda: re.search(rf" {count} rows? ·", t.lines()[1]), f"{figure} opened another number")
                opened[t.lines()[1].split()[2]] += 1
            else:
                t.wait_until(lambda: any(t.lines()[2:-1]) and "Loading" not in t.text(), f"{figure} opened nothing")
                assert "The database answered" not in t.text() and " is not " not in t.text()
            t.send(ESC).wait_until(lambda: " › " not in t.text() and place() == before, "the cursor moved")
            t.send(TAB).wait_until(lambda: place() != before, "the cursor stayed")
    assert opened.keys() == {"Alerts", "Tickets", "Stuck", "Errors", "Orders"}


def test_a_newcomer_is_led_to_the_statement(core):
    with core.console() as t:
        t.wait_for(f"The wechat statement of {core.db.date} waits to be loaded. Press l")
        assert " ? " in t.line_with(" wechat  ") + " " and "more" not in t.lines()[1]
        core.load_statement()
        t.send("r").wait_gone(f"wechat statement of {core.db.date}")
        assert "?" not in t.line_with(" wechat  ")


@pytest.mark.parametrize("options, user", [([], "viewer"), (["--read-only"], "ops")])
def test_only_those_who_can_load_are_told_to(shop, options, user):
    with shop.console(*options, user=user) as t:
        assert "Press l" not in t.wait_for("bank has no statement yet.", "none yet").text()
        assert "…" not in t.text()


def test_it_fits_every_size_and_a_vt100(shared_demo):
    with console(shared_demo, "--read-only", TERM="vt100", LANG="C") as t:
        t.wait_for("Tickets for me", "Stuck", "Batches", "Open errors", "Success rate", "+ clean  ? missing")
        assert t.output.isascii() and "more" not in t.lines()[1]
        assert re.search(r"wechat +[_.:=+*-]{24} +\d+ +[_.:=+*-]{24} +[\d.]+%", t.text())
        t.resize(160, 40)
        t.wait_for("Amount paid", "Latest orders")
        t.resize(60, 16)
        t.wait_for(" more ").send("G").wait_for("Orders, last", "%")


def test_the_console_keeps_counting(shop):
    with shop.console(user="viewer") as t:
        t.wait_for("counted just now", " 451 ", "100.0%")
        shop.db.sql("update shop.sale set phase = 'DECLINED' where no = 2000")
        t.wait_for("99.7%")


def test_late_changes_of_state_show_at_the_next_count(shop):
    db, chance = shop.db, random.Random(5)
    db.sql(SALES, "3 seconds", "PAID", "bank", 6000)
    for phase in "NEW", "SENT", "DECLINED":
        db.sql(SALES, "20 minutes", phase, "card", 60)
    home(db)
    moves = [("NEW", "SENT"), ("SENT", "PAID"), ("SENT", "DECLINED"), ("DECLINED", "PAID"), ("PAID", "DECLINED")]
    for was, becomes in moves * 2:
        sale = chance.choice(db.sql("select no from shop.sale where phase = %s and gateway = 'card' order by 1", was))
        db.sql("update shop.sale set phase = %s where no = %s", becomes, sale)
        shop.add_order()
        shown = home(db)
        assert shown["volume"][0]["bar_hours"] == 1 and counted(shown) == listed(db, shown), (was, becomes)


def test_the_round_finds_what_nothing_betrays(shop):
    db = shop.db
    db.sql(SALES, "10 seconds", "PAID", "bank", 6000)
    home(db)
    db.sql(SALES, "5 hours", "PAID", "backdated", 4)
    db.sql(SALES, "3 hours", "LIMBO", "bank", 2)
    db.sql("delete from shop.sale where no % 1000 = 7")
    shown = [home(db) for _ in range(6)][-1]
    assert counted(shown) == listed(db, shown)


def test_the_round_starts_over_however_seldom_it_is_called(shop):
    for hours in 3, 2, 1:
        shop.db.sql("delete from shop.sale where no = 1000 + %s", hours)
        shop.db.sql(COUNT_EARLIER, f"{hours} hours")
    assert shop.db.value("select sum(orders) from payops.volume where state = 'succeeded'") == 447


def test_a_count_reads_only_a_part_and_then_rests(shop):
    db = shop.db
    db.sql(SALES + "; analyze shop.sale", "2 seconds", "PAID", "bank", 40000)
    assert db.sql("select * from payops.count_volume('0')") == [(True, True)]
    assert not db.json("home", "--read-only")["volume"][0]["complete"]
    assert db.sql("select * from payops.count_volume('1 minute')") == [(True, False)]
    assert db.value("select rests_until - counted_at >= '7 seconds' from payops.volume_progress")
    db.sql("update payops.volume_progress set rests_until = null")
    read = db.value("""select payops.count_volume('1 minute');
        select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables where relid = 'shop.sale'::regclass""")
    assert 2000 <= read < 6000


def test_old_figures_say_so_and_are_caught_up(shop):
    db = shop.db
    db.sql(COUNT_EARLIER, "3 hours")
    before = db.sql("select * from payops.volume_progress")
    assert "counted 3h ago" in db.payops("home", "--read-only")
    with shop.console("--read-only") as t:
        t.wait_for("counted 3h ago").send("r")
    assert db.sql("select * from payops.volume_progress") == before
    shown = home(db)
    assert counted(shown) == listed(db, shown) and shown["volume"][0]["age_seconds"] < 60


def test_a_count_that_cannot_be_made_fails_nothing(shop):
    db = shop.db
    with closing(db.connect("ops", autocommit=False)) as other:
        other.cursor().execute("select payops.count_volume()")
        assert "not counted yet" in db.payops("home")
    assert "not counted yet" in db.payops("home", "--db", "options='-c default_transaction_read_only=on'")
    db.sql("revoke execute on function payops.count_volume from payops_viewer")
    done = db.run("home")
    assert done.returncode == 0 and "Stuck 3" in done.stdout and "could not be counted" in done.stderr
    with shop.console() as t:
        t.wait_for("not counted yet", "Stuck 3")


def test_on_a_standby():
    with Server() as server:
        db = server.install()
        db.payops("home")
        server.stop()
        (server.folder / "data/standby.signal").touch()
        server.start()
        assert db.value("select pg_is_in_recovery()")
        done = db.run("home", user="viewer")
        assert (done.returncode, done.stderr) == (0, "This is a read-only standby, cut off.\n")
        assert "counted" in done.stdout
        with console(db, user="viewer") as t:
            t.wait_for("Nothing is stuck.", "No orders in this time.")


def test_with_no_source_and_with_the_least_one(bare_db):
    text = bare_db.payops("home")
    assert "Nothing waits for you." in text and "No channels." in text and "Orders" not in text
    bare_db.sql("""create view payops_source.orders as
        select n as id, current_date - 1 as created_at, 'succeeded' as status, 1.5 as amount, 'jpy' as currency
        from generate_series(1, 3) n""", user="installer")  # fmt: skip
    bare_db.payops("db", "init", "--no-core", user="installer")
    with console(bare_db) as t:
        t.wait_for("all orders").choose("3").send(ENTER).wait_for("3 rows")


def test_a_bad_day_and_odd_names_keep_the_layout(shop):
    db = shop.db
    db.sql(SALES, "1 minute", "DECLINED", '银联 "x",\x1b[2J very long name', 3)
    db.sql("""insert into payops.error (channel, date, kind, ref, type, subject, difference, currency)
        select 'bank', current_date, 'payment', n, 'fee_mismatch', 'fee', 987654.32,
            (array['CNY','USD','EUR'])[n % 3 + 1]
        from generate_series(1, 1200) n""")  # fmt: skip
    with shop.console() as t:
        t.wait_for("Open errors 1,000+", " 0.0%")
        assert t.line_with("0-1d").endswith("…") and re.search(r"\d\.\d\d\+", t.line_with("0-1d"))
        t.choose("100.0%").send(TAB, TAB, ENTER).wait_for("3 rows", "Orders channel:")
