"""`payops db attach`, `db remove`, and the guide."""

import os
import re
import subprocess
from decimal import Decimal

import pytest

from support import program
from support.attached import apply, attach, draft, dump, findings, fit, psql
from support.postgres import PROGRAMS
from support.terminal import ENTER, Terminal

SALES = """
    create table sale (no bigint primary key, status text, total bigint, currency text, created timestamp,
        paid_ms bigint, card_number text, api_secret text);
    insert into sale values
        (1, 'succeeded', 1234, 'usd', '2024-03-10 12:00', 1710072000500, '4111111111111111', 'sk_1'),
        (2, 'succeeded', 1234, 'JPY', '2024-03-10 12:00', 0, null, null);
"""
ANSWERS = {"--amounts": "minor", "--zone": "Asia/Tokyo", "--epoch": "ms", "--states": "succeeded=succeeded"}


def answers(without=None):
    return ["--orders", "sale", *(word for pair in ANSWERS.items() if pair[0] != without for word in pair)]


@pytest.fixture
def sales(bare_db):
    bare_db.sql(SALES, user="installer")
    return bare_db


def test_the_guide(copy_of, bare_template, tmp_path):
    db, page = copy_of(), (program.ROOT / "docs/attach.md").read_text()
    db.sql(*re.findall("```sql\n(.*?)```", page, re.S), user="installer")
    (tmp_path / "payops").symlink_to(program.PAYOPS)
    env = db.env("installer") | {"PATH": f"{tmp_path}:{PROGRAMS}:{os.environ['PATH']}"}
    script = "".join(re.findall("```sh\n(.*?)```", page, re.S))
    done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert [(each["ref"], each["type"]) for each in db.list("errors")] == [("1003", "status_mismatch")]
    assert (db.list("pool"), len(db.list("tickets")), findings(db)) == ([], 1, [])
    assert db.json("home", "show") and [each["ref"] for each in db.list("stuck")] == ["1003"]


def test_a_draft_needs_no_installation_changes_nothing_and_shows_no_secret(copy_of, bare_template):
    db = copy_of()
    db.sql(SALES, user="installer")
    before = dump(db)
    assert not re.search("card|secret|4111|sk_1", draft(db, *answers(), "--read-only"))
    assert dump(db) == before


@pytest.mark.parametrize("unanswered", ANSWERS)
def test_a_draft_with_a_dangerous_guess_left_does_nothing(sales, unanswered):
    done = sales.run("db", "attach", *answers(unanswered), user="installer")
    assert "Blanks to fill in: 1." in done.stderr
    assert "syntax error" in psql(sales, "\\set ON_ERROR_ROLLBACK on\nbegin;\n" + done.stdout + "commit;").stderr
    assert sales.sql("select to_regclass('payops_source.orders'), payops.setting('source_zone')") == [(None, "UTC")]


def test_minor_units_follow_each_currency_even_one_that_comes_later(sales):
    attach(sales, *answers())
    sales.sql("insert into sale (no, total, currency) values (3, 1234, 'bhd'), (4, 1234, 'BTC')")
    found = sales.sql("select amount, extract(epoch from paid_at) from payops_source.orders order by id", user="viewer")
    assert found == [(Decimal("12.34"), Decimal("1710072000.5")), (1234, None), (Decimal("1.234"), None), (None, None)]
    assert sales.value("select payops.setting('source_zone')") == "Asia/Tokyo"


@pytest.mark.parametrize(
    "view, columns, blank",
    [
        ("orders", "amount bigint, total bigint", "amount"),
        ("orders", "price bigint, refund_amount bigint", "amount"),
        ("refunds", "order_id int, total_fee bigint", "amount"),
        ("orders", "amount real", "amount"),
        ("orders", "amount bigint, fee numeric(10, 2)", "fee"),
        ("orders", "amount bigint, order_no text", "id"),
        ("flows", "amount bigint, account_id int", "amount"),
    ],
)
def test_what_no_option_settles_stays_blank(bare_db, view, columns, blank):
    bare_db.sql(f"create table t (id int, created_at timestamptz, {columns})", user="installer")
    text = draft(bare_db, f"--{view}", "t", "--amounts", "hundredths", "--currency", "EUR")
    assert set(re.findall(r"\?\?\? as (\w+)", text)) - {"status"} == {blank}


def test_statuses_come_from_the_catalogue_and_a_bounded_sample(bare_db):
    bare_db.sql(
        """create type phase as enum ('NEW', 'PAID');
           create table a (status phase);
           create table b (status smallint check (status in (-1, 7)));
           create table c (status varchar(9) check (status in ('it''s', 'a, 1')));
           create table d (status char(8)); insert into d values ('gone'), ('gone'); analyze d; delete from d;
           create view endless as select (generate_series(1, 1e15::bigint) % 2) as status;
           create table free as select 'note ' || n as status from generate_series(1, 100) n""",
        user="installer",
    )
    expected = {"a": ["NEW", "PAID"], "b": ["-1", "7"], "c": ["a, 1", "it''s"], "d": ["gone"], "endless": ["0", "1"]}
    for table, values in (expected | {"free": []}).items():
        assert re.findall(r"\('orders', '(.*)', \?\?\?\)", draft(bare_db, "--orders", table)) == values


def test_odd_names_and_values_stay_data(bare_db):
    table, key = '"a.b"."x"";\n$adapter$ \x1b[2J --"', '"k\n\\ :v ???"'
    values = ["'); drop table t; --", "$adapter$\n\\echo hi", "已付\u202e"]
    bare_db.sql(
        f'''create schema "a.b"; create table {table} ({key} text primary key, "Status" text, "Amount" numeric,
            "createdAt" timestamptz); insert into {table} select s, s, 1, now() from unnest(%s) s''',
        values,
        user="installer",
    )
    states = ",".join(f"{value}=succeeded" for value in values)
    options = ("--orders", table, "--amounts", "major", "--currency", "EUR", "--channel", "o'x", "--states", states)
    assert not re.search("[\x1b\u202e?]", draft(bare_db, *options))
    attach(bare_db, *options)
    advice = bare_db.payops("db", "check")
    assert "CREATE INDEX" in advice and "\x1b" not in advice
    apply(bare_db, advice)
    assert findings(bare_db, "slow") == []
    assert sorted(bare_db.sql("select id, state from payops.orders_by_id(%s)", values)) == [
        (value, "succeeded") for value in sorted(values)
    ]


@pytest.mark.parametrize(
    "words, status, said",
    [
        ("", 2, "--orders"),
        ("--orders nope", 1, "no table nope"),
        ("--orders sale --amounts cents", 2, "major, minor, hundredths"),
        ("--orders sale --states a=paid", 2, "no state of orders"),
        ("--orders sale --states a=failed,a=closed", 2, "each status once"),
        ("--orders sale --refunds sale --states 2=failed", 2, "orders.PAID=succeeded"),
    ],
)
def test_bad_requests(sales, words, status, said):
    done = sales.run("db", "attach", *words.split(), user="installer")
    assert (done.returncode, done.stdout) == (status, "") and said in done.stderr


def test_removal_asks_and_leaves_the_database_as_it_was(copy_of, bare_template):
    db = copy_of()
    db.sql(SALES, user="installer")
    before = dump(db)
    fit(db)
    attach(db, *answers())
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", user="admin")
    db.sql("create table payops.notes (); create view payops_custom.mine as select 1 as id")
    installed = dump(db)
    for words, user in (((), "installer"), (("--confirm", "other"), "installer"), (("--confirm", db.name), "admin")):
        assert db.run("db", "remove", *words, user=user).returncode == 1
    assert dump(db) == installed
    with Terminal("db", "remove", env=db.env("installer"), size=(120, 24)) as t:
        t.wait_for("audit trail (rows: 1)", "payops_source.orders", "payops.notes", "payops_custom.mine", "to go on")
        t.send(db.name, ENTER).wait_for("payops is removed")
        t.wait_for_exit()
    assert dump(db) == before


@pytest.mark.parametrize(
    "theirs, named",
    [
        ("create view report as select id from payops_source.orders", "view public.report"),
        ("alter table sale add kept payops.source_orders", "column kept of table public.sale"),
        ("alter table sale alter created set default pay_base.now()", "column created of table public.sale"),
        ("alter table sale add code text references pay_base.currency", "constraint sale_code_fkey"),
    ],
)
def test_removal_takes_nothing_from_outside_its_schemas(sales, theirs, named):
    attach(sales, *answers())
    sales.sql(theirs)
    done = sales.run("db", "remove", "--confirm", sales.name, user="installer")
    assert done.returncode == 1 and named in done.stderr
    assert len(sales.list("orders")) == 2


def test_removal_spares_the_bundled_core(db):
    assert "bundled core" in db.run("db", "remove", "--confirm", db.name, user="installer").stderr
    assert db.list("orders") == []
