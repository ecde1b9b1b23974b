"""On a standby everything that reads works, the lag is told truly, and changes wait for the promotion."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import program
from support.terminal import ENTER, ESC, console
from support.worker import once, wait_until

YES = ("--reason", "checked", "--yes")
SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))


@pytest.fixture
def standby(pair):
    """The pair, of which payops is told only the standby."""
    pair.hosts = pair.hosts[1:]
    return pair


def test_every_screen_record_offer_and_preview_is_as_on_the_primary(standby):
    standby.primary.db.payops("reconcile", "--channel", "wechat", "--date", standby.date, standby.statement)
    assert once(standby.primary.db, "").returncode == 0
    standby.catch_up()
    servers = standby.primary.db, standby.standby.db
    needed = {
        "lines": ["batch:" + standby.list("batches")[0]["id"]],
        "bills": ["account_id:" + standby.list("accounts", "kind:merchant")[0]["id"]],
    }
    previews = 0
    for screen in SCREENS:
        words = needed.get(screen, [])
        here, there = (db.json(screen, "list", *words, "--limit", "3", "--read-only") for db in servers)
        assert len(here) == len(there), screen
        ids = [str(row["id"]) for row in there if screen != "home"]
        for id in ids[:1]:
            assert str(standby.json(screen, "show", id)["id"]) == id
        for id in ["", *ids]:
            offers = "select action, refusal ->> 'code' from payops.offers(%s, %s)"
            here, there = (db.sql(offers, screen, id) for db in servers)
            assert here == there
            for action in [action for action, refusal in there if id and not refusal]:
                preview = "select payops.preview(%s, %s, array[%s], '{}') #> '{records,0,refusal,code}'"
                assert len({db.value(preview, screen, action, id) for db in servers}) == 1
                previews += 1
    assert previews > 10


def test_every_command_that_reads_works(standby, tmp_path):
    stuck = standby.list("stuck", "recommended:confirm")[0]["id"]
    for command in ("home", "verify", "metrics", "custom", "filters", "db check", f"stuck confirm {stuck} --dry-run"):
        done = standby.run(*command.split(), user="oncall")
        assert (done.returncode, "standby" in done.stderr) == (0, False), f"{command}: {done.stderr}"
    done = standby.run("orders", "list", "--output", tmp_path / "orders.xlsx")
    assert done.returncode == 0 and "does not record the export" in done.stderr and (tmp_path / "orders.xlsx").exists()


def test_every_command_that_writes_is_refused_in_plain_words(standby):
    day = ("--channel", "wechat", "--date", standby.date)
    for user, *command in [
        ("ops", "blacklist", "add", "--kind", "device", "--value", "x", *YES),
        ("ops", "reconcile", *day, standby.statement),
        ("ops", "reconcile", *day, standby.statement, "--dry-run"),
        ("ops", "balances", "check", "--date", standby.date),
        ("ops", "filters", "save", "mine", "orders", "state:failed"),
        ("admin", "channels", "add", "other", "--profile", "csv", "--zone", "UTC"),
        ("postgres", "db", "init"),
    ]:
        done = standby.run(*command, user=user)
        assert done.returncode == 1 and "Changes need the primary" in done.stderr, f"{command}: {done.stderr}"


def test_the_console_is_read_only_until_the_promotion(standby):
    account = standby.list("accounts", "kind:wallet", "state:active")[0]["id"]
    with console(standby) as t:
        t.wait_for("read-only standby, up to date", "Stuck").send("l").wait_for("Refused. This server is a standby")
        t.go(f"accounts {account}", "1 row").send("e").wait_for("Refused. An export is written to the audit trail")
        t.send("a").wait_for("no: This server is a standby").send(ENTER).wait_for("Refused. This server is a standby")
        standby.fail_over()
        t.send("r").wait_for("on the primary now").wait_gone("read-only")
        t.send("e").wait_for("Export Accounts").send(ESC).wait_gone("Export Accounts")
        t.send("a").wait_for("Freeze").send(ENTER).wait_for("Changes").submit("promoted").wait_for(", done.")
    assert standby.json("accounts", "show", account)["state"] == "frozen"


def test_a_console_that_fell_back_to_the_standby_returns_to_the_primary(pair):
    with console(pair, "orders") as t:
        t.wait_for("▸")
        pair.primary.stop()
        t.send("r").wait_for("read-only standby, cut off")
        pair.primary.start()
        t.wait_for("on the primary now").wait_gone("read-only")


def test_an_idle_primary_is_no_lag_but_held_replay_and_a_broken_stream_are(standby):
    def top_line(pattern):
        t.send("r").wait_until(lambda: re.search(pattern, t.lines()[0]), pattern)

    replica = standby.standby.db
    standby.catch_up()
    with console(standby, "orders") as t:
        wait_until(lambda: replica.value("select now() - pg_last_xact_replay_timestamp() > '2 seconds'"))
        top_line("standby, up to date")

        replica.sql("select pg_wal_replay_pause()")
        standby.sql("create table public.news ()")
        top_line(r"standby, up to \d+[sm] behind")
        assert "behind" in standby.run("orders", "list").stderr
        replica.sql("select pg_wal_replay_resume()")
        top_line("standby, up to date")

        standby.cut_stream()
        top_line(r"standby, cut off, data \d+[sm] old")
        standby.primary.feed.is_down = False
        top_line("standby, up to date")

        standby.primary.feed.flowing.clear()
        standby.standby.set("wal_receiver_timeout", "1s")
        top_line("standby, cut off")

        standby.standby.stop()
        top_line("standby, lag unknown")


def test_a_query_that_replay_cancels_is_made_again_or_explained(standby):
    """The view sleeps with a lock on `gate` for as long as that has a row."""
    standby.standby.set("max_standby_streaming_delay", "0")
    standby.sql("""
        create table public.gate as select 1 as n;
        create or replace view payops.access as
        select 'passed' collate "C" as id, '' as roles, false as superuser, null::timestamptz as valid_until
        where (select count(pg_sleep(50)::text) from public.gate) = 0;
        create view payops_custom.held as select * from payops.access;
        grant select on public.gate, payops_custom.held to payops_viewer, payops_owner""")

    def interrupted(screen):
        standby.catch_up()
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(standby.run, screen, "list")
            wait_until(lambda: standby.standby.db.sql("select from pg_stat_activity where wait_event = 'PgSleep'"
                                                      " and query !~ 'standing'"))  # fmt: skip
            standby.sql("truncate public.gate")
            return reading.result()

    assert "passed" in interrupted("access").stdout
    standby.sql("insert into public.gate values (1)")
    # A custom screen is read in one transaction, of which a part may have been printed.
    assert "hot_standby_feedback" in interrupted("held").stderr
