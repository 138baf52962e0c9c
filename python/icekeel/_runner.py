"""Runs commands with the options that every command shares, and turns their output into results."""

from __future__ import annotations

import contextlib
import functools
import pathlib
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, TypeVar

from icekeel._arguments import Command, flags_of, words_of
from icekeel._inputs import as_input
from icekeel._process import Child, parse_json
from icekeel._progress import can_show_progress, is_in_notebook
from icekeel._record import Record
from icekeel._rows import Rows
from icekeel.errors import CancelledError, Error
from icekeel.results import Diagnoses, Plan, Receipt, Result

R = TypeVar("R", bound=Record)
Values = Mapping[str, Any]

APPLY = Command("apply", ("file",), changes=True)


@contextlib.contextmanager
def _output_file(chosen: Any) -> Iterator[pathlib.Path]:
    """The path that the caller chose, or else a temporary one."""
    with contextlib.nullcontext() if chosen else tempfile.TemporaryDirectory() as folder:
        yield pathlib.Path(chosen or f"{folder}/output")


class Runner:
    """`options` are the values of the flags that every command takes. Threads may share a runner."""

    def __init__(self, options: Values) -> None:
        self._flags = flags_of(options)
        self._is_quiet = bool(options.get("quiet"))
        self._children: weakref.WeakSet[Child] = weakref.WeakSet()
        self._cancellations = 0

    def cancel(self) -> None:
        self._cancellations += 1
        for child in list(self._children):
            child.stop()

    def call(self, command: Command, kind: type[R], values: Values, stdin: IO[bytes] | None = None) -> R:
        if "data" in values and stdin is None:
            cancellations = self._cancellations
            with as_input(values["data"]) as (named, file):
                if self._cancellations != cancellations:
                    raise CancelledError(f"{command.name} was cancelled, and nothing was changed")
                if file is not None:
                    return self.call(command, kind, {**values, **named}, file)
                values = {**values, **named}
        with tempfile.TemporaryFile() as output:
            child = self._start(command, {**values, "json": True, "yes": command.changes}, stdin, output)
            child.wait()
            output.seek(0)
            document = parse_json(output.read())
        result = None if document is None else kind(document)
        if error := child.error(result, changes=command.changes and not values.get("dry_run")):
            raise error
        if result is None:
            raise Error(f"{command.name} printed no JSON document")
        return result

    def rows(
        self, command: Command, values: Values, on_end: Callable[[], object] = lambda: None
    ) -> Rows | Result:
        """With `out`, the rows go to that file, and the result says how many there were."""
        if values["out"] is not None or values["format"] is not None:
            return self.call(command, Result, values)
        return Rows(
            lambda: self._start(command, {**values, "format": "arrow"}, None, subprocess.PIPE),
            lambda: self.call(command, Result, values).to_dict()["rows"],
            on_end,
        )

    def doctor(self, command: Command, values: Values) -> Diagnoses:
        """In a notebook, one run gives the report and the figures. Elsewhere the report is made on demand."""

        def with_report(values: Values) -> tuple[Diagnoses, str]:
            with _output_file(values["html"]) as path:
                return self.call(command, Diagnoses, {**values, "html": path}), path.read_text(
                    encoding="utf-8"
                )

        def report_now() -> str:
            return with_report({**values, "fail_on": None})[1]

        if values["access"]:
            return self.call(command, Diagnoses, values)
        if values["html"] or is_in_notebook():
            result, page = with_report(values)
            make: Callable[[], str] = page.__str__
        else:
            result, make = self.call(command, Diagnoses, values), functools.cache(report_now)
        for reported in (result, *result.tables) if len(result.tables) == 1 else (result,):
            reported._set_report(make)
        return result

    def plan(self, command: Command, values: Values, after_change: Callable[[], None] = lambda: None) -> Plan:
        with _output_file(values["out"]) as path:
            plan = self.call(command, Plan, {**values, "out": path})
            saved = path.read_bytes()

        def apply(options: Values) -> Receipt:
            with _output_file(None) as file:
                file.write_bytes(saved)
                try:
                    return self.call(APPLY, Receipt, {**options, "file": file})
                finally:
                    after_change()

        plan._set_runner(apply)
        return plan

    def _start(
        self, command: Command, values: Values, stdin: IO[bytes] | None, stdout: IO[bytes] | int
    ) -> Child:
        logs = {"log_progress": not self._is_quiet and can_show_progress()}
        child = Child(
            command.name, [*self._flags, *flags_of(logs), *words_of(command, values)], stdin, stdout
        )
        self._children.add(child)
        return child
