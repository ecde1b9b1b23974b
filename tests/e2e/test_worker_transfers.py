"""Fetching and uploading against real servers on loopback, and against ones that misbehave."""

import hashlib

import pytest

from support import stores
from support.bank import bank, bank_template  # noqa: F401
from support.books import line
from support.stores import SECRET, keys, web  # noqa: F401

STORES = ["sftp", "ftpes", "ftps", "https", "s3", "local"]
UNTRUSTED = "certificate is not trusted"


def refused(bank, why, base, **options):
    log = bank.work(base, status=1, **options)
    assert why in log and why in bank.db.value("select last_error from payops.jobs")
    assert bank.loaded() == [] and bank.archived() == []
    assert not [hidden for hidden in (SECRET, "127.0.0.1", str(bank.folder)) if hidden in log + bank.stored_text()]


@pytest.mark.parametrize("store", STORES)
def test_a_statement_is_awaited_then_fetched_archived_and_reconciled(bank, keys, store):
    bank.books.paid("P1")
    with getattr(stores, store)(bank.folder, keys) as (base, login):
        login["url"] = base + "/{yyyy}-{mm}/day%20{yy}{mm}{dd}.csv"
        refused(bank, "2024-03-10: The file is not there yet.", base, **login)
        (bank.folder / "2024-03").mkdir()
        refused(bank, "2024-03-10: The file is not there yet.", base, **login)
        original = bank.publish(10, line("P1"), line("P2"), name="2024-03/day 240310.csv").read_bytes()
        assert "statements:bank: 2024-03-10 loaded: lines 2, errors 1." in bank.work(base, **login)
    assert bank.loaded() == [(10, 2, True)] and bank.books.errors() == ["P2 platform_missing 10.00"]
    name = f"2024-03-10-{hashlib.sha256(original).hexdigest()[:12]}.csv"
    [kept] = bank.archived()
    assert (kept.name, kept.read_bytes(), kept.stat().st_mode & 0o227) == (name, original, 0)


@pytest.mark.parametrize("store", STORES)
def test_a_bill_goes_up_whole_over_an_earlier_one(bank, keys, store):
    bank.books.paid("P1")
    (bank.folder / "our bill 2024-03-10.csv").write_text("an upload that was never recorded")
    with getattr(stores, store)(bank.folder, keys) as (base, login):
        urls = {"url": base + "/our%20bill%20{date}.csv", "done_url": base + "/{date}.ok"}
        assert "2024-03-10 uploaded" in bank.work(base, "bills", **login, **urls)
    bill = bank.archived("bills")[0].read_bytes()
    assert b"payment,P1," in bill
    assert {file.name: file.read_bytes() for file in bank.folder.iterdir()} == {
        "our bill 2024-03-10.csv": bill,
        "2024-03-10.ok": hashlib.sha256(bill).hexdigest().encode() + b"\n",
    }


def test_sftp_refuses_another_host_key_and_an_unknown_one(bank, keys):
    bank.publish(10, line("P1"))
    (keys / "empty").write_text("")
    with stores.sftp(bank.folder, keys) as (base, login):
        for known in "stranger.known", "empty":
            refused(bank, "host key is not the one in known_hosts", base, **login | {"known_hosts": keys / known})
        refused(bank, "refused the login", base, **login | {"identity": keys / "stranger"})
        refused(bank, "larger than max_size", base, **login, max_size="20B")


@pytest.mark.parametrize(
    "store, secret, why",
    [("https", "token", "status 401"), ("s3", "password", "status 403"), ("ftpes", "password", "refused the login"),
     ("ftps", "password", "refused the login")],
)  # fmt: skip
def test_tls_refuses_a_wrong_certificate_and_the_server_a_wrong_secret(bank, keys, store, secret, why):
    bank.publish(10, line("P1"))
    with getattr(stores, store)(bank.folder, keys) as (base, login):
        refused(bank, UNTRUSTED, base, **login | {"ca_file": keys / "other.pem"})
        refused(bank, UNTRUSTED, base, **login | {"ca_file": None})
        refused(bank, why, base, **login | {secret: SECRET + "!"})
    with getattr(stores, store)(bank.folder, keys, "misnamed") as (base, login):
        refused(bank, UNTRUSTED, base, **login)


def test_a_client_certificate_a_login_and_a_header_are_sent(bank, keys):
    bank.publish(10, line("P1"))
    seen = []
    login = {"ca_file": keys / "server.pem", "user": "shop", "password": "pass", "header": f"X-Key: {SECRET}"}
    with web(bank.folder, lambda h: seen.append(h.headers), keys / "server", keys / "other.pem") as server:
        refused(bank, "transfer failed", server.url, **login)
        bank.work(server.url, **login, client_cert=keys / "other.pem", client_key=keys / "other.key")
    assert [(headers["Authorization"], headers["X-Key"]) for headers in seen] == [("Basic c2hvcDpwYXNz", SECRET)]


def test_ftp_never_goes_on_without_tls(bank, keys):
    bank.publish(10, line("P1"))
    with stores.ftpes(bank.folder, keys, None) as (base, login):
        refused(bank, "SSL level failed", base, **login)


def test_answers_that_are_slow_cut_short_oversized_or_absent(bank):
    whole = bank.publish(10, line("P1"), line("P2")).read_bytes()
    first_line_only = whole[: whole.index(b"payment,P2")]
    with web(bank.folder) as server:
        for why, options, server.answer in [
            ("did not answer in time", {"timeout": "200ms"}, lambda h: h.server.closing.wait()),
            ("transfer failed", {}, lambda h: h.reply(200, first_line_only, Content_Length=len(whole))),
            ("status 206", {}, lambda h: h.reply(206, first_line_only)),
            ("status 202", {}, lambda h: h.reply(202, first_line_only)),
            ("larger than max_size, 100 bytes", {"max_size": "100B"}, lambda h: False),
            ("larger than max_size", {"max_size": "1kB"}, lambda h: h.reply(200, whole * 999, Content_Length=None)),
            ("status 500", {}, lambda h: h.reply(500, whole)),
            ("still empty", {}, lambda h: h.reply(200)),
            ("redirects too often", {}, lambda h: h.reply(302, Location=h.path)),
        ]:
            refused(bank, why, server.url, **options)
    refused(bank, "cannot be reached", server.url)


def test_a_redirect_is_followed_only_within_the_origin(bank):
    bank.publish(10, line("P1"), name="moved.csv")
    with web(bank.folder) as server, web(bank.folder) as other:
        for target in other.url, server.url + "@" + other.url.removeprefix("http://"), f"file://{bank.folder}":
            server.answer = lambda h: h.reply(302, Location=target + "/moved.csv")
            refused(bank, "redirects to another host", server.url, token=SECRET)
        assert other.requests == []
        server.answer = lambda h: h.path != "/moved.csv" and h.reply(302, b"It has moved. " * 99, Location="/moved.csv")
        bank.work(server.url)
    assert bank.loaded() == [(10, 1, True)]


def test_a_value_in_a_url_stays_data(bank):
    with web(bank.folder) as server:
        url = server.url + "/{part}/{date}?p={part}"
        bank.work(url=url, parts="../a b?c=d&e#王%2F", status=1)
        assert "cannot stand in a URL's path" in bank.work(url=url, parts="..", status=1)
    escaped = "..%2Fa%20b%3Fc%3Dd%26e%23%E7%8E%8B%252F"
    assert server.requests == [f"/{escaped}/2024-03-10?p={escaped}"]


def test_a_secret_that_the_endpoint_echoes_is_not_repeated(bank):
    with web(bank.folder, lambda h: h.reply(200, f"order_no,amount\nP1,{SECRET}\n".encode())) as server:
        log = bank.work(server.url, token=SECRET, status=1)
    assert "line 2" in log and SECRET not in log + bank.stored_text()
