"""The bundled core as a service calls it, for tests that race several connections."""

import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from support import program


@pytest.fixture
def core(db):
    """`ming` has 100.00 CNY, and `shop` nothing."""
    db.sql((program.ROOT / "tests/sql/include/core.sql").read_text())
    ming, shop = db.sql("select t.account('王小明', 100), t.account('云南茶业', kind => 'merchant')")[0]
    yield SimpleNamespace(
        ming=ming,
        shop=shop,
        funds=lambda account: db.value("select t.funds(%s)", account),
        status=lambda record: db.value("select t.status(%s)", record),
        sent=lambda amount, wallet=0: db.value("select t.sent(%s, %s, %s, %s)", ming, shop, amount, wallet),
        hold=lambda xid, branch, amount: ("tcc_try", xid, branch, ming, shop, amount, "CNY"),
    )
    assert db.sql("select * from payops_source.violations") == []


def call(function, *values, request=None):
    """A service's call, as a statement."""
    return f"select pay.{function}(%s{', %s' * len(values)})", request or str(uuid.uuid4()), *values


def act(action, entity, record, expected=None, **args):
    text = "select outcome from payops_source.act(t.r(), %s, %s, %s, %s, %s)"
    return text, action, entity, record, expected and json.dumps(expected), json.dumps(args)


def together(db, work, jobs):
    """Runs work(connection, job) for all jobs at once, as the service."""
    start = threading.Barrier(len(jobs))

    def run(job):
        with closing(db.connect("app")) as connection:
            start.wait()
            return work(connection, job)

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))
