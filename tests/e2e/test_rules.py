"""Rules and routes by command and under the worker, and against transactions that overlap."""

import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support import worker
from support.attached import SHOP
from support.postgres import TEST_CLOCK, Server
from support.races import attempt, race, uncommitted

ACCOUNT = "select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Li'), 'wallet', 'CNY')"
CREATE = "select pay.create_order(%s, %s, %s, %s, 'CNY', %s, 'bank')"
YES = ("--reason", "tried", "--yes")


def order(account, amount=77, request=None):
    request = request or str(uuid.uuid4())
    return CREATE, request, account, account, amount, request


def approve(db):
    (ticket,) = db.list("tickets", "state:in_review")
    db.payops("tickets", "approve", ticket["id"], *YES, user="finance")


def switch_on(db, code, group, condition, action="flag"):
    fields = ("--code", code, "--group", group, "--condition", condition, "--action", action)
    db.payops("rules", "add", *fields, *YES, user="admin")
    db.payops("rules", "enable", code, *YES, user="admin")
    if action == "reject":
        approve(db)


def run_passes(db, minutes):
    """Runs the rules to the end, at a time that many minutes from now."""
    with closing(db.connect("worker")) as connection:
        clock = "select set_config('payops_test.now', (now() + %s * interval '1 min')::text, false)"
        attempt(connection, clock, minutes)
        while attempt(connection, "select payops.run_rules(5)"):
            pass


def found(db, rule):
    return sorted(row["ref"] for row in db.list("findings", f"rule:{rule}"))


@pytest.fixture
def account(db):
    return db.value(ACCOUNT)


def test_a_rule_from_its_trial_to_a_reviewed_finding(db, account):
    payment = db.value(*order(account))
    add = ("rules", "add", "--code", "odd", "--group", "format", "--condition")
    broken = db.run(*add, "$.amount >", *YES, user="admin")
    assert broken.returncode == 1 and "The condition is broken" in broken.stderr
    tried = db.payops(*add, "$.amount == 77", "--dry-run", user="admin")
    assert "matches 1," in tried and payment in tried and not db.list("rules", "id:odd")

    switch_on(db, "odd", "format", "$.amount == 77")
    db.sql("update payops.setting set value = '0 seconds' where name = 'rule_delay'")
    with worker.Worker(db, "", "--job", "rules"):
        assert worker.wait_until(lambda: found(db, "odd")) == [payment]
    assert worker.once(db, "", "--job", "rules").returncode == 0
    db.payops("findings", "review", "rule:odd", "--reason", "a test order", "--yes")
    story = db.payops("orders", "show", payment)
    assert story.count("odd: amount 77.00") == 1 and "odd reviewed by ops: a test order" in story
    assert payment in db.payops("rules", "show", "odd", user="viewer")


@pytest.mark.parametrize("writes_first", [True, False])
def test_a_payment_that_commits_late_is_found_and_holds_up_no_other(db, account, writes_first):
    switch_on(db, "odd", "audit", "$.amount == 77")
    with closing(db.connect("app", autocommit=False)) as slow:
        late = attempt(slow, *order(account)) if writes_first else attempt(slow, "select 1")
        prompt = db.value(*order(account))
        run_passes(db, 60)
        run_passes(db, 120)
        assert found(db, "odd") == [prompt]
        late = late if writes_first else attempt(slow, *order(account))
        slow.commit()
    run_passes(db, 180)
    assert found(db, "odd") == sorted([late, prompt])


def test_so_is_one_that_was_prepared():
    with Server("max_prepared_transactions=1") as server:
        db = server.install()
        switch_on(db, "odd", "audit", "$.amount == 77")
        with closing(db.connect()) as slow:
            statement = order(db.value(ACCOUNT))
            attempt(slow, "begin; select 1")
            late = attempt(slow, *statement)
            run_passes(db, 60)
            attempt(slow, "prepare transaction 'late'; select 1")
        run_passes(db, 120)
        db.sql("commit prepared 'late'")
        run_passes(db, 180)
        assert found(db, "odd") == [late]


def test_two_workers_among_slow_payments_find_each_once(db, account):
    switch_on(db, "odd", "audit", "$.amount == 77")
    db.sql("update payops.setting set value = '1 second' where name = 'rule_delay'")

    def pay(seed):
        chance, made = random.Random(seed), []
        with closing(db.connect("app", autocommit=False)) as connection:
            for _ in range(25):
                attempt(connection, "select pg_sleep(%s)", chance.random() ** 4 / 5)
                made.append(attempt(connection, *order(account)))
                connection.commit()
        return made

    def poll(payers):
        with closing(db.connect("worker")) as connection:
            while not all(payer.done() for payer in payers):
                attempt(connection, "select payops.run_rules(5), pg_sleep(0.02)")

    with ThreadPoolExecutor(6) as pool:
        payers = [pool.submit(pay, seed) for seed in range(4)]
        for poller in [pool.submit(poll, payers) for _ in range(2)]:
            poller.result()
    run_passes(db, 5)
    assert found(db, "odd") == sorted(made for payer in payers for made in payer.result())


def test_a_source_with_integer_ids_and_zoneless_times(bare_db):
    db = bare_db
    db.sql(SHOP)
    db.payops("db", "init", "--no-core", user="postgres")
    db.sql(TEST_CLOCK)
    db.sql("update payops.setting set value = 'Asia/Tokyo' where name = 'source_zone'")
    sale = db.value("insert into shop.sale (phase, cents) values ('SENT', 2000000) returning no::text")
    run_passes(db, 1)
    assert not db.list("findings")
    db.sql("update shop.sale set phase = 'PAID' where no = %s", sale)
    run_passes(db, 3)
    assert [(row["rule"], row["ref"]) for row in db.list("findings")] == [("large_amount", sale)]
    assert "large_amount" in db.payops("orders", "show", sale)

    risk = db.run("rules", "add", "--code", "x", "--group", "risk", "--condition", "$.amount > 1", *YES, user="admin")
    assert risk.returncode == 1 and "Only the bundled core" in risk.stderr
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", user="admin")
    assert "breaker" not in db.list("channels")[0]
    assert db.run("risk", "list").returncode == db.run("blacklist", "list").returncode == 1


def test_a_burst_cannot_slip_under_a_limit_on_orders(db, account):
    switch_on(db, "often", "risk", "$.orders_last_hour > 1", "reject")
    first, second = race(db, order(account), order(account))
    assert (first[0], second) == ("P", "rejected")
    twin = order(account)
    assert race(db, twin, twin) == ("rejected", "rejected")
    assert [row["decision"] for row in db.list("risk")] == ["reject", "reject", "allow"]


@pytest.fixture
def routed(db, account):
    for channel in ("bank", "spare"):
        db.payops("channels", "add", channel, "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
        db.payops("channels", "route", channel, "--weight", "10", *YES, user="admin")
        approve(db)
    return db.value(*order(account))


def test_a_channel_is_either_routed_or_retired(db, routed):
    def do(action, channel, *words):
        return db.run("channels", action, channel, *words, *YES, user="admin")

    assert "Remove its route first" in do("retire", "bank").stderr
    db.payops("channels", "add", "late", "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
    assert do("route", "late", "--weight", "10").returncode == 0
    assert do("retire", "late").returncode == 0
    assert "late is retired" in do("route", "late", "--weight", "20").stderr
    (ticket,) = db.list("tickets", "state:in_review")
    assert "late is retired" in db.run("tickets", "approve", ticket["id"], *YES, user="finance").stderr
    assert db.sql("select from payops.channel_health where channel = 'late' and weight > 0") == []


def test_an_order_is_either_sent_or_routed_elsewhere(db, routed):
    send, route = "select pay.send_order(gen_random_uuid(), %s)", "select pay.route_order(gen_random_uuid(), %s)"
    db.payops("channels", "pin", "bank", "--to", "open", "--for", "30m", *YES, user="oncall")
    health = [(row["id"], row["breaker"], row["share"], bool(row["pinned_until"])) for row in db.list("channels")]
    assert health == [("bank", "open", 0, True), ("spare", "closed", 100, False)]
    assert race(db, (route, routed), (send, routed)) == ("spare", "processing")
    db.payops("channels", "unpin", "bank", *YES, user="oncall")
    other = db.value(*order(db.value(ACCOUNT)))
    assert race(db, (send, other), (route, other)) == ("processing", "refused")
    assert [row["channel"] for row in db.list("orders")] == ["bank", "spare"]


def test_no_payment_waits_for_a_breaker(db, account, routed):
    call = """set lock_timeout = '10s'; select pay.send_order(gen_random_uuid(), %s);
              select pay.report_call(gen_random_uuid(), %s, 'bank', 'failed')"""
    other = db.value(*order(account))
    db.sql("update pay.setting set breaker_calls = 1")
    with uncommitted(db, call, routed, routed):
        assert db.value(call, other, other, user="app") == "done"
    assert db.list("channels", "id:bank")[0]["calls"] == 1
