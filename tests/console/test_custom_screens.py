"""A view in payops_custom is a screen."""

import csv
import io

import pytest

from support.terminal import ENTER, ESC, TAB

BIG = "select id, created_at, amount, currency, id as order_id from payops_source.orders where amount > 14"


def create(db, name, query, to="payops_viewer", kind="view"):
    db.sql(f"create {kind} payops_custom.{name} as {query}", user="installer")
    if to:
        db.sql(f"grant select on payops_custom.{name} to {to}", user="installer")


def test_list_filter_detail_link_and_export(shop):
    create(shop.db, "big_orders", BIG)
    shop.db.sql("comment on view payops_custom.big_orders is 'Above fourteen'")
    assert shop.db.json("custom") == [{"screen": "custom.big_orders", "about": "Above fourteen"}]
    assert "Above fourteen" in shop.db.payops("big_orders", "--help")
    assert shop.db.json("big_orders", "show", "2000")["amount"] == "128.00"
    with shop.console() as t:
        t.send("?G").wait_for("custom.big_orders", "Above fourteen").send(ESC).wait_gone("Above fourteen")
        t.send(":big", TAB, ENTER).wait_for("Big orders", "51 rows", "128.00 CNY")
        t.send("/amo", TAB, ">100", ENTER).wait_for("1 row ")
        t.send("e").wait_for("custom_big_orders-").send(ESC).wait_gone("custom_big_orders-")
        t.send(ENTER).wait_for("Order id").send(ENTER).wait_for("Story")


def test_a_view_without_an_id_keeps_its_order_and_pages(shop):
    create(shop.db, "report", "select n / 2 as half, null as note from generate_series(1, 1000) n order by n desc")
    assert [row["half"] for row in shop.db.list("report")] == [n // 2 for n in range(1000, 0, -1)]
    with shop.console("report", "half<500") as t:
        t.wait_for("ROW", "499").send("G").wait_until(lambda: t.chosen() == "1,000", "it never reached the end")
        t.send(ENTER).wait_for("Row 1000", "Half")


@pytest.mark.parametrize("id", ["n % 3", "nullif(n % 2, 0)", "to_jsonb(n)"])
def test_an_export_has_every_row_whatever_the_id(shop, id):
    create(shop.db, "many", f"select {id} as id, n from generate_series(1, 10000) n", kind="materialized view")
    rows = csv.DictReader(io.StringIO(shop.db.payops("many", "list", "--limit", "0", "--format", "csv")))
    assert sorted(int(row["n"]) for row in rows) == list(range(1, 10001))
    audited = shop.db.sql("select screen, after ->> 'rows' from payops.audit where action = 'export'")
    assert audited == [("custom.many", "10000")]


def test_any_type_and_any_name(shop):
    create(shop.db, '''"Odd ""名"" view;\x1b[2J"''', """select
        1.50 as "Net Total", 2.5::float8 as "net-total", 'NaN'::numeric as nan,
        '{1,2}'::int[] as "1st", interval '90 minutes' as "等待", point(1, 2) as "key 0", '{"a": 1}'::json as "?",
        true as sort, 'PAID'::shop.phase as status, timestamp '2026-12-31 09:00' as at, 5::numeric as fee,
        'jpy' as fee_currency, '6222020200112233445' as card_no, '=1\x1b[2J' as differs""")  # fmt: skip
    name = "custom.odd_名_view_2j"
    assert shop.db.list(name, "等待:01:30:00", "_1st:*2}", "net_total>1", "sort_2:yes", "status:PAID") == [{
        "id": 1, "net_total": "1.50", "net_total_2": "2.5", "nan": "NaN", "_1st": "{1,2}", "等待": "01:30:00",
        "key_0": "(1,2)", "_": {"a": 1}, "sort_2": True, "status": "PAID", "at": "2026-12-31T08:00:00+08:00",
        "fee": "5", "fee_currency": "JPY", "card_no": "**** 3445", "differs_2": "=1\x1b[2J",
    }]  # fmt: skip
    for command in [name, "list"], [name, "show", "1"], [name, "--help"], ["custom"]:
        assert "\x1b" not in shop.db.payops(*command)
    shop.db.payops(name, "list", "--output", shop.files / "odd.xlsx")
    with shop.console(name) as t:
        t.wait_for('Odd "名" view;\\e[2J', "1 row").send(ENTER).wait_for("Net Total", "5 JPY", "=1\\e[2J")


def test_our_names_win_and_the_prefix_always_works(shop):
    for name in "orders", "verify", "quit", '"Orders"':
        create(shop.db, name, f"select '{name}' as id")
    assert len(shop.db.list("orders")) == 451
    found = [shop.db.list(f"custom.{name}")[0]["id"] for name in ("orders", "verify", "orders_2")]
    assert found == ["orders", "verify", '"Orders"']
    with shop.console() as t:
        t.go("custom.quit", "Home › Quit", "1 row").send(":quit", ENTER)
        assert t.wait_for_exit() == 0


def test_only_those_with_a_grant_see_it(shop):
    create(shop.db, "secret", BIG, to="payops_approver")
    assert shop.db.json("custom") == [] and len(shop.db.list("secret", user="finance")) == 51
    done = shop.db.run("secret", "list")
    assert done.returncode == 1 and "grant select on payops_custom.secret" in done.stderr
    assert "Did you mean secret?" in shop.db.run("secrt", "list", user="finance").stderr
    assert "could not be looked up" in shop.db.run("secret", "list", user="stranger").stderr
    assert shop.db.value("select has_schema_privilege('admin', 'payops_custom', 'create')") is False
    with shop.console() as t:
        t.send(":secret", ENTER).wait_for("You may not read custom.secret").send(ESC).wait_gone("may not")
        t.go("login finance", "finance@").go("secret", "51 rows")


def test_an_upgrade_keeps_it_and_a_broken_view_harms_nothing_else(shop):
    create(shop.db, "big_orders", BIG)
    create(shop.db, "private", "select id from payops.errors", to=None)
    create(shop.db, "broken", "select 1 / (n - 1) as x from generate_series(1, 2) n")
    create(shop.db, "bare", "select")
    shop.db.payops("db", "init", "--no-core", user="installer")
    assert [row["screen"] for row in shop.db.json("custom")] == ["custom.big_orders", "custom.broken"]
    assert "division by zero" in shop.db.run("broken", "list").stderr
    with shop.console() as t:
        t.go("broken", "division by zero").go("big_orders", "51 rows")
        shop.db.sql("drop view payops_custom.big_orders")
        t.send("r").wait_for("does not exist").go("orders", "▸")


def test_json_shows_its_decimals_and_strings_as_they_are(bare_db):
    bare_db.sql("""create view payops_custom.facts as
        select 1 as id, '{"fee": 4.19, "none": "", "note": "null", "parts": [0.1]}'::jsonb as facts;
        grant select on payops_custom.facts to payops_viewer""")
    assert "fee: 4.19, note: null, parts: [0.1]\n" in bare_db.payops("custom.facts", "show", "1")
