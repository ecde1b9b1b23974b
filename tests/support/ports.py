"""Ports on loopback that stay a test's own even before its server starts, and after that ends."""

import itertools
import socket
from contextlib import suppress

# The kernel gives a port to whoever binds port 0 or connects, but by default none below 32768.
BLOCKS = [range(first, first + 200) for first in range(20000, 32600, 200)]


def own_ports():
    """Processes that run tests side by side each claim a block, by a name that the kernel frees when they end."""
    with socket.socket(socket.AF_UNIX) as claim:
        block = next(block for block in BLOCKS if binds(claim, f"\0payops-test-ports-{block.start}"))
        yield from itertools.cycle(block)


def binds(end, address):
    with suppress(OSError):
        end.bind(address)
        return True
    return False


PORTS = own_ports()


def free_port():
    for port in itertools.islice(PORTS, len(BLOCKS[0])):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if binds(probe, ("127.0.0.1", port)):
                return port
    raise AssertionError("every port of this process is in use")
