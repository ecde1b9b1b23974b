"""What docs/core.md shows is what the core does."""

import re
import subprocess

from support import program
from support.postgres import PROGRAMS


def test_the_example_runs_as_a_service(db):
    example = re.search(r"```psql\n(.*?)```", (program.ROOT / "docs/core.md").read_text(), re.S)[1]
    command = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1"]
    done = subprocess.run(command, input=example, env=db.env("app"), capture_output=True, encoding="utf-8")
    assert (done.stdout.split(), done.stderr) == (["processing", "done", "processing", "done", "done"], "")
    balances = db.sql("select name, balance from payops_source.accounts where owner is not null")
    assert dict(balances) == {"王小明": 22, "云南茶业": 68}
