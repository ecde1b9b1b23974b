"""All of payops on sources of many shapes, whose tables it may only read."""

import json
import uuid
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import pytest

from support import program, worker
from support.attached import apply, attach, dump, findings
from support.terminal import console

SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))
SOURCE_SCREENS = {"orders", "refunds", "payouts", "accounts", "flows", "reservations", "messages"}
REASON = ("--reason", "matrix", "--yes")


@dataclass
class Shape:
    key: str
    status: str
    time: str
    money: str
    views: str
    reconciles: bool = True

    def id(self, n):
        return {"uuid": str(uuid.UUID(int=n)), "varchar(20)": f"P{n}"}.get(self.key, str(n))

    def native(self, state):
        return str(STATES.index(state)) if self.status in ("smallint", "numeric(2)") else state.upper()

    def at(self, moment):
        if self.time == "bigint":
            return int(moment.timestamp() * 1000)
        return moment.astimezone(timezone(timedelta(hours=9))).isoformat()

    def amount(self, units):
        return units * 100 if self.money == "bigint" else units


STATES = ["processing", "succeeded", "failed", "try", "dead"]
USED = {"orders": STATES[:3], "refunds": STATES[:3], "reservations": ["try"], "messages": ["dead"]}
EVERY_VIEW = "orders refunds accounts flows reservations messages"
SHAPES = {
    "integer-enum-zoneless-minor": Shape("integer", "team.phase", "timestamp", "bigint", EVERY_VIEW),
    "uuid-number-epoch": Shape("uuid", "smallint", "bigint", "numeric(12, 2)", "orders refunds reservations"),
    "text-no-ledger": Shape("varchar(20)", "char(12)", "timestamptz", "bigint", "orders refunds"),
    "required-columns-alone": Shape("numeric(20)", "numeric(2)", "timestamp", "bigint", "orders", reconciles=False),
    "ledger-alone": Shape("bigint", "text", "timestamptz", "numeric", "accounts flows", reconciles=False),
}


def make_tables(db, s, noon):
    """Of the orders, 1 is paid, 2 is stuck and 3 failed. They belong to another role than the installer."""
    common = f"id {s.key} primary key, created_at {s.time}"
    status, money = f"status {s.status}", f"amount {s.money}, currency char(3)"
    gateway = "team.gateway" if s.status == "team.phase" else "text"
    more = f", gateway {gateway}, customer_id {s.key}, paid_at {s.time}" if s.reconciles else ""
    db.sql(f"""
        create schema team;
        create type team.gateway as enum ('other', 'bank');
        create type team.phase as enum ({", ".join(f"'{state.upper()}'" for state in STATES)});
        create table team.orders ({common}, {status}, {money}{more});
        create table team.refunds ({common}, {status}, {money}, order_id {s.key}, gateway text, refunded_at {s.time});
        create table team.accounts (id {s.key} primary key, balance {s.money}, currency text);
        create table team.flows ({common}, {money}, account_id {s.key});
        create table team.reservations ({common}, {status});
        create table team.messages ({common}, {status});
        grant usage on schema team to installer;
        grant select on all tables in schema team to installer""")
    at, ten = s.at(noon), s.amount(10)
    rows = [
        ("orders", s.id(n), at, s.native(state), ten, "eur")
        + (("bank", s.id(9), at if n == 1 else None) if s.reconciles else ())
        for n, state in ((1, "succeeded"), (2, "processing"), (3, "failed"))
    ] + [
        ("refunds", s.id(4), at, s.native("succeeded"), s.amount(3), "eur", s.id(1), "bank", at),
        ("accounts", s.id(9), -ten, "eur"),
        ("flows", s.id(5), at, -ten, "eur", s.id(9)),
        ("reservations", s.id(6), at, s.native("try")),
        ("messages", s.id(7), at, s.native("dead")),
    ]
    for table, *values in rows:
        db.sql(f"insert into team.{table} values %s", tuple(values))


def options(s):
    views = s.views.split()
    states = ",".join(f"{view}.{s.native(state)}={state}" for view in views for state in USED.get(view, []))
    if s.status == "team.phase":
        fillers = {"orders": "failed", "refunds": "failed", "reservations": "cancelled", "messages": "sent"}
        states += "".join(
            f",{view}.{s.native(other)}={state}"
            for view, state in fillers.items()
            for other in STATES
            if other not in USED[view]
        )
    unit = "minor" if s.money == "bigint" else "major"
    tables = [word for view in views for word in (f"--{view}", f"team.{view}")]
    return [*tables, "--amounts", unit, "--zone", "Asia/Tokyo", "--epoch", "ms", "--states", states]


def reconcile_and_resolve(db, s, day, folder):
    statement = folder / "bank.csv"
    statement.write_text(
        "kind,order_no,refund_no,amount,currency\n"
        f"payment,{s.id(1)},,10.00,EUR\npayment,{s.id(2)},,10.00,EUR\npayment,stray,,7.00,EUR\n"
        f"refund,{s.id(1)},{s.id(4)},3.00,EUR\n"
    )
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", user="admin")
    done = db.run("reconcile", "--channel", "bank", "--date", day, statement)
    if not s.reconciles:
        assert done.returncode == 1 and "Reconciliation needs the column" in done.stderr
        return
    assert "Two-way" in done.stdout, done.stderr
    types = {each["ref"]: each["type"] for each in db.list("errors")}
    assert types == {s.id(2): "status_mismatch", "stray": "platform_missing"}
    assert db.list("pool") == []
    ticket = db.value(
        "select t.id from payops.ticket t join payops.error e on e.id = t.error_id where e.ref = %s", s.id(2)
    )
    db.payops("tickets", "propose", ticket, "--resolution", "complete", *REASON)
    db.payops("tickets", "approve", ticket, *REASON, user="finance")
    assert db.json("tickets", "show", ticket)["state"] == "executing"
    db.payops("tickets", "record_done", ticket, "--reference", "by hand", *REASON, user="finance")
    assert db.json("tickets", "show", ticket)["state"] != "executing"


def watch(db, s, noon):
    """Rules judge what is new, so this goes on as if payops had been installed before the records were made."""
    db.payops("rules", "add", "--code", "ten", "--group", "audit", "--condition", "$.amount == 10 && $.paid == true",
              *REASON, user="admin")  # fmt: skip
    db.payops("rules", "enable", "ten", *REASON, user="admin")
    db.sql("update payops.rule_stream set read_until = %s", noon - timedelta(hours=1))
    done = worker.once(db, "")
    assert done.returncode == 0, done.stderr


def browse(db, s):
    """Each screen's rows. Only one that rests on a missing view may hide."""
    absent = SOURCE_SCREENS - set(s.views.split()) | {"risk", "blacklist", "routes", "merchant_fees"}
    absent |= {"balances", "bills", "receivables"} if "flows" in absent else set()
    found = {}
    for screen in SCREENS:
        done = db.run(screen, "list", *{"lines": ["batch:1"], "bills": [f"account:{s.id(9)}"]}.get(screen, []), "--format", "json")
        assert done.returncode == (screen in absent) == ("has no screen" in done.stderr), (screen, done.stderr)
        found[screen] = json.loads(done.stdout or "[]")
        if found[screen]:
            db.payops(screen, "show", *([] if screen == "home" else [found[screen][0]["id"]]))
    first = s.views.split()[0]
    assert "There is no x1" in db.run(first, "show", "x1").stderr
    with console(db, size=(160, 40)) as t:
        t.wait_for("Enter open")
        t.go(s.id(1 if first == "orders" else 9), "10.00", "Story" if first == "orders" else "Flows")
    return found


def check_orders(db, s, noon, found):
    (paid,) = db.json("orders", "list", "state:succeeded", "amount:10", f"created:{noon:%FT%TZ}")
    assert (str(paid["id"]), datetime.fromisoformat(paid["created_at"])) == (s.id(1), noon)
    assert db.json("orders", "show", s.id(1))["story"]
    assert "50.0%" in db.payops("home", "show")
    assert [each["ref"] for each in found["findings"] if each["rule"] == "ten"] == [s.id(1)]
    assert "stuck_money" in [each["kind"] for each in found["alerts"]]
    assert f"order/{s.id(2)}" in [each["id"] for each in found["stuck"]]
    done = db.run("stuck", "succeed", f"order/{s.id(2)}", *REASON, user="oncall")
    assert done.returncode == 1, done.stdout


@pytest.mark.parametrize("s", SHAPES.values(), ids=SHAPES)
def test_everything(bare_db, s, tmp_path):
    db = bare_db
    noon = datetime.now(timezone.utc).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=1)
    make_tables(db, s, noon)
    before = sorted(dump(db, "-n", "team"))
    db.sql(f"alter database {db.name} set lock_timeout = '10s'")
    with closing(db.connect(autocommit=False)) as team:
        # This lets nothing by but a plain select: no write, row lock, trigger, index or change of shape.
        team.cursor().execute("lock " + ", ".join(f"team.{t}" for t in EVERY_VIEW.split()) + " in exclusive mode")
        attach(db, *options(s))
        advice = db.payops("db", "check", user="viewer")
        reconcile_and_resolve(db, s, noon.date(), tmp_path)
        watch(db, s, noon)
        db.payops("verify")
        found = browse(db, s)
        assert all(found[view] for view in s.views.split())
        if "orders" in s.views:
            check_orders(db, s, noon, found)
    assert sorted(dump(db, "-n", "team")) == before
    apply(db, advice, user="postgres")
    assert findings(db, "slow") == []
