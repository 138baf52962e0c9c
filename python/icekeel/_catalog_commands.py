"""The commands of `Catalog`. `./dev generate` writes this file from the flags: do not edit it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from icekeel._arguments import Age, Assignments, Command, Path, Ref, Size, Texts
from icekeel._checks import checked_methods
from icekeel._inputs import Data
from icekeel._runner import R, Values
from icekeel.results import (
    Change,
    Checks,
    Diagnoses,
    Layouts,
    Listing,
    Plan,
    Receipt,
    Receipts,
    Result,
)


@checked_methods
class CatalogCommands(ABC):
    @abstractmethod
    def _call(self, command: Command, kind: type[R], values: Values) -> R: ...

    @abstractmethod
    def _doctor(self, command: Command, values: Values) -> Diagnoses: ...

    @abstractmethod
    def _plan(self, command: Command, values: Values) -> Plan: ...

    def ls(self, pattern: str | None = None) -> Listing:
        """List namespaces and tables.

        Args:
            pattern: A namespace, a glob such as 'db.*', or a warehouse's folder.
        """
        return self._call(Command("ls", ("pattern",), ()), Listing, locals())

    def doctor(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        at: Ref | None = None,
        branch: str | None = None,
        access: bool = False,
        html: Path | None = None,
        top: int | None = None,
        fail_on: str | None = None,
        baseline: Path | None = None,
    ) -> Diagnoses:
        """Say what is wrong with tables, why, and what to run.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder or metadata file.
                Default: the whole catalog.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            at: Examine this snapshot id, branch, tag or instant instead of main.
            branch: Work on this branch instead of main.
            access: Instead, try each thing that a repair needs, without changing a table. Raise
                ProblemFoundError if any fails.
            html: Also write the report as one page that works offline.
            top: Rows to show in each list. Default: 10; all with --json; up to 2,000 with --html.
            fail_on: Raise ProblemFoundError if any finding is this severe or worse: high, medium or low.
            baseline: The --json of an earlier run: show what changed, and fail only on new findings.
        """
        return self._doctor(Command("doctor", ("tables",), ()), locals())

    def check(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        deep: bool = False,
        repair: bool = False,
        allow_undelete: bool = False,
        top: int | None = None,
        dry_run: bool = False,
    ) -> Checks:
        """Check that a table's files exist and match its metadata.

        Args:
            tables: db.table, a glob, or a table's path. Default: the whole catalog.
            exclude: Leave out these tables.
            deep: Read every row, and compare it with the manifests' statistics.
            repair: Remove broken entries from one table's main branch, after asking.
            allow_undelete: With --repair: remove damaged delete files too, which brings deleted rows back.
            top: Problems to show for each table. Default: 20.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("check", ("tables",), (), changes=True), Checks, locals())

    def plan(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        branch: str | None = None,
        out: Path | None = None,
        for_: str | None = None,
        for_catalog: str | None = None,
        only: Texts | None = None,
        skip: Texts | None = None,
        budget: Size | None = None,
        settled_for: Age | None = None,
        include_managed: bool = False,
        top: int | None = None,
    ) -> Plan:
        """Print the steps that would repair tables, with what each costs and gains.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder or metadata file.
                Default: the whole catalog.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            branch: Work on this branch instead of main.
            out: Also save the plan, for `icekeel apply`.
            for_: Print the plan as statements for spark, athena or trino.
            for_catalog: What that engine calls the catalog.
            only: Include only these actions: expire-rows, compact, compact-deletes, compact-manifests,
                analyze, expire, orphans.
            skip: Leave out these actions.
            budget: Rewrite at most this much data, choosing the work that gains most per byte.
            settled_for: Skip partitions that were written to within this time.
            include_managed: Also do the work that a Glue optimizer or S3 Tables already does.
            top: Partitions to show for each step. Default: 10.
        """
        return self._plan(Command("plan", ("tables",), ("only", "skip")), locals())

    def apply(
        self,
        file: Path,
        *,
        results: Path | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        no_quarantine: bool = False,
        quarantine_to: Path | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Run a saved plan, skipping any work that has gone stale.

        Args:
            file: A plan from `icekeel plan --out`.
            results: Commit the results that `worker` printed, one line per task, and run the remaining work
                here.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            no_quarantine: Delete files at once, with no way to restore them.
            quarantine_to: Move removed files to this location until they are purged. By default, expired
                files wait in place.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("apply", ("file",), (), changes=True), Receipt, locals())

    def fix(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        only: Texts | None = None,
        skip: Texts | None = None,
        budget: Size | None = None,
        settled_for: Age | None = None,
        include_managed: bool = False,
        no_quarantine: bool = False,
        quarantine_to: Path | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Plan the repairs that tables need, confirm, and run them.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            only: Include only these actions: expire-rows, compact, compact-deletes, compact-manifests,
                analyze, expire, orphans.
            skip: Leave out these actions.
            budget: Rewrite at most this much data, choosing the work that gains most per byte.
            settled_for: Skip partitions that were written to within this time.
            include_managed: Also do the work that a Glue optimizer or S3 Tables already does.
            no_quarantine: Delete files at once, with no way to restore them.
            quarantine_to: Move removed files to this location until they are purged. By default, expired
                files wait in place.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("fix", ("tables",), ("only", "skip"), changes=True), Receipt, locals())

    def receipts(
        self,
        *tables: Path,
        limit: int | None = None,
        since: str | None = None,
        until: str | None = None,
        totals: bool = False,
        scans_per_day: int | None = None,
        keep: Age | None = None,
    ) -> Receipts:
        """Show what was done, by whom, and what it saved.

        Args:
            tables: A table as the run named it, a glob, or one receipt's id. Default: all.
            limit: How many of the newest runs to show. Default: 20.
            since: Only runs that started since this age or instant.
            until: Only runs that started before this age or instant.
            totals: Add up what the runs removed, freed and saved.
            scans_per_day: With --totals: how often each table is scanned whole. Default: 1.
            keep: Instead, set how long the state folder keeps receipts. At first it is 365d.
        """
        return self._call(Command("receipts", ("tables",), ()), Receipts, locals())

    def compact(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        strategy: str | None = None,
        sort_order: Texts | None = None,
        where: str | None = None,
        target_file_size: Size | None = None,
        min_input_files: int | None = None,
        max_file_group_size: Size | None = None,
        delete_file_threshold: int | None = None,
        delete_ratio_threshold: float | None = None,
        rewrite_all: bool = False,
        compression: str | None = None,
        no_copy: bool = False,
        copy_threshold: Size | None = None,
        partial_progress: bool = False,
        max_commits: int | None = None,
        settled_for: Age | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Rewrite data files to the target size, with their deletes applied.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            strategy: binpack, sort, zorder or layout. Default: the table's layout or order, or else binpack.
            sort_order: As in ORDER BY; for zorder, columns. Default: the table's own order.
            where: Rewrite only files that might hold a matching row. Their other rows are kept.
            target_file_size: The size of output files. Default: the table's write.target-file-size-bytes, or
                512MiB.
            min_input_files: Rewrite a group of at least this many files. Default: 5.
            max_file_group_size: The most data to rewrite as one file group. Default: 100GiB.
            delete_file_threshold: Rewrite any file that this many delete files apply to.
            delete_ratio_threshold: Rewrite any file with this share of its rows deleted. Default: 0.3.
            rewrite_all: Rewrite every file, whatever its size.
            compression: zstd, snappy, gzip, brotli, lz4 or uncompressed. Default: the table's.
            no_copy: Re-encode every row, instead of copying large row groups that have no deletes.
            copy_threshold: Copy row groups of at least this size without decoding, if they have no deletes.
                Default: 8MiB.
            partial_progress: Commit as file groups finish, so that a failure or a conflict loses only some of
                them.
            max_commits: With --partial-progress: the most commits to make. Default: 10.
            settled_for: Skip partitions that were written to within this time.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("compact", ("tables",), ("sort_order",), changes=True), Receipt, locals())

    def compact_deletes(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        rewrite_all: bool = False,
        settled_for: Age | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Merge, convert and drop delete files, without rewriting data.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            rewrite_all: Rewrite every delete file, however few a partition has.
            settled_for: Skip partitions that were written to within this time.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("compact-deletes", ("tables",), (), changes=True), Receipt, locals())

    def compact_manifests(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        rewrite_all: bool = False,
        dry_run: bool = False,
    ) -> Receipt:
        """Merge small manifests, and cluster their entries by partition.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            rewrite_all: Rewrite every manifest, even if that does not reduce their number.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("compact-manifests", ("tables",), (), changes=True), Receipt, locals())

    def layout(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        queries: Path | Sequence[Path] | None = None,
        only: Texts | None = None,
        target_file_size: Size | None = None,
        html: Path | None = None,
        apply: bool = False,
        store_only: bool = False,
        budget: Size | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        dry_run: bool = False,
    ) -> Layouts:
        """Find the order of rows that makes a table's queries cheapest, and apply it.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder. Default: the whole
                catalog.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            queries: Query logs: a file, folder or glob, athena:WORKGROUP, or - for standard input. Default:
                the policy's.
            only: Try only these: sort, zorder, tree, bloom, partition.
            target_file_size: The size of the files to forecast and write. Default: the table's.
            html: Also write a page that draws the files before and after.
            apply: Store the recommended layout with the table, and rewrite its files.
            store_only: With --apply: leave the rewrite to `fix`, or to workers.
            budget: With --apply: rewrite at most this much; run it again to go on.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("layout", ("tables",), ("only",), changes=True), Layouts, locals())

    def analyze(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        columns: Texts | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Write the table and partition statistics that query planners use.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            columns: Count the distinct values of only these columns. Default: every top-level primitive
                column.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("analyze", ("tables",), ("columns",), changes=True), Receipt, locals())

    def expire_rows(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        column: str | None = None,
        older_than: Age | None = None,
        exact: bool = False,
        max_share: float | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Drop the rows that are older than a retention.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            column: The date or timestamp that ages a row. Default: the policy's keep-rows.
            older_than: Drop the rows that are older than this age or timestamp.
            exact: Also take old rows out of the files that have newer ones.
            max_share: Refuse to drop more than this share of the table's rows. Default: with --yes and a
                policy's keep-rows, its max-share or 0.25; otherwise no limit.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("expire-rows", ("tables",), (), changes=True), Receipt, locals())

    def expire(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        older_than: Age | None = None,
        retain_last: int | None = None,
        release: Ref | Sequence[Ref] | None = None,
        clean_expired_metadata: bool = False,
        no_quarantine: bool = False,
        quarantine_to: Path | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Expire old snapshots, and remove the files that only they use.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            older_than: Expire snapshots older than this age or timestamp. Default: the table's retention, or
                5d.
            retain_last: Snapshots to keep on each branch, whatever their age. Default: the table's setting,
                or 1.
            release: Let these snapshots expire, though they are staged writes or the last commits of
                streaming writers.
            clean_expired_metadata: Also drop the schemas and partition specs that nothing uses.
            no_quarantine: Delete files at once, with no way to restore them.
            quarantine_to: Move removed files to this location until they are purged. By default, expired
                files wait in place.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("expire", ("tables",), ("release",), changes=True), Receipt, locals())

    def orphans(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        all: bool = False,
        branch: str | None = None,
        max_duration: Age | None = None,
        top: int | None = None,
        older_than: Age | None = None,
        unsafe_recent: bool = False,
        include_foreign: bool = False,
        file_list: Path | None = None,
        no_quarantine: bool = False,
        quarantine_to: Path | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Remove files in a table's folder that no snapshot uses.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            all: Every table of the catalog.
            branch: Work on this branch instead of main.
            max_duration: Start no new work after this long; what is finished is kept.
            top: Partitions to show for each step. Default: 10.
            older_than: Remove only files older than this age or timestamp. Default: 3d.
            unsafe_recent: Allow an age under one day.
            include_foreign: Also remove files that no Iceberg writer would have made.
            file_list: Take the candidates from an S3 Inventory's manifest.json, or from CSV, JSON or Parquet
                with a column file_path, instead of listing the data folders.
            no_quarantine: Delete files at once, with no way to restore them.
            quarantine_to: Move removed files to this location until they are purged. By default, expired
                files wait in place.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("orphans", ("tables",), (), changes=True), Receipt, locals())

    def demo(self, dir: Path | None = None, *, scale: float | None = None, dry_run: bool = False) -> Result:
        """Make three sample tables, diagnose them and write the report.

        Args:
            dir: A new or empty folder. Default: icekeel-demo.
            scale: Multiply every number of rows by this; 1 makes about 270 MiB.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("demo", ("dir",), (), changes=True), Result, locals())

    def lab(
        self,
        spec: Path,
        *,
        namespace: str | None = None,
        scale: float | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> Result:
        """Make tables to experiment on, from a JSON spec.

        Args:
            spec: A JSON file of operations.
            namespace: For tables that the spec names without one. Default: lab.
            scale: Multiply every number of rows by this.
            replace: Drop a table that the spec creates, if it exists; its files stay.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("lab", ("spec",), (), changes=True), Result, locals())

    def create(
        self,
        table: str,
        schema: Texts | None = None,
        *,
        partition_by: Texts | None = None,
        sort_by: Texts | None = None,
        identifier: Texts | None = None,
        format_version: int | None = None,
        property: Assignments | None = None,
        location: Path | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Create an empty table.

        Args:
            table: db.table; the namespace is created if needed.
            schema: Required: the columns, as in Spark's CREATE TABLE.
            partition_by: Columns, or transforms of them: years, months, days, hours, bucket or truncate.
            sort_by: The table's sort order, as in ORDER BY.
            identifier: The columns that identify a row, for upserts.
            format_version: 1, 2 or 3. Default: 2.
            property: A table property.
            location: The table's location. Default: in the catalog's warehouse.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(
            Command("create", ("table",), ("schema", "partition_by", "sort_by", "identifier"), changes=True),
            Change,
            locals(),
        )

    def register(self, table: str, metadata: Path, *, replace: bool = False, dry_run: bool = False) -> Change:
        """Register an existing table in a catalog.

        Args:
            table: The name to register: db.table.
            metadata: The path or URI of the table's metadata file.
            replace: If the name exists, point it at this metadata file instead.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("register", ("table", "metadata"), (), changes=True), Change, locals())

    def adopt(
        self,
        hive_table: str,
        table: str,
        *,
        from_catalog: str | None = None,
        from_prop: Assignments | None = None,
        partition: Assignments | None = None,
        subfolders: str | None = None,
        replace: bool = False,
        allow_overlap: bool = False,
        format_version: int | None = None,
        property: Assignments | None = None,
        location: Path | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Make an Iceberg table of a Hive table's files, without copying them.

        Args:
            hive_table: db.table, in Glue or a Hive Metastore.
            table: The Iceberg table, which is created if it is missing.
            from_catalog: The catalog of the Hive table. Default: --catalog.
            from_prop: A property of that catalog.
            partition: Adopt only the partitions with this value.
            subfolders: For folders inside a partition: include or skip their files.
            replace: Replace all the table's rows with the Hive table's present files.
            allow_overlap: Add files although the table has rows that were not adopted, and could be the same.
            format_version: 1, 2 or 3. Default: 2.
            property: A table property.
            location: The table's location. Default: in the catalog's warehouse.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("adopt", ("hive_table", "table"), (), changes=True), Change, locals())

    def load(
        self,
        table: str,
        *data: Data,
        create: bool = False,
        overwrite: bool = False,
        where: str | None = None,
        overwrite_partitions: bool = False,
        in_place: bool = False,
        schema: Texts | None = None,
        partition_by: Texts | None = None,
        sort_by: Texts | None = None,
        identifier: Texts | None = None,
        format_version: int | None = None,
        property: Assignments | None = None,
        location: Path | None = None,
        branch: str | None = None,
        bookmark: str | None = None,
        take_changed: bool = False,
        skip_copies: bool = False,
        take_copies: bool = False,
        evolve: bool = False,
        no_header: bool = False,
        format: str | None = None,
        feed: str | None = None,
        source_table: str | None = None,
        feed_bytes: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        backslashes: str | None = None,
        header_line: int | None = None,
        pad_rows: bool = False,
        skip_empty_rows: bool = False,
        rows_in: str | None = None,
        guards: str | None = None,
        null: Texts | None = None,
        decimal_mark: str | None = None,
        date_order: str | None = None,
        years_from: int | None = None,
        time_zone: str | None = None,
        epoch: str | None = None,
        truncate_times: bool = False,
        ignore_extra_columns: bool = False,
        dry_run: bool = False,
    ) -> Change:
        """Add the rows of CSV, JSON or Parquet files.

        Args:
            table: db.table, or the path of a table's folder.
            data: Paths, URIs, folders or globs; or a data frame, an Arrow stream or dictionaries.
            create: If there is no such table, create it with the files' columns.
            overwrite: Replace the table's rows, or those that match --where.
            where: The rows that --overwrite replaces. Every new row must match.
            overwrite_partitions: Replace the partitions that the new rows belong to.
            in_place: Add Parquet files to the table without copying them, like Spark's add_files.
            schema: With --create: some or all columns, as in Spark's CREATE TABLE.
            partition_by: Columns, or transforms of them: years, months, days, hours, bucket or truncate.
            sort_by: The table's sort order, as in ORDER BY.
            identifier: The columns that identify a row, for upserts.
            format_version: 1, 2 or 3. Default: 2.
            property: A table property.
            location: The table's location. Default: in the catalog's warehouse.
            branch: Write to this branch, which starts from main if it is new.
            bookmark: Load only the files that this bookmark has not recorded, and record them in the same
                commit.
            take_changed: With --bookmark: load a file again if its contents have changed.
            skip_copies: With --bookmark: skip a file whose contents were already loaded under another name.
            take_copies: With --bookmark: load such a file anyway, if its rows are new and only look the same.
            evolve: Add the columns that the table lacks.
            no_header: The files have no header; their fields are the table's columns, in order.
            format: csv, tsv, json, jsonl, parquet or arrow. Default: detected from the contents.
            feed: debezium or dms: read that tool's change files as it writes them.
            source_table: With --feed debezium: read only the events of these tables, such as orders or
                public.orders.
            feed_bytes: With --feed debezium: base64 or text, for a decimal or binary value that could be
                either.
            encoding: The text encoding, such as windows-1252 or utf-16. Default: UTF-8.
            delimiter: The field delimiter. Default: detected among , ; | and tab.
            quote: The quote character, or none. Default: ".
            escape: The character that escapes a quote inside quotes. Default: a doubled quote.
            backslashes: How to read backslashes: escapes, as in a database dump, or text. Default: detected.
            header_line: The header's line number. Default: the first line that is not a title.
            pad_rows: Read the fields that a short row lacks as absent.
            skip_empty_rows: Skip lines that contain only delimiters.
            rows_in: The member of a JSON file's object that lists the rows.
            guards: strip or keep the apostrophe that --out puts before a formula in CSV.
            null: A field that stands for null, in text columns too.
            decimal_mark: The decimal separator: a point or a comma. Default: detected.
            date_order: dmy, mdy or ymd, for dates such as 01/02/2026. Default: detected.
            years_from: The earliest year that two digits stand for, such as 1970.
            time_zone: The time zone of timestamps that have none, such as Europe/Oslo. Default: UTC.
            epoch: Read a number in a timestamp column as s, ms, us or ns since 1970.
            truncate_times: Drop the nanoseconds that a column cannot keep.
            ignore_extra_columns: Leave out the columns that the table lacks.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(
            Command(
                "load", ("table", "data"), ("schema", "partition_by", "sort_by", "identifier"), changes=True
            ),
            Change,
            locals(),
        )

    def upgrade(
        self,
        *tables: Path,
        to: int | None = None,
        all: bool = False,
        exclude: Texts | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Report which tables are ready for a later format version, and upgrade them.

        Args:
            tables: db.table, a glob, or the path of a table's folder. With none, only report on the whole
                catalog.
            to: The format version: 2 or 3.
            all: Every table of the catalog.
            exclude: Leave these tables out.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("upgrade", ("tables",), (), changes=True), Result, locals())

    def advise(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        queries: Path | Sequence[Path] | None = None,
        allow_execute: bool = False,
        redact: bool = False,
        ask: str | None = None,
        mode: str | None = None,
        model: str | None = None,
        model_url: str | None = None,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        show_request: bool = False,
        dry_run: bool = False,
    ) -> Result:
        """Get advice on tables, from a language model or from icekeel's rules.

        Args:
            tables: The only tables that the tools may reach. Default: the whole catalog.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            queries: Query logs for advice on layouts, as `layout` takes them.
            allow_execute: Let a plan be carried out once a person has approved it.
            redact: Mask partition values and paths in everything that leaves the machine.
            ask: A question for the model. It is sent unchanged, even with --redact.
            mode: summarize, advise (the default; may propose plans) or remediate (may run approved plans).
            model: bedrock, anthropic or openai. Default: ICEKEEL_MODEL, or else none.
            model_url: Another server, such as http://127.0.0.1:8080/v1.
            max_turns: The most requests to send to the model. Default: 12.
            max_tokens: The most input and output tokens to use in total. Default: 200000.
            show_request: Print the first request, and send nothing.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("advise", ("tables",), (), changes=True), Result, locals())

    def explain(self, finding: str | None = None) -> Result:
        """Explain a finding and the best practice behind it, with sources.

        Args:
            finding: A finding's id, or a topic. Default: list them.
        """
        return self._call(Command("explain", ("finding",), ()), Result, locals())

    def approve(
        self, plan_id: str, *, expires_in: Age | None = None, revoke: bool = False, dry_run: bool = False
    ) -> Result:
        """Let an advisor carry out one proposed plan, once.

        Args:
            plan_id: The id of a plan that `advise` or `mcp` proposed.
            expires_in: How long the approval lasts. Default: 1h; at most 7d.
            revoke: Withdraw the plan's approval instead.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("approve", ("plan_id",), (), changes=True), Result, locals())

    def metrics(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        threshold: Assignments | None = None,
        replicas_of: str | None = None,
        deep: bool = False,
        cloudwatch: str | None = None,
        cloudwatch_partitions: int | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Print the tables' health for Prometheus, or publish it to CloudWatch.

        Args:
            tables: db.table, a glob such as 'db.*', or the path of a table's folder or metadata file.
                Default: the whole catalog.
            exclude: Leave these tables out.
            threshold: Override a threshold, such as target-file-size=128MiB.
            replicas_of: The catalog with the replicas' source tables, under the same names, for measuring
                replication lag.
            deep: Also list each table's orphans, and time the planning of a full scan.
            cloudwatch: Publish to this CloudWatch namespace instead, with the metric names of AWS's
                monitoring sample.
            cloudwatch_partitions: How many of a table's largest partitions get their own metrics. Default:
                20.
            dry_run: Show what would change, and change nothing.
        """
        return self._call(Command("metrics", ("tables",), (), changes=True), Result, locals())

    def worker(self, file: Path, *, split: bool = False, task_size: Size | None = None) -> Result:
        """Rewrite and verify one task of a plan, for `apply --results` to commit.

        Args:
            file: One task, or - for standard input. With --split, a saved plan.
            split: Print the tasks of a plan's compactions, one to a line.
            task_size: About how much each task reads. Default: 4GiB.
        """
        return self._call(Command("worker", ("file",), ()), Result, locals())

    def iam(
        self,
        *tables: Path,
        exclude: Texts | None = None,
        for_: str | None = None,
        account: str | int | None = None,
        kms_key: Texts | None = None,
        cloudwatch: str | None = None,
    ) -> Result:
        """Print the least-privilege IAM policy that lets icekeel read or repair tables.

        Args:
            tables: db.table, or a glob. Default: the whole catalog.
            exclude: Leave these tables out.
            for_: read, the default, or repair.
            account: For Glue's ARNs. Default: glue.id, or any.
            kms_key: A key that encrypts the tables' files.
            cloudwatch: Also allow `metrics --cloudwatch`.
        """
        return self._call(Command("iam", ("tables",), ()), Result, locals())
