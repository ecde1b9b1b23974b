"""The console under LANG=zh_CN.UTF-8, on a host that has no such locale."""

import re
import unicodedata

import pytest

from support import program
from support.terminal import ENTER, TAB, UP, console

SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))
KEPT = {"Enter", "Space", "Tab", "Esc", "Ctrl", "PgUp", "PgDn", "SHA", "IP"}


def chinese(db, *args, **options):
    return console(db, *args, LANG="zh_CN.UTF-8", **options)


def go(t, line, *expected):
    """By the colon that a Chinese input method types."""
    return t.send("：").wait_for("Tab 补全").send(line, ENTER).wait_gone("Tab 补全").wait_for(*expected)


def width(text):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def assert_box_is_straight(t):
    def edges():
        return {width(line.rstrip()) for line in t.lines() if line.lstrip().startswith(("┌", "│", "└"))}

    t.wait_until(lambda: len(edges()) == 1, "the box's right edge is ragged")


@pytest.mark.parametrize("size", [(80, 24), (160, 40)])
def test_no_list_has_english_headings_or_hints(shared_demo, size):
    with chinese(shared_demo, size=size) as t:
        for screen in sorted(set(SCREENS) - {"home", "lines", "bills"}):
            go(t, "home").wait_gone("›")
            go(t, screen, " 行 · ")
            crumbs, heading, hints = (t.lines()[row] for row in (1, 2, -1))
            assert set(re.findall("[A-Za-z]{2,}", f"{crumbs} {heading} {hints}")) <= KEPT, t.text()
        assert_box_is_straight(t.send("？").wait_for("按键", "筛选列表"))


def test_a_filter_completes_and_takes_words(shared_demo):
    failed = shared_demo.list("orders", "state:failed")
    with chinese(shared_demo, "orders") as t:
        t.wait_for("订单号").send("/", "state:", TAB).wait_for("state:成功", "state:已退款")
        t.send("失", TAB).wait_for("/state:失败").send(ENTER).wait_for(f" {len(failed)} 行", failed[0]["id"])
        t.send(ENTER).wait_for("交易经过", "处理中 → 失败")


def test_from_a_statement_to_an_approved_adjustment(demo):
    with chinese(demo, "--files", demo.statement.parent) as t:
        t.send("l").wait_for("导入对账单", "‹ wechat ›", "‹ 导入 ›", f"[{demo.date}")
        t.send(UP, ENTER).wait_for("█ 100%", "手续费不符", "缓存池", "打开批次").send(ENTER).wait_for("汇总")
        error = demo.list("errors", "date:" + demo.date, "channel:wechat", "type:fee_mismatch")[0]

        go(t, f"errors {error['id']}", " 1 行").send("a").wait_for("建议：").send(ENTER)
        assert_box_is_straight(t.wait_for("分录", "借", "贷", "‹ 手续费入账 ›"))
        t.send("忽").wait_for("‹ 忽略 ›", "不记账").send("b").wait_for("‹ 手续费入账 ›", "分录")
        t.send(TAB).submit("已与渠道核对").wait_for("已完成。")

        go(t, error["ticket"], "审批中", "手续费入账", "已与渠道核对").send("a").wait_for("不可用：")
        t.send("a").wait_for("已拒绝。此操作需要角色 payops_approver")
        go(t, "login finance", "finance@")
        go(t, error["ticket"], "审批中").send("a").wait_for("驳回").send("a").wait_for("第 1 次审批")
        t.submit("同意").wait_for("已完成。", "已调账")

    ticket = demo.json("tickets", "show", error["ticket"])
    assert (ticket["state"], ticket["resolution"], ticket["reason"]) == ("adjusted", "book_fee", "已与渠道核对")


def test_a_stuck_order_is_settled_by_its_evidence(demo):
    order = demo.list("stuck", "entity:order", "recommended:succeed")[0]
    with chinese(demo, user="oncall") as t:
        go(t, "stuck " + order["id"], " 1 行", "：已支付", "置为成功").send("a").wait_for("建议：").send(ENTER)
        assert_box_is_straight(t.wait_for("证据", "变更", "处理中"))
        t.submit("依渠道结果").wait_for("已完成。", "没有符合条件的记录")
    assert demo.json("orders", "show", order["ref"])["state"] == "succeeded"
