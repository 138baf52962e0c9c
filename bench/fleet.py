"""Diagnoses 1,000 tables beside a PyIceberg loop, and watches `serve` refresh them 1,000 times."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from harness import MIB, PROGRAM, TABLES, Run, measure, pin_cores, print_runs, print_target, typical

# Only the loop is timed, which leaves out PyIceberg's start-up.
PYICEBERG = """
import sys, time
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("default", uri=f"sqlite:///{sys.argv[1]}/catalog.db")
start = time.perf_counter()
files = sum(
    sum(catalog.load_table(name).inspect.partitions()["file_count"].to_pylist())
    for name in catalog.list_tables("lab")
)
print(time.perf_counter() - start, files)
"""


def make_fleet(tables: int) -> Path:
    """Each table has from 2 to 10 commits, of a file in each of two partitions."""
    folder = TABLES / f"fleet-{tables}"
    if (folder / "complete").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    TABLES.mkdir(parents=True, exist_ok=True)
    schema = [{"name": "part", "type": "int", "gen": {"kind": "int_mod", "mod": 2}}]
    shape = {
        "schema": schema,
        "partition": [{"column": "part", "transform": "identity"}],
        "rows_per_commit": 10,
    }
    operations = [
        {"op": "create_table", "table": f"t{n}", "commits": 2 + n % 9, **shape} for n in range(tables)
    ]
    spec = TABLES / "fleet.json"
    spec.write_text(json.dumps({"operations": operations}))
    measure([PROGRAM, "lab", spec, "--catalog", folder])
    (folder / "complete").touch()
    return folder


def watch(catalog: Path, refreshes: int) -> tuple[list[float], float, float]:
    """Resident MiB at each tenth of the refreshes; the number of analyses; and a refresh's seconds."""
    command = [str(PROGRAM), "serve", "--catalog", str(catalog), "--listen", "127.0.0.1:0", "--no-cache"]
    with subprocess.Popen(
        [*command, "--interval", "1ms", "--deep-every", "0s"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            url = re.findall(r"http://[\d.]+:\d+", server.stderr.readline())[0]

            def read(name: str) -> float:
                with urllib.request.urlopen(f"{url}/metrics") as reply:
                    return float(re.findall(rf"^icekeel_{name}\S* (\S+)", reply.read().decode(), re.M)[0])

            resident = []
            for tenth in range(1, 11):
                while read("refreshes_total") < refreshes * tenth / 10:
                    time.sleep(0.2)
                status = Path(f"/proc/{server.pid}/status").read_text()
                resident.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / MIB)
            return resident, read("surveys_total"), read("last_refresh_duration_seconds")
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--refreshes", type=int, default=1000)
    arguments = parser.parse_args()
    pin_cores()
    catalog = make_fleet(arguments.tables)
    ours = typical(
        [measure([PROGRAM, "doctor", "--catalog", catalog, "--json", "--no-cache"]) for _ in range(3)]
    )
    loop = measure([sys.executable, "-c", PYICEBERG, catalog])
    seconds, files = loop.output.split()
    if sum(table["inventory"]["data_files"] for table in json.loads(ours.output)["tables"]) != int(files):
        sys.exit("icekeel and PyIceberg disagree about the tables")
    theirs = Run(float(seconds), loop.peak_bytes, b"")
    print_runs(f"{arguments.tables:,} tables", {"PyIceberg loop": theirs, "icekeel doctor, no cache": ours})
    resident, surveys, refresh_seconds = watch(catalog, arguments.refreshes)
    print(
        f"\nA refresh takes {refresh_seconds:.3f} s. MiB at each tenth: {[round(one) for one in resident]}\n"
    )
    met = [
        print_target("times PyIceberg's speed", theirs.seconds / ours.seconds, ">=", 20),
        print_target("surveys after the first refresh", surveys - arguments.tables, "<=", 0),
        print_target("memory at the end, against halfway", resident[-1] / resident[4], "<=", 1.05),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
