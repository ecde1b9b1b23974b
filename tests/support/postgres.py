"""A throw-away PostgreSQL on a private socket, and a database in it as the tests use one."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2

from support import pooler, program

PROGRAMS = pooler.unpooled_programs() if pooler.IS_ON else program.POSTGRES

# `installer` owns each database and is no superuser; `stranger` has no role of ours.
LOGINS = {
    "viewer": "payops_viewer", "ops": "payops_operator", "oncall": "payops_oncall", "finance": "payops_approver",
    "finance2": "payops_approver", "admin": "payops_admin", "worker": "payops_worker", "app": "pay_app",
    "stranger": None,
}  # fmt: skip

# Lets a session say what time it is, with: set payops_test.now = '…'
TEST_CLOCK = """
    create or replace function pay_base.now() returns timestamptz language sql stable parallel safe
    return coalesce(nullif(current_setting('payops_test.now', true), '')::timestamptz, now())
"""
if pooler.IS_ON:
    # A pooler passes on no such setting, but it does the application's name.
    BY_NAME = "substring(current_setting('application_name'), '^now=(.*)')::timestamptz"
    TEST_CLOCK = TEST_CLOCK.replace(", now())", f", {BY_NAME}, now())")


class Server:
    """Use it in a `with`. `settings` are the server's, as in "fsync=on"."""

    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="payops-test-"))
        self.settings = ("fsync=off", "timezone=Pacific/Honolulu", "max_connections=200", *settings)
        self.account = "postgres" if os.geteuid() == 0 else None
        self.count = 0
        if self.account:
            shutil.chown(self.folder, self.account)

    def __enter__(self):
        self.call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        self.start()
        Database(self, "postgres").sql("create role installer login createrole")
        return self

    def __exit__(self, *_):
        self.call("pg_ctl", "-w", "-m", "immediate", "stop", check=False)
        shutil.rmtree(self.folder)

    def call(self, name, *args, check=True):
        command = [PROGRAMS / name, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.account, cwd=self.folder, stdout=subprocess.DEVNULL, check=check)

    def start(self):
        settings = ("listen_addresses=", f"unix_socket_directories={self.folder}", "port=5432", *self.settings)
        self.call("pg_ctl", "-w", "-l", self.folder / "log", "-o", " ".join(f"-c {s}" for s in settings), "start")

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self.call("pg_ctl", "-w", "-m", mode, "stop")

    def ask_for_passwords(self):
        (self.folder / "data/pg_hba.conf").write_text("local all all scram-sha-256\n")
        self.stop()
        self.start()

    def create(self, template=None):
        """An empty database, or a copy of another."""
        self.count += 1
        name = f"test{self.count}"
        source = template.name if template else "template0"
        Database(self, "postgres").sql(f"create database {name} owner installer template {source} strategy file_copy")
        return Database(self, name)

    def install(self, *flags):
        """A new database after `payops db init FLAGS`, with the test clock. The logins then exist too."""
        database = self.create()
        database.payops("db", "init", *flags, user="installer")
        database.sql(TEST_CLOCK)
        for login, role in LOGINS.items():
            if not database.value("select to_regrole(%s)", login):
                database.sql(f"create role {login} login" + (f" in role {role}" if role else ""))
        return database

    def take_back_roles(self):
        """Roles belong to the server, so one that a test granted would outlast the test's database."""
        admin = Database(self, "postgres")
        granted = admin.sql("""select roleid::regrole::text, member::regrole::text, grantor::regrole::text
            from pg_auth_members join pg_roles r on r.oid = member
            where r.rolname !~ '^(installer|postgres|pay.*)$' and roleid::regrole::text ~ '^pay'""")
        for role, login, grantor in granted:
            if LOGINS.get(login) != role:
                admin.sql(f"revoke {role} from {login} granted by {grantor}")


class Database:
    """`server` needs only a `folder`, where its socket is."""

    def __init__(self, server, name):
        self.server, self.name = server, name

    def drop(self):
        Database(self.server, "postgres").sql(f"drop database {self.name} with (force)")

    def env(self, user="postgres"):
        host = pooler.variables(self.server) if pooler.IS_ON else {"PGHOST": str(self.server.folder)}
        return program.environment(PGDATABASE=self.name, PGUSER=user, **host)

    def connect(self, user="postgres", autocommit=True):
        connection = psycopg2.connect(host=self.server.folder, port=5432, dbname=self.name, user=user)
        connection.set_client_encoding("UTF8")
        connection.autocommit = autocommit
        return connection

    def sql(self, text, *values, user="postgres"):
        """Runs `text` on a connection of its own, and returns the last statement's rows as tuples."""
        with closing(self.connect(user)) as connection, connection.cursor() as cursor:
            cursor.execute(text, values or None)
            return cursor.fetchall() if cursor.description is not None else []

    def value(self, text, *values, user="postgres"):
        return self.sql(text, *values, user=user)[0][0]

    def has_waiter(self):
        """Whether a session of this database waits for a lock."""
        return self.value("""select exists (select from pg_locks join pg_stat_activity using (pid)
            where not granted and datname = current_database() and backend_type = 'client backend')""")

    def sessions(self):
        """How many payops has open."""
        return self.value("""select count(*) from pg_stat_activity
            where application_name = 'payops' and datname = current_database()""")

    def login_with_every_role(self):
        if not self.value("select to_regrole('every_role')"):
            self.sql("create role every_role login")
        self.sql("grant payops_operator, payops_oncall, payops_approver, payops_admin to every_role")
        return "every_role"

    def run(self, *args, user="ops", **options):
        """Runs payops, whatever its exit status."""
        return program.run(*args, env=self.env(user), **options)

    def payops(self, *args, user="ops"):
        """Runs payops, which must succeed, and returns its output."""
        return program.output(*args, env=self.env(user))

    def json(self, *args, user="ops"):
        return json.loads(self.payops(*args, "--format", "json", user=user))

    def list(self, screen, *filters, user="ops"):
        return self.json(screen, "list", *filters, "--limit", "0", user=user)
