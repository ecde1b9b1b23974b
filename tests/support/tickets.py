"""A database with the shorthand of tests/sql/include/tickets.sql, for tests that need several connections."""

import subprocess

from support import program
from support.postgres import PROGRAMS


def load_shorthand(db):
    """Also stops the database's clock at the shorthand's day, for every later connection."""
    script = program.ROOT / "tests/sql/include/tickets.sql"
    keep_clock = f"alter database {db.name} set payops_test.now from current"
    command = [PROGRAMS / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", script, "-c", keep_clock]
    subprocess.run(command, env=db.env(), check=True, stdout=subprocess.DEVNULL)
    return db
