"""Alerts on their way to a real Alertmanager, and to a webhook that is slow or down."""

import base64
import hmac
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.monitoring import acknowledge, add_orders, check, get_json, needs, serving
from support.stores import free_port
from support.worker import Worker, once, wait_until

KEY = b"a key of the test's own making"


class Hook(BaseHTTPRequestHandler):
    """Keeps every request, then answers with the next of `script`: a status, or an event to wait for."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append((self.headers, body))
        answer = self.server.script.pop(0) if self.server.script else 204
        if isinstance(answer, threading.Event):
            answer.wait()
            return
        self.send_response(answer)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def hook(port, *script):
    with ThreadingHTTPServer(("127.0.0.1", port), Hook) as server:
        server.heard, server.script = [], list(script)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.heard
        finally:
            for answer in script:
                if isinstance(answer, threading.Event):
                    answer.set()
            server.shutdown()


def webhook(port, name="chat", timeout="30s"):
    secret = base64.b64encode(KEY).decode()
    endpoint = f"url = http://127.0.0.1:{port}/\ntimeout = {timeout}\n"
    return f"[notify {name}]\ntype = webhook\nsecret = whsec_{secret}\n{endpoint}"


def notify(db, config):
    return once(db, config, "--job", "notify").returncode


def events(heard):
    return [(event["type"], event["data"]["subject"]) for event in (json.loads(body) for _, body in heard)]


def test_a_webhook_that_was_down_failing_and_slow_hears_everything_in_order(monitored):
    db, port = monitored, free_port()
    add_orders(db, "failed", 20)
    check(db)
    assert notify(db, webhook(port)) == 1
    acknowledge(db, db.list("alerts")[0]["id"])
    check(db, "1 hour")
    with hook(port, 500, 200, threading.Event()) as heard:
        assert notify(db, webhook(port)) == 1
        with Worker(db, webhook(port), "--job", "notify") as worker:
            wait_until(lambda: len(heard) == 3)
            worker.kill()
        db.sql("update payops.worker set leased_till = now()")
        assert notify(db, webhook(port)) == 0
        assert notify(db, webhook(port)) == 0
    assert [kind for kind, _ in events(heard)] == ["alert.firing"] * 2 + ["alert.acknowledged"] * 2 + ["alert.resolved"]
    assert len({headers["webhook-id"] for headers, _ in heard}) == 3
    assert len({(headers["webhook-id"], body) for headers, body in heard}) == 3
    for headers, body in heard:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    data = json.loads(heard[2][1])["data"]
    assert data["summary"] == "bank: 20 of 20 payments failed (100%)."
    assert (data["actor"], data["note"]) == ("oncall", "on it")


def test_an_answer_that_comes_too_late_does_not_count(monitored):
    db, port = monitored, free_port()
    add_orders(db, "failed", 20)
    check(db)
    with hook(port, threading.Event()):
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
    with hook(slow, threading.Event()) as held, hook(quick) as heard, Worker(db, config, "--job", "alerts,notify"):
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
        return wait_until(lambda: status in [json.loads(body)["status"] for _, body in heard], status)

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
