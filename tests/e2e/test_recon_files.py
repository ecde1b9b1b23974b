"""Which files a day takes, and what becomes of their lines."""

import hashlib
import json

import psycopg2
import pytest

from support import program
from support.books import books, day, line  # noqa: F401


def approve(db, ticket, user="finance", flag="--yes"):
    return db.run("tickets", "approve", ticket, "--reason", "seen the bank's letter", flag, user=user)


def test_the_same_file_or_none_rechecks_the_day(books):
    books.paid("P1")
    books.paid("P2", status="processing", paid_at=None, posted=False)
    path = books.file(line("P1"), line("P2"))
    assert books.reconcile(10, path)["action"] == "loaded"
    (error,) = books.db.list("errors")

    assert books.reconcile(10, path)["action"] == "rechecked"
    assert books.db.list("errors") == [error]

    books.db.sql("delete from record where id = 'P2'; update record set amount = 9 where id = 'P1'")
    books.paid("P2")
    assert books.reconcile(10)["lines"] == 2
    assert books.errors() == ["P1 ledger_mismatch -1.00", "P1 platform_amount_low 1.00"]
    assert books.db.json("tickets", "show", error["ticket"])["state"] == "closed"

    books.db.sql("update record set status = 'failed' where id = 'P2'; delete from posting where ref = 'P2'")
    books.reconcile(10)
    assert books.db.list("errors", "ref:P2") == [error], "it comes back as the same error, with the same ticket"


def test_a_matched_line_is_still_found_after_its_record_goes(books):
    books.paid("P1")
    books.load(10, line("P1"))
    assert books.stored()["line"] == 0
    books.db.sql("truncate record, posting")
    books.reconcile(10)
    assert books.errors() == ["P1 platform_missing 10.00"]
    assert len(books.db.list("lines", "ref:P1")) == 1


def test_a_line_that_several_files_hold_counts_once(books):
    for ref in ("P1", "P2", "P3", "P4"):
        books.paid(ref)
    bare = line("P2", order_no="")
    fee = {"kind": "fee", "amount": "-1.00", "currency": "CNY"}
    together = books.file(line("P1"), bare, fee), books.file(bare, line("P3"), fee)
    assert books.reconcile(10, *together)["lines"] == 4

    more = books.file(line("P1"), bare, line("P4"), line("P4"), fee, fee)
    assert "--add" in books.refusal(10, more)
    assert books.reconcile(10, "--add", more)["lines"] == 7
    fees = ["2024-03-10 channel_fee -1.00"] * 2
    assert books.errors() == [*fees, "P4 repeated_line 0.00"], "only what one file itself repeats is an error"
    assert books.reconcile(10, "--add", more)["action"] == "rechecked"


def test_a_further_file_can_make_a_matched_line_one_of_two(books):
    books.paid("P1")
    books.load(10, line("P1"))
    books.reconcile(10, "--add", books.file(line("P1", channel_ref="again")))
    assert books.errors() == ["P1 duplicate 10.00"]
    assert books.bridge(10) == {"platform": 10, "duplicate": 10, "channel": 20}


def test_a_range_is_split_by_the_channels_day(books):
    books.paid("P1", on=10, at="23:59:59")
    books.paid("P2", on=11, at="00:00")
    books.paid("P3", on=13)
    lines = [line("P1", occurred_at="2024-03-10T15:59:59Z"), line("P2", occurred_at="2024-03-10T16:00:00Z")]
    month = books.file(*lines, line("P3", occurred_at="2024-03-14 00:00:01"))
    assert "2024-03-10 to 2024-03-14" in books.refusal((10, 11), month)
    assert "has no time" in books.refusal((10, 13), books.file(line("P1")))

    books.reconcile((10, 13), month)
    assert [batch["lines"] for batch in books.db.list("batches")] == [1, 0, 1, 1]
    assert (books.errors(), books.pool(), books.stored()["line"]) == ([], [], 0)
    assert books.reconcile((10, 13), month)["action"] == "rechecked"
    assert "already loaded for bank on 2024-03-10..2024-03-13" in books.refusal((10, 14), month)


def test_the_wrong_file_is_refused(books):
    books.db.payops("channels", "add", "other", "--profile", "csv", "--zone", "UTC", user="admin")
    path = books.file(line("P1"))
    books.reconcile(10, path)
    assert "already loaded for bank on 2024-03-10" in books.refusal(11, path)
    assert "already loaded" in books.db.run("reconcile", "--channel", "other", "--date", day(10), path).stderr

    far = [line(f"P{n}", occurred_at=f"{day(20)} 09:00:00") for n in (2, 3)]
    near = [line(f"P{n}", occurred_at=f"{day(12)} 09:00:00") for n in (4, 5)]
    assert "2 of its 3 are too far" in books.refusal(12, books.file(*far, near[0]))
    books.load(12, *far, *near)

    books.reconcile(10, "--replace", books.file(), user="worker")
    assert books.reconcile(11, path)["action"] == "loaded", "a replaced file may go to its right day"


def test_an_empty_day_counts_towards_the_buffer(books):
    books.paid("P1")
    empty = books.file()
    books.reconcile(10, empty)
    books.reconcile(12, empty)
    assert (books.errors(), books.pool()) == ([], ["P1"])
    assert "no statement for 2024-03-11" in books.refusal(11)
    assert (day(11),) in books.db.sql("select date::text from payops.missing_batches", user="viewer")

    books.reconcile(11, empty)
    assert (books.errors(), books.pool()) == (["P1 channel_missing -10.00"], [])
    books.load(20, line("P1"))
    assert (books.errors(), books.bridge(10)) == ([], {"platform": 10, "other_days": -10, "channel": 0})
    assert "has not begun" in books.db.run("reconcile", "--channel", "bank", "--date", "2999-01-01", empty).stderr


@pytest.mark.parametrize("days", [10, (10, 11)])
def test_a_damaged_file_stores_nothing(books, days):
    good = [line(f"P{n}", occurred_at=f"{day(10)} 09:00:00") for n in range(3000)]
    said = books.refusal(days, books.file(*good), books.file(*good, line("P0", amount="ten")))
    assert "line 3002" in said and "ten" in said
    assert set(books.stored().values()) == {0}


def test_a_dry_run_tells_the_outcome_and_stores_nothing(books):
    books.paid("P1")
    said = books.db.payops(*books.arguments(10, "--dry-run", books.file(line("P1", "1210.50"))))
    assert "platform_amount_low" in said and "1,200.50" in said and "nothing was stored" in said
    assert set(books.stored().values()) == {0}
    assert books.db.list("audit", "action:reconcile") == []


def test_what_a_persons_replacement_would_close_waits_for_an_approver(books):
    for ref in ("P1", "P2", "P3"):
        books.paid(ref)
    books.load(10, line("P1", "9.00"), line("P2", "8.00"), line("P3"), line("P4"), line("P5"))
    books.paid("P4")
    corrected = books.file(line("P1"), line("P2"), line("P3", "11.00"), line("P4"), line("P5"))
    assert books.reconcile(10, "--replace", "--dry-run", corrected)["held"] == 2

    outcome = books.reconcile(10, "--replace", corrected, "--reason", "the bank sent it again")
    held = ["P1 platform_amount_high -1.00", "P2 platform_amount_high -2.00"]
    new = ["P3 platform_amount_low 1.00", "P5 platform_missing 10.00"]
    assert (outcome["held"], books.errors()) == (2, held + new)
    books.reconcile(10)
    books.reconcile(10, "--replace", corrected, user="worker")
    assert books.errors() == held + new, "no later run lets them go"
    ticket = books.db.json("tickets", "show", outcome["ticket"])
    assert (ticket["amount"], ticket["reason"]) == ("3.00", "the bank sent it again")
    sides = books.db.json("errors", "show", "P1")["sides"]
    assert [side["amount"] for side in sides if "since replaced" in (side["note"] or "")] == ["9.00"]

    assert approve(books.db, ticket["id"], "ops").returncode == 1
    assert approve(books.db, ticket["id"]).returncode == 0
    assert books.errors() == new
    books.db.payops("verify", user="admin")


def test_the_workers_replacement_needs_no_approver_and_the_old_revision_stays(books):
    books.paid("P1")
    books.load(10, line("P1", "9.00"))
    batch = books.reconcile(10, "--replace", books.file(line("P1")), user="worker")
    assert (batch["ticket"], books.errors()) == (None, [])
    files = books.db.json("batches", "show", batch["id"])["files"]
    assert [(f["revision"], f["state"], f["fetched"]) for f in files] == [(1, "replaced", False), (2, "current", True)]
    assert [x["amount"] for x in books.db.list("lines", f"batch:{batch['id']}")] == ["10.00"]
    (old,) = books.db.list("lines", "delivery:" + str(books.db.value("select min(id) from payops.delivery")))
    assert (old["amount"], old["replaced"]) == ("9.00", True)


def test_every_field_of_every_line_is_kept(books):
    columns = "kind order_no refund_no channel_ref status amount currency fee fee_currency"
    columns += " settled_amount settled_currency"
    rows = [
        "payment|订单 'a'\\\"{,}|||success|1200|JPY|0.35|USD|7.91|USD",
        "payment|||only-theirs|failed|0.001|KWD||||",
        "refund|P9|R1|c-R1|pending|9999999999999.99|CNY|-0.06|CNY||",
        "dispute|P9||d-1|success|-5.00|EUR|15.00|EUR||",
        "payout|||po-1|success|-100.00|CNY||||",
        "other||R7||success|0.00|CNY||||",
        f"reversal|{'x' * 255}||{'y' * 255}|success|-1.00|CNY||||",
    ]
    given = [dict(zip(columns.split(), row.split("|"))) for row in rows]
    path = books.file(*given, columns=columns.split())
    batch = books.reconcile(10, path)
    kept = sorted(books.db.list("lines", f"batch:{batch['id']}"), key=lambda x: x["line"])
    assert [{name: x[name.replace("status", "state")] or "" for name in columns.split()} for x in kept] == given
    assert {(x["file"], x["sha256"], x["loaded_by"]) for x in kept} == {
        (path.name, hashlib.sha256(path.read_bytes()).hexdigest(), "ops")
    }
    assert [books.db.json("lines", "show", x["id"]) for x in kept] == kept

    errors = books.errors()
    assert books.reconcile(10, "--add", books.file(*reversed(given), columns=columns.split()))["lines"] == len(rows)
    assert books.errors() == errors


def test_a_packed_line_is_found_by_any_of_its_numbers(books):
    refs = ["P", "P1", "P12", "P123", "P1234", "订单-ü", "R1"]
    for ref in refs:
        books.paid(ref)
    books.load(10, *map(line, refs))
    assert books.stored()["line"] == 0
    for ref in refs:
        assert [x["ref"] for x in books.db.list("lines", f"ref:{ref}", user="viewer")] == [ref]
    assert [x["ref"] for x in books.db.list("lines", "c-P12")] == ["P12"]
    assert [x["ref"] for x in books.db.list("lines", "order_no:OR1")] == ["R1"]
    assert "needs a filter" in books.db.run("lines", "list").stderr


def test_a_day_of_many_packs_is_listed_and_rechecked_whole(books):
    count = 25_000
    books.paid_many(count)
    batch = books.reconcile(10, books.many(count))
    assert books.stored()["pack"] == 512
    listed = books.db.list("lines", f"batch:{batch['id']}")
    assert sorted(x["line"] for x in listed) == list(range(2, count + 2))

    books.db.sql("update record set amount = 11 where id like 'P%00'")
    books.db.sql("update posting set amount = 11 where ref like 'P%00'")
    assert books.reconcile(10)["errors"] == count // 100
    assert books.bridge(10) == {"platform": count * 10 + 250, "platform_amount_high": -250, "channel": count * 10}


def test_a_run_is_audited_with_its_files(books):
    path = books.file(line("P1"))
    batch = books.reconcile(10, path, "--reason", "by hand")
    (row,) = books.db.list("audit", "action:reconcile")
    assert (row["actor"], row["ref"], row["reason"]) == ("ops", batch["id"], "by hand")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in json.dumps(row["after"])


def test_a_stored_profile_serves_everyone(books):
    profile = books.folder / "mybank.profile"
    profile.write_text("[profile]\nabout = Our bank\n[columns]\norder_no = Reference\namount = Sum\n")
    assert "payops_admin" in books.db.run("profiles", "add", profile).stderr
    books.db.payops("channels", "add", "bank", "--profile", profile, "--zone", "Asia/Shanghai", "--currency", "cny",
                    "--buffer-days", 1, user="admin")  # fmt: skip
    profile.write_text(profile.read_text().replace("Sum", "Total"))
    books.db.payops("profiles", "add", profile, user="admin")
    profile.unlink()

    books.paid("P1")
    books.reconcile(10, books.file({"Reference": "P1", "Total": "10"}, columns=("Reference", "Total")))
    assert (books.errors(), books.pool()) == ([], [])
    assert [(p["id"], p["about"]) for p in books.db.list("profiles")] == [("mybank", "Our bank")]
    assert "built-in" in books.db.run("profiles", "add", "csv", user="admin").stderr


def test_one_admin_alone_cannot_change_how_a_channel_in_use_is_read(books):
    def propose(*words):
        assert "ticket T-" in books.db.run(*words, user="admin").stderr
        return books.db.list("tickets", "state:in_review")[0]["id"]

    def use_mine():
        return propose("channels", "add", "bank", "--profile", "mine", "--zone", "Asia/Shanghai", "--buffer-days", 1)

    def write(column):
        profile.write_text(f"[columns]\norder_no = order_no\namount = {column}\n")
        return profile

    profile = books.folder / "mine.profile"
    books.load(10)
    books.db.payops("profiles", "add", write("amount"), user="admin")
    ticket = use_mine()
    books.db.payops("profiles", "add", write("fee"), user="admin")
    approve(books.db, ticket)
    assert books.db.json("channels", "show", "bank")["profile"] == "csv", "the approver saw another text"

    assert approve(books.db, use_mine()).returncode == 0
    assert books.db.json("channels", "show", "bank")["profile"] == "mine"
    ticket = propose("profiles", "add", write("amount"))
    assert "amount = fee" in books.db.value("select definition from payops.profiles")
    shown = approve(books.db, ticket, flag="--dry-run")
    assert "amount = fee" in shown.stdout + shown.stderr and "amount = amount" in shown.stdout + shown.stderr
    assert approve(books.db, ticket).returncode == 0
    assert "amount = amount" in books.db.value("select definition from payops.profiles")


def test_a_channel_with_batches_keeps_its_days(books):
    def add(*words):
        return books.db.run("channels", "add", "bank", "--profile", "csv", *words, user="admin")

    with pytest.raises(psycopg2.Error, match="no place called CET"):
        books.db.sql("select payops.add_channel('bank', 'csv', 'CET')", user="admin")
    assert add("--zone", "Mars/Olympus").returncode == 2
    assert add("--zone", "Europe/Paris").returncode == 0
    books.load(10)
    assert add("--zone", "Europe/Paris").returncode == 0
    assert "keeps the zone Europe/Paris" in add("--zone", "UTC").stderr
    assert "keeps the zone" in add("--zone", "Europe/Paris", "--buffer-days", 9).stderr


@pytest.mark.parametrize(
    "words", [["--date", "2024-02-30"], ["--date", "2024-03-02..2024-03-01"], ["--date", ""],
              ["--date", day(1), "--add"],
              ["--date", day(1), "--add", "--replace", "x"], ["--date", day(1), "--currency", "yuan"], []]
)  # fmt: skip
def test_wrong_usage_is_told_before_connecting(words):
    assert program.run("reconcile", "--channel", "bank", *words).returncode == 2
