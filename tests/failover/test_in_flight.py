"""What is under way when the primary goes is reported as it ended, and is never done twice."""

import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import program
from support.endpoints import SECRET, Endpoint
from support.terminal import ENTER, console
from support.worker import Worker, wait_until

YES = ("--reason", "in flight", "--yes")
ADJUST = ("tickets", "adjust", "--debit", "loss", "--credit", "fees", "--amount", "5.50", "--currency", "CNY", *YES)
WAITS_FOR_STANDBY = "select pid from pg_stat_activity where wait_event = 'SyncRep' and usename = 'ops'"


def at_request(pair, text, happen, number=1):
    """Holds back the request to the primary that is the `number`th with `text`, until `happen` has returned."""
    link, seen = pair.primary.link, []

    def watch(data):
        if text in data:
            seen.append(data)
            if len(seen) == number:
                happen()

    link.before_request = watch


def after_commit(pair, happen):
    """The next commit is made, but `happen` runs before its answer can arrive."""
    link = pair.primary.link
    open_transactions = "select from pg_stat_activity where usename = 'ops' and backend_xid is not null"

    def swallow(data):
        if b"commit\0" in data:
            link.before_request, link.withholds_replies = lambda data: None, True
            threading.Thread(target=finish).start()

    def finish():
        wait_until(lambda: not pair.sql(open_transactions))
        happen()
        link.go_down()

    link.before_request = swallow


def audited(db, action="adjust"):
    return db.value("select count(*) from payops.audit where reason = 'in flight' and action = %s", action)


@pytest.mark.parametrize("received", [True, False], ids=["received", "never received"])
def test_a_commit_without_an_answer_is_done_once_on_the_new_primary(pair, received):
    def fail():
        assert audited(pair) == 1
        if received:
            pair.catch_up()
        pair.fail_over()

    if not received:
        pair.cut_stream()
    after_commit(pair, fail)
    assert "done" in pair.payops(*ADJUST)
    assert pair.primary.link.port == pair.hosts[1] and audited(pair) == 1
    pair.payops("verify")


def test_an_action_outlasts_a_primary_that_falls_silent_at_its_commit(pair):
    at_request(pair, b"commit\0", lambda: pair.fail_over(silently=True))
    assert "done" in pair.payops(*ADJUST)
    assert pair.primary.link.port == pair.hosts[1] and audited(pair) == 1


def test_with_nobody_to_ask_it_is_unknown_and_the_advice_finds_out(pair):
    pair.hosts = pair.hosts[:1]
    after_commit(pair, lambda: (pair.catch_up(), pair.fail_over()))
    done = pair.run(*ADJUST)
    assert done.returncode == 1 and "not known" in done.stderr and not done.stdout
    screen, words = re.search(r"see (\w+) (\S+)", done.stderr).groups()
    assert [row["outcome"] for row in pair.primary.db.list(screen, words)] == ["done"]


def test_before_any_commit_it_is_not_done(pair):
    pair.hosts = pair.hosts[:1]
    at_request(pair, b"payops.act(", pair.fail_over)
    done = pair.run(*ADJUST)
    assert done.returncode == 1 and "changed nothing" in done.stderr and audited(pair) == 0


@pytest.mark.parametrize("received", [True, False], ids=["received", "never received"])
def test_a_bulk_action_goes_on_between_its_chunks(pair, received):
    ids = [id for (id,) in pair.sql("""
        select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'n' || n), 'wallet', 'CNY')
        from generate_series(1, 150) n""")]  # fmt: skip

    def fail():
        assert 0 < audited(pair, "freeze") < len(ids)
        if received:
            pair.catch_up()
        pair.fail_over()

    if not received:
        pair.cut_stream()
    # The second transaction: one chunk is committed and answered, and the next has not begun.
    at_request(pair, b"begin isolation", fail, number=2)
    outcomes = pair.json("accounts", "freeze", *ids, *YES)
    assert [(row["id"], row["outcome"]) for row in outcomes] == [(id, "done") for id in ids]
    assert pair.primary.link.port == pair.hosts[1] and audited(pair, "freeze") == len(ids)
    assert pair.sql("select distinct status from payops_source.accounts where id = any (%s)", ids) == [("frozen",)]


@pytest.mark.parametrize("interruption", ["pg_cancel_backend", "pg_terminate_backend"])
def test_it_is_not_called_done_before_a_synchronous_standby_has_it(pair, interruption):
    """An interrupted wait leaves the commit on the primary alone, where a second attempt finds it."""
    pair.make_synchronous()
    pair.primary.feed.flowing.clear()
    with ThreadPoolExecutor() as pool:
        acting = pool.submit(pair.payops, *ADJUST)
        try:
            first = wait_until(lambda: pair.sql(WAITS_FOR_STANDBY))
            pair.sql(f"select {interruption}(%s)", first[0][0])
            wait_until(lambda: acting.done() or pair.sql(WAITS_FOR_STANDBY) not in ([], first))
            assert not acting.done() and audited(pair) == 1
        finally:
            pair.primary.feed.flowing.set()
        assert "done" in acting.result()
    pair.fail_over()
    assert audited(pair) == 1


def test_ctrl_c_during_the_wait_for_a_synchronous_standby_is_unknown(pair):
    pair.make_synchronous()
    pair.primary.feed.flowing.clear()
    with subprocess.Popen([program.PAYOPS, *ADJUST], env=pair.env("ops"), stderr=subprocess.PIPE, text=True) as run:
        wait_until(lambda: pair.sql(WAITS_FOR_STANDBY))
        run.send_signal(signal.SIGINT)
        assert "not known" in run.communicate()[1] and run.returncode == 1


def test_the_console_owns_up_to_a_done_action_that_the_failover_lost(pair):
    kept, lost = (row["id"] for row in pair.list("accounts", "kind:wallet", "state:active")[:2])

    def freeze(account):
        t.go(f"accounts {account}", "1 row").send("a").wait_for("Freeze").send(ENTER).wait_for("Changes")
        t.submit("in flight").wait_for(", done.")

    with console(pair) as t:
        freeze(kept)
        pair.cut_stream()
        freeze(lost)
        pair.fail_over()
        t.wait_for("Lost in a failover")
        assert lost in t.line_with("Freeze:") and t.text().count("Freeze:") == 1
    assert audited(pair, "freeze") == 1


@pytest.mark.parametrize("moment, said, stored", [
    ("before the end", "Nothing was stored", 0), ("received", "not known", 1), ("never received", "not known", 0),
])  # fmt: skip
def test_a_reconciliation_is_whole_or_absent_and_safe_to_repeat(pair, moment, said, stored):
    def deliveries():
        return pair.value("select count(*) from payops.delivery where channel = 'wechat' and date = %s", pair.date)

    command = ("reconcile", "--channel", "wechat", "--date", pair.date, pair.statement)
    if moment == "before the end":
        at_request(pair, b"run_finish", pair.fail_over)
    elif moment == "received":
        after_commit(pair, lambda: (pair.catch_up(), pair.fail_over()))
    else:
        pair.cut_stream()
        after_commit(pair, pair.fail_over)
    done = pair.run(*command)
    assert done.returncode == 1 and said in done.stderr
    assert pair.primary.link.port == pair.hosts[1] and deliveries() == stored
    pair.payops(*command)
    assert deliveries() == 1
    pair.payops("verify")


def test_a_reconciliation_reads_the_platform_on_its_own_server_or_not_at_all(pair):
    """Its further connections are refused while its first lives on, and the standby's records may be old."""
    at_request(pair, b"run_queries", lambda: setattr(pair.primary.link, "is_down", True))
    done = pair.run("reconcile", "--channel", "wechat", "--date", pair.date, pair.statement)
    assert done.returncode == 1 and "Nothing was stored" in done.stderr and not pair.standby.link.requests


def queue_a_journal(pair):
    pair.sql("""
        alter function payops_source.act rename to real_act;
        create function payops_source.act(uuid, text, text, text, jsonb, jsonb, out outcome text, out message jsonb)
        language sql as $$ select 'queued', null::jsonb $$""")
    pair.payops(*ADJUST)
    ticket = pair.value("select ref from payops.audit where reason = 'in flight'")
    return lambda: pair.payops("tickets", "approve", ticket, *YES, user="finance")


def fails_over_at_first(pair, api, answer):
    def respond(call):
        if len(api.calls) == 1:
            pair.fail_over()
        return answer(call)

    return respond


def done(call):
    return {"request_id": call.json["request_id"], "outcome": "done"}


def test_a_queued_action_whose_claim_was_lost_keeps_its_key_and_ends_once(pair):
    queue_a_journal(pair)()
    pair.cut_stream()
    with Endpoint() as api:
        api.respond = fails_over_at_first(pair, api, done)
        with Worker(pair, f"[actions]\nurl = {api.url}", "--job", "actions"):
            wait_until(lambda: api.calls and pair.primary.link.port == pair.hosts[1])
            wait_until(lambda: pair.sql("select state from payops.queued") == [("done",)])
    assert len({(call.headers["Idempotency-Key"], call.body) for call in api.calls}) == 1
    assert pair.value("select count(*) from payops.audit where action = 'source_done'") == 1


@pytest.mark.parametrize("parallel", [1, 4])
def test_a_call_for_a_request_that_was_lost_is_reported(pair, parallel):
    approve = queue_a_journal(pair)
    pair.cut_stream()
    approve()
    with Endpoint() as api:
        api.respond = fails_over_at_first(pair, api, done)
        with Worker(pair, f"[actions]\nurl = {api.url}\nparallel = {parallel}", "--job", "actions") as worker:
            (call,) = wait_until(lambda: api.calls)
            worker.wait_for(call.json["request_id"])
    # With room for more calls it is claiming meanwhile, and if that fails first, only its log can tell.
    outcomes = [row["outcome"] for row in pair.list("audit", "request:" + call.json["request_id"])]
    assert outcomes == ["stale"] or (parallel > 1 and not outcomes)


def test_nothing_is_sent_before_a_synchronous_standby_knows_of_it(pair):
    queue_a_journal(pair)()
    pair.make_synchronous()
    at_request(pair, b"claim_source_request", pair.primary.feed.flowing.clear)
    with Endpoint(done) as api, Worker(pair, f"[worker]\npoll = 1m\n[actions]\nurl = {api.url}", "--job", "actions"):
        wait_until(lambda: pair.sql("select from pg_stat_activity where wait_event = 'SyncRep' and query ~ 'claim_'"))
        assert not api.calls
        pair.primary.feed.flowing.set()
        wait_until(lambda: api.calls)


def test_webhooks_under_way_all_arrive_and_a_repeat_is_the_same_message(pair):
    ids = {id for (id,) in pair.sql("select id from pay.message where status = 'sent' order by id limit 20")}
    pair.sql("update pay.message set status = 'pending', attempts = 0, next_at = now() where id = any (%s)", [*ids])
    pair.cut_stream()
    with Endpoint() as receiver:
        receiver.respond = fails_over_at_first(pair, receiver, lambda call: b"")
        with Worker(pair, f"[webhook]\nurl = {receiver.url}\nsecret = {SECRET}\nparallel = 1", "--job", "outbox"):
            wait_until(lambda: pair.primary.link.port == pair.hosts[1])
            wait_until(lambda: not pair.sql("select from pay.message where status <> 'sent' and id = any (%s)", [*ids]))
    sent = {(call.headers["webhook-id"], call.body) for call in receiver.calls}
    assert sorted(id for id, _ in sent if id in ids) == sorted(ids)


def test_a_question_to_a_gateway_whose_claim_was_lost_still_gets_its_answer(pair):
    record = next(row for row in pair.list("stuck", "entity:order") if row["channel"] == "wechat")
    pair.payops("stuck", "query", record["id"], *YES, user="oncall")
    pair.cut_stream()
    with Endpoint() as gateway:
        gateway.respond = fails_over_at_first(pair, gateway, lambda call: call.reply("pending"))
        with Worker(pair, f"[gateway wechat]\nurl = {gateway.url}", "--job", "requests") as worker:
            worker.wait_for("answered")
    asked = [call.json["request_id"] for call in gateway.calls]
    stored = pair.sql("select request_id::text from payops.channel_answer where request_id::text = any (%s)", asked)
    assert pair.primary.link.port == pair.hosts[1] and 0 < len(stored) == len(set(stored))
    assert {call.json["id"] for call in gateway.calls} == {record["ref"]}
    pair.payops("verify")
