"""Every screen on a large demo beside a small one, through the console and the command line; and beside pspg."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from idle import idle_passes
from support import program
from support.demo import Demo
from support.link import Link
from support.postgres import PROGRAMS
from support.terminal import DOWN, ENTER, ESC, PAGE_DOWN, Terminal, console

SMALL = 10_000
ROUNDS = 7
WIDE = (160, 40)
QUIET = 0.08

# For each screen, a filter that people use on it.
FILTERS = {
    "orders": "state:failed,closed channel:wechat", "refunds": "state:processing", "accounts": "kind:merchant",
    "flows": "created:yesterday", "reservations": "state:try", "messages": "state:dead", "batches": "channel:wechat",
    "errors": "state:open", "pool": "channel:wechat", "tickets": "mine:yes", "stuck": "entity:order", "audit": "actor:ops",
    "findings": "created:today", "risk": "created:today", "alerts": "age<7d", "balances": "state:errors",
    "payouts": "state:processing",
}  # fmt: skip

# The other screens, which hold settings or a summary. The benchmark of reconciliation times `lines`, and that of reports `bills`.
SHORT = sorted({path.stem for path in (program.ROOT / "screens").glob("*.c")} - {*FILTERS, "home", "lines", "bills"})

Times = dict[str, float]


def until(t: Terminal, start: float, holds: Callable[[], bool]) -> float:
    """Milliseconds from `start` to the last byte of the screen on which `holds` first does."""
    last = start
    while True:
        while t.read(QUIET):
            last = time.perf_counter()
        if holds():
            return (last - start) * 1000
        if time.perf_counter() > start + 60:
            raise SystemExit(f"The console never got there:\n{t.text()}")


def press(t: Terminal, key: str, holds: Callable[[], bool]) -> float:
    t.settle()
    start = time.perf_counter()
    os.write(t.master, key.encode())
    return until(t, start, holds)


def go(t: Terminal, line: str, sign: str) -> float:
    t.send(":" + line)
    return press(t, ENTER, lambda: "Tab complete" not in t.text() and sign in t.text())


def through_console(demo: Demo, old_order: str) -> Times:
    times = {}
    with console(demo, size=WIDE) as t:
        for screen, words in FILTERS.items():
            times[f"{screen}: open"] = go(t, screen, " row")
            times[f"{screen}: page"] = press(t, PAGE_DOWN, lambda: True)
            times[f"{screen}: end"] = press(t, "G", lambda: "Waiting" not in t.text())
            times[f"{screen}: detail"] = press(t, ENTER, lambda: " row" not in t.lines()[1] and bool(t.lines()[3]))
            times[f"{screen}: filter"] = go(t, f"{screen} {words}", " row")
        for screen in SHORT:
            times[f"{screen}: open"] = go(t, screen, " row")
        times["find by id, and story"] = go(t, old_order, "Story")
        times["home"] = go(t, "home", "Enter open")
    return times


def command(demo: Demo, *words: str) -> float:
    start = time.perf_counter()
    subprocess.run([program.PAYOPS, *words], env=demo.env("ops"), capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def through_commands(demo: Demo, old_order: str) -> Times:
    times = {"home": command(demo, "home", "show"), "story": command(demo, "orders", "show", old_order)}
    times["orders: find by id"] = command(demo, "orders", "list", old_order)
    for screen, words in FILTERS.items():
        times[f"{screen}: list"] = command(demo, screen, "list")
        times[f"{screen}: filter"] = command(demo, screen, "list", words)
    for screen in SHORT:
        times[f"{screen}: list"] = command(demo, screen, "list")
    return times


def compare(title: str, measure: Callable[[Demo, str], Times], demos: list[Demo]) -> None:
    query = "select id from payops_source.orders where paid_at is not null order by created_at, id limit 1"
    rounds = [[measure(demo, demo.value(query)) for demo in demos] for _ in range(ROUNDS)]
    print(f"\n{title:32} {'small ms':>9} {'large ms':>9} {'ratio':>6}")
    for name in rounds[0][0]:
        small, large = (statistics.median(pair[side][name] for pair in rounds) for side in (0, 1))
        verdict = "" if large <= max(1.5 * small, small + 5) else "  too slow"
        print(f"{name:32} {small:9.1f} {large:9.1f} {large / max(small, 0.1):6.2f}{verdict}", flush=True)


def launch(demo: Demo, path: Path | str, *args: str) -> tuple[float, float]:
    """Milliseconds to the first rows, and bytes for each line scrolled."""
    newest = demo.value("select id from payops_source.orders order by created_at desc, id desc limit 1")
    start = time.perf_counter()
    t = Terminal(*args, env=demo.env("ops"), size=WIDE, command=path)
    milliseconds = until(t, start, lambda: newest in t.text())
    t.send("j" * 50).settle(QUIET)
    before = len(t.output)
    for _ in range(50):
        t.send("j").settle(0.02)
    scrolled = len(t.output)
    t.send("q").wait_for_exit()
    t.hang_up()
    return milliseconds, (scrolled - before) / 50


def beside_pspg(demo: Demo) -> None:
    programs: dict[str, tuple[Path | str, ...]] = {"payops": (program.PAYOPS, "orders")}
    columns = "id, created_at, status, amount, currency, payer_name, payer, payee_name, channel, subject"
    query = f"select {columns} from payops_source.orders order by created_at desc, id desc limit 1000"
    if shutil.which("pspg"):
        programs["psql | pspg"] = ("sh", "-c", f"psql -Xc '{query}' | pspg")
        programs["the same, past Debian's wrapper"] = ("sh", "-c", f"{PROGRAMS / 'psql'} -Xc '{query}' | pspg")
    else:
        print("\npspg is not installed, so payops is measured alone.")
    rounds = [{name: launch(demo, line[0], *map(str, line[1:])) for name, line in programs.items()} for _ in range(ROUNDS)]
    print(f"\n{'At 160x40':32} {'first rows ms':>14} {'bytes a line':>13}")
    for name in programs:
        first, sent = (statistics.median(each[name][part] for each in rounds) for part in (0, 1))
        print(f"{name:32} {first:14.1f} {sent:13.0f}")


def far_and_idle(demo: Demo) -> None:
    with Link(demo, delay=0.1) as link, console(demo, "orders", size=WIDE, PGHOST=link.folder) as t:
        t.wait_for("▸")
        key = statistics.median(press(t, DOWN, lambda: True) for _ in range(ROUNDS))
        opening = statistics.median(go(t, "flows", " row") for _ in range(ROUNDS))
        escape = press(t.send("?").wait_for("Help"), ESC, lambda: "Help" not in t.text())
        before, end = len(t.output), time.monotonic() + 20
        while time.monotonic() < end:
            t.read(1)
        print(f"\nWith 200 ms to the server: a key {key:.1f} ms, Esc {escape:.0f} ms, opening a screen {opening:.0f} ms")
        print(f"Idle: {(len(t.output) - before) / 20:.1f} bytes a second")


def peak_megabytes(pid: int) -> float:
    """Of the program itself: wait4() would count the pages that it had from this process before its exec."""
    status = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2]
    return int(status.split()[0]) / 1024 if status else 0


def memory(demo: Demo, rows: int) -> None:
    with console(demo, "orders", size=(160, 204)) as t:
        for _ in range(rows // 180):
            t.send(PAGE_DOWN).settle(0.01)
            t.output = b""  # which would grow to a hundred megabytes
        peak = peak_megabytes(t.process.pid)
        reached = t.chosen()
    passed = demo.value("select count(*) from payops_source.orders where created_at >= (select created_at from payops_source.orders where id = %s)", reached)
    print(f"After paging through {passed:,} rows: {peak:.0f} MB at most")
    start = time.perf_counter()
    words = "orders", "list", "--limit", "0", "--format", "csv"
    with subprocess.Popen([program.PAYOPS, *words], env=demo.env("ops"), stdout=subprocess.DEVNULL) as export:
        while export.poll() is None:
            peak = peak_megabytes(export.pid) or peak
            time.sleep(0.05)
    if export.returncode:
        raise SystemExit("The export failed.")
    print(f"Exporting every order as CSV: {peak:.0f} MB at most, {time.perf_counter() - start:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10_000_000)
    parser.add_argument("--dir", type=Path, help="keep the demos here, for the next run")
    parser.add_argument("--only", nargs="+", default=["console", "commands", "pspg", "link", "memory", "idle"])
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        demos = [stack.enter_context(Demo(folder / str(size), "--orders", size, timeout=None)) for size in (SMALL, args.orders)]
        print(f"{SMALL:,} orders beside {args.orders:,}; medians of {ROUNDS} rounds")
        parts: dict[str, Callable[[], None]] = {
            "console": lambda: compare("Through the console", through_console, demos),
            "commands": lambda: compare("Through the command line", through_commands, demos),
            "pspg": lambda: beside_pspg(demos[1]),
            "link": lambda: far_and_idle(demos[1]),
            "memory": lambda: memory(demos[1], min(args.orders, 1_000_000)),
            "idle": lambda: compare("An idle pass of the worker", idle_passes, demos),
        }
        for name in args.only:
            parts[name]()


if __name__ == "__main__":
    main()
