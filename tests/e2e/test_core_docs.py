"""What docs/core.md shows is what the core does."""

import re
import subprocess

from support import program
from support.postgres import PROGRAMS


def run_examples(db, *pages):
    example = "".join(re.search(r"```psql\n(.*?)```", (program.ROOT / page).read_text(), re.S)[1] for page in pages)
    command = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1"]
    return subprocess.run(command, input=example, env=db.env("app"), capture_output=True, encoding="utf-8")


def test_the_example_of_a_settlement_follows_on(db):
    done = run_examples(db, "docs/core.md", "docs/payouts.md")
    assert (done.stdout.split()[-2:], done.stderr) == (["send", "done"], "")
    assert db.value("select balance from payops_source.accounts where kind = 'merchant'") == 20


def test_the_example_runs_as_a_service(db):
    done = run_examples(db, "docs/core.md")
    assert (done.stdout.split(), done.stderr) == (["processing", "done", "processing", "done", "done"], "")
    balances = db.sql("select name, balance from payops_source.accounts where owner is not null")
    assert dict(balances) == {"王小明": 22, "云南茶业": 68}
