"""No test runs across a midnight. What a whole session shares may still have been made the day before."""

import time

# Hours east of UTC: UTC itself, the demo's and the shop's books, and the test server's own zone.
ZONES = (0, 8, -10)
LONGEST_TEST = 150  # seconds
DAY = 86400


def wait_if_near():
    left = min(-(time.time() + 3600 * hours) % DAY for hours in ZONES)
    if left < LONGEST_TEST:
        time.sleep(left + 1)
