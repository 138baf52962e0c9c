"""Compacts tables that need several times --memory, in a process that is refused more than a cap."""

import argparse
import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from harness import MIB, PROGRAM, ROOT, TABLES, measure, pin_cores

sys.path.insert(0, str(ROOT / "tests"))
large_tables = import_module("support.large_tables")

BUDGET = 512 * MIB
CAP = 1024 * MIB
CAPPED = ("/bin/sh", "-c", f'ulimit -d {CAP // 1024} && exec "$@"', "capped")


def run_case(name: str) -> bool:
    TABLES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TABLES) as folder:
        large = large_tables.CASES[name](Path(folder) / "t", BUDGET)
        flags = ("--memory", str(BUDGET), "--state", f"{folder}/state", "--json", "--yes", "--no-cache")
        run = measure([*CAPPED, PROGRAM, "compact", large.table, *large.flags, *flags])
        files = json.loads(measure([PROGRAM, "inspect", large.table, "files", *flags]).output)["rows"]
        large_tables.check_rows(large, files)
    is_met = run.peak_bytes <= BUDGET
    print(
        f"| {name} | {run.seconds:.0f} s | {run.peak_bytes / MIB:.0f} MiB{'' if is_met else ': missed'} |",
        flush=True,
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of: {', '.join(large_tables.CASES)}")
    names = parser.parse_args().cases or list(large_tables.CASES)
    if unknown := set(names) - set(large_tables.CASES):
        parser.error(f"there is no case {min(unknown)}")
    pin_cores()
    print("| Case | Time | Peak memory |\n|---|---|---|")
    met = [run_case(name) for name in names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
