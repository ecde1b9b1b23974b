"""Browsing and reconciling a team's own tables, with exactly the indexes that `db check` advises, beside the core.

The tables hold a demo's orders, refunds and postings, with enum statuses, zoneless times and amounts in cents.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from console import ROUNDS, WIDE, command, go, press
from measure import PSQL
from support import attached
from support.demo import Demo
from support.postgres import Database
from support.terminal import PAGE_DOWN, console

GOAL = 1.5
STATES = {
    "orders": "pending processing succeeded failed closed refund_pending refunded".split(),
    "refunds": "processing succeeded failed".split(),
}

COMMON = """id::text, created_at at time zone 'UTC', upper(status::text), (amount * 100)::bigint,
    (charged * 100)::bigint, (fee * 100)::bigint, currency, channel, channel_ref"""
COLUMNS = """id text not null, created_at timestamp not null, status {}_status not null, amount_cents bigint not null,
    charged bigint, fee_cents bigint, currency text not null, gateway text, gateway_ref text"""

# Each table's columns, and what fills them from the demo's view of the same name.
TABLES = {
    "orders": (
        COLUMNS.format("orders")
        + ", paid_at timestamp, customer_id text, merchant_id text, trace_id text, subject text",
        COMMON + ", paid_at at time zone 'UTC', payer, payee, trace_id, subject",
    ),
    "refunds": (
        COLUMNS.format("refunds") + ", refunded_at timestamp, order_id text",
        COMMON + ", refunded_at at time zone 'UTC', order_id",
    ),
    "postings": (
        "kind text, ref text, channel text, posted_at timestamp, cents bigint",
        "kind, ref, channel, posted_at at time zone 'UTC', (amount * 100)::bigint",
    ),
}

Times = dict[str, float]


def copy_tables(demo: Demo, team: Database) -> None:
    for view, states in STATES.items():
        team.sql(f"create type {view}_status as enum %s", tuple(state.upper() for state in states))
    for table, (columns, values) in TABLES.items():
        team.sql(f"create table {table} ({columns})")
        export = [*PSQL, "-c", f"copy (select {values} from payops_source.{table}) to stdout"]
        with subprocess.Popen(export, env=demo.env(), stdout=subprocess.PIPE) as reader:
            subprocess.run([*PSQL, "-c", f"copy {table} from stdin"], env=team.env(), stdin=reader.stdout, check=True)
        if reader.returncode:
            raise SystemExit(f"The demo's {table} could not be read.")


def attach(demo: Demo, team: Database) -> None:
    states = ",".join(f"{view}.{state.upper()}={state}" for view in STATES for state in STATES[view])
    options = f"--orders orders --refunds refunds --amounts hundredths --zone UTC --states {states}"
    team.payops("db", "init", "--no-core", user="postgres")
    team.sql(team.payops("db", "attach", *options.split(), user="postgres"))
    team.sql(
        "create view payops_source.postings as"
        " select kind, ref, channel, posted_at, cents * 0.01 as amount from postings"
    )
    team.payops("db", "init", "--no-core", user="postgres")
    (channel,) = demo.sql("select name, profile, zone, currency, buffer_days from payops.channel where name = 'wechat'")
    team.sql("select payops.add_channel(%s, %s, %s, %s, %s)", *channel)
    advice = team.payops("db", "check")
    print(*(line for line in advice.splitlines() if not line.startswith("--")), sep="\n")
    attached.follow_advice(team, user="postgres")
    team.sql("vacuum analyze")


def browse(database: Database, old_order: str, payer: str) -> Times:
    filters = {
        "state": "state:failed,closed", "channel": "channel:wechat", "payer": f"payer:{payer}",
        "day": "created:yesterday", "id": old_order,
    }  # fmt: skip
    times = {"command: list": command(database, "orders", "list")}
    times |= {f"command: by {name}": command(database, "orders", "list", words) for name, words in filters.items()}
    times["command: story"] = command(database, "orders", "show", old_order)
    times["command: home"] = command(database, "home", "show")
    with console(database, size=WIDE) as t:
        times["console: open"] = go(t, "orders", " row")
        times["console: page"] = press(t, PAGE_DOWN, lambda: True)
        times["console: end"] = press(t, "G", lambda: "Waiting" not in t.text())
        times["console: filter"] = go(t, "orders state:failed,closed channel:wechat", " row")
        times["console: find, and story"] = go(t, old_order, "Story")
    return times


def compare(measure: Callable[[Database], Times], sides: tuple[Database, Database]) -> None:
    """The sides take turns, after a round that warms them."""
    rounds = [[measure(side) for side in sides] for _ in range(ROUNDS + 1)][1:]
    for name in rounds[0][0]:
        core, team = (statistics.median(pair[side][name] for pair in rounds) for side in (0, 1))
        verdict = "met" if team <= GOAL * core else "MISSED"
        print(f"{name:28} {core:9.1f} {team:12.1f} {team / max(core, 0.1):6.2f}  {verdict}")


def reconcile(sides: tuple[Database, Database], statement: Path) -> None:
    """The busiest day that has no batch. A dry run does the work and rolls it back, so a kept demo stays as it was."""
    demo = sides[0]
    day, lines, zone = demo.sql("""
        select * from (
            select (p.posted_at at time zone c.zone)::date as day, count(*), c.zone
            from payops_source.postings p join payops.channel c on c.name = p.channel
            where c.name = 'wechat' group by 1, 3) d
        where day not in (select date from payops.batch where channel = 'wechat') order by 2 desc, 1 limit 1""")[0]
    within = f"channel = 'wechat' and ({{}} at time zone '{zone}')::date = '{day}'"
    query = f"""
        select 'payment' as kind, id as order_no, null as refund_no, channel_ref, charged as amount, fee, currency
        from payops_source.orders where {within.format("paid_at")}
        union all
        select 'refund', order_id, id, channel_ref, charged, fee, currency
        from payops_source.refunds where {within.format("refunded_at")}"""
    with statement.open("wb") as file:
        subprocess.run([*PSQL, "--csv", "-c", query], env=demo.env(), stdout=file, check=True)
    words = (*f"reconcile --channel wechat --profile csv --date {day} --dry-run".split(), str(statement))
    compare(lambda side: {f"reconcile {lines:,} records": command(side, *words)}, sides)
    for side in sides:
        print(f"  {side.name}: {side.payops(*words).splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10_000_000)
    parser.add_argument("--dir", type=Path, help="keep the demo here, or use the one that console.py kept")
    parser.add_argument("--only", nargs="+", default=["reconcile", "browse"])
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        demo = stack.enter_context(Demo(folder / str(args.orders), "--orders", args.orders, timeout=None))
        demo.sql("drop database if exists attached")
        demo.sql("create database attached template template0")
        team = Database(demo.server, "attached")
        stack.callback(demo.sql, "drop database attached with (force)")
        start = time.perf_counter()
        copy_tables(demo, team)
        attach(demo, team)
        print(f"{team.value('select count(*) from orders'):,} orders attached in {time.perf_counter() - start:.0f} s")

        (oldest,) = demo.sql(
            "select id, payer from payops_source.orders where paid_at is not null and payer is not null"
            " order by created_at, id limit 1"
        )
        print(f"{f'Medians of {ROUNDS} rounds':28} {'core ms':>9} {'attached ms':>12} {'ratio':>6}  goal {GOAL}")
        if "reconcile" in args.only:
            reconcile((demo, team), Path(stack.enter_context(tempfile.TemporaryDirectory())) / "day.csv")
        if "browse" in args.only:
            compare(lambda side: browse(side, *oldest), (demo, team))


if __name__ == "__main__":
    main()
