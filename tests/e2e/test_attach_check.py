"""`payops db check`, and what becomes of a source that lacks its indexes."""

from contextlib import closing

import pytest

from support.attached import findings, fit, follow_advice
from support.terminal import console
from support.worker import wait_until

TABLE = """create table sale (no bigint, made timestamptz, phase text, cents bigint, gateway varchar(9), done bigint)"""
VIEW = """
    create view payops_source.orders as
    select no as id, made as created_at, phase as status, cents * 0.01 as amount, 'EUR' as currency,
        gateway as channel, to_timestamp(done) as paid_at
    from sale s"""


def source(db, *statements):
    db.sql(";".join(statements), user="installer")
    fit(db)


def broken(db, user="viewer"):
    return [(each["view"], each["column"], each["finding"]) for each in findings(db, "broken", user)]


def test_the_bundled_core_is_clean_empty_or_full(db, shared_demo):
    assert findings(db) == [] and findings(shared_demo, user="ops") == []


def test_no_source_and_no_payops(bare_db, copy_of):
    assert "db attach" in broken(bare_db)[0][2]
    assert "not installed" in copy_of().run("db", "check").stderr
    assert "no payops role" in bare_db.run("db", "check", user="stranger").stderr


def test_it_names_every_fault_of_views_that_init_cannot_take(bare_db):
    bare_db.sql(
        """create view payops_source.orders as select 1 as id, 5 as created_at, 'odd' as status, 150 / 100 as amount;
           create view payops_source.flows as select 1 as id, now() as created_at, 1.5::float8 as amount""",
        user="installer",
    )
    assert "payops db check" in bare_db.run("db", "init", "--no-core", user="installer").stderr
    assert {f"{view}.{column}" for view, column, _ in broken(bare_db, "installer") if view} == {
        "orders.created_at", "orders.amount", "orders.currency", "orders.status",
        "flows.account_id", "flows.amount", "flows.currency",
    }  # fmt: skip


def test_statuses_that_are_unmapped_or_mapped_wrongly(bare_db):
    source(
        bare_db, TABLE, VIEW, "create index on sale (phase, made)",
        """insert into sale
           select n, now(), case n when 12000 then 'rare' else 'a' end, 1 from generate_series(1, 12000) n""",
        """create view payops_source.statuses (entity, status, state) as
           values ('orders', 'a', 'failed'), ('orders', 'a', 'closed'), ('orders', 'b', 'paid')""",
    )  # fmt: skip
    said = [finding.split(",")[0].split(".")[0] for *_, finding in broken(bare_db)]
    assert said == ['"a" is mapped more than once', '"paid" is no state of orders', '"rare" is unmapped']


def test_a_mapping_that_changed_since_init(bare_db):
    mapping = "create table payops_source.statuses as select 'orders' as entity, 'a' as status, 'failed' as state"
    source(bare_db, TABLE, VIEW, mapping)
    assert broken(bare_db) == []
    bare_db.sql("update payops_source.statuses set state = 'succeeded'")
    assert "db init" in broken(bare_db)[0][2]
    fit(bare_db)
    assert broken(bare_db) == []


def test_the_advice_is_on_the_table_and_each_piece_is_needed(bare_db):
    source(bare_db, TABLE, VIEW)
    keys = ["made, no", "phase, made, no", "gateway, made, no", "no"]
    keys.append("gateway, (to_timestamp((done)::double precision))")
    advice = [f"CREATE INDEX CONCURRENTLY ON public.sale ({each});" for each in keys]
    assert [each["fix"] for each in findings(bare_db, "slow")] == advice
    follow_advice(bare_db)
    indexes = bare_db.sql(
        "select indexrelid::regclass::text as name from pg_index where indrelid = 'sale'::regclass order by indexrelid"
    )
    for (index,), statement in zip(indexes, advice, strict=True):
        bare_db.sql(f"drop index {index}")
        assert [each["fix"] for each in findings(bare_db, "slow")] == [statement]
        bare_db.sql(statement)


@pytest.mark.parametrize(
    "statements, expected",
    [
        (
            [TABLE + " partition by hash (no)", VIEW]
            + [f"create table part{n} partition of sale for values with (modulus 2, remainder {n})" for n in (0, 1)],
            "public.part1 (made, no)",
        ),
        ([TABLE, "create unique index on sale (no)", VIEW.replace("no as id", "no::text as id")], "text_pattern_ops"),
        (
            [TABLE, "create table shop (code int primary key, name text)"]
            + [VIEW.replace("from sale s", ", name from sale s left join shop on code = cents")],
            "public.sale (phase, made, no)",
        ),
        ([TABLE, "create index on sale (made) where cents > 5", VIEW], "public.sale (made, no)"),
    ],
    ids=["partitions", "cast", "join", "partial"],
)
def test_advice_through_other_views(bare_db, statements, expected):
    source(bare_db, *statements)
    assert expected in bare_db.payops("db", "check")
    follow_advice(bare_db)


def test_a_view_that_hides_its_indexes(bare_db):
    source(bare_db, TABLE, VIEW)
    follow_advice(bare_db)
    bare_db.sql("alter view payops_source.orders set (security_barrier)")
    slow = findings(bare_db, "slow")
    assert slow and all("security_barrier" in each["finding"] and not each["fix"] for each in slow)


def test_a_slow_source_has_a_time_limit_and_never_freezes_the_console(bare_db):
    limit = VIEW.replace("from sale", ", current_setting('statement_timeout') as payer_name from sale")
    source(bare_db, TABLE, limit, "insert into sale values (7, now(), 'failed', 1)")
    assert bare_db.json("orders", "list")[0]["payer_name"] == bare_db.json("orders", "show", "7")["payer_name"] == "30s"
    holder = bare_db.connect(autocommit=False)
    with closing(holder), console(bare_db, "orders", size=(200, 24), hurried=True) as t:
        t.wait_for("30s")
        holder.cursor().execute("lock sale")
        t.send(":orders state:failed\r").wait_for("Ctrl-C cancels")
        waiting = "from pg_locks where relation = 'sale'::regclass and not granted"
        wait_until(lambda: bare_db.sql(f"select pid {waiting}"))
        t.send("?").wait_for("Keys").send("q").wait_gone("Keys")
        # The server ends a query for a cancel as it does for the time limit.
        cancel = f"select pg_cancel_backend(pid) {waiting}"
        t.wait_until(lambda: not bare_db.sql(cancel) and "payops db check" in t.text(), "no advice was given")
