"""A person's file can close an error or change its amount. The ticket and the audit log then say who did."""

from support.books import books, line  # noqa: F401


def traces(db, ticket):
    history = "select actor, note from payops.ticket_history where ticket = %s and action = 'restate' order by position"
    audit = "select actor, after ->> 'change' from payops.audit where ref = %s and action = 'restate' order by id"
    told = db.sql(history, ticket, user="viewer")
    assert db.sql(audit, ticket, user="viewer") == told
    return told


def ticket_of(db, ref):
    return db.value("select ticket from payops.errors where ref = %s order by id limit 1", ref)


def test_a_further_file_that_shrinks_or_closes_an_error_is_on_its_ticket(books):
    books.paid("P1", "50000.00")
    books.load(10, line("P1", "100.00", channel_ref="other"), line("P2"), line("P3"), user="worker")
    files = books.file(line("P1", "49999.99"), line("P2", kind="reversal"))
    books.reconcile(10, "--add", files, "--dry-run")
    books.reconcile(10, "--add", files)
    assert traces(books.db, ticket_of(books.db, "P1")) == [("ops", "statement2.csv: -49,900.00 CNY → -0.01 CNY")]
    assert traces(books.db, ticket_of(books.db, "P2")) == [("ops", "statement2.csv: 10.00 CNY → closed")]
    assert traces(books.db, ticket_of(books.db, "P3")) == []
    books.db.payops("verify")


def test_so_is_a_replacement_or_another_day_but_not_a_recheck_or_the_worker(books):
    books.load(10, line("P1"), line("P2"), line("P3"), line("P4"))
    books.reconcile(10, "--replace", books.file(line("P1", "0.01"), line("P2"), line("P3"), line("P4")))
    books.load(11, line("P2", kind="reversal"))
    books.load(12, line("P3", kind="reversal"), user="worker")
    books.paid("P4")
    books.reconcile(10)
    assert books.errors() == ["P1 platform_missing 0.01"]
    assert [traces(books.db, ticket_of(books.db, f"P{n}")) for n in (1, 2, 3, 4)] == [
        [("ops", "statement2.csv: 10.00 CNY → 0.01 CNY")], [("ops", "statement3.csv: 10.00 CNY → closed")], [], []
    ]  # fmt: skip


def test_so_is_a_later_report_on_accounts(db, tmp_path):
    db.sql("select payops.add_channel('bank', 'csv', 'UTC', 'CNY')")
    user = db.value("select pay.create_user(gen_random_uuid(), 'Mei')")
    account = db.value("select pay.open_account(gen_random_uuid(), %s, 'wallet', 'CNY')", user)
    for day, balance in ("2024-03-10", 500), ("2024-03-11", 500), ("2024-03-12", 0):
        (tmp_path / f"{day}.csv").write_text(f"kind,account,ref,amount\nbalance,{account},,{balance}\n")
        db.payops("balances", "check", "--date", day, "--channel", "bank", tmp_path / f"{day}.csv")
    assert traces(db, ticket_of(db, account)) == [("ops", "2024-03-12.csv: 500.00 CNY → closed")]
