"""What every client of a torture run agrees on without talking: the clock, the accounts, and what the channels did."""

import csv
import random
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import uuid4

from support.postgres import Database

CHANNELS = ("north", "south")
FIRST_DAY = date(2024, 1, 1)
CENT = Decimal("0.01")

# Days pass in seconds, so that records fall overdue while their owners are still at them.
CLOCK = """
    create or replace function pay_base.now() returns timestamptz language sql stable parallel safe
    return %s::timestamptz + (now() - %s::timestamptz) * %s::float8
"""

SENT = """
    select 'payment', id, null, charged, currency, created_at from payops_source.orders
    where channel = %(channel)s and created_at >= %(day)s::date and created_at < %(day)s::date + 1
        and status not in ('pending', 'closed')
    union all
    select 'refund', order_id, id, charged, currency, created_at from payops_source.refunds
    where channel = %(channel)s and created_at >= %(day)s::date and created_at < %(day)s::date + 1
    union all
    select 'payout', id, null, amount, currency, sent_at from payops_source.payouts
    where channel = %(channel)s and sent_at >= %(day)s::date and sent_at < %(day)s::date + 1
"""


@dataclass(frozen=True)
class Fate:
    """What the channel really did with a payment, refund or payout, whatever the platform came to believe."""

    paid: bool
    amount: Decimal
    channel_ref: str
    fee: Decimal
    billed_fee: Decimal
    twice: bool


@dataclass(frozen=True)
class World:
    seed: int
    database: Database
    folder: Path
    wallets: dict[str, list[str]]
    merchants: dict[str, list[str]]
    banks: dict[str, str]

    @classmethod
    def create(cls, seed: int, database: Database, folder: Path, seconds_a_day: float) -> "World":
        """Few accounts, so that transactions meet on them."""
        database.sql("update pay.setting set message_attempts = 2")
        for channel in CHANNELS:
            database.sql("select payops.add_channel(%s, 'csv', 'UTC', buffer_days => 1)", channel, user="admin")
        # The clock stands while the accounts are made, so that however long that takes, no day is empty.
        database.sql(CLOCK, f"{FIRST_DAY} 00:00Z", database.value("select now()"), 0)
        connection = database.connect("app")

        def call(function: str, *args: object) -> Any:
            with connection.cursor() as cursor:
                cursor.callproc(f"pay.{function}", (str(uuid4()), *args))
                return cursor.fetchone()[0]

        banks: dict[str, str] = {}

        def account(kind: str, currency: str) -> str:
            made = call("open_account", call("create_user", kind), kind, currency)
            top_up = call("create_order", made, made, 900_000, currency, "top-up", "bank")
            call("send_order", top_up)
            call("report_success", "payment", top_up, "bank", top_up, 900_000, currency)
            banks[made] = call("link_account", made, "bank", "bank", "0001")
            return made

        wallets = {currency: [account("wallet", currency) for _ in range(n)] for currency, n in (("CNY", 60), ("USD", 6))}
        merchants = {currency: [account("merchant", currency) for _ in range(3)] for currency in wallets}
        connection.close()
        database.sql(CLOCK, f"{FIRST_DAY} 00:00Z", database.value("select now()"), 86400 / seconds_a_day)
        return cls(seed, database, folder, wallets, merchants, banks)

    def fate(self, ref: str, charged: Decimal) -> Fate:
        luck = random.Random(f"{self.seed} {ref}").random()
        fee = (charged * Decimal("0.006")).quantize(CENT)
        error = 1 if 0.080 < luck < 0.082 else -1 if 0.082 < luck < 0.084 and charged > 1 else 0
        billed_fee = fee + CENT * (0.084 < luck < 0.087)
        return Fate(luck > 0.08, charged + error, f"c{ref}", fee, billed_fee, twice=0.087 < luck < 0.088)

    def knows(self, ref: str) -> bool:
        """Some payouts' senders die before they call the channel, which then hears of them only by a resend."""
        lost = ref.startswith("D") and random.Random(f"{self.seed} {ref} lost").random() < 0.15
        return not lost or (self.folder / f"{ref}.resent").exists()

    def resend(self, ref: str) -> None:
        (self.folder / f"{ref}.resent").touch()

    def statement(self, cursor: Any, channel: str, day: date) -> Path:
        """The channel's file for a day. It is cut once, by whoever first asks."""
        path = self.folder / f"{channel}-{day}.csv"
        if path.exists():
            return path
        cursor.execute(SENT, {"channel": channel, "day": day})
        draft = self.folder / f"{uuid4()}.draft"
        with draft.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("kind", "order_no", "refund_no", "channel_ref", "amount", "currency", "fee", "occurred_at"))
            for kind, order, refund, charged, currency, at in cursor.fetchall():
                fate = self.fate(refund or order, charged)
                amount = -fate.amount if kind == "payout" else fate.amount
                for suffix in ("", "-again")[: self.knows(order) * fate.paid * (1 + fate.twice)]:
                    ref = fate.channel_ref + suffix
                    writer.writerow((kind, order, refund, ref, amount, currency, fate.billed_fee, at.isoformat()))
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            pass
        draft.unlink()
        return path
