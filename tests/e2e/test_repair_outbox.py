"""The outbox against a stand-in receiver."""

import base64
import time
from collections import Counter
from datetime import timedelta

import pytest

from support.compensation import scene  # noqa: F401
from support.endpoints import SECRET, Endpoint
from support.worker import Worker, once, wait_until


def config(receiver, **keys):
    keys = {"url": receiver.url, "secret": SECRET} | keys
    return "[webhook]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def deliver(db, receiver, **keys):
    return once(db, config(receiver, **keys), "--job", "outbox")


def fill(db, scene, count):
    """The scene starts with one message."""
    scene.value("select count(scene.callback(scene.order())) from generate_series(2, %s)", count)
    return [id for (id,) in db.sql("select id from pay.message order by id")]


def states(db):
    return dict(db.sql("select status, count(*) from pay.message group by 1"))


def ids(receiver):
    return sorted(call.headers["webhook-id"] for call in receiver.calls)


def test_each_message_goes_once_signed_and_on_kept_connections(db, scene):
    messages = fill(db, scene, 100)
    newer = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    with Endpoint() as receiver:
        text = config(receiver, parallel=4, secret=f"{newer} {SECRET}")
        with Worker(db, text, "--job", "outbox"), Worker(db, text, "--job", "outbox"):
            wait_until(lambda: states(db) == {"sent": 100})
    assert ids(receiver) == messages
    assert all(call.is_signed() and call.is_signed(newer) for call in receiver.calls)
    assert len({call.port for call in receiver.calls}) <= 8
    call = receiver.calls[0]
    assert abs(int(call.headers["webhook-timestamp"]) - time.time()) < 300
    assert call.headers["Content-Type"] == "application/json"
    assert call.json["type"] == "order.succeeded" and call.json["timestamp"].startswith("202")
    assert call.json["data"] == db.value("select payload from pay.message where id = %s", call.headers["webhook-id"])


def test_a_message_is_tried_for_about_a_day_then_dead_then_retried_by_hand(db, scene):
    (message,) = fill(db, scene, 1)
    pauses = []
    with Endpoint(lambda call: (503, b"")) as receiver:
        while states(db) == {"pending": 1}:
            db.sql("update pay.message set next_at = now()")
            assert deliver(db, receiver).returncode == 1
            pauses += [pause for (pause,) in db.sql("select next_at - updated_at from pay.message") if pause]
        assert pauses == [timedelta(seconds=45) * 2**n for n in range(11)]
        assert [(row["ref"], row["evidence"]) for row in db.list("stuck")] == [
            (message, "dead: The endpoint answered with status 503.")
        ]
        assert db.sql("select actor, ref from payops.audit where action = 'give_up'") == [("worker", message)]
        receiver.respond = lambda call: (204, b"")
        db.payops("messages", "retry", message, "--reason", "it is back", "--yes", user="oncall")
        assert deliver(db, receiver).returncode == 0
    assert states(db) == {"sent": 1} and ids(receiver) == [message] * 13
    assert len({call.body for call in receiver.calls}) == 1


def test_only_a_whole_2xx_is_a_delivery(db, scene):
    faults = [lambda call: None, lambda call: (302, b""), lambda call: b"x" * 2**21]
    bad = dict(zip(fill(db, scene, 10), faults))

    def attempts():
        return dict(db.sql("update pay.message set next_at = now() where status = 'pending' returning id, attempts"))

    with Endpoint(lambda call: bad.get(call.headers["webhook-id"], lambda _: b"ok")(call)) as receiver:
        assert "Not delivered: 3." in deliver(db, receiver, timeout="30s").stderr
        assert attempts() == dict.fromkeys(bad, 1)
        receiver.respond = receiver.hang
        assert "Not delivered: 3." in deliver(db, receiver, timeout="200ms").stderr
        assert attempts() == dict.fromkeys(bad, 2)
    assert "cannot be reached" in deliver(db, receiver).stderr and states(db) == {"sent": 7, "pending": 3}


def test_a_call_that_hangs_holds_up_no_other_and_outlives_a_killed_worker(db, scene):
    slow, *_ = messages = fill(db, scene, 40)
    with Endpoint(lambda call: receiver.hang(call) if call.headers["webhook-id"] == slow else b"") as receiver:
        text = config(receiver, parallel=4, timeout="30s") + "[worker]\nlease = 2s\npoll = 100ms"
        with Worker(db, text, "--job", "outbox") as first:
            wait_until(lambda: states(db) == {"sent": 39, "pending": 1})
            first.kill()
        receiver.respond = lambda call: b""
        assert db.sql("update pay.message set next_at = now() where next_at > now() returning attempts") == [(0,)]
        with Worker(db, text, "--job", "outbox"):
            wait_until(lambda: states(db) == {"sent": 40})
    assert Counter(ids(receiver)) == Counter([slow, *messages])


def test_a_source_without_the_functions_has_nothing_to_work_on(bare_db):
    with Endpoint() as receiver:
        done = deliver(bare_db, receiver)
    assert done.returncode == 0 and "nothing to work on" in done.stderr


def test_a_teams_own_outbox(bare_db):
    bare_db.sql(
        """create table event as select 7 as no, false as taken, false as sent;
           create function payops_source.claim_messages(most integer)
           returns table (id integer, topic text, created_at timestamptz, payload json)
           security definer language sql as
           $$ update public.event set taken = true where not taken returning no, 'sale.paid', now(), '{"茶": 1}'::json $$;
           create function payops_source.report_messages(ids text[], errors text[]) returns setof text
           security definer language sql as
           $$ update public.event set sent = errors[1] is null where no = ids[1]::integer; select '' where false $$""",
        user="postgres",
    )
    bare_db.payops("db", "init", "--no-core", user="postgres")
    with Endpoint() as receiver:
        assert deliver(bare_db, receiver).returncode == 0
    (call,) = receiver.calls
    assert call.is_signed() and call.json["data"] == {"茶": 1} and bare_db.value("select sent from event")


@pytest.mark.parametrize("keys", [{"secret": "hunter2"}, {"secret": f"{SECRET} whsec_c2hvcnQ="}, {"timeout": "1m"}])
def test_a_bad_config_is_refused_without_its_secret(bare_db, keys):
    with Endpoint() as receiver:
        done = deliver(bare_db, receiver, **keys)
    assert done.returncode != 0 and f"[webhook] {next(iter(keys))}:" in done.stderr
    assert "hunter2" not in done.stderr and SECRET not in done.stderr
