"""Sealing the ledger while others post, on real connections."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import psycopg2
import pytest

from support import program
from support.races import attempt
from support.worker import once, wait_until

MIDNIGHT = datetime(2025, 3, 1, tzinfo=timezone.utc)
BEFORE, AFTER = MIDNIGHT - timedelta(seconds=1), MIDNIGHT + timedelta(hours=1)
SETTLE = "select payops.settle_ledger('2025-02-01', '2025-02-28')"


def at(moment, statement):
    return f"set payops_test.now = '{moment}'; {statement}"


@pytest.fixture
def core(db):
    """Two pairs of accounts that share no row, funded in February."""
    db.sql((program.ROOT / "tests/sql/include/core.sql").read_text())
    a, b, c, d = db.sql(at("2025-02-10", "select t.account(n, 1000) from unnest('{a,b,c,d}'::text[]) n"))
    yield SimpleNamespace(a=a[0], b=b[0], c=c[0], d=d[0])
    assert db.sql("select * from payops.verify()") == []


def transfer(payer, payee):
    return f"select pay.transfer(t.r(), '{payer}', '{payee}', 1, 'CNY')"


def payment(payer, payee):
    return f"select t.paid('{payer}', '{payee}', 1)"


def times(db, ref):
    return [time for (time,) in db.sql("select distinct created_at from pay.flow where ref = %s", ref)]


def february(db):
    return db.value("select sum(flows) from payops.trial_balance('2025-02-01', '2025-02-28')")


def sleeping(db, connection):
    query = "select wait_event = 'PgSleep' from pg_stat_activity where pid = %s"
    wait_until(lambda: db.value(query, connection.get_backend_pid()), "the sealer to wait")


either = pytest.mark.parametrize("post", [transfer, payment])


@either
@pytest.mark.parametrize("commits", [True, False])
def test_a_seal_waits_for_a_posting_in_flight_and_nobody_waits_for_the_seal(db, core, post, commits):
    had = february(db)
    with closing(db.connect(autocommit=False)) as slow, closing(db.connect()) as sealer, ThreadPoolExecutor() as pool:
        early = attempt(slow, at(BEFORE, post(core.a, core.b)))
        sealing = pool.submit(attempt, sealer, at(AFTER, "set lock_timeout = '5min'; " + SETTLE))
        sleeping(db, sealer)
        assert times(db, db.value(at(BEFORE, transfer(core.c, core.d)))) == [MIDNIGHT]
        assert times(db, db.value(at(AFTER, transfer(core.c, core.d)))) == [AFTER]
        assert not sealing.done()
        slow.commit() if commits else slow.rollback()
        assert sealing.result() is True
    assert times(db, early) == [BEFORE] * commits
    assert february(db) == had + 2 * commits == db.value("select sum(flows) from payops.ledger_sum")


@either
@pytest.mark.parametrize("level", ["read committed", "repeatable read", "serializable"])
def test_a_transaction_that_began_before_the_seal_posts_after_it(db, core, post, level):
    with closing(db.connect(autocommit=False)) as old:
        attempt(old, f"set transaction isolation level {level}; " + at(BEFORE, "select count(*) from pay.flow"))
        db.sql(at(AFTER, SETTLE))
        ref = attempt(old, post(core.a, core.b))
        old.commit()
    assert times(db, ref) == [MIDNIGHT]


def test_a_seal_gives_up_on_a_posting_that_stays_open_but_not_on_one_of_a_later_day(db, core):
    with closing(db.connect(autocommit=False)) as slow, closing(db.connect(autocommit=False)) as later:
        attempt(slow, at(BEFORE, transfer(core.a, core.b)))
        attempt(later, at(AFTER, transfer(core.c, core.d)))
        for _ in range(2):
            with pytest.raises(psycopg2.Error, match="still open"):
                db.sql("set lock_timeout = '50ms'; " + SETTLE)
        assert db.value("select count(*) from payops.ledger_sum") == 0
        slow.commit()
        assert db.value(SETTLE)


def test_the_seal_moves_neither_back_nor_into_the_future(db, core):
    db.sql("select payops_source.seal(%s), payops_source.seal('2025-01-01')", MIDNIGHT)
    for moment in ("now() + '1 minute'", "'infinity'", "null"):
        assert db.value("select t.refusal(%s)", f"select payops_source.seal({moment})") == "seal_ahead"
    assert db.value(at(BEFORE, "select t.refusal(%s)"), SETTLE) == "day_not_ended"
    with pytest.raises(psycopg2.Error, match="read committed"):
        db.sql("begin isolation level repeatable read; " + SETTLE)
    assert times(db, db.value(at("2020-01-01", transfer(core.a, core.b)))) == [MIDNIGHT]


@either
@pytest.mark.parametrize("turned", [False, True])
def test_a_journal_has_one_time_whichever_of_its_accounts_has_moved_on(db, core, post, turned):
    low, high = sorted([core.a, core.b])
    ahead, behind = (low, high) if turned else (high, low)
    db.sql(at(AFTER, transfer(core.c, ahead)))
    assert times(db, db.value(at(BEFORE, post(behind, ahead)))) == [AFTER]
    # The accounts that were carried along must not fall back behind their own last flow.
    assert db.sql("""select id from pay.account a
        where moved_at < (select max(created_at) from pay.flow where account_id = a.id and shard = a.shard)""") == []


def test_what_the_core_dated_itself_follows_its_journal_and_what_a_channel_dated_does_not(db, core):
    db.sql(SETTLE)
    by_channel = db.value(at(BEFORE, payment(core.a, core.b)))
    by_wallet = db.value(at(BEFORE, "select t.sent(%s, %s, 5, 5)"), core.a, core.b)
    refund = db.value(at(BEFORE, "select pay.create_refund(t.r(), %s, 2)"), by_wallet)
    repost = "select t.act('post', 'orders', %s, t.journal('repost', 'receivable', 'counterparty', 3))"
    assert db.value(at(BEFORE, repost), by_channel) == "done"
    paid = "select paid_at from pay.order where id = %s"
    assert (db.value(paid, by_channel), db.value(paid, by_wallet)) == (BEFORE, MIDNIGHT)
    assert db.value("select refunded_at from pay.refund where id = %s", refund) == MIDNIGHT
    posted = db.sql("select amount, posted_at from pay.posting where ref = %s order by 1", by_channel)
    assert posted == [(1, BEFORE), (3, MIDNIGHT)]


def test_days_that_are_sealed_amid_postings_with_lagging_clocks_stay_as_they_were_summarised(db, core):
    accounts, days, stop, clock = list(vars(core).values()), 12, threading.Event(), [MIDNIGHT]

    def post(seed):
        chance, count = random.Random(seed), 0
        with closing(db.connect(autocommit=False)) as connection:
            while not stop.is_set():
                moment = clock[0] + timedelta(hours=chance.uniform(-30, 20))
                attempt(connection, at(moment, chance.choice([transfer, payment])(*chance.sample(accounts, 2))))
                time.sleep(chance.random() / 200)
                connection.commit()
                count += 1
        return count

    with ThreadPoolExecutor() as pool:
        posters = [pool.submit(post, seed) for seed in range(3)]
        try:
            for _ in range(days):
                latest = "select count(*) from pay.flow"
                had = db.value(latest)
                wait_until(lambda: db.value(latest) > had + 6 or any(poster.done() for poster in posters))
                clock[0] += timedelta(days=1)
                db.sql("set lock_timeout = '5min'; select payops.summarise_ledger(%s)", clock[0].date() - timedelta(days=1))
                db.sql(at(clock[0] + timedelta(hours=10), "select payops.worker_summarise()"), user="worker")
                assert db.sql("select * from payops.verify_summaries()") == []
        finally:
            stop.set()
        assert sum(poster.result() for poster in posters) > days
    until = db.value("select payops.summarised_until()")
    flowed = "select (created_at at time zone 'UTC')::date, count(*) from pay.flow where created_at < %s group by 1 order by 1"
    assert db.sql("select day, sum(flows) from payops.ledger_sum group by 1 order by 1") == db.sql(flowed, until)
    assert db.sql("select day from payops.ledger_sum group by 1 having sum(debits) <> sum(credits)") == []


@pytest.mark.parametrize("zone", ["accounting_zone", "source_zone"])
def test_a_zone_cannot_change_under_the_days_that_are_being_summarised(db, core, zone):
    with closing(db.connect(autocommit=False)) as slow, closing(db.connect()) as sealer, ThreadPoolExecutor() as pool:
        attempt(slow, at(BEFORE, transfer(core.a, core.b)))
        sealing = pool.submit(attempt, sealer, at(AFTER, "set lock_timeout = '5min'; " + SETTLE))
        sleeping(db, sealer)
        try:
            with pytest.raises(psycopg2.errors.LockNotAvailable):
                db.sql("set lock_timeout = '50ms'; update payops.setting set value = 'Etc/GMT+9' where name = %s", zone)
        finally:
            slow.commit()
        assert sealing.result() is True


def test_the_worker_seals_five_minutes_behind_the_clock(db, core):
    for now, dated in (("2025-03-01T00:04:00Z", BEFORE), ("2025-03-01T00:05:30Z", MIDNIGHT), ("2025-03-01T01:05:00Z", AFTER)):
        assert once(db, "", "--job", "ledger", now=now).returncode == 0
        assert times(db, db.value(at(BEFORE, transfer(core.a, core.b)))) == [dated]


@either
def test_today_is_not_summarised_past_a_posting_that_stays_open(db, core, post):
    a_pass = at(AFTER + timedelta(minutes=10), "select * from payops.worker_summarise()")
    today = "select sum(flows) from payops.ledger_sum where day = '2025-03-01'"
    with closing(db.connect(autocommit=False)) as slow, closing(db.connect(autocommit=False)) as later:
        attempt(slow, at(AFTER, post(core.a, core.b)))
        attempt(later, at(AFTER + timedelta(minutes=5), transfer(core.c, core.d)))
        assert db.sql(a_pass, user="worker") == [(False, 0)]
        assert db.value("select payops.summarised_until()") == MIDNIGHT
        slow.commit()
        db.sql(a_pass, user="worker")
        assert db.value(today) == 2
