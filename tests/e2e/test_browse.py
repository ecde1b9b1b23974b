"""`list` and `show`: filters, paging, formats, and the command line's own manners."""

import csv
import io
import json
from decimal import Decimal

import pytest

from support import program
from support.attached import SHOP


@pytest.fixture(scope="module")
def shop(server, bare_template):
    db = server.create(bare_template)
    db.sql(SHOP, user="installer")
    db.sql("""update payops.setting set value = 'Asia/Tokyo' where name = 'source_zone';
              update payops.setting set value = 'America/New_York' where name = 'display_zone';
              insert into shop.sale (no, made, phase, cents, gateway, note) values
                  (1, '2025-03-09 13:59:59', 'NEW', 100, 'card', 'Ann Lee'),
                  (2, '2025-03-09 14:00:00', 'DECLINED', 250, 'card', '=1+2'),
                  (3, '2025-03-10 12:59:59', 'LIMBO', -300, 'card', 'a,"b" 100%'),
                  (4, '2025-03-10 13:00:00', 'DECLINED', 123456789, 'card', null)""")
    db.payops("db", "init", "--no-core", user="installer")
    yield db
    db.drop()


@pytest.mark.parametrize(
    "words, found",
    [
        (["state:failed"], [4, 2]),
        (["state:failed,pending,failed"], [4, 2, 1]),
        (["state:closed"], []),
        (["-state:failed"], [3, 1]),
        (["status:LIMBO"], [3]),
        (["status:NO_SUCH_LABEL"], []),
        (["amount>=2.5", "amount<1234567.89"], [2]),
        (["amount:1..2.50"], [2, 1]),
        (["amount<0"], [3]),
        (["currency:CNY", "3", "1"], [3, 1]),
        (["id:abc,2,99999999999999999999"], [2]),
        (["payer:99999999999"], []),
        (["payer_name:Ann Lee"], [1]),
        (['payer_name:"a,""b"" 100%"'], [3]),
        (["payer_name:ann*"], [1]),
        (["payer_name:*%"], [3]),
        (["-payer_name:Ann Lee"], [4, 3, 2]),
        (["payer_name:x'; drop table shop.sale; --"], []),
        (["state:failed amount<3"], [2]),
        (["sort:created"], [1, 2, 3, 4]),
        (["state:failed,pending sort:id"], [1, 2, 4]),
        (["sort:id", "sort:-id"], [4, 3, 2, 1]),
        # New York's 9 March has 23 hours, and the source's clock is Tokyo's.
        (["created:2025-03-09"], [3, 2]),
        (["created>2025-03-09"], [4]),
        (["created<=2025-03-08"], [1]),
        (["created:2025-03-08..2025-03-09"], [3, 2, 1]),
        (["created:2025-03-09T23:59"], [3]),
        (["age>30d"], [4, 3, 2, 1]),
        (["age<30d"], []),
    ],
    ids=str,
)
def test_filters(shop, words, found):
    assert [int(row["id"]) for row in shop.list("orders", "channel:card", *words)] == found


@pytest.mark.parametrize(
    "words, message",
    [
        (["orders", "list", "chanel:x"], "Did you mean channel?"),
        (["orders", "list", "state:faild"], "Did you mean failed?"),
        (["orders", "list", "amount:1,280.00"], "without commas"),
        (["orders", "list", "amount>ten"], "not an amount"),
        (["orders", "list", "created:03/04/2026"], "not a time"),
        (["orders", "list", "age>soon"], "not an age"),
        (["orders", "list", "channel:"], "lacks a value"),
        (["orders", "list", 'channel:"x'], "never closed"),
        (["orders", "list", "x" * 4001], "at most 4000"),
        (["orders", "list", "--limit", "-1"], "whole number"),
        (["orders", "list", "--limt", "1"], "Did you mean --limit?"),
        (["orders", "list", "--yes"], "no option --yes"),
        (["orders", "list", "--format", "yaml"], "no format"),
        (["orders", "show"], "Name one record"),
        (["odrers"], "Did you mean orders?"),
        (["accounts", "freeze", "1"], "--reason"),
        (["accounts", "freeze", "--reason", "r"], "Name the records"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_wrong_usage_exits_2_and_says_what_to_do(shop, words, message):
    done = shop.run(*words)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_json_has_the_contracts_shapes(shop):
    row = json.loads(shop.payops("--format", "json", "orders", "--limit", "1", "list", "4"))[0]
    assert row | {"id": "4", "state": "failed", "amount": "1234567.89", "currency": "CNY", "payer_name": None} == row
    assert row["created_at"] == "2025-03-10T00:00:00-04:00"
    assert shop.json("orders", "show", "3")["state"] == "LIMBO"


def test_csv_keeps_text_text_and_numbers_numbers(shop):
    rows = csv.DictReader(io.StringIO(shop.payops("orders", "list", "2", "3", "--format", "csv")))
    assert [(row["payer_name"], row["amount"]) for row in rows] == [('a,"b" 100%', "-3.00"), ("'=1+2", "2.50")]


def test_a_list_longer_than_a_page_has_every_row_once(copy_of, shop):
    db = copy_of(shop)
    db.sql("""insert into shop.sale (made, phase, cents)
              select '2024-01-01'::timestamp + n / 7 * interval '1 microsecond', (enum_range(null::shop.phase))[n % 2 + 1], n
              from generate_series(1, 11000) n""")
    wanted = [str(no) for no, in db.sql("select no from shop.sale where phase in ('NEW', 'SENT') order by made desc, no desc")]
    assert [row["id"] for row in db.list("orders", "state:pending,processing")] == wanted


def test_a_list_says_when_it_stops_at_the_default_limit(shop):
    done = shop.run("orders", "list")
    assert done.stdout.count("\n") == 51 and "--limit 0" in done.stderr


def test_a_missing_record(shop):
    for id in "77", "not a number":
        done = shop.run("orders", "show", id)
        assert done.returncode == 1 and f"no {id} among the orders" in done.stderr


def test_every_screen_lists_and_shows(shared_demo):
    screens = [path.stem for path in (program.ROOT / "screens").glob("*.c")]
    for screen in screens:
        assert screen in program.output("--help") and ("Fields" in program.output(screen, "--help")) == (screen != "home")
        batch = ["batch:" + shared_demo.list("batches")[0]["id"]] if screen == "lines" else []
        batch = ["account:" + shared_demo.list("accounts", "kind:merchant")[0]["id"]] if screen == "bills" else batch
        for row in shared_demo.json(screen, "list", *batch, "--limit", "1", user="viewer"):
            if screen != "home":
                assert shared_demo.json(screen, "show", row["id"], user="viewer")["id"] == row["id"]


def test_a_story_has_every_part_in_order(shared_demo):
    (hold,) = [r for r in shared_demo.list("reservations", "state:confirmed") if r["order_id"]][-1:]
    order = shared_demo.json("orders", "show", hold["order_id"])
    story = order["story"]
    assert {"order", "reservation", "flow", "channel", "message"} <= {line["subject"] for line in story}
    assert [line["at"] for line in story] == sorted(line["at"] for line in story)
    assert Decimal(order["amount"]) == Decimal(order["charged"]) + Decimal(hold["amount"])

    ticket = shared_demo.list("tickets", "state:adjusted", "type:fee_mismatch", "resolution:book_fee")[0]
    events = [line["event"] for line in shared_demo.json("orders", "show", ticket["ref"])["story"]]
    assert any("fee_mismatch" in event for event in events) and any("approve by finance" in event for event in events)
    assert "Fee expense" in " ".join(events[-3:])


def test_without_yes_or_a_terminal_nothing_is_done(demo):
    account = demo.list("accounts", "kind:wallet", "state:active")[0]["id"]
    freeze = ("accounts", "freeze", account, "--reason", "a test")
    assert "frozen" in demo.payops(*freeze, "--dry-run")
    for flags, message in ((), "Add --yes"), (("--yes", "--read-only"), "read-only"):
        done = demo.run(*freeze, *flags)
        assert done.returncode == 1 and message in done.stderr
    assert demo.json("accounts", "show", account)["state"] == "active"
