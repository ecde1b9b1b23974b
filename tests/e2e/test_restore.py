"""The demo, backed up and restored into a fresh server by the commands of docs/production.md."""

import json
import re
import subprocess

import pytest

from support import program
from support.postgres import PROGRAMS, Database, Server

MANUAL = (program.ROOT / "docs/production.md").read_text()

OURS = "(select oid from pg_namespace where nspname like 'pay%')"
RIGHTS = f"""
    select oid::regclass::text, relowner::regrole::text, reloptions::text,
           array(select unnest(coalesce(relacl, acldefault(case relkind when 'S' then 's' else 'r' end::"char",
                                                           relowner)))::text order by 1)
    from pg_class where relnamespace in {OURS} and relkind not in ('i', 'I')
    union all
    select oid::regprocedure::text, proowner::regrole::text, concat(prosecdef, proconfig),
           array(select unnest(coalesce(proacl, acldefault('f', proowner)))::text order by 1)
    from pg_proc where pronamespace in {OURS}
    union all
    select nspname, nspowner::regrole::text, null, array(select unnest(nspacl)::text order by 1)
    from pg_namespace where oid in {OURS}
    union all
    select 'default', defaclrole::regrole::text, defaclobjtype::text, defaclacl::text[] from pg_default_acl
    union all
    select roleid::regrole::text, member::regrole::text, null, null from pg_auth_members
    order by 1, 2, 3
"""


def follow(heading, database, folder):
    """Runs the first commands under a heading, on this database in place of `pay`."""
    commands = re.search(rf"^#+ {heading}\n.*?```sh\n(.*?)```", MANUAL, re.S | re.M)[1]
    commands = re.sub(r"(?<=[ =])pay(?= |$)", database.name, commands, flags=re.M)
    env = database.env() | {"PGDATABASE": "postgres", "PATH": f"{program.PAYOPS.parent}:{PROGRAMS}:/usr/bin:/bin"}
    bash = ["bash", "-eo", "pipefail", "-c", commands]
    done = subprocess.run(bash, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def restored(demo, tmp_path):
    follow("Backup", demo, tmp_path)
    with Server() as fresh:
        database = Database(fresh, demo.name)
        errors = follow("Restore", database, tmp_path).stderr
        assert re.findall("ERROR: .*", errors) == ['ERROR:  role "postgres" already exists']
        yield database


def act(database, user, *words):
    database.payops(*words, "--reason", "after the restore", "--yes", user=user)


def work_a_day(database, demo):
    """Returns the ticket that it took from a statement to the ledger."""
    database.payops("reconcile", "--channel", "wechat", "--date", demo.date, demo.statement)
    ticket = database.list("errors", "channel:wechat", f"date:{demo.date}", "type:fee_mismatch")[0]["ticket"]
    act(database, "ops", "tickets", "propose", ticket, "--resolution", "book_fee")
    assert database.run("tickets", "approve", ticket, "--reason", "my own", "--yes").returncode == 1
    act(database, "finance", "tickets", "approve", ticket)
    assert len(database.list("flows", f"ref:{ticket}")) == 2
    return ticket


def test_a_restored_database_is_the_same_and_goes_on_working(demo, restored, tmp_path):
    assert restored.sql(RIGHTS) == demo.sql(RIGHTS)
    assert restored.json("verify") == demo.json("verify")
    for screen in program.ROOT.glob("screens/*.c"):
        here, there = (database.run(screen.stem, "list") for database in (restored, demo))
        assert (here.stderr, here.stdout.count("\n")) == (there.stderr, there.stdout.count("\n")), screen.stem

    # What the first server does from here on is what a restore forgets.
    lost = work_a_day(demo, demo)
    later = restored.run("verify", "--head", demo.json("verify")["head"], "--format", "json")
    assert [each["invariant"] for each in json.loads(later.stdout)["violations"]] == ["audit_head"]
    sequences = "select sequencename, last_value from pg_sequences where schemaname = 'pay' and last_value is not null"
    used = dict(demo.sql(sequences))
    follow("After going back in time", restored, tmp_path)
    assert {name for name, last in restored.sql(sequences) if last <= used.get(name, 0)} <= {"sealed_until"}

    assert work_a_day(restored, demo) != lost
    (tmp_path / "worker.conf").write_text("[worker]\narchive = archive\n")
    restored.payops("worker", "--once", "--config", tmp_path / "worker.conf", user="worker")
    act(restored, "oncall", "jobs", "pause", "sweep")
    restored.payops("db", "init", user="postgres")
    assert restored.sql(RIGHTS) == demo.sql(RIGHTS)
    restored.payops("verify", "--head", (tmp_path / "head").read_text().strip())
