"""Runs the program under fault_shim.cpp, and reads the log of its calls."""

import signal
from dataclasses import dataclass
from pathlib import Path

from support.program import PROGRAM, Result

SHIM = PROGRAM.with_name("libfault_shim.so")
SIGNALS = {"kill": signal.SIGKILL, "interrupt": signal.SIGINT, "terminate": signal.SIGTERM}
READS = {"open", "read", "stat", "list"}


@dataclass(frozen=True)
class Fault:
    kind: str  # A key of SIGNALS; "pause"; "io-error", which comes once; or "full-disk", which lasts.
    at: int
    among: str = "calls"  # Or "changes".

    def __str__(self):
        return f"{self.kind} at number {self.at} of the {self.among}"


@dataclass(frozen=True)
class Call:
    name: str
    path: Path
    new_path: Path | None
    is_hit: bool


@dataclass
class Traced:
    result: Result
    calls: list[Call]

    @property
    def hit(self):
        """The first call that met the fault, if any did."""
        return next((call for call in self.calls if call.is_hit), None)

    def numbered(self, among):
        return [call for call in self.calls if among == "calls" or call.name not in READS]


def shim_environment(folder, log, fault=None):
    """Only calls on files under `folder` are logged, or meet the fault."""
    assert SHIM.exists(), f"{SHIM} is missing: ./dev test e2e builds it"
    env = {"LD_PRELOAD": str(SHIM), "FAULT_FOLDER": str(folder), "FAULT_LOG": str(log)}
    if fault:
        env |= {"FAULT_KIND": fault.kind, "FAULT_AT": str(fault.at), "FAULT_AMONG": fault.among}
    return env


def read_calls(log):
    lines = (line.split("\t") for line in log.read_text().splitlines())
    return [Call(name, Path(path), Path(new) if new else None, bool(hit)) for name, path, new, hit in lines]


def trace(icekeel, folder, arguments, fault=None):
    log = folder.with_name("calls.log")
    result = icekeel.run(*arguments, env=shim_environment(folder, log, fault), status=None)
    return Traced(result, read_calls(log))
