"""Each script runs in psql, as the superuser, on a fresh database with the core. Scripts can \\ir those of include/."""

from pathlib import Path

import pytest

from support import tap


@pytest.mark.parametrize("script", sorted(Path(__file__).parent.glob("*.sql")), ids=lambda path: Path(str(path)).stem)
def test_pgtap(script, db, record_property):
    record_property("passed", tap.run_sql(script, db))
