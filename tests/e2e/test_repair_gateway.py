"""The worker against a stand-in gateway: what it asks, what it believes, and what it then repairs."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import unquote

import pytest

from support.compensation import scene  # noqa: F401
from support.endpoints import Endpoint
from support.worker import Worker, once, wait_until

TOKEN = "the-gateways-token"
SHORT_LEASE = "[worker]\nlease = 2s\npoll = 100ms"
WAITING_SWEEP = "select 1 from pg_stat_activity where wait_event_type = 'Lock' and query ~ 'sweep_next'"


def config(gateway, channel="wechat", **keys):
    keys = {"url": gateway.url + "/{action}/{entity}/{id}", "token": TOKEN, "rate": 1000} | keys
    return f"[gateway {channel}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def paid(call, **fields):
    return call.reply("paid", amount="100.00", currency="CNY", channel_ref="wx-" + call.json["id"]) | fields


def answers(db, ref):
    return db.sql("select asked, answer from payops.channel_answer where ref = %s order by id", ref)


def sweep(db):
    done = once(db, "", "--job", "sweep")
    assert done.returncode == 0, done.stderr
    return done.stderr


def ask(db, action, ref):
    db.payops("stuck", action, ref, "--reason", "a customer called", "--yes", user="oncall")


def test_a_lost_callback_is_found_and_repaired(db, scene):
    order = scene.order(128, 28)
    with Endpoint(lambda call: paid(call, fee="0.60", paid_at="2024-12-30T13:00:09+08:00", detail=TOKEN)) as gateway:
        assert once(db, config(gateway), "--job", "status").returncode == 0
        assert "repaired: 1" in sweep(db)
        once(db, config(gateway), "--job", "status")
    (call,) = gateway.calls
    assert (call.path, call.headers["Authorization"]) == (f"/query/order/{order}", f"Bearer {TOKEN}")
    assert set(call.json) == {"request_id", "asked_at", "action", "channel", "entity", "id"}
    settled = "select status, channel_ref, fee::text, paid_at = '2024-12-30 05:00:09Z' from pay.order where id = %s"
    assert db.sql(settled, order) == [("succeeded", f"wx-{order}", "0.60", True)]
    assert scene.earned() == 128
    assert TOKEN not in json.dumps(db.list("audit"))
    db.payops("verify")


def test_a_bad_reply_is_no_answer(db, scene):
    def text(call):
        return json.dumps(paid(call)).encode()

    other = scene.order(100, 0, "alipay")
    faults = {
        "transfer failed": lambda call: None,
        "status 500": lambda call: (500, paid(call)),
        "status 404": lambda call: (404, call.reply("not_found")),
        "status 307": lambda call: (307, paid(call)),
        "max_size": lambda call: paid(call, padding="x" * 2**21),
        "another record": lambda call: paid(call, id=other),
        "another request": lambda call: paid(call, request_id="0c2f7c0e-4b0e-4c55-9d53-0d6c4f0a7a11"),
        "JSON": lambda call: text(call)[:-1],
        "JSON ": lambda call: text(call) * 2,
        " JSON": lambda call: b'{"status": "failed", ' + text(call)[1:],
        "no JSON": lambda call: paid(call, detail="\0"),
        "no JSON ": lambda call: text(call).replace(b"wx-", b"\xff"),
        "JSON object": lambda call: [paid(call)],
        "no string": lambda call: paid(call, amount=100.0),
    }
    orders = {scene.order(): fault for fault in faults}
    scene.act("query", list(orders))
    with Endpoint(lambda call: faults[orders[call.json["id"]]](call)) as gateway:
        done = once(db, config(gateway, timeout="5m", parallel=20), "--job", "requests")
    assert done.returncode == 1 and f"Not answered: {len(faults)}." in done.stderr
    stored = db.sql("select ref, answer, detail from payops.channel_answer")
    assert len(stored) == len(faults)
    assert [row for row in stored if row[1] != "no_answer" or orders[row[0]] not in row[2]] == []
    assert "/elsewhere" not in {call.path for call in gateway.calls}
    assert "repaired" not in sweep(db) and scene.earned() == 0


def test_a_reply_that_does_not_come_in_time_is_no_answer(db, scene):
    scene.act("query", [scene.order()])
    with Endpoint(lambda call: gateway.released.wait() and paid(call)) as gateway:
        done = once(db, config(gateway, timeout="200ms"), "--job", "requests")
    assert done.returncode == 1 and "Not answered: 1." in done.stderr
    [(answer, detail)] = db.sql("select answer, detail from payops.channel_answer")
    assert answer == "no_answer" and "in time" in detail
    assert "repaired" not in sweep(db) and scene.earned() == 0


def test_a_gateway_that_is_down_is_left_to_rest_and_not_named(db, scene):
    for _ in range(30):
        scene.order()
    with Endpoint() as gateway:
        pass
    done = once(db, config(gateway, parallel=2), "--job", "status")
    assert done.returncode == 1 and "cannot be reached" in done.stderr
    assert 5 <= db.value("select count(*) from payops.channel_answer where answer = 'no_answer'") <= 8
    assert "127.0.0.1" not in done.stderr + json.dumps(db.list("audit"))


def test_what_on_call_asks_is_not_held_up_by_a_call_that_hangs(db, scene):
    hanging, order, refund = scene.order(), scene.order(), scene.refund()
    says = {"query": "not_found", "close": "closed", "resend": "pending"}

    def respond(call):
        return gateway.hang(call) if call.json["id"] == hanging else call.reply(says[call.json["action"]])

    with Endpoint(respond) as gateway, Worker(db, config(gateway, timeout="5m"), "--job", "requests") as worker:
        ask(db, "query", hanging)
        wait_until(lambda: gateway.calls)
        for ref, action in (order, "close"), (refund, "resend"):
            ask(db, "query", ref)
            wait_until(lambda: answers(db, ref))
            ask(db, action, ref)
            wait_until(lambda: answers(db, ref)[-1] == (action, says[action]))
        worker.kill()
    assert {key: gateway.calls[-1].json[key] for key in ("id", "amount", "currency")} == {
        "id": refund, "amount": "40.00", "currency": "CNY"
    }  # fmt: skip
    sweep(db)
    assert [scene.status(ref) for ref in (hanging, order, refund)] == ["processing", "failed", "processing"]


def test_two_workers_keep_to_one_rate_and_ask_once(db, scene):
    rate, orders = 20, [scene.order() for _ in range(60)]
    scene.act("query", orders[:20])
    with Endpoint(paid) as gateway, ExitStack() as workers:
        for jobs in "status,sweep", "requests,sweep":
            workers.enter_context(Worker(db, config(gateway, rate=rate), "--job", jobs))
        wait_until(lambda: db.value("select count(*) from payops.channel_answer") == len(orders))
        seconds = db.value(
            "select extract(epoch from max(a.created_at) - (select min(started_at) from payops.worker))::float"
            " from payops.channel_answer a"
        )
    assert sorted(call.json["id"] for call in gateway.calls) == sorted(orders)
    assert len(orders) <= rate * (seconds + 1)
    # A sweep that found the channel's books held by the other has put its records off for ten seconds.
    db.sql("update payops.overdue set weigh_at = pay_base.now() where weigh_at <= pay_base.now() + interval '10 s'")
    sweep(db)
    assert scene.earned() == 100 * len(orders)
    assert db.value("select count(*) from payops.audit where action = 'succeed'") == len(orders)


def test_a_killed_workers_resend_is_carried_by_another_and_pays_once(db, scene):
    refund = scene.refund()
    scene.answer(refund, "not_found")
    scene.do("resend", refund)
    with Endpoint(lambda call: paid(call, amount="40.00") if gateway.calls[1:] else gateway.hang(call)) as gateway:
        with Worker(db, config(gateway, timeout="5m") + SHORT_LEASE, "--job", "requests") as first:
            wait_until(lambda: gateway.calls)
            first.kill()
        assert scene.offers(refund) == "query resend"
        db.sql("update payops.channel_request set claimed_until = now()")
        with Worker(db, config(gateway), "--job", "requests") as second:
            second.wait_for("answered: 1")
    assert [call.path for call in gateway.calls] == [f"/resend/refund/{refund}"] * 2
    assert "repaired: 1" in sweep(db) and scene.earned() == 60


def test_a_sweep_killed_inside_a_repair_leaves_nothing_half_done(db, scene):
    order = scene.order()
    scene.answer(order, "paid", 100)
    with closing(db.connect(autocommit=False)) as holder:
        holder.cursor().execute("select from payops.audit_head for update")
        with Worker(db, SHORT_LEASE, "--job", "sweep") as first:
            wait_until(lambda: db.sql(WAITING_SWEEP))
            first.kill()
        assert scene.earned() == 0
    with Worker(db, "", "--job", "sweep"):
        wait_until(lambda: scene.status(order) == "succeeded")
    assert scene.earned() == 100 and db.value("select count(*) from payops.audit where action = 'succeed'") == 1
    db.payops("verify")


def test_busy_books_hold_up_no_other_channel(db, scene):
    busy, free = scene.order(), scene.order(100, 0, "alipay")
    scene.answer(busy, "paid", 100)
    scene.answer(free, "paid", 100, "CNY", "alipay")
    with closing(db.connect(autocommit=False)) as reconciliation:
        reconciliation.cursor().execute("select payops.lock_books('{wechat}')")
        sweep(db)
    assert [scene.status(busy), scene.status(free)] == ["processing", "succeeded"]


@pytest.mark.parametrize(
    "loader, status, error", [("worker", "succeeded", ""), ("ops", "processing", "status_mismatch 100")]
)
def test_only_a_fetched_statement_mends_an_order(db, scene, loader, status, error):
    order = scene.order()
    scene.load(loader, f"payment,{order},100.00,success")
    ticket = scene.error_ticket(order)
    sweep(db)
    assert (scene.status(order), scene.errors(order)) == (status, error)
    assert db.value("select state from payops.ticket where id = %s", ticket) == ("pending" if error else "closed")


def test_an_order_number_stays_data_and_a_read_only_source_is_not_repaired(bare_db):
    numbers = ["a/../b?c=d&e#f %2F+", '订单 "1"\r\nX-Evil: 1', "{action}", ".."]
    bare_db.sql(
        """create table sale as select unnest(%s) as id, now() - interval '1 day' as created_at, 'processing' as status,
               100.00 as amount, 'CNY' as currency, 'wechat' as channel;
           create view payops_source.orders as table sale; alter view payops_source.orders owner to installer;
           alter table sale owner to installer""",
        numbers,
    )
    bare_db.payops("db", "init", "--no-core", user="installer")
    with Endpoint(paid) as gateway:
        once(bare_db, config(gateway), "--job", "status")
    assert sorted([unquote(part) for part in call.path.split("/")] for call in gateway.calls) == sorted(
        ["", "query", "order", number] for number in numbers[:-1]
    )
    assert [answers(bare_db, number)[0][1] for number in numbers] == ["paid", "paid", "paid", "no_answer"]
    assert "repaired" not in sweep(bare_db)


def test_sweeps_race_each_other_and_the_late_callbacks(db, scene):
    orders = [scene.order(128, 28) for _ in range(60)]
    for order in orders:
        scene.answer(order, "paid", 100)
    db.sql("select payops.note_overdue()", user="worker")

    def sweep_all():
        with closing(db.connect("worker")) as connection, connection.cursor() as cursor:
            while cursor.execute("select * from payops.sweep_next()") or cursor.rowcount:
                pass

    with ThreadPoolExecutor() as pool:
        sweeps = [pool.submit(sweep_all) for _ in range(2)]
        assert {scene.callback(order) for order in orders[::-2] + orders[::2]} <= {"done", "already"}
        assert [each.result() for each in sweeps] == [None, None]
    assert scene.earned() == 128 * len(orders)
    assert db.sql("select message from payops.audit where outcome = 'refused'") == []
    db.payops("verify")
