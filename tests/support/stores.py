"""Servers on loopback that keep a folder's files, each with the config keys that reach it."""

import getpass
import hmac
import logging
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from support import sshd
from support.ports import free_port

SECRET = "hunter2-s3cr3t"


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """Self-signed certificates NAME.pem with NAME.key. `other` is as good as `server`, but another."""
    folder = tmp_path_factory.mktemp("keys")
    for name, subject in ("server", "IP:127.0.0.1"), ("other", "IP:127.0.0.1"), ("misnamed", "DNS:bank.invalid"):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split()
        request += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={subject}"]
        request += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(request, cwd=folder, check=True, capture_output=True)
    return folder


class Handler(BaseHTTPRequestHandler):
    """Serves `server.folder`, unless `server.answer(handler)` answers first and returns true."""

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)
        return True

    def do_GET(self):
        self.server.requests.append(self.path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        with suppress(OSError):
            if self.server.answer(self):
                return
            if self.command == "PUT":
                path.write_bytes(self.body)
                self.reply(200)
            else:
                self.reply(200, path.read_bytes()) if path.is_file() else self.reply(404)

    do_PUT = do_GET


@contextmanager
def web(folder, answer=lambda handler: False, certificate=None, client=None):
    with ThreadingHTTPServer(("127.0.0.1", free_port()), Handler) as server:
        server.folder, server.answer, server.requests, server.closing = folder, answer, [], threading.Event()
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(f"{certificate}.pem", f"{certificate}.key")
            if client:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(client)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def https(folder, keys, certificate="server"):
    def guard(handler):
        return handler.headers["Authorization"] != f"Bearer {SECRET}" and handler.reply(401, SECRET.encode())

    with web(folder, guard, keys / certificate) as server:
        yield server.url, {"ca_file": keys / f"{certificate}.pem", "token": SECRET}


@contextmanager
def s3(folder, keys, certificate="server"):
    """The signature that it expects is worked out by botocore, Amazon's own library."""
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    def guard(handler):
        fields = dict(re.findall(r"(\w+)=([^,]+)", handler.headers["Authorization"]))
        signed = {name: handler.headers[name] for name in fields["SignedHeaders"].split(";")}
        request = AWSRequest(handler.command, server.url + handler.path, headers=signed)
        request.context["timestamp"] = signed["x-amz-date"]
        signer = S3SigV4Auth(Credentials("AKID", SECRET), "s3", "eu-west-1")
        wanted = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        fits = fields["Credential"] == signer.scope(request) and {"host", "x-amz-content-sha256"} <= set(signed)
        return not (fits and hmac.compare_digest(wanted, fields["Signature"])) and handler.reply(403)

    with web(folder, guard, keys / certificate) as server:
        login = {"s3_region": "eu-west-1", "user": "AKID", "password": SECRET}
        yield server.url, login | {"ca_file": keys / f"{certificate}.pem"}


@contextmanager
def ftpes(folder, keys, certificate="server", implicit=False):
    """Without a certificate it offers no TLS. `implicit` is TLS from the first byte."""
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler, TLS_DTPHandler, TLS_FTPHandler
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

    class Data(TLS_DTPHandler):
        def readable(self):
            # pyftpdlib 1.5 hangs up on a client that shakes hands before it names the file.
            return self._ssl_accepting or super().readable()

    class Session(TLS_FTPHandler if certificate else FTPHandler):
        authorizer, auth_failed_timeout, dtp_handler = DummyAuthorizer(), 0.001, Data
        certfile, keyfile = f"{keys}/{certificate}.pem", f"{keys}/{certificate}.key"
        tls_control_required = tls_data_required = True

        def handle(self):
            self.secure_connection(self.ssl_context) if implicit else super().handle()

        def handle_ssl_established(self):
            if implicit:
                super().handle()

    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    Session.authorizer.add_user("shop", SECRET, str(folder), perm="elrwdf")
    server, closing = FTPServer(("127.0.0.1", 0), Session, ioloop=IOLoop()), threading.Event()

    def serve():
        while not closing.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        login = {"user": "shop", "password": SECRET, "ca_file": keys / f"{certificate or 'server'}.pem"}
        yield f"{'ftps' if implicit else 'ftpes'}://127.0.0.1:{server.address[1]}", login
    finally:
        closing.set()
        thread.join()


def ftps(folder, keys, certificate="server"):
    return ftpes(folder, keys, certificate, implicit=True)


@contextmanager
def sftp(folder, keys):
    with sshd.serving(keys, "Subsystem sftp internal-sftp", "ForceCommand internal-sftp") as port:
        login = {"user": getpass.getuser(), "identity": keys / "client", "known_hosts": keys / "host.known"}
        yield f"sftp://127.0.0.1:{port}{folder}", login


@contextmanager
def local(folder, keys):
    yield f"file://{folder}", {}
