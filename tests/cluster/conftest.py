"""What only a cluster can show. These run under `make test-cluster`."""

import random
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from decimal import Decimal

import psycopg2
import pytest

from support.cluster import ON_CLUSTER


@pytest.fixture
def cluster(request):
    if not ON_CLUSTER:
        pytest.skip("it needs Citus: run make test-cluster")
    return request.getfixturevalue("server")


class Bank:
    """Eight wallets of 1,000.00 each and a shop, used as a payment service would."""

    def __init__(self, db):
        self.db, self.session = db, db.connect("app")
        self.wallets = [self.account("wallet") for _ in range(8)]
        self.shop = self.account("merchant")
        for wallet in self.wallets:
            self.pay(wallet, wallet, 1000)

    def call(self, function, *values, request=None, session=None):
        with (session or self.session).cursor() as cursor:
            cursor.callproc(f"pay.{function}", (request or str(uuid.uuid4()), *values))
            return cursor.fetchone()[0]

    def account(self, kind):
        return self.call("open_account", self.call("create_user", kind), kind, "CNY")

    def pay(self, payer, payee, amount):
        order = self.call("create_order", payer, payee, amount, "CNY", str(uuid.uuid4()), "wechat")
        self.call("send_order", order)
        assert self.call("report_success", "payment", order, "wechat", f"wx{order}", amount, "CNY") == "done"
        return order

    def node(self, record):
        return self.db.value("select payops_source.node_of(%s)", record, user="viewer")

    def apart(self):
        """Two wallets on different nodes."""
        first = self.wallets[0]
        while not (others := [wallet for wallet in self.wallets if self.node(wallet) != self.node(first)]):
            self.wallets.append(wallet := self.account("wallet"))
            self.pay(wallet, wallet, 1000)
        return first, others[0]

    def balances(self, *accounts):
        found = dict(self.db.sql("select id, balance from payops_source.accounts", user="viewer"))
        return [found[account] for account in accounts or self.wallets]

    @contextmanager
    def traffic(self, clients=3):
        """Transfers and holds among the wallets. Afterwards each balance must be what the acknowledged ones make it."""
        expected, done, stop = dict(zip(self.wallets, self.balances())), [], threading.Event()

        def serve(seed):
            chance = random.Random(seed)
            with closing(self.db.connect("app")) as session:

                def call(function, *values):
                    request = str(uuid.uuid4())
                    while True:
                        try:
                            return self.call(function, *values, request=request, session=session)
                        except psycopg2.extensions.TransactionRollbackError:
                            continue

                while not stop.is_set():
                    (payer, payee), amount = chance.sample(self.wallets, 2), Decimal(chance.randint(1, 9)) / 100
                    if chance.random() < 0.7:
                        call("transfer", payer, payee, amount, "CNY")
                    else:
                        call("tcc_try", xid := str(uuid.uuid4()), "a", payer, payee, amount, "CNY")
                        call("tcc_confirm", xid, "a")
                    done.append((payer, payee, amount))

        def more(count=10):
            """Waits until so many more have gone through."""
            goal = len(done) + count
            while len(done) < goal:
                for client in running:
                    assert not client.done(), client.result()
                stop.wait(0.02)

        with ThreadPoolExecutor(clients) as pool:
            running = [pool.submit(serve, seed) for seed in range(clients)]
            try:
                more()
                yield more
                more()
            finally:
                stop.set()
            for client in running:
                client.result()
        for payer, payee, amount in done:
            expected[payer] -= amount
            expected[payee] += amount
        assert self.balances() == list(expected.values())


@pytest.fixture
def bank_on(cluster):
    made = []
    yield lambda db: made.append(Bank(db)) or made[-1]
    for bank in made:
        bank.session.close()


@pytest.fixture
def bank(bank_on, db):
    return bank_on(db)


@pytest.fixture(scope="session")
def plain_template(server):
    return server.install_plain()


@pytest.fixture
def plain(cluster, copy_of, request):
    """An installed database on the coordinator, in which Citus is not enabled yet."""
    return copy_of(request.getfixturevalue("plain_template"))
