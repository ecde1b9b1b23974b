"""`payops db init`, and what every command says of a database that it cannot use."""

import pytest

from support import program
from support.postgres import Database, Server


def one_line(done, status=1):
    assert done.returncode == status and done.stdout == ""
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_init_is_safe_to_repeat_and_keeps_a_teams_views(db):
    db.sql("create view public.mine as select id, amount from payops_source.orders")
    db.sql("update payops.setting set value = 'STAGING' where name = 'environment'")
    db.payops("db", "init", user="installer")
    assert db.value("select count(*) from public.mine") == 0
    assert db.value("select payops.setting('environment')") == "STAGING"


def test_nothing_belongs_to_a_superuser_even_if_one_installs(copy_of):
    db = copy_of()
    db.payops("db", "init", user="postgres")
    owners = db.sql("""
        select distinct owner::regrole::text
        from (select relowner, relnamespace from pg_class union select proowner, pronamespace from pg_proc) o (owner, ns)
        where ns::regnamespace::text like 'pay%' order by 1""")
    assert owners == [("pay_owner",), ("payops_owner",)]


def test_without_the_core_there_is_no_core(bare_db):
    assert bare_db.value("select to_regnamespace('pay')") is None
    assert "lacks the view payops_source.orders" in one_line(bare_db.run("orders", "list"))


def test_the_core_never_replaces_a_teams_source(bare_db):
    bare_db.sql("create view payops_source.orders as select 1 as id")
    assert "--no-core" in one_line(bare_db.run("db", "init", user="installer"))
    assert bare_db.value("select id from payops_source.orders") == 1


def test_a_login_that_cannot_install_is_told_who_can(copy_of, core_template):
    db = copy_of()
    assert "CREATEROLE" in one_line(db.run("db", "init", user="ops"))


def test_a_failed_install_leaves_nothing(copy_of, core_template):
    db = copy_of()
    db.sql("create schema payops authorization payops_owner; create table payops.ticket ()")
    assert "already exists" in one_line(db.run("db", "init", user="installer"))
    assert db.sql("select to_regnamespace('pay'), to_regclass('payops.migration')") == [(None, None)]


def test_a_missing_schema(copy_of, core_template):
    assert "payops db init" in one_line(copy_of().run("orders", "list"))


@pytest.mark.parametrize("command", [("orders", "list"), ("db", "init"), ("verify",)])
def test_a_newer_schema(db, command):
    db.sql("update payops.installation set version = version + 1")
    assert "Upgrade payops" in one_line(db.run(*command, user="installer"))


def test_an_older_schema(db):
    db.sql("update payops.installation set version = 1; alter function payops.describe rename to gone")
    assert "payops db init" in one_line(db.run("orders", "list"))


def test_a_missing_role(db):
    assert "no payops role" in one_line(db.run("orders", "list", user="stranger"))


@pytest.mark.unpooled("it is the pooler that lets in, or refuses in its own words")
def test_an_unknown_login(db):
    assert 'role "nobody" does not exist' in one_line(db.run("orders", "list", user="nobody"))


def test_no_server(tmp_path):
    done = program.run("orders", "list", env=program.environment(PGHOST=str(tmp_path)))
    assert "Cannot reach the database" in one_line(done)


@pytest.mark.unpooled("the pooler asks for no password")
def test_passwords():
    with Server() as server:
        db = Database(server, "postgres")
        db.payops("db", "init", user="postgres")
        db.sql("create role guarded login password 'right' in role payops_viewer")
        server.ask_for_passwords()

        def attempt(**password):
            return program.run("orders", "list", env=db.env("guarded") | password)

        assert "wants a password" in one_line(attempt())
        assert "password authentication failed" in one_line(attempt(PGPASSWORD="wrong"))
        assert attempt(PGPASSWORD="right").returncode == 0


def test_distribute_refuses_a_plain_server_and_a_team_s_own_tables(db, bare_db):
    if not db.value("select payops.is_cluster()"):
        refused = db.run("db", "distribute", "--yes", user="postgres")
        assert refused.returncode == 1 and "Citus" in refused.stderr
    refused = bare_db.run("db", "distribute", "--yes", user="postgres")
    assert refused.returncode == 1 and "Only the bundled core" in refused.stderr
