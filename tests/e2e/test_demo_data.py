"""What the demo holds."""

import datetime

import pytest

from support.demo import Demo

UNTIL = ("--until", "2026-06-15T14:00:00+08:00")


def column(demo, text):
    return {value for (value,) in demo.sql(text)}


def test_it_verifies(shared_demo):
    shared_demo.payops("verify")


@pytest.mark.parametrize(
    "login, role",
    [("viewer", "viewer"), ("ops", "operator"), ("oncall", "oncall"), ("finance", "approver"), ("finance2", "approver"),
     ("admin", "admin"), ("worker", "worker")],
)  # fmt: skip
def test_each_login_has_one_role(shared_demo, login, role):
    held = shared_demo.sql("select roleid::regrole::text from pg_auth_members where member = %s::regrole", login)
    assert held == [(f"payops_{role}",)]
    assert shared_demo.list("channels", user=login)


def test_it_says_what_it_is(shared_demo):
    assert shared_demo.sql("select payops.setting('environment'), payops.setting('display_zone')") == [
        ("DEMO", "Asia/Shanghai")
    ]


def test_nothing_of_the_script_stays(shared_demo):
    assert shared_demo.sql("set demo.now = 'epoch'; select pay_base.now() = now(), to_regnamespace('demo')") == [
        (True, None)
    ]


def test_the_week_ends_now_and_is_played_in_order(shared_demo):
    age = shared_demo.value("select now() - min(created_at) from pay.order where payer = payee")
    assert datetime.timedelta(days=5) < age < datetime.timedelta(days=8)
    for table in "pay.history", "payops.audit_entry":
        assert shared_demo.value(
            f"""select bool_and(created_at between before and now())
                from (select created_at, lag(created_at) over (order by id) as before from {table}) t"""
        )


def test_the_traffic_is_of_every_kind(shared_demo):
    assert shared_demo.sql("select distinct channel, currency from pay.order where paid_at is not null order by 1") == [
        ("alipay", "CNY"), ("stripe", "USD"), ("wechat", "CNY"), (None, "CNY"),
    ]  # fmt: skip
    assert column(shared_demo, "select status from pay.order") >= {
        "processing", "succeeded", "failed", "closed", "refund_pending", "refunded",
    }  # fmt: skip
    assert column(shared_demo, "select kind from pay.flow") >= {"payment", "refund", "fee", "transfer", "adjustment"}
    assert column(shared_demo, "select charged < amount from pay.order where charged > 0") == {True, False}
    assert column(shared_demo, "select name ~ '^[A-Z]' from pay.user") == {True, False}


def test_the_worker_has_loaded_all_but_one_statement(shared_demo):
    of_the_week = "select run_by, count(*) from payops.run where first_date >= %s::date - 5 group by 1"
    assert shared_demo.sql(of_the_week, shared_demo.date) == [("worker", 3 * 6 - 1)]
    assert [path.name for path in shared_demo.statement.parent.iterdir()] == [f"wechat-{shared_demo.date}.csv"]


def test_every_type_of_error_is_open(shared_demo):
    known = column(shared_demo, "select error_type from payops.error_resolution")
    assert {error["type"] for error in shared_demo.list("errors", "state:open")} == known
    assert shared_demo.list("pool")


def test_one_overcharge_is_known_only_from_its_schedule(shared_demo):
    [error] = shared_demo.list("errors", "line_ref:schedule")
    assert (error["type"], error["platform_amount"], error["channel_amount"]) == ("fee_mismatch", "5.51", "11.02")
    assert shared_demo.json("orders", "show", error["ref"])["fee"] is None


def test_only_the_planted_charge_upsets_a_balance(shared_demo):
    errors = shared_demo.list("errors", "type:balance_mismatch")
    assert {e["line_ref"]: e["difference"] for e in errors} == {"closing": "-15.00", "ref ANNUAL-FEE": "-15.00"}
    assert {(row["channel"], row["state"]) for row in shared_demo.list("balances")} == {
        ("", "clean"), ("alipay", "clean"), ("alipay", "errors"),
    }  # fmt: skip


def test_tickets_are_in_several_states(shared_demo):
    tickets = shared_demo.list("tickets")
    assert {ticket["state"] for ticket in tickets} == {"pending", "in_review", "adjusted", "rejected", "closed"}
    waiting = shared_demo.list("tickets", "mine:yes", user="finance")
    assert {ticket["approvals_needed"] for ticket in waiting} == {1, 2}


def test_every_kind_of_record_is_stuck(shared_demo):
    assert {(row["entity"], row["recommended"]) for row in shared_demo.list("stuck")} >= {
        ("reservation", "confirm"), ("reservation", "cancel"), ("order", "succeed"), ("order", "fail"),
        ("order", "query"), ("order", "close"), ("refund", "succeed"), ("refund", "resend"), ("message", "retry"),
    }  # fmt: skip


def test_whatever_waits_for_finance_can_be_approved(demo):
    for login in "finance", "finance2":
        for ticket in demo.list("tickets", "state:in_review"):
            demo.payops("tickets", "approve", ticket["id"], "--reason", "checked", "--yes", user=login)
    assert demo.list("tickets", "state:in_review") == []
    demo.payops("verify")


@pytest.fixture(scope="module")
def with_history(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("history"), *UNTIL, "--seed", "5", "--orders", "3000") as demo:
        yield demo


def test_history_is_consistent_and_makes_up_the_number(with_history, shared_demo):
    assert with_history.value("select count(*) from pay.order") == 3000
    with_history.payops("verify")
    indexes = "select indexdef from pg_indexes where schemaname = 'pay'"
    assert column(with_history, indexes) == column(shared_demo, indexes)


def test_history_is_what_the_core_would_have_written(with_history):
    """A refunded order of each origin leaves the same trail."""
    trail = """
        select array(select h.event from pay.history h where h.ref in (o.id, r.id) order by h.id),
            array(select m.topic || ' ' || m.status from pay.message m where m.ref in (o.id, r.id) order by 1),
            array(select f.kind || ' ' || a.kind || ' ' || f.debit from pay.flow f
                  join pay.account a on a.id = f.account_id where f.ref in (o.id, r.id) order by 1),
            array(select p.kind from pay.posting p where p.ref in (o.id, r.id) order by 1), o.version, r.version
        from pay.order o join pay.refund r on r.order_id = o.id
        where o.status = 'refunded' and o.channel = 'wechat' and o.charged = o.amount
        order by o.created_at {} limit 1
    """
    in_bulk, played = (with_history.sql(trail.format(order)) for order in ("asc", "desc"))
    assert in_bulk == played
    assert with_history.value(
        """select max(created_at) > '2026-06-09' from pay.order
           where status = 'refunded' and channel = 'wechat' and charged = amount"""
    )


def test_history_reconciles(with_history, tmp_path):
    lines = with_history.sql(
        """select concat_ws(',', kind, id, id, charged, fee) from (
               select 'payment' as kind, id, charged, fee, channel, paid_at from pay.order
               union all select 'refund', id, charged, fee, channel, refunded_at from pay.refund) r
           where channel = 'alipay' and (paid_at at time zone 'Asia/Shanghai')::date = '2026-04-01'"""
    )
    assert lines
    (tmp_path / "day.csv").write_text("\n".join(["kind,order_no,refund_no,amount,fee", *(line for (line,) in lines)]))
    before = with_history.list("errors"), with_history.list("pool")
    with_history.payops("reconcile", "--channel", "alipay", "--date", "2026-04-01", tmp_path / "day.csv")
    assert (with_history.list("errors"), with_history.list("pool")) == before


def test_the_same_seed_gives_the_same_data(with_history, tmp_path):
    with Demo(tmp_path / "again", *UNTIL, "--seed", "5", "--orders", "3000") as again:
        for screen in "orders", "refunds", "flows", "errors", "tickets":
            assert again.list(screen) == with_history.list(screen), screen
        assert again.statement.read_bytes() == with_history.statement.read_bytes()


def test_another_seed_gives_other_data(with_history, shared_demo):
    top_ups = "select amount, channel from pay.order where payer = payee order by created_at, id"
    assert with_history.sql(top_ups) != shared_demo.sql(top_ups)
