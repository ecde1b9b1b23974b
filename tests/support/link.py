"""A relay between payops and a test's own server, which can be slow, stall, or break at a chosen moment."""

import queue
import shutil
import socket
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

SOCKET = ".s.PGSQL.5432"


class Link:
    """Use it in a `with`, and point PGHOST at `folder`, or with `on_loopback` PGPORT at `port`.

    `delay` is added to each direction, in seconds.
    """

    def __init__(self, database, delay=0.0, on_loopback=False):
        self.target = Path(database.server.folder) / SOCKET
        self.folder = tempfile.mkdtemp(prefix="payops-link-")
        self.delay = delay
        self.flowing = threading.Event()
        self.flowing.set()
        self.is_down = False
        self.loses_reply_to = None  # the next request that holds these bytes is delivered, and its connection cut
        self.withholds_replies = False
        self.requests = []
        self.sockets = []
        self.before_request = lambda data: None  # is called before each is passed on
        self.listener = socket.socket(socket.AF_INET if on_loopback else socket.AF_UNIX)
        self.listener.bind(("127.0.0.1", 0) if on_loopback else f"{self.folder}/{SOCKET}")
        self.port = self.listener.getsockname()[1] if on_loopback else 5432
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.sockets.append(self.listener)
        self.go_down()
        self.flowing.set()
        shutil.rmtree(self.folder)

    def go_down(self):
        self.is_down = True
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket(socket.AF_UNIX)
                if self.is_down or server.connect_ex(str(self.target)):
                    client.close()
                    server.close()
                    continue
                if client.family == socket.AF_INET:
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.sockets += [client, server]
                for source, sink in ((client, server), (server, client)):
                    passing = queue.SimpleQueue()
                    threading.Thread(target=self.receive, args=(source, passing, source is client), daemon=True).start()
                    threading.Thread(target=self.deliver, args=(sink, passing), daemon=True).start()

    def receive(self, source, passing, is_request):
        with suppress(OSError):
            while data := source.recv(65536):
                if is_request:
                    self.requests.append(data)
                    self.before_request(data)
                    if self.loses_reply_to and self.loses_reply_to in data:
                        self.loses_reply_to = None
                        source.shutdown(socket.SHUT_RDWR)
                elif self.withholds_replies:
                    continue
                passing.put((time.monotonic() + self.delay, data))
        passing.put((0, b""))

    def deliver(self, sink, passing):
        with suppress(OSError):
            for due, data in iter(passing.get, (0, b"")):
                time.sleep(max(due - time.monotonic(), 0))
                self.flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
