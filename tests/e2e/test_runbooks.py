"""What the runbooks say to type works on the demo."""

import re
import shlex
import subprocess

import pytest

from support import program
from support.demo import Demo

MONTH = "2024-12"
ANSWERING_YES = 'payops() { case "$*" in *--reason*) command payops "$@" --yes;; *) command payops "$@";; esac; }\n'


@pytest.fixture(scope="module")
def new_year(tmp_path_factory):
    """A demo whose open month has ended, whatever today is."""
    with Demo(tmp_path_factory.mktemp("new_year"), "--until", "2025-01-04T14:00:00+08:00") as demo:
        yield demo


def first(demo, screen, *filters):
    return demo.list(screen, *filters)[0]["id"]


def follow(name, user, demo, folder, **values):
    """Runs the page's commands, after listing each screen and filter that it has typed after `:`."""
    page = (program.ROOT / f"docs/runbook-{name}.md").read_text()
    lists = [f"payops {screen} list{terms}\n" for screen, terms in re.findall(r"`:(\w+)(.*?)`", page)
             if terms or screen != "bills"]  # fmt: skip
    script = "".join(lists + re.findall(r"```sh\n(.*?)```", page, re.S))
    script = re.sub(r"\b[A-Z]{3,}\b", lambda word: shlex.quote(str(values.get(word[0], word[0]))), script)
    env = demo.env(user) | {"PATH": f"{program.PAYOPS.parent}:/usr/bin:/bin"}
    bash = ["bash", "-exc", ANSWERING_YES + script]
    done = subprocess.run(bash, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


def test_ops(new_year, tmp_path):
    demo = new_year
    dispute = first(demo, "errors", "type:dispute", "state:open", "difference<0")
    follow(
        "ops", "ops", demo, tmp_path, ORDER=first(demo, "orders"), PAYOUT=first(demo, "payouts"), DAY=demo.date,
        STATEMENT=demo.statement, REPORT=demo.dir / f"fetched/alipay-{demo.date}-balances.csv", DISPUTE=dispute,
        ACCOUNT=first(demo, "accounts", "kind:merchant"), MONTH=MONTH,
    )  # fmt: skip
    proposed = {row["type"] for row in demo.list("tickets", "state:in_review")}
    assert {"settlement", "dispute", "unbooked_fees"} <= proposed
    assert demo.list("batches", "channel:wechat", f"date:{demo.date}") and (tmp_path / "bill.xlsx").stat().st_size


def test_finance(new_year, tmp_path):
    demo = new_year
    large = first(demo, "tickets", "state:in_review", "amount>=10000")
    obstacle = first(demo, "tickets", "state:in_review", "concerns<=2024-12-31")
    follow("finance", "finance", demo, tmp_path, LARGE=large, OBSTACLE=obstacle, MONTH=MONTH)
    assert demo.json("tickets", "show", large)["state"] == "adjusted"
    assert demo.list("periods", MONTH)[0]["hash"] in (tmp_path / "month.json").read_text()
    assert [row["state"] for row in demo.list("tickets", f"corrects:{MONTH}", "resolution:adjust")] == ["adjusted"]


def test_oncall(new_year, tmp_path):
    demo = new_year
    silent = first(demo, "stuck", "entity:order", "channel:stripe", "recommended:query")
    follow("oncall", "oncall", demo, tmp_path, ALERT=first(demo, "alerts", "state:firing"), SILENT=silent)
    assert not demo.list("stuck", "recommended:confirm,retry")
    assert len(demo.list("tickets", "type:override", "state:in_review")) == 2
