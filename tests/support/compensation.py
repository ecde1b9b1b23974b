"""The scenes of tests/sql/include/compensation.sql, for tests that drive the program or several connections."""

import json

import pytest

from support import program

DAY = "2024-12-30"


class Scene:
    """scene.order(128, 28) calls the SQL function of that name. One connection keeps the scene's clock."""

    def __init__(self, db, folder):
        self.db, self.folder, self.connection = db, folder, db.connect()
        self.connection.cursor().execute((program.ROOT / "tests/sql/include/compensation.sql").read_text())
        self.files = 0

    def __getattr__(self, name):
        return lambda *args: self.value(f"select scene.{name}({', '.join(['%s'] * len(args))})", *args)

    def value(self, text, *values):
        with self.connection.cursor() as cursor:
            cursor.execute(text, values)
            return cursor.fetchone()[0]

    def load(self, user, *lines):
        """Adds lines, each "kind,order_no,amount,status", to the day's statement."""
        self.files += 1
        path = self.folder / f"day{self.files}.csv"
        rows = [f"{line},wx-{line.split(',')[1]},CNY" for line in lines]
        path.write_text("\n".join(["kind,order_no,amount,status,channel_ref,currency", *rows, ""]))
        more = ["--add"] if self.files > 1 else []
        self.db.payops("reconcile", "--channel", "wechat", "--date", DAY, *more, path, user=user)

    def error_ticket(self, ref):
        return self.value("select ticket from payops.error where ref = %s and type = 'status_mismatch'", ref)

    def propose(self, ticket, **fields):
        assert self.act("propose", [ticket], json.dumps(fields), "tickets", "ops") == "done"


@pytest.fixture
def scene(db, tmp_path):
    made = Scene(db, tmp_path)
    yield made
    made.connection.close()
    assert db.sql("select * from payops_source.violations") == []
