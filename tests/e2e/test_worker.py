"""The worker's frame: its config, leases, stopping, and the jobs screen's actions."""

import re
import signal
import threading
import time
from contextlib import closing

import pytest

from support import program
from support.bank import at, bank, bank_template  # noqa: F401
from support.books import day, line
from support.pooler import Pooler
from support.postgres import Database
from support.stores import SECRET, web
from support.worker import PATIENCE, Worker, config_file, once, wait_until

JOB = "statements:bank"
GOOD = "[statements bank]\nurl = https://bank.invalid/{date}\n"


def check(config):
    with config_file(config) as file:
        return program.run("worker", "--check", "--config", file.name)


def start(bank, base=None, worker="", db=None, more="", **keys):
    return Worker(db or bank.db, bank.config(base, worker=worker, **keys) + more, "--job", "statements", now=at(11))


def act(bank, verb, user="oncall"):
    return bank.db.run("jobs", verb, JOB, "--reason", "test", "--yes", user=user)


def state(bank):
    return bank.db.value("select (select state from payops.jobs where id = %s)", JOB)


@pytest.mark.parametrize(
    "config, says",
    [
        ("[worker]\nleas = 2s", ":2: [worker] has no key leas. Did you mean lease?"),
        ("[statement bank]", ":1: There is no group [statement bank]."),
        ("[worker]\nlease = 30", ":2: [worker] lease: Write a whole number with its unit, from 1s to 1h."),
        ("[worker]\nlease = 99999999999999999999d", "from 1s to 1h"),
        ("[worker]\nlisten = no", "Choose from: false, true."),
        ("[worker]\npoll = 1s\npoll = 2s", ":3: [worker] poll: It stands twice."),
        ("[worker]\n[worker]", ":2: [worker] stands twice."),
        ("lease = 2s", "needs a [group]"),
        (f"[worker]\n{SECRET}", ":2: Write [group]"),
        ("[statements bank]", "url: It is missing."),
        (GOOD + "token =", "token: Give it a value"),
        (GOOD + "at = T+0 12:00", "Write it as T+1 12:00"),
        (GOOD + "since = 2024-02-30", "Write a day"),
        (GOOD + "token_file = absent", "no such file"),
        (GOOD + f"header = {SECRET}", "Name: value"),
        (GOOD + "parts = a, b", "go together"),
        (GOOD + "s3_region = r\nuser = u", "password: It is missing."),
        (GOOD.replace("https", "http"), "Use https://"),
        (GOOD.replace("https", "ftp"), "Begin it with sftp://"),
        (GOOD.replace("https", "sftp") + f"user = u\npassword = {SECRET}", "known_hosts: It is missing."),
        (GOOD.replace("//", f"//u:{SECRET}@"), "keys user and password"),
        (GOOD.replace("/{", ".{"), "only in the path or the query"),
        (GOOD.replace("{date}", "{day}"), "Only these can stand in it: {date}"),
        (GOOD.replace("{date}", "{date"), "Only these can stand in it"),
        (GOOD.replace("{date}", "today"), "must name the day"),
    ],
)
def test_a_bad_config_is_refused_without_quoting_a_value(config, says):
    done = check(config)
    assert done.returncode == 1 and says in done.stderr
    assert SECRET not in done.stderr and "bank.invalid" not in done.stderr


def test_secrets_in_a_file_that_everyone_can_read_are_refused(tmp_path):
    path = tmp_path / "worker.conf"
    (tmp_path / "token").write_text(SECRET + "\n")
    for key, status in (f"token = {SECRET}", 1), ("token_file = token", 0):
        path.write_text(GOOD + key)
        path.chmod(0o644)
        done = program.run("worker", "--check", "--config", path)
        assert (done.returncode, "chmod o=" in done.stderr) == (status, bool(status))


def test_the_shipped_config_is_valid_as_it_is_and_with_its_examples(tmp_path):
    shipped = (program.ROOT / "deploy/worker.conf").read_text()
    assert "rechecks" in check(shipped).stdout.split()
    (tmp_path / "secret").write_text(SECRET)
    groups = re.findall(r"^# (\[(?:statements|bills|balances)\b.*\n(?:#.*\n)*)", shipped, re.M)
    examples = "\n".join(re.findall(r"^(?:# )?(\[.*|\w+ = .*)", "".join(groups), re.M))
    done = check(re.sub(r"/etc/payops/\S+", str(tmp_path / "secret"), examples))
    assert "statements:unionpay" in done.stdout.split(), done.stderr


def test_only_a_login_that_is_just_a_worker_may_work(bank):
    assert "role payops_worker" in once(bank.db, "", user="ops").stderr
    assert "holds a person's role" in once(bank.db, "", user="postgres").stderr
    assert once(bank.db, "", "--job", "nothing").returncode == 2
    assert bank.db.list("jobs") == []


@pytest.mark.unpooled("it polls once a minute, and so needs LISTEN")
def test_oncall_pauses_resumes_and_runs_a_job_and_that_is_audited(bank):
    with web(bank.folder) as server, start(bank, server.url, "poll = 1m\nlease = 1h") as worker:
        worker.wait_for("not there yet")
        assert "payops_oncall" in act(bank, "pause", "ops").stderr
        assert "config first" in act(bank, "remove").stderr
        assert act(bank, "run").returncode == 0
        worker.wait_for("not there yet", 2)
        assert act(bank, "pause").returncode == 0 and "is paused" in act(bank, "run").stderr
        bank.publish(10, line("P1"))
        assert bank.work(server.url) == "" and len(server.requests) == 2 and state(bank) == "paused"
        assert act(bank, "resume").returncode == 0
        worker.wait_for("loaded")
    done = bank.db.sql("select action from payops.audit where ref = %s and outcome = 'done' order by id", JOB)
    assert done == [("run",), ("pause",), ("resume",)]


def test_a_wake_waits_for_nobody_and_is_not_lost_to_a_run_that_began_before_its_commit(bank):
    polling = "poll = 20ms\nlisten = false"
    with start(bank, worker=polling) as worker, closing(bank.db.connect(autocommit=False)) as slow:
        worker.wait_for("not there yet")
        slow.cursor().execute("select payops.wake_job('statements')")
        bank.db.sql("set lock_timeout = '10s'; select payops.wake_job(%s)", JOB)
        worker.wait_for("not there yet", 2)
        bank.publish(10, line("P1"))
        slow.commit()
        worker.wait_for("loaded")


def test_a_slow_endpoint_delays_no_other_and_is_cut_off_after_the_grace(bank):
    bank.db.sql("select payops.add_channel('a_slow', 'csv', 'Asia/Shanghai', null, 1)", user="admin")
    with web(bank.folder, lambda h: h.server.closing.wait()) as slow:
        more = f"[statements a_slow]\nurl = {slow.url}/{{date}}"
        with start(bank, worker="grace = 50ms", more=more, retry="100ms") as worker:
            wait_until(lambda: slow.requests)
            bank.publish(10, line("P1"))
            worker.wait_for("loaded").stop()
            assert "statements:a_slow: cut off" in worker.log()
    assert bank.db.sql("select state, failures from payops.jobs") == [("idle", 0)] * 2
    assert bank.db.sql("select state from payops.workers") == [("stopped",)]


def test_sigterm_lets_the_run_in_hand_finish(bank):
    bank.publish(10, line("P1"))
    go = threading.Event()
    with web(bank.folder, lambda h: not go.wait(PATIENCE)) as server, start(bank, server.url, "grace = 1m") as worker:
        wait_until(lambda: server.requests)
        worker.process.send_signal(signal.SIGTERM)
        go.set()
        assert worker.process.wait(PATIENCE) == 0
    assert bank.loaded() == [(10, 1, True)]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("moment", ["fetching", "committing"])
def test_a_second_worker_takes_over_and_nothing_is_lost_or_repeated(bank, blow, moment):
    for number in 8, 9, 10:
        bank.publish(number, line(f"P{number}"))
    go, options = threading.Event(), {"worker": "lease = 2s\npoll = 50ms", "since": day(8), "retry": "100ms"}
    waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
    with closing(bank.db.connect(autocommit=False)) as gate, web(bank.folder) as server:
        if moment == "fetching":
            server.answer = lambda h: day(9) in h.path and not go.wait(PATIENCE)
        else:
            gate.cursor().execute("select from payops.audit_head for update")
        with start(bank, server.url, **options) as first:
            wait_until(lambda: len(server.requests) >= 2 if moment == "fetching" else bank.db.value(waiting))
            with start(bank, server.url, **options):
                wait_until(lambda: bank.db.value("select count(*) from payops.workers") == 2)
                turn = bank.db.value("select turn from payops.job")
                first.process.send_signal(blow)
                go.set()
                gate.rollback()
                wait_until(lambda: bank.db.value("select turn from payops.job") > turn)
                first.process.send_signal(signal.SIGCONT)
                wait_until(lambda: len(bank.loaded()) == 3 and state(bank) == "idle")
            if blow == signal.SIGKILL:
                first.kill()
    stored = bank.books.stored()
    assert (stored["delivery"], stored["error"], stored["ticket"]) == (3, 3, 3)
    assert [file.name[:10] for file in bank.archived()] == [day(8), day(9), day(10)]


def test_a_job_runs_in_one_worker_at_a_time(bank):
    with web(bank.folder, lambda h: h.server.closing.wait()) as server, start(bank, server.url, "grace = 1ms"):
        wait_until(lambda: server.requests)
        assert bank.work(server.url) == "" and len(server.requests) == 1 and state(bank) == "running"


def test_it_gives_up_its_runs_when_the_server_is_away_and_goes_on_when_it_is_back(bank, server):
    with web(bank.folder, lambda h: h.server.closing.wait()) as slow, start(bank, slow.url, "lease = 1s") as worker:
        wait_until(lambda: slow.requests)
        server.stop()
        try:
            worker.wait_for("no heartbeat").wait_for("cut off")
            bank.publish(10, line("P1"))
            slow.answer = lambda h: False
        finally:
            server.start()
        worker.wait_for("the heartbeat is back").wait_for("loaded")


def test_a_job_whose_outcome_cannot_be_stored_does_not_spin(bank):
    bank.db.sql("revoke execute on function payops.finish_job from payops_worker")
    began = time.monotonic()
    with start(bank, retry="100ms") as worker:
        worker.wait_for("not there yet", 2)
        assert time.monotonic() - began >= 1


def test_it_exits_when_the_schema_is_upgraded_under_it(bank):
    with start(bank, worker="poll = 20ms") as worker:
        bank.db.sql("update payops.installation set version = version + 1")
        assert worker.process.wait(PATIENCE) == 1 and "Upgrade payops" in worker.log()


@pytest.fixture
def pooled(bank):
    """The bank's database behind PgBouncer, which hands out a session for each transaction."""
    with Pooler(bank.db.server, ignore_startup_parameters="options") as pooler:
        yield Database(pooler, bank.db.name)


@pytest.mark.unpooled("it has its own")
def test_it_works_and_wakes_behind_transaction_pooling(bank, pooled):
    bank.db.sql(f"alter database {bank.db.name} set payops_test.now = '{at(11)}'")
    with start(bank, worker="poll = 100ms", db=pooled) as worker:
        worker.wait_for("not there yet")
        bank.publish(10, line("P1"))
        assert act(bank, "run").returncode == 0
        worker.wait_for("loaded")
    assert bank.loaded() == [(10, 1, True)]
