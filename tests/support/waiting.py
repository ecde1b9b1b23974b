"""How tests wait: for a condition, never for a length of time."""

import os
import time

PATIENCE = int(os.environ.get("PATIENCE", 60))  # seconds; only a failing test waits this long


def wait_until(condition, what="the condition"):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what() if callable(what) else what}"
        time.sleep(0.02)
    return value
