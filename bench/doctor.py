"""Times the whole diagnosis of `many_files` beside PyIceberg, and beside merely inflating its manifests."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import (
    CORES,
    INFLATE_FLOOR,
    MIB,
    PROGRAM,
    Run,
    measure,
    open_catalog,
    pin_cores,
    print_runs,
    print_target,
    typical,
    workload,
)
from make_tables import listed_files

TABLE = "bench.many_files"

# Only the call is timed, which leaves out PyIceberg's start-up.
PYICEBERG = f"""
import sys, time
from pyiceberg.catalog.sql import SqlCatalog
table = SqlCatalog("default", uri=f"sqlite:///{{sys.argv[1]}}/catalog.db").load_table("{TABLE}")
start = time.perf_counter()
partitions = table.inspect.partitions()
print(time.perf_counter() - start, partitions.num_rows, sum(partitions["record_count"].to_pylist()))
"""


@dataclass(frozen=True)
class Cold:
    metadata_bytes: int
    doctor: Run
    floor: Run


def doctor(catalog: Path, cache: Path | None) -> Run:
    command: list[str | Path] = [PROGRAM, "doctor", TABLE, "--catalog", catalog, "--json"]
    return (
        measure([*command, "--no-cache"])
        if cache is None
        else measure(command, {"ICEKEEL_CACHE_DIR": str(cache)})
    )


def metadata_folder(catalog: Path) -> Path:
    return catalog / "bench" / "many_files" / "metadata"


def run_cold(catalogs: Sequence[Path], repeats: int) -> list[Cold]:
    files = {catalog: sorted(metadata_folder(catalog).glob("*.avro")) for catalog in catalogs}
    doctors: dict[Path, list[Run]] = {catalog: [] for catalog in catalogs}
    floors: dict[Path, list[Run]] = {catalog: [] for catalog in catalogs}
    for catalog in catalogs:
        doctor(catalog, None)  # So that all find the files in the page cache.
    # In turns, so that a slow spell of the machine falls on both sides of every ratio.
    for _ in range(repeats):
        for catalog in catalogs:
            doctors[catalog].append(doctor(catalog, None))
            floors[catalog].append(
                measure([INFLATE_FLOOR, str(CORES)], stdin="\n".join(map(str, files[catalog])))
            )
    return [
        Cold(
            sum(file.stat().st_size for file in files[catalog]),
            typical(doctors[catalog]),
            typical(floors[catalog]),
        )
        for catalog in catalogs
    ]


def run_pyiceberg(catalog: Path, ours: Run) -> Run:
    run = measure([sys.executable, "-c", PYICEBERG, catalog])
    seconds, partitions, records = run.output.split()
    inventory = json.loads(ours.output)["tables"][0]["inventory"]
    if (inventory["partitions"], inventory["records"]) != (int(partitions), int(records)):
        sys.exit("icekeel and PyIceberg disagree about the table")
    return Run(float(seconds), run.peak_bytes, b"")


@contextmanager
def one_more_commit(catalog: Path, scratch: Path) -> Iterator[Path]:
    """A copy of the catalog in which the table has one more commit. The table itself is left as it was."""
    before = set(metadata_folder(catalog).iterdir())
    shutil.copy(catalog / "catalog.db", scratch)
    try:
        table = open_catalog(scratch).load_table(TABLE)
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for data_file in listed_files(table, np.random.default_rng(2), len(table.snapshots())):
                append.append_data_file(data_file)
        yield scratch
    finally:
        for file in set(metadata_folder(catalog).iterdir()) - before:
            file.unlink()


def run_cached(catalog: Path, repeats: int) -> tuple[Run, Run, bool]:
    """The run that fills the cache; runs after one more commit; whether those match a run with no cache."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        filling = doctor(catalog, scratch / "cache")
        with one_more_commit(catalog, scratch) as later:
            # Each run gets a copy of the cache that has not seen the commit.
            runs = [
                doctor(later, shutil.copytree(scratch / "cache", scratch / f"cache-{n}"))
                for n in range(repeats)
            ]
            uncached = doctor(later, None)
    return filling, typical(runs), all(run.output == uncached.output for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 1,000,000 entries")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    pin_cores()
    small_catalog, catalog = (workload("many_files", arguments.scale / part) for part in (10, 1))

    small, large = run_cold([small_catalog, catalog], arguments.repeats)
    filling, cached, identical = run_cached(catalog, arguments.repeats)
    pyiceberg = run_pyiceberg(catalog, large.doctor)

    def title(scale: float, cold: Cold) -> str:
        size = f"{cold.metadata_bytes / MIB:,.0f} MiB of manifests and lists"
        return f"{scale * 1e6:,.0f} entries, {size}, {CORES} cores"

    print_runs(
        title(arguments.scale / 10, small),
        {"inflate only": small.floor, "icekeel doctor, no cache": small.doctor},
    )
    print_runs(
        title(arguments.scale, large),
        {
            "PyIceberg inspect.partitions()": pyiceberg,
            "inflate only": large.floor,
            "icekeel doctor, no cache": large.doctor,
            "icekeel doctor, filling the cache": filling,
            "icekeel doctor, cached, after one more commit": cached,
        },
    )
    print(f"\nCached output is {'identical to' if identical else 'DIFFERENT from'} that with no cache.\n")
    growth = large.metadata_bytes / small.metadata_bytes
    met = [
        print_target("times PyIceberg's speed", pyiceberg.seconds / large.doctor.seconds, ">=", 30),
        print_target("times the time to inflate", large.doctor.seconds / large.floor.seconds, "<=", 1.5),
        print_target("peak memory, MiB", large.doctor.peak_bytes / MIB, "<=", 256),
        print_target("times faster with the cache", large.doctor.seconds / cached.seconds, ">=", 8),
        print_target(
            "growth in time, against that in bytes", large.doctor.seconds / small.doctor.seconds, "<=", growth
        ),
        print_target(
            "growth in memory, against that in bytes",
            large.doctor.peak_bytes / small.doctor.peak_bytes,
            "<=",
            growth,
        ),
    ]
    return 0 if identical and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
