"""A source to raise alerts on, and the servers that hear of them, all on loopback."""

import json
import re
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.postgres import TEST_CLOCK
from support.worker import wait_until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def needs(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"no {name}; `scripts/packages monitoring` installs it")


@pytest.fixture(scope="session")
def monitored_template(server, bare_template):
    db = server.create(bare_template)
    db.sql(Path(__file__).with_name("monitored.sql").read_text(), user="installer")
    db.payops("db", "init", "--no-core", user="installer")
    db.sql(TEST_CLOCK)
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", "--currency", "CNY", user="admin")
    configure(db, alert_clear_after="0 seconds", alert_worker_silence="9999 weeks")
    return db


@pytest.fixture
def monitored(copy_of, monitored_template):
    """Its alerts resolve at the first pass that finds them gone, and no worker is missed."""
    return copy_of(monitored_template)


def configure(db, **settings):
    for name, value in settings.items():
        assert db.sql("update payops.setting set value = %s where name = %s returning 1", str(value), name)


def add_orders(db, status, count, channel="bank", ago="0"):
    db.sql(
        """insert into payops_source.orders (status, channel, created_at)
           select %s, %s, now() - %s::interval from generate_series(1, %s)""",
        status, channel, ago, count,
    )  # fmt: skip


def check(db, later="0"):
    """Makes a pass, `later` from now, and returns the active alerts as {(kind, subject): summary}."""
    faults = db.value(
        """select set_config('payops_test.now', (now() + %s::interval)::text, true);
           select faults from payops.check_alerts()""",
        later, user="worker",
    )  # fmt: skip
    assert faults is None
    rows = db.sql("select kind, subject, pay_base.render(summary) from payops.alerts where active")
    return {(kind, subject): summary for kind, subject, summary in rows}


def acknowledge(db, alert, user="oncall"):
    return db.run("alerts", "acknowledge", alert, "--reason", "on it", "--yes", user=user)


def samples(text):
    """An exposition as {(name, label=value, …): number}, with the labels in order of name and still escaped."""
    found = {}
    for line in text.split("\n")[:-1]:
        if not line.startswith("#"):
            name, labels, value = re.fullmatch(r"payops_(\w+)(\{.*\})? (\S+)", line).groups()
            pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels or "")
            key = (name, *sorted(f"{label}={said}" for label, said in pairs))
            assert key not in found
            found[key] = float(value)
    return found


def get(port, path):
    """None while nothing answers well."""
    try:
        with DIRECT.open(f"http://127.0.0.1:{port}{path}", timeout=30) as answer:
            return answer.read().decode()
    except OSError:
        return None


def get_json(port, path):
    return json.loads(get(port, path))


@contextmanager
def serving(name, folder, port, config, *flags):
    """Runs Prometheus or Alertmanager until the block ends."""
    (folder / "config.yml").write_text(json.dumps(config))
    command = [name, f"--config.file={folder}/config.yml", f"--web.listen-address=127.0.0.1:{port}", *flags]
    with open(folder / "log", "wb") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            wait_until(lambda: process.poll() is not None or get(port, "/-/ready"), (folder / "log").read_text)
            assert process.poll() is None, (folder / "log").read_text()
            yield
        finally:
            process.kill()
