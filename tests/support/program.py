"""Runs the real program, cut off from the user's configuration, cache and cloud accounts."""

import json
import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import sanitizers

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ICEKEEL_PROGRAM", ROOT / "build" / "icekeel")).resolve()

#: With these variables, Python imports the checkout's package, which runs the program under test.
PYTHON_API = {"PYTHONPATH": str(ROOT / "python"), "ICEKEEL_PROGRAM": str(PROGRAM)}

NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Icekeel:
    """The program, with `home` as its home and working folder."""

    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.cache = self.home / ".cache" / "icekeel"
        self.environment = {"HOME": str(self.home), **NO_CLOUD, **sanitizers.inherited()}

    def run(self, *arguments, status=0, env=None, cwd=None, memory_cap=None):
        """Asserts the exit status, unless `status` is None. `memory_cap` limits the address space."""

        def limit_memory():
            resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))

        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
            env=self.environment | (env or {}),
            cwd=cwd or self.home,
            preexec_fn=limit_memory if memory_cap else None,
            timeout=120,
            check=False,
        )
        assert status in (None, done.returncode), f"exit status {done.returncode}\n{done.stderr}"
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def doctor(self, *arguments, **options):
        """The diagnosis of the one table that the arguments name."""
        (table,) = self.json("doctor", *arguments, **options)["tables"]
        return table

    def inspect(self, *arguments, **options):
        return self.json("inspect", *arguments, **options)["rows"]

    def steps(self, *arguments, **options):
        """The plan for one table, by action."""
        return {step["action"]: step for step in self.json("plan", *arguments, **options)["steps"]}


def findings(diagnosis):
    return {finding["id"]: finding for finding in diagnosis["findings"]}
