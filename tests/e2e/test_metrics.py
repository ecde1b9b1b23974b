"""`payops metrics` and the worker's endpoint, as Prometheus reads them."""

import http.client
import socket
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from support.monitoring import add_orders, configure, get, get_json, needs, samples, serving
from support.ports import free_port
from support.postgres import Database
from support.worker import Worker, once, wait_until

ODD = 'a"b\\c\nd} 1 微信'


def test_the_figures_are_the_sources(monitored):
    db = monitored
    configure(db, metrics_accounts="w1, nobody")
    db.sql("""
        insert into payops_source.orders (status, created_at, paid_at)
        select 'succeeded', now() - interval '5 minutes', now() - interval '5 minutes' + n * interval '1 second'
        from generate_series(1, 100) n;
        insert into payops_source.accounts (id, balance, kind)
        values ('f1', 1.25, 'fees'), ('f2', 2.5, 'fees'), ('w1', 7, 'wallet');
        insert into payops_source.messages (status) values ('pending'), ('pending'), ('dead'), ('sent');
        insert into payops.error (channel, date, kind, ref, type, subject, difference, currency)
        select 'bank', current_date, 'payment', d, 'fee_mismatch', 'fee', d, 'CNY' from unnest('{3,-4}'::int[]) d""")
    add_orders(db, "failed", 3)
    add_orders(db, "processing", 2, ago="3 hours")
    add_orders(db, "failed", 4, ago="3 hours")
    add_orders(db, "failed", 5, ago="30 hours")
    wanted = {
        ("payments", "channel=bank", "result=paid", "window=1h"): 100,
        ("payments", "channel=bank", "result=failed", "window=1h"): 3,
        ("payments", "channel=bank", "result=failed", "window=24h"): 7,
        ("payments", "channel=bank", "result=closed", "window=24h"): 0,
        ("paid_amount", "channel=bank", "currency=CNY", "window=1h"): 1000,
        ("payment_latency_seconds", "channel=bank", "percentile=50"): 50,
        ("payment_latency_seconds", "channel=bank", "percentile=99"): 99,
        ("balance", "channel=", "currency=CNY", "kind=fees"): 3.75,
        ("account_balance", "account=w1", "currency=CNY"): 7,
        ("open_errors", "channel=bank", "type=fee_mismatch"): 2,
        ("open_errors_amount", "currency=CNY"): 7,
        ("messages", "state=pending"): 2,
        ("stuck", "entity=order"): 2,
        ("capped", "what=messages"): 0,
    }
    assert once(db, "", "--job", "volume").returncode == 0
    found = samples(db.payops("metrics", "--read-only", user="viewer"))
    assert {key: found.get(key) for key in wanted} == wanted
    assert found["job_runs_total", "name=volume"] >= 1
    assert db.run("metrics", "--format", "json").returncode == 2


def test_no_data_multiplies_the_series_and_a_partial_balance_is_left_out(monitored):
    db = monitored
    add_orders(db, "succeeded", 1)
    db.sql("""insert into payops_source.orders (status, channel, currency)
              select case n % 2 when 0 then 'succeeded' else 'odd' || n end, 'c' || n, 'x' || n
              from generate_series(1, 600) n;
              insert into payops_source.accounts (id, balance, kind)
              select n, 1, 'fees' from generate_series(1, 10001) n""")
    found = samples(db.payops("metrics"))
    hour = {key: value for key, value in found.items() if key[0] == "payments" and "window=1h" in key}
    assert len({key[1] for key in hour}) == 51 and len({key[2] for key in hour}) == 6 and sum(hour.values()) == 601
    assert {key[2] for key in found if key[0] == "paid_amount"} == {"currency=CNY", "currency=other"}
    assert found["capped", "what=balances"] == 1 and not [key for key in found if key[0] == "balance"]


@needs("promtool")
def test_promtool_accepts_every_family(demo):
    configure(demo, metrics_accounts=demo.value("select min(id) from payops_source.accounts"))
    assert once(demo, "", "--job", "alerts,volume").returncode == 0
    text = demo.payops("metrics")
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert {key[0] for key in samples(text)} >= {name for (name,) in demo.sql("select name from payops.metrics()")}


@needs("prometheus")
def test_prometheus_scrapes_the_worker_and_gets_each_label_as_it_was(monitored, tmp_path):
    add_orders(monitored, "failed", 3, ODD)
    add_orders(monitored, "failed", 1, "bell\a")
    ours, theirs = free_port(), free_port()
    job = {"job_name": "payops", "scrape_interval": "2s", "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}]}
    query = "/api/v1/query?query=" + quote('payops_payments{result="failed",window="1h",job="payops"}')
    with (
        Worker(monitored, f"[metrics]\nport = {ours}", "--job", "metrics,volume"),
        serving("prometheus", tmp_path, theirs, {"scrape_configs": [job]}, f"--storage.tsdb.path={tmp_path}/data"),
    ):
        series = wait_until(lambda: get_json(theirs, query)["data"]["result"], "a scrape")
        done = subprocess.run(["promtool", "check", "metrics"], input=get(ours, "/metrics"), text=True)
    assert {one["metric"]["channel"]: one["value"][1] for one in series} == {ODD: "3", "bell\\x07": "1"}
    assert done.returncode == 0


def status(port, method, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path)
        return connection.getresponse().status


@pytest.mark.unpooled("a pooler keeps its clients waiting while the database refuses it")
def test_the_endpoint_is_on_loopback_waits_for_its_port_and_outlives_the_database(monitored):
    db, port = monitored, free_port()
    with socket.create_server(("127.0.0.1", port)) as holder:
        with Worker(db, f"[metrics]\nport = {port}", "--job", "metrics") as worker:
            worker.wait_for("metrics: failed")
            holder.close()
            assert samples(wait_until(lambda: get(port, "/metrics")))["database_up",] == 1
            sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
            assert [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{port:04X}")] == [f"0100007F:{port:04X}"]
            with socket.create_connection(("127.0.0.1", port)) as idle:
                idle.sendall(b"GET /met")
                assert status(port, "GET", "/") == 404
                assert (status(port, "POST", "/metrics"), status(port, "HEAD", "/metrics")) == (405, 200)

            cluster = Database(db.server, "postgres")
            cluster.sql(f"alter database {db.name} allow_connections false")
            cluster.sql("select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = %s", db.name)
            down = samples(get(port, "/metrics"))
            assert down["database_up",] == 0 and ("workers", "state=alive") not in down
            cluster.sql(f"alter database {db.name} allow_connections true")
            assert samples(get(port, "/metrics"))["database_up",] == 1


@pytest.mark.parametrize(
    ("config", "key"),
    [
        ("[metrics]\nport = 70000", "port"), ("[metrics]\naddress = 127.0.0.1", "port"),
        ("[metrics]\nport = 9464\naddress = here", "address"),
    ],
)  # fmt: skip
def test_a_bad_config_names_its_key(monitored, config, key):
    done = once(monitored, config, "--check")
    assert done.returncode != 0 and key in done.stderr
