"""
A program on a real pty, seen through libvterm, as a person would see it.

That person is unhurried: each key is followed by a wait until the program is at rest, and only a screen at rest is
looked at. So no key comes before the preview, menu or refresh that an earlier one asked for, however slow the machine.
"""

import ctypes
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from typing import NamedTuple

from support import program, threads
from support.waiting import PATIENCE

ENTER, TAB, ESC, CTRL_C, CTRL_U = "\r", "\t", "\x1b", "\x03", "\x15"
UP, DOWN, RIGHT, LEFT, PAGE_UP, PAGE_DOWN = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[5~", "\x1b[6~"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class Position(ctypes.Structure):
    _fields_ = [("row", ctypes.c_int), ("column", ctypes.c_int)]


class RawCell(ctypes.Structure):
    _fields_ = [
        ("chars", ctypes.c_uint32 * 6),
        ("width", ctypes.c_int8),
        ("attributes", ctypes.c_uint),
        ("foreground", ctypes.c_uint8 * 4),
        ("background", ctypes.c_uint8 * 4),
    ]


class Cell(NamedTuple):
    text: str  # empty for the second half of a wide character
    bold: bool
    underlined: bool
    inverse: bool
    colour: int | None  # an index; None is the terminal's own
    background: int | None


def colour_index(colour):
    is_default = colour[0] & 0x06
    return None if is_default else colour[1]


def load_vterm():
    library = ctypes.CDLL("libvterm.so.0")
    pointer, number = ctypes.c_void_p, ctypes.c_int
    for name, result, arguments in [
        ("new", pointer, [number, number]),
        ("free", None, [pointer]),
        ("set_utf8", None, [pointer, number]),
        ("set_size", None, [pointer, number, number]),
        ("input_write", ctypes.c_size_t, [pointer, ctypes.c_char_p, ctypes.c_size_t]),
        ("obtain_screen", pointer, [pointer]),
        ("screen_enable_altscreen", None, [pointer, number]),
        ("screen_reset", None, [pointer, number]),
        ("screen_get_cell", number, [pointer, Position, ctypes.POINTER(RawCell)]),
    ]:
        function = getattr(library, "vterm_" + name)
        function.restype, function.argtypes = result, arguments
    return library


VTERM = load_vterm()


class Terminal:
    """Use it in a `with`, which at its end stops the program and requires that it ends cleanly."""

    is_hurried = False

    def __init__(self, *args, env, size=(80, 24), command=program.PAYOPS):
        self.columns, self.rows = size
        self.output = b""
        self.vterm = VTERM.vterm_new(self.rows, self.columns)
        VTERM.vterm_set_utf8(self.vterm, 1)
        self.screen = VTERM.vterm_obtain_screen(self.vterm)
        VTERM.vterm_screen_enable_altscreen(self.screen, 1)
        VTERM.vterm_screen_reset(self.screen, 1)
        self.master, self.slave = os.openpty()
        self.set_size()
        self.modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", command, *map(str, args)],
            env={"TERM": "xterm-256color"} | env, stdin=self.slave, stdout=self.slave, stderr=self.slave,
        )  # fmt: skip

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if self.process.poll() is None:
                self.process.send_signal(signal.SIGTERM)
                assert failure or self.wait_for_exit() == 0, self.text()
        finally:
            self.process.kill()
            self.process.wait()
            self.hang_up()
            VTERM.vterm_free(self.vterm)

    def set_size(self):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", self.rows, self.columns, 0, 0))

    def resize(self, columns, rows):
        self.rest()
        self.columns, self.rows = columns, rows
        VTERM.vterm_set_size(self.vterm, rows, columns)
        self.set_size()
        self.rest()

    def hang_up(self):
        """As when the SSH link drops."""
        if self.master is not None:
            os.close(self.master)
            os.close(self.slave)
            self.master = None

    def read(self, seconds):
        """Shows what the program writes within this time, and returns whether it wrote."""
        if self.master is None or not select.select([self.master], [], [], seconds)[0]:
            return False
        data = os.read(self.master, 65536)
        self.output += data
        VTERM.vterm_input_write(self.vterm, data, len(data))
        return True

    def settle(self, quiet=0.03):
        while self.read(quiet):
            pass

    def is_at_rest(self):
        """It has read every key, has no query under way, and all that it drew is shown. Or it has ended."""
        if self.master is not None and self.process.poll() is None:
            has_keys = select.select([self.slave], [], [], 0)[0]
            if has_keys or not threads.is_idle(self.process.pid, with_jobs=not self.is_hurried):
                return False
        return not self.read(0)

    def rest(self):
        return self.wait_until(lambda: True, "it never came to rest; a test that stalls the server needs hurried()")

    @contextmanager
    def hurried(self):
        """Within it, keys and looks wait for the drawing alone, and not for the database."""
        was, self.is_hurried = self.is_hurried, True
        try:
            yield self
        finally:
            self.is_hurried = was

    def type_ahead(self, key):
        """Waits for nothing."""
        data = key if isinstance(key, bytes) else key.encode()
        while data:
            data = data[os.write(self.master, data[:512]) :]
            self.read(0)
        return self

    def send(self, *keys):
        for key in keys:
            self.type_ahead(key).rest()
        return self

    def cells(self, row):
        found = []
        for column in range(self.columns):
            raw = RawCell()
            VTERM.vterm_screen_get_cell(self.screen, Position(row, column), raw)
            codes = [*raw.chars, 0]
            text = "" if codes[0] == 0xFFFFFFFF else "".join(map(chr, codes[: codes.index(0)])) or " "
            marks = (bool(raw.attributes & bit) for bit in (0x01, 0x06, 0x20))
            found.append(Cell(text, *marks, colour_index(raw.foreground), colour_index(raw.background)))
        return found

    def lines(self):
        return ["".join(cell.text for cell in self.cells(row)).rstrip() for row in range(self.rows)]

    def text(self):
        return "\n".join(self.lines())

    def line_with(self, text):
        return next((line for line in self.lines() if text in line), "")

    def chosen(self):
        """What is inverted below the top line: the cursor's row, link, choice or button."""
        rows = ("".join(cell.text for cell in self.cells(row) if cell.inverse) for row in range(1, self.rows))
        return " ".join(" ".join(rows).split())

    def wait_until(self, holds, what):
        deadline = time.monotonic() + PATIENCE
        while True:
            ended = self.process.poll() is not None
            at_rest = self.is_at_rest()
            if at_rest and holds():
                return self
            assert not (ended and at_rest) and time.monotonic() < deadline, f"{what}:\n{self.text()}"
            self.read(0.05 if at_rest else 0.005)

    def wait_for(self, *texts):
        return self.wait_until(lambda: all(text in self.text() for text in texts), f"never saw all of {texts}")

    def wait_gone(self, text):
        return self.wait_until(lambda: text not in self.text(), f"{text!r} stayed")

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None, "it did not exit")
        self.settle()
        return self.process.returncode

    def is_restored(self):
        left_screen = self.output.count(b"\x1b[?1049h") == self.output.count(b"\x1b[?1049l")
        left_paste = self.output.count(b"\x1b[?2004h") == self.output.count(b"\x1b[?2004l")
        return left_screen and left_paste and termios.tcgetattr(self.slave) == self.modes

    def go(self, line, *expected):
        """Types a line at the console's `:` prompt."""
        return self.send(":", line, ENTER).wait_gone("Tab complete").wait_for(*expected)

    def choose(self, text, key=TAB):
        """Presses `key` until what is chosen holds `text`."""
        for _ in range(60):
            self.rest()
            before = self.chosen(), self.text()
            if text in before[0]:
                return self
            self.send(key).wait_until(lambda: (self.chosen(), self.text()) != before, f"{key!r} never reached {text!r}")
        raise AssertionError(f"{text!r} cannot be chosen:\n{self.text()}")

    def submit(self, reason):
        """In a dialog whose Reason has the focus: types it, passes Cancel, and presses the button."""
        return self.wait_gone("Working").send(reason, TAB, TAB, ENTER)


def console(database, *args, user="ops", size=(80, 24), hurried=False, **variables):
    """The console on a support.postgres.Database, once it has drawn itself.

    `hurried` is for a stall at the start.
    """
    terminal = Terminal(*args, env=database.env(user) | variables, size=size)
    terminal.is_hurried |= hurried
    try:
        return terminal.wait_for(f"{user}@")
    except AssertionError:
        terminal.__exit__(True)
        raise
