"""Reads an xlsx file as Excel would, keeping apart text, numbers, times and formulas."""

import re
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal
from xml.etree import ElementTree


def value(cell, patterns):
    assert cell.find("{*}f") is None, "a formula"
    if cell.get("t") == "inlineStr":
        return re.sub("_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), cell.findtext("{*}is/{*}t"))
    stored = cell.findtext("{*}v")
    if stored is None:
        return ""
    if cell.get("t") == "b":
        return stored == "1"
    if "yyyy" in patterns[int(cell.get("s"))]:
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(stored) * 86400))
    return Decimal(f"{float(stored):.15g}")


def sheets(path):
    """Each sheet by its name, as a dict for each row from a column's letter to its cell."""
    with zipfile.ZipFile(path) as book:
        styles, index = (ElementTree.fromstring(book.read(f"xl/{n}.xml")) for n in ("styles", "workbook"))
        names = [sheet.get("name") for sheet in index.findall("{*}sheets/*")]
        pages = [ElementTree.fromstring(book.read(f"xl/worksheets/sheet{n + 1}.xml")) for n in range(len(names))]
    codes = {found.get("numFmtId"): found.get("formatCode") for found in styles.findall("{*}numFmts/*")}
    patterns = [codes.get(style.get("numFmtId"), "") for style in styles.findall("{*}cellXfs/*")]
    return {
        name: [
            {cell.get("r").rstrip("0123456789"): value(cell, patterns) for cell in row}
            for row in page.findall("{*}sheetData/*")
        ]
        for name, page in zip(names, pages)
    }


def read(path):
    """A dict for each row of the first sheet, without its empty cells."""
    header, *rows = next(iter(sheets(path).values()))
    return [{header[letter]: cell for letter, cell in row.items()} for row in rows]
