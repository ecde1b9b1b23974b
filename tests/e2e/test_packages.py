"""scripts/packages, for an ordinary user on a machine that stand-ins for dpkg, apt and sudo make up."""

import shlex
import shutil
import subprocess

import pytest

from support import program

SCRIPT = program.ROOT / "scripts/packages"
TOOLS = "awk cut grep head paste realpath sed sort tail tr".split()


@pytest.fixture
def packages(tmp_path):
    def run(*groups, **stand_ins):
        for tool in TOOLS:
            (tmp_path / tool).symlink_to(shutil.which(tool))
        for name, body in ({"id": "echo 1000"} | stand_ins).items():
            path = tmp_path / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{body}\n")
            path.chmod(0o755)
        return subprocess.run(
            [SCRIPT, *groups], env={"PATH": str(tmp_path)}, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    return run


ONE_REMOVED = "echo installed clang-format; echo config-files clang-tidy; echo installed shellcheck"


def test_with_nothing_missing_it_does_and_says_nothing(packages):
    installed = "for p in clang-format clang-tidy shellcheck; do echo installed $p; done"
    done = packages("lint", dpkg_query=installed, sudo="echo sudo ran")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_it_names_only_what_is_missing_and_asks_sudo(packages):
    done = packages("lint", dpkg_query=ONE_REMOVED, sudo='[ "$1" = -n ] || printf "%s\\n" "$@"')
    assert done.returncode == 0 and done.stderr == "These Debian packages are missing: clang-tidy\n"
    assert done.stdout.splitlines() == [str(SCRIPT), "lint"]


@pytest.mark.parametrize("sudo", [{}, {"sudo": "exit 1"}])
def test_without_the_right_it_prints_the_one_command(packages, sudo):
    done = packages("lint", dpkg_query=ONE_REMOVED, **sudo)
    assert done.returncode == 1 and shlex.split(done.stderr.splitlines()[-1]) == [str(SCRIPT), "lint"]


def test_without_dpkg_it_says_what_is_needed_and_goes_on(packages):
    done = packages("build", "test")
    assert done.returncode == 0 and "libcsv-dev" in done.stderr and "-pgtap" in done.stderr


def test_an_unknown_group_is_wrong_usage(packages):
    done = packages("biuld")
    assert done.returncode == 2 and "build demo test" in done.stderr


def test_only_the_named_packages_services_are_disabled(tmp_path):
    wants = tmp_path / "etc/systemd/system/multi-user.target.wants"
    wants.mkdir(parents=True)
    for unit in ("pool.service", "pool.socket", "whirlpool.service"):
        (wants / unit).symlink_to(f"/lib/systemd/system/{unit}")
    files = "/etc/init.d /etc/init.d/pool /lib/systemd/system/pool.service /usr/lib/systemd/system/pool.socket"
    for name, body in {"dpkg-query": f"printf '%s\\n' {files}", "update-rc.d": 'echo "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "DPKG_ROOT": str(tmp_path)}
    said = subprocess.check_output([SCRIPT.with_name("disable-services"), "pool"], env=env, text=True)
    assert said == "pool disable\n" and [link.name for link in wants.iterdir()] == ["whirlpool.service"]
