"""plpgsql_check finds nothing in any function of ours."""

import os

import pytest

from support import program

IS_AVAILABLE = "select from pg_available_extensions where name = 'plpgsql_check'"

FINDINGS = """
    set demo.seed = 1;
    select concat_ws(': ', p.oid::regprocedure, 'line ' || c.lineno, c.level, c.message, c.detail)
    from pg_proc p
    left join pg_trigger t on t.tgfoid = p.oid
    cross join plpgsql_check_function_tb(p.oid, coalesce(t.tgrelid, 0), fatal_errors => false, extra_warnings => false) c
    where p.prolang = (select oid from pg_language where lanname = 'plpgsql')
        and p.pronamespace::regnamespace::text ~ '^(pay|demo$|live$)'
        -- Every view of the source is optional, so those are read by dynamic SQL that runs only where they exist.
        and c.message !~ '^relation "payops_source[.].*" does not exist|result of dynamic SQL'
    order by 1
"""


def findings(database):
    if os.environ.get("PAYOPS_POSTGRES") and not database.sql(IS_AVAILABLE):
        pytest.skip(f"the server in {program.POSTGRES} has no plpgsql_check")
    database.sql("create extension plpgsql_check")
    return [finding for (finding,) in database.sql(FINDINGS)]


def test_with_the_core_and_the_demos_script(db):
    for script in [*sorted((program.ROOT / "sql/demo").glob("*.sql")), program.ROOT / "sql/live/live.sql"]:
        db.sql(script.read_text(encoding="utf-8"))
    found = findings(db)
    assert not found, "\n".join(found)


def test_without_the_core(bare_db):
    found = findings(bare_db)
    assert not found, "\n".join(found)


def test_the_check_can_fail(bare_db):
    bare_db.sql("create function payops.wrong() returns int language plpgsql as 'begin return (select no_such); end'")
    assert any("payops.wrong()" in finding and "no_such" in finding for finding in findings(bare_db))
