"""PgBouncer in transaction mode before a test's server. PAYOPS_POOLER=1 sends every run of payops through one."""

import atexit
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support import program

PGBOUNCER = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
MISSING = "no PgBouncer; `scripts/packages pooler` installs it"
IS_ON = bool(os.environ.get("PAYOPS_POOLER"))

RUNNING = {}


class Pooler:
    """Use it in a `with`, and point PGHOST at `folder`. `settings` are PgBouncer's."""

    def __init__(self, server, **settings):
        if not PGBOUNCER:
            (pytest.fail if IS_ON else pytest.skip)(MISSING)
        self.folder = Path(tempfile.mkdtemp(prefix="payops-pool-"))
        account = "postgres" if os.geteuid() == 0 else None
        if account:
            shutil.chown(self.folder, account)
        settings = {
            "unix_socket_dir": self.folder, "listen_port": 5432, "pool_mode": "transaction", "server_round_robin": 1,
            "auth_type": "trust", "auth_file": self.folder / "users", "auth_user": "postgres", "max_client_conn": 500,
            "server_login_retry": 0.2, "log_connections": 0, "log_disconnections": 0, "logfile": self.folder / "log",
        } | settings  # fmt: skip
        (self.folder / "users").write_text('"postgres" ""\n')
        # It starts in the server's folder, as its user may not pass the folders above a demo's.
        lines = ["[databases]", "* = host=/proc/self/cwd port=5432", "[pgbouncer]"]
        (self.folder / "ini").write_text("\n".join(lines + [f"{key} = {value}" for key, value in settings.items()]))
        self.process = subprocess.Popen([PGBOUNCER, "-q", self.folder / "ini"], user=account, cwd=server.folder)
        while "process up" not in self.log():
            assert self.process.poll() is None, self.log()
            time.sleep(0.005)

    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


def variables(server):
    """Each transaction gets a new session, so whatever relied on an earlier one's fails every time, not by chance."""
    key = str(server.folder)
    if key not in RUNNING:
        RUNNING[key] = Pooler(server, server_lifetime=0)
    return {"PGHOST": str(RUNNING[key].folder), "UNPOOLED_HOST": key}


@atexit.register
def stop_all():
    while RUNNING:
        RUNNING.popitem()[1].__exit__()


def unpooled_programs():
    """The server's programs, of which the clients go past the pooler: the tests' own scripts need their sessions."""
    folder = Path(tempfile.mkdtemp(prefix="payops-programs-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    for path in program.POSTGRES.iterdir():
        if path.name in ("psql", "pg_dump"):
            script = f'#!/bin/sh\nPGHOST=${{UNPOOLED_HOST:-$PGHOST}} exec {shlex.quote(str(path))} "$@"\n'
            (folder / path.name).write_text(script)
            (folder / path.name).chmod(0o755)
        else:
            (folder / path.name).symlink_to(path)
    return folder
