"""The demo's folder and server: private, kept between runs, and never left running."""

import hashlib
import os
import pwd
import re
import shutil
import signal
import stat
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import program
from support.demo import Demo, exports
from support.postgres import PROGRAMS
from support.terminal import ENTER, Terminal
from support.waiting import PATIENCE, wait_until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")


def server_of(folder):
    return int((folder / "data/postmaster.pid").read_text().split()[0])


def is_alive(pid):
    """A zombie is not: in a container, nothing may ever reap an orphan."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_stopped(folder, server):
    assert not (folder / "data/postmaster.pid").exists()
    wait_until(lambda: not is_alive(server))


def refusal(*args, **options):
    done = program.run("demo", *args, **options)
    assert done.returncode != 0 and done.stdout == ""
    return done.stderr


@pytest.fixture
def open_console():
    """Opens `payops demo` on a terminal of its own, and waits for its first screen."""
    with ExitStack() as terminals:
        yield lambda folder: terminals.enter_context(
            Terminal("demo", "--dir", folder, env=program.environment())
        ).wait_for("DEMO", "ops@")


def leave(console):
    assert console.send(":quit", ENTER).wait_for_exit() == 0


def kill(console):
    os.killpg(console.process.pid, signal.SIGKILL)
    console.wait_for_exit()


def drop_link(console):
    console.hang_up()
    console.process.wait(PATIENCE)


@pytest.fixture
def home():
    """A home that belongs to `nobody`, with a copy of the program, since ours may be out of that user's reach."""
    user = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(prefix="payops-test-") as folder:
        shutil.copy(program.PAYOPS, folder)
        os.chown(folder, user.pw_uid, user.pw_gid)
        yield Path(folder)


def as_nobody(home):
    env = {k: v for k, v in program.environment(HOME=str(home)).items() if not k.startswith("XDG_")}
    user = pwd.getpwnam("nobody")
    return dict(executable=home / "payops", user=user.pw_uid, group=user.pw_gid, extra_groups=[], cwd=home, env=env)


def test_start_prints_only_exports_and_stop_ends_the_server(demo_folder):
    variables = exports(program.output("demo", "start", "--dir", demo_folder, "--as", "finance"))
    server = server_of(demo_folder)
    assert set(variables) == {"PGHOST", "PGPORT", "PGDATABASE", "PGUSER"} and variables["PGUSER"] == "finance"
    assert program.output("orders", "list", "--limit", "1", env=program.environment(**variables))

    assert exports(program.output("demo", "start", "--dir", demo_folder))["PGUSER"] == "ops"
    assert server_of(demo_folder) == server

    program.output("demo", "stop", "--dir", demo_folder)
    assert_stopped(demo_folder, server)
    program.output("demo", "stop", "--dir", demo_folder)


def test_it_is_private(shared_demo):
    status = shared_demo.dir.stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (os.geteuid(), 0o700)
    assert shared_demo.value("show listen_addresses") == ""


def test_data_is_kept_between_runs(demo_folder):
    with Demo(demo_folder) as first:
        assert first.value("show fsync") == "on"
        first.sql("create table kept as select 42 as answer")
    assert Demo(demo_folder).value("select answer from kept") == 42


def test_it_starts_again_after_a_crash_and_forgets_the_earlier_start(demo, open_console):
    demo.sql("create table kept as select 42 as answer")
    server = server_of(demo.dir)
    os.kill(server, signal.SIGQUIT)
    wait_until(lambda: not is_alive(server))
    console = open_console(demo.dir)
    assert demo.value("select answer from kept") == 42
    server = server_of(demo.dir)
    leave(console)
    assert_stopped(demo.dir, server)


@as_root
def test_an_ordinary_user_gets_a_demo_in_their_home(home):
    folder = home / ".local/share/payops/demo"
    options = as_nobody(home)
    try:
        variables = exports(program.output("demo", "start", "--orders", "100", **options))
        server = server_of(folder)
        assert Path(f"/proc/{server}").stat().st_uid == options["user"]
        listed = program.output("orders", "list", "--limit", "0", "--format", "csv",
                                **options | {"env": options["env"] | variables})  # fmt: skip
        assert len(listed.splitlines()) == 1 + 100
    finally:
        program.output("demo", "stop", **options)
    assert_stopped(folder, server)


@as_root
def test_not_even_the_servers_own_user_can_reach_the_demo_of_root(seeded_folder):
    with tempfile.TemporaryDirectory(prefix="payops-test-") as open_to_all:
        os.chmod(open_to_all, 0o755)
        subprocess.run(["cp", "-a", seeded_folder, f"{open_to_all}/demo"], check=True)
        with Demo(f"{open_to_all}/demo") as demo:
            user = (demo.dir / "data").stat().st_uid
            tried = subprocess.run([PROGRAMS / "psql", "-Xc", "select"], env=demo.env(), user=user, cwd="/",
                                   capture_output=True, text=True)  # fmt: skip
    assert user != 0 and "Permission denied" in tried.stderr


@as_root
@pytest.mark.parametrize("planted", ["folder", "link", "parent"])
def test_a_place_that_another_user_made_is_refused(tmp_path, planted):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    theirs.symlink_to(ours) if planted == "link" else theirs.mkdir()
    os.lchown(theirs, pwd.getpwnam("nobody").pw_uid, -1)
    assert "nother user" in refusal("start", "--dir", theirs / "demo" if planted == "parent" else theirs)
    assert not any(ours.iterdir()) and not any(theirs.iterdir())


@pytest.mark.parametrize("inside", ["", "demo"])
def test_a_place_where_anybody_can_write_is_refused(tmp_path, inside):
    tmp_path.chmod(0o777)
    assert "--dir" in refusal("start", "--dir", tmp_path / inside)
    assert not any(tmp_path.iterdir()) and stat.S_IMODE(tmp_path.stat().st_mode) == 0o777


def test_a_folder_that_is_not_its_own_is_left_as_it_is(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/thesis").write_text("mine")
    tmp_path.chmod(0o755)
    assert "not the demo's" in refusal("start", "--dir", tmp_path)
    assert "no demo" in refusal("stop", "--dir", tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["data", "thesis"]
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


@pytest.mark.parametrize("name", ["it's a $HOME \"演示\"", "one,two", "long " * 40])
def test_any_name_will_do(demo_folder, name):
    folder = demo_folder.rename(demo_folder.with_name(name))
    try:
        with Demo(folder) as demo:
            assert Demo(folder).server.folder == demo.server.folder
            assert stat.S_IMODE(Path(demo.server.folder).parent.stat().st_mode) == 0o700
            assert demo.list("orders", "state:processing")
        assert Path(demo.server.folder).exists() == Path(demo.server.folder).is_relative_to(folder)
    finally:
        folder.rename(demo_folder)


def test_settings_for_another_database_never_reach_it(demo_folder, tmp_path):
    (tmp_path / "services").write_text(f"[real]\nhost={tmp_path}\ndbname=real\n")
    env = program.environment(PGSERVICE="real", PGSERVICEFILE=str(tmp_path / "services"), PGHOSTADDR="not an address")
    env |= exports(program.output("demo", "start", "--dir", demo_folder, env=env))
    assert program.output("orders", "list", "--limit", "1", env=env)


@pytest.mark.parametrize("ending", [leave, kill, drop_link])
def test_no_server_outlasts_the_console(demo_folder, open_console, ending):
    console = open_console(demo_folder)
    server = server_of(demo_folder)
    ending(console)
    if ending is not leave:
        wait_until(lambda: not is_alive(server))
    assert_stopped(demo_folder, server)


def test_the_server_stays_for_another_console(demo_folder, open_console):
    first, second = open_console(demo_folder), open_console(demo_folder)
    server = server_of(demo_folder)
    leave(first)
    assert server_of(demo_folder) == server
    leave(second)
    assert_stopped(demo_folder, server)


@pytest.mark.parametrize("started_first", [True, False])
def test_the_server_stays_for_demo_start(demo_folder, open_console, started_first):
    if started_first:
        demo, console = Demo(demo_folder), open_console(demo_folder)
    else:
        console, demo = open_console(demo_folder), Demo(demo_folder)
    leave(console)
    assert demo.value("select count(*) > 0 from pay.order")


def test_a_run_killed_while_seeding_leaves_neither_server_nor_data(tmp_path):
    command = [program.PAYOPS, "demo", "start", "--dir", tmp_path, "--orders", "100000"]
    with subprocess.Popen(command, env=program.environment(), stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: (tmp_path / "data/.s.PGSQL.5432").exists())
            server = server_of(tmp_path)
        finally:
            process.kill()
    wait_until(lambda: not is_alive(server) and not (tmp_path / "data").exists())


def test_half_made_data_is_made_again_and_only_once(demo_folder):
    with Demo(demo_folder) as half:
        half.sql("create table left_over ()")
    (demo_folder / "seeded").unlink()
    command = [program.PAYOPS, "demo", "start", "--dir", demo_folder, "--orders", "100"]
    racers = [subprocess.Popen(command, env=program.environment(), stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert Demo(demo_folder).sql("select to_regclass('left_over'), count(*) from pay.order") == [(None, 100)]


def restamp(folder, key):
    stamp = folder / "seeded"
    stamp.write_text(stamp.read_text().replace(f"{key}=", f"{key}=other"))


def test_data_of_another_schema_is_kept_and_the_way_out_is_told(demo_folder):
    restamp(demo_folder, "schema")
    said = refusal("start", "--dir", demo_folder)
    assert "another schema version" in said and f"rm -r '{demo_folder}'" in said
    assert (demo_folder / "data/PG_VERSION").exists() and not (demo_folder / "data/postmaster.pid").exists()


def test_newer_functions_are_installed_over_the_kept_data(demo_folder):
    with Demo(demo_folder) as old:
        old.sql("create or replace function pay_base.now() returns timestamptz return 'epoch'::timestamptz")
    restamp(demo_folder, "functions")
    assert Demo(demo_folder).value("select pay_base.now() = now()")


def test_data_that_has_had_only_earlier_migrations_is_upgraded(demo_folder):
    with Demo(demo_folder) as old:
        old.sql("create or replace function pay_base.now() returns timestamptz return 'epoch'::timestamptz")
    first = min((program.ROOT / "sql/migrations").iterdir()).read_bytes()
    stamp = demo_folder / "seeded"
    earlier = f"schema={hashlib.sha256(first).hexdigest()}\nmigrations=1"
    stamp.write_text(re.sub(r"schema=\w+\nmigrations=\d+", earlier, stamp.read_text()))
    assert Demo(demo_folder).value("select pay_base.now() = now()") and earlier + "\n" not in stamp.read_text()


@pytest.mark.parametrize("option", [("--seed", "2"), ("--orders", "500"), ("--until", "2026-01-01T00:00:00Z")])
def test_kept_data_is_not_passed_off_as_other_data(seeded_folder, option):
    assert "made with another" in refusal("start", "--dir", seeded_folder, *option)


@pytest.mark.parametrize(
    "args, said",
    [
        (["start", "--as", "root"], "finance2"),
        (["start", "--orders", "5"], "100"),
        (["start", "--seed", "x"], "--seed"),
        (["start", "--until", "2999-01-01T00:00:00Z"], "past time"),
        (["start", "--db", "dbname=real"], "--db"),
        (["begin"], "begin"),
        ([], "terminal"),
    ],
)
def test_wrong_usage_makes_nothing(tmp_path, args, said):
    assert said in refusal(*args, "--dir", tmp_path / "demo")
    assert not (tmp_path / "demo").exists()
