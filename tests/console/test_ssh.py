"""The console as the ForceCommand of a real sshd, on loopback."""

import getpass
import grp
import os
import shlex
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import program
from support.terminal import PATIENCE, Terminal

SSHD = Path("/usr/sbin/sshd")
pytestmark = pytest.mark.skipif(not SSHD.exists(), reason="no sshd; `scripts/packages ssh` installs it")


def ptys_belong_to_tty():
    with ExitStack() as stack:
        _, slave = (stack.enter_context(open(end, "rb")) for end in os.openpty())
        return os.fstat(slave.fileno()).st_gid == grp.getgrnam("tty").gr_gid


@pytest.fixture
def ssh_arguments(shop, tmp_path_factory):
    if os.geteuid() != 0 and not ptys_belong_to_tty():
        pytest.skip("only root's sshd can give a pty to the group tty, and /dev/pts here does not")
    folder = tmp_path_factory.mktemp("ssh")
    for key in "host", "client":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    variables = [f"{name}={value}" for name, value in shop.db.env("ops").items() if name.startswith(("PG", "ASAN", "G_"))]
    command = shlex.join(["env", *variables, str(program.PAYOPS), "--files", str(shop.files)])
    (folder / "config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/client.pub
        PidFile none
        StrictModes no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        DisableForwarding yes
        ForceCommand exec {command}
    """)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd needs it, and the service that makes it never ran
    with subprocess.Popen([SSHD, "-De", "-f", folder / "config"], stderr=subprocess.PIPE, text=True) as server:
        assert any("listening" in line for line in server.stderr)
        yield ["-F", "none", "-t", "-p", port, "-i", folder / "client", "-o", f"UserKnownHostsFile={folder}/known",
               "-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", f"{getpass.getuser()}@127.0.0.1"]  # fmt: skip
        server.terminate()


def test_over_ssh_it_is_the_console_and_ends_with_the_link(shop, ssh_arguments):
    sessions = "select count(*) from pg_stat_activity where application_name = 'payops' and datname = current_database()"
    with Terminal(*ssh_arguments, "echo a shell", env=program.environment(), command="ssh") as t:
        t.wait_for("ops@").go("1001", "王小明", "Story").resize(120, 30)
        t.wait_until(lambda: len(t.lines()[1]) > 100, "the new size did not arrive")
        assert "a shell" not in t.text() and shop.db.value(sessions) > 0
        t.process.kill()
        t.process.wait()
    deadline = time.monotonic() + PATIENCE
    while shop.db.value(sessions):
        assert time.monotonic() < deadline, "a session outlived the link"
        time.sleep(0.1)
