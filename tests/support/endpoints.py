"""Stand-ins on loopback for a team's gateway and for the receiver of its webhooks."""

import base64
import hmac
import json
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.ports import free_port

SECRET = "whsec_" + base64.b64encode(b"a key that only tests know").decode()


@dataclass
class Call:
    at: float
    port: int
    path: str
    headers: Message
    body: bytes
    method: str

    @property
    def json(self):
        return json.loads(self.body)

    def reply(self, status, **fields):
        """What a sound gateway answers."""
        return {key: self.json[key] for key in ("request_id", "entity", "id")} | {"status": status} | fields

    def is_signed(self, secret=SECRET):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + self.body
        digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
        return "v1," + base64.b64encode(digest).decode() in self.headers["webhook-signature"].split()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        call = Call(time.monotonic(), self.client_address[1], self.path, self.headers, body, self.command)
        self.server.calls.append(call)
        answer = self.server.respond(call)
        if answer is None:
            self.close_connection = True
            return
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """For a `with`. `respond(call)` gives a body, a (status, body), or None to hang up. It may wait for `released`."""

    request_queue_size = 256

    def __init__(self, respond=lambda call: b"", port=None):
        super().__init__(("127.0.0.1", port or free_port()), Handler)
        self.respond, self.calls, self.released = respond, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def hang(self, _):
        self.released.wait()

    def handle_error(self, *_):
        """A worker that gives up or is killed breaks its connections."""

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()
