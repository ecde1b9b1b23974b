"""Export from the command line and from the console."""

import csv
import io
import json
import resource
import signal
import subprocess
from contextlib import closing
from datetime import datetime, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from support import program, workbook
from support.terminal import CTRL_C, CTRL_U, ENTER, RIGHT, TAB, Terminal, console

HOSTILE = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", 'a "b", c\nd', "王小明 \\ \x1b[2J", "_x0041_", "\uffff", "<r>a</r>", " a "]


@pytest.fixture
def source(bare_db):
    """Gives a database whose orders are the table public.sale, or a query."""

    def make(count, query="select * from public.sale"):
        bare_db.sql(f"""
            create table public.sale as
            select (4200000000000000000 + n) as id, timestamptz '2026-03-01 00:00Z' + n / 3 * interval '1 s' as created_at,
                case n % 4 when 0 then 'failed' else 'succeeded' end as status, n / 100.0 as amount, 'cny' as currency,
                null::text as subject
            from generate_series(1, {count}) n;
            create index on public.sale (created_at, id);
            create view payops_source.orders as {query};
            update payops.setting set value = 'Asia/Shanghai' where name = 'display_zone'""")
        bare_db.payops("db", "init", "--no-core", user="postgres")
        return bare_db

    return make


def exports(db):
    return db.sql("select actor, screen, after from payops.audit where action = 'export' order by id")


def test_each_format_holds_every_row_once_and_in_order(source, tmp_path):
    db = source(14_000)
    wanted = [id for (id,) in db.sql("select id::text from sale where status = 'succeeded' order by id desc")]
    readers = {"csv": lambda path: csv.DictReader(path.open()), "json": lambda path: json.loads(path.read_text()),
               "xlsx": workbook.read}  # fmt: skip
    for ending, read in readers.items():
        db.payops("orders", "list", "state:succeeded", "--output", tmp_path / f"all.{ending}")
        assert [row["id"] for row in read(tmp_path / f"all.{ending}")] == wanted
    assert exports(db) == [("ops", "orders", {"filter": "state:succeeded", "rows": 10_500})] * 3


def test_text_stays_text_and_amounts_keep_their_digits(source, tmp_path):
    db = source(len(HOSTILE))
    amounts = ["-12.50", "0.07", "9999999999999.99", "99999999999999.99", "100000000000000.00", "1234567890123456.00"]
    for n, text in enumerate(HOSTILE):
        db.sql("update sale set subject = %s, amount = %s where id %% 100 = %s", text, amounts[n % 6], len(HOSTILE) - n)
    with open(tmp_path / "book", "wb") as book:
        subprocess.run([program.PAYOPS, "orders", "list", "--format", "xlsx"], env=db.env("ops"), stdout=book, check=True)
    rows = workbook.read(tmp_path / "book")
    assert [row["subject"] for row in rows] == [row["subject"] for row in db.list("orders")] == HOSTILE
    assert [row["amount"] for row in rows[:6]] == [a if n in (3, 5) else Decimal(a) for n, a in enumerate(amounts)]
    assert rows[-1]["created_at (Asia/Shanghai)"] == datetime(2026, 3, 1, 8)

    rows = list(csv.DictReader(io.StringIO(db.payops("orders", "list", "--format", "csv"))))
    assert [row["subject"] for row in rows] == ["'" + text for text in HOSTILE[:5]] + HOSTILE[5:]
    assert [row["amount"] for row in rows[:6]] == amounts


@pytest.mark.parametrize("zone", ["America/St_Johns", "Australia/Lord_Howe", "UTC"])
def test_times_are_the_same_moments_on_the_display_zones_clock(source, zone):
    db = source(1500)
    db.sql("""select setseed(0.5);
              update sale set created_at = date_trunc((array['second', 'milliseconds', 'microseconds'])[id %% 3 + 1],
                  '1990-01-01'::timestamptz + random() * interval '40 years');
              update payops.setting set value = %s where name = 'display_zone'""", zone)  # fmt: skip
    moments = db.sql("select created_at from sale order by 1 desc")
    wanted = [moment.astimezone(timezone.utc).astimezone(ZoneInfo(zone)).isoformat() for (moment,) in moments]
    assert [row["created_at"] for row in db.list("orders")] == wanted


def test_what_is_audited(source):
    db = source(60)
    for options in (["--format", "json"], ["--limit", "1000"], ["--read-only", "--limit", "0"]):
        db.payops("orders", "list", *options)
    db.sql(f"alter role viewer in database {db.name} set default_transaction_read_only = on")
    unrecorded = db.run("orders", "list", "--format", "csv", "--limit", "0", user="viewer")
    assert len(unrecorded.stdout.splitlines()) == 61 and "does not record" in unrecorded.stderr
    assert exports(db) == []
    for options in (["--format", "csv"], ["--limit", "0"], ["--limit", "1001"]):
        db.payops("orders", "list", *options)
    assert [after["rows"] for *_, after in exports(db)] == [50, 60, 60]


def test_nothing_leaves_if_the_audit_fails(source, tmp_path):
    db = source(3)
    db.sql("revoke execute on function payops.record_export from payops_viewer")
    for options in (["--format", "csv"], ["--output", tmp_path / "a.csv"]):
        done = db.run("orders", "list", *options)
        assert (done.returncode, done.stdout) == (1, "") and "Nothing was exported" in done.stderr
    assert not list(tmp_path.iterdir())


def test_what_excel_cannot_hold_is_refused_and_leaves_nothing(source, tmp_path):
    db = source(1, """select n as id, 'failed' as status, repeat('x', 32768 / n) as subject
                      from generate_series(1, 1048576) n""")  # fmt: skip
    for words, limit in (([], "1,048,576"), (["id:1"], "32767")):
        done = db.run("orders", "list", *words, "--output", tmp_path / "a.xlsx")
        assert done.returncode == 1 and limit in done.stderr
    assert not list(tmp_path.iterdir()) and exports(db) == []


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_full_disk_leaves_no_file(source, tmp_path, ending):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    db = source(3000)
    done = db.run("orders", "list", "--output", tmp_path / f"a.{ending}", preexec_fn=limit_files)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert not list(tmp_path.iterdir()) and exports(db) == []


def test_a_workbook_is_refused_to_a_terminal(source):
    with Terminal("orders", "list", "--format", "xlsx", env=source(1).env("ops")) as terminal:
        assert terminal.wait_for_exit() == 2 and "cannot be shown on a terminal" in terminal.text()


def test_the_console_exports_its_filter_into_its_folder_and_overwrites_nothing(source, tmp_path):
    db = source(400)
    (tmp_path / "kept.csv").write_text("mine")
    with console(db, "orders", "state:failed", "--files", tmp_path) as t:
        t.wait_for("e export").send("e").wait_for("under state:failed", ".xlsx").send(RIGHT).wait_for(".csv")
        t.send(TAB, CTRL_U, "../out", ENTER).wait_for("Give a plain name")
        t.send(CTRL_U, "kept", ENTER).wait_for("already,")
        t.send(CTRL_U, "failed.json", ENTER).wait_for("Exported 100 rows")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["failed.json", "kept.csv"]
    assert (tmp_path / "kept.csv").read_text() == "mine"
    assert exports(db) == [("ops", "orders", {"filter": "state:failed", "rows": 100})]
    assert json.loads((tmp_path / "failed.json").read_text()) == db.list("orders", "state:failed")


def test_an_export_under_way_has_no_name_can_be_stopped_and_yields_to_a_newer_file(source, tmp_path):
    db = source(10)
    with console(db, "orders", "--files", tmp_path) as t, closing(db.connect(autocommit=False)) as blocker:
        blocker.cursor().execute("select from payops.audit_head for update")
        t.wait_for("succeeded").send("e", TAB, CTRL_U, "a.xlsx")
        with t.hurried():
            t.send(ENTER).wait_for("100%", "Ctrl-C stop")
            assert not list(tmp_path.iterdir())
            t.send(CTRL_C).wait_for("[ Cancel ]")
            assert not list(tmp_path.iterdir())
            t.send(ENTER).wait_for("100%")
        (tmp_path / "a.xlsx").write_text("mine")
        blocker.rollback()
        t.wait_for("already,")
    assert (tmp_path / "a.xlsx").read_text() == "mine"


def test_a_read_only_console_does_not_export(source, tmp_path):
    db = source(1)
    with console(db, "orders", "--read-only", "--files", tmp_path) as t:
        t.wait_for("succeeded").send("e").wait_for("Refused")
    assert not list(tmp_path.iterdir()) and exports(db) == []


def test_a_column_that_happens_to_be_named_zone_does_not_move_a_records_times(db, tmp_path):
    db.payops("channels", "add", "tokyo", "--profile", "csv", "--zone", "Asia/Tokyo", user="admin")
    db.payops("channels", "show", "tokyo", "--output", tmp_path / "tokyo.json")
    exported = json.loads((tmp_path / "tokyo.json").read_text())
    assert exported["zone"] == "Asia/Tokyo" and exported["added_at"] == db.json("channels", "show", "tokyo")["added_at"]


@pytest.mark.parametrize("command", ["db adapter dtm", "db check", "metrics", "worker --check"])
def test_a_command_whose_text_cannot_be_written_fails(bare_db, command):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [program.PAYOPS, *command.split()], env=bare_db.env(), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "Cannot write the output: No space left on device" in done.stderr
