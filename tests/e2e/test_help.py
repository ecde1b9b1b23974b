"""--help, --version, wrong usage and the man page, none of which needs a database."""

import re
import subprocess

import pytest

from support import program

SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))
COMMANDS = sorted(path.stem.split("_", 2)[1:] for path in (program.ROOT / "src/cli").glob("command_*.c"))


@pytest.fixture(scope="module")
def pages():
    topics = [[screen] for screen in SCREENS] + COMMANDS
    return {" ".join(topic): program.output("help", *topic) for topic in topics}


def test_the_version_names_the_schema():
    version = re.search(r'"(\d+\.\d+\.\d+)"', (program.ROOT / "include/payops/version.h").read_text())[1]
    schema = max(int(path.name[:3]) for path in (program.ROOT / "sql/migrations").glob("*.sql"))
    assert program.output("--version") == f"payops {version} (schema version {schema})\n"


def test_every_topic_has_its_own_page_that_fits_the_terminal(pages):
    overview = program.output("--help")
    for topic, page in pages.items():
        assert page.startswith(f"payops {topic}") and f"\n  {topic} " in overview
    assert [line for page in [overview, *pages.values()] for line in page.splitlines() if len(line) > 80] == []


def test_all_agree_on_which_options_take_a_value(pages):
    text = program.output("--help") + "".join(pages.values())
    flags = set(re.findall(r"^  --([a-z-]+)  ", text, re.M))
    valued = set(re.findall(r"^  --([a-z-]+) \S", text, re.M) + re.findall(r"--([a-z-]+) [A-Z_]+\b", text))
    assert {"yes", "version"} <= flags and {"reason", "resolution"} <= valued and not flags & valued


def test_help_on_a_group_a_screen_with_commands_and_an_action(pages):
    assert "db init" in program.output("db", "--help") and "channels add" in pages["channels"]
    page = program.output("tickets", "propose", "--help")
    assert page.startswith("payops tickets propose ID") and "--dry-run" in page and "--limit" not in page


def test_the_usage_names_every_adapter(pages):
    adapters = sorted(path.stem for path in (program.ROOT / "sql/adapters").glob("*.sql"))
    assert pages["db adapter"].startswith(f"payops db adapter {'|'.join(adapters)}\n")


@pytest.mark.parametrize(
    "line, message",
    [
        ("db", "one of: adapter, attach, check"),
        ("db inti", "Did you mean init?"),
        ("init", "Did you mean db init?"),
        ("version", "Did you mean --version?"),
        ("-v", "no option -v"),
        ("help nonsense", "no command or screen"),
        ("orders lst", "Did you mean list?"),
        ("orders --format json", "one of: list, show"),
        ("tickets aprove T1 --yes", "Did you mean approve?"),
        ("orders list --limt=4", "no option --limt here. Did you mean --limit?"),
        ("tickets approve T1 --reason r --yes=no", "--yes takes no value"),
        ("reconcile --replace=false", "--replace takes no value"),
        ("verify --head --yes=no x", '"x" is not expected'),
        ("home show 1", '"1" is not expected'),
    ],
)
def test_wrong_usage_names_the_next_step(line, message):
    done = program.run(*line.split())
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_the_man_page_has_all_that_help_says_and_no_warning(pages):
    source = program.output("--man", env=program.environment(LANG="zh_CN.UTF-8"))
    assert source.isascii()
    shown = subprocess.run(["man", "--warnings=w", "-l", "-"], input=source, capture_output=True, encoding="utf-8",
                           env=program.environment(MANWIDTH="80"), check=True)  # fmt: skip
    assert shown.stderr == "" and not re.search("@[A-Z_]+@", shown.stdout)
    words = set(shown.stdout.replace("...", "…").split())
    for topic, page in pages.items():
        assert f"\n   {topic}\n" in shown.stdout
        terms = re.findall(r"^  (\S+)", page, re.M)
        assert set(terms) <= words, topic
