"""The demo's live mode: it moves, leaves the newcomer's work alone, and ends with its console."""

import os
import signal
from pathlib import Path

import pytest

from e2e import test_five_steps
from support import program
from support.terminal import ENTER, Terminal
from support.worker import wait_until

LIVE_ORDERS = "select count(*) from pay.order where channel_ref like 'live-%'"


def console(folder, *options):
    return Terminal("demo", "--dir", folder, *options, env=program.environment())


def workers(demo):
    """The processes that run on the demo's config. A zombie has no command line."""

    def is_ours(process):
        try:
            return str(demo.dir / "worker.conf").encode() in (process / "cmdline").read_bytes()
        except OSError:
            return False

    return [int(process.name) for process in Path("/proc").glob("[0-9]*") if is_ours(process)]


def to_do(demo):
    return {row["id"]: row["recommended"] for row in demo.list("stuck")}


def test_it_moves_and_leaves_the_five_steps_to_do(demo):
    before = to_do(demo)
    with console(demo.dir) as t:
        t.wait_for("DEMO", "ops@")
        wait_until(lambda: demo.value("select count(*) from payops.overdue where asks > 0"))
        # An hour's sales, and whatever the worker would do in it.
        demo.sql(
            """do $$ begin for n in 1 .. 900 loop
                   call live.tick(n % 2 = 0); update live.sale set due_at = now();
               end loop; end $$"""
        )
        demo.sql("update payops.overdue set weigh_at = now(), ask_at = case when ask_at is not null then now() end")
        demo.sql("select payops.wake_job('sweep'), payops.wake_job('status')")
        wait_until(lambda: not demo.value("select count(*) from payops.overdue where least(weigh_at, ask_at) <= now()"))
        wait_until(lambda: not demo.value("select count(*) from pay.message where status = 'pending'"))
        assert demo.value(LIVE_ORDERS) > 400 and to_do(demo) == before

        def answered_after(asked):
            record = next(id for id, recommended in before.items() if recommended == asked)
            demo.payops("stuck", asked, record, "--reason", "to find out", "--yes", user="oncall")
            return wait_until(lambda: to_do(demo)[record])

        assert [answered_after(asked) for asked in ("close", "resend")] == ["fail", "succeed"]
        (silent,) = demo.list("stuck", "channel:stripe", "recommended:query")
        demo.payops("stuck", "query", silent["id"], "--reason", "to find out", "--yes", user="oncall")
        assert wait_until(lambda: to_do(demo)[silent["id"]]) == "succeed"
        assert demo.sql("select job, result from payops.job_runs where state = 'failed'") == []
        assert t.send(":quit", ENTER).wait_for_exit() == 0
    assert workers(demo) == []
    test_five_steps.test_the_five_steps(demo)


def test_a_second_console_takes_over_when_the_first_is_killed(demo):
    with console(demo.dir) as first:
        (worker,) = wait_until(lambda: workers(demo))
        with console(demo.dir) as second:
            second.wait_for("DEMO", "ops@")
            assert workers(demo) == [worker]
            os.kill(first.process.pid, signal.SIGKILL)
            wait_until(lambda: workers(demo) not in ([], [worker]) and worker not in workers(demo))
            assert second.send(":quit", ENTER).wait_for_exit() == 0
    assert workers(demo) == []


@pytest.mark.parametrize("option", ["--still", "--read-only"])
def test_it_can_stay_still(demo, option):
    with console(demo.dir, option) as t:
        assert t.wait_for("DEMO", "ops@").send(":quit", ENTER).wait_for_exit() == 0
    assert demo.sql("select to_regnamespace('live'), count(*) from payops.worker") == [(None, 0)]
