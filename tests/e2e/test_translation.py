"""Each po/*.po against the program's texts, and the commands in Chinese."""

import gettext
import io
import json
import re
import subprocess
import sys
from collections import Counter

import pytest

from support import program

TEMPLATE = program.ROOT / "scripts/po-template"
LANGUAGES = sorted(path.stem for path in (program.ROOT / "po").glob("*.po"))
SCREENS = sorted(path.stem for path in (program.ROOT / "screens").glob("*.c"))
PLACEHOLDER = re.compile(r"%(?:(\d)\$)?([-.*\d]*l*[sduw%])")
CODE_KEYS = {"state", "type", "kind", "side", "action", "outcome", "resolution", "recommended", "entity", "step"}
WORD = "word\x04"
ZH = ("--lang", "zh_CN")


def entries(po):
    """The finished entries of a .po file. A context stands before its text, as in WORD."""
    compiled = subprocess.run(["msgfmt", "-o", "-", "-"], input=po, stdout=subprocess.PIPE, check=True).stdout
    return {key: text for key, text in gettext.GNUTranslations(io.BytesIO(compiled))._catalog.items() if key}


def texts_of(po):
    return set(entries(subprocess.run(["msgen", "-"], input=po, stdout=subprocess.PIPE, check=True).stdout))


def po_file(language):
    return (program.ROOT / "po" / f"{language}.po").read_bytes()


def extract(folder):
    return subprocess.run([sys.executable, "-B", TEMPLATE], cwd=folder, capture_output=True)


def placeholders(text):
    """Each argument's place and type. None if only some are numbered, which printf does not allow."""
    found = [(place, kind.replace("w", "s")) for place, kind in PLACEHOLDER.findall(text) if kind != "%"]
    if len({bool(place) for place, _ in found}) > 1:
        return None
    return sorted((int(place or at), kind) for at, (place, kind) in enumerate(found, 1))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_is_translated_and_none_is_obsolete(language):
    template = extract(program.ROOT)
    assert template.returncode == 0, template.stderr.decode()
    wanted, listed = texts_of(template.stdout), texts_of(po_file(language))
    faults = {
        "missing": wanted - listed,
        "untranslated": listed - set(entries(po_file(language))),
        "obsolete": (listed - wanted) | set(re.findall(r"(?m)^#~ msgid (.*)", po_file(language).decode())),
    }
    report = [f"{fault}: {text!r}" for fault, texts in faults.items() for text in sorted(texts)]
    assert not report, "\n".join([f"Run `make po`, and translate what it prints in po/{language}.po.", *report])


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_takes_the_same_arguments(language):
    unlike = {key: text for key, text in entries(po_file(language)).items() if placeholders(key) != placeholders(text)}
    assert not unlike, f"Mend the placeholders in po/{language}.po, then run `make po`: {unlike}"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_word_that_is_typed_stands_for_one_code(language):
    found = entries(po_file(language)).items()
    words = Counter((key.partition("\x04")[0], text) for key, text in found if re.match(r"word( \w+)?\x04", key))
    assert words and not [word for word, count in words.items() if count > 1]


def test_sentences_are_found_in_sql_and_glued_ones_refused(tmp_path):
    for name, text in {
        "po/words": "",
        "screens/a.c": 'N_("Title"); NC_("party", "To"); .values = WORDS("up")',
        "sql/ops/a.sql": """create function t.say(code text, template text) returns text;
            -- t.say('a', 'A comment')
            select t.say('a', 'It''s, (one)'
                ' sentence', lower('An argument')), t.say('bare', '%s: %s'),
                t.say(f(1, 2), case when x = 'A test' then 'Yes' else 'No' end);
            insert into payops.setting (name, value, about) values ('n', 'v', 'About it');""",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "screens/b.c").write_text('_("More…");', encoding="utf-8")
    assert texts_of(extract(tmp_path).stdout) == {
        "Title", "party\x04To", "More…", WORD + "up",
        "It's, (one) sentence", "bare\x04%s: %s", "Yes", "No", "About it",
    }  # fmt: skip
    (tmp_path / "sql/ops/b.sql").write_text("\nselect t.say('a', 'No ' || x);")
    assert b"sql/ops/b.sql:2" in extract(tmp_path).stderr


@pytest.mark.parametrize(
    "variables, options, expected",
    [
        ({"LANG": "zh_CN.UTF-8"}, [], "用法"),
        ({"LANG": "C", "LC_ALL": "zh_CN.utf8"}, [], "用法"),
        ({"LANG": "C"}, ZH, "用法"),
        ({"LANG": "zh_CN.UTF-8"}, ["--lang", "en"], "Usage"),
        ({"LANG": "fr_FR.UTF-8"}, [], "Usage"),
    ],
)
def test_the_language_is_chosen_without_a_locale(variables, options, expected, tmp_path):
    env = program.environment(LOCPATH=str(tmp_path), **variables)
    # glibc itself leaks its copy of LOCPATH, which the sanitized build would report.
    assert expected in subprocess.check_output([program.PLAIN_PAYOPS, "--help", *options], env=env, encoding="utf-8")


def test_mistakes_in_options_are_told_in_the_language():
    assert "此处没有选项 --bogus" in program.run(*ZH, "--bogus").stderr
    assert "--limit 缺少值" in program.run(*ZH, "orders", "list", "--limit").stderr
    unknown = program.run("--lang", "fr", "--help")
    assert unknown.returncode == 2 and "zh_CN" in unknown.stderr


def codes_in(record):
    sections = [row for value in record.values() if isinstance(value, list) for row in value if isinstance(row, dict)]
    return {row[key] for row in [record, *sections] for key in CODE_KEYS & set(row) if isinstance(row[key], str)}


@pytest.mark.parametrize("screen", [screen for screen in SCREENS if screen != "home"])
def test_programs_read_english_and_every_code_has_a_word(shared_demo, screen):
    # Each listing as CSV or JSON adds a row to the audit trail.
    merchant = shared_demo.value("select min(id) from pay.account where kind = 'merchant'")
    filters = {"lines": ["batch:4"], "bills": [f"account:{merchant}"], "audit": ["-action:export"]}.get(screen, [])
    listing = [screen, "list", *filters, "--limit", "300"]
    rows = shared_demo.json(*listing)
    assert shared_demo.json(*listing, *ZH) == rows
    assert shared_demo.payops(*listing, "--format", "csv", *ZH) == shared_demo.payops(*listing, "--format", "csv")
    codes = set()
    for row in {frozenset(codes_in(row)): row for row in rows}.values():
        record = shared_demo.json(screen, "show", row["id"])
        assert shared_demo.json(screen, "show", row["id"], *ZH) == record
        codes |= codes_in(record)
    words = entries(po_file("zh_CN"))
    assert not [code for code in codes if WORD + code not in words], "Add these to po/words, and run `make po`."


def test_previews_and_reports_stay_english_in_json(shared_demo):
    error = shared_demo.list("errors", "state:open", "type:platform_amount_low")[0]
    preview = ["errors", "propose", error["id"], "--dry-run", "--resolution"]
    assert "溢余挂账" in shared_demo.payops(*preview, "hold_for_refund", *ZH)
    assert shared_demo.json(*preview, "挂账待退", *ZH) == shared_demo.json(*preview, "hold_for_refund")
    assert "已校验" in shared_demo.payops("verify", *ZH)
    assert shared_demo.json("verify", *ZH)["ledger"] == "checked"


@pytest.mark.parametrize("typed", ["state:失败,已关闭", "state：失败，已关闭", "state:failed,已关闭"])
def test_a_filter_takes_what_the_table_shows(shared_demo, typed):
    expected = shared_demo.list("orders", "state:failed,closed")
    assert {order["state"] for order in expected} == {"failed", "closed"}
    assert shared_demo.list("orders", typed, *ZH) == expected


def test_a_breaker_is_not_open_or_closed_as_an_error_is(shared_demo):
    closed = shared_demo.list("channels", "breaker:closed")
    assert closed and shared_demo.list("channels", "breaker:放行", *ZH) == closed
    assert "放行" in shared_demo.payops("channels", "list", *ZH)
    pin = ["channels", "pin", closed[0]["id"], "--to", "熔断", "--for", "30m", "--dry-run", *ZH]
    assert re.search("放行 +熔断", shared_demo.payops(*pin, user="oncall"))


def test_codes_in_a_refusal_are_words(shared_demo):
    ticket = shared_demo.list("tickets", "state:adjusted")[0]["id"]
    refused = shared_demo.run("tickets", "reject", ticket, "--dry-run", *ZH, user="finance")
    assert refused.returncode == 1 and ticket in refused.stderr and "“已调账”" in refused.stderr
    assert "是否想输入“成功”" in shared_demo.run("orders", "list", "state:成攻", *ZH).stderr


def test_names_and_reasons_are_never_translated(db):
    db.payops("channels", "add", "bank", "--profile", "csv", "--zone", "UTC", "--reason", "failed", user="admin")
    (row,) = [line.split() for line in db.payops("audit", "list", *ZH).splitlines() if "bank" in line]
    assert {"admin", "添加", "bank", "已完成", "failed"} <= set(row)


def test_only_the_platforms_accounts_have_translated_names(demo):
    wallet = demo.list("accounts", "kind:wallet")[0]["id"]
    demo.value(f"update pay.account set name = 'Loss' where id = '{wallet}' returning id")
    assert "Loss" in demo.payops("accounts", "show", wallet, *ZH)
    assert "Loss" not in demo.payops("accounts", "list", "kind:loss", *ZH)
    receivables = ["accounts", "list", "kind:receivable", "channel:wechat"]
    assert "wechat 渠道应收" in demo.payops(*receivables, *ZH)
    assert "wechat receivable" in demo.payops(*receivables)


def test_a_report_has_words_for_its_totals_and_balances(shared_demo):
    period = shared_demo.list("periods", "state:closed")[0]["id"]
    report = shared_demo.payops("periods", "show", period, *ZH)
    assert "结转下期" in report and "合计" in report and "total" not in report
    receivable = shared_demo.payops("receivables", "show", f"wechat/CNY/{period}", *ZH)
    assert len(re.findall("(?m)^期末余额", receivable)) == 2 and "关账" not in receivable


def test_a_reconciliation_names_errors_as_the_trade_does(demo):
    arguments = ["reconcile", "--channel", "wechat", "--date", demo.date, demo.statement, *ZH]
    told = demo.payops(*arguments)
    assert all(term in told for term in ("已导入", "缓存池", "平台漏单", "平台短款", "平台长款", "手续费不符"))
    assert set(re.findall("[A-Za-z_]+", told)) == {"wechat", "CNY"}
    assert "rechecked" in json.dumps(demo.json(*arguments))
