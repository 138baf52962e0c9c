"""A running `icekeel serve`, and the reading of its metrics."""

import contextlib
import json
import re
import subprocess
import time
import urllib.error
import urllib.request
import uuid

from support.program import PROGRAM
from support.warehouse import Warehouse


def samples(text):
    """Values by metric name, and then by the text of their labels."""
    found = {}
    for name, labels, value in re.findall(r"^icekeel_(\w+)(?:\{(.*)\})? (\S+)$", text, re.M):
        found.setdefault(name, {})[labels] = float(value)
    return found


def total(text, name, *labels):
    """Of the samples that have these labels; None if there are none."""
    values = [v for key, v in samples(text).get(name, {}).items() if all(label in key for label in labels)]
    return sum(values) if values else None


def eventually(look, what=""):
    deadline = time.monotonic() + 90
    while not (found := look()):
        assert time.monotonic() < deadline, what
        time.sleep(0.05)
    return found


def fetch(url, **headers):
    """The status and the body."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers), timeout=60) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


class Served:
    def __init__(self, process, log):
        self.process, self.log = process, log
        self.url = eventually(lambda: re.search(r"http://[\d.]+:\d+", self.running_log()))[0]
        eventually(lambda: fetch(f"{self.url}/readyz")[0] == 200)

    def running_log(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.log.read_text()

    def messages(self):
        return [json.loads(line)["message"] for line in self.log.read_text().splitlines()]

    def total(self, name, *labels):
        return total(fetch(f"{self.url}/metrics")[1], name, *labels)

    def refreshes(self, count=3):
        """Waits for so many more."""
        start = self.total("refreshes_total")
        eventually(lambda: self.total("refreshes_total") >= start + count)


@contextlib.contextmanager
def serving(house, *flags, policy=None, port=0):
    """`house` is a Warehouse, or a Lake, which is the default catalog."""
    home = house.icekeel.home
    log = home / f"{uuid.uuid4()}.log"
    command = [PROGRAM, "serve", "--listen", f"127.0.0.1:{port}", "--interval", "50ms"]
    if isinstance(house, Warehouse):
        command += ["-c", house.folder]
    if policy is not None:
        log.with_suffix(".yaml").write_text(json.dumps({"version": 1} | policy))
        command += ["--policy", log.with_suffix(".yaml")]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--log-format", "json", *flags], stderr=output, env=house.icekeel.environment, cwd=home
        )
    try:
        yield Served(process, log)
    finally:
        process.kill()
        process.wait()
