"""One table. Most of its methods are generated, in `_table_commands`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, overload

from icekeel._arguments import Command, Path, Ref, Texts
from icekeel._checks import checked_methods
from icekeel._process import LOG
from icekeel._rows import Rows
from icekeel._runner import R, Runner, Values
from icekeel._table_commands import TableCommands
from icekeel.errors import UsageError
from icekeel.results import Checks, Diagnosis, Plan, Result, TableCheck

SCAN = Command("scan", ("table",), ("columns",))
CHANGES = Command("changes", ("table",), ("on",))
INSPECT = Command("inspect", ("table", "view"))
#: What delta-rs, PyIceberg and Spark call the same things.
OTHER_NAMES = {
    "optimize": "compact(), or fix() for all maintenance",
    "rewrite_data_files": "compact()",
    "vacuum": "expire() and orphans(), or fix() for all maintenance",
    "maintenance": "fix()",
    "expire_snapshots": "expire()",
    "remove_orphan_files": "orphans()",
    "append": "load(data)",
    "overwrite": "load(data, overwrite=True)",
    "add_files": "load(paths, in_place=True)",
    "upsert": "merge(data, on=...)",
    "restore": "rollback(to)",
    "load_cdf": "changes(since=...)",
    "compute_table_stats": "analyze()",
    "history": 'inspect("snapshots")',
    "schema": 'inspect("schema")',
    "to_arrow": "scan().to_arrow()",
    "to_pandas": "scan().to_pandas()",
    "to_pyarrow_table": "scan().to_arrow()",
}


@checked_methods
class Table(TableCommands):
    """One table, from `Catalog.table` or `icekeel.table`. It holds no state: each call loads it afresh."""

    def __init__(self, runner: Runner, name: str, twin: Any = None) -> None:
        """`twin` is the PyIceberg table to refresh after a change."""
        self.name = name
        self._runner, self._twin = runner, twin
        self._is_one_table = twin is not None

    def __repr__(self) -> str:
        return f"Table({self.name!r})"

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = f". Use {OTHER_NAMES[name]}" if name in OTHER_NAMES else ""
            raise AttributeError(f"Table has no '{name}'{hint}")

    @overload
    def scan(
        self,
        where: str | None = None,
        *,
        columns: Texts | None = None,
        limit: int | None = None,
        at: Ref | None = None,
    ) -> Rows: ...
    @overload
    def scan(self, where: str | None = None, *, at: Ref | None = None, count: Literal[True]) -> int: ...
    @overload
    def scan(
        self,
        where: str | None = None,
        *,
        columns: Texts | None = None,
        limit: int | None = None,
        at: Ref | None = None,
        out: Path,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
    ) -> Result: ...
    def scan(
        self,
        where: str | None = None,
        *,
        columns: Texts | None = None,
        limit: int | None = None,
        at: Ref | None = None,
        count: bool = False,
        out: Path | None = None,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
    ) -> Rows | int | Result:
        """Read the table's rows.

        Args:
            where: Only rows for which this SQL condition is true.
            columns: Read only these columns; a nested one as "address.city".
            limit: Stop after this many rows.
            at: Read this snapshot id, branch, tag or instant instead of main.
            count: Return only the number of rows.
            out: Write the rows to this file, which appears only once it is complete.
            format: For `out`: table, csv, jsonl, parquet or arrow. Default: by its extension.
            verbatim: In a CSV file, do not guard text that a spreadsheet would run as a formula.
            vertical: In a table, give each value a line of its own.
        """
        values = self._named(locals())
        return (
            int(self._runner.call(SCAN, Result, values).count) if count else self._runner.rows(SCAN, values)
        )

    @overload
    def changes(
        self,
        *,
        since: Ref | None = None,
        until: Ref | None = None,
        net: bool = False,
        on: Texts | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        dry_run: bool = False,
    ) -> Rows: ...
    @overload
    def changes(
        self,
        *,
        since: Ref | None = None,
        until: Ref | None = None,
        net: bool = False,
        on: Texts | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        out: Path,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
        dry_run: bool = False,
    ) -> Result: ...
    def changes(
        self,
        *,
        since: Ref | None = None,
        until: Ref | None = None,
        net: bool = False,
        on: Texts | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        out: Path | None = None,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
        dry_run: bool = False,
    ) -> Rows | Result:
        """Read the rows that each commit inserted, deleted or updated.

        Args:
            since: Start after this snapshot. Default: the cursor, or the table's first commit.
            until: End with this snapshot. Default: main.
            net: Fold the range into one change for each row.
            on: The columns that make a delete and an insert one update. Default: the identifier fields.
            cursor: Resume where this cursor stopped. It moves once the last row has been read, or `out` is
                whole. Only `out` keeps the changes if your program dies after that.
            limit: Stop after this many rows.
            out: Write the rows to this file, or to a new file in this folder.
            format: For `out`: table, csv, jsonl, parquet or arrow. Default: by its extension, or parquet.
            verbatim: Has no effect, since changes are always verbatim.
            vertical: In a table, give each value a line of its own.
            dry_run: Leave the cursor where it is.
        """
        values = self._named(locals())
        if cursor is None or dry_run or limit is not None or out is not None or format is not None:
            return self._runner.rows(CHANGES, values)
        # The program cannot see whether the rows in the pipe were used, so the cursor is moved from here.
        ends = self._runner.call(CHANGES, Result, {**values, "dry_run": True, "limit": 0}).to_dict()
        start, end = ends["since_snapshot_id"], ends["until_snapshot_id"]
        fixed = {"dry_run": True, "until": end} | ({"since": start, "cursor": None} if start else {})
        move = functools.cache(lambda: end and self.cursor("set", cursor, to=end))
        return self._runner.rows(CHANGES, {**values, **fixed}, move)

    def _named(self, values: Values) -> Values:
        return {name: value for name, value in values.items() if name != "self"} | {
            "table": self.name,
            "tables": None,
        }

    def _call(self, command: Command, kind: type[R], values: Values) -> R:
        values = self._for(command, values)
        is_changed = command.changes and not values["dry_run"]
        try:
            result = self._runner.call(command, kind, values)
            if is_changed and command.name in ("rename", "drop"):
                self.name, self._twin = result.to_dict().get("new_name", self.name), None
            return result
        finally:
            if is_changed:
                self._refresh()

    def _doctor(self, command: Command, values: Values) -> Diagnosis:
        tables = self._runner.doctor(command, self._for(command, values)).tables
        self._check_is_one(tables)
        return tables[0]

    def _check(self, command: Command, values: Values) -> TableCheck:
        tables = self._call(command, Checks, values).tables
        self._check_is_one(tables)
        return tables[0]

    def _plan(self, command: Command, values: Values) -> Plan:
        self._confirm_is_one_table()
        return self._runner.plan(command, self._for(command, values), self._refresh)

    def _for(self, command: Command, values: Values) -> Values:
        if "tables" not in command.arguments:
            return self._named(values)
        if command.changes:
            self._confirm_is_one_table()
        return {**self._named(values), "table": None, "tables": self.name}

    def _confirm_is_one_table(self) -> None:
        """The commands for many tables would take a namespace or a glob, and change every table in it."""
        if not self._is_one_table:
            self._check_is_one(
                [self._runner.call(INSPECT, Result, self._named({"view": "schema", "limit": 0}))]
            )

    def _check_is_one(self, results: list[Any]) -> None:
        if len(results) != 1 or results[0].table.lower() != self.name.lower():
            raise UsageError(
                f"'{self.name}' is not the name of one table. "
                "The methods of Catalog take namespaces and globs."
            )
        self._is_one_table = True

    def _refresh(self) -> None:
        try:
            if self._twin is not None:
                self._twin.refresh()
        except Exception as error:  # Raising would make a change that succeeded look like one that failed.
            LOG.warning("the PyIceberg table %s was not refreshed: %s", self.name, error)
