"""Demos for tests. One is seeded a day, and each test that changes data gets a copy of its folder."""

import shlex
import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from support import program
from support.postgres import Database


def exports(text):
    """The variables of what `demo start` printed, which must be nothing but export lines."""
    words = shlex.split(text)
    assert words and set(words[::2]) == {"export"}, text
    return dict(word.split("=", 1) for word in words[1::2])


class Demo(Database):
    """A running demo, for a `with`. `statement` is the file that waits to be loaded, and `date` its day."""

    def __init__(self, folder, *options, **run_options):
        self.dir = Path(folder)
        variables = exports(program.output("demo", "start", "--dir", folder, *options, **run_options))
        super().__init__(SimpleNamespace(folder=variables["PGHOST"]), variables["PGDATABASE"])
        (self.statement,) = (self.dir / "statements").glob("wechat-*.csv")
        self.date = self.statement.stem.removeprefix("wechat-")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        program.output("demo", "stop", "--dir", self.dir)


@pytest.fixture(scope="session")
def seeded_today(tmp_path_factory):
    """Gives the folder of a demo that was seeded today, by its own zone: after midnight it would lack a statement."""
    folders = {}

    def folder():
        today = datetime.now(ZoneInfo("Asia/Shanghai")).date()
        if today not in folders:
            with Demo(tmp_path_factory.mktemp("seeded")) as seeded:
                folders[today] = seeded.dir
        return folders[today]

    yield folder
    for made in folders.values():
        shutil.rmtree(made)


@pytest.fixture(scope="session")
def seeded_folder(seeded_today):
    return seeded_today()


def copy_folder(seeded, folder):
    """`cp` keeps the data's owner, who is not root even when we are."""
    subprocess.run(["cp", "-a", "--reflink=auto", "-T", seeded, folder], check=True)
    yield folder
    if (folder / "payops-demo").exists():
        program.output("demo", "stop", "--dir", folder)
    shutil.rmtree(folder)


@pytest.fixture
def demo_folder(seeded_today, tmp_path):
    """A fresh demo whose server is not running, for `payops demo --dir`."""
    yield from copy_folder(seeded_today(), tmp_path / "demo")


@pytest.fixture
def demo(demo_folder):
    """A fresh demo, running."""
    return Demo(demo_folder)


@pytest.fixture(scope="session")
def shared_demo(seeded_folder, tmp_path_factory):
    """One running demo for all the tests that only read."""
    for folder in copy_folder(seeded_folder, tmp_path_factory.mktemp("shared")):
        yield Demo(folder)
