"""Invented days with planted errors, in a database and as statements, and each way of reconciling them."""

import csv
import json
import os
import subprocess
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from measure import PSQL, finish, payops, psql
from support.postgres import Server

SCRIPTS = Path(__file__).with_name("reconcile")
DAY = date(2025, 12, 31)
EXPORTS = ("day_record", "day_posting")

STORED = """
    select kind, ref, type, difference from payops.errors where date = %s and state = 'open'
    union all
    select kind, ref, 'pool', case kind when 'refund' then amount else -amount end from payops.pool where date = %s"""


def script(name: str) -> str:
    return (SCRIPTS / f"{name}.sql").read_text()


class Days:
    """`days` days of `lines` movements each, which end on DAY. Use it in a `with`.

    A method that reconciles returns its main program's peak megabytes. What it found is checked apart, untimed.
    """

    def __init__(self, server: Server, lines: int, days: int = 1, wrong_fees: bool = False) -> None:
        self.server, self.lines, self.first_day = server, lines, DAY - timedelta(days - 1)
        self.db = server.install("--no-core")
        self.folder = server.folder / self.db.name
        self.folder.mkdir()
        self.output = self.folder / "output"
        psql(self.db, SCRIPTS / "source.sql", first_day=self.first_day, days=days, lines=lines, wrong_fees=wrong_fees)
        psql(self.db, SCRIPTS / "platform.sql", start=f"{DAY} 00:00+08", end=f"{DAY} 24:00+08")
        self.db.sql("grant usage on schema bench to installer")
        for view in ("orders", "refunds", "postings"):
            self.db.sql(f"grant select on bench.{view} to installer; alter view payops_source.{view} owner to installer")
        self.db.payops("db", "init", "--no-core", user="installer")
        self.db.payops("channels", "add", "bench", "--profile", "csv", "--zone", "Asia/Shanghai", user="admin")
        tables = [row[0] for row in self.db.sql("select format('payops.%I', tablename) from pg_tables where schemaname = 'payops'")]
        self.results = [table for table in tables if not self.db.sql(f"select 1 from {table} limit 1")]

    def __enter__(self) -> "Days":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for file in self.folder.iterdir():
            file.unlink()
        if not failure:
            self.db.drop()

    def statement(self, profile: str, first_day: date = DAY, last_day: date = DAY) -> Path:
        """The file's suffix is its profile."""
        path = self.folder / f"{first_day}..{last_day}.{profile}"
        with path.open("wb") as file:
            psql(self.db, SCRIPTS / f"write_{profile}.sql", output=file, first_day=first_day, last_day=last_day)
        return path

    def forget(self) -> None:
        """Removes whatever any way has stored."""
        self.db.sql(f"set session_replication_role = replica; truncate {', '.join(self.results)}")
        self.db.sql("drop schema if exists peer cascade; create schema peer")
        self.settle()

    def settle(self) -> None:
        """Keeps earlier writes from being flushed during the next timing."""
        self.db.sql("checkpoint")
        os.sync()

    def load_earlier_days(self) -> None:
        self.by_payops(self.statement("csv", self.first_day, DAY - timedelta(1)))
        self.db.sql("vacuum analyze")
        self.settle()

    def by_payops(self, statement: Path, *flags: str) -> float:
        options = ("--channel", "bench", "--date", statement.stem, "--profile", statement.suffix[1:], "--format", "json")
        with self.output.open("wb") as output:
            return payops(self.db, "ops", "reconcile", *options, *flags, statement, output=output)

    def start(self, statement: Path, *command: str | Path) -> subprocess.Popen[bytes]:
        return subprocess.Popen(command, env=self.db.env() | {"STATEMENT": str(statement)}, cwd=self.folder)

    def start_load(self, statement: Path) -> subprocess.Popen[bytes]:
        return self.start(statement, *PSQL, "-f", SCRIPTS / f"load_{statement.suffix[1:]}.sql")

    def by_sql_script(self, statement: Path) -> float:
        finish(self.start_load(statement))
        settings = "set search_path = peer, bench; set work_mem = '1GB'; set jit = off; analyze statement"
        return finish(self.start(statement, *PSQL, "-c", settings, "-c", f"create table error as {script('compare')}"))

    def by_duckdb(self, statement: Path, duckdb: str) -> float:
        exports = [self.start(statement, *PSQL, "-c", rf"\copy (table bench.{view}) to {view}.csv csv") for view in EXPORTS]
        for export in exports:
            finish(export)
        views = script("duckdb_platform") + script(f"duckdb_{statement.suffix[1:]}")
        query = f"set preserve_insertion_order = false; {views} copy ({script('compare')}) to 'output' (header false)"
        return finish(self.start(statement, duckdb, "-init", os.devnull, "-batch", "-bail", "-c", query))

    def by_duckdb_and_copy(self, statement: Path, duckdb: str) -> float:
        """The lines load while the rest goes on."""
        load = self.start_load(statement)
        megabytes = self.by_duckdb(statement, duckdb)
        finish(load)
        table = "create table peer.error (kind text, ref text, type text, difference numeric)"
        finish(self.start(statement, *PSQL, "-c", table, "-c", r"\copy peer.error from output csv"))
        return megabytes

    def planted(self) -> list[tuple[str, str, str, Decimal]]:
        return self.db.sql("select kind, ref, type, difference from bench.planted where day = %s", DAY)

    def check(self, who: str, found: Iterable[tuple[str, str, str, Decimal]]) -> None:
        wanted, got = Counter(self.planted()), Counter(found)
        if not wanted or wanted != got:
            raise SystemExit(f"{who} missed {list(wanted - got)[:5]} and invented {list(got - wanted)[:5]}")

    def check_payops(self) -> None:
        self.check("payops", self.db.sql(STORED, DAY, DAY))
        self.check_payops_counts()

    def check_payops_counts(self) -> None:
        """A dry run reports no more than these."""
        (batch,) = json.loads(self.output.read_text())
        types = Counter(row[2] for row in self.planted())
        wanted = [self.lines + types["duplicate"] - types["pool"], types.total() - types["pool"], types["pool"]]
        if [int(batch[key]) for key in ("lines", "errors", "pooled")] != wanted:
            raise SystemExit(f"payops reported {batch}, not the lines, errors and pool {wanted}")

    def check_peer_table(self) -> None:
        self.check("The peer", self.db.sql("table peer.error"))

    def check_peer_file(self) -> None:
        with self.output.open() as file:
            self.check("DuckDB", ((kind, ref, type_, Decimal(amount)) for kind, ref, type_, amount in csv.reader(file)))
