"""A short torture run, and proof that its checks notice a fault."""

from types import SimpleNamespace

import pytest

from support.cluster import ON_CLUSTER, Cluster
from support.postgres import Server
from torture import run
from torture.client import Client

PLAN = run.Plan(operations=2500 if ON_CLUSTER else 5000, crashes=3, kills=12, seed=1, bustle=8, seconds_a_day=3)


@pytest.fixture(scope="module")
def tortured():
    with (Cluster if ON_CLUSTER else Server)(*run.SETTINGS) as server:
        yield run.torture(server, PLAN)


def test_nothing_is_lost_or_doubled_by_kills_lost_replies_and_crashes(tortured):
    database, figures = tortured
    assert not (found := run.faults(database)), "\n".join(found)
    assert (figures["crashes"], figures["kills"]) == (PLAN.crashes, PLAN.kills)
    for exercised in ("resent: crash", "resent: ignored", "pay.create_refund", "payops.act", "reconcile", "statement lines",
                      "pay.send_payout", "pay.settle_merchant", "payouts resent"):  # fmt: skip
        assert figures.get(exercised), exercised


def any_op(op, more="true"):
    return f"request = (select min(request::text)::uuid from torture.op where op = '{op}' and said is not null and {more})"


@pytest.mark.parametrize(
    ("damage", "rule"),
    [
        (f"update torture.op set error = '40P01' where {any_op('pay.transfer')}", "no error but a refusal reaches a user"),
        ("delete from pay.flow where ref = (select max(ref) from pay.flow where ref like 'W%')",
         "what was acknowledged is there once"),
        (f"delete from torture.op where {any_op('pay.create_order')}", "nothing is there that nobody asked for"),
        ("update pay.order set status = 'processing' where status = 'succeeded'", "a record is as it was reported"),
        ("insert into pay.posting select posted_at, -journal_id, shard, ref, kind, channel, currency, amount from pay.posting",
         "one caller settles a record, and it posts once"),
        ("insert into torture.op select * from torture.op where said = 'send'", "one caller is told to send a payout"),
        ("delete from payops.channel_answer where answer = 'not_found'",
         'a payout is resent once for each "not found"'),
        ("update pay.payout set period = 'one', attempt = right(id, 9)::integer where period is not null",
         "a period is settled again only after a failure"),
        ("update pay.global_transaction set decision = 'cancel'", "a branch is as its coordinator was told"),
        ("delete from payops.request_outcome", "an action is stored and audited as acknowledged"),
        ("delete from payops.delivery", "a statement is loaded once"),
        ("update torture.line set amount = amount + 0.01", "no money is lost or doubled"),
    ],
)  # fmt: skip
def test_the_checks_notice(tortured, damage, rule):
    broken = tortured[0].sql(f"begin; set local session_replication_role = replica; {damage}; select rule from torture.fault")
    assert (rule,) in broken


def test_an_error_is_reported_in_the_servers_words(tmp_path, db, capsys):
    db.sql("""create function public.clash(uuid) returns void language plpgsql
              as $$ begin raise 'two waited for each other' using errcode = '40P01', detail = 'Process 7 waits.'; end $$""")
    client = Client(SimpleNamespace(database=db), "postgres", tmp_path / "journal", "1", 0, lambda: None)
    client.call("public.clash")
    client.connection.close()
    for told in (capsys.readouterr().err, (tmp_path / "journal").read_text()):
        assert all(part in told for part in ("40P01", "two waited for each other", "Process 7 waits.", "clash(uuid)"))
