"""Three-way reconciliation, from the file and the database to stored results, beside other ways of doing it.

Each figure is the median round's. Every round must find exactly the planted errors, or the benchmark stops.
"""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from psycopg2.extensions import connection

from measure import Cost, cost, payops
from reconcile_days import DAY, Days
from support.postgres import Database, Server

PAYOPS, DRY_RUN = "payops", "payops --dry-run"
SQL_SCRIPT, DUCKDB_AND_COPY, DUCKDB = "SQL script", "export, DuckDB, COPY", "export, DuckDB"
SPEED_GOALS = ((PAYOPS, SQL_SCRIPT, 3.0), (PAYOPS, DUCKDB_AND_COPY, 2.0), (DRY_RUN, DUCKDB, 1.25))
# Ten times the lines may take eleven times as long. The same tenth is allowed wherever a time should not grow.
LEEWAY = 1.1
MEGABYTES_GOAL = 512
LOOK_UPS = 50


class Way(NamedTuple):
    work: Callable[[], float]
    check: Callable[[], None]


def race(days: Days, ways: dict[str, Way], rounds: int, prepare: Callable[[], None] | None = None) -> dict[str, Cost]:
    """The ways take turns, so that a slow spell of the machine falls on them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            (prepare or days.forget)()
            costs[name].append(cost(days.server, way.work))
            way.check()
    medians = {name: statistics.median_low(found) for name, found in costs.items()}
    for name, found in costs.items():
        median, peak = medians[name], max(each.megabytes for each in found)
        spread = f"({min(found).seconds:.2f} to {max(found).seconds:.2f})"
        memory = "" if name == SQL_SCRIPT else f"{peak:7,.0f} MB"
        if name.startswith(PAYOPS):
            memory += f"  goal under {MEGABYTES_GOAL}: {verdict(peak < MEGABYTES_GOAL)}"
        print(f"  {name:28}{median.seconds:7.2f} s {spread:18}{median.cpu_seconds:7.2f} s of CPU{memory}")
    return medians


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def report_growth(what: str, before: Cost, after: Cost, linear: float) -> None:
    ratio, goal = after.seconds / before.seconds, linear * LEEWAY
    print(f"  {what}: {ratio:.2f}× the time ({after.cpu_seconds / before.cpu_seconds:.2f}× the CPU);", end=" ")
    print(f"goal at most {goal:.3g}×: {verdict(ratio <= goal)}")


def peers(server: Server, options: argparse.Namespace) -> None:
    duckdb = shutil.which(options.duckdb)
    if not duckdb:
        print("DuckDB is skipped, as it is not installed. Put conda-forge's duckdb-cli on PATH, or set DUCKDB.")
    smallest: dict[str, Cost] = {}
    for lines in options.lines:
        with Days(server, lines) as days:
            for profile in options.formats:
                statement = days.statement(profile)
                size, planted = statement.stat().st_size / 1e6, len(days.planted())
                print(f"{lines:,} lines of {profile}, {size:,.0f} MB, {planted:,} planted errors")
                ways = {
                    PAYOPS: Way(partial(days.by_payops, statement), days.check_payops),
                    DRY_RUN: Way(partial(days.by_payops, statement, "--dry-run"), days.check_payops_counts),
                    SQL_SCRIPT: Way(partial(days.by_sql_script, statement), days.check_peer_table),
                }
                if duckdb:
                    ways[DUCKDB_AND_COPY] = Way(partial(days.by_duckdb_and_copy, statement, duckdb), days.check_peer_table)
                    ways[DUCKDB] = Way(partial(days.by_duckdb, statement, duckdb), days.check_peer_file)
                costs = race(days, ways, options.rounds)
                for ours, theirs, goal in SPEED_GOALS:
                    if theirs in costs:
                        ratio = costs[theirs].seconds / costs[ours].seconds
                        cpu_ratio = costs[theirs].cpu_seconds / costs[ours].cpu_seconds
                        print(f"  {ours} against {theirs}: {ratio:.2f}× as fast ({cpu_ratio:.2f}× by CPU);", end=" ")
                        print(f"goal {goal}×: {verdict(ratio >= goal)}")
                if smallest.setdefault(profile, costs[PAYOPS]) is not costs[PAYOPS]:
                    factor = lines / options.lines[0]
                    report_growth(f"{factor:g}× the lines", smallest[profile], costs[PAYOPS], factor)
                statement.unlink()


def errors(server: Server, options: argparse.Namespace) -> None:
    costs = []
    for lines in options.error_lines:
        with Days(server, lines, wrong_fees=True) as days:
            print(f"{lines:,} lines, each with a wrong fee")
            way = Way(partial(days.by_payops, days.statement("csv")), days.check_payops)
            costs.append(race(days, {PAYOPS: way}, options.rounds)[PAYOPS])
    factor = options.error_lines[1] / options.error_lines[0]
    report_growth(f"{factor:g}× the errors", costs[0], costs[1], factor)


def history(server: Server, options: argparse.Namespace) -> None:
    with Days(server, options.history_lines, days=31) as days:
        print(f"A day of {days.lines:,} lines, with 30 more such days in the source")
        way = Way(partial(days.by_payops, days.statement("csv")), days.check_payops)
        alone = race(days, {f"{PAYOPS}, first batch": way}, options.rounds)

        def load_history() -> None:
            days.forget()
            days.load_earlier_days()

        after = race(days, {f"{PAYOPS}, after 30 batches": way}, options.rounds, load_history)
        report_growth("30 earlier batches", *alone.values(), *after.values(), 1)


def by_command(db: Database, ref: str) -> float:
    start = time.perf_counter()
    payops(db, "viewer", "lines", "list", f"ref:{ref}")
    return time.perf_counter() - start


def by_query(session: connection, ref: str) -> float:
    """The command's query alone, whose growth the program's start could hide."""
    with session.cursor() as cursor:
        start = time.perf_counter()
        cursor.execute("select ref from payops.lines_by_ref(array[%s]) where kind = 'payment'", (ref,))
        seconds = time.perf_counter() - start
        if cursor.fetchall() != [(ref,)]:
            raise SystemExit(f"The line of {ref} was not found.")
    return seconds


def compare_look_ups(name: str, refs: list[str], in_day: Callable[[str], float], in_year: Callable[[str], float]) -> None:
    one, all_ = (statistics.median(times) * 1000 for times in zip(*((in_day(ref), in_year(ref)) for ref in refs)))
    print(f"  {name:28}{one:7.2f} ms with one batch, {all_:.2f} with 365: {all_ / one:.2f}×;", end=" ")
    print(f"goal at most {LEEWAY}×: {verdict(all_ / one <= LEEWAY)}")


def year(server: Server, options: argparse.Namespace) -> None:
    with Days(server, options.year_lines, days=365) as days:
        print(f"Finding one order's line, in batches of {days.lines:,} lines; the median of {LOOK_UPS} orders")
        sample = """
            select ref from bench.movement where day = %s and kind = 'payment' and fault is null order by md5(ref) limit %s"""
        refs = [row[0] for row in days.db.sql(sample, DAY, LOOK_UPS)]
        days.by_payops(days.statement("csv"))
        days.check_payops()
        days.db.sql("vacuum analyze")
        one_day = server.create(days.db)
        days.load_earlier_days()
        compare_look_ups("payops lines list", refs, partial(by_command, one_day), partial(by_command, days.db))
        with closing(one_day.connect("viewer")) as in_day, closing(days.db.connect("viewer")) as in_year:
            compare_look_ups("its query", refs, partial(by_query, in_day), partial(by_query, in_year))
        one_day.drop()


PARTS = {"peers": peers, "errors": errors, "history": history, "year": year}


def size(text: str) -> int:
    if int(text) < 1000:
        raise argparse.ArgumentTypeError("a day needs 1000 lines to hold every planted error")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--lines", nargs="+", type=size, default=[1_000_000, 10_000_000], help="for peers")
    parser.add_argument("--formats", nargs="+", choices=("csv", "wechat"), default=["csv", "wechat"], help="for peers")
    parser.add_argument("--error-lines", nargs=2, type=size, default=[20_000, 200_000], help="for errors")
    parser.add_argument("--history-lines", type=size, default=100_000, help="a day, for history")
    parser.add_argument("--year-lines", type=size, default=5_000, help="a day, for year")
    parser.add_argument("--rounds", type=int, default=3, help="of each timing")
    parser.add_argument("--duckdb", default="duckdb", help="DuckDB's command-line program")
    options = parser.parse_args()
    with Server("fsync=on", "shared_buffers=2GB", "max_wal_size=16GB", "autovacuum=off") as server:
        version = Database(server, "postgres").value("show server_version")
        print(f"{os.cpu_count()} cores shared with PostgreSQL {version}, fsync on; the median of {options.rounds} rounds")
        for part in options.only:
            PARTS[part](server, options)


if __name__ == "__main__":
    main()
