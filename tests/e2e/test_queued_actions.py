"""Queued actions against a stand-in repair API, behind which the bundled core really moves the money."""

import json
import threading

import pytest

from support.compensation import scene  # noqa: F401
from support.endpoints import Endpoint
from support.worker import Worker, once, wait_until

QUEUES = """
    alter function payops_source.act rename to real_act;
    create function payops_source.act(uuid, text, text, text, jsonb, jsonb, out outcome text, out message jsonb)
    language sql as $$ select 'queued', null::jsonb $$
"""
YES = ("--reason", "checked", "--yes")


@pytest.fixture
def source(db, scene):
    scene.order()
    db.sql(QUEUES)
    return db


def approved(db):
    journal = ("--debit", "loss", "--credit", "fees", "--amount", "5.50", "--currency", "CNY")
    db.payops("tickets", "adjust", *journal, *YES)
    ticket = db.value("select id from payops.ticket where state = 'in_review'")
    assert "queued" in db.payops("tickets", "approve", ticket, *YES, user="finance")
    return ticket


def carry_out(db, call):
    sent = call.json
    outcome = db.value(
        "select outcome from payops_source.real_act(%s, %s, %s, %s, nullif(%s::jsonb, 'null'), %s)",
        *(sent[key] for key in ("request_id", "action", "entity", "id")),
        *(json.dumps(sent[key]) for key in ("expected", "args")),
    )
    return {"request_id": sent["request_id"], "outcome": outcome, "reference": "J-7"}


def config(api, timeout="30s"):
    return f"[worker]\nlease = 3s\n[actions]\nurl = {api.url}/{{action}}\ntoken = hush-hush\ntimeout = {timeout}\n"


def lapse(db):
    db.sql("update payops.source_request set next_at = now(), calling_until = null where finished_at is null")


def run(db, api, **keys):
    lapse(db)
    return once(db, config(api, **keys), "--job", "actions")


def states(db):
    return db.sql("select t.state, q.state from payops.ticket t join payops.queued q on q.ticket = t.id")


def flows(db, ticket):
    return db.value("select count(*) from payops_source.flows where ref = %s", ticket)


def test_no_bad_answer_ends_a_request_and_the_money_moves_once(source):
    ticket = approved(source)
    with Endpoint() as gone:
        pass
    assert run(source, gone).returncode == 1 and states(source) == [("executing", "unknown")]

    wrongs = [
        lambda good: None,
        lambda good: (500, good),
        lambda good: (409, good | {"outcome": "refused"}),
        lambda good: (302, good),
        lambda good: b"<html>",
        lambda good: [good],
        lambda good: good | {"request_id": "another", "outcome": "refused"},
        lambda good: good | {"outcome": "FAILED"},
        lambda good: json.dumps(good)[:-1].encode() + b', "outcome": "refused"}',
        lambda good: good | {"outcome": "refused", "message": "\0"},
    ]
    with Endpoint() as api:
        for wrong in wrongs:
            api.respond = lambda call, wrong=wrong: wrong(carry_out(source, call))
            assert run(source, api).returncode == 1 and states(source) == [("executing", "unknown")]
        api.respond = api.hang
        assert run(source, api, timeout="200ms").returncode == 1 and states(source) == [("executing", "unknown")]
        api.respond = lambda call: carry_out(source, call)
        assert run(source, api).returncode == 0

    assert states(source) == [("adjusted", "done")] and flows(source, ticket) == 2
    [request] = source.list("queued")
    assert request["reference"] == "J-7" and len({call.body for call in api.calls}) == 1
    assert {(call.path, call.headers["Idempotency-Key"], call.headers["Authorization"]) for call in api.calls} == {
        ("/post", request["id"], "Bearer hush-hush")
    }
    source.payops("verify")


def test_a_ticket_is_booked_when_its_flows_are_and_not_when_the_answer_comes(source):
    ticket = approved(source)
    with Endpoint(lambda call: (500, carry_out(source, call))) as api:
        run(source, api)
        assert states(source) == [("executing", "unknown")]
        api.respond = lambda call: carry_out(source, call)
        run(source, api)
    posted = source.value("select max(created_at) from payops_source.flows where ref = %s", ticket)
    assert source.value("select done_at from payops.tickets where id = %s", ticket) == posted


def test_a_refusal_is_shown_without_the_secret(source):
    ticket = approved(source)
    refusal = {"outcome": "refused", "message": "hush-hush may not post"}
    with Endpoint(lambda call: {"request_id": call.json["request_id"]} | refusal) as api:
        assert run(source, api).returncode == run(source, api).returncode == 0
    assert states(source) == [("closed", "failed")] and len(api.calls) == 1
    shown = source.payops("tickets", "show", ticket)
    assert "may not post" in shown and "hush" not in shown + json.dumps(source.list("audit"))


def test_another_worker_finishes_what_a_killed_one_had_sent(source):
    ticket = approved(source)
    with Endpoint(lambda call: api.hang(carry_out(source, call))) as api:
        with Worker(source, config(api), "--job", "actions") as first:
            wait_until(lambda: flows(source, ticket))
            with Worker(source, config(api), "--job", "actions"):
                first.kill()
                assert states(source) == [("executing", "queued")]
                api.respond = lambda call: carry_out(source, call)
                lapse(source)
                wait_until(lambda: states(source) == [("adjusted", "done")])
    assert len(api.calls) == 2 and flows(source, ticket) == 2


def test_two_workers_send_each_stuck_record_once(source, scene):
    orders = [scene.order() for _ in range(6)]
    for order in orders:
        (paid,) = source.sql("select channel, charged, currency from payops_source.orders where id = %s", order)
        source.sql("select payops.record_answer(gen_random_uuid(), 'order', %s, %s, 'paid', %s, %s)", order, *paid,
                   user="worker")  # fmt: skip
    source.payops("stuck", "succeed", *orders, *YES, user="oncall")
    assert [row["evidence"] for row in source.list("stuck") if row["ref"] in orders] == ["succeed queued"] * 6
    with Endpoint(lambda call: carry_out(source, call)) as api:
        with Worker(source, config(api), "--job", "actions"), Worker(source, config(api), "--job", "actions"):
            wait_until(lambda: source.sql("select distinct state from payops.queued") == [("done",)])
    assert sorted(call.json["id"] for call in api.calls) == sorted(orders)
    assert not [row for row in source.list("stuck") if row["ref"] in orders]


def test_of_two_who_ask_together_one_is_refused(source, scene):
    ask = "select outcome from payops.ask_source(gen_random_uuid(), %s, 'orders', %s, null, '{}')"
    order, refusals = scene.order(), []

    def rival():
        with pytest.raises(Exception, match="has been asked to settle"):
            source.sql(ask, "fail", order)
        refusals.append(order)

    first = source.connect(autocommit=False)
    first.cursor().execute(ask, ("succeed", order))
    second = threading.Thread(target=rival)
    second.start()
    wait_until(lambda: source.value("select count(*) from pg_locks where locktype = 'advisory' and not granted"))
    first.commit()
    first.close()
    second.join()
    assert refusals == [order] and source.sql("select action from payops.queued") == [("succeed",)]
