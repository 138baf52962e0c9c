"""What the commands return.

The manual's page on JSON output describes every key, including those not declared here.
Sizes are in bytes. Snapshot ids are strings, which any argument that takes a snapshot accepts.
"""

from __future__ import annotations

import html
from collections.abc import Callable
from datetime import datetime, timedelta
from os import PathLike
from typing import Any

from icekeel._checks import checked_methods
from icekeel._record import Record, Records


class Failure(Record):
    """Why a command failed, for one table or as a whole."""

    catalog: str | None
    table: str | None
    message: str
    file: str | None
    next_step: str | None


class Result(Record):
    """The whole output of a command."""

    errors: Records[Failure]


class Finding(Record):
    """One thing that is wrong with a table. `severity` is "high", "medium" or "low"."""

    id: str
    severity: str
    summary: str
    advice: str
    evidence: Record
    command: str | None


class Inventory(Record):
    """Counts of a snapshot's live files."""

    snapshots: int
    manifests: int
    partitions: int
    data_files: int
    data_bytes: int
    records: int
    small_files: int
    position_delete_files: int
    deletion_vectors: int
    equality_delete_files: int


class AccessCheck(Record):
    """One thing that a repair needs. `outcome` is "allowed", "failed", "unavailable" or "unknown"."""

    operation: str
    outcome: str
    needed_for: str
    detail: str | None
    next_step: str | None


class _Reported(Record):
    """A result that a notebook shows as the HTML report."""

    def _set_report(self, make: Callable[[], str]) -> None:
        self._make_report = make

    def _repr_html_(self) -> str | None:
        if "_make_report" not in self.__dict__:
            return None
        page = html.escape(self._make_report())
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{style}"></iframe>'

    def __getstate__(self) -> dict[str, Any]:
        return {"_json": self._json}


class Diagnosis(_Reported):
    """The health of one table. Each section, and each list in one, converts to a data frame."""

    catalog: str | None
    table: str
    location: str
    metadata_location: str
    format_version: int
    snapshot_id: str | None
    findings: Records[Finding]
    inventory: Inventory
    file_sizes: Records[Record]
    partitions: Record
    commits: Record
    deletes: Record
    manifests: Record
    storage: Record
    #: With `access=True`, this takes the place of the findings and the sections.
    access: Records[AccessCheck] | None


class Diagnoses(_Reported, Result):
    """The health of many tables, worst first."""

    tables: Records[Diagnosis]


class Effects(Record):
    """What a step is forecast to do, or did. A count is None if the step does not aim to change it."""

    bytes_read: int
    bytes_freed: int | None
    objects_deleted: int | None
    rows_removed: int | None
    data_files_before: int | None
    data_files_removed: int | None
    data_files_added: int | None
    data_files_after: int | None
    delete_files_before: int | None
    delete_files_removed: int | None
    delete_files_added: int | None
    delete_files_after: int | None
    manifests_before: int | None
    manifests_removed: int | None
    manifests_added: int | None
    manifests_after: int | None
    snapshots_before: int | None
    snapshots_removed: int | None
    snapshots_added: int | None
    snapshots_after: int | None


class Step(Record):
    """An action on a table. `status` is "planned", "done", "skipped", "conflict", "failed" or "unknown"."""

    table: str
    action: str
    status: str
    summary: str
    notes: list[str]
    forecast: Effects
    #: None until the step has run.
    actual: Effects
    reason: str | None
    #: With `for_`: the step as SQL for that engine.
    statements: list[str] | None


class Receipt(Result):
    """What a repair did. It has no id after a dry run, or if there was nothing to do."""

    receipt_id: str | None
    plan_id: str
    started_at: datetime | None
    finished_at: datetime | None
    steps: Records[Step]
    notes: Records[Record]


class Receipts(Result):
    """Past runs, newest first; or, with `totals=True`, their sums."""

    receipts: Records[Receipt]
    totals: Record


@checked_methods
class Plan(Result):
    """The steps that would repair tables. It stays valid after other commits: stale work is skipped."""

    plan_id: str
    steps: Records[Step]
    notes: Records[Record]

    def _set_runner(self, run: Callable[[dict[str, Any]], Receipt]) -> None:
        self._run = run

    def apply(
        self,
        *,
        max_duration: str | timedelta | None = None,
        no_quarantine: bool = False,
        quarantine_to: str | PathLike[str] | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Run the plan. The arguments are those of `Catalog.apply`."""
        return self._run({name: value for name, value in locals().items() if name != "self"})


class Change(Result):
    """What a command that changes one table did. `status` is "done", "skipped", or "planned" in a dry run."""

    table: str
    action: str
    status: str
    changes: list[str]
    #: The command that would undo the change.
    undo: str | None
    snapshot_id: str | None
    metadata_location: str | None
    #: The rows that were loaded, adopted, deleted or updated. A merge has the three counts below instead.
    rows: int | None
    rows_inserted: int | None
    rows_updated: int | None
    rows_deleted: int | None


class ReadForecast(Record):
    """What the average query reads. A share is of the table's bytes."""

    share_read: float
    row_group_share_read: float
    files_read: float
    data_files: int


class LayoutCandidate(ReadForecast):
    """A layout that a table could have. `kind` is "sort", "zorder", "tree", "bloom" or "partition"."""

    kind: str
    columns: list[str]
    description: str
    gets_worse: list[str]
    payback_queries: int | None
    payback_days: float | None


class LayoutAdvice(Record):
    """What one table's queries read, and could read. `recommended` is None if no rewrite pays."""

    table: str
    queries: Record
    current: ReadForecast | None
    recommended: LayoutCandidate | None
    reason: str
    shapes: Records[Record]
    candidates: Records[LayoutCandidate]


class Layouts(Result):
    """The advice for each table. With `apply=True` it also has the `changes` made, and a repair's `steps`."""

    tables: Records[LayoutAdvice]
    changes: Records[Record]
    steps: Records[Step]


class Problem(Record):
    """One kind of damage to one file."""

    kind: str
    file: str | None
    message: str


class TableCheck(Record):
    """Whether one table is whole. `status` is "intact" or "damaged"."""

    table: str
    status: str
    problems: Records[Problem]
    last_intact_snapshot_id: str | None


class Checks(Result):
    """Whether many tables are whole."""

    tables: Records[TableCheck]


class Listing(Result):
    """The namespaces and tables of a catalog."""

    namespaces: list[str]
    tables: Records[Record]
    foreign_tables: Records[Record] | None


class View(Result):
    """One of a table's metadata views. It converts to a data frame of its rows."""

    view: str
    rows: Records[Record]

    def to_pandas(self) -> Any:
        """A pandas DataFrame."""
        return self.rows.to_pandas()

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        return self.rows.to_polars()

    def to_arrow(self) -> Any:
        """A PyArrow Table."""
        return self.rows.to_arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)
