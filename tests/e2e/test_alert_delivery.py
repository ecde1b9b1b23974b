"""Alerts on their way to a real Alertmanager, and to a webhook that is slow or down."""

from contextlib import contextmanager

from support.endpoints import SECRET, Endpoint
from support.monitoring import acknowledge, add_orders, check, get_json, needs, serving
from support.ports import free_port
from support.waiting import wait_until
from support.worker import Worker, once

HANG = object()


@contextmanager
def hook(port, *script):
    """Yields the calls that it hears, and answers each with the next of `script`: a status, or HANG."""
    answers = iter(script)

    def respond(call):
        answer = next(answers, 204)
        return receiver.hang(call) if answer is HANG else (answer, b"")

    with Endpoint(respond, port) as receiver:
        yield receiver.calls


def webhook(port, name="chat", timeout="30s"):
    return f"[notify {name}]\ntype = webhook\nsecret = {SECRET}\nurl = http://127.0.0.1:{port}/\ntimeout = {timeout}\n"


def notify(db, config):
    return once(db, config, "--job", "notify").returncode


def events(heard):
    return [(call.json["type"], call.json["data"]["subject"]) for call in heard]


def test_a_webhook_that_was_down_failing_and_slow_hears_everything_in_order(monitored):
    db, port = monitored, free_port()
    add_orders(db, "failed", 20)
    check(db)
    assert notify(db, webhook(port)) == 1
    acknowledge(db, db.list("alerts")[0]["id"])
    check(db, "1 hour")
    with hook(port, 500, 200, HANG) as heard:
        assert notify(db, webhook(port)) == 1
        with Worker(db, webhook(port), "--job", "notify") as worker:
            wait_until(lambda: len(heard) == 3)
            worker.kill()
        db.sql("update payops.worker set leased_till = now()")
        assert notify(db, webhook(port)) == 0
        assert notify(db, webhook(port)) == 0
    assert [kind for kind, _ in events(heard)] == ["alert.firing"] * 2 + ["alert.acknowledged"] * 2 + ["alert.resolved"]
    assert len({call.headers["webhook-id"] for call in heard}) == 3
    assert len({(call.headers["webhook-id"], call.body) for call in heard}) == 3
    assert all(call.is_signed() and " " not in call.headers["webhook-signature"] for call in heard)
    data = heard[2].json["data"]
    assert data["summary"] == "bank: 20 of 20 payments failed (100%)."
    assert (data["actor"], data["note"]) == ("oncall", "on it")


def test_an_answer_that_comes_too_late_does_not_count(monitored):
    db, port = monitored, free_port()
    add_orders(db, "failed", 20)
    check(db)
    with hook(port, HANG):
        assert notify(db, webhook(port, timeout="300ms")) == 1
    with hook(port) as heard:
        assert notify(db, webhook(port)) == 0
    assert events(heard) == [("alert.firing", "bank")]


def test_a_new_receiver_hears_of_what_is_active_and_not_of_the_past(monitored):
    db, port = monitored, free_port()
    db.sql("insert into payops_source.messages (status) values ('dead')")
    check(db)
    add_orders(db, "failed", 20)
    check(db)
    check(db, "1 hour")
    with hook(port) as heard:
        assert notify(db, webhook(port)) == 0
    assert events(heard) == [("alert.firing", "dead")]


def test_a_hanging_receiver_delays_neither_the_checks_nor_another(monitored):
    db, slow, quick = monitored, free_port(), free_port()
    config = "[worker]\ngrace = 100ms\n[alerts]\nevery = 200ms\n"
    config += webhook(slow, "slow", "5m") + webhook(quick, "quick")
    db.sql("insert into payops_source.messages (status) values ('dead')")
    with hook(slow, HANG) as held, hook(quick) as heard, Worker(db, config, "--job", "alerts,notify"):
        wait_until(lambda: held and heard)
        db.sql("update payops_source.messages set status = 'sent'")
        wait_until(lambda: len(heard) == 2)
        assert len(held) == 1
    assert events(heard) == [("alert.firing", "dead"), ("alert.resolved", "dead")]


@needs("prometheus-alertmanager")
def test_alertmanager_gets_alerts_again_after_a_restart_and_then_their_end(monitored, tmp_path):
    db, port, pager = monitored, free_port(), free_port()
    name = 'a "bank"\n微信'
    config = f"[notify pager]\ntype = alertmanager\nurl = http://127.0.0.1:{port}/api/v2/alerts\n"
    routing = {
        "route": {"receiver": "pager", "group_wait": "0s", "group_interval": "1s"},
        "receivers": [{"name": "pager", "webhook_configs": [{"url": f"http://127.0.0.1:{pager}/"}]}],
    }

    def alertmanager():
        flags = "--cluster.listen-address=", f"--storage.path={tmp_path}/data"
        return serving("prometheus-alertmanager", tmp_path, port, routing, *flags)

    def paged(heard, status):
        return wait_until(lambda: status in [call.json["status"] for call in heard], status)

    add_orders(db, "failed", 20, name)
    check(db)
    assert notify(db, config) == 1
    with alertmanager():
        assert notify(db, config) == 0
        acknowledge(db, db.list("alerts")[0]["id"])
        assert notify(db, config) == 0
        (alert,) = get_json(port, "/api/v2/alerts")
    labels = {"alertname": "payops_failure_rate", "subject": name, "severity": "critical"}
    assert labels.items() <= alert["labels"].items()
    assert alert["annotations"]["acknowledged_by"] == "oncall"

    with hook(pager) as heard, alertmanager():
        assert get_json(port, "/api/v2/alerts") == []
        assert notify(db, config) == 0
        paged(heard, "firing")
        db.sql("update payops_source.orders set status = 'succeeded'")
        check(db)
        assert notify(db, config) == 0
        paged(heard, "resolved")
        assert get_json(port, "/api/v2/alerts") == []
