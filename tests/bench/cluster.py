"""A day's reconciliation on a coordinator and two workers, and what one payment costs, for sizing a cluster."""

import argparse
import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from measure import payops, psql
from support.cluster import Cluster
from support.postgres import Server

DAY = "2025-12-31"
SIZES = """
    select relname, pg_table_size(oid), pg_indexes_size(oid) from pg_class
    where relnamespace = 'pay'::regnamespace and relkind = 'r'"""


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"  {what:28}{time.perf_counter() - start:8.1f} s, load average {os.getloadavg()[0]:.1f}")


def reconciliation(options: argparse.Namespace) -> None:
    print(f"{options.lines:,} lines, {options.shards} shards, three servers on {os.cpu_count()} cores, fsync on")
    with Cluster("fsync=on", "shared_buffers=1GB", "max_wal_size=8GB") as cluster:
        db, statement = cluster.install_plain(), cluster.folder / "day.csv"
        db.payops("channels", "add", "bench", "--profile", "csv", "--zone", "UTC", user="admin")
        with statement.open("wb") as file:
            psql(db, Path(__file__).with_name("cluster") / "day.sql", output=file, day=DAY, lines=options.lines)
        db.form()
        with timed("db distribute"):
            payops(db, "postgres", "db", "distribute", "--shards", str(options.shards), "--yes")
        db.sql("analyze pay.order, pay.posting")
        with timed("reconcile"):
            payops(db, "ops", "reconcile", "--channel", "bench", "--date", DAY, statement)
        found = db.sql("select type, difference, count(*) from payops.errors group by 1, 2")
        if found != [("platform_amount_low", 1, (options.lines + 9999) // 10000)]:
            raise SystemExit(f"It found {found}, and not the planted errors.")


class Shop:
    """Takes payments with a fee from a hundred payers, and delivers their messages a hundred at a time."""

    def __init__(self, cursor: Any) -> None:
        self.cursor, self.calls = cursor, 0
        self.payers = [self.account("wallet") for _ in range(100)]
        self.shop = self.account("merchant")

    def call(self, function: str, *args: object) -> list[Any]:
        self.calls += 1
        self.cursor.callproc(f"pay.{function}", (str(uuid4()), *args))
        return [row[0] for row in self.cursor.fetchall()]

    def account(self, kind: str) -> Any:
        return self.call("open_account", *self.call("create_user", kind), kind, "CNY")[0]

    def take(self, hundreds: int) -> None:
        for _ in range(hundreds):
            for payer in self.payers:
                (order,) = self.call("create_order", payer, self.shop, 100, "CNY", uuid4().hex, "wechat")
                self.call("send_order", order)
                self.call("report_success", "payment", order, "wechat", uuid4().hex[:28], 100, "CNY", 0.6)
            for message in self.call("take_messages"):
                self.call("message_sent", message)


def storage(options: argparse.Namespace) -> None:
    count = options.payments // 100 * 100
    print(f"One payment on one server, the mean of {count:,}")
    with Server("autovacuum_naptime=1s") as server, closing((db := server.install()).connect("app")) as session:
        shop = Shop(session.cursor())
        shop.take(1)
        before, log, calls = db.sql(SIZES), db.value("select pg_current_wal_insert_lsn()"), shop.calls
        shop.take(count // 100)
        logged = db.value("select pg_current_wal_insert_lsn() - %s", log)
        earlier = {name: sizes for name, *sizes in before}
        grown = [(name, rows - earlier[name][0], indexes - earlier[name][1]) for name, rows, indexes in db.sql(SIZES)]
        grown.append(("all", sum(row[1] for row in grown), sum(row[2] for row in grown)))
        for name, rows, indexes in grown:
            if rows + indexes >= count * 10:
                print(f"  {name:16}{rows / count:7,.0f} bytes of rows,{indexes / count:7,.0f} of indexes")
        print(f"  {logged / count:,.0f} bytes of WAL, {(shop.calls - calls) / count:.2f} transactions")


def traffic(options: argparse.Namespace) -> None:
    print(f"One payment on two workers with {options.shards} shards, the mean of 100")
    with Cluster() as cluster:
        db = cluster.install_plain()
        db.distribute(options.shards)
        with closing(db.connect()) as session:
            shop, notices = Shop(session.cursor()), deque[str]()
            shop.take(1)
            session.notices = notices
            session.cursor().execute("set citus.log_remote_commands = on; set citus.log_local_commands = off")
            shop.take(1)
    sent = [notice for notice in notices if notice.startswith("NOTICE:  issuing")]
    kinds = {"commands to workers": "", "prepares": "PREPARE TRANSACTION", "plain commits": r"COMMIT\n"}
    for name, pattern in kinds.items():
        print(f"  {sum(bool(re.match(f'NOTICE:  issuing {pattern}', each)) for each in sent) / 100:6.1f} {name}")


PARTS = {"reconciliation": reconciliation, "storage": storage, "traffic": traffic}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--lines", type=int, default=1_000_000, help="for reconciliation")
    parser.add_argument("--payments", type=int, default=10_000, help="for storage")
    parser.add_argument("--shards", type=int, default=32)
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](options)


if __name__ == "__main__":
    main()
