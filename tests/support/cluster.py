"""A throw-away Citus cluster on private sockets, which stands in for a Server."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg2

from support.postgres import PROGRAMS, TEST_CLOCK, Database, Server

ON_CLUSTER = bool(os.environ.get("PAYOPS_CLUSTER"))
SHARDS = 4
SETTINGS = (
    "shared_preload_libraries=citus", "citus.enable_statistics_collection=off", "citus.node_conninfo=sslmode=disable",
    "max_prepared_transactions=400", "max_worker_processes=48", "wal_level=logical", "jit=off",
    "citus.node_connection_timeout=120s", "citus.recover_2pc_interval=2s", "citus.max_cached_conns_per_worker=2",
)  # fmt: skip


def has_citus() -> bool:
    shared = subprocess.check_output([PROGRAMS / "pg_config", "--sharedir"], text=True).strip()
    return (Path(shared) / "extension/citus.control").exists()


class Node(Server):
    def __init__(self, *settings: str):
        super().__init__(*SETTINGS, *settings)
        self.settings += (f"citus.local_hostname={self.folder}",)

    def drop(self, name: str) -> None:
        """Citus may start its process in the database again just as that is dropped."""
        while True:
            with suppress(psycopg2.errors.ObjectInUse):
                return Database(self, name).drop()

    def copy(self, name: str, source: str) -> None:
        """Citus keeps a process in each database, and a database that is in use cannot be copied."""
        admin = Database(self, "postgres")
        while True:
            admin.sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", source)
            with suppress(psycopg2.errors.ObjectInUse):
                admin.sql(f"create database {name} owner installer template {source} strategy file_copy")
                return
            time.sleep(0.05)


class ClusterDatabase(Database):
    """The coordinator's database of that name."""

    def on_nodes(self) -> list[Database]:
        return [Database(node, self.name) for node in self.server.nodes]

    def drop(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: node.drop(self.name), self.server.nodes))

    def has_waiter(self) -> bool:
        return any(node.has_waiter() for node in self.on_nodes())

    def join(self, node: Node) -> None:
        Database(node, self.name).sql("create extension citus")
        self.sql("select citus_add_node(%s, 5432)", str(node.folder))

    def form(self) -> None:
        """The steps of docs/cluster.md that come before `db distribute`."""
        self.sql("create extension citus")
        self.sql("select citus_set_coordinator_host(%s, 5432)", str(self.server.folder))
        for worker in self.server.workers:
            self.join(worker)

    def distribute(self, shards: int = SHARDS) -> None:
        self.form()
        self.payops("db", "distribute", "--shards", shards, "--yes", user="postgres")


class Cluster(Node):
    """A coordinator with two workers. Each database exists on all three."""

    def __init__(self, *settings: str):
        super().__init__(*settings)
        self.workers = [Node(*settings), Node(*settings)]
        self.nodes = [self, *self.workers]
        self.running = ExitStack()

    def __enter__(self) -> "Cluster":
        with ExitStack() as running:
            for worker in self.workers:
                running.enter_context(worker)
            super().__enter__()
            self.running = running.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        with self.running:
            super().__exit__(*failure)

    def create(self, template: Database | None = None) -> ClusterDatabase:
        self.count += 1
        name = f"test{self.count}"
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: node.copy(name, template.name if template else "template0"), self.nodes))
        return ClusterDatabase(self, name)

    def install_plain(self, *flags: str) -> ClusterDatabase:
        return super().install(*flags)

    def install(self, *flags: str) -> ClusterDatabase:
        """Distributed, unless it has no core."""
        database = self.install_plain(*flags)
        if "--no-core" not in flags:
            database.distribute()
            database.sql(TEST_CLOCK)
        return database
