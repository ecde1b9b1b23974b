"""Running `payops worker` with a config that is given as text."""

import signal
import subprocess
import tempfile
import textwrap
from pathlib import Path

from support import pooler, program
from support.waiting import PATIENCE, wait_until


def config_file(config):
    file = tempfile.NamedTemporaryFile("w", prefix="payops-", suffix=".conf", encoding="utf-8")
    file.write(textwrap.dedent(config))
    file.flush()
    return file


def environment(db, user, now):
    clock = {"PGAPPNAME": f"now={now}"} if pooler.IS_ON else {"PGOPTIONS": f"-c payops_test.now={now}"}
    return db.env(user) | (clock if now else {})


def once(db, config, *args, user="worker", now=None):
    """The finished `payops worker --once`, whose log is its stderr. `now` sets the test clock, and has no spaces."""
    with config_file(config) as file:
        return program.run("worker", "--once", "--config", file.name, *args, env=environment(db, user, now))


class Worker:
    """Use it in a `with`, at whose end it must stop cleanly, unless it was killed."""

    def __init__(self, db, config, *args, user="worker", now=None):
        self.config, self.output = config_file(config), tempfile.NamedTemporaryFile(prefix="payops-")
        command = [program.PAYOPS, "worker", "--config", self.config.name, *args]
        self.process = subprocess.Popen(
            command, env=environment(db, user, now), stdin=subprocess.DEVNULL, stderr=self.output
        )

    def __enter__(self):
        try:
            return self.wait_for("worker: started")
        except AssertionError:
            self.__exit__(True)
            raise

    def __exit__(self, failure, *_):
        with self.config, self.output:
            try:
                if not failure and self.process.returncode is None:
                    self.stop()
            finally:
                self.kill()

    def log(self):
        return Path(self.output.name).read_text(encoding="utf-8")

    def wait_for(self, text, count=1):
        wait_until(lambda: self.process.poll() is not None or self.log().count(text) >= count, self.log)
        assert self.log().count(text) >= count, self.log()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()
