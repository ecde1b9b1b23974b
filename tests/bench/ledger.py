"""Transfers and whole payments a second, by pgbench, beside pgledger on the same server.

Usage: ledger.py [--pgledger CHECKOUT] [--seconds N] [--rounds N] [--clients N]
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from measure import psql  # noqa: E402
from support.postgres import PROGRAMS, Database, Server  # noqa: E402

SCRIPTS = Path(__file__).with_suffix("")
PGLEDGER_FILES = (
    "vendor/scoville-pgsql-ulid/ulid-to-uuid.sql",
    "vendor/scoville-pgsql-ulid/uuid-to-ulid.sql",
    "pgledger.sql",
)
PAYEES = {"spread over 10,000 accounts": 10_000, "into one hot account": 1}
GOAL = 2.0


def rate(database: Database, script: str, payees: int, seconds: int, clients: int) -> float:
    """Transactions a second. Any failed transaction stops the benchmark."""
    database.sql("vacuum analyze")
    database.sql("checkpoint")
    text = (SCRIPTS / "pick.pgbench").read_text() + (SCRIPTS / f"{script}.pgbench").read_text()
    command = [PROGRAMS / "pgbench", "-nf-", "-Mprepared", f"-c{clients}", f"-T{seconds}", f"-Dpayees={payees}"]
    done = subprocess.run(command, input=text, env=database.env("app"), capture_output=True, text=True, check=False)
    figure = re.search(r"^number of failed transactions: 0 .*^tps = ([\d.]+)", done.stdout, re.M | re.S)
    if done.returncode != 0 or not figure:
        raise SystemExit(f"pgbench failed on {script}:\n{done.stdout}{done.stderr}")
    return float(figure[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pgledger", type=Path)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    scripts = ["transfer", *(["pgledger"] if options.pgledger else []), "payment"]

    with Server("fsync=on", "shared_buffers=512MB", "max_wal_size=4GB") as server:
        database = server.create()
        database.payops("db", "init", user="installer")
        database.sql("create role app login in role pay_app")
        psql(database, SCRIPTS / "accounts.sql")
        if options.pgledger:
            psql(database, *(options.pgledger / file for file in PGLEDGER_FILES), SCRIPTS / "pgledger_accounts.sql")
        # Plans made for empty tables would slow whichever side has more of those.
        for script in scripts:
            rate(database, script, 10_000, 2, options.clients)

        print(f"{options.clients} clients, {os.cpu_count()} cores, fsync on, PostgreSQL", end=" ")
        print(f"{database.value('show server_version')}; a second, in {options.rounds} rounds of {options.seconds} s")
        for title, payees in PAYEES.items():
            rates: dict[str, list[float]] = {script: [] for script in scripts}
            for _ in range(options.rounds):
                for script in scripts:
                    rates[script].append(rate(database, script, payees, options.seconds, options.clients))
            print(title)
            for script, found in rates.items():
                print(f"  {script:9} median {statistics.median(found):6,.0f}   {min(found):,.0f} to {max(found):,.0f}")
            if options.pgledger:
                ratio = statistics.median(rates["transfer"]) / statistics.median(rates["pgledger"])
                print(f"  transfer is {ratio:.2f}× pgledger; the goal is {GOAL:.0f}×", flush=True)

        if broken := database.sql("select * from payops_source.violations limit 5"):
            raise SystemExit(f"The ledger is broken: {broken}")
    if not options.pgledger:
        print("To compare with pgledger: make bench-ledger PGLEDGER=/path/to/its/checkout")


if __name__ == "__main__":
    main()
