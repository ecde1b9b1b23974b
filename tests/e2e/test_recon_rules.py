"""The engine against a plain statement of the rules, on random histories of loads, replacements and rechecks."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal

import pytest

from support.books import PAYOUTS, SOURCE, Books, day

DAYS = range(10, 15)
BUFFER = 1
KINDS = ("payment", "refund", "payout")

# Like csv, but a file covers a kind only if it has a column for saying so.
PARTIAL = """
[profile]
optional = order_no, refund_no, channel_ref, fee
[columns]
{}
[coverage]
payments = with has_payments
refunds = with has_refunds
payouts = with has_payouts
"""
COLUMNS = ("kind", "order_no", "refund_no", "channel_ref", "status", "amount", "fee", "currency", "occurred_at")


@dataclass(frozen=True)
class Line:
    day: int
    minute: int
    kind: str
    status: str
    channel_ref: str
    cents: int
    fee: int | None
    currency: str
    quoted: bool


@dataclass
class Story:
    """One payment, refund or payout. `status` is None where the platform has no record."""

    kind: str
    ref: str
    status: str | None
    channel: str
    day: int
    hour: int
    cents: int
    fee: int | None
    postings: list[tuple[int, int]] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


def mostly(rng, usual, *others):
    return usual if rng.random() < 0.8 else rng.choice(others)


def invent_line(rng, story, minute):
    """A payout's line is made like a refund's, and its return like a reversal; `statement` signs them as cash."""
    others = {"payment": ("reversal", "dispute"), "refund": (), "payout": ("reversal", "reversal")}[story.kind]
    kind = mostly(rng, story.kind, story.kind, *others)
    status = mostly(rng, "success", "failed", *(("pending",) if kind in ("refund", "payout") else ()))
    if (story.kind, kind) == ("payout", "reversal"):
        status = "success"
    cents = mostly(rng, story.cents, story.cents + 1, story.cents - 50) * (1 if kind in KINDS else -1)
    channel_ref = mostly(rng, f"c-{story.ref}", f"a-{story.ref}", f"z-{story.ref}", "")
    quoted = mostly(rng, True, False) or not channel_ref
    on = mostly(rng, story.day, *DAYS)
    fee, currency = mostly(rng, 6, 7, None), mostly(rng, "CNY", "CNY", "USD")
    return Line(on, minute, kind, status, channel_ref, cents, fee, currency, quoted)


def invent(rng, number):
    kind = rng.choice(("payment", "payment", "payment", "refund", "payout", "payout"))
    status = mostly(rng, "succeeded", None, "failed", "processing", "refunded" if kind == "payment" else "succeeded")
    story = Story(kind, f"订单{number}", status, mostly(rng, "bank", "bank", "other"), rng.choice(DAYS),
                  mostly(rng, 12, 0, 23), rng.randrange(100, 90_000), mostly(rng, 6, None))  # fmt: skip
    booked = [(story.day, story.cents)]
    odd = ([], booked * 2, [(rng.choice(DAYS), story.cents)], [(story.day, 1), (rng.choice(DAYS), story.cents - 1)])
    story.postings = mostly(rng, booked, *odd) if is_paid(story) else mostly(rng, [], booked, [])
    story.lines = [invent_line(rng, story, minute) for minute in range(mostly(rng, 1, 0, 2, 2, 3, 4))]
    return story


def is_paid(story):
    return story.status in ("succeeded", "refunded")


def split_by_record(story):
    """A line that quotes no number belongs to the record with its reference, or else stands under that reference."""
    strays = {}
    mine = replace(story, lines=[])
    for line in story.lines:
        if line.quoted or (story.status and line.channel_ref == f"c-{story.ref}"):
            mine.lines.append(line)
        else:
            nobody = replace(story, ref=line.channel_ref, status=None, postings=[], lines=[])
            strays.setdefault(line.channel_ref, nobody).lines.append(line)
    return [mine, *strays.values()]


def standing(lines, kind):
    """The successful lines that no reversal cancels, in order."""
    paying = [x for x in lines if x.kind == kind and x.status == "success"]
    reversals = [x.channel_ref for x in lines if x.kind == "reversal" and x.status == "success"]
    named = {x.channel_ref for x in paying if x.channel_ref and x.channel_ref in reversals}
    spare = len({ref for ref in reversals if ref} - named) + reversals.count("")
    left = [x for x in paying if x.channel_ref not in named]
    return left[: max(len(left) - spare, 0)]


def listings(lines):
    """Each movement's first line, in order, and how many are listed again with the same reference and amount."""
    listed = {}
    for x in sorted(lines, key=lambda x: x.fee is None or -x.fee):
        movement = (x.kind, x.channel_ref, x.cents, x.currency) if x.channel_ref and x.kind != "dispute" else id(x)
        listed.setdefault(movement, []).append(x)
    firsts = sorted((same[0] for same in listed.values()), key=lambda x: (x.day, x.minute))
    return firsts, sum(len(same) > 1 for same in listed.values())


def cash_errors(name, lines, amounts):
    """`amounts` gives what is to be booked of each movement."""
    firsts, repeats = listings(lines)
    errors = [(name, cents) for cents in amounts(firsts) if cents]
    return errors + [("channel_fee", -x.fee) for x in firsts if x.fee] + [("repeated_line", 0)] * repeats


def return_gaps(story, moved, returns):
    """What each return differs by from the line that it cancels, or the first from the record."""
    cancelled, good = {}, standing(moved, "payout")
    for x in moved:
        if x.kind == "payout" and x not in good:
            cancelled.setdefault(x.channel_ref or id(x), (x.cents, x.currency))
    paid = list(cancelled.values()) or [(story.cents, "CNY" if story.status else None)]
    gaps = [(-x.cents - cents) * (x.currency == currency) for x, (cents, currency) in zip(returns, paid)]
    return gaps + [-x.cents for x in returns[len(paid) :]]


def expect(story, reconciled):
    """The story's errors as (type, cents), and whether it waits in the pool. `reconciled` holds (day, kind)."""
    sign = 1 if story.kind == "payment" else -1
    days = {d for d, kind in reconciled if kind == story.kind}
    lines = sorted((x for x in story.lines if x.day in days), key=lambda x: (x.day, x.minute))
    moved = [x for x in lines if x.status == "success"]
    posted = sum(cents for _, cents in story.postings if story.channel == "bank")
    errors = cash_errors("dispute", [x for x in moved if x.kind == "dispute"], lambda xs: [x.cents for x in xs])
    if story.kind == "payout" and not story.status and not any(x.quoted and x.kind == "payout" for x in lines):
        errors, lines = cash_errors("settlement", moved, lambda xs: [-x.cents for x in xs]), []
        if posted and posted == sum(x.cents for x in moved):
            return [error for error in errors if error[0] == "channel_fee"], False
    elif story.kind == "payout":
        returns = [x for x in moved if x.kind == "reversal"]
        errors = cash_errors("other_movement", returns, lambda xs: return_gaps(story, moved, xs))
    failed = [x for x in lines if x.kind == story.kind and x.status == "failed"]
    pending = [x for x in lines if x.status == "pending"]
    pending = [x for x in pending if not any(f.channel_ref == x.channel_ref and f.day > x.day for f in failed)]
    good = standing(lines, story.kind)
    candidates = good or pending
    named = [x for x in candidates if story.status and x.channel_ref == f"c-{story.ref}"]
    own = next(iter(named or candidates), None)
    due = is_paid(story) and story.channel == "bank"
    pooled = False

    seen, repeated = {own.channel_ref} if own else set(), set()
    for further in (x for x in good if x is not own):
        if further.channel_ref and further.channel_ref in seen:
            repeated.add(further.channel_ref)
        else:
            errors.append(("duplicate", sign * further.cents))
        seen.add(further.channel_ref)
    errors += [("repeated_line", 0)] * len(repeated)

    if own and not story.status:
        errors.append(("platform_missing", sign * own.cents))
    elif own and story.channel != "bank":
        errors.append(("channel_mismatch", 0))
    elif own and not due:
        errors += [("status_mismatch", sign * own.cents)] * (own.status == "success")
    elif own and own.currency != "CNY":
        errors.append(("currency_mismatch", 0))
    elif own:
        gap = own.cents - story.cents
        errors += [("platform_amount_low" if gap > 0 else "platform_amount_high", sign * gap)] * (gap != 0)
        if None not in (own.fee, story.fee) and own.fee != story.fee:
            errors.append(("fee_mismatch", story.fee - own.fee))
    elif due and (failed or any(x.kind == "reversal" and x.status == "success" for x in lines)):
        errors.append(("status_mismatch", -sign * story.cents))
    elif due and story.day in days:
        pooled = not days.issuperset(range(story.day - (story.hour == 0), story.day + BUFFER + 1))
        errors += [("channel_missing", -sign * story.cents)] * (not pooled)

    unbooked = story.cents * due - posted
    if unbooked and (story.day in days if due else any(d in days for d, _ in story.postings)):
        errors.append(("ledger_mismatch", sign * unbooked))
    return errors, pooled


def money(cents):
    return None if cents is None else Decimal(cents).scaleb(-2)


def fill_platform(db, stories):
    records = [
        (s.kind, s.ref, s.status, money(s.cents), "cny", s.channel, f"c-{s.ref}", money(s.fee),
         f"{day(s.day)} {s.hour}:30+08" if is_paid(s) else None)
        for s in stories if s.status
    ]  # fmt: skip
    postings = [(s.kind, s.ref, s.channel, f"{day(d)} 12:00+08", money(c)) for s in stories for d, c in s.postings]
    db.sql("truncate record, posting")
    for table, rows in (("record", records), ("posting", postings)):
        db.sql(f"insert into {table} values " + ", ".join(["%s"] * len(rows)), *rows)


def statement(rng, books, stories, days, kinds):
    rows = [
        {"kind": "payout" if s.kind == "payout" else x.kind,
         "refund_no" if s.kind == "refund" else "order_no": s.ref * x.quoted, "channel_ref": x.channel_ref,
         "status": x.status, "amount": money(-x.cents if s.kind == "payout" else x.cents), "fee": money(x.fee),
         "currency": x.currency,
         "occurred_at": f"{day(x.day)} 09:0{x.minute}:00"}
        for s in stories if s.kind in kinds for x in s.lines if x.day in days
    ]  # fmt: skip
    rng.shuffle(rows)
    return books.file(*rows, columns=COLUMNS + tuple(f"has_{kind}s" for kind in kinds))


def compare(books, stories, reconciled, step):
    errors, pool = Counter(), Counter()
    for story in (part for whole in stories for part in split_by_record(whole)):
        found, pooled = expect(story, reconciled)
        errors.update((story.kind, story.ref, name, money(cents)) for name, cents in found)
        pool.update([story.ref] * pooled)
    got = Counter(books.db.sql("select kind, ref, type, difference from payops.errors where state = 'open'"))
    assert (errors - got, got - errors) == ({}, {}), f"missed, then invented, after {step}"
    assert Counter(books.pool()) == pool, step
    loose = "select b.date, s.* from payops.batches b, payops.batch_bridge(b.id) s where s.step = 'changed_since'"
    assert books.db.sql(loose) == [], f"a bridge does not tie after {step}"
    return errors


@pytest.mark.parametrize("seed", [1, 2])
def test_any_history_ends_as_the_rules_say(bare_db, tmp_path, seed):
    books = Books(bare_db, tmp_path).attach(SOURCE + PAYOUTS)
    rng = random.Random(seed)
    stories = [invent(rng, number) for number in range(900)]
    profile = books.folder / "partial.profile"
    profile.write_text(PARTIAL.format("\n".join(f"{name} = {name}" for name in COLUMNS)))
    fill_platform(books.db, stories)
    reconciled = set()

    def load(days, kinds, *flags):
        path = statement(rng, books, stories, days, kinds)
        words = ((days[0], days[-1]), "--profile", profile, *flags, path)
        foreseen = books.reconcile(*words, "--dry-run", user="worker")
        assert books.reconcile(*words, user="worker") | {"id": None} == foreseen
        if "--replace" in flags:
            reconciled.difference_update((d, kind) for d in days for kind in KINDS)
        reconciled.update((d, kind) for d in days for kind in kinds)
        return compare(books, stories, reconciled, (days, kinds, flags))

    halves = rng.sample(DAYS, 2)
    for today in rng.sample(DAYS, len(DAYS)):
        load([today], [rng.choice(KINDS)] if today in halves else KINDS)
    for today in halves:
        load([today], KINDS, "--add")

    for story in rng.sample(stories, 150):
        fresh = invent(rng, 0)
        story.status = fresh.status and ("succeeded" if is_paid(fresh) else "failed")
        story.postings = [(story.day, story.cents)] * mostly(rng, is_paid(story), 0, 2)
    fill_platform(books.db, stories)
    books.reconcile((DAYS[0], DAYS[-1]))
    compare(books, stories, reconciled, "the platform changed")

    corrected = rng.sample(DAYS, 2)
    for days, kinds in (([corrected[0]], ["payment"]), ([corrected[1]], KINDS), (DAYS, KINDS)):
        for story in rng.sample(stories, 150):
            fresh = replace(invent_line(rng, story, rng.randrange(5, 10)), day=rng.choice(days))
            story.lines = [x for x in story.lines if x.day not in days]
            story.lines += [fresh] * rng.randrange(2)
        errors = load(days, kinds, "--replace")
    assert len({name for _, _, name, _ in errors}) == 15, "some type of error was never tried"
