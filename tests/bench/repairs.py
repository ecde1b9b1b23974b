"""How fast the worker empties the outbox, and what an idle pass of each repair job costs as the orders grow."""

import asyncio
import statistics
import sys
import threading
import time
from contextlib import closing

from measure import cost, payops
from support.endpoints import SECRET
from support.postgres import Database, Server
from support.worker import config_file

PASSES = 200

# Copies of one settled sale. They are as good as real for jobs that read no flow.
SALE = """
    do $$
    declare
        buyer text := pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'Buyer'), 'wallet', 'CNY');
        sale text := pay.create_order(gen_random_uuid(), buyer, buyer, 1, 'CNY', '0', 'bank');
    begin
        perform pay.send_order(gen_random_uuid(), sale);
        perform pay.report_success(gen_random_uuid(), 'payment', sale, 'bank', null, 1, 'CNY');
    end $$"""
COPIES = """
    set synchronous_commit = off;
    insert into pay.{table}
    select copy.* from (select t from pay.{table} t order by id limit 1) r, generate_series({first}, {last}) n,
        jsonb_populate_record(r.t, jsonb_build_object('id', left((r.t).id, 11) || (5000000000 + n)::text,
            'created_at', (r.t).created_at - n * interval '1 ms')) copy"""

IDLE_PASSES = {
    "sweep": "select payops.note_overdue(); select * from payops.sweep_next(); select payops.sweep_conflicts()",
    "status": "select payops.note_overdue(); select * from payops.claim_questions('bank', true, 8, 10, '30 s')",
    "requests": "select * from payops.claim_questions('bank', false, 8, 10, '30 s')",
    "outbox": "select payops.has_outbox(); select * from payops.claim_webhooks(128)",
}


class Receiver(asyncio.Protocol):
    """Answers every request with 204, at as little cost as it can. A body holds no blank line."""

    received = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.WriteTransport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        requests = data.count(b"\r\n\r\n")
        Receiver.received += requests
        self.transport.write(b"HTTP/1.1 204 No Content\r\n\r\n" * requests)


def start_receiver() -> str:
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(Receiver, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def deliver(server: Server, messages: int) -> None:
    db = server.install()
    db.sql(SALE)
    db.sql(COPIES.format(table="message", first=2, last=messages))
    db.sql("vacuum analyze")
    with config_file(f"[webhook]\nurl = {start_receiver()}\nsecret = {SECRET}\n") as config:
        command = ("worker", "--once", "--job", "outbox", "--config", config.name)
        spent = cost(server, lambda: payops(db, "worker", *command))
    if not Receiver.received == messages == db.value("select count(*) from pay.message where status = 'sent'"):
        raise SystemExit("not every message was delivered once")
    print(f"outbox: {messages:,} messages in {spent.seconds:.2f} s, {messages / spent.seconds:,.0f} a second;", end=" ")
    print(f"{spent.cpu_seconds:.2f} s of CPU in the worker and the server")
    db.drop()


def idle_cost(db: Database, statements: str) -> str:
    times, pages = [], 0
    with closing(db.connect("worker")) as connection, connection.cursor() as cursor:
        for _ in range(PASSES):
            start = time.perf_counter()
            cursor.execute(statements)
            times.append(time.perf_counter() - start)
        for statement in statements.split(";"):
            cursor.execute(f"explain (analyze, buffers, format json) {statement}")
            plan = cursor.fetchone()[0][0]["Plan"]
            pages += plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]
    return f"{1000 * statistics.median(times):.2f} ({pages})"


def idle(server: Server, sizes: list[int]) -> None:
    db = server.install()
    db.sql(SALE)
    db.sql("select pay.message_sent(gen_random_uuid(), id) from pay.message")
    print(f"\nidle pass, median ms of {PASSES} (pages touched)")
    print(f"{'orders':>12}" + "".join(f"{job:>14}" for job in IDLE_PASSES))
    for have, size in zip([1, *sizes], sizes):
        for table in "order", "message":
            db.sql(COPIES.format(table=table, first=have + 1, last=size))
        db.sql("vacuum analyze")
        print(f"{size:>12,}" + "".join(f"{idle_cost(db, each):>14}" for each in IDLE_PASSES.values()))


def main(messages: int, *sizes: int) -> None:
    with Server("fsync=on", "max_wal_size=4GB") as server:
        deliver(server, messages)
        idle(server, sorted(sizes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
