"""Runs the clients against a private server, kills and crashes at random, and then checks what is left.

The seed fixes each client's choices, the channels' and the mishaps'; how the clients interleave is up to the machine.
"""

import argparse
import multiprocessing
import os
import random
import re
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg2

from support.cluster import ClusterDatabase
from support.postgres import Database, Server
from torture import staff
from torture.client import Client
from torture.service import Service
from torture.world import World

SETTINGS = ("timezone=UTC", "shared_buffers=512MB", "max_wal_size=4GB", "autovacuum_naptime=5s")
PROCESSES = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Seat:
    """`turns` is how many this client takes for each thousand operations; the service is not paced."""

    login: str
    turn: Callable[[Client], None] | None = None
    turns: float = 0


SEATS = (
    *[Seat("app")] * 8,
    *[Seat("oncall", staff.compensate, 2.5)] * 2,
    Seat("oncall", staff.settle_what_was_heard, 2),
    *[Seat("worker", staff.ask_channels, 2)] * 2,
    *[Seat("ops", staff.propose, 1.5)] * 2,
    *[Seat(login, staff.decide, 1) for login in ("finance", "finance", "finance2")],
    *[Seat(login, staff.reconcile, 0.15) for login in ("worker", "ops")],
)


@dataclass(frozen=True)
class Plan:
    """`bustle` multiplies the staff's turns and the lost replies, for a run that is too short to have many."""

    operations: int
    crashes: int
    kills: int
    seed: int
    bustle: float = 1
    seconds_a_day: float = 20


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


class Crowd:
    """One process for each seat, in a group of its own so that a kill takes its `payops reconcile` with it."""

    def __init__(self, world: World, plan: Plan):
        self.world, self.plan = world, plan
        self.done = PROCESSES.RawArray("q", len(SEATS))
        self.turns = PROCESSES.RawArray("q", len(SEATS))
        self.busy = PROCESSES.RawArray("b", len(SEATS))
        self.lives = Counter[int]()
        self.processes: dict[int, multiprocessing.process.BaseProcess] = {}

    def total(self) -> int:
        return sum(self.done)

    def client(self, seat: int) -> Client:
        def counted() -> None:
            self.done[seat] += 1

        seed = f"{self.plan.seed} {seat} {self.lives[seat]}"
        journal = self.world.folder / f"{seat}.journal"
        return Client(self.world, SEATS[seat].login, journal, seed, 0.01 * self.plan.bustle**0.5, counted)

    def live(self, seat: int) -> None:
        os.setpgid(0, 0)
        threading.Thread(target=die_with_parent, daemon=True).start()
        try:
            self.work(seat)
        except Exception:
            self.last_words(seat).write_text(traceback.format_exc())
            raise

    def last_words(self, seat: int) -> Path:
        return self.world.folder / f"{seat}.error"

    def work(self, seat: int) -> None:
        self.busy[seat] = False
        client, role = self.client(seat), SEATS[seat]
        client.recover()
        if role.turn is None:
            Service(client).run()
        while True:
            if self.turns[seat] * 1000 < self.total() * role.turns * self.plan.bustle:
                self.turns[seat] += 1
                self.busy[seat] = True
                role.turn(client)
                self.busy[seat] = False
            else:
                time.sleep(0.03)

    def start(self, seat: int) -> None:
        self.lives[seat] += 1
        process = self.processes[seat] = PROCESSES.Process(target=self.live, args=(seat,))
        process.start()
        os.setpgid(process.pid, process.pid)

    def victim(self, chaos: random.Random) -> int:
        """The staff are idle most of the time, so half the kills go to one who is in the middle of something."""
        seats = range(len(SEATS))
        return chaos.choice((chaos.random() < 0.5 and [seat for seat in seats if self.busy[seat]]) or seats)

    def kill(self, seat: int) -> None:
        process = self.processes.pop(seat)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def crash(server: Server, database: Database, chaos: random.Random) -> None:
    """Stops the whole server without a checkpoint, or kills one backend, which takes all the others down."""
    if chaos.random() < 0.5:
        server.stop("immediate")
        server.start()
        return
    with closing(database.connect()) as victim, closing(database.connect()) as witness:
        os.kill(victim.get_backend_pid(), signal.SIGKILL)
        with suppress(psycopg2.Error):
            witness.cursor().execute("select pg_sleep(60)")
    for _ in range(6000):
        with suppress(psycopg2.OperationalError):
            database.connect().close()
            return
        time.sleep(0.05)
    raise RuntimeError("the server did not come back")


def play(server: Server, world: World, plan: Plan) -> Counter[str]:
    chaos = random.Random(plan.seed)
    mishaps = ["crash"] * plan.crashes + ["kill"] * plan.kills
    chaos.shuffle(mishaps)
    due = sorted(chaos.randrange(plan.operations) for _ in mishaps)
    crowd, happened = Crowd(world, plan), Counter[str]()
    seen, seen_at = 0, time.monotonic()
    try:
        for seat in range(len(SEATS)):
            crowd.start(seat)
        while (total := crowd.total()) < plan.operations or due:
            for seat, process in crowd.processes.items():
                if not process.is_alive():
                    words = crowd.last_words(seat)
                    why = words.read_text() if words.exists() else f"exit code {process.exitcode}"
                    raise RuntimeError(f"the client in seat {seat} ({SEATS[seat].login}) met an error: {why}")
            if total // 50_000 > seen // 50_000:
                print(f"{total:,} operations, {happened['crash']} crashes", file=sys.stderr)
            if total > seen:
                seen, seen_at = total, time.monotonic()
            elif time.monotonic() - seen_at > 300:
                raise RuntimeError("no operation has finished for five minutes")
            if not due or due[0] > total:
                time.sleep(0.02)
                continue
            due.pop(0)
            happened[mishap := mishaps.pop()] += 1
            if mishap == "crash":
                crash(server, world.database, chaos)
            else:
                crowd.kill(seat := crowd.victim(chaos))
                crowd.start(seat)
    finally:
        for seat in list(crowd.processes):
            crowd.kill(seat)
    for seat in range(len(SEATS)):
        crowd.client(seat).recover()
    return happened


def gathered(checks: str) -> str:
    """The checks join the core's tables as no cluster can, so there they read copies on the coordinator."""
    table = re.compile(r"(?<=from |join )pay\.(\w+)")
    names = sorted(set(table.findall(checks)))
    copies = "".join(f"create table torture.all_{name} as select * from pay.{name};" for name in names)
    return "set citus.enable_ddl_propagation = off;" + copies + table.sub(r"torture.all_\1", checks)


def load_witnesses(world: World) -> None:
    """Rechecks every day against the final records, and brings the journals and statements into the database."""
    with closing(world.database.connect()) as connection, connection.cursor() as cursor:
        cursor.execute("""
            create schema torture;
            create unlogged table torture.journal (intent jsonb, reply jsonb);
            create unlogged table torture.line (kind text, order_no text, refund_no text, channel_ref text,
                amount numeric, currency text, fee numeric, occurred_at timestamptz);
            create index on torture.line (coalesce(refund_no, order_no))""")
        for path in world.folder.glob("*.journal"):
            cursor.copy_expert(r"copy torture.journal from stdin (format csv, delimiter e'\t', quote e'\1')", path.open())
        for path in sorted(world.folder.glob("*.csv")):
            world.database.payops("reconcile", "--channel", *path.stem.replace("-", " --date ", 1).split(), path)
            cursor.copy_expert("copy torture.line from stdin (format csv, header)", path.open())
        checks = Path(__file__).with_name("checks.sql").read_text()
        cursor.execute(gathered(checks) if isinstance(world.database, ClusterDatabase) else checks)


def faults(database: Database) -> list[str]:
    verified = database.run("verify", user="viewer", timeout=3600)
    found = [f"payops verify: {verified.stdout}{verified.stderr}"] if verified.returncode else []
    rows = database.sql("select rule, count(*), (array_agg(detail))[1:5] from torture.fault group by rule")
    return found + [f"{rule}: broken {count} times, as by\n  " + "\n  ".join(details) for rule, count, details in rows]


def tally(database: Database) -> dict[str, int]:
    """What the run really exercised: each operation by its outcome, and why requests were sent again."""
    return dict(
        database.sql("""
            select 'operations', count(*) from torture.op
            union all
            select op || case when refused is null then '' else ' refused' end, count(*) from torture.op group by 1
            union all
            select concat_ws(' ', screen, action, outcome), count(*) from torture.outcome group by 1
            union all
            select 'resent: ' || why, count(distinct request) from torture.op, jsonb_array_elements_text(resent) why group by 1
            union all
            select 'adjusted: ' || resolution, count(*) from payops.tickets where state = 'adjusted' group by 1
            union all
            select 'payouts resent', count(*) from torture.resend
            union all
            select 'statement lines', count(*) from torture.line
            order by 1""")
    )


def torture(server: Server, plan: Plan) -> tuple[Database, dict[str, int]]:
    database = server.install()
    database.sql("grant payops_viewer to app")
    if isinstance(database, ClusterDatabase):
        database.payops("db", "distribute", user="postgres")
    with tempfile.TemporaryDirectory(prefix="payops-torture-") as folder:
        world = World.create(plan.seed, database, Path(folder), plan.seconds_a_day)
        began = time.monotonic()
        happened = play(server, world, plan)
        figures = {"seconds": round(time.monotonic() - began), "crashes": happened["crash"], "kills": happened["kill"]}
        load_witnesses(world)
    return database, figures | tally(database)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=1_000_000)
    parser.add_argument("--crashes", type=int, default=100)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--bustle", type=float, default=1, help="multiplies the turns of the staff")
    parser.add_argument("--seconds-a-day", type=float, default=20)
    parser.add_argument("--keep", action="store_true", help="after a fault, keep the server until Enter is pressed")
    options = vars(parser.parse_args())
    keep = options.pop("keep")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Server(*SETTINGS) as server:
        database, figures = torture(server, Plan(**options))
        for name, count in figures.items():
            print(f"{count:>10,}  {name}")
        found = faults(database)
        print("\n".join(found) or "No fault.", flush=True)
        if found and keep:
            input(f"psql -h {server.folder} -U postgres {database.name}\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
