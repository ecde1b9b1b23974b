"""`make install` and `make deb`, on the program that is already built, from a tree that has no git."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import program

USER = "nobody" if os.geteuid() == 0 else None


@pytest.fixture(scope="module")
def tree():
    with tempfile.TemporaryDirectory(prefix="payops tree ") as name:
        folder = Path(name)
        for part in "mk", "scripts", "packaging", "deploy", "docs":
            shutil.copytree(program.ROOT / part, folder / part)
        for part in "Makefile", "README.md", "CHANGELOG.md", program.PLAIN_PAYOPS:
            shutil.copy(program.ROOT / part, folder)
        for path in [folder, *folder.rglob("*")] if USER else []:
            shutil.chown(path, USER)
        yield folder


def make(tree, *words, check=True):
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tree)}
    done = subprocess.run(["make", "-s", "PROGRAM=payops", *words], cwd=tree, env=env, user=USER, umask=0o077,
                          capture_output=True, text=True)  # fmt: skip
    assert not check or done.returncode == 0, done.stderr
    return done


def output(*command):
    return subprocess.check_output(command, text=True, env=program.environment())


def files(folder):
    return {str(path.relative_to(folder)): path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.is_file()}


def test_install_and_uninstall_with_odd_names(tree):
    stage, prefix = tree / "the stage's", "/opt/pay & ops 100%"
    places = f"DESTDIR={stage}", f"PREFIX={prefix}"
    root = stage / prefix[1:]
    for _ in range(2):
        make(tree, "install", *places)

    found = files(root)
    assert len(files(stage)) == len(found) and found.pop("bin/payops") == 0o755 and set(found.values()) == {0o644}
    assert {path.stat().st_mode & 0o777 for path in stage.rglob("*") if path.is_dir()} == {0o755}
    assert found.keys() >= {
        "share/man/man1/payops.1", "share/bash-completion/completions/payops", "share/zsh/site-functions/_payops",
        "share/doc/payops/README.md", "share/doc/payops/docs/install.md", "share/doc/payops/examples/worker.conf",
    }  # fmt: skip
    assert output(root / "bin/payops", "--version") == program.output("--version")
    assert (root / "share/man/man1/payops.1").read_text() == program.output("--man")
    unit = (root / "lib/systemd/system/payops-worker.service").read_text()
    assert 'ExecStart="/opt/pay & ops 100%%/bin/payops" worker' in unit

    (root / "bin/another").touch()
    make(tree, "uninstall", *places)
    assert list(files(root)) == ["bin/another"]


@pytest.mark.parametrize("prefix", ["~/.local", "", "/it's"])
def test_a_prefix_that_cannot_work_is_refused(tree, prefix):
    done = make(tree, "install", f"PREFIX={prefix}", f"DESTDIR={tree}/refused/", check=False)
    assert done.returncode != 0 and "PREFIX" in done.stderr and not (tree / "refused").exists()


def test_the_package(tree):
    package = make(tree, "deb").stdout.strip()
    field = lambda name: output("dpkg-deb", "-f", package, name).strip()  # noqa: E731
    assert field("Version") == program.output("--version").split()[1]
    assert {"libc6", "libpq5", "libcsv3", "tzdata"} <= {each.split()[0] for each in field("Depends").split(",")}
    assert "postgresql" in field("Recommends") and "postgresql" not in field("Depends")
    assert {line.split()[1] for line in output("dpkg-deb", "-c", package).splitlines()} == {"root/root"}

    root = tree / "unpacked"
    output("dpkg-deb", "-R", package, root)
    assert files(root).keys() >= {
        "usr/share/man/man1/payops.1.gz", "usr/share/zsh/vendor-completions/_payops", "usr/share/doc/payops/copyright",
        "usr/share/doc/payops/docs/install.md", "usr/share/doc/payops/examples/worker.conf",
    }  # fmt: skip
    (unit,) = root.rglob("payops-worker.service")
    assert 'ExecStart="/usr/bin/payops" worker' in unit.read_text() and not (root / "etc").exists()
    assert "stop payops-worker" in (root / "DEBIAN/prerm").read_text()
    assert output("zcat", root / "usr/share/doc/payops/changelog.gz").startswith("payops (")
    assert "deb-systemd-invoke" not in (root / "DEBIAN/postinst").read_text()
    assert output(root / "usr/bin/payops", "--version") == program.output("--version")
