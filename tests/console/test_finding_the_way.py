"""What helps a newcomer to the right screen, and through a dialog."""

from support.terminal import CTRL_U, ENTER, ESC, RIGHT, TAB, console


def test_the_prompt_lists_every_screen_by_group_and_finds_one_by_a_word(shared_demo):
    with console(shared_demo) as t:
        t.send(":").wait_for("Commands")
        assert t.line_with(" Books ").split() == ["Books", "periods", "receivables", "bills", "fees", "merchant_fees"]
        t.send("webhook").wait_for("messages  Webhooks").send(ENTER).wait_for("┌ webhook")
        t.send(ENTER).wait_for("Home › Messages")


def test_a_screen_that_needs_a_filter_offers_what_to_choose_from(shared_demo):
    merchant = shared_demo.list("accounts", "kind:merchant")[0]["id"]
    with console(shared_demo, "bills") as t:
        t.wait_for("Bills: choose among", merchant).send(ENTER).wait_for(f"Bills account_id:{merchant}", "MONEY IN")
        t.go("lines", "Lines: choose among Batches", "CHECKED").send(ENTER).wait_for("Lines batch_id:", "AMOUNT")


def test_bills_are_chosen_on_any_source(shop):
    with shop.console("bills") as t:
        t.wait_for("Bills: choose among Accounts", "BALANCE").send(ENTER).wait_for("Bills account_id:")


def test_a_proposal_says_its_resolution_once(shared_demo):
    with console(shared_demo, "errors", "type:settlement", "state:open") as t:
        t.wait_for("1 row").send("a").wait_for("Propose").send("p").wait_for("Postings")
        assert t.text().count("Book it as moved") == 1


def test_a_field_says_what_it_takes_and_what_an_emptied_one_keeps(shared_demo):
    with console(shared_demo, "merchant_fees", "cap:50", user="admin") as t:
        t.wait_for("1 row").send("a").wait_for("Edit").send("e").wait_for("today if empty", "[50.00")
        t.send(TAB * 4, CTRL_U).wait_for("empty keeps 50.00 · an amount, or none").send(ESC).wait_gone("empty keeps")
        t.go("fees", "stripe").send("a").wait_for("Add").send("a").wait_for("Name the channel.")
        t.send(RIGHT).wait_for("‹ alipay ›")


def test_figures_that_do_not_fit_are_named(shared_demo):
    month = shared_demo.list("periods", "state:closed")[0]["id"]
    with console(shared_demo, "periods", month, size=(70, 60)) as t:
        t.wait_for("1 row", "›\n").send(ENTER).wait_for("Business totals")
        assert "Ledger" in t.line_with("Business totals").split("no room for")[1]
        t.resize(160, 60)
        t.wait_for("LEDGER").wait_gone("no room for")


def test_a_balance_report_is_loaded_and_the_ledger_checked(demo, tmp_path):
    files = tmp_path / "files"
    files.mkdir()
    (files / f"wechat-{demo.date}.csv").write_text("kind,account,ref,amount\nbalance,nobody,,12.50\n")
    with console(demo, "--files", files, "balances") as t:
        t.wait_for("CLOSING").send("l").wait_for("Check a day's balances")
        t.send(RIGHT).wait_for(".csv", "‹ wechat ›")
        t.send(TAB * 5, ENTER).wait_for("Open the balances").send(ENTER).wait_for("state:errors", "nobody")
        t.send("l").wait_for("Check a day's").send(TAB * 2, "soon", TAB, RIGHT * 3).wait_for("‹ ledger ›")
        t.send(TAB * 2, ENTER).wait_for('"soon" is not a day').send(TAB, CTRL_U, demo.date, TAB * 3, ENTER)
        t.wait_for("Open the balances", "flows")
    assert [row["difference"] for row in demo.list("errors", "ref:nobody")] == ["12.50"]
