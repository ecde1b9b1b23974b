"""`payops statement` on each built-in format, whole and damaged."""

import gzip
import json
import os
import re

import pytest

from support import bills, program

KEYS = "kind order_no refund_no channel_ref amount currency status fee fee_currency settled_amount settled_currency"


@pytest.fixture
def arguments(tmp_path):
    def make(profile, content, *flags):
        (tmp_path / "bill").write_bytes(content.encode() if isinstance(content, str) else content)
        return "statement", "--profile", profile, "--date", "2026-03-04", *flags, tmp_path / "bill"

    return make


@pytest.fixture
def read(arguments):
    """The lines, each as its values in a row, with - for null."""

    def lines(*given):
        found = json.loads(program.output(*arguments(*given), "--format", "json"))
        assert all(list(line) == [*KEYS.split(), "occurred_at"] for line in found)
        return [" ".join(value or "-" for value in line.values()) for line in found]

    return lines


@pytest.fixture
def refusal(arguments):
    def message(*given):
        done = program.run(*arguments(*given))
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    return message


@pytest.mark.parametrize(("profile", "content"), bills.SAMPLES, ids=[name for name, _ in bills.SAMPLES])
def test_summary(arguments, profile, content):
    first, *_ = sorted(
        json.loads(program.output(*arguments(profile, content, "--summary", "--format", "json"))),
        key=lambda row: -row["refunds"] - (row["currency"] != "JPY"),
    )
    # Stripe's fee for the payment in yen is in dollars.
    fee = "0.58" if profile == "stripe" else "0.48"
    del first["currency"]
    assert first == {"payments": 1, "payment_amount": "100.00", "refunds": 1, "refund_amount": "19.99", "fee": fee}


def test_wechat(read):
    packed = bills.WECHAT.encode()
    expected = [
        "payment A1 - W1 100.00 CNY success 0.60 CNY - - 2026-03-04T10:00:00+08:00",
        "refund A1 R1 WR1 19.99 CNY success -0.12 CNY - - 2026-03-04T11:00:00+08:00",
        "refund A1 R2 WR2 1.00 CNY pending 0.00 CNY - - 2026-03-04T12:00:00+08:00",
        "reversal A2 - W2 0.00 CNY success 0.00 CNY - - 2026-03-04T13:00:00+08:00",
    ]
    assert read("wechat", packed) == expected
    assert read("wechat", gzip.compress(packed[:300]) + gzip.compress(packed[300:])) == expected
    assert read("wechat", bills.WECHAT.replace("`茶", '"`茶, 12"""')) == expected
    assert read("wechat", bills.WECHAT_OLD) == expected[:2]
    assert read("wechat", "<xml><return_msg><![CDATA[No Bill Exist]]></return_msg></xml>") == []


def test_alipay(read):
    expected = [
        "payment A1 - Z1 100.00 CNY success 0.60 CNY - - 2026-03-04T10:00:00+08:00",
        "refund A1 R1 Z1 19.99 CNY success -0.12 CNY - - 2026-03-04T11:00:00+08:00",
    ]
    assert read("alipay", bills.alipay(bills.ALIPAY, bills.ALIPAY)) == expected * 2
    assert read("alipay", "\ufeff" + bills.ALIPAY, "--encoding", "UTF-8") == expected


def test_unionpay(read):
    assert read("unionpay", bills.unionpay()) == [
        "payment A1 - U1 100.00 CNY success 0.60 CNY - - 2026-03-04T10:00:00+08:00",
        "refund - R1 U2 19.99 CNY success -0.12 CNY - - 2026-03-04T11:00:00+08:00",
        "reversal A2 - U3 -5.00 CNY success 0.00 CNY - - 2026-03-04T12:00:00+08:00",
    ]
    assert read("unionpay", bills.zipped({"RD2010": ("总计" + " 0" * 7).encode("gbk")})) == []


def test_stripe(read):
    assert read("stripe", bills.STRIPE, "--zone", "Asia/Tokyo") == [
        "payment - - pi_1 100.00 USD success 0.60 USD - - 2026-03-04T11:00:00+09:00",
        "refund - - re_1 19.99 USD success -0.12 USD - - 2026-03-04T12:00:00+09:00",
        "payment - - ch_2 500 JPY success 0.10 USD 3.30 USD 2026-03-04T13:00:00+09:00",
        "dispute - - du_1 -3.30 USD success 15.00 USD - - 2026-03-04T14:00:00+09:00",
        "fee - - txn_5 -1.00 USD success 0.00 USD - - 2026-03-04T15:00:00+09:00",
    ]
    local = bills.STRIPE.replace("created_utc", "created")
    assert read("stripe", local, "--zone", "Asia/Tokyo")[0].endswith("T02:00:00+09:00")


def test_stripe_json(read):
    expected = [
        "payment - - ch_1 100.00 USD success 0.60 USD - - 2026-03-04T02:00:00+00:00",
        "refund - - re_1 19.99 USD success -0.12 USD - - 2026-03-04T02:00:00+00:00",
    ]
    pages = [{"has_more": more, "data": [record]} for more, record in zip((True, False), bills.STRIPE_RECORDS)]
    for documents in [bills.STRIPE_RECORDS], bills.STRIPE_RECORDS, pages:
        assert read("stripe-json", "\n".join(map(json.dumps, documents))) == expected

    expanded = {"id": "ch_1", "payment_intent": "pi_1", "amount": 460, "currency": "eur", "refunds": {"data": [{}]}}
    records = [bills.stripe_transaction("charge", "ch", 500, 0, code) for code in ("jpy", "kwd", "isk")]
    records.append(bills.stripe_transaction("charge", expanded, 500, 0))
    amounts = [" ".join(line.split()[3:6]) for line in read("stripe-json", json.dumps(records))]
    assert amounts == ["ch 500 JPY", "ch 0.500 KWD", "ch 5 ISK", "pi_1 4.60 EUR"]


def test_adyen(read):
    assert read("adyen", bills.ADYEN) == [
        "payment A1 - P1 100.00 EUR success 0.60 EUR - - 2026-03-04T02:00:00+00:00",
        "refund A1 - M2 19.99 EUR success -0.12 EUR - - 2026-07-04T01:00:00+00:00",
        "payment A2 - P2 500 JPY success 0.10 USD 3.30 USD 2026-03-04T11:00:00+00:00",
        "refund A2 R2 M4 500 JPY success - - 3.20 USD 2026-03-04T03:00:00+00:00",
        "payout - - TX1 batch 7, shop -79.53 EUR success - - - - 2026-03-04T23:00:00+00:00",
    ]


def without_line(text, number):
    lines = text.splitlines(keepends=True)
    return "".join(lines[: number - 1] + lines[number:])


def with_bad_checksum(packed, at):
    return packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :]


DAMAGED = {
    "a row lost": ("wechat", without_line(bills.WECHAT, 5), '"总交易单数" should be 4.0, but the rows come to 3'),
    "an amount edited": ("wechat", bills.WECHAT.replace("`19.99", "`19.98"), "should be 20.99, but .* 20.98"),
    "no summary row": ("wechat", without_line(bills.WECHAT, 7), "is missing, so the file may be cut off"),
    "two bills joined": ("wechat", bills.WECHAT * 2, "line 8: This row follows the totals"),
    "not ready": ("wechat", "<xml>Bill Creating</xml>", "Bill Creating.*no header"),
    "gzip checksum": ("wechat", with_bad_checksum(gzip.compress(bills.WECHAT.encode()), -6), "damaged"),
    "zip checksum": ("csv", bills.zipped({"a.csv": bills.CSV.encode()}).replace(
        bills.zipped({"a.csv": bills.CSV.encode()})[14:18], b"1234"), "damaged"),
    "zip cut": ("alipay", bills.alipay(bills.ALIPAY)[:-30], "damaged, cut off"),
    "second file short": ("alipay", bills.alipay(bills.ALIPAY, without_line(bills.ALIPAY, 5)), r"_1\.csv\).*退款合计"),
    "comma in a name": ("alipay", bills.alipay(bills.ALIPAY.replace("錦盒", "a,b")), "line 4: .*this row has 11"),
    "only a summary": ("alipay", bills.alipay(), "holds no statement of the profile alipay"),
    "rows lost": ("unionpay", bills.unionpay(bills.UNIONPAY[:609]), "should be 3, but the rows come to 1"),
    "fee differs": ("unionpay", bills.unionpay(totals=bills.UNIONPAY_TOTALS.replace("0.12", "0.13")), "should be 0.47"),
    "row cut": ("unionpay", bills.UNIONPAY[:-10], "line 3: The row has 599 bytes"),
    "batch unbalanced": ("adyen", without_line(bills.ADYEN, 6), "should be 0, but the rows come to 79.53"),
    "unknown zone": ("adyen", bills.ADYEN.replace("PST", "IST"), 'line 4: column "TimeZone", value "IST"'),
    "no buyer's currency": ("stripe", bills.STRIPE.replace("customer_facing_currency", "x"), "line 4.*buyer's"),
    "more pages": ("stripe-json", bills.STRIPE_JSON.replace("false", "true"), "more pages follow"),
    "workbook": ("csv", bills.zipped({"[Content_Types].xml": b"<x/>", "xl/workbook.xml": b"<x/>"}), "workbook"),
    "other profile": ("wechat", bills.CSV, "no header .* of the profile wechat"),
}  # fmt: skip


@pytest.mark.parametrize(("profile", "content", "message"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_refused_and_prints_nothing(refusal, profile, content, message):
    assert re.search("bill.*" + message, refusal(profile, content))


def test_the_csv_output_reads_back_the_same(arguments, read):
    content = bills.STRIPE.replace("ch_2", "=1+1")
    exported = program.output(*arguments("stripe", content, "--format", "csv"))
    assert ",'=1+1," in exported
    assert read("csv", exported) == read("stripe", content)


def test_a_zip_from_a_mac_in_any_locale(arguments):
    packed = bills.zipped({"账单/": b"", "账单/三月.csv": bills.CSV.encode(), "__MACOSX/账单/._三月.csv": b"\0\5"})
    for locale in "C", "C.UTF-8":
        assert "19.99" in program.output(*arguments("csv", packed, "--summary"), env=program.environment(LC_ALL=locale))


def test_several_files_and_many_lines(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("order_no,amount\n" + "".join(f"{name}{n},1\n" for n in range(1500)))
    flags = "--profile", "csv", "--currency", "usd", tmp_path / "a", tmp_path / "b"
    table = program.output("statement", *flags).splitlines()
    assert len(table) == 3001 and "b1499" in table[-1]
    assert "3,000.00" in program.output("statement", "--summary", *flags)


def test_wrong_usage_and_what_is_no_file(tmp_path):
    (tmp_path / "bill").write_text(bills.CSV)
    os.mkfifo(tmp_path / "pipe")
    for status, message, *words in [
        (2, "needs --profile", "bill"),
        (2, "no profile", "--profile", "cvs", "bill"),
        (2, "Name the statement's file", "--profile", "csv"),
        (2, "ISO 4217", "--profile", "csv", "--currency", "yuan", "bill"),
        (2, "no encoding", "--profile", "csv", "--encoding", "ansi?x", "bill"),
        (2, "--date takes", "--profile", "csv", "--date", "today", "bill"),
        (1, "No such file", "--profile", "csv", "none"),
        (1, "folder, pipe or device", "--profile", "csv", "pipe"),
    ]:
        done = program.run("statement", *words, cwd=tmp_path)
        assert (done.returncode, message in done.stderr) == (status, True), done.stderr


def test_the_examples_in_the_docs(tmp_path):
    """A block after a line that ends in `NAME`: is that file; a console block holds a command and what it prints."""
    commands = 0
    for page in "statements.md", "profiles.md":
        text = (program.ROOT / "docs" / page).read_text()
        for name, content in re.findall(r"`([\w.-]+)`:\n\n```\w*\n(.*?)```", text, re.S):
            (tmp_path / name).write_text(content)
        for command, printed in re.findall(r"```console\n\$ payops (.*?)\n(.*?)```", text, re.S):
            done = program.run(*command.split(), cwd=tmp_path)
            assert done.stdout + done.stderr == printed
            commands += 1
    assert commands >= 4
