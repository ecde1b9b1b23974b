"""Writes the fuzzer's first inputs into a folder. Each is a profile's name or text, a NUL, and a statement."""

import gzip
import sys
from pathlib import Path

from support import bills

PROFILES = Path(__file__).resolve().parents[2] / "profiles"

SPELLINGS = """\
Report\nkind;order_no;amount;fee;occurred_at
fee;="007";(1.234);0,5 €;03/04/2026 3:30 PM
payment;"a\n";1 234,50;１;13/04/2026
payment;4.2;5;;4 Mar 2026 08:00:00.5+01:00
payment;B;5;;46095,5
Total;;9;;
"""
OWN = """\
[profile]\nextends = csv\nheader = order_no, amount, d, t\nskip = T\nunits = minor\ntime_layout = DD/MM/YY hh\nminus = D
[columns]\noccurred_at = d + t\n[currencies]\nCNY = RMB\n[total sum]\npattern = ^T,(\\d+)\nsum = amount
"""


def main(folder: Path) -> None:
    seeds = [
        *bills.SAMPLES,
        *(((PROFILES / f"{name}.profile").read_text(), content) for name, content in bills.SAMPLES),
        ("csv", SPELLINGS.encode()),
        ("wechat", gzip.compress(bills.WECHAT.encode())),
        ("[profile]\nextends = csv\nencoding = UTF-16\n", bills.CSV.encode("utf-16")),
        (OWN, b"A,150,04/03/26,10\nT,150\n"),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for number, (profile, content) in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(profile.encode() + b"\0" + content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
