"""Runs the cmocka programs of tests/unit and the pgTAP scripts of tests/sql, and reads the TAP that both print."""

import re
import subprocess
from pathlib import Path

from support import program
from support.postgres import PROGRAMS


def check(done):
    """Returns how many tests passed, if all that were planned did."""
    report = "\n".join(line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("ok "))
    passed = len(re.findall(r"^ok \d+", done.stdout, re.M))
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)", done.stdout, re.M)))
    assert done.returncode == 0 and 0 < passed == planned, f"{passed} of {planned} passed\n{report}"
    return passed


def run_unit(source):
    binary = program.PAYOPS.parent / "tests/unit" / source.stem
    env = program.environment(CMOCKA_MESSAGE_OUTPUT="TAP")
    return check(subprocess.run([binary], env=env, cwd=program.ROOT, capture_output=True, errors="replace"))


def load_pgtap(database):
    """pgTAP is plain SQL, so a server that lacks it is given the script that Debian packages for another."""
    if database.sql("select from pg_available_extensions where name = 'pgtap'"):
        database.sql("set citus.enable_ddl_propagation = off; create extension pgtap")
    else:
        database.sql(max(Path("/usr/share/postgresql").glob("*/extension/pgtap.sql")).read_text(encoding="utf-8"))


def run_sql(script, database):
    load_pgtap(database)
    command = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-f", script]
    return check(subprocess.run(command, env=database.env(), capture_output=True, encoding="utf-8"))
