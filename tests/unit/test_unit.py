from pathlib import Path

import pytest

from support import tap


@pytest.mark.parametrize("source", sorted(Path(__file__).parent.glob("*.c")), ids=lambda path: path.stem)
def test_cmocka(source, record_property):
    record_property("passed", tap.run_unit(source))
