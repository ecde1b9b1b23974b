"""Tab, in real shells on a pty."""

import shutil
import socket

import pytest

from support import program
from support.terminal import ENTER, TAB, Terminal

PACKAGING = program.ROOT / "packaging"
SHELLS = {
    "bash": (["--norc", "--noprofile"], f"source '{PACKAGING}/payops.bash'"),
    "zsh": (["-f"], "bindkey -e; fpath=($HOME/functions $fpath); autoload compinit; compinit -u -D"),
}

# What is typed before Tab, and the line after it.
LINES = {
    "recon": "reconcile ",
    "db in": "db init ",
    "help tickets appr": "help tickets approve ",
    "channels a": "channels add ",
    "demo sto": "demo stop ",
    "demo --as onc": "demo --as oncall ",
    "db adapter k": "db adapter killbill ",
    "--db 'host=a b' --read-only orders li": "--db 'host=a b' --read-only orders list ",
    "tickets propose T1 --resol": "tickets propose T1 --resolution ",
    "orders list --format j": "orders list --format json ",
    "orders list --format=x": "orders list --format=xlsx ",
    "orders show P1 --out": "orders show P1 --output ",
    "orders list stat": "orders list state:",
    "orders stat": "orders state:",
    "orders list state:su": "orders list state:succeeded ",
    "orders list state:failed,cl": "orders list state:failed,closed ",
    "orders list -stat": "orders list -state:",
    "orders list sort:-c": "orders list sort:-created ",
    "orders list 'created>yes": "orders list 'created>yesterday' ",
    "tickets approve mine:y": "tickets approve mine:yes ",
    "filters save big ord": "filters save big orders ",
    "filters save big orders state:su": "filters save big orders state:succeeded ",
    "channels add x --zone Asia/Shang": "channels add x --zone Asia/Shanghai ",
    "channels add x --currency JP": "channels add x --currency JPY ",
    "statement --profile unio": "statement --profile unionpay ",
    "statement --profile my": "statement --profile mybank.profile ",
    r"reconcile --channel c --add mybank.profile a\ d": r"reconcile --channel c --add mybank.profile a\ day.csv ",
    "worker --config=my": "worker --config=mybank.profile ",
    "orders list > my": "orders list > mybank.profile ",
    "demo --dir a": "demo --dir archive/",
    "verify my": "verify my",
    "reconcile --channel my": "reconcile --channel my",
    "unknown li": "unknown li",
}


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for folder in "functions", "archive":
        (home / folder).mkdir()
    for file in "a day.csv", "mybank.profile":
        (home / file).touch()
    (home / "functions/payops").symlink_to(program.PAYOPS)
    shutil.copy(PACKAGING / "payops.zsh", home / "functions/_payops")
    options, setup = SHELLS[request.param]
    env = program.environment(HOME=str(home), INPUTRC="/dev/null")
    with Terminal(*options, env=env, size=(120, 40), command=request.param) as terminal:
        terminal.send(f"cd; PATH=~/functions:$PATH; PS1='ready''> '; {setup}", ENTER).wait_for("ready>")
        yield terminal
        terminal.send("\x15", "exit 0", ENTER).wait_for_exit()


def begin(shell):
    shell.send("\x15", "\x0c").wait_until(lambda: shell.text().strip() == "ready>", "the line was not cleared")


@pytest.mark.parametrize("typed", LINES)
def test_tab_finishes_the_word(shell, typed):
    begin(shell)
    shell.send("payops ", typed, TAB, "%").wait_for("%")
    assert shell.lines()[0] == f"ready> payops {LINES[typed]}%"


def test_tab_lists_the_choices(shell):
    begin(shell)
    shell.send("payops accounts ", TAB, TAB).wait_for("list", "show", "unfreeze")


def offers(line, **options):
    return [row.split("\t")[0] for row in program.output("--complete", line, **options).splitlines()[1:]]


def test_every_screen_and_command_is_offered_once():
    names = {path.stem for path in (program.ROOT / "screens").glob("*.c")}
    names |= {path.stem.split("_")[1] for path in (program.ROOT / "src/cli").glob("command_*.c")}
    assert sorted(offers("payops ")) == sorted(names | {"help"})
    for name in names:
        assert "--help" in offers(f"payops {name} --")
        offers(f"payops {name} list sort:")


def test_only_the_options_that_fit_are_offered():
    assert "--limit" in offers("payops orders list --") and "--yes" not in offers("payops orders list --")
    assert offers("payops tickets approve T1 --yes --y") == []


@pytest.mark.parametrize(
    "line", ["", "payops", "payops 'a", "payops a\\", "payops # a", "payops --=", "payops $(x) \n"]
)
def test_an_odd_line_offers_no_nonsense(line):
    assert set(offers(line)) <= set(offers("payops "))


def test_it_never_connects():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = program.environment(PGHOST="127.0.0.1", PGPORT=str(listener.getsockname()[1]))
        for line in "payops ", "payops custom.x ", "payops unknown list --", "payops orders list @", "payops help x":
            offers(line, env=env)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
