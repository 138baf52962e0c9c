"""The program as a child process: starting it, relaying its log, stopping it, and reading its exit status."""

from __future__ import annotations

import fcntl
import json
import logging
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from icekeel import errors
from icekeel._progress import ProgressBar

LOG = logging.getLogger("icekeel")
LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING}
ERRORS: dict[int, type[errors.Error]] = {
    2: errors.UsageError,
    3: errors.ProblemFoundError,
    4: errors.OutcomeUnknownError,
    5: errors.ConflictError,
}
#: After these, the program finishes a commit that it has sent, reports, and then ends by the same signal.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def program_path() -> Path:
    """The icekeel program that this package runs: `ICEKEEL_PROGRAM`, or else the one installed with it."""
    if chosen := os.environ.get("ICEKEEL_PROGRAM"):
        return Path(chosen)
    for prefix in Path(__file__).absolute().parents:
        if (prefix / "libexec" / "icekeel").is_dir() and (prefix / "bin" / "icekeel").is_file():
            return prefix / "bin" / "icekeel"
    raise errors.Error(
        "the icekeel program is not installed beside this package. Install the wheel, or set ICEKEEL_PROGRAM."
    )


class Child:
    """One run of the program. Its words go through a nameless file, so that `ps` shows no secret."""

    def __init__(
        self, command: str, words: Sequence[str], stdin: IO[bytes] | None, stdout: IO[bytes] | int
    ) -> None:
        if any("\0" in word for word in words):
            raise errors.UsageError("an argument holds a NUL character")
        self.command = command
        self._failures: list[str] = []
        self._is_stopping = False
        with tempfile.TemporaryFile() as file:
            file.write(b"".join(os.fsencode(word) + b"\0" for word in ("--log-format", "json", *words)))
            file.flush()
            # A daemon may have closed its standard streams, whose numbers the child needs for its own.
            descriptor = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 3)
            try:
                self.process = subprocess.Popen(
                    [program_path(), command, "--arguments-from", f"/proc/self/fd/{descriptor}"],
                    stdin=stdin or subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=subprocess.PIPE,
                    pass_fds=[descriptor],
                )
            finally:
                os.close(descriptor)

    def stop(self) -> None:
        """Asks the program to stop cleanly. It asks only once, since a second signal would end it at once."""
        if not self._is_stopping:
            self._is_stopping = True
            self.process.terminate()

    def wait(self) -> None:
        """Relays the log until the program ends. One Ctrl-C waits for a clean stop; a second kills it."""
        try:
            self._relay()
        except BaseException:
            self.stop()
            try:
                self._relay()
            finally:
                self.process.kill()
                self.process.wait()
            raise
        finally:
            assert self.process.stderr is not None
            self.process.stderr.close()

    def _relay(self) -> None:
        bar = ProgressBar()
        try:
            for line in self.process.stderr or ():
                event = parse_json(line) or {
                    "level": "error",
                    "message": line.decode(errors="replace").strip(),
                }
                if event["level"] == "progress":
                    bar.show(event["message"], event["done"], event["total"])
                    continue
                bar.clear()
                if event["level"] == "error":
                    self._failures.append(_describe(event))
                else:
                    LOG.log(LEVELS[event["level"]], "%s", event["message"])
            self.process.wait()
        finally:
            bar.clear()

    def error(self, result: Any = None, *, changes: bool = False) -> errors.Error | None:
        """The exception for how the program ended. `result` is what it printed, if that was whole."""
        status = self.process.returncode
        if status == 0:
            return None
        said = "\n".join(self._failures)
        if status > 0:
            return ERRORS.get(status, errors.Error)(said or _describe_problems(self.command, result), result)
        ended = f"{self.command} was ended by {signal.Signals(-status).name}. {said}".strip()
        if changes and _may_have_committed(result):
            return errors.OutcomeUnknownError(
                f"{ended}\nLook at the table's snapshots before calling again.", result
            )
        return (errors.CancelledError if -status in STOP_SIGNALS else errors.Error)(ended, result)


def parse_json(text: bytes) -> dict[str, Any] | None:
    """None unless the text is a whole JSON object."""
    try:
        document = json.loads(text)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def _describe(event: dict[str, Any]) -> str:
    table, message = event.get("table", ""), event["message"]
    named = message if message.startswith(table) else f"{table}: {message}"
    return f"{named}\n  {event['next_step']}" if "next_step" in event else str(named)


def _describe_problems(command: str, result: Any) -> str:
    document = result.to_dict() if result is not None else {}
    lines = [f"{command} found a problem; see this exception's `result`."]
    for table in document.get("tables", []):
        found = [f"{finding['severity']}: {finding['summary']}" for finding in table.get("findings", [])]
        found += [problem["message"] for problem in table.get("problems", [])]
        found += [check["detail"] for check in table.get("access", []) if check["outcome"] == "failed"]
        lines += [f"{table['table']}: {text}" for text in found]
    return "\n".join(lines[:20])


def _may_have_committed(result: Any) -> bool:
    if result is None:
        return True
    document = result.to_dict()
    return any(part.get("status") == "unknown" for part in (document, *document.get("steps", [])))
