"""Saved filters, from the console and from the command line."""

from support.terminal import ENTER, ESC, TAB


def test_save_use_list_and_forget_in_the_console(shop):
    with shop.console() as t:
        t.send("f").wait_for("You have none yet").send(ESC).wait_gone("You have")
        t.go("orders amount>14.4", "11 rows", "S save").send("S大额", ENTER).wait_for("Saved as @大额.")
        t.go("orders state:processing", "1 row ").go("save slow", "Saved as @slow.")
    with shop.console() as t:
        t.send(":@大", TAB, ENTER).wait_for("Orders amount>14.4", "11 rows")
        t.send("/@s", TAB, ENTER).wait_for("Orders amount>14.4 state:processing", "1 row ")
        t.go("save slow", "Saved as @slow, which was: orders state:processing")
        t.send("?").choose("@slow").wait_for("Saved filters").send(ESC).wait_gone("Saved filters")
        t.go("accounts", "3 rows").send("/@slow", ENTER).wait_for("@slow is a filter of orders, not of accounts.")
        t.send(ESC).wait_gone("Tab complete").send("f").choose("@大额").send(ENTER).wait_for("11 rows")
        t.send(":forget s", TAB, ENTER).wait_for("Forgot @slow, which was: orders amount>14.4 state:processing")
        t.go("login finance", "finance@").send(":@大额", ENTER).wait_for("You have no saved filter @大额.")
    assert shop.db.json("filters") == [{"name": "大额", "screen": "orders", "filter": "amount>14.4"}]


def test_on_the_command_line(shop):
    db = shop.db
    db.payops("filters", "save", "big", "orders", "payer_name:王 *")
    assert db.json("filters")[0]["filter"] == 'payer_name:"王 *"'
    db.payops("filters", "save", "big", "orders", "amount>14.4", "-state:failed")
    db.payops("filters", "save", "@late", "orders", "@big", "state:processing")
    assert db.list("orders", "@big") == db.list("orders", "amount>14.4") != []
    assert [order["id"] for order in db.list("orders", "@late")] == ["2000"]
    assert db.list("orders", 'payer_name:"a @big"') == db.list("orders", '"@big"') == []
    db.payops("orders", "list", "@big", "--format", "csv")
    audited = db.value("select after ->> 'filter' from payops.audit where action = 'export' order by id desc")
    assert audited == "amount>14.4 -state:failed"
    with shop.console("orders", "@late") as t:
        t.wait_for("1 row ")
    db.payops("filters", "forget", "big")
    assert [saved["name"] for saved in db.json("filters", "list")] == ["late"] and len(db.list("orders", "@late")) == 1


def test_an_action_and_a_custom_screen_take_one(shop):
    db = shop.db
    db.payops("filters", "save", "safe", "stuck", "recommended:confirm", user="oncall")
    db.payops("stuck", "confirm", "@safe", "--reason", "decided", "--yes", user="oncall")
    assert db.sql("select no from shop.hold where grip = 'TAKEN'") == [(71,)]
    db.sql("create view payops_custom.few as select generate_series(1, 9) as n")
    db.sql("grant select on payops_custom.few to ops")
    db.payops("filters", "save", "top", "few", "n>7")
    assert len(db.list("custom.few", "@top")) == 2
    with shop.console() as t:
        t.send("f").wait_for("custom.few", "Enter open").send(ENTER).wait_for("Few n>7", "2 rows")


def test_each_login_has_its_own(shop):
    db = shop.db
    db.payops("filters", "save", "x", "orders", "1001", user="viewer")
    db.payops("filters", "save", "x", "orders", "1002")
    assert db.json("filters", user="admin") == [] and db.run("filters", "forget", "x", user="admin").returncode == 1
    assert [db.list("orders", "@x", user=user)[0]["id"] for user in ("viewer", "ops")] == ["1001", "1002"]


def test_bad_input_is_refused_and_loses_nothing(shop):
    db = shop.db
    db.sql("select payops.save_filter('kept' || n, 'orders', '1001') from generate_series(1, 100) n", user="ops")
    before = db.json("filters")
    for words, said in [
        (["filters", "save", "kept1", "orders", "stat:failed"], "Did you mean state?"),
        (["filters", "save", "kept1", "orders", " "], "no filter to save"),
        (["filters", "save", "kept1", "nowhere", "1"], "no screen nowhere"),
        (["filters", "save", "kept1", "home", "1"], "takes no filter"),
        (["filters", "save", "two words", "orders", "1"], "up to 40 letters"),
        (["filters", "save", "a\u202eb", "orders", "1"], "up to 40 letters"),
        (["filters", "save", "more", "orders", "1"], "at most 100"),
        (["filters", "save", "kept1"], "Use: payops filters"),
        (["filters", "forget", "kept1", "--read-only"], "--read-only"),
        (["orders", "list", "@kepd1"], "Did you mean @kept1?"),
        (["orders", "list", "-@kept1"], "cannot be negated"),
    ]:
        done = db.run(*words)
        assert done.returncode and said in done.stderr, (words, done.stderr)
    with shop.console("orders", "@kept1", "--read-only") as t:
        t.wait_for("S save").send("Sx", ENTER).wait_for("The console is read-only.")
    assert db.json("filters") == before
    db.payops("filters", "save", "kept1", "orders", "1002")
