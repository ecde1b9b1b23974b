"""Account reconciliation, on the bundled core and on a team's own tables. Days are numbers in March 2024, in UTC."""

import gzip
import random
import threading
from contextlib import closing

import pytest

from support import program
from support.books import day
from support.races import race


class Ledger:
    def __init__(self, db, folder):
        self.db, self.folder = db, folder
        db.sql("select payops.add_channel('bank', 'csv', 'UTC', 'CNY')")

    def call(self, on, name, *args):
        text = f"set payops_test.now = %s; select pay.{name}(gen_random_uuid(){', %s' * len(args)})"
        return self.db.value(text, f"{day(on)} 12:00+00", *args, user="app")

    def wallet(self, amount=100):
        """Topped up on the 9th."""
        account = self.call(9, "open_account", self.call(9, "create_user", "Mei"), "wallet", "CNY")
        order = self.call(9, "create_order", account, account, amount, "CNY", account, "bank")
        self.call(9, "send_order", order)
        self.call(9, "report_success", "payment", order, "bank", f"c-{order}", amount, "CNY")
        return account

    def transfer(self, on, payer, payee, amount):
        return self.call(on, "transfer", payer, payee, amount, "CNY")

    def words(self, on, rows, flags):
        words = ["balances", "check", "--date", day(on), *flags]
        if rows:
            path = self.folder / "report.csv"
            lines = (f"{'transaction' if ref else 'balance'},{who},{''.join(ref)},{n}\n" for who, *ref, n in rows)
            path.write_text("kind,account,ref,amount\n" + "".join(lines))
            words += ["--channel", "bank", path]
        return words

    def check(self, on, *rows, flags=()):
        """A row is (account, balance) or (account, ref, amount)."""
        return self.db.json(*self.words(on, rows, flags))[0]

    def refusal(self, on, *rows, flags=(), user="ops"):
        stored = "select (select count(*) from payops.reported), (select count(*) from payops.balance)"
        before = self.db.sql(stored)
        done = self.db.run(*self.words(on, rows, flags), user=user)
        assert done.returncode == 1 and self.db.sql(stored) == before
        return done.stderr

    def errors(self):
        return {(e["ref"], e["line_ref"]): e["difference"] for e in self.db.list("errors", "state:open")}

    def ticket(self, about):
        return next(e["ticket"] for e in self.db.list("errors", "state:open") if e["line_ref"] == about)

    def act(self, verb, ticket, *words, user="ops"):
        return self.db.run("tickets", verb, ticket, *words, "--reason", "why", "--yes", user=user)

    def resolve(self, about, resolution):
        ticket = self.ticket(about)
        assert self.act("propose", ticket, "--resolution", resolution).returncode == 0
        approved = self.act("approve", ticket, user="finance")
        assert approved.returncode == 0, approved.stdout + approved.stderr
        return ticket


@pytest.fixture
def ledger(db, tmp_path):
    return Ledger(db, tmp_path)


def test_a_sound_day_keeps_each_accounts_figures(ledger):
    a, b, _ = (ledger.wallet() for _ in range(3))
    for on, amount in (10, 30), (10, 5), (11, 1):
        ledger.transfer(on, a, b, amount)
    ledger.call(10, "tcc_try", "x1", "b1", a, b, 7, "CNY")
    outcome = ledger.check(10)
    assert (outcome["compared"], outcome["accounts"], outcome["errors"]) == ("flows, held", 2, 0)
    (row,) = ledger.db.list("balances", f"account:{a}")
    figures = [row[key] for key in ("opening", "flows", "net", "closing", "held", "reserved", "state")]
    assert figures == ["100.00", 2, "-35.00", "65.00", "7.00", "7.00", "clean"]


@pytest.mark.parametrize(
    ("damage", "about", "difference"),
    [
        ("update pay.flow set amount = amount + {0} where account_id = '{1}' and kind = 'transfer'",
         "flows 2024-03-10", "-2.00"),
        ("update pay.account set balance = balance + {0} where id = '{1}'", "balance", "2.00"),
        ("update pay.account set held = held + {0} where id = '{1}'", "held", "2.00"),
    ],
    ids=["flows", "balance", "held"],
)  # fmt: skip
def test_a_fault_opens_one_error_that_closes_and_comes_back(ledger, damage, about, difference):
    a, b = ledger.wallet(), ledger.wallet()
    ledger.transfer(10, a, b, 30)
    ledger.db.sql(damage.format(2, a))
    assert ledger.check(10, flags=["--dry-run"])["errors"] == 1 and ledger.errors() == {}
    assert [ledger.check(on)["opened"] for on in (10, 10, 11)] == [1, 0, 0]
    assert ledger.errors() == {(a, about): difference}
    assert [row["date"] for row in ledger.db.list("balances", "state:errors")] == [day(10)]
    ticket = ledger.ticket(about)
    assert ledger.act("propose", ticket, "--resolution", "correct_balance").returncode == 1

    ledger.db.sql(damage.format(-2, a))
    assert ledger.check(12)["closed"] == 1
    assert ledger.db.list("tickets")[0]["state"] == "closed"
    ledger.db.sql(damage.format(2, a))
    ledger.check(10)
    assert [(t["id"], t["state"]) for t in ledger.db.list("tickets")] == [(ticket, "pending")]


def test_a_dismissal_covers_only_the_difference_that_was_seen(ledger):
    a = ledger.wallet()
    ledger.db.sql("update pay.account set held = 2 where id = %s", a)
    ledger.check(9)
    ledger.resolve("held", "dismiss")
    assert ledger.check(9)["errors"] == 0
    ledger.db.sql("update pay.account set held = 3 where id = %s", a)
    ledger.check(9)
    assert ledger.errors() == {(a, "#2 held"): "3.00"}


def test_a_report_is_compared_both_ways(ledger):
    a, b, c = (ledger.wallet() for _ in range(3))
    ledger.check(9, (a, 100), (b, 100), (c, 100))
    same, other, unreported = (ledger.transfer(10, a, b, n) for n in (1, 2, 4))
    ledger.check(
        10, (a, 93), (a, same, -1), (a, other, -2), (a, unreported, -4),
        (b, 112), (b, same, 1), (b, other, 3), (b, "FEE", 8), ("stranger", 5),
    )  # fmt: skip
    assert ledger.errors() == {
        (b, "closing"): "5.00", (b, f"ref {other}"): "1.00", (b, f"ref {unreported}"): "-4.00", (b, "ref FEE"): "8.00",
        (c, "closing"): "-100.00", ("stranger", "closing"): "5.00",
    }  # fmt: skip
    for error in ledger.db.list("errors"):
        sides = ledger.db.json("errors", "show", error["id"])["sides"]
        assert [side["side"] for side in sides] == ["platform", "channel"]
        if error["ref"] != b:
            assert ledger.act("propose", error["ticket"], "--resolution", "correct_balance").returncode == 1

    mended = [(a, 93), (b, 107), (c, 100)]
    for ref, amount in (same, 1), (other, 2), (unreported, 4):
        mended += [(a, ref, -amount), (b, ref, amount)]
    assert "--replace" in ledger.refusal(10, *mended)
    ticket = ledger.check(10, *mended, flags=["--replace"])["ticket"]
    assert ledger.check(10, *mended)["errors"] == 6 and ledger.act("approve", ticket).returncode == 1
    shown = ledger.db.payops("tickets", "approve", ticket, "--dry-run", user="finance")
    assert "closes or lowers 6 open errors" in " ".join(shown.split()) and shown.count("report.csv") == 2
    assert ledger.act("approve", ticket, user="finance").returncode == 0 and ledger.errors() == {}
    assert ledger.check(10, *mended)["action"] == ledger.check(10, flags=["--channel", "bank"])["action"] == "rechecked"
    assert [row["state"] for row in ledger.db.list("balances", f"date:{day(10)}")] == ["clean"] * 3


@pytest.mark.parametrize("seed", range(3))
def test_transactions_that_cross_midnight_leave_no_error_in_any_order(ledger, seed):
    chance = random.Random(seed)
    a, b = ledger.wallet(), ledger.wallet()
    moves = []
    for on in 10, 11, 11, 12, 12, 13:
        amount = chance.randint(1, 9)
        moves.append((min(max(on + chance.randint(-1, 1), 10), 13), ledger.transfer(on, a, b, amount), amount))
    moves += [(on, f"FEE{on}", -1) for on in range(10, 14)]
    for on in chance.sample(range(10, 14), 4):
        balance = 100 + sum(amount for when, _, amount in moves if when <= on)
        ledger.check(on, (b, balance), *((b, ref, amount) for when, ref, amount in moves if when == on))
    assert ledger.errors() == {(b, f"ref FEE{on}"): "-1.00" for on in range(10, 14)} | {(b, "closing"): "-4.00"}


def test_a_correction_is_posted_once_and_can_be_reversed(ledger):
    a = ledger.wallet()
    balance = f"select balance from pay.account where id = '{a}'"
    ledger.db.sql(f"alter database {ledger.db.name} set payops_test.now = '{day(12)} 09:00+00'")
    ledger.check(10, (a, 85))
    ticket = ledger.resolve("closing", "correct_balance")
    assert ledger.db.value(balance) == 85
    # The 11th ended before the correction, and the 12th has its flow.
    assert ledger.check(11, (a, 85))["opened"] == 0
    ledger.db.sql(f"alter database {ledger.db.name} set payops_test.now = '{day(13)} 09:00+00'")
    ledger.check(12, (a, 85), (a, "X", 1), (a, "X", -1))
    assert ledger.errors() == {}

    assert ledger.act("reverse", ticket).returncode == 0
    assert ledger.act("approve", ledger.db.list("tickets", "type:reversal")[0]["id"], user="finance").returncode == 0
    assert (ledger.db.value(balance), ledger.errors()) == (100, {(a, "#2 closing"): "-15.00"})
    ledger.db.payops("verify")


def test_an_approval_judges_the_account_again(ledger):
    a, b = ledger.wallet(), ledger.wallet()
    ledger.check(10, (a, 70))
    ticket = ledger.ticket("closing")
    ledger.act("propose", ticket, "--resolution", "correct_balance")
    ledger.transfer(10, a, b, 30)
    ledger.act("approve", ticket, user="finance")
    assert ledger.db.list("tickets")[0]["state"] == "closed"
    assert ledger.db.value("select balance from pay.account where id = %s", a) == 70


def test_a_wrong_report_is_refused(ledger, tmp_path):
    ledger.check(10, ("A", 1), ("A", "T1", 1))
    assert "already loaded for bank on 2024-03-10" in ledger.refusal(11, ("A", 1), ("A", "T1", 1))
    assert "more than one balance" in ledger.refusal(11, ("A", 1), ("A", 2))
    assert "line 2: The row names no account" in ledger.refusal(11, ("", 1))
    assert "needs the ref" in ledger.refusal(11, ("A", "", 1))
    assert "no report" in ledger.refusal(11, flags=["--channel", "bank"])
    assert "no channel" in ledger.refusal(11, flags=["--channel", "other"])
    assert "payops_operator" in ledger.refusal(11, user="finance")
    rows = (b"transaction," + b"A" * 250 + b",T1,1\n") * 4000
    (tmp_path / "huge").write_bytes(gzip.compress(b"kind,account,ref,amount\n") + gzip.compress(rows) * 70)
    assert "64 MiB" in ledger.refusal(11, flags=["--channel", "bank", tmp_path / "huge"])
    for text, message in ("", "no balance"), ("balance,A,1,2024-03-10\n", "not of 2024-03-11"):
        (tmp_path / "dated.csv").write_text("kind,account,amount,occurred_at\n" + text)
        assert message in ledger.refusal(11, flags=["--channel", "bank", tmp_path / "dated.csv"])
    ledger.db.sql(f"alter database {ledger.db.name} set payops_test.now = '{day(11)} 09:00+00'")
    assert "has not ended" in ledger.refusal(11, ("A", 1)) and "has not ended" in ledger.refusal(12)


def test_two_checks_take_turns(ledger):
    ledger.db.sql("update pay.account set held = 2 where id = %s", ledger.wallet())
    check = ("select opened from payops.check_balances(%s)", day(9))
    assert race(ledger.db, check, check) == (1, 0)


def test_a_balance_in_another_currency_has_nothing_to_correct(ledger, tmp_path):
    a = ledger.wallet()
    (tmp_path / "dollars.csv").write_text(f"kind,account,amount,currency\nbalance,{a},100,USD\n")
    ledger.check(10, flags=["--channel", "bank", tmp_path / "dollars.csv"])
    assert ledger.errors() == {(a, "closing"): "0.00"}
    assert ledger.act("propose", ledger.ticket("closing"), "--resolution", "correct_balance").returncode == 1


def test_payments_during_checks_cause_no_error(ledger):
    a, b = ledger.wallet(10000), ledger.wallet(10000)
    stop, paid = threading.Event(), []

    def pay():
        with closing(ledger.db.connect("app")) as app, app.cursor() as cursor:
            cursor.execute("set payops_test.now = %s", [f"{day(10)} 12:00+00"])
            while not stop.wait(0.001):
                xid = f"x{len(paid)}"
                cursor.execute("select pay.transfer(gen_random_uuid(), %s, %s, 0.01, 'CNY')", (a, b))
                cursor.execute("select pay.tcc_try(gen_random_uuid(), %s, 'b', %s, %s, 0.01, 'CNY')", (xid, b, a))
                paid.append(1)

    payer = threading.Thread(target=pay)
    payer.start()
    try:
        checks = 0
        while payer.is_alive() and (checks < 5 or len(paid) < 100):
            assert ledger.check(10)["opened"] == 0
            checks += 1
        assert payer.is_alive()
    finally:
        stop.set()
        payer.join()


OWN_TABLES = """
    create table purse (no integer primary key, total numeric);
    create table entry (no integer primary key, purse integer, made timestamp, amount numeric, total numeric);
    insert into entry select n, 1 + (n > 10)::integer, timestamp '2024-03-10' - (30000 - n) * interval '1 minute', 1,
        n - 10 * (n > 10)::integer from generate_series(1, 29999) n;
    insert into entry values (30000, 1, '2024-03-10 12:00', 5, 15), (30001, 1, '2024-03-11 12:00', 1, 16);
    insert into purse values (1, 16), (2, 29989);
    create index on entry (made, no);
    create index on entry (purse, made, no);
    analyze entry, purse;
    create view payops_source.accounts as select no as id, 'cny' as currency, total as balance from purse;
    create view payops_source.flows as
        select no as id, purse as account_id, made as created_at, amount, 'cny' as currency, total as {} from entry;
"""


def own_tables(db, folder, last_column):
    db.sql(OWN_TABLES.format(last_column), user="installer")
    db.payops("db", "init", "--no-core", user="installer")
    return Ledger(db, folder)


def test_a_day_reads_its_own_flows_and_no_history(bare_db, tmp_path):
    own_tables(bare_db, tmp_path, "balance_after")
    rows_read = """select sum(pg_stat_get_xact_tuples_returned(oid)) from pg_class
                   where oid = 'entry'::regclass
                       or oid in (select indexrelid from pg_index where indrelid = 'entry'::regclass)"""
    for arguments in "", ", 'bank', '{}', e'1\\t\\t15\\tCNY\\n2\\t\\t29989\\tCNY'":
        check = f"create temp table done as select * from payops.check_balances('2024-03-10'{arguments})"
        ((errors, read),) = bare_db.sql(f"{check}; select errors, ({rows_read}) from done")
        assert errors == 0 and 0 < read < 100


def test_a_source_without_running_balances_is_only_compared_with_reports(bare_db, tmp_path):
    assert "needs the views accounts and flows" in bare_db.run("balances", "check", "--date", day(10)).stderr
    assert bare_db.run("balances", "list").returncode == 1
    ledger = own_tables(bare_db, tmp_path, "note")
    assert "only a channel's report" in ledger.refusal(10)
    assert ledger.check(10, (1, 14), (1, "T1", 4), ("A7", 3))["compared"] == "balances"
    assert ledger.errors() == {("1", "closing"): "-1.00", ("A7", "closing"): "3.00"}


@pytest.mark.parametrize("words", [[], ["30.12."], [day(1), "a.csv"], [day(1), "--replace"]])
def test_wrong_usage_is_told_before_connecting(words):
    assert program.run("balances", "check", "--date", *words).returncode == 2
