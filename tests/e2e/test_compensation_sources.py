"""Compensation on a team's own tables: integer ids, enum statuses, zoneless times, and parts of the contract missing."""

import pytest

ORDERS = """
    create type phase as enum ('NEW', 'SENT', 'OK', 'BAD');
    create table payment (id bigint primary key, created_at timestamp, status phase, amount numeric, currency text,
        channel text);
    insert into payment select n, '2024-05-01 10:00', 'SENT', 10, 'usd', 'acme' from generate_series(1, 3) n;
    create view payops_source.orders as select * from payment;
    create view payops_source.statuses (entity, status, state) as
        select e, s.* from unnest('{orders,refunds}'::text[]) e,
            (values ('NEW', 'pending'), ('SENT', 'processing'), ('OK', 'succeeded'), ('BAD', 'failed')) s;
"""

REFUNDS = """
    create table payback as select *, id as order_id from payment where id < 3;
    update payback set status = 'OK' where id = 2;
    create view payops_source.refunds as select * from payback;
"""

# Like most real systems, it is repaired through its own API, and so can only queue what it is asked.
QUEUES = """
    create table asked (action text, entity text, id text, expected jsonb);
    create function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
    language sql return '{"refusal": null, "changes": [], "postings": []}'::jsonb;
    create function payops_source.act(request_id uuid, action text, entity text, id text, expected jsonb, args jsonb,
        out outcome text, out message jsonb)
    language sql security definer as $$
        insert into public.asked values (action, entity, id, expected) returning 'queued', '"Sent to the API."'::jsonb
    $$;
"""

HOLDS = """
    create table hold (id int, created_at timestamptz default '2024-05-01', status text default 'try', xid text,
        order_id bigint, deadline timestamptz default '2024-05-02', decision text);
"""


@pytest.fixture
def attach(bare_db):
    def attached(*parts):
        bare_db.sql("".join(parts), user="installer")
        bare_db.payops("db", "init", "--no-core", user="installer")
        return bare_db

    return attached


def act(db, *args):
    return db.run("stuck", *args, "--reason", "paged", "--yes", user="oncall")


def paid(db, entity, number):
    db.sql("select payops.record_answer(gen_random_uuid(), %s, %s, 'acme', 'paid', 10, 'USD')", entity, number, user="worker")


def advice(db):
    return {row["id"]: (row["evidence"], row["recommended"]) for row in db.list("stuck")}


def test_without_a_source_nothing_is_stuck(bare_db):
    assert bare_db.list("stuck") == []


def test_records_that_share_a_number_are_told_apart(attach):
    db = attach(ORDERS, REFUNDS, QUEUES)
    assert sorted(advice(db)) == ["order/1", "order/2", "order/3", "refund/1"]
    paid(db, "refund", "1")
    paid(db, "order", "2")
    assert (advice(db)["order/1"][1], advice(db)["refund/1"][1]) == ("query", "succeed")

    refused = act(db, "succeed", "1")
    assert refused.returncode == 1 and "Name one of: order/1, refund/1." in refused.stderr
    assert act(db, "succeed", "order/1").returncode == act(db, "succeed", "order/x").returncode == 1
    for number in ("refund/1", "2"):
        done = act(db, "succeed", number)
        assert done.returncode == 0 and "queued" in done.stdout and "done" not in done.stdout
    assert db.sql("select entity, id, expected ->> 'status' from asked") == [("refunds", "1", "SENT"), ("orders", "2", "SENT")]
    assert advice(db)["order/2"] == ("succeed queued", None)


def test_a_read_only_source_shows_the_evidence_and_refuses_to_act(attach):
    db = attach(ORDERS)
    assert advice(db)["order/1"] == ("no source of evidence", None)
    paid(db, "order", "1")
    assert advice(db)["order/1"] == ("acme: paid", "succeed")
    assert "cannot change it" in act(db, "succeed", "1").stderr

    assert act(db, "override", "2", "--to", "fail").returncode == 0
    [ticket] = db.list("tickets")
    db.payops("tickets", "approve", ticket["id"], "--reason", "checked", "--yes", user="finance")
    assert db.list("tickets")[0]["state"] == "executing"


def test_an_order_without_a_channel_can_only_be_overridden(attach):
    db = attach(ORDERS.replace("select * from payment", "select id, created_at, status, amount, currency from payment"))
    assert "does not say which channel" in act(db, "query", "1").stderr
    assert act(db, "override", "1", "--to", "succeed").returncode == 0


def test_siblings_decide_where_no_decision_is_stored(attach):
    db = attach(
        HOLDS,
        """insert into hold (id, xid, status) values (1, 'a', 'try'), (2, 'a', 'confirmed'), (3, 'b', 'try'),
            (4, 'b', 'cancelled'), (5, 'c', 'try'), (6, 'c', 'confirmed'), (7, 'c', 'cancelled'), (8, 'd', 'try');
        create view payops_source.reservations as select id, created_at, status, xid, deadline from hold;""",
    )
    assert advice(db) == {
        "reservation/1": ("a sibling is confirmed", "confirm"),
        "reservation/3": ("a sibling is cancelled", "cancel"),
        "reservation/5": ("evidence in conflict", None),
        "reservation/8": ("outcome unknown", None),
    }
    assert act(db, "override", "8", "--to", "cancel").returncode == 0
    assert db.list("tickets")[0]["approvals_needed"] == 2, "an unknown amount may be any amount"


def test_what_the_source_does_not_show_allows_no_cancel(attach):
    db = attach(
        ORDERS,
        HOLDS,
        """update payment set status = 'OK' where id = 2;
        insert into hold (id, xid, order_id, deadline) values (1, 'a', 1, default), (2, 'a', null, default),
            (3, 'b', 2, default), (4, 'c', 99, default), (5, 'd', null, null), (6, 'e', null, default);
        create view payops_source.reservations as select * from hold;""",
    )
    assert [advice(db)[f"reservation/{n}"] for n in range(1, 7)] == [
        ("settle its order first", None),
        ("settle its order first", None),
        ("undecided, order paid", None),
        ("outcome unknown", None),
        ("outcome unknown", None),
        ("expired, undecided", "cancel"),
    ]


def test_an_order_cannot_go_against_the_decision_on_its_reservations(attach):
    db = attach(
        ORDERS,
        QUEUES,
        HOLDS,
        """insert into hold (id, xid, order_id, decision) values (11, 'a', 1, 'cancel'), (12, 'b', 2, 'confirm');
        create view payops_source.reservations as select * from hold;""",
    )
    paid(db, "order", "1")
    for refused in (("succeed", "1"), ("override", "1", "--to", "succeed"), ("override", "2", "--to", "fail")):
        assert "nothing can go against that" in act(db, *refused).stderr
    assert db.sql("select * from asked") == db.list("tickets") == []


def test_a_page_weighs_the_evidence_of_its_own_rows_only(attach):
    db = attach(
        ORDERS,
        "insert into payment select n, '2024-05-01'::date + n * interval '1 s', 'SENT', 10 from generate_series(4, 5000) n;",
    )
    calls = db.value("""
        set track_functions = 'pl';
        create temp table page as select * from payops.stuck order by since desc, id desc limit 20;
        select calls from pg_stat_xact_user_functions where funcname = 'advice_on'""")
    assert 20 <= calls <= 40
