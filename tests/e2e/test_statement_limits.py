"""Files built to exhaust memory, read by the plain build under a cap that any growth would hit."""

import gzip
import json
import resource
import subprocess
import zipfile

import pytest

from support import bills, program

MIB = 1 << 20
CAP = 192 * MIB
HEADER = b"order_no,amount\n"
RECORD = json.dumps(bills.stripe_transaction("charge", "ch", 1, 0) | {"note": "x" * 2000}).encode()


def read(profile, path):
    command = [program.PLAIN_PAYOPS, "statement", "--profile", profile, "--currency", "USD", "--summary"]
    return subprocess.run(
        [*command, "--format", "json", path],
        env=program.environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )


def write(path, start, piece, mebibytes, end=b""):
    """A small gzip file that unpacks to `piece` over and over. Returns how many times."""
    count = MIB // len(piece)
    path.write_bytes(gzip.compress(start) + gzip.compress(piece * count) * mebibytes + gzip.compress(end))
    return count * mebibytes


@pytest.mark.parametrize(
    ("profile", "start", "piece", "limit"),
    [
        ("csv", HEADER, b"x", "64 KiB"),
        ("csv", HEADER + b'"', b"A,1\n", "64 KiB"),
        ("csv", HEADER, b"x" * 60000 + b",", "1 MiB"),
        ("csv", HEADER, b",", "512 columns"),
        ("csv", b"order_no,amount", b",", "512 columns"),
        ("csv", b"", b"x", "no header"),
        ("unionpay", b"", b"x", "1 MiB"),
        ("stripe-json", b"", b"[", "should start"),
        ("stripe-json", b"", b'{"a":', "64 levels"),
        ("stripe-json", b'{"a":[', b"{},", "1 MiB"),
        ("stripe-json", b'{"id":"' + b"x" * 65537 + b'"}', b" ", "64 KiB"),
        ("stripe-json", b'{"data":[', RECORD + b",", "48 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit(tmp_path, profile, start, piece, limit):
    write(tmp_path / "bill", start, piece, 1024)
    done = read(profile, tmp_path / "bill")
    assert (done.returncode, done.stdout) == (1, "") and limit in done.stderr


def test_too_large_is_refused_before_it_is_read(tmp_path):
    with open(tmp_path / "sparse", "wb") as sparse:
        sparse.write(HEADER)
        sparse.truncate((32 << 30) + 1)
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("a.csv", "w", force_zip64=True) as member:
            member.write(HEADER)
        archive.filelist[0].file_size = 33 << 30
        archive.fp.seek(0)
        archive.fp.write(archive.filelist[0].FileHeader(zip64=True))
    for name in "sparse", "zip":
        assert "limit of 32.0" in read("csv", tmp_path / name).stderr


@pytest.mark.parametrize(
    ("profile", "start", "piece", "mebibytes", "end"),
    [
        ("csv", HEADER, b"A" * 200 + b",1\n", 256, b""),
        ("stripe-json", b"[", RECORD + b",", 47, b"]"),
        ("stripe-json", b"", RECORD + b"\n", 50, b""),
        ("stripe-json", b"", RECORD[:-1] + b',"a":[' + b"{}," * 340000 + b"{}]}", 2, b""),
    ],
    ids=["csv", "one document", "JSON Lines", "the costliest record"],
)
def test_within_the_limits_memory_stays_level(tmp_path, profile, start, piece, mebibytes, end):
    count = write(tmp_path / "bill", start, piece, mebibytes, end)
    done = read(profile, tmp_path / "bill")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)[0]["payments"] == count
