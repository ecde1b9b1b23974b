"""A team's own payment tables behind the source contract, and a channel whose statements a test writes."""

import csv
from decimal import Decimal

import pytest

from support import program

ZONE = "Asia/Shanghai"

SOURCE = """
    create table record (kind text, id text, status text, amount numeric, currency text, channel text, channel_ref text,
        fee numeric, paid_at timestamptz, primary key (id, kind));
    create table posting (kind text, ref text, channel text, posted_at timestamptz, amount numeric);
    create index on posting (ref);
    create view payops_source.orders as
        select id, now() as created_at, status, amount, currency, channel, channel_ref, fee, paid_at
        from record where kind = 'payment';
    create view payops_source.refunds as
        select id, 'O' || id as order_id, now() as created_at, status, amount, currency, channel, channel_ref, fee,
            paid_at as refunded_at
        from record where kind = 'refund';
    create view payops_source.postings as select * from posting;
"""

PAYOUTS = """
    create view payops_source.payouts as
        select id, now() as created_at, status, amount, currency, channel, channel_ref, fee, paid_at
        from record where kind = 'payout';
"""

COLUMNS = ("kind", "order_no", "refund_no", "channel_ref", "status", "amount", "fee", "currency", "occurred_at")


def day(number):
    return f"2024-03-{number:02}"


def line(ref, amount="10.00", **fields):
    """A statement's line that fits `Books.paid(ref)`. A ref that starts with R is a refund's."""
    own = {"kind": "refund", "refund_no": ref} if ref.startswith("R") else {"kind": "payment", "order_no": ref}
    return own | {"channel_ref": f"c-{ref}", "status": "success", "amount": amount, "currency": "CNY"} | fields


class Books:
    """The channel is `bank`. Days are numbers in March 2024."""

    def __init__(self, db, folder):
        self.db, self.folder, self.files = db, folder, 0

    def attach(self, source=SOURCE, buffer_days=1):
        self.db.sql(source, user="installer")
        self.db.payops("db", "init", "--no-core", user="installer")
        self.db.sql("select payops.add_channel('bank', 'csv', %s, null, %s)", ZONE, buffer_days, user="admin")
        return self

    def paid(self, ref, amount="10.00", on=10, at="12:00", posted=True, **fields):
        record = {"kind": "refund" if ref.startswith("R") else "payment", "id": ref, "status": "succeeded"}
        record |= {"amount": amount, "currency": "CNY", "channel": "bank", "channel_ref": f"c-{ref}", "fee": None}
        record |= {"paid_at": f"{day(on)} {at}+08"} | fields
        self.db.sql("insert into record values %s", tuple(record.values()))
        if posted:
            posting = (record["kind"], ref, record["channel"], record["paid_at"], amount)
            self.db.sql("insert into posting values %s", posting)

    def paid_many(self, count, on=10):
        """The orders P1, P2, … of 10.00 each, which `many()` reports."""
        self.db.sql(
            """with made as (
                   insert into record select 'payment', 'P' || n, 'succeeded', 10, 'CNY', 'bank', 'c-P' || n, null, %s
                   from generate_series(1, %s) n returning *)
               insert into posting select kind, id, channel, paid_at, amount from made""",
            f"{day(on)} 12:00+08",
            count,
        )

    def many(self, count):
        return self.file(*(line(f"P{n}") for n in range(1, count + 1)))

    def file(self, *lines, columns=COLUMNS):
        self.files += 1
        path = self.folder / f"statement{self.files}.csv"
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(lines)
        return path

    def arguments(self, days, *words):
        dates = "..".join(map(day, days)) if isinstance(days, tuple) else day(days)
        return ["reconcile", "--channel", "bank", "--date", dates, *words]

    def command(self, days, *words):
        return [program.PAYOPS, *map(str, self.arguments(days, *words))]

    def reconcile(self, days, *words, user="ops"):
        """Returns the first batch's outcome."""
        return self.db.json(*self.arguments(days, *words), user=user)[0]

    def load(self, days, *lines, user="ops"):
        return self.reconcile(days, self.file(*lines), user=user)

    def refusal(self, days, *words, user="ops"):
        """What a run says when it is refused. It must have stored nothing."""
        before = self.stored()
        done = self.db.run(*self.arguments(days, *words), user=user)
        assert done.returncode == 1, done.stdout + done.stderr
        assert self.stored() == before
        return done.stderr

    def stored(self):
        tables = "run run_key batch batch_total delivery statement_file pack line error bridge_item watch ticket".split()
        return dict(zip(tables, self.db.sql("select " + ", ".join(f"(select count(*) from payops.{t})" for t in tables))[0]))

    def errors(self):
        """The open ones, as in "P1 duplicate 10.00"."""
        query = "select concat_ws(' ', ref, type, difference) from payops.errors where state = 'open' order by 1"
        return [text for (text,) in self.db.sql(query, user="viewer")]

    def pool(self):
        return [ref for (ref,) in self.db.sql("select ref from payops.pool order by 1", user="viewer")]

    def bridge(self, on, currency="CNY"):
        query = """select s.step, s.amount from payops.batches b, payops.batch_bridge(b.id) s
                   where b.date = %s and s.currency = %s"""
        return {step: Decimal(amount) for step, amount in self.db.sql(query, day(on), currency, user="viewer")}


@pytest.fixture
def books(bare_db, tmp_path):
    return Books(bare_db, tmp_path).attach()
