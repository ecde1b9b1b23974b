"""Attaching payops to tables that a test made, as a team would."""

import json
import subprocess
from pathlib import Path

from support.postgres import PROGRAMS

SHOP = Path(__file__).with_name("shop.sql").read_text(encoding="utf-8")


def psql(db, script, user="installer"):
    """It goes on after an error, as psql does unless told otherwise."""
    command = [PROGRAMS / "psql", "-Xq"]
    return subprocess.run(command, input=script, env=db.env(user), capture_output=True, encoding="utf-8", check=True)


def apply(db, script, user="installer"):
    assert "ERROR" not in (said := psql(db, script, user).stderr), f"{said}\n{script}"


def draft(db, *options):
    return db.payops("db", "attach", *options, user="installer")


def fit(db):
    db.payops("db", "init", "--no-core", user="installer")


def attach(db, *options):
    apply(db, draft(db, *options))
    fit(db)


def findings(db, level=None, user="viewer"):
    done = db.run("db", "check", "--format", "json", user=user)
    assert done.stdout, done.stderr
    found = json.loads(done.stdout)
    assert done.returncode == any(each["level"] == "broken" for each in found), done.stderr
    return [each for each in found if level in (None, each["level"])]


def follow_advice(db, user="installer"):
    apply(db, db.payops("db", "check", user="viewer"), user)
    assert findings(db, "slow") == []


def dump(db, *options):
    """Without the random key that pg_dump puts around its output."""
    text = subprocess.check_output([PROGRAMS / "pg_dump", *options], env=db.env(), encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith(("\\restrict", "\\unrestrict"))]
