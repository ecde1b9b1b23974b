"""A payment service on the bundled core: many things under way at once, some of them done badly or given up."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NoReturn

from torture.client import Client
from torture.world import CHANNELS

UNDER_WAY = 12

# A little under what a merchant starts with, so that there is something to settle.
RESERVE = 895_000


class Service:
    def __init__(self, client: Client):
        self.client, self.world, self.random, self.call = client, client.world, client.random, client.call

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def amount(self) -> Decimal:
        """Now and then above the threshold for two approvers."""
        return Decimal(self.random.randint(100, 1_500_000 if self.chance(0.02) else 20_000)).scaleb(-2)

    def parties(self) -> tuple[str, str, str]:
        currency = "USD" if self.chance(0.1) else "CNY"
        return self.random.choice(self.world.wallets[currency]), self.random.choice(self.world.merchants[currency]), currency

    def hear(self, kind: str, ref: str, channel: str, charged: Decimal, currency: str) -> Iterator[None]:
        """The channel's notice may be lost, come twice, or be overtaken by a time-out that the service takes for final."""
        fate = self.world.fate(ref, charged)
        if self.chance(0.003):
            self.call("pay.report_failure", kind, ref, "timed out")
            yield
        for _ in range(0 if self.chance(0.015) else 2 if self.chance(0.05) else 1):
            if fate.paid:
                self.call("pay.report_success", kind, ref, channel, fate.channel_ref, fate.amount, currency, fate.fee)
            else:
                self.call("pay.report_failure", kind, ref, "declined")
            yield

    def pay(self) -> Iterator[None]:
        payer, payee, currency = self.parties()
        amount, channel = self.amount(), self.random.choice(CHANNELS)
        wallet = (amount / 4).quantize(amount) if self.chance(0.2) else 0
        order = self.call("pay.create_order", payer, payee, amount, currency, ..., channel, wallet, ...)
        yield
        if order is None or self.chance(0.005):
            return
        if self.chance(0.02):
            self.call("pay.close_order", order, "the buyer left")
            yield
        if self.call("pay.send_order", order) is None:
            return
        yield
        yield from self.hear("payment", order, channel, amount - wallet, currency)
        while self.chance(0.12):
            part = max(Decimal(1), (amount * self.random.choice((3, 6, 10)) / 10).quantize(amount))
            if refund := self.call("pay.create_refund", order, part, ...):
                [(charged,)] = self.client.read("select charged from payops_source.refunds where id = %s", refund)
                yield
                if charged:
                    yield from self.hear("refund", refund, channel, charged, currency)

    def send(self, payout: str | None) -> Iterator[None]:
        """A job that may run twice, or be given up. Only the one that is told to calls the channel."""
        yield
        if payout in (None, "nothing_due") or self.chance(0.02):
            return
        if self.chance(0.03):
            self.call("pay.close_payout", payout, "withdrawn")
        for _ in range(2 if self.chance(0.2) else 1):
            if self.call("pay.send_payout", payout) == "send" and self.world.knows(str(payout)):
                [terms] = self.client.read("select channel, amount, currency from payops_source.payouts where id = %s", payout)
                yield
                yield from self.hear("payout", str(payout), *terms)

    def withdraw(self) -> Iterator[None]:
        wallet, _, currency = self.parties()
        bank, channel = self.world.banks[wallet], self.random.choice(CHANNELS)
        yield from self.send(self.call("pay.create_payout", wallet, bank, self.amount(), currency, ..., channel))

    def settle(self) -> Iterator[None]:
        """Every service settles every merchant, again and again, for the six hours that have last ended."""
        _, merchant, _ = self.parties()
        [(cut_off,)] = self.client.read("select date_bin('6 hours', pay_base.now(), '2000-01-01')::text")
        bank, channel = self.world.banks[merchant], self.random.choice(CHANNELS)
        yield from self.send(self.call("pay.settle_merchant", merchant, bank, cut_off, cut_off, channel, RESERVE))

    def transfer(self) -> Iterator[None]:
        wallet, merchant, currency = self.parties()
        payer, payee = (merchant, wallet) if self.chance(0.7) else (wallet, merchant)
        self.call("pay.transfer", payer, payee, self.amount(), currency, ...)
        yield

    def coordinate(self) -> Iterator[None]:
        """A TCC coordinator, whose cancel may overtake its try, and whose time-out sweep may contradict its commit."""
        xid = f"x{self.random.getrandbits(64):x}"
        branches = "abc"[: self.random.randint(1, 3)]
        for branch in branches:
            if self.chance(0.02):
                self.call("pay.tcc_cancel", xid, branch)
                yield
            wallet, merchant, currency = self.parties()
            payer, payee = self.random.sample((wallet, merchant), 2)
            self.call("pay.tcc_try", xid, branch, payer, payee, self.amount(), currency)
            yield
        decision = "confirm" if self.chance(0.8) else "cancel"
        if self.chance(0.5):
            decision = self.call("pay.tcc_decide", xid, decision) or "cancel"
            yield
        for branch in branches:
            if self.chance(0.01):
                return
            self.call(f"pay.tcc_{self.random.choice(('confirm', 'cancel')) if self.chance(0.05) else decision}", xid, branch)
            yield

    def deliver(self) -> Iterator[None]:
        for message in self.call("pay.take_messages", 5) or ():
            yield
            if self.chance(0.97):
                self.call("pay.message_sent", message)
            else:
                while self.call("pay.message_failed", message, "HTTP 503") == "pending":
                    yield

    def run(self) -> NoReturn:
        kinds = (self.pay, self.transfer, self.coordinate, self.deliver, self.withdraw, self.settle)
        weights = (42, 25, 18, 5, 7, 3)
        tasks: list[Iterator[None]] = []
        while True:
            if len(tasks) < UNDER_WAY:
                tasks.append(self.random.choices(kinds, weights)[0]())
            task = self.random.choice(tasks)
            if next(task, tasks) is tasks:
                tasks.remove(task)
