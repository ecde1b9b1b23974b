"""Every role tries every object and action, and gets what docs/roles.md says. No superuser installed the database."""

import os
import re
import subprocess
import uuid
from contextlib import closing
from fnmatch import fnmatchcase

import pytest

from support import program
from support.postgres import PROGRAMS

LOGINS = {
    "viewer": {"viewer"}, "ops": {"viewer", "operator"}, "oncall": {"viewer", "oncall"},
    "finance": {"viewer", "approver"}, "admin": {"viewer", "admin"}, "worker": {"viewer", "worker"},
    "app": {"app"}, "stranger": set(),
}  # fmt: skip

READERS = [login for login, held in LOGINS.items() if "viewer" in held]

DENIED = "42501"

OURS = "::regnamespace::text in ('pay_base', 'pay', 'payops', 'payops_source')"

RELATIONS = f"""
    select case relkind when 'v' then 'view' when 'S' then 'sequence' else 'table' end, oid::regclass::text
    from pg_class where relkind in ('r', 'p', 'v', 'm', 'f', 'S') and relnamespace{OURS}"""

# A null from a subquery, or the planner would answer for a strict function without calling it.
FUNCTIONS = f"""
    select case provolatile when 'v' then 'command' else 'query' end, name,
        format(case prokind when 'p' then 'call %s(%s)' else 'select %s(%s)' end, name, (
            select string_agg(case when n = pronargs and provariadic <> 0 then 'variadic ' else '' end || format(
                case prokind when 'p' then 'null::%s' else '(select null::%s)' end,
                case type when 'anyelement'::regtype then 'text' when 'anyarray'::regtype then 'text[]'
                    else type::regtype::text end
            ), ', ' order by n)
            from unnest(proargtypes) with ordinality a (type, n)))
    from pg_proc, format('%s.%I', pronamespace::regnamespace, proname) name where pronamespace{OURS}"""


def documented(heading):
    """The rows of the table under a heading, as (first cell, names in code font, words of the last cell)."""
    section = (program.ROOT / "docs/roles.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")][2:]
    return [(a.strip(" `"), re.findall("`(.+?)`", b), set(re.findall(r"\w+", c))) for a, b, c in rows]


def audiences(kind, name):
    """Each set of logins that the docs allow for an object."""
    roles = next(
        roles
        for rule, patterns, roles in documented("Objects")
        if rule in (kind, "any") and any(fnmatchcase(name, pattern) for pattern in patterns)
    )
    logins = {login for login, held in LOGINS.items() if held & roles}
    return [logins, set()] if "or" in roles else [logins]


def allowed(db, statements):
    """For each statement, the logins to which psql does not deny it. Whatever it did is undone."""
    script = "".join(f"begin;\n{statement};\n\\echo :SQLSTATE\nrollback;\n" for statement in statements)
    found = {statement: set() for statement in statements}
    for login in LOGINS:
        command = [PROGRAMS / "psql", "-Xq", "-o", os.devnull]
        done = subprocess.run(command, input=script, env=db.env(login), capture_output=True, text=True, check=True)
        for statement, state in zip(statements, done.stdout.split(), strict=True):
            if state != DENIED:
                assert not state.startswith("42"), f"{statement}: {state}"
                found[statement].add(login)
    return found


def test_who_reads_each_table_and_view(db):
    reads = {f"select from {name} limit 1": (kind, name) for kind, name in db.sql(RELATIONS)}
    found = allowed(db, reads)
    assert len(found) > 50
    assert {read: logins for read, logins in found.items() if logins not in audiences(*reads[read])} == {}


def test_who_calls_each_function(db):
    calls = {call: (kind, name) for kind, name, call in db.sql(FUNCTIONS)}
    found = allowed(db, calls)
    assert len(found) > 200
    assert {call: logins for call, logins in found.items() if logins not in audiences(*calls[call])} == {}


def test_no_role_writes_a_table_or_creates_anything(db):
    tables = [name for kind, name in db.sql(RELATIONS) if kind == "table"]
    attempts = [f"{verb} {name}" for name in tables for verb in ("delete from", "truncate")]
    attempts += [f"insert into {name} default values" for name in tables]
    attempts += [f"create table {schema}.mine ()" for schema in ("pay_base", "pay", "payops", "payops_source")]
    assert [statement for statement, logins in allowed(db, attempts).items() if logins] == []
    assert not db.sql(
        f"""select oid::regclass::text, login from pg_class, unnest(%s) login
            where relnamespace{OURS} and case
                when relkind = 'S' then has_sequence_privilege(login, oid, 'usage, update')
                else has_table_privilege(login, oid, 'delete, truncate, trigger')
                    or has_any_column_privilege(login, oid, 'insert, update, references') end""",
        list(LOGINS),
    )


def test_public_has_nothing(db):
    assert not db.sql(f"""
        select name from (
            select oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner))
            from pg_proc where pronamespace{OURS}
            union all select oid::regclass::text, relacl from pg_class where relnamespace{OURS}
            union all select nspname, nspacl from pg_namespace where oid{OURS}
        ) o (name, acl), aclexplode(acl) where grantee = 0""")


def test_every_function_pins_its_search_path_or_is_bound_when_created(db):
    assert not db.sql(f"""
        select oid::regprocedure::text from pg_proc
        where pronamespace{OURS} and (prosqlbody is null or prosecdef)
            and 'search_path=pg_catalog, pg_temp' <> all (coalesce(proconfig, '{{}}'))""")


def takers():
    """The logins that the docs allow for each (screen, action)."""
    return {
        (screen, action): {login for login, held in LOGINS.items() if held & roles}
        for screen, actions, roles in documented("Actions")
        for action in actions
    }


def test_who_may_take_each_action(db):
    found = {}
    for login in READERS:
        with closing(db.connect(login)) as connection, connection.cursor() as cursor:
            for screen, action, on_row in db.sql("select screen, action, on_row from payops.action"):
                request, ids = str(uuid.uuid4()), ["1"] if on_row else []
                cursor.execute(
                    """select payops.act(%s, %s, %s, %s::text[], %s::text[], '{"reason": "walk"}');
                       select message ->> 'code' from payops.outcomes(%s)""",
                    (request, screen, action, ids, ids, request),
                )
                if cursor.fetchall() != [("role_missing",)]:
                    found.setdefault((screen, action), set()).add(login)
    assert found == takers()


FIELDS = {
    "propose": "--resolution dismiss", "override": "--to fail", "set": "--value 1", "record_done": "--reference 1",
    "adjust": "--debit a --credit b --amount 1 --currency ZZZ", "threshold": "--currency ZZZ --amount 1",
    "add": "--from a --action b --to c --role d", "pin": "--to open --for 1m", "route": "--weight 1",
    "rules add": "--code a --group audit --condition broken", "blacklist add": "--kind ip --value x",
    "repairs set": "--mode on", "fees add": "--channel c --rate 0", "merchant_fees add": "--rate 0",
}  # fmt: skip


@pytest.mark.parametrize("login", READERS)
def test_the_program_refuses_and_audits_each_action_that_a_role_lacks(db, login):
    refused = set()
    for screen, action, on_row in db.sql("select screen, action, on_row from payops.action"):
        words = ["1"] * on_row + FIELDS.get(f"{screen} {action}", FIELDS.get(action, "")).split()
        done = db.run(screen, action, *words, "--reason", "walk", "--yes", user=login)
        assert done.returncode == 1, (screen, action, done.stderr)
        if f"which {login} does not have" in done.stderr:
            refused.add((screen, action))
    assert refused == {action for action, logins in takers().items() if login not in logins}
    assert set(db.sql("select screen, action from payops.audit where message ->> 'code' = 'role_missing'")) == refused


@pytest.mark.parametrize("login", LOGINS)
def test_the_program_shows_each_screen_to_readers_alone(db, login):
    for screen in sorted(path.stem for path in (program.ROOT / "screens").glob("*.c")):
        done = db.run(screen, "list", *{"lines": ["batch:1"], "bills": ["account:A1"]}.get(screen, []), user=login)
        assert done.returncode == (0 if login in READERS else 1), (screen, done.stderr)
