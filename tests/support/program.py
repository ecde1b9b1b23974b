"""Running the program under test."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAYOPS = Path(os.environ.get("PAYOPS", ROOT / "build/sanitized/payops"))

# For what a sanitizer would distort, such as a memory cap.
PLAIN_PAYOPS = ROOT / "build/payops"

# The folder of the server's programs, for the tests' own servers and for the demos that they start.
POSTGRES = Path(
    os.environ.get("PAYOPS_POSTGRES") or subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
).absolute()

SANITIZER_EXIT = 99


def environment(**extra):
    """The caller's, less whatever could point payops at another database or change how it shows things."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "LC_", "LANG", "TZ", "NO_COLOR"))}
    for name in ("LINES", "COLUMNS", "TERM"):
        kept.pop(name, None)
    options = f"exitcode={SANITIZER_EXIT}"
    fixed = {"LANG": "C.UTF-8", "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options, "G_SLICE": "always-malloc"}
    # Even a mistyped command asks a database for its screens, and must not reach one that the host runs.
    fixed["PGHOST"] = str(ROOT / "build/no-server")
    fixed["PAYOPS_POSTGRES"] = str(POSTGRES)
    return kept | fixed | {"G_DEBUG": "fatal-warnings"} | extra


def run(*args, env=None, **options):
    """Returns the finished process. A crash or a sanitizer's report fails the test, whatever it expected."""
    options = {"stdin": subprocess.DEVNULL, "timeout": 300} | options
    done = subprocess.run(
        [PAYOPS, *map(str, args)], env=env or environment(), capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode in (0, 1, 2), f"exit {done.returncode}: {done.stderr}"
    return done


def output(*args, **options):
    done = run(*args, **options)
    assert done.returncode == 0, f"payops {' '.join(map(str, args))}: exit {done.returncode}: {done.stderr}"
    return done.stdout
