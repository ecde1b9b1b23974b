"""The shipped adapters, on small tables with just the columns that they read, and stand-ins for the APIs."""

import pytest

from support import program
from support.endpoints import Endpoint
from support.worker import once

YES = ("--reason", "paged", "--yes")

TABLES = {
    "pgledger": """
        create table pgledger_accounts (id text primary key, name text, currency text, balance numeric default 0,
            allow_negative_balance boolean, allow_positive_balance boolean, created_at timestamptz,
            updated_at timestamptz);
        create table pgledger_transfers (id text, metadata jsonb);
        create table pgledger_entries (id text default gen_random_uuid(), account_id text, transfer_id text,
            amount numeric, account_current_balance numeric, created_at timestamptz default now());
        create function pgledger_create_transfer(payer text, payee text, size numeric, metadata jsonb) returns void
        language sql as $$
            with t as (insert into pgledger_transfers values (gen_random_uuid(), metadata) returning id),
            a as (update pgledger_accounts set balance = balance + case id when payer then -size else size end
                where id in (payer, payee) returning *)
            insert into pgledger_entries (account_id, transfer_id, amount, account_current_balance)
            select a.id, t.id, case a.id when payer then -size else size end, a.balance from a, t
        $$;""",
    "seata": """
        create table global_table (xid text, status smallint, timeout int, begin_time bigint);
        create table tcc_fence_log (xid text, branch_id bigint, status smallint, gmt_create timestamp,
            gmt_modified timestamp, action_name text);""",
    "dtm": """
        create table trans_global (gid text, trans_type text, status text, query_prepared text, protocol text);
        create table trans_branch_op (id bigserial, gid text, branch_id text, op text, status text, url text,
            create_time timestamptz);""",
    "killbill": """
        create table payment_methods (id text, plugin_name text);
        create table payments (id text, account_id text, payment_method_id text);
        create table payment_transactions (record_id serial, id text, payment_id text, transaction_type text,
            transaction_status text, amount numeric(15, 9), currency text, processed_amount numeric(15, 9),
            processed_currency text, effective_date timestamp, created_date timestamp, updated_date timestamp,
            gateway_error_msg text);""",
}


def attach(db, name):
    db.sql(TABLES[name], user="installer")
    db.sql(program.output("db", "adapter", name), user="installer")
    db.payops("db", "init", "--no-core", user="installer")
    db.payops("db", "check")
    return db


def stuck(db, *args):
    return db.run("stuck", *args, *YES, user="oncall")


def advice(db):
    return {row["ref"]: row["recommended"] or row["evidence"] for row in db.list("stuck")}


def work(db, api, path):
    db.sql("update payops.source_request set next_at = now() where finished_at is null")
    once(db, f"[actions]\nurl = {api.url}{path}\n", "--job", "actions")
    return [state for (state,) in db.sql("select state from payops.queued order by position")]


def override(db, ref, to):
    assert stuck(db, "override", ref, "--to", to).returncode == 0
    ticket = db.value("select id from payops.ticket where state = 'in_review'")
    for approver in ("finance", "finance2"):
        db.payops("tickets", "approve", ticket, *YES, user=approver)
    return ticket


def test_an_unknown_adapter_is_answered_with_the_list():
    done = program.run("db", "adapter", "../install/roles")
    assert done.returncode == 2 and "dtm, killbill, pgledger, seata" in done.stderr and not done.stdout


def test_pgledger_posts_an_adjustment_once_and_within_its_limits(bare_db):
    db = attach(bare_db, "pgledger")
    db.sql("""
        insert into pgledger_accounts (id, name, currency, allow_negative_balance, allow_positive_balance, created_at,
            updated_at)
        select *, true, now(), now() from (values ('u', 'user', 'usd', false), ('l', 'losses', 'usd', true)) v;
        insert into payops_source.role_account values ('loss', '', 'USD', 'l')""")

    def adjust(debit, credit, currency="USD"):
        return db.run("tickets", "adjust", "--debit", debit, "--credit", credit, "--amount", "5.50", "--currency",
                      currency, *YES)  # fmt: skip

    assert "does not allow the balance" in adjust("u", "loss").stderr
    assert "no account fees" in adjust("fees", "u").stderr
    assert "in EUR" in adjust("l", "u", "EUR").stderr
    assert "one account to another" in adjust("loss", "l").stderr
    assert "only a plain adjustment" in db.run("accounts", "freeze", "u", *YES).stderr
    assert adjust("loss", "u").returncode == 0
    [ticket] = db.list("tickets")
    db.payops("tickets", "approve", ticket["id"], *YES, user="finance")
    again = """select (payops_source.act(request_id, 'post', 'accounts', 'u', null, args || %s)).outcome
        from payops_source.posted"""
    assert (db.value(again, "{}"), db.value(again, '{"ticket": "T-2"}')) == ("done", "refused")
    assert {row["id"]: row["balance"] for row in db.list("accounts")} == {"u": "5.50", "l": "-5.50"}
    assert [row["ref"] for row in db.list("flows", "account_id:u")] == [ticket["id"]]
    db.payops("verify")
    with pytest.raises(Exception, match="permission denied"):
        db.sql(again, "{}", user="ops")


def test_seata_finishes_only_what_its_coordinator_decided(bare_db):
    db = attach(bare_db, "seata")
    db.sql("""
        insert into global_table (xid, status, timeout, begin_time)
        select 'tc:8091:' || s, s, 60000, 1700000000000 from unnest('{1,3,12,14,19}'::int[]) s;
        insert into tcc_fence_log (xid, branch_id, status, gmt_create, gmt_modified, action_name)
        select 'tc:8091:' || b / 10, b, 1, '2024-05-01', '2024-05-01', 'pay'
        from unnest('{10,30,31,120,140,190,990}'::int[]) b""")
    assert advice(db) == {"10": "outcome unknown", "30": "confirm", "31": "confirm", "120": "cancel", "140": "cancel",
                          "190": "outcome unknown", "990": "outcome unknown"}  # fmt: skip
    assert "in status 14" in stuck(db, "cancel", "140").stderr
    assert "cannot make one" in stuck(db, "override", "10", "--to", "cancel", "--dry-run").stderr
    assert "no longer has" in stuck(db, "override", "990", "--to", "confirm", "--dry-run").stderr
    assert stuck(db, "confirm", "30").returncode == stuck(db, "cancel", "120").returncode == 0
    assert advice(db)["31"] == "confirm queued" and stuck(db, "confirm", "31").returncode == 1

    path = "/globalSession/{call}?xid={xid}"
    with Endpoint(lambda call: {"success": True}) as api:
        assert work(db, api, path) == ["queued", "queued"]
        assert {(call.method, call.path) for call in api.calls} == {
            ("PUT", "/globalSession/sendCommitOrRollback?xid=tc%3A8091%3A3"),
            ("PUT", "/globalSession/changeGlobalStatus?xid=tc%3A8091%3A12"),
        }
        assert db.sql("select distinct status from tcc_fence_log") == [(1,)]
        db.sql("update tcc_fence_log set status = 2 where branch_id = 30; delete from global_table where status = 12")
        assert work(db, api, path) == ["queued", "unknown"]
        db.sql("update tcc_fence_log set status = case branch_id when 31 then 2 else 3 end where status = 1")
        assert work(db, api, path) == ["done", "done"]


def test_dtm_is_never_forced_and_a_forced_stop_is_no_cancel(bare_db):
    db = attach(bare_db, "dtm")
    db.sql("""
        insert into trans_global (gid, trans_type, status, query_prepared, protocol)
        select s, 'tcc', s, '', 'http' from unnest('{submitted,prepared,failed,succeed}'::text[]) s;
        insert into trans_branch_op (id, gid, branch_id, op, status, url, create_time)
        select g.n + (o = 'cancel')::int * 100, g.gid, '01', o, 'prepared', 'secret', '2024-05-01'
        from unnest('{submitted,prepared,failed,succeed}'::text[]) with ordinality g (gid, n),
            unnest('{confirm,cancel}'::text[]) o""")
    assert advice(db) == {"1": "confirm", "2": "outcome unknown", "3": "outcome unknown"}
    assert "perhaps by force" in stuck(db, "override", "3", "--to", "cancel", "--dry-run").stderr
    assert "only that may submit" in stuck(db, "override", "2", "--to", "confirm", "--dry-run").stderr
    assert stuck(db, "confirm", "1").returncode == 0
    ticket = override(db, "2", "cancel")

    with Endpoint(lambda call: {"dtm_result": "SUCCESS"}) as api:
        assert work(db, api, "/{call}") == ["queued", "queued"]
        assert {(call.path, call.json["gid"]) for call in api.calls} == {
            ("/resetNextCronTime", "submitted"), ("/abort", "prepared")}  # fmt: skip
        db.sql("update trans_global set status = case gid when 'prepared' then 'submitted' else 'succeed' end")
        assert work(db, api, "/{call}") == ["done", "failed"]
    assert db.value("select state from payops.ticket where id = %s", ticket) == "closed"


def test_killbill_settles_only_a_pending_transaction(bare_db):
    db = attach(bare_db, "killbill")
    db.sql("""
        insert into payment_methods (id, plugin_name) values ('m', 'stripe');
        insert into payments (id, account_id, payment_method_id) select p, 'a', 'm' from unnest('{p1,p2,p3}'::text[]) p;
        insert into payment_transactions (id, payment_id, transaction_type, transaction_status, amount, currency,
            effective_date, created_date, updated_date, gateway_error_msg)
        select v.*, 10, 'USD', t, t, t, 'card 4242' from cast('2024-05-01' as timestamp) t, (values
            ('auth', 'p1', 'AUTHORIZE', 'SUCCESS'), ('bad', 'p1', 'CAPTURE', 'PAYMENT_FAILURE'),
            ('c1', 'p1', 'CAPTURE', 'SUCCESS'), ('c2', 'p1', 'CAPTURE', 'SUCCESS'), ('back', 'p1', 'REFUND', 'SUCCESS'),
            ('slow', 'p2', 'PURCHASE', 'PENDING'), ('lost', 'p3', 'PURCHASE', 'UNKNOWN')) v""")
    assert sorted(row["id"] for row in db.list("orders")) == ["bad", "c1", "c2", "lost", "slow"]
    assert [(row["order_id"], row["channel"]) for row in db.list("refunds")] == [("c1", "stripe")]
    assert "4242" not in db.payops("orders", "show", "c1")
    db.sql("select payops.record_answer(gen_random_uuid(), 'order', o, 'stripe', 'paid', 10, 'USD')"
           " from unnest('{slow,lost}'::text[]) o", user="worker")  # fmt: skip
    assert "this is UNKNOWN" in stuck(db, "succeed", "lost").stderr
    assert stuck(db, "succeed", "slow").returncode == 0

    def settle_and_hang_up(call):
        db.sql("update payment_transactions set transaction_status = %s where id = 'slow'", call.json["status"])

    with Endpoint(lambda call: (401, b"")) as api:
        assert work(db, api, "/{id}") == ["unknown"]
        api.respond = settle_and_hang_up
        assert work(db, api, "/{id}") == ["done"]
    assert (api.calls[-1].path, api.calls[-1].json) == ("/slow", {"paymentId": "p2", "status": "SUCCESS"})
