"""On the core, with every kind of line: once all tickets are approved, the receivable is the channel's own balance."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from support.books import Books, day, line
from support.tickets import load_shorthand

DAYS = (10, 11, 12)

# Takes the recommended resolution, or else one that posts, for a random share of the open errors.
RESOLVE = """
    create function t.book_all(share float) returns void language plpgsql as $$
    declare
        e payops.error;
        name text;
        said text;
    begin
        for e in select * from payops.error x where x.state = 'open' order by x.id loop
            continue when random() > share or t.state(e.ticket) <> 'pending';
            name := coalesce(nullif(payops.recommended_resolution(e.id), 'release_refund'),
                case when e.difference < 0 then 'write_off' else 'credit_account' end);
            said := t.propose(e.ticket, name, case when name in ('claw_back', 'credit_account')
                then jsonb_build_object('account', (select payer from t.party)) else '{}' end);
            if said = 'refused over_refund_cap' then
                said := t.propose(e.ticket, 'write_off');
            end if;
            assert said = 'done', concat_ws(' ', e.ref, e.type, name, said);
            perform t.do('finance', 'approve', e.ticket);
        end loop;
    end $$"""


class Channel(Books):
    """The channel `bank`, whose `lines` by day are the truth."""

    def __init__(self, db, folder):
        super().__init__(load_shorthand(db), folder)
        db.sql("select payops.add_channel('bank', 'csv', 'UTC', 'CNY', 0)", user="admin")
        db.sql(RESOLVE)
        db.sql("select t.paid(payer, payer, 9000), t.paid(payer, shop, 900) from t.party")
        self.lines = {on: [] for on in DAYS}

    def record(self, kind="payment", fee=None, paid=True, channel="bank"):
        """One of 100.00, of the first day."""
        if kind == "payment":
            made = "pay.create_order(t.r(), payer, shop, 100, 'CNY', t.r()::text, %s)"
            ref = self.db.value(f"select {made} from t.party", channel)
            self.db.sql("select pay.send_order(t.r(), %s)", ref)
        elif kind == "refund":
            order = self.record()
            self.lists(10, order)
            ref = self.db.value("select pay.create_refund(t.r(), %s, 100)", order)
        else:
            made = "pay.create_payout(t.r(), payer, t.bank(payer), 100, 'CNY', t.r()::text, 'bank')"
            ref = self.db.value(f"select {made} from t.party")
            self.db.sql("select pay.send_payout(t.r(), %s)", ref)
        if paid:
            self.db.sql("select pay.report_success(t.r(), %s, %s, %s, %s, 100, 'CNY', %s, %s)",
                        kind, ref, channel, f"c-{ref}", fee, f"{day(10)} 09:00Z")  # fmt: skip
        return ref

    def lists(self, on, ref, amount="100.00", **fields):
        if ref.startswith("D"):
            fields, amount = {"kind": "payout"} | fields, -Decimal(amount)
        self.lines[on].append(line(ref, amount, occurred_at=f"{day(on)} 09:00:00") | fields)

    def book(self, share=1):
        self.db.sql("select setseed(%s); select t.book_all(%s)", self.files / 100, share)
        while share == 1 and self.errors():
            self.db.sql("select t.book_all(1)")
        if self.db.sql("select from payops.unbooked_fees where state = 'open'"):
            self.db.payops("unbooked_fees", "book", "state:open", "--reason", "fees", "--yes", user="ops")
            self.db.payops("tickets", "approve", "state:in_review", "--reason", "fees", "--yes", user="finance")

    def balance(self):
        sums = Counter()
        moved = {(x.get("order_no"), x.get("refund_no"), x["kind"], x["channel_ref"], x["amount"]): x
                 for lines in self.lines.values() for x in lines if x["status"] == "success"}  # fmt: skip
        for x in moved.values():
            sign = -1 if x["kind"] in ("refund", "reversal") else 1
            sums[x["currency"]] += sign * Decimal(x["amount"]) - Decimal(x.get("fee") or 0)
        return {currency: amount for currency, amount in sums.items() if amount}

    def receivable(self):
        return dict(self.db.sql("""select currency, sum(balance) from payops_source.accounts
                                   where kind = 'receivable' and channel = 'bank'
                                   group by 1 having sum(balance) <> 0"""))  # fmt: skip


# What the channel lists of one record, as (day, amount, other fields). Each line is charged a fee, unless it says not.
STORIES = {
    "matched": ("payment refund payout", [(10, "100.00", {})]),
    "late": ("payment refund payout", [(11, "100.00", {})]),
    "another amount": ("payment refund payout", [(10, "101.00", {})]),
    "missing": ("payment refund payout", []),
    "failed": ("payment refund payout", [(10, "100.00", {"status": "failed"})]),
    "repeated": ("payment refund", [(10, "100.00", {}), (12, "100.00", {})]),
    "twice": ("payment refund payout", [(10, "100.00", {}), (11, "100.00", {"channel_ref": "again"})]),
    "twice, unnamed": ("payment", [(10, "100.00", {}), (11, "100.00", {"channel_ref": ""})]),
    "reversed": ("payment", [(10, "100.00", {}), (11, "100.00", {"kind": "reversal", "fee": "-0.50"})]),
    "disputed": ("payment", [(10, "100.00", {}), (11, "-100.00", {"kind": "dispute", "fee": "15.00"}),
                             (12, "100.00", {"kind": "dispute", "fee": ""})]),
    "returned": ("payout", [(10, "100.00", {}), (11, "-97.00", {"fee": "0.25"})]),
    "returned, another amount": ("payout", [(10, "101.00", {}), (11, "-101.00", {"fee": ""})]),
    "returned in parts": ("payout", [(10, "100.00", {}), (11, "-60.00", {"fee": ""}), (12, "-40.00", {"fee": ""})]),
    "another currency": ("payment", [(10, "14.00", {"currency": "USD"})]),
}  # fmt: skip
# The platform's side: paid without a fee, with the channel's, with another, or not paid.
SIDES = ({}, {"fee": "0.70"}, {"fee": "0.60"}, {"paid": False})


def tell(channel, story, kind, side):
    ref = channel.record(kind, **side)
    for on, amount, fields in STORIES[story][1]:
        channel.lists(on, ref, amount, **{"fee": "0.70"} | fields)
    return ref


@pytest.mark.parametrize("seed", [1, 2])
def test_any_history_clears_the_receivable(db, tmp_path, seed):
    channel, rng = Channel(db, tmp_path), random.Random(seed)
    for story, (kinds, _) in STORIES.items():
        for side in SIDES:
            tell(channel, story, rng.choice(kinds.split()), side)
    channel.lists(10, channel.record(fee="0.60", channel="alipay"), fee="0.70")
    channel.lists(10, "P-stray", fee="0.70")
    channel.lists(10, "D-stray", fee="0.70")
    channel.lists(12, "D-stray", "-97.00", fee="0.25")
    for on in DAYS:
        for kind in "payout", "fee", "other":
            channel.lists(on, "", "-20.00", kind=kind, channel_ref=f"{kind}{on}", fee="0.30")

    for on in rng.sample(DAYS, len(DAYS)):
        lines = rng.sample(channel.lines[on], len(channel.lines[on]))
        if rng.random() < 0.5:
            wrong = [x | {"fee": "0.11"} if rng.random() < 0.3 else x for x in lines[4:]]
            channel.load(on, *wrong, user="worker")
            channel.book(0.5)
            channel.reconcile(on, "--replace", channel.file(*lines), user="worker")
        else:
            channel.load(on, *lines[:12], user="worker")
            channel.book(0.3)
            channel.reconcile(on, "--add", channel.file(*lines[8:]), user="worker")
        channel.book(0.5)
    channel.book()
    assert channel.receivable() == channel.balance()

    posted = """select t.id from payops.ticket t join payops.proposal p on p.id = t.proposal_id
                where t.state = 'adjusted' and t.reversed_by is null
                    and p.resolution in ('book_fee', 'book_settlement', 'write_off') order by 1"""
    for (ticket,) in rng.sample(db.sql(posted), 5):
        assert db.value("select t.do('ops', 'reverse', %s)", ticket) == "done"
        db.payops("tickets", "approve", "state:in_review", "--reason", "undo", "--yes", user="finance")
    channel.book()
    channel.reconcile((DAYS[0], DAYS[-1]))
    assert channel.errors() == [] and db.list("unbooked_fees", "state:open") == []
    assert channel.receivable() == channel.balance()
    db.payops("verify")
