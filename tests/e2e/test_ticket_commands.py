"""Tickets, the audit and verify as commands."""

import json

import pytest

from support.tickets import load_shorthand


@pytest.fixture
def books(db):
    return load_shorthand(db)


def act(books, user, screen, *words):
    return books.run(screen, *words, "--reason", "checked", "--yes", user=user)


def done(books, user, screen, *words):
    result = act(books, user, screen, *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_fee_ticket_from_proposal_to_audit(books):
    order = books.value("select t.line(t.order(128, 0.77), 128, 1.28)")
    [ticket] = books.list("tickets", "mine:yes")
    wanted = {"state": "pending", "type": "fee_mismatch", "amount": "0.51", "currency": "CNY", "ref": order,
              "recommended": "book_fee", "resolution": None, "proposed_by": None, "approvals_needed": 1}  # fmt: skip
    assert {key: ticket[key] for key in wanted} == wanted

    wrong = act(books, "ops", "tickets", "propose", ticket["id"], "--resolution", "write_off")
    assert wrong.returncode == 1 and "book_fee, dismiss" in wrong.stderr
    done(books, "ops", "tickets", "propose", ticket["id"], "--resolution", "book_fee")
    assert "payops_approver" in act(books, "ops", "tickets", "approve", ticket["id"]).stderr

    shown = books.json("tickets", "approve", ticket["id"], "--dry-run", user="finance")
    assert [(p["side"], p["amount"]) for p in shown["postings"]] == [("debit", "0.51"), ("credit", "0.51")]
    done(books, "finance", "tickets", "approve", ticket["id"])

    detail = books.json("tickets", "show", ticket["id"], user="viewer")
    assert (detail["state"], [a["approver"] for a in detail["approvers"]]) == ("adjusted", ["finance"])
    assert [side["side"] for side in detail["sides"]] == ["platform", "channel", "ledger"]
    trail = [(row["actor"], row["action"], row["outcome"]) for row in books.list("audit", f"ref:{ticket['id']}")]
    assert trail[::-1] == [
        ("ops", "propose", "refused"), ("ops", "propose", "done"),
        ("ops", "approve", "refused"), ("finance", "approve", "done"),
    ]  # fmt: skip


def test_fee_tickets_in_bulk_by_filter(books):
    books.sql("select t.line(t.order(1000, 1), 1000, 101) from generate_series(1, 120)")
    done(books, "ops", "tickets", "propose", "type:fee_mismatch", "--resolution", "book_fee")
    shown = books.json("tickets", "approve", "mine:yes", "--dry-run", user="finance")
    assert [(t["count"], t["amount"]) for t in shown["totals"]] == [(120, "12000.00")]
    assert shown["notes"] == ["120 × book_fee, proposed by ops: approval 1 of 2."]
    done(books, "finance", "tickets", "approve", "mine:yes")
    assert books.list("tickets", "state:adjusted") == []
    done(books, "finance2", "tickets", "approve", "mine:yes")
    assert books.value("select t.platform('fees')") == 120 * 101
    assert books.sql("select distinct state, adjusted from payops.error") == [("closed", True)]
    books.payops("verify")


def test_a_review_step_is_added_and_taken_with_no_rebuild(books):
    for step in (("checking", "vouch", "in_review", "oncall"), ("pending", "propose", "checking", "operator")):
        options = [word for pair in zip(("--from", "--action", "--to", "--role"), step) for word in pair]
        done(books, "admin", "workflow", "add", *options)
        assert act(books, "admin", "tickets", "approve", books.value("select t.newest()")).returncode == 1
        done(books, "finance", "tickets", "approve", "mine:yes")
    assert "checking/vouch" in [row["id"] for row in books.list("workflow")]

    done(books, "ops", "tickets", "adjust", "--debit", "loss", "--credit", "fees", "--amount", "3", "--currency", "CNY")
    done(books, "oncall", "tickets", "vouch", "mine:yes")
    done(books, "finance", "tickets", "approve", "mine:yes")
    assert books.value("select t.posted(t.newest())") == "debit loss 3.00, credit fees 3.00"


def test_verify_prints_a_head_that_later_shows_a_cut(books):
    books.sql("select t.resolve(t.short(10), 'write_off')")
    report = books.json("verify", user="viewer")
    assert (report["tickets"], report["audit_rows"], report["broken"]) == (1, 2, 0)
    books.payops("verify", "--head", report["head"])

    books.sql("""delete from payops.audit_entry where id = 2;
                 update payops.audit_head set (id, hash) = (select id, hash from payops.audit_entry)""")
    cut = books.run("verify", "--head", report["head"])
    assert cut.returncode == 1 and "audit_head" in cut.stderr and "cut off" in cut.stdout


def test_verify_names_all_that_is_broken_but_lists_only_so_much(books):
    books.sql("select payops.record_export('orders', '', n) from generate_series(1, 150) n")
    books.sql("update payops.audit_entry set actor = 'nobody'; update pay.account set balance = balance + 1")
    broken = books.run("verify", "--format", "json")
    assert broken.returncode == 1 and "audit_chain, balance_equals_flows" in broken.stderr
    report = json.loads(broken.stdout)
    assert report["broken"] > 150
    assert [row["ref"] for row in report["violations"] if row["invariant"] == "audit_chain"] == [
        str(n) for n in range(1, 101)
    ]


def test_verify_says_what_a_source_does_not_let_it_check(bare_db):
    report = bare_db.json("verify")
    assert report["ledger"].startswith("not checked") and report["postings"].startswith("not checked")


def test_access_lists_logins_and_their_roles(db):
    roles = {row["id"]: row["roles"] for row in db.list("access", user="viewer")}
    assert (roles["finance"], roles["app"]) == ("viewer, approver", "pay_app")
    assert "stranger" not in roles
