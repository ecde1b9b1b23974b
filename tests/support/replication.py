"""A primary with the demo's data and a streaming standby of it, each reached through a relay on loopback."""

import shutil
import subprocess
import threading
from contextlib import ExitStack

import pytest

from support import program
from support.link import Link
from support.postgres import Database, Server
from support.worker import wait_until


class Node(Server):
    """A server on data that comes from elsewhere. payops reaches it through `link`, and a standby through `feed`."""

    def __enter__(self):
        self.db = Database(self, "payops")
        self.link, self.feed = Link(self.db, on_loopback=True), Link(self.db, on_loopback=True)
        return self

    def __exit__(self, *_):
        with self.link, self.feed:
            super().__exit__()

    def copy(self, data):
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        subprocess.run(["cp", "-a", "--reflink=auto", data, self.folder / "data"], check=True)

    def follow(self, primary, data=None):
        """Starts as a standby, on `data` or else on a fresh base backup."""
        if data:
            self.copy(data)
        else:
            shutil.rmtree(self.folder / "data")
            self.call("pg_basebackup", "-h", primary.folder, "-p", "5432", "-U", "postgres", "-c", "fast", "--no-sync")
        (self.folder / "data/standby.signal").touch()
        with open(self.folder / "data/postgresql.auto.conf", "a") as settings:
            print(f"primary_conninfo = 'host=127.0.0.1 port={primary.feed.port} user=postgres'", file=settings)
        self.start()
        wait_until(lambda: self.db.sql("select from pg_stat_wal_receiver where status = 'streaming'"))

    def promote(self):
        assert self.db.value("select pg_promote()")

    def set(self, name, value):
        self.db.sql(f"alter system set {name} = %s", value)
        self.db.sql("select pg_reload_conf()")
        wait_until(lambda: self.db.value("select current_setting(%s)", name) == value, name)


class Pair(Database):
    """As a database it is whichever server was promoted last; payops is given both hosts.

    A relay's or an endpoint's thread may be failing over, so whoever asks for a server waits until that has ended.
    """

    def __init__(self, first, second):
        self.name, self.nodes, self.changing = "payops", [first, second], threading.RLock()
        self.hosts = [first.link.port, second.link.port]

    def settled(self):
        with self.changing:
            return self.nodes

    server = primary = property(lambda self: self.settled()[0])
    standby = property(lambda self: self.settled()[1])

    def env(self, user="postgres"):
        self.settled()
        hosts = {"PGHOST": ",".join("127.0.0.1" for _ in self.hosts), "PGPORT": ",".join(map(str, self.hosts))}
        return program.environment(PGDATABASE=self.name, PGUSER=user, **hosts)

    def catch_up(self):
        # A commit of its own flushes whatever was written before.
        self.sql("select pg_logical_emit_message(true, 'test', '')")
        written = self.value("select pg_current_wal_flush_lsn()")
        wait_until(lambda: self.standby.db.value("select pg_last_wal_replay_lsn() >= %s", written))

    def cut_stream(self):
        """Nothing that is committed from now on reaches the standby."""
        self.catch_up()
        self.primary.feed.go_down()

    def make_synchronous(self):
        self.primary.set("synchronous_standby_names", "*")
        wait_until(lambda: self.sql("select from pg_stat_replication where sync_state = 'sync'"))

    def fail_over(self, silently=False):
        """The primary crashes, or only goes silent to everyone, and the standby takes its place."""
        with self.changing:
            if silently:
                self.primary.link.flowing.clear()
                self.primary.feed.go_down()
            else:
                self.primary.stop("immediate")
            self.nodes.reverse()
            self.primary.promote()


SETTINGS = ("wal_retrieve_retry_interval=100ms", "hot_standby_feedback=off", "autovacuum=off")


@pytest.fixture(scope="session")
def replicable_data(seeded_folder):
    """The demo's own server logs too little for a standby to begin on its data."""
    with Node(*SETTINGS) as node:
        node.copy(seeded_folder / "data")
        node.start()
        node.stop()
        yield node.folder / "data"


@pytest.fixture
def pair(replicable_data, seeded_folder):
    with ExitStack() as stack:
        first, second = (stack.enter_context(Node(*SETTINGS)) for _ in range(2))
        first.copy(replicable_data)
        first.start()
        second.follow(first, replicable_data)
        both = Pair(first, second)
        (both.statement,) = (seeded_folder / "statements").glob("wechat-*.csv")
        both.date = both.statement.stem.removeprefix("wechat-")
        yield both
        both.settled()
