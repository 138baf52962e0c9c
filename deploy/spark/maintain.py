"""Repairs Iceberg tables with icekeel, and spreads the compaction over Spark's executors.

    spark-submit maintain.py --wheel icekeel-*.whl --catalog glue --tables 'sales.*'

It is also the script of a Glue job. Spark schedules and retries the tasks; only the driver commits.
"""

import argparse
import fcntl
import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark import SparkContext, SparkFiles


def find_program(wheel: str | None) -> Path:
    """On the driver or an executor. The first task there installs the wheel that Spark has fetched."""
    if wheel is None:
        from icekeel import program_path

        return program_path()
    prefix = Path(SparkFiles.getRootDirectory(), "icekeel-installed")
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "ready").exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--upgrade"]
            subprocess.run([*pip, "--target", prefix, SparkFiles.get(wheel)], check=True)
            (prefix / "ready").touch()
    return prefix / "bin" / "icekeel"


def run_icekeel(wheel: str | None, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    program = find_program(wheel)
    done = subprocess.run([program, *arguments], input=stdin, capture_output=True, text=True, check=False)
    sys.stderr.write(done.stderr)
    return done


def run_task(wheel: str | None, task: str, flags: list[str]) -> str:
    """Empty if it fails twice. The driver then tries its groups, so only that table can fail."""
    attempts = (run_icekeel(wheel, "worker", "-", *flags, stdin=task) for _ in range(2))
    return next((done.stdout for done in attempts if done.returncode == 0), "")


def finish(*runs: subprocess.CompletedProcess[str]) -> None:
    print(runs[-1].stdout)
    if any(run.returncode != 0 for run in runs):
        raise RuntimeError("".join(run.stderr for run in runs))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--wheel", help="a path or URI to install on each machine, unless icekeel is there")
    parser.add_argument("--catalog", required=True)
    parser.add_argument("--tables", required=True, help="names or globs, with commas between")
    parser.add_argument("--only", default="compact,compact-deletes,compact-manifests", help="the actions")
    parser.add_argument("--prop", action="append", default=[], help="KEY=VALUE, for the catalog or the store")
    parser.add_argument("--policy", help="a path, or a URI that Spark reads")
    parser.add_argument("--state", help="where receipts are kept")
    parser.add_argument("--task-size", default="4GiB")
    parser.add_argument("--task-memory", default="1GiB", help="outside the executor's heap")
    parser.add_argument("--lab", help="make the tables of this spec, in the namespace --tables, and stop")
    # Glue adds flags of its own. Elsewhere an unknown one is a typo, which might drop a limit.
    return parser.parse_known_args()[0] if "--JOB_NAME" in sys.argv else parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    spark = SparkContext.getOrCreate()

    def fetched(location: str) -> str:
        spark.addFile(location)
        return SparkFiles.get(location.rsplit("/", 1)[-1])

    wheel = Path(fetched(arguments.wheel)).name if arguments.wheel else None
    icekeel = functools.partial(run_icekeel, wheel)
    access = ["--catalog", arguments.catalog, *(f"--prop={prop}" for prop in arguments.prop)]
    if arguments.lab:
        return finish(icekeel("lab", fetched(arguments.lab), "--namespace", arguments.tables, *access))
    settings = [*access, *(["--state", arguments.state] if arguments.state else [])]
    settings += ["--policy", fetched(arguments.policy)] if arguments.policy else []
    flags = [*access, "--threads", "1", "--memory", arguments.task_memory]
    with tempfile.TemporaryDirectory() as scratch:
        plan, results = f"{scratch}/plan.json", Path(scratch, "results.jsonl")
        planned = icekeel(
            "plan", *arguments.tables.split(","), "--only", arguments.only, "--out", plan, *settings
        )
        if not Path(plan).exists():
            return finish(planned)
        split = icekeel("worker", "--split", plan, "--task-size", arguments.task_size, *settings)
        tasks = split.stdout.split("\n")[:-1]
        done = spark.parallelize(tasks, max(len(tasks), 1)).map(lambda task: run_task(wheel, task, flags))
        lines = done.collect()
        if failed := lines.count(""):
            print(f"{failed} of {len(tasks)} tasks failed, and fall to the driver.", file=sys.stderr)
        results.write_text("".join(lines))
        return finish(planned, split, icekeel("apply", plan, "--results", str(results), "--yes", *settings))


if __name__ == "__main__":
    main()
