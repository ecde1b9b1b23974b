"""How fast the worker empties the outbox."""

import asyncio
import sys
import threading

from measure import cost, payops
from support.endpoints import SECRET
from support.postgres import Server
from support.worker import config_file

# One settled sale, and copies of its message.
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
    insert into pay.message
    select copy.* from (select t from pay.message t order by id limit 1) r, generate_series(2, {last}) n,
        jsonb_populate_record(r.t, jsonb_build_object('id', left((r.t).id, 11) || (5000000000 + n)::text,
            'created_at', (r.t).created_at - n * interval '1 ms')) copy"""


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
    db.sql(COPIES.format(last=messages))
    db.sql("vacuum analyze")
    with config_file(f"[webhook]\nurl = {start_receiver()}\nsecret = {SECRET}\n") as config:
        command = ("worker", "--once", "--job", "outbox", "--config", config.name)
        spent = cost(server, lambda: payops(db, "worker", *command))
    if not Receiver.received == messages == db.value("select count(*) from pay.message where status = 'sent'"):
        raise SystemExit("not every message was delivered once")
    print(f"outbox: {messages:,} messages in {spent.seconds:.2f} s, {messages / spent.seconds:,.0f} a second;", end=" ")
    print(f"{spent.cpu_seconds:.2f} s of CPU in the worker and the server")
    db.drop()


if __name__ == "__main__":
    with Server("fsync=on", "max_wal_size=4GB") as running:
        deliver(running, int(sys.argv[1]))
