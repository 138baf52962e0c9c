"""Maintains a table while Spark and an upserter write to it, then holds its rows against their log."""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from soak.maintainers import MAINTAINERS
from soak.report import report
from soak.trial import LAYOUTS, Trial
from support.busy.table import running_lake
from support.program import NO_CLOUD
from support.spark import Spark

# More slots than cores, so that a rewrite by Spark does not keep Spark's writer waiting for one.
# Failures are expected, and reach the log as exceptions.
SETTINGS = {"spark.master": "local[8]", "spark.driver.memory": "4g", "spark.log.level": "OFF"}


def parse_arguments():
    parser = argparse.ArgumentParser(
        "./dev soak", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--versions", nargs="+", type=int, choices=(2, 3), default=[2, 3], help="of the table format")
    add("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS), help="of the table")
    add("--maintainers", nargs="+", choices=MAINTAINERS, default=["icekeel"], help="one run of each")
    add("--duration", type=float, default=600, metavar="SECONDS", help="of each run")
    add("--hold", type=float, default=4, metavar="SECONDS", help="for the first commit of each pass")
    add("--seed", type=int, default=1, help="of the writers' changes")
    add("--keep", action="store_true", help="the tables and logs, even if all is well")
    return parser.parse_args()


def main():
    options = parse_arguments()
    os.environ.update(NO_CLOUD)
    folder = Path(tempfile.mkdtemp(prefix="icekeel-soak-"))
    print(f"The tables and logs are in {folder}, and stay there if a check fails.", file=sys.stderr)
    spark = Spark(folder / "spark", SETTINGS)
    outcomes = []
    try:
        with running_lake(spark, folder / "catalog") as lake:
            for maintainer, layout, version in dict.fromkeys(
                itertools.product(options.maintainers, options.layouts, options.versions)
            ):
                print(f"Version {version}, {layout}, {maintainer}, {options.duration:g} s", file=sys.stderr)
                outcomes.append(Trial(lake, folder, version, layout, maintainer, options).run())
                for problem in outcomes[-1].problems:
                    print(f"  FAILED: {problem}", file=sys.stderr)
    finally:
        print(report(outcomes), flush=True)
        spark.stop()
    if any(outcome.problems for outcome in outcomes):
        return 1
    if not options.keep:
        shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
