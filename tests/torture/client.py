"""A client that may be killed at any moment, and that keeps its own record of what it was told.

Its journal has one line for each operation: the request, a tab, and then the reply. A request is written before it is
sent, so that the client's successor finds one without a reply and sends it again under the same id, as a service would.
"""

import json
import os
import random
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg2

from support import program
from torture.world import World

REFUSAL = "PY001"

# The connection is cut after the request has left, or the reply arrives and is ignored.
CUT, IGNORED = "cut", "ignored"

# These answer from the present state, so a repeat may rightly differ.
UNSTABLE = {"pay.tcc_try", "pay.take_messages", "reconcile"}

# The one answer that must never be repeated.
SEND = {"result": "send"}


def text(value: object) -> str:
    return json.dumps(value, default=str, separators=(",", ":"))


class Client:
    def __init__(self, world: World, login: str, journal: Path, seed: str, loss: float, counted: Callable[[], None]):
        self.world, self.login, self.loss, self.counted = world, login, loss, counted
        self.random = random.Random(seed)
        self.journal = os.open(journal, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self.connection: Any = None

    def cursor(self) -> Any:
        """Waits out a crash."""
        while self.connection is None or self.connection.closed:
            try:
                self.connection = self.world.database.connect(self.login)
            except psycopg2.OperationalError:
                time.sleep(0.05)
        return self.connection.cursor()

    def gone(self, error: psycopg2.Error) -> bool:
        if error.pgcode is None or error.pgcode.startswith(("57P", "08")):
            self.connection.close()
        return bool(self.connection.closed)

    def reading(self, work: Callable[[Any], Any]) -> Any:
        """For what changes nothing. Any error but a lost server ends the client, and so fails the run."""
        while True:
            try:
                return work(self.cursor())
            except psycopg2.Error as error:
                if not self.gone(error):
                    raise

    def read(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.reading(lambda cursor: (cursor.execute(sql, values), cursor.fetchall())[1])

    def call(self, function: str, *args: object) -> Any:
        """Calls a function whose first argument is a request id. The argument ... stands for that id too.

        Returns its result, or None if it refused.
        """
        request = str(uuid.UUID(int=self.random.getrandbits(128)))
        intent = {"id": request, "op": function, "args": [request if arg is ... else arg for arg in args]}
        os.write(self.journal, f"{text(intent)}\t".encode())
        return self.settle(intent, resent=[]).get("result")

    def recover(self) -> None:
        """Finishes what a killed predecessor was in the middle of."""
        size = os.fstat(self.journal).st_size
        tail = os.pread(self.journal, 1 << 20, max(0, size - (1 << 20))).rpartition(b"\n")[2]
        intent, tab, _ = tail.partition(b"\t")
        os.ftruncate(self.journal, size - len(tail) + (len(intent) + 1 if tab else 0))
        if tab:
            self.settle(json.loads(intent), resent=["killed"])

    def settle(self, intent: dict[str, Any], resent: list[str]) -> dict[str, Any]:
        luck = self.random.random()
        mishap = CUT if luck < self.loss / 20 else IGNORED if luck < self.loss else None
        first = self.attempt(intent, cut=mishap == CUT) if mishap else None
        resent += [mishap] if mishap else []
        while (reply := self.attempt(intent)) is None:
            resent.append("crash")
        if first == SEND:
            reply = first if reply == {"result": "already_sent"} else {"error": f"told to send, then {text(reply)}"}
        elif first and ("error" in first or ("result" in first and first != reply and intent["op"] not in UNSTABLE)):
            reply = {"error": f"first {text(first)}, then {text(reply)}"}
        if "error" in reply:
            # At once, as the run may not live to read the journals.
            print(f"{self.login}: {text(intent)}: {reply['error']}", file=sys.stderr, flush=True)
        os.write(self.journal, f"{text(reply | ({'resent': resent} if resent else {}))}\n".encode())
        self.counted()
        return reply

    def attempt(self, intent: dict[str, Any], cut: bool = False) -> dict[str, Any] | None:
        """None if no reply came."""
        if intent["op"] == "reconcile":
            return self.reconcile(*intent["args"])
        cursor = self.cursor()
        try:
            if cut:
                with socket.socket(fileno=os.dup(self.connection.fileno())) as line, suppress(OSError):
                    line.shutdown(socket.SHUT_RD)
            return {"result": self.send(cursor, intent["op"], intent["id"], intent["args"])}
        except psycopg2.Error as error:
            if self.gone(error):
                return None
            if error.pgcode == REFUSAL:
                return {"refused": json.loads(error.diag.message_detail)["code"]}
            return {"error": f"{error.pgcode} {error.pgerror}"}

    @staticmethod
    def send(cursor: Any, function: str, request: str, args: list[Any]) -> Any:
        cursor.callproc(function, (request, *args))
        if function == "pay.take_messages":
            return [row[0] for row in cursor.fetchall()]
        if function != "payops.act":
            return cursor.fetchone()[0]
        while cursor.fetchone()[0]:
            cursor.callproc("payops.resume", (request,))
        cursor.execute("select id, outcome from payops.outcomes(%s)", (request,))
        return dict(cursor.fetchall())

    def act(self, screen: str, action: str, ids: list[str], **fields: str) -> None:
        """Previews, dawdles a little, and then acts whatever the preview said."""
        args = text(fields | {"reason": "torture"})
        records = self.read("select payops.preview(%s, %s, %s, %s)", screen, action, ids, args)[0][0]["records"]
        time.sleep(self.random.choice((0, 0, 0.002, 0.02)))
        self.call("payops.act", screen, action, [r["id"] for r in records], [r["expected"] or "" for r in records], args)

    def reconcile(self, channel: str, day: str, path: str) -> dict[str, Any] | None:
        """A failure counts as a lost reply only if the server did go away meanwhile."""
        backend = self.read("select pg_backend_pid()")
        command = [program.PAYOPS, "reconcile", "--channel", channel, "--date", day, path]
        done = subprocess.run(command, env=self.world.database.env(self.login), capture_output=True, text=True)
        if done.returncode == 0:
            return {"result": True}
        time.sleep(0.5)
        if done.returncode == 1 and "deadlock" not in done.stderr and self.read("select pg_backend_pid()") != backend:
            return None
        return {"error": f"exit {done.returncode}: {done.stderr[-2000:]}"}
