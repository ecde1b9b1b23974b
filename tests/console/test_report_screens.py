"""Receivables and bills in the console."""

import json

from support.terminal import ENTER, ESC, console


def test_a_figure_of_a_receivable_opens_its_flows(shared_demo):
    query = """select r.id, r.period, r.refunds, s.flows from payops.receivables r, payops.receivable_steps(r.id) s
        where r.channel = 'wechat' and s.step = 'refund' order by r.first_day desc limit 1"""
    ((id, period, refunds, flows),) = shared_demo.sql(query)
    with console(shared_demo, "receivables") as terminal:
        terminal.wait_for("OPENING", "CLOSING", "wechat").go(f"receivables channel:wechat period:{period}", "1 row")
        terminal.send(ENTER).wait_for(id, "By kind").choose(f"{refunds:,} CNY").send(ENTER)
        terminal.wait_for("Flows", f"{flows} row", "-at-wechat")
        terminal.send(ESC).wait_for("By kind")


def test_from_an_account_to_its_bill_and_into_a_file(scene):
    account = scene.db.value("""select account_id::text from payops_source.flows where account_id::text not like '%-%'
        group by 1 order by count(*) desc limit 1""")
    bill = scene.first("bills", f"account:{account}")
    with scene.console(size=(100, 50)) as terminal:
        terminal.wait_for("Tickets for me").go(account, "Bills").choose("Bills").send(ENTER)
        terminal.wait_for(f"account_id:{account}", "OPENING").send(ENTER).wait_for("By kind", "Money in")
        terminal.send("e").wait_for("Every part of", "xlsx").send("j", "j").wait_for(".json")
        terminal.choose("Export").send(ENTER).wait_for("Exported")
    (file,) = scene.files.glob("bills-*.json")
    written = json.loads(file.read_text())
    assert (written["closing"], len(written["entries"])) == (bill["closing"], bill["flows"])
