"""A real sshd on loopback, which lets in the user who runs the tests."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.ports import free_port

SSHD = Path("/usr/sbin/sshd")


@contextmanager
def serving(folder, *settings):
    """Yields its port. `folder` gets the keys host, client and stranger, and for each a known_hosts, NAME.known."""
    if not SSHD.exists():
        pytest.skip("no sshd; `scripts/packages ssh` installs it")
    port = free_port()
    for name in "host", "client", "stranger":
        if not (folder / name).exists():
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        (folder / f"{name}.known").write_text(f"[127.0.0.1]:{port} {(folder / f'{name}.pub').read_text()}")
    common = (
        f"ListenAddress 127.0.0.1:{port}", f"HostKey {folder}/host", f"AuthorizedKeysFile {folder}/client.pub",
        "PidFile none", "StrictModes no", "PasswordAuthentication no", "KbdInteractiveAuthentication no",
        "DisableForwarding yes",
    )  # fmt: skip
    (folder / "sshd").write_text("\n".join([*common, *settings, ""]))
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd needs it, and the service that makes it never ran
    with subprocess.Popen([SSHD, "-De", "-f", folder / "sshd"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stderr)
            yield port
        finally:
            server.terminate()
