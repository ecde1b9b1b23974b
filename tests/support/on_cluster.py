"""Under `make test-cluster`, these replace the fixtures of their names, so that the usual tests run on Citus."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.cluster import Cluster, ClusterDatabase
from support.demo import Demo
from support.postgres import PROGRAMS

DISTRIBUTED = {"core_template", "demo_template", "cluster", "tortured"}

# The tests that use a distributed database and cannot apply to one, by file and name.
CANNOT_APPLY = {
    "test_sql.py::test_pgtap[core_indexes]": "it reads the plans of one server",
    "test_sql.py::test_pgtap[ticket_scale]": "it counts the rows read from payops's own tables, which stay in place",
    "test_attach_check.py::test_the_bundled_core_is_clean_empty_or_full": "db check has nothing to do on a cluster",
    "test_demo.py::test_it_is_private": "it is about the demo's server",
    "test_demo.py::test_it_starts_again_after_a_crash_and_forgets_the_earlier_start": "it is about the demo's server",
    "test_repair_demo.py": "it is about the demo's server",
    "test_restore.py": "it restores one server",
    "test_plpgsql_check.py": "it reads the functions without running them, which `make test` does",
    "test_roles.py::test_who_reads_each_table_and_view": "readers have column grants: tests/cluster checks those",
    "test_roles.py::test_who_calls_each_function": "a cluster has functions that docs/roles.md does not list",
    "test_torture.py::test_the_checks_notice": "there the checks read copies of the tables that it damages",
}

# The scripts in which one statement pays and then has payops read many payments.
READ_BY_PAYOPS_TOO = {
    "rules_audit", "compensation_evidence", "repair_questions", "repair_replies", "repair_sweep", "verify",
    "ticket_payouts",
}  # fmt: skip


@pytest.fixture(scope="session")
def server() -> Iterator[Cluster]:
    with Cluster() as running:
        yield running


@pytest.fixture(scope="session")
def demo_template(server: Cluster, bare_template: ClusterDatabase, seeded_folder: Path) -> ClusterDatabase:
    """The demo, restored on the coordinator and then distributed with its data. `bare_template` makes the logins."""
    database = server.create()
    with Demo(seeded_folder) as seeded:
        dump = subprocess.check_output([PROGRAMS / "pg_dump"], env=seeded.env())
    restore = [PROGRAMS / "psql", "-Xq", "-v", "ON_ERROR_STOP=1"]
    subprocess.run(restore, input=dump, env=database.env(), stdout=subprocess.DEVNULL, check=True)
    database.distribute()
    database.sql("analyze")
    database.dir, database.statement, database.date = seeded.dir, seeded.statement, seeded.date
    return database


def copy_demo(server: Cluster, template: ClusterDatabase, folder: Path) -> Iterator[ClusterDatabase]:
    database = server.create(template)
    for files in "statements", "fetched":
        shutil.copytree(template.dir / files, folder / files)
    database.dir, database.date = folder, template.date
    database.statement = folder / "statements" / template.statement.name
    yield database
    database.drop()


@pytest.fixture
def demo(server: Cluster, demo_template: ClusterDatabase, tmp_path: Path) -> Iterator[ClusterDatabase]:
    yield from copy_demo(server, demo_template, tmp_path / "demo")


@pytest.fixture(scope="session")
def shared_demo(
    server: Cluster, demo_template: ClusterDatabase, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[ClusterDatabase]:
    yield from copy_demo(server, demo_template, tmp_path_factory.mktemp("shared"))


@pytest.fixture(autouse=True)
def one_role_for_pgtap(request: pytest.FixtureRequest) -> None:
    """A script pays and reads the result in one statement, which Citus allows only if one role does both.

    So there the core runs as the script's login. payops keeps its own owner, as do all the other tests.
    """
    if request.node.originalname == "test_pgtap":
        database = request.getfixturevalue("db")
        owners = ["pay_owner"] + ["payops_owner"] * (request.getfixturevalue("script").stem in READ_BY_PAYOPS_TOO)
        database.sql("set citus.enable_ddl_propagation = off;" + database.value("""
            select string_agg(format('alter function %%s owner to postgres', oid::regprocedure), ';')
            from pg_proc where prosecdef and pg_get_userbyid(proowner) = any (%s)""", owners))


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        name = f"{item.path.name}::{item.name}"
        reason = CANNOT_APPLY.get(name) or CANNOT_APPLY.get(name.partition("[")[0]) or CANNOT_APPLY.get(item.path.name)
        # The console's scenes ask for their database only once they run.
        on_core = DISTRIBUTED & set(item.fixturenames) or "core" in name.partition("[")[2]
        if reason or not on_core:
            item.add_marker(pytest.mark.skip(f"{name}: {reason or 'it uses no distributed database'}"))
