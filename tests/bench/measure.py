"""What the benchmarks share: running psql and payops, and what some work costs."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from support import program
from support.postgres import PROGRAMS, Database, Server

PSQL = [PROGRAMS / "psql", "-Xq", "-v", "ON_ERROR_STOP=1"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of the programs and the server's sessions together, which other load disturbs less
    megabytes: float  # the peak resident size of the main program


def psql(database: Database, *files: Path, output: IO[bytes] | None = None, **variables: object) -> None:
    """Runs files that prepare a benchmark."""
    settings = [f"--set={name}={value}" for name, value in variables.items()]
    command = [*PSQL, *settings, "-c", "set synchronous_commit = off", *(f"--file={file}" for file in files)]
    subprocess.run(command, env=database.env(), stdout=output, check=True)


def finish(process: subprocess.Popen[bytes]) -> float:
    """Waits for a program, which must succeed, and returns its peak megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"Exit status {process.returncode} from {process.args!r}")
    return usage.ru_maxrss / 1024


def payops(database: Database, user: str, *args: str | Path, output: IO[bytes] | None = None) -> float:
    """Returns its peak megabytes."""
    command = [program.PAYOPS, *args]
    return finish(subprocess.Popen(command, env=database.env(user), stdout=output or subprocess.DEVNULL))


def cpu_seconds(server: Server) -> float:
    """Used so far by the programs and the sessions that have ended."""
    time.sleep(0.2)  # A session ends a moment after its client.
    pid = (server.folder / "data/postmaster.pid").read_text().split()[0]
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().split()[15:17]
    ours = os.times()
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK") + ours.children_user + ours.children_system


def cost(server: Server, work: Callable[[], float]) -> Cost:
    """`work` returns its peak megabytes."""
    cpu_before, start = cpu_seconds(server), time.perf_counter()
    megabytes = work()
    seconds = time.perf_counter() - start
    return Cost(seconds, cpu_seconds(server) - cpu_before, megabytes)
