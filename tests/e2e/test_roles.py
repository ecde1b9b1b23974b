"""Every role tries every object and action, and gets what docs/roles.md says. No superuser installed the database."""

import re
import uuid
from contextlib import closing
from fnmatch import fnmatchcase

import psycopg2
import pytest

from support import program

LOGINS = {
    "viewer": {"viewer"}, "ops": {"viewer", "operator"}, "oncall": {"viewer", "oncall"},
    "finance": {"viewer", "approver"}, "admin": {"viewer", "admin"}, "worker": {"viewer", "worker"},
    "app": {"app"}, "stranger": set(),
}  # fmt: skip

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


@pytest.fixture
def allowed(db):
    """Gives the logins that a statement is not denied to, and undoes whatever it did."""
    connections = {login: db.connect(login, autocommit=False) for login in LOGINS}

    def is_denied(connection, statement):
        try:
            connection.cursor().execute(statement)
        except psycopg2.errors.InsufficientPrivilege:
            return True
        except psycopg2.Error as error:
            assert not error.pgcode.startswith("42"), f"{statement}: {error}"
        finally:
            connection.rollback()
        return False

    yield lambda statement: {login for login, c in connections.items() if not is_denied(c, statement)}
    for connection in connections.values():
        connection.close()


def test_who_reads_each_table_and_view(db, allowed):
    found = {(kind, name): allowed(f"select from {name} limit 1") for kind, name in db.sql(RELATIONS)}
    assert len(found) > 50
    assert {key: logins for key, logins in found.items() if logins not in audiences(*key)} == {}


def test_who_calls_each_function(db, allowed):
    found = [(kind, name, allowed(call)) for kind, name, call in db.sql(FUNCTIONS)]
    assert len(found) > 200
    assert [(name, logins) for kind, name, logins in found if logins not in audiences(kind, name)] == []


def test_no_role_writes_a_table_or_creates_anything(db, allowed):
    tables = [name for kind, name in db.sql(RELATIONS) if kind == "table"]
    attempts = [f"{verb} {name}" for name in tables for verb in ("delete from", "truncate")]
    attempts += [f"insert into {name} default values" for name in tables]
    attempts += [f"create table {schema}.mine ()" for schema in ("pay_base", "pay", "payops", "payops_source")]
    assert [statement for statement in attempts if allowed(statement)] == []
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


def test_who_may_take_each_action(db):
    wanted = {
        (screen, action): {login for login, held in LOGINS.items() if held & roles}
        for screen, actions, roles in documented("Actions")
        for action in actions
    }
    found = {}
    for login in (login for login, held in LOGINS.items() if "viewer" in held):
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
    assert found == wanted


def test_the_program_refuses_each_action_to_a_viewer(db):
    fields = {"propose": ["--resolution", "dismiss"], "override": ["--to", "fail"], "set": ["--value", "1"],
              "record_done": ["--reference", "1"]}  # fmt: skip
    actions = db.sql("select screen, action from payops.action where on_row and 'viewer' <> all (roles)")
    for screen, action in actions:
        done = db.run(screen, action, "1", *fields.get(action, []), "--reason", "walk", "--yes", user="viewer")
        assert done.returncode == 1 and "which viewer does not have" in done.stderr, (screen, action, done.stderr)
    assert sorted(db.sql("select screen, action from payops.audit where outcome = 'refused'")) == sorted(actions)
