"""Whether a process has anything left to do, as /proc tells it."""

import re
from pathlib import Path
from typing import NamedTuple

# These wait for signals all their lives.
STANDING = {"gmain", "interrupt"}

# The demo's traffic never ends, and nothing on the screen waits for it.
IGNORED = "live"


class Thread(NamedTuple):
    is_main: bool
    name: str
    sleeps: bool
    waits_in: str
    switches: tuple[str, str]

    @property
    def has_job(self):
        """An idle thread of a pool waits on a futex, and one that waits for the database does not.

        Some kernels say 0 for every thread, and then only the drawing is waited for.
        """
        return not (self.is_main or self.name in STANDING or (self.sleeps and re.search("futex|^0$", self.waits_in)))


def read(task, pid):
    status = dict(re.findall(r"(\w+):\s*(.*)", (task / "status").read_text()))
    switches = status["voluntary_ctxt_switches"], status["nonvoluntary_ctxt_switches"]
    waits_in = (task / "wchan").read_text()
    return Thread(task.name == str(pid), status["Name"], status["State"][0] == "S", waits_in, switches)


def is_idle(pid, with_jobs=True):
    """Threads hand work to each other between two readings, so it takes two looks in which none has moved."""

    def look():
        threads = [read(task, pid) for task in Path(f"/proc/{pid}/task").iterdir()]
        return [thread for thread in threads if thread.is_main or (with_jobs and thread.name != IGNORED)]

    try:
        seen = look()
        return all(thread.sleeps and not thread.has_job for thread in seen) and seen == look()
    except (FileNotFoundError, ProcessLookupError):
        return False
