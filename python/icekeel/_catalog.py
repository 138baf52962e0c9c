"""A connection to a catalog. Most of its methods are generated, in `_catalog_commands`."""

from __future__ import annotations

import os
from typing import Any, overload

from icekeel._arguments import Assignments, Command, Path, Size
from icekeel._catalog_commands import CatalogCommands
from icekeel._checks import checked, checked_methods
from icekeel._libraries import is_from
from icekeel._pyiceberg import catalog_settings, plain_properties
from icekeel._rows import Rows
from icekeel._runner import R, Runner, Values
from icekeel._table import Table
from icekeel.results import Diagnoses, Plan, Result

SQL = Command("sql", ("query",))


def _without_self(values: Values) -> Values:
    return {name: value for name, value in values.items() if name != "self"}


@checked_methods
class Catalog(CatalogCommands):
    """The tables of one catalog, from `icekeel.connect`. It holds no connection, and threads may share it."""

    def __init__(self, options: Values) -> None:
        self._runner = Runner(options)

    def table(self, name: Path | tuple[str, ...]) -> Table:
        """The table "db.events", or the one in a folder. It need not exist yet, for `create` and `load`."""
        if isinstance(name, tuple):
            name = ".".join(name)
        return Table(self._runner, name if isinstance(name, str) else os.path.abspath(name))  # noqa: PTH100

    def cancel(self) -> None:
        """Cleanly stop the calls of this catalog and its tables, from another thread or a signal handler."""
        self._runner.cancel()

    @overload
    def sql(self, query: str, *, limit: int | None = None) -> Rows: ...
    @overload
    def sql(
        self,
        query: str,
        *,
        limit: int | None = None,
        out: Path,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
    ) -> Result: ...
    def sql(
        self,
        query: str,
        *,
        limit: int | None = None,
        out: Path | None = None,
        format: str | None = None,
        verbatim: bool = False,
        vertical: bool = False,
    ) -> Rows | Result:
        """Run one SELECT, in DuckDB's SQL, over the catalog's tables. Keywords are as for `Table.scan`."""
        return self._runner.rows(SQL, _without_self(locals()))

    def _call(self, command: Command, kind: type[R], values: Values) -> R:
        return self._runner.call(command, kind, _without_self(values))

    def _doctor(self, command: Command, values: Values) -> Diagnoses:
        return self._runner.doctor(command, _without_self(values))

    def _plan(self, command: Command, values: Values) -> Plan:
        return self._runner.plan(command, _without_self(values))


@checked
def connect(
    catalog: Any = None,
    *,
    prop: dict[str, Any] | None = None,
    profile: str | None = None,
    region: str | None = None,
    remap: Assignments | None = None,
    price: Assignments | None = None,
    policy: Path | None = None,
    state: Path | None = None,
    metrics_out: Path | None = None,
    threads: int | None = None,
    memory: Size | None = None,
    no_cache: bool = False,
    quiet: bool = False,
    verbose: bool = False,
) -> Catalog:
    """Name a catalog, and the options for every call on it. Nothing is read until the first call.

    Args:
        catalog: A name from .pyiceberg.yaml, a URI, "glue", a folder, or a PyIceberg Catalog. Default:
            ICEKEEL_CATALOG, then PyIceberg's default catalog.
        prop: Catalog and storage properties, under PyIceberg's names.
        profile: The AWS profile.
        region: The AWS region.
        remap: For a table that was copied: the new folder of each old one.
        price: Object store prices in dollars: "read" or "write" per 1,000 requests, "storage" per GiB-month.
        policy: A YAML file of thresholds and repair settings, by table pattern.
        state: Where receipts are kept. Default: ~/.local/state/icekeel.
        metrics_out: After each call, write Prometheus metrics to this file.
        threads: Worker threads. Default: one per core.
        memory: The program's memory limit; what does not fit spills to TMPDIR. Default: 1GiB.
        no_cache: Neither read nor write the cache of manifests.
        quiet: No warnings and no progress.
        verbose: Log what was read, and each request, at the level DEBUG of the logger "icekeel".
    """
    options = dict(locals())
    if is_from("pyiceberg", catalog):
        options["catalog"], properties = catalog_settings(catalog)
        options["prop"] = properties | (prop or {})
    elif isinstance(catalog, os.PathLike):
        options["catalog"] = os.path.abspath(catalog)  # noqa: PTH100
    elif not isinstance(catalog, str | None):
        raise TypeError(
            f"catalog must be a name, a URI, a path or a PyIceberg Catalog, not a {type(catalog).__name__}"
        )
    return Catalog(options)


def table(source: Any, **options: Any) -> Table:
    """A table of the default catalog, the table in a folder, or a PyIceberg Table.

    A PyIceberg Table brings its catalog's configuration, and is refreshed after each change. `options` are
    those of `connect`.
    """
    if not is_from("pyiceberg", source):
        return connect(**options).table(source)
    if type(source.catalog).__name__ == "NoopCatalog":
        storage = dict(plain_properties(source.io.properties)) | options.pop("prop", {})
        return connect(prop=storage, **options).table(source.metadata_location)
    return Table(connect(source.catalog, **options)._runner, ".".join(source.name()), source)


#: It makes its own catalog, so it needs no connection.
demo = Catalog({}).demo
