"""What raises an alert, what ends it, and what a person can do in between."""

import re
from contextlib import closing

import pytest

from support.attached import SHOP
from support.monitoring import acknowledge, add_orders, check, configure, samples
from support.tickets import load_shorthand
from support.worker import once

FAILURES = ("failure_rate", "bank")


def alert(db, kind):
    return db.list("alerts", f"kind:{kind}")[0]


def behind(db, kind):
    """The list that the newest alert of a kind links to."""
    found = alert(db, kind)
    return db.list(found["screen"], *filter(None, [found["filter"]]))


def history(db, number):
    return [event["state"] for event in db.json("alerts", "show", number)["history"]]


def test_the_failure_rate_is_of_a_channels_ended_orders_within_the_window(monitored):
    db = monitored
    add_orders(db, "succeeded", 18)
    add_orders(db, "failed", 2)
    add_orders(db, "closed", 30)
    add_orders(db, "processing", 30)
    add_orders(db, "failed", 30, ago="6 minutes")
    add_orders(db, "failed", 19, "too few")
    assert check(db) == {}
    add_orders(db, "failed", 1)
    assert check(db) == {FAILURES: "bank: 3 of 21 payments failed (14.3%)."}
    assert {(row["channel"], row["state"]) for row in behind(db, "failure_rate")} == {("bank", "failed")}
    assert check(db, "6 minutes") == {}


def test_a_channels_name_stays_data_in_the_query_and_the_link(monitored):
    name = """o'neil "pay", 100%s \\ a..b"""
    add_orders(monitored, "failed", 20, name)
    add_orders(monitored, "failed", 1)
    assert check(monitored) == {("failure_rate", name): f"{name}: 20 of 20 payments failed (100%)."}
    assert [row["channel"] for row in behind(monitored, "failure_rate")] == [name] * 20


def test_an_alert_is_one_row_however_long_it_lasts_and_outlasts_a_flicker(monitored):
    db = monitored
    configure(db, alert_clear_after="1 minute")
    db.sql("insert into payops_source.messages (status) values ('dead')")
    for later, status in {0: "dead", 10: "dead", 20: "sent", 70: "dead", 80: "sent", 130: "sent"}.items():
        db.sql("update payops_source.messages set status = %s", status)
        assert check(db, f"{later}s") == {("backlog", "dead"): "Dead messages: 1."}
    assert check(db, "150s") == {}
    db.sql("update payops_source.messages set status = 'dead'")
    check(db, "160s")
    assert [history(db, row["id"]) for row in db.list("alerts")] == [["firing"], ["firing", "resolved"]]


def test_acknowledging_is_audited_lasts_and_does_not_keep_it_from_resolving(monitored):
    db = monitored
    add_orders(db, "failed", 20)
    check(db)
    number = alert(db, "failure_rate")["id"]
    assert "does not have" in acknowledge(db, number, "viewer").stderr
    assert acknowledge(db, number).returncode == 0
    assert "already" in acknowledge(db, number, "ops").stdout
    add_orders(db, "failed", 1)
    check(db)
    found = alert(db, "failure_rate")
    assert (found["state"], found["acknowledged_by"], found["note"]) == ("acknowledged", "oncall", "on it")
    assert "21 of 21" in found["summary"]
    audited = db.sql("select actor, reason from payops.audit where action = 'acknowledge' and outcome = 'done'")
    assert audited == [("oncall", "on it")]
    check(db, "1 hour")
    assert history(db, number) == ["firing", "acknowledged", "resolved"]
    assert [acknowledge(db, wrong).returncode for wrong in (number, "999", "x'y")] == [1, 1, 1]


def test_open_errors_by_count_and_by_each_currencys_amount(monitored):
    db = monitored
    configure(db, alert_errors_count=3, alert_errors_amount="100, JPY 5000")
    add = """insert into payops.error (channel, date, kind, ref, type, subject, difference, currency)
             values ('bank', current_date, 'payment', gen_random_uuid(), 'platform_missing', 'gross', %s, %s)"""
    for amount, currency in (60, "CNY"), (-40, "CNY"), (5000, "JPY"):
        db.sql(add, amount, currency)
    assert check(db) == {}
    db.sql(add, "0.01", "CNY")
    assert check(db) == {
        ("open_errors", None): "Open errors: 4.",
        ("open_errors", "CNY"): "Open errors come to 100.01 CNY.",
    }
    assert len(behind(db, "open_errors")) == 3
    db.sql("update payops.error set state = 'closed'")
    assert check(db) == {}


def test_a_swing_is_large_both_in_amount_and_beside_the_balance(monitored):
    db = monitored
    db.sql("""insert into payops_source.accounts (id, balance)
              values ('drained', 10000), ('rich', 900000), ('small', 0), ('through', 5), ('earlier', 0);
              insert into payops_source.flows (account_id, amount) values ('drained', -30000), ('drained', -30000),
                  ('rich', -60000), ('small', -50000), ('through', 90000), ('through', -90000);
              insert into payops_source.flows (account_id, amount, created_at)
              values ('earlier', -90000, now() - interval '16 minutes')""")
    assert check(db) == {("balance_swing", "drained"): "drained went from 70,000.00 CNY to 10,000.00 CNY."}
    assert len(behind(db, "balance_swing")) == 2
    assert check(db, "16 minutes") == {}


def test_a_backlog_by_count_or_by_age(monitored):
    db = monitored
    configure(db, alert_backlog_count=2)
    db.sql("insert into payops_source.messages (status) values ('pending'), ('pending'), ('sent')")
    assert check(db) == {}
    assert re.fullmatch(r"Pending messages: 2, the oldest for 3\d min.", check(db, "31 minutes")["backlog", "pending"])
    assert check(db) == {}
    db.sql("update payops_source.messages set status = 'pending'")
    assert list(check(db)) == [("backlog", "pending")] and len(behind(db, "backlog")) == 3


def test_stuck_money(monitored):
    db = monitored
    add_orders(db, "processing", 1, ago="20 minutes")
    add_orders(db, "processing", 2, ago="1 hour")
    assert check(db) == {("stuck_money", "order"): "Stuck orders: 2, for 20.00 CNY."}
    assert len(behind(db, "stuck_money")) == 2
    db.sql("update payops_source.orders set status = 'closed'")
    assert check(db) == {}


def test_a_missing_statement_goes_by_the_workers_schedule_where_there_is_one(monitored, tmp_path):
    db = monitored
    (tmp_path / "bank.csv").write_text("order_no,amount\n1,1.00\n")
    db.payops("reconcile", "--channel", "bank", "--date", "2024-03-01", tmp_path / "bank.csv")

    def at(moment):
        later = db.value("select (%s::timestamptz - now())::text", f"{moment}+00")
        return check(db, later).get(("missing_statement", "bank"))

    assert at("2024-03-03 23:00") is None
    assert at("2024-03-04 01:00") == "bank: the statement of 2024-03-02 is missing."
    assert [row["id"] for row in behind(db, "missing_statement")] == ["bank"]
    db.sql("""insert into payops.job (id, next_at) values ('statements:bank', now());
              insert into payops.schedule values ('statements:bank', 'statements', 'bank',
                  '3 days', '2024-03-02', 30, '2 hours')""")
    assert at("2024-03-05 01:00") is None
    assert at("2024-03-06 03:00") == "bank: the statement of 2024-03-03 and 1 more are missing."


def test_a_retired_channel_misses_no_statement_after_its_last_day(monitored, tmp_path):
    db = monitored
    (tmp_path / "bank.csv").write_text("order_no,amount\n1,1.00\n")
    db.payops("reconcile", "--channel", "bank", "--date", "2024-03-01", tmp_path / "bank.csv")

    def do(action, *words, user="admin"):
        return db.run("channels", action, "bank", *words, "--reason", "The contract has ended", "--yes", user=user)

    def alert():
        return check(db).get(("missing_statement", "bank"))

    assert "more are missing" in alert()
    assert "payops_admin" in do("retire", user="ops").stderr
    assert "is not retired" in do("reinstate").stderr
    assert "as a date" in do("retire", "--after", "2024-02-30").stderr
    assert "has a statement of 2024-03-01" in do("retire", "--after", "2024-02-29").stderr
    assert do("retire", "--after", "2024-03-02").returncode == 0
    assert alert() == "bank: the statement of 2024-03-02 is missing."
    assert do("retire").returncode == 0
    assert alert() is None
    assert db.sql("select channel from payops.home_statements union select channel from payops.home_batches") == []
    db.sql("""insert into payops.job (id, next_at) values ('statements:bank', now());
              insert into payops.schedule values ('statements:bank', 'statements', 'bank', '1 day', '2024-03-02', 30, '1 hour')""")
    assert alert() is None and db.sql("select from payops.job_days") == []
    assert do("reinstate").returncode == 0
    assert "more are missing" in alert()


def test_a_further_conflict_fires_again_and_it_ends_with_the_errors(monitored):
    db = monitored
    add_orders(db, "closed", 2)
    db.sql("insert into payops_source.conflicts (ref) values ('1')")
    assert check(db) == {("conflict", "bank/payment"): "bank contradicted the final state of orders: 1."}
    number = alert(db, "conflict")["id"]
    acknowledge(db, number)
    check(db)
    db.sql("insert into payops_source.conflicts (ref) values ('2')")
    assert db.value("select payops.raise_conflicts()", user="worker") == 2
    check(db)
    assert sorted(str(row["id"]) for row in behind(db, "conflict")) == ["1", "2"]
    db.sql("update payops.error set state = 'closed'")
    assert check(db) == {}
    assert history(db, number) == ["firing", "acknowledged", "firing", "resolved"]


def test_a_breaker_is_an_alert_until_it_closes(db):
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
    db.sql("""select payops.steer('route', 'bank', '{"weight": 1, "currencies": ["CNY"]}')""")
    configure(db, alert_clear_after="0 seconds")
    assert check(db) == {}
    db.payops("channels", "pin", "bank", "--to", "open", "--for", "1h", "--reason", "down", "--yes", user="oncall")
    assert check(db) == {("breaker_open", "bank"): "bank: the breaker is pinned open."}
    assert [row["breaker"] for row in behind(db, "breaker_open")] == ["open"]
    db.payops("channels", "pin", "bank", "--to", "closed", "--for", "1h", "--reason", "up", "--yes", user="oncall")
    assert check(db) == {}


def test_the_demos_alerts_each_lead_to_a_list_and_findings_end_when_reviewed(demo):
    alerts = demo.list("alerts")
    assert {"conflict", "stuck_money", "audit_finding", "backlog"} <= {row["kind"] for row in alerts}
    assert {row["state"] for row in alerts} == {"firing", "acknowledged"}
    assert all(demo.list(row["screen"], row["filter"]) for row in alerts)
    configure(demo, alert_clear_after="0 seconds")
    demo.payops("findings", "review", "rule:paid_twice", "--reason", "refunded", "--yes")
    assert demo.run("worker", "--once", "--config", "/dev/null", "--job", "alerts", user="worker").returncode == 0
    states = {row["subject"]: row["state"] for row in demo.list("alerts", "kind:audit_finding")}
    assert (states["paid_twice"], states["refund_failed"]) == ("resolved", "firing")


def test_a_broken_check_keeps_its_alerts_stops_no_other_and_becomes_one(monitored):
    db = monitored
    configure(db, alert_job_failures=2)
    db.sql("insert into payops_source.messages (status) values ('dead')")
    check(db)
    db.sql("revoke select on payops_source.messages from payops_owner, payops_viewer")
    add_orders(db, "failed", 20)
    for _ in range(3):
        done = once(db, "", "--job", "alerts")
        assert done.returncode == 1 and "backlog: permission denied" in done.stderr
    assert {row["kind"] for row in db.list("alerts", "state:firing")} == {"backlog", "failure_rate", "job_failing"}
    assert [row["id"] for row in behind(db, "job_failing")] == ["alerts"]
    db.sql("grant select on payops_source.messages to payops_owner, payops_viewer")
    assert once(db, "", "--job", "alerts").returncode == 0
    assert set(check(db)) == {FAILURES, ("backlog", "dead")}


@pytest.mark.parametrize("is_taken", [False, True])
def test_silence_shows_with_no_worker_to_raise_it(monitored, is_taken):
    db = monitored
    configure(db, alert_worker_silence="2 minutes", alert_clear_after="1 hour")
    assert db.list("alerts") == []
    check(db, "-3 minutes")
    (silence,) = db.list("alerts")
    assert (silence["kind"], silence["state"]) == ("worker_silent", "firing")
    assert db.sql("select count from payops.waiting_counts where screen = 'alerts'") == [("1",)]
    assert samples(db.payops("metrics", "--read-only"))["alerts", "kind=worker_silent", "state=firing"] == 1
    if is_taken:
        assert acknowledge(db, silence["id"]).returncode == 0
        assert [(row["id"], row["state"]) for row in db.list("alerts")] == [(silence["id"], "acknowledged")]
    assert check(db) == {}
    assert history(db, silence["id"]) == ["firing", *["acknowledged"] * is_taken, "resolved"]


def test_one_dead_worker_among_several_is_missed_until_it_is_replaced(monitored):
    db = monitored
    configure(db, alert_worker_silence="2 minutes")
    add = """insert into payops.worker (id, host, pid, once, jobs, started_at, seen_at, leased_till)
             select gen_random_uuid(), %s, 1, false, '{alerts}', now() - %s::interval, seen,
                 seen + interval '90 seconds'
             from (select now() - %s::interval) s (seen)"""
    db.sql(add, "one", "1 day", "0")
    db.sql(add, "two", "1 day", "5 minutes")
    assert check(db) == {("worker_silent", "two"): "The worker on two is silent."}
    db.sql(add, "three", "0", "0")
    assert check(db) == {}


def test_thresholds_change_by_ticket_and_a_bad_one_is_refused(db):
    load_shorthand(db)

    def propose(name, value):
        return db.run("settings", "set", name, "--value", value, "--reason", "tuning", "--yes", user="admin")

    assert not db.sql("select name from payops.setting where value !~ shape or example !~ shape")
    for name, value in (
        ("alert_failure_percent", "ten"), ("alert_errors_amount", "1, JPY"), ("alerts_off", "backlogs"),
        ("alert_swing_window", "soon"), ("trace_url", "javascript:{trace_id}"), ("trace_url", "https://{trace_id}/x"),
        ("trace_url", "https://tracer.example/trace"),
    ):  # fmt: skip
        done = propose(name, value)
        assert done.returncode == 1 and f"Give a value for {name}" in done.stderr + done.stdout
    assert propose("alert_failure_percent", "2.5").returncode == 0
    db.payops("tickets", "approve", db.value("select t.newest()"), "--reason", "agreed", "--yes", user="finance")
    assert db.value("select payops.setting('alert_failure_percent')") == "2.5"


def test_a_kind_can_be_switched_off(monitored):
    add_orders(monitored, "failed", 20)
    assert list(check(monitored)) == [FAILURES]
    configure(monitored, alerts_off="backlog, failure_rate")
    assert check(monitored) == {}


def test_any_subset_of_the_source_will_do(bare_db):
    db = bare_db
    assert check(db) == {} and ("workers", "state=alive") in samples(db.payops("metrics"))
    db.sql(SHOP, user="installer")
    configure(db, source_zone="Asia/Tokyo")
    db.payops("db", "init", "--no-core", user="installer")
    db.sql("""insert into shop.sale (phase, cents) select 'DECLINED', 1 from generate_series(1, 20);
              insert into shop.entry (purse, cents, about) values (1, -9000000, 'x')""")
    configure(db, alert_failure_orders=5)
    db.sql("delete from shop.sale where phase = 'PAID'")
    stuck = {("stuck_money", "order"), ("stuck_money", "reservation")}
    assert set(check(db)) == {FAILURES, ("balance_swing", "1"), *stuck}
    assert samples(db.payops("metrics"))["payments", "channel=bank", "result=failed", "window=1h"] == 20

    db.sql(
        """drop view payops_source.orders, payops_source.accounts, payops_source.reservations cascade;
           create view payops_source.reservations as select no as id, made as created_at, grip as status from shop.hold;
           alter view payops_source.reservations owner to installer;
           create view payops_source.orders as
           select no as id, made as created_at, phase as status, 1.0 as amount, 'cny' as currency from shop.sale""",
    )
    db.sql("alter view payops_source.orders owner to installer")
    db.payops("db", "init", "--no-core", user="installer")
    alerts = check(db)
    assert alerts["failure_rate", None] == "20 of 20 payments failed (100%)."
    assert re.fullmatch(r"Stuck reservations: \d+\.", alerts["stuck_money", "reservation"])
    assert len(behind(db, "failure_rate")) == 20
    assert samples(db.payops("metrics"))["payments", "channel=", "result=failed", "window=1h"] == 20


def test_a_pass_and_a_scrape_read_no_more_rows_as_history_grows(monitored):
    db = monitored
    add_orders(db, "failed", 20)
    db.sql("select payops.count_volume()")

    def rows_read(first, last):
        db.sql(f"""
            create temp view old as select n, now() - interval '8 days' - n * interval '1 minute' as at
            from generate_series({first}, {last}) n;
            insert into payops_source.orders (created_at, status)
            select at, case n % 5 when 0 then 'failed' else 'succeeded' end from old;
            insert into payops_source.accounts (id, balance) select n, 1 from old;
            insert into payops_source.flows (account_id, created_at, amount) select n, at, 1 from old;
            insert into payops_source.messages (created_at, status) select at, 'sent' from old;
            insert into payops_source.conflicts (created_at, ref) select at, n from old;
            insert into payops.error (channel, date, kind, ref, type, subject, difference, currency, state)
            select 'bank', at, 'payment', n, 'platform_missing', 'gross', 1, 'CNY', 'closed' from old;
            insert into payops.alert (kind, subject, state, summary, screen, filter, opened_at)
            select 'backlog', 'dead', 'resolved', '""', 'messages', '', at from old;
            insert into payops.alert_event (alert_id, at, state, summary)
            select id, opened_at, state, summary from payops.alert where not active;
            analyze""")
        check(db)
        with closing(db.connect("worker", autocommit=False)) as connection, connection.cursor() as cursor:
            cursor.execute("""
                select payops.check_alerts(); select count(*) from payops.metrics();
                select payops.alertmanager_post('pager', 0); select * from payops.waiting_counts;
                select * from payops.alerts order by active desc, id desc limit 50;
                select relname, seq_tup_read + coalesce(idx_tup_fetch, 0) from pg_stat_xact_user_tables""")
            return dict(cursor.fetchall())

    small, large = rows_read(1, 3000), rows_read(3001, 12000)
    assert small["orders"] >= 20
    assert {name: (small[name], rows) for name, rows in large.items() if rows > small[name] + 20} == {}


@pytest.mark.parametrize(
    ("trace", "escaped"),
    [
        ("4bf92f35", "4bf92f35"),
        ("a/../b?c=d&e#f %追\x1b\\&", "a%2F..%2Fb%3Fc%3Dd%26e%23f%20%25%E8%BF%BD%1B%5C%26"),
        ("..", None),
    ],
)
def test_a_trace_id_is_data_in_its_link(monitored, trace, escaped):
    db = monitored
    db.sql("insert into payops_source.orders (status, trace_id) values ('pending', %s)", trace)
    assert not db.json("orders", "show", 1).get("trace")
    configure(db, trace_url="https://tracer.example/t/{trace_id}?q={trace_id}")
    links = [row["url"] for row in db.json("orders", "show", 1, user="viewer").get("trace", [])]
    assert links == ([f"https://tracer.example/t/{escaped}?q={escaped}"] if escaped else [])
