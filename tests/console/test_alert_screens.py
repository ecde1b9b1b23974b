"""Alerts in the console."""

from support.monitoring import add_orders, check, configure
from support.terminal import ENTER, console


def test_from_home_to_an_alert_to_the_list_behind_it(monitored):
    add_orders(monitored, "failed", 20)
    check(monitored)
    summary = "bank: 20 of 20 payments failed (100%)."
    with console(monitored, user="oncall") as terminal:
        terminal.wait_for("alerts 1 · stuck 0", f"Alerts 1  {summary}").choose("Alerts 1").send(ENTER)
        terminal.wait_for("1 row", "firing", summary).send("a").wait_for("Acknowledge").send("k").wait_for("Reason")
        terminal.submit("calling the bank")
        terminal.wait_gone("alerts 1 ·")
    with console(monitored, "alerts") as terminal:
        terminal.wait_for("acknowledged").send(ENTER).wait_for("Behind it", "calling the bank")
        terminal.choose("orders").send(ENTER).wait_for("channel:bank state:failed", "20 rows")


def test_a_silent_worker_appears_by_itself_even_on_a_narrow_screen(monitored):
    configure(monitored, alert_worker_silence="2 minutes", environment="PRODUCTION EAST")
    with console(monitored, size=(60, 16)) as terminal:
        terminal.wait_for("Tickets for me")
        check(monitored, "-3 minutes")
        terminal.wait_for("alerts 1", "No worker is checking for alerts.")


def test_a_trace_id_opens_its_order_which_links_to_the_tracer(monitored):
    configure(monitored, trace_url="https://tracer.example/trace/{trace_id}")
    monitored.sql("insert into payops_source.orders (status, trace_id) values ('pending', 'ab/12')")
    with console(monitored) as terminal:
        terminal.wait_for("Tickets for me").go("ab/12", "https://tracer.example/trace/ab%2F12")
