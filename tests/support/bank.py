"""The channel of support.books as the worker meets it: a folder of statements, and a config that points at it."""

import pytest

from support.books import Books, day
from support.postgres import TEST_CLOCK
from support.worker import once


def at(number, time="12:00"):
    """A moment in March on the channel's clock."""
    return f"{day(number)}T{time}+08"


class Bank:
    def __init__(self, books):
        self.books, self.db = books, books.db
        self.folder, self.archive = books.folder / "remote", books.folder / "archive"
        self.folder.mkdir()

    def publish(self, on, *lines, name=None):
        return self.books.file(*lines).rename(self.folder / (name or f"{day(on)}.csv"))

    def config(self, base=None, kind="statements", worker="", **keys):
        keys = {"url": f"{base or f'file://{self.folder}'}/{{date}}.csv"} | keys
        keys = ({} if kind == "bills" else {"settle": "0s"}) | keys
        lines = "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)
        return f"[worker]\narchive = {self.archive}\n{worker}\n[{kind} bank]\n{lines}"

    def work(self, base=None, kind="statements", now=at(11, "14:00"), status=0, **keys):
        """Runs the job once, and returns its log."""
        done = once(self.db, self.config(base, kind, **keys), "--job", kind, now=now)
        assert done.returncode == status, done.stderr
        return done.stderr

    def loaded(self):
        """The current statements, as (day, lines, whether they are evidence)."""
        query = "select extract(day from date)::int, lines, fetched from payops.delivery where is_current order by 1"
        return self.db.sql(query)

    def archived(self, kind="statements"):
        return sorted((self.archive / kind / "bank").iterdir())

    def overdue(self, now):
        query = "set payops_test.now = %s; select extract(day from date)::int from payops.overdue_statements order by 1"
        return [number for (number,) in self.db.sql(query, now, user="viewer")]

    def stored_text(self):
        tables = "job job_run worker schedule schedule_day audit_entry delivery".split()
        return str(self.db.sql(" union all ".join(f"select t::text from payops.{table} t" for table in tables)))


@pytest.fixture(scope="session")
def bank_template(server, bare_template):
    db = Books(server.create(bare_template), None).attach().db
    db.sql(TEST_CLOCK)  # attaching the source has put the real one back
    return db


@pytest.fixture
def bank(copy_of, bank_template, tmp_path):
    return Bank(Books(copy_of(bank_template), tmp_path))
