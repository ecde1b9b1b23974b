"""Given several hosts, commands, the console and the worker take the primary, and follow it when it moves."""

import socket
import subprocess
from contextlib import closing

import pytest

from support import program
from support.terminal import console
from support.worker import Worker, once, wait_until

YES = ("--reason", "checked", "--yes")


def block(pair, value, *options, **variables):
    """An action that needs no record. Returns the finished process."""
    action = ("blacklist", "add", "--kind", "device", "--value", value, *YES, *options)
    return program.run(*action, env=pair.env("ops") | variables)


def blocked(pair):
    return [row["value"] for row in pair.primary.db.list("blacklist") if row["value"].startswith("test-")]


@pytest.fixture
def silent_port():
    """The kernel accepts connections to it, and nobody ever answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_commands_pass_a_silent_host_and_a_standby_for_the_primary(pair, silent_port, tmp_path):
    pair.hosts = [silent_port, *reversed(pair.hosts)]
    done = block(pair, "test-variables")
    assert (done.returncode, done.stderr) == (0, "")

    ports = pair.hosts[1:]
    (tmp_path / "services").write_text(f"[pay]\nhost=127.0.0.1,127.0.0.1\nport={ports[0]},{ports[1]}\n")
    pair.hosts = [silent_port]
    uri = f"postgresql://127.0.0.1:{ports[0]},127.0.0.1:{ports[1]}/payops"
    assert block(pair, "test-uri", "--db", uri).returncode == 0
    assert block(pair, "test-service", "--db", "service=pay", PGSERVICEFILE=str(tmp_path / "services")).returncode == 0
    assert sorted(blocked(pair)) == ["test-service", "test-uri", "test-variables"]


@pytest.mark.parametrize("wish", ["standby", "prefer-standby"])
def test_a_wish_for_a_standby_is_kept(pair, wish):
    done = pair.run("orders", "list", "--db", f"target_session_attrs={wish}")
    assert done.returncode == 0 and "This is a read-only standby" in done.stderr


def test_without_a_primary_commands_read_and_say_so_and_nothing_acts(pair):
    pair.primary.stop()
    done = pair.run("orders", "list")
    assert done.returncode == 0 and done.stdout and "This is a read-only standby, cut off" in done.stderr
    refused = block(pair, "test-refused")
    assert refused.returncode == 1 and "Changes need the primary" in refused.stderr
    idle = once(pair, "")
    assert idle.returncode == 1 and "Only a standby answers" in idle.stderr
    pair.standby.stop()
    assert "Cannot reach the database" in pair.run("orders", "list").stderr


def test_a_long_query_on_a_host_that_answers_is_waited_for(pair):
    """It outlasts the time after which a silent host is given up."""
    pair.sql("""create view payops_custom.slow as select 'woke' as id from pg_sleep(8);
                grant select on payops_custom.slow to payops_viewer""")
    assert "woke" in pair.payops("slow", "list", "--db", "connect_timeout=2")


def test_a_command_gives_up_on_a_host_that_falls_silent(pair):
    with closing(pair.connect(autocommit=False)) as holder:
        holder.cursor().execute("lock table payops.audit_entry")
        command = [program.PAYOPS, "verify"]
        with subprocess.Popen(command, env=pair.env("ops"), stderr=subprocess.PIPE, text=True) as run:
            wait_until(lambda: pair.sql("select from pg_locks where not granted"))
            pair.primary.link.flowing.clear()
            assert "stopped answering" in run.communicate(timeout=120)[1] and run.returncode == 1


@pytest.mark.parametrize("silently", [False, True], ids=["crash", "silence"])
def test_the_console_and_the_worker_follow_there_and_back(pair, silently):
    def beats_on(node):
        seen = "select max(seen_at) from payops.workers"
        before = node.db.value(seen)
        wait_until(lambda: node.db.value(seen) != before, worker.log)

    def shows_new_row(value):
        pair.primary.db.payops("blacklist", "add", "--kind", "device", "--value", value, *YES)
        t.send("r").wait_for(value).wait_gone("standby")

    config = "[worker]\npoll = 100ms"
    with console(pair, "blacklist", size=(120, 30)) as t, Worker(pair, config, "--job", "sweep") as worker:
        shows_new_row("test-first")
        pair.catch_up()
        pair.fail_over(silently)
        shows_new_row("test-second")
        beats_on(pair.primary)
        worker.wait_for(f"the primary is now 127.0.0.1:{pair.primary.link.port}")

        # The old primary is still the first host, and is now a standby.
        pair.standby.call("pg_ctl", "-w", "-m", "immediate", "stop", check=False)
        pair.standby.follow(pair.primary)
        pair.standby.link.flowing.set()
        assert block(pair, "test-third").returncode == 0 and "test-third" in blocked(pair)
        beats_on(pair.primary)

        pair.catch_up()
        pair.fail_over()
        shows_new_row("test-fourth")
        beats_on(pair.primary)
        listening = "select from pg_stat_activity where usename = 'worker' and query like 'listen%'"
        wait_until(lambda: pair.sql(listening))
