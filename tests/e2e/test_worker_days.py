"""The daily jobs: when a day is due, what counts as whole, and what is done once."""

import hashlib

import pytest

from support.bank import at, bank, bank_template  # noqa: F401
from support.books import day, line
from support.stores import web
from support.worker import once


def test_a_day_is_due_at_its_time_in_the_channels_zone_and_is_loaded_once(bank):
    bank.publish(10, line("P1"))
    schedule = {"at": "T+2 09:30", "since": day(10)}
    assert bank.work(now=at(12, "09:29"), **schedule) == "" and bank.loaded() == []
    assert 50 < bank.db.value("select extract(epoch from next_at - last_run_at) from payops.jobs") < 90
    assert "loaded" in bank.work(now=at(12, "09:30"), **schedule)
    assert bank.work(now=at(12, "09:31"), **schedule) == ""
    assert bank.loaded() == [(10, 1, True)] and bank.books.stored()["run"] == 1


def test_missed_days_are_caught_up_around_a_missing_and_a_damaged_one(bank):
    bank.books.load(8, line("P8"))
    for number in 9, 12, 13:
        bank.publish(number, line(f"P{number}"))
    bank.publish(11, line("P11", "ten"))
    assert "2024-03-10: The file is not there yet. Other days that failed: 1." in bank.work(now=at(14), status=1)
    assert [number for number, *_ in bank.loaded()] == [8, 9, 12, 13]
    days = bank.db.json("jobs", "show", "statements:bank")
    assert days["state"] == "failing" and bank.overdue(at(14)) == [10, 11]
    bank.publish(10, line("P10"))
    bank.publish(11, line("P11"))
    bank.work(now=at(14))
    assert len(bank.loaded()) == 6 and bank.overdue(at(14)) == []
    assert len(bank.archived()) == 6, "the damaged file is kept too"


def test_catching_up_has_a_limit_and_an_unreachable_server_is_tried_once(bank):
    with web(bank.folder) as server:
        bank.work(server.url, since=day(1), catch_up=3, status=1)
    assert server.requests == [f"/{day(number)}.csv" for number in (8, 9, 10)]
    assert "Other days" not in bank.work(server.url, since=day(1), catch_up=3, status=1)


def test_a_missing_statement_is_overdue_after_a_while_even_with_no_worker(bank):
    assert "not there yet" in bank.work(now=at(11, "12:00"), overdue_after="2h")
    assert [bank.overdue(now) for now in (at(11, "13:59"), at(11, "14:00"), at(12, "14:00"))] == [[], [10], [10, 11]]
    bank.books.load(10)
    assert bank.overdue(at(12, "14:00")) == [11]
    bank.db.payops("jobs", "remove", "statements:bank", "--reason", "left the bank", "--yes", user="oncall")
    assert bank.overdue(at(12, "14:00")) == []


def test_the_channels_file_replaces_a_persons_but_not_their_later_correction(bank):
    bank.books.load(10, line("P1"), line("P2"))
    assert bank.work() == "" and bank.loaded() == [(10, 2, False)]
    bank.publish(10, line("P1"))
    assert "replaced" in bank.work() and bank.loaded() == [(10, 1, True)]
    bank.books.reconcile(10, "--replace", bank.books.file(line("P1"), line("P3"), line("P4")))
    assert bank.work() == "" and bank.loaded() == [(10, 3, False)]


def test_a_day_that_a_person_loads_during_the_download_still_becomes_evidence(bank):
    file = bank.publish(10, line("P1"))
    with web(bank.folder, lambda _: bank.books.reconcile(10, file) and None) as server:
        bank.work(server.url)
    bank.work()
    assert bank.loaded() == [(10, 1, True)]


def test_yesterdays_lines_in_other_bytes_are_not_todays_statement(bank):
    yesterday = bank.publish(9, line("P1"), line("P2"))
    (bank.folder / f"{day(10)}.csv").write_bytes(yesterday.read_bytes().replace(b"\r\n", b"\n"))
    assert "same lines as that of 2024-03-09" in bank.work(since=day(9), status=1)
    assert bank.loaded() == [(9, 2, True)]
    bank.publish(10, line("P3"), line("P4"))
    bank.work(since=day(9))
    assert bank.loaded() == [(9, 2, True), (10, 2, True)]


def test_a_file_that_grows_is_not_loaded_until_it_has_settled(bank):
    def grow(_):
        bank.publish(10, *(line(f"P{n}") for n in range(min(len(server.requests), 3))))

    with web(bank.folder, grow) as server:
        assert "still being written" in bank.work(server.url, settle="10ms", status=1)
        assert bank.loaded() == [] and bank.archived() == []
        bank.work(server.url, settle="10ms")
    assert bank.loaded() == [(10, 3, True)]


def test_a_day_waits_for_its_marker_its_checksums_and_all_its_parts(bank):
    base, marker = f"file://{bank.folder}", bank.folder / "2024-03-10.ok"
    keys = {"url": base + "/{part}-{date}.csv", "parts": "pay, back", "done_url": base + "/{date}.ok", "settle": None}
    files = [bank.publish(10, line("P1"), name="pay-2024-03-10.csv")]
    assert "not there yet" in bank.work(status=1, **keys)
    marker.write_text("")
    assert "not there yet" in bank.work(status=1, **keys)
    files.append(bank.publish(10, line("R1"), line("R2"), name="back-2024-03-10.csv"))
    marker.write_text("".join(f"{hashlib.sha256(f.read_bytes()).hexdigest().upper()}  {f.name}\n" for f in files))
    bank.publish(10, line("R1"), name=files[1].name)
    assert "not the one in its marker" in bank.work(status=1, **keys) and bank.loaded() == []
    bank.publish(10, line("R1"), line("R2"), name=files[1].name)
    bank.work(**keys)
    assert bank.loaded() == [(10, 3, True)]


def test_nothing_is_loaded_that_cannot_be_archived_or_has_no_channel(bank):
    bank.publish(10, line("P1"))
    bank.archive.write_text("a file in the folder's place")
    assert "Cannot use the archive" in bank.work(status=1) and bank.loaded() == []
    done = once(bank.db, bank.config().replace(" bank]", " tank]"), "--job", "statements")
    assert done.returncode == 1 and "There is no channel tank" in done.stderr


def test_a_batch_is_rechecked_once_when_its_buffer_window_ends(bank):
    def recheck(now):
        done = once(bank.db, "", "--job", "rechecks", now=now)
        assert done.returncode == 0, done.stderr
        return done.stderr

    bank.publish(10, line("P1"))
    bank.work()
    bank.books.paid("P1")
    assert recheck(at(11, "23:59")) == "" and bank.books.errors() == ["P1 platform_missing 10.00"]
    assert "Batches rechecked: 1. Errors opened 0, closed 1." in recheck(at(12, "00:00"))
    assert recheck(at(12, "00:10")) == "" and bank.books.errors() == []


def test_a_recheck_neither_makes_evidence_nor_lets_a_persons_replacement_past_its_approver(bank):
    bank.books.load(10, line("P1"))
    assert bank.books.reconcile(10, "--replace", bank.books.file())["held"] == 1
    bank.db.sql("update payops.run set run_at = %s", at(11))
    assert "closed 0" in once(bank.db, "", "--job", "rechecks", now=at(12)).stderr
    assert bank.books.errors() == ["P1 platform_missing 10.00"] and bank.loaded() == [(10, 0, False)]


def test_a_bill_holds_the_days_paid_records_is_audited_and_is_sent_once(bank):
    books = bank.books
    books.paid('P,"1', "12.5", at="00:00", fee="0.1")
    books.paid("R1", "3", at="23:59:59")
    books.paid("P2", on=11, at="00:00")
    books.paid("P3", status="failed", posted=False)
    books.paid("P4", channel="other")
    with web(bank.folder, lambda h: h.reply(503)) as server:
        assert "status 503" in bank.work(server.url, "bills", status=1)
        server.answer = lambda h: False
        bank.work(server.url, "bills")
        assert bank.work(server.url, "bills") == "" and len(server.requests) == 2
    bill = bank.folder / "2024-03-10.csv"
    assert bill.read_text().splitlines() == [
        "kind,order_no,refund_no,channel_ref,amount,currency,fee,fee_currency,occurred_at",
        'payment,"P,""1",,"c-P,""1",12.50,CNY,0.10,CNY,2024-03-09T16:00:00Z',
        "refund,OR1,R1,c-R1,3.00,CNY,,,2024-03-10T15:59:59Z",
    ]
    exports = bank.db.sql("select actor, after from payops.audit where action = 'export'")
    assert exports == [("worker", {"filter": "channel:bank date:2024-03-10", "rows": 2})]
    assert books.reconcile(10, bill)["errors"] == 0


def test_balances_are_checked_daily_against_the_ledger_and_a_channels_report(db, tmp_path):
    db.sql("select payops.add_channel('bank', 'csv', 'UTC', 'CNY', 1)", user="admin")
    (tmp_path / "2024-03-10.csv").write_text("kind,account,ref,amount\nbalance,A1,,5.00\n")
    config = f"""
        [worker]
        archive = {tmp_path}
        [balances]
        since = 2024-03-09
        [balances bank]
        url = file://{tmp_path}/{{date}}.csv
        settle = 0s
    """
    logs = [once(db, config, "--job", "balances", now="2024-03-11T13:00Z").stderr for _ in range(2)]
    assert "balances: 2024-03-09 checked: accounts 0, errors 0. 2024-03-10 checked" in logs[0]
    assert "balances:bank: 2024-03-10 checked: accounts 1, errors 1." in logs[0] and logs[1] == ""
    assert [(error["ref"], error["type"]) for error in db.list("errors")] == [("A1", "balance_mismatch")]


@pytest.mark.parametrize("by_hand", ["0.00", "5.00"])
def test_a_persons_report_does_not_keep_the_channels_from_being_fetched(db, tmp_path, by_hand):
    def load(balance, *flags):
        (tmp_path / "own.csv").write_text(f"kind,account,ref,amount\nbalance,A1,,{balance}\n")
        db.payops("balances", "check", "--date", "2024-03-10", "--channel", "bank", *flags, tmp_path / "own.csv")

    def work():
        config = f"[worker]\narchive = {tmp_path}\n[balances bank]\nurl = file://{tmp_path}/{{date}}.csv\nsettle = 0s"
        return once(db, config, "--job", "balances:bank", now="2024-03-11T13:00Z").stderr

    db.sql("select payops.add_channel('bank', 'csv', 'UTC', 'CNY', 1)", user="admin")
    (tmp_path / "2024-03-10.csv").write_text("kind,account,ref,amount\nbalance,A1,,5.00\n")
    load(by_hand)
    assert "checked" in work() and [error["difference"] for error in db.list("errors")] == ["5.00"]
    load("6.00", "--replace")
    assert work() == "", "a later correction stands"


def test_a_source_without_accounts_has_no_balances_to_check(bank):
    done = once(bank.db, "", "--job", "balances")
    assert (done.returncode, done.stderr) == (0, "")
