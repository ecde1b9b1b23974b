"""Tickets under concurrent connections. Each race holds one side's transaction open until the other waits for it."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.races import race_logins
from support.tickets import load_shorthand


@pytest.fixture
def books(db):
    yield load_shorthand(db)
    assert db.value("select t.broken()") is None


def action(books, verb, *tickets, request=None, **fields):
    """A call of the gate on the tickets as they are now, as (request id, statement, values)."""
    request = request or str(uuid.uuid4())
    seen = [books.value("select t.seen(%s)", ticket) for ticket in tickets]
    args = json.dumps({"reason": "checked"} | fields)
    return request, "select payops.act(%s, 'tickets', %s, %s, %s, %s)", request, verb, list(tickets), seen, args


def outcomes(books, call):
    return [row[0] for row in books.sql("select outcome from payops.outcomes(%s)", call[0])]


def race_actions(books, first_login, first, second_login, second):
    race_logins(books, (first_login, *first[1:]), (second_login, *second[1:]))
    return outcomes(books, first) + outcomes(books, second)


def proposed_shortage(books, amount=10):
    ticket = books.value("select t.short(%s)", amount)
    assert books.value("select t.propose(%s, 'write_off')", ticket) == "done"
    return ticket


def written_off(amount):
    return f"debit loss {amount}.00, credit wechat receivable {amount}.00"


def posted(books, ticket):
    return books.value("select t.posted(%s)", ticket)


def test_two_approvers_at_once_make_one_journal(books):
    ticket = proposed_shortage(books)
    calls = [action(books, "approve", ticket) for _ in range(2)]
    assert race_actions(books, "finance", calls[0], "finance2", calls[1]) == ["done", "already"]
    assert posted(books, ticket) == written_off(10)


def test_two_approvers_at_once_both_count_where_two_are_needed(books):
    ticket = proposed_shortage(books, 20000)
    calls = [action(books, "approve", ticket) for _ in range(2)]
    assert race_actions(books, "finance", calls[0], "finance2", calls[1]) == ["done", "done"]
    assert posted(books, ticket) == written_off(20000)


def test_one_approver_on_two_connections_counts_once(books):
    ticket = proposed_shortage(books, 20000)
    calls = [action(books, "approve", ticket) for _ in range(2)]
    assert race_actions(books, "finance", calls[0], "finance", calls[1]) == ["done", "refused"]
    assert posted(books, ticket) is None


@pytest.mark.parametrize("commit", [True, False], ids=["the first commits", "the first dies"])
def test_a_request_that_is_resent_while_in_flight_happens_once(books, commit):
    ticket = proposed_shortage(books)
    call = action(books, "approve", ticket)
    assert race_logins(books, ("finance", *call[1:]), ("finance", *call[1:]), commit) == [(0,)]
    assert outcomes(books, call) == ["done"]
    assert posted(books, ticket) == written_off(10)
    assert books.value("select count(*) from payops.audit where action = 'approve'") == 1


def test_two_proposals_at_once_leave_one(books):
    ticket = books.value("select t.short(10)")
    calls = [action(books, "propose", ticket, resolution=name) for name in ("write_off", "dismiss")]
    assert race_actions(books, "ops", calls[0], "oncall", calls[1]) == ["done", "stale"]
    assert books.sql("select resolution from payops.proposal") == [("write_off",)]


def test_two_errors_of_one_record_are_not_proposed_at_once(books):
    order = books.value("select t.line(t.order(100, 1), 90, 2)")
    fee, gross = (books.value("select t.ticket(%s, %s)", order, t) for t in ("fee_mismatch", "platform_amount_high"))
    calls = action(books, "propose", fee, resolution="book_fee"), action(books, "propose", gross, resolution="dismiss")
    assert race_actions(books, "ops", calls[0], "oncall", calls[1]) == ["done", "refused"]


@pytest.mark.parametrize(("login", "verb"), [("ops", "withdraw"), ("finance2", "reject")])
def test_an_approval_loses_to_a_proposal_that_is_being_dropped(books, login, verb):
    ticket = proposed_shortage(books)
    calls = action(books, verb, ticket), action(books, "approve", ticket)
    assert race_actions(books, login, calls[0], "finance", calls[1]) == ["done", "stale"]
    assert posted(books, ticket) is None


def test_a_withdrawal_loses_to_an_approval_in_flight(books):
    ticket = proposed_shortage(books)
    calls = action(books, "approve", ticket), action(books, "withdraw", ticket)
    assert race_actions(books, "finance", calls[0], "ops", calls[1]) == ["done", "stale"]
    assert books.value("select t.state(%s)", ticket) == "adjusted"


def test_a_ticket_is_reversed_once(books):
    ticket = proposed_shortage(books)
    books.sql("select t.do('finance', 'approve', %s)", ticket)
    calls = [action(books, "reverse", ticket) for _ in range(2)]
    assert race_actions(books, "ops", calls[0], "oncall", calls[1]) == ["done", "refused"]


def proposed_surplus(books):
    """An order of 45 that the channel has and the platform has not, proposed as a credit to its payee."""
    order = books.value("select t.line(t.unpaid(45), 45)")
    ticket = books.value("select t.ticket(%s)", order)
    assert books.value("""select t.propose(%s, 'credit_account', '{"account": "payee"}')""", ticket) == "done"
    return order, ticket


def shop_funds(books):
    return books.value("select t.funds(shop) from t.party")


def test_a_callback_that_commits_during_approval_is_not_paid_twice(books):
    order, ticket = proposed_surplus(books)
    call = action(books, "approve", ticket)
    race_logins(books, ("postgres", "select t.succeed(%s, 45)", order), ("finance", *call[1:]))
    assert outcomes(books, call) == ["refused"]
    assert shop_funds(books) == "45.00/0.00"


def compensation(books, order):
    books.sql(f"alter database {books.name} set payops_test.now = '2026-12-30 13:00+00'")
    record = [f"order/{order}"]
    shown = books.value("select payops.preview('stuck', 'succeed', %s, '{}')", record, user="oncall")["records"][0]
    assert shown["refusal"] is None
    request = str(uuid.uuid4())
    statement = """select payops.act(%s, 'stuck', 'succeed', %s, %s, '{"reason": "paid"}')"""
    return request, statement, request, record, [shown["expected"]]


def test_an_order_that_is_compensated_during_review_is_not_paid_twice(books):
    order, ticket = proposed_surplus(books)
    calls = compensation(books, order), action(books, "approve", ticket)
    assert race_actions(books, "oncall", calls[0], "finance", calls[1]) == ["done", "stale"]
    assert shop_funds(books) == "45.00/0.00"
    assert books.value("select t.state(%s)", ticket) == "closed"


def test_a_surplus_that_is_being_credited_is_not_compensated_too(books):
    order, ticket = proposed_surplus(books)
    calls = action(books, "approve", ticket), compensation(books, order)
    assert race_actions(books, "finance", calls[0], "oncall", calls[1]) == ["done", "stale"]
    assert shop_funds(books) == "45.00/0.00"


def test_a_late_callback_and_a_statement_at_once_make_one_ticket(books):
    order = books.value("select t.unpaid(25)")
    books.sql("select pay.report_failure(t.r(), 'payment', %s), t.succeed(%s, 25)", order, order)
    race_logins(books, ("ops", "select payops.raise_conflicts()"), ("postgres", "select t.line(%s, 25)", order))
    assert books.sql("select type, amount from payops.tickets") == [("status_mismatch", 25)]


def test_a_bulk_action_ends_its_chunk_rather_than_wait_with_locks_held(books):
    tickets = [proposed_shortage(books) for _ in range(3)]
    call = action(books, "reject", *tickets)
    with closing(books.connect(autocommit=False)) as other:
        other.cursor().execute("select from payops.ticket where id = %s for update", (tickets[1],))
        assert books.value(*call[1:], user="finance") == 2
    while books.value("select payops.resume(%s)", call[0], user="finance"):
        pass
    assert outcomes(books, call) == ["done"] * 3


def test_concurrent_writers_keep_one_chain(books):
    def export(_):
        with closing(books.connect("viewer")) as connection:
            for rows in range(25):
                connection.cursor().execute("select payops.record_export('orders', '', %s)", (rows,))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(export, range(8)))
    assert books.sql("select count(*), max(id) from payops.audit") == [(200, 200)]
