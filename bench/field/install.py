"""Installs each peer from its registry, pinned, in an environment of its own under the dev cache."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HOME = Path(os.environ.get("ICEKEEL_DEV_HOME") or CACHE / "icekeel-dev") / "peers"


class Unable(Exception):
    """A tool did not install, or did not do a workload. The text says why, and is reported."""


def last_line(output: str) -> str:
    return next((line.strip() for line in reversed(output.splitlines()) if line.strip()), "no message")[:200]


def step(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    if not shutil.which(command[0]):
        raise Unable(f"does not install: {command[0]} is missing")
    done = subprocess.run(
        command, env=os.environ | dict(env or {}), capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise Unable(f"does not install: {last_line(done.stdout + done.stderr)}")


def once(name: str, pins: tuple[str, ...], fill: Callable[[Path], None]) -> Path:
    """The environment's `bin` folder. Other pins make another environment."""
    folder = HOME / f"{name}-{hashlib.sha256(repr(pins).encode()).hexdigest()[:12]}"
    if not (folder / ".ready").exists():
        print(f"Installing {' '.join(pins)} (first use only)", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill(folder)
        (folder / ".ready").touch()
    return folder / "bin"


def from_pypi(name: str, *pins: str) -> Path:
    def fill(folder: Path) -> None:
        step(sys.executable, "-m", "venv", folder)
        step(folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--only-binary", ":all:", *pins)
        # As in the tests' environment: conda's SQLite needs conda's C++ library, so that must load first.
        (packages,) = folder.glob("lib/python3.*/site-packages")
        (packages / "sqlite_first.pth").write_text("import sqlite3\n")

    return once(name, pins, fill)


def from_go(name: str, pin: str) -> Path:
    return once(name, (pin,), lambda folder: step("go", "install", pin, env={"GOBIN": str(folder / "bin")}))
