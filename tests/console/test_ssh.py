"""The console as the ForceCommand of a real sshd, on loopback."""

import getpass
import grp
import os
import shlex
from contextlib import ExitStack

import pytest

from support import program, sshd
from support.terminal import Terminal
from support.waiting import wait_until


def ptys_belong_to_tty():
    with ExitStack() as stack:
        _, slave = (stack.enter_context(open(end, "rb")) for end in os.openpty())
        return os.fstat(slave.fileno()).st_gid == grp.getgrnam("tty").gr_gid


@pytest.fixture
def ssh_arguments(shop, tmp_path_factory):
    if os.geteuid() != 0 and not ptys_belong_to_tty():
        pytest.skip("only root's sshd can give a pty to the group tty, and /dev/pts here does not")
    folder = tmp_path_factory.mktemp("ssh")
    variables = [f"{name}={value}" for name, value in shop.db.env("ops").items() if name.startswith(("PG", "ASAN", "G_"))]
    command = shlex.join(["env", *variables, str(program.PAYOPS), "--files", str(shop.files)])
    with sshd.serving(folder, f"ForceCommand exec {command}") as port:
        yield ["-F", "none", "-t", "-p", port, "-i", folder / "client", "-o", f"UserKnownHostsFile={folder}/host.known",
               "-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", f"{getpass.getuser()}@127.0.0.1"]  # fmt: skip


def test_over_ssh_it_is_the_console_and_ends_with_the_link(shop, ssh_arguments):
    with Terminal(*ssh_arguments, "echo a shell", env=program.environment(), command="ssh") as t:
        t.wait_for("ops@").go("1001", "王小明", "Story").resize(120, 30)
        t.wait_until(lambda: len(t.lines()[1]) > 100, "the new size did not arrive")
        assert "a shell" not in t.text()
        wait_until(shop.db.sessions)
        t.process.kill()
        t.process.wait()
    wait_until(lambda: not shop.db.sessions(), "the sessions to end with the link")
