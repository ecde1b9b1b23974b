"""The fixtures that all tests share, and the closing line."""

from collections import Counter

import pytest

pytest.register_assert_rewrite("support")

from support import midnight, pooler  # noqa: E402
from support.cluster import ON_CLUSTER  # noqa: E402
from support.demo import demo, demo_folder, seeded_folder, seeded_today, shared_demo  # noqa: E402, F401
from support.monitoring import monitored, monitored_template  # noqa: E402, F401
from support.postgres import Server  # noqa: E402
from support.replication import pair, replicable_data  # noqa: E402, F401
from support.terminal import Terminal  # noqa: E402

TOTALS = Counter()


@pytest.fixture(scope="session")
def server():
    """Autovacuum would take locks, and change plans, at moments of its own."""
    with Server("autovacuum=off") as running:
        yield running


@pytest.fixture(scope="session")
def core_template(server):
    return server.install()


@pytest.fixture(scope="session")
def bare_template(server):
    return server.install("--no-core")


@pytest.fixture
def copy_of(server):
    """Makes databases that last for one test, as do the roles that it grants."""
    made = []
    yield lambda template=None: made.append(server.create(template)) or made[-1]
    for database in made:
        database.drop()
    server.take_back_roles()


@pytest.fixture
def db(copy_of, core_template):
    """payops on the bundled core, with no data."""
    return copy_of(core_template)


@pytest.fixture
def bare_db(copy_of, bare_template):
    """payops with an empty payops_source."""
    return copy_of(bare_template)


@pytest.fixture(autouse=True)
def own_poolers(request):
    if pooler.IS_ON and (marker := request.node.get_closest_marker("unpooled")):
        pytest.skip(f"not through a pooler: {marker.args[0]}")
    yield
    pooler.stop_all()


@pytest.fixture(autouse=True)
def hurried_in_failovers(request, monkeypatch):
    """There a server may go silent at any moment."""
    monkeypatch.setattr(Terminal, "is_hurried", request.path.parent.name == "failover")


if ON_CLUSTER:
    from support.on_cluster import *  # noqa: F403


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    midnight.wait_if_near()


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        TOTALS["passed"] += dict(report.user_properties).get("passed", 1)
    elif not report.passed:
        TOTALS[report.outcome] += 1


def pytest_collectreport(report):
    TOTALS["failed"] += report.failed


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    skipped = f", {TOTALS['skipped']} skipped" if TOTALS["skipped"] else ""
    print(f"{TOTALS['passed']} passed, {TOTALS['failed']} failed{skipped}")
