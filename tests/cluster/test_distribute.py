"""`payops db distribute`, and `db init` after it."""

import subprocess
import time
from contextlib import closing, contextmanager

import psycopg2
import pytest

from support import program
from support.postgres import Database

KINDS = """
    select c.relname, exists (select from pg_attribute where attrelid = c.oid and attname = 'shard'),
        t.citus_table_type, t.colocation_id
    from pg_class c left join citus_tables t on t.table_name = c.oid
    where c.relnamespace = 'pay'::regnamespace and c.relkind = 'r'"""


def assert_distributed(db):
    tables = db.sql(KINDS)
    assert {(grows, kind) for _, grows, kind, _ in tables} == {(True, "distributed"), (False, "reference")}
    assert len({group for _, grows, _, group in tables if grows}) == 1


def is_untouched(db):
    return db.value("select count(*) from pg_dist_partition") == 0 and not db.value("select payops.is_cluster()")


def refusal(db, *options, user="postgres"):
    done = db.run("db", "distribute", *options, user=user)
    assert done.returncode == 1
    return done.stderr


def contents(db):
    names = [name for (name,) in db.sql("select tablename from pg_tables where schemaname = 'pay'")]
    with closing(db.connect()) as session, session.cursor() as cursor:
        return {name: cursor.execute(f"select * from pay.{name}") or sorted(map(repr, cursor)) for name in names}


def test_each_thing_that_is_missing_is_named(plain, cluster):
    assert "create extension citus" in refusal(plain, "--yes")
    plain.sql("create extension citus")
    assert "The login installer cannot distribute" in refusal(plain, "--yes", user="installer")
    assert "citus_set_coordinator_host" in refusal(plain, "--yes")
    plain.sql("select citus_set_coordinator_host(%s, 5432)", str(cluster.folder))
    assert "no workers" in refusal(plain, "--yes")
    plain.join(worker := cluster.workers[0])
    assert "Add --yes" in refusal(plain)
    worker.stop()
    try:
        assert f"do not answer, or refuse this login: {worker.folder}:5432" in refusal(plain, "--yes")
    finally:
        worker.start()
    assert is_untouched(plain)


def test_the_preview_names_the_tables_and_the_new_rights_and_changes_nothing(plain):
    plain.form()
    shown = plain.run("db", "distribute", "--dry-run", user="postgres")
    rows = [line.split()[:2] for line in shown.stdout.splitlines()]
    assert ["pay.flow", "sharded"] in rows and ["pay.setting", "copied"] in rows
    assert all(words in shown.stderr for words in ("32 shards", "get LOGIN", "Readers get SELECT", "pg_hba.conf trust"))
    assert shown.returncode == 0 and is_untouched(plain)


@contextmanager
def rejecting(node, login):
    rules = node.folder / "data/pg_hba.conf"
    before = rules.read_text()
    rules.write_text(f"local all {login} reject\n{before}")
    node.stop(), node.start()
    yield
    rules.write_text(before)
    node.stop(), node.start()


def test_no_table_moves_while_a_node_turns_an_owner_away(plain, cluster):
    plain.form()
    with rejecting(cluster.workers[1], "pay_owner"):
        said = refusal(plain, "--yes")
    assert f"lack their role: pay_owner at {cluster.workers[1].folder}:5432." in said and is_untouched(plain)


def test_a_killed_run_changes_no_table_and_the_next_keeps_every_row(plain, bank_on):
    bank = bank_on(plain)
    bank.call("create_refund", bank.pay(bank.wallets[0], bank.shop, 30), 10)
    before = contents(plain)
    plain.form()
    last = plain.json("db", "distribute", "--dry-run", user="postgres")[-1]["name"]
    with closing(plain.connect(autocommit=False)) as writer:
        writer.cursor().execute(f"lock {last} in row exclusive mode")
        command = [program.PAYOPS, "db", "distribute", "--shards", "4", "--yes"]
        with subprocess.Popen(command, env=plain.env(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while not plain.value("select count(*) from pg_locks where not granted and relation = %s::regclass", last):
                assert run.poll() is None
                time.sleep(0.05)
            run.kill()
        while plain.has_waiter():
            time.sleep(0.05)
    assert is_untouched(plain) and contents(plain) == before

    for _ in range(2):
        plain.payops("db", "distribute", "--shards", 4, "--yes", user="postgres")
        assert_distributed(plain)
        assert contents(plain) == before
    assert plain.value("select pg_relation_size('pay.flow')") == 0
    plain.payops("verify")


def test_payments_wait_while_it_runs_and_none_is_lost(plain, bank_on):
    with bank_on(plain).traffic():
        plain.distribute()
    plain.payops("verify")


def test_readers_see_only_what_the_views_show_and_owners_have_no_password(cluster, bank):
    for node in bank.db.on_nodes():
        owners = "select rolpassword from pg_authid where rolname in ('pay_owner', 'payops_owner')"
        assert node.sql(owners) == [(None,), (None,)]
        for login, statement in [
            ("viewer", "select result from pay.request"),
            ("viewer", "select moved_at from pay.account"),
            ("ops", "update pay.account set balance = 0"),
            ("payops_owner", "delete from pay.flow"),
            ("payops_owner", "select fingerprint from pay.request"),
        ]:
            with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                node.sql(statement, user=login)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        bank.db.sql("select payops.hold_commits()", user="admin")


def test_a_login_made_afterwards_can_read(bank):
    bank.db.sql("create role newcomer login in role payops_operator", user="installer")
    assert len(bank.db.list("orders", user="newcomer")) == len(bank.wallets)
    bank.db.sql("drop role newcomer", user="installer")


NEXT_RELEASE = {
    "migrations/900_core_notes.sql": """
        create table pay.note_kind (kind text primary key);
        insert into pay.note_kind values ('opened');
        create type pay.mood as enum ('calm');
        create table pay.note (
            id text collate "C" not null, shard smallint not null, mood pay.mood, primary key (id, shard),
            foreign key (id, shard) references pay.account);
        insert into pay.note select id, shard, 'calm' from pay.account where kind = 'merchant';
        alter table pay.order add note text;
        update pay.order set note = 'old';
        create index order_by_note on pay.order (note);""",
    "migrations/901_core_more.sql": "alter table pay.note add text text default 'hello';",
    "migrations/902_ops_notes.sql": "create table payops.note (id bigint generated always as identity);",
    "source/99_notes.sql": """
        create or replace function pay.shout(text) returns text language sql immutable return upper($1);
        grant execute on function pay.shout to payops_viewer;
        create or replace view payops_source.notes as select id, pay.shout(text) as text from pay.note;
        create or replace view payops_source.order_notes as select note from pay.order;""",
}


def upgrade(db, folder, files, user):
    """Runs `db init` as a later release would: a preloaded library adds these files to those of the program."""
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    listed = "".join(f"<file>{name}</file>" for name in files)
    (folder / "next.xml").write_text(f'<gresources><gresource prefix="/payops/sql">{listed}</gresource></gresources>')
    build = """glib-compile-resources --generate-source next.xml &&
        cc -shared -fPIC next.c $(pkg-config --cflags --libs gio-2.0)"""
    subprocess.run(build, shell=True, cwd=folder, check=True)
    env = db.env(user) | {"LD_PRELOAD": str(folder / "a.out")}
    return subprocess.run([program.PLAIN_PAYOPS, "db", "init"], env=env, capture_output=True, text=True)


@pytest.mark.parametrize("user", ["installer", "postgres"])
def test_an_upgrade_brings_a_table_a_column_and_an_index_to_every_node(bank, cluster, tmp_path, user):
    db = bank.db
    broken = upgrade(db, tmp_path, NEXT_RELEASE | {"migrations/903_ops_last.sql": "select 1 / 0;"}, user)
    assert "division by zero" in broken.stderr
    assert [node.value("select to_regclass('pay.note')") for node in db.on_nodes()] == [None] * 3

    for _ in range(2):
        done = upgrade(db, tmp_path, NEXT_RELEASE, user)
        assert done.returncode == 0, done.stderr
    assert_distributed(db)
    assert db.sql("select * from payops_source.notes", user="viewer") == [(bank.shop, "HELLO")]
    bank.pay(bank.wallets[0], bank.shop, 5)
    assert db.sql("select count(note), count(*) from payops_source.order_notes", user="viewer") == [(8, 9)]
    indexes = "select count(*) from pg_class where relname ~ '^order_by_note_[0-9]+$'"
    shown = f"set citus.override_table_visibility = off; {indexes}"
    assert [Database(worker, db.name).value(shown) for worker in cluster.workers] == [2, 2]
    assert db.sql("select * from payops.verify()") == []
