"""Each test of the console runs on two sources: the demo's bundled core, and a shop's own tables."""

import pytest

from support import terminal
from support.attached import SHOP


class Scene:
    """A database with traffic, stuck records, and one statement that waits in `files`."""

    def __init__(self, db, files):
        self.db, self.files = db, files

    def console(self, *args, **options):
        return terminal.console(self.db, "--files", self.files, *args, **options)

    def first(self, screen, *filters):
        return self.db.json(screen, "list", *filters, "--limit", "1")[0]

    def load_statement(self):
        (file,) = self.files.glob(f"{self.channel}-*.csv")
        self.db.payops("reconcile", "--channel", self.channel, "--date", file.stem[-10:], file)

    def audit(self):
        """Newest first, less the rows that the test's own reading leaves."""
        return self.db.list("audit", "-action:export")

    def audited(self):
        return len(self.audit())


class CoreScene(Scene):
    channel = "wechat"

    def add_order(self, payer_name="newcomer"):
        payee = self.db.value("select min(id) from payops_source.accounts where kind = 'merchant' and currency = 'CNY'")
        return self.db.value(
            """select pay.create_order(gen_random_uuid(),
                   pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), %s), 'wallet', 'CNY'),
                   %s, 12.5, 'CNY', gen_random_uuid()::text, 'wechat')""",
            payer_name, payee,
        )  # fmt: skip


class ShopScene(Scene):
    channel = "bank"

    def add_order(self, payer_name="newcomer"):
        insert = "insert into shop.sale (phase, cents, note) values ('NEW', 1250, %s) returning no::text"
        return self.db.value(insert, payer_name)


@pytest.fixture(scope="session")
def shop_template(server, bare_template):
    db = server.create(bare_template)
    db.sql(SHOP, user="installer")
    db.sql("update payops.setting set value = 'Asia/Tokyo' where name = 'source_zone'")
    db.sql("update payops.setting set value = 'Asia/Shanghai' where name = 'display_zone'")
    db.payops("db", "init", "--no-core", user="installer")
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "Asia/Shanghai", "--currency", "CNY", user="admin")
    db.sql("select payops.record_answer(gen_random_uuid(), 'order', '2000', 'bank', 'paid', 128, 'CNY')", user="worker")
    return db


@pytest.fixture
def shop(copy_of, shop_template, tmp_path):
    db = copy_of(shop_template)
    yesterday = db.value("select max(paid)::date from shop.sale")
    lines = [f"{no},{(no + (100 if no <= 1003 else 0)) / 100:.2f}" for no in range(1001, 1451)]
    (tmp_path / f"bank-{yesterday}.csv").write_text("\n".join(["order_no,amount", *lines, ""]))
    return ShopScene(db, tmp_path)


@pytest.fixture
def core(demo):
    return CoreScene(demo, demo.statement.parent)


@pytest.fixture(params=["core", "shop"])
def scene(request):
    return request.getfixturevalue(request.param)
