"""Times icekeel beside every peer that installs, on copies of the same tables, and checks the results."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from field.chart import chart
from field.install import Unable
from field.markdown import report
from field.results import Figure, Results
from field.tables import fresh_copy
from field.tools import TOOLS, Runner, Tool
from field.workloads import WORKLOADS, Stage, Workload
from harness import TABLES, Run, pin_cores, typical

SCALES = {"many_files": 0.1, "trickle": 1.0, "batches": 0.25}
WARM_UP_SCALES = {"many_files": 0.01, "trickle": 0.1}
#: A tool is not run again once its runs of a workload add up to this.
ENOUGH_SECONDS = 5

Stages = Callable[[Workload, float], Stage]


def time_tool(tool: Tool, runner: Runner, stage: Stage, arguments: argparse.Namespace) -> Figure:
    work, runs = stage.work, list[Run]()
    left = data_bytes = 0
    while len(runs) < arguments.repeats and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
        with fresh_copy(stage.source, work.table, stage.folder) as copy:
            copy.load_into_page_cache()
            os.sync()  # So that no tool waits for what another wrote.
            runs.append(runner(work.action, copy, arguments.limit))
            if not tool.floor_of:
                left, data_bytes = stage.verify(copy, runs[-1].output)
    run = typical(runs)
    return Figure(
        stage.scale,
        run.seconds,
        runs=len(runs),
        cpu_seconds=run.cpu_seconds,
        peak_bytes=run.peak_bytes,
        files_left=left,
        data_bytes=data_bytes,
    )


def warm_up(runner: Runner, work: Workload, stages: Stages, limit: float) -> None:
    """Has a JVM load and compile its code for the work, on a small table."""
    small = work if work.table in WARM_UP_SCALES else replace(work, table="trickle")
    stage = stages(small, WARM_UP_SCALES[small.table])
    with fresh_copy(stage.source, small.table, stage.folder) as copy:
        runner(work.action, copy, limit)


def run_tool(
    tool: Tool, works: Sequence[Workload], stages: Stages, results: Results, arguments: argparse.Namespace
) -> None:
    def scale_of(work: Workload) -> float:
        return float(getattr(arguments, work.table))

    def attempt(runner: Runner, work: Workload) -> Figure:
        if work.action in tool.lacks:
            return Figure(scale_of(work), reason=tool.lacks[work.action])
        stage = stages(work, scale_of(work))
        try:
            if tool.needs_warming:
                warm_up(runner, work, stages, arguments.limit)
            return time_tool(tool, runner, stage, arguments)
        except Unable as reason:
            return Figure(stage.scale, reason=str(reason))
        except subprocess.TimeoutExpired:
            return Figure(stage.scale, arguments.limit, is_cut_short=True)

    def record(work: Workload, figure: Figure) -> None:
        results.record(work, tool, figure)
        print(f"{tool.name}, {work.name}: {figure.reason or f'{figure.seconds:.2f} s'}", file=sys.stderr)

    works = [work for work in works if tool.floor_of in (None, work.action)]
    try:
        with tool.start() as runner:
            for work in works:
                record(work, attempt(runner, work))
    except Unable as reason:
        for work in works:
            record(work, Figure(scale_of(work), reason=str(reason)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    works, tools = [work.name for work in WORKLOADS], [tool.name for tool in TOOLS]
    parser.add_argument("--works", nargs="+", choices=works, default=works, metavar="WORK", help="to time")
    parser.add_argument(
        "--tools",
        nargs="*",
        choices=tools,
        default=tools,
        metavar="TOOL",
        help="to time; with none, only report",
    )
    for table, scale in SCALES.items():
        flag = f"--{table.replace('_', '-')}"
        parser.add_argument(flag, type=float, default=scale, metavar="SCALE", help="of that table")
    parser.add_argument("--limit", type=float, default=60, metavar="SECONDS", help="for one run")
    parser.add_argument("--repeats", type=int, default=3, help="of a short run")
    parser.add_argument("--results", type=Path, default=TABLES / "peers.json", help="where figures are kept")
    parser.add_argument(
        "--chart", type=Path, metavar="SVG", help="draw the figures, as docs/images/performance.svg"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    pin_cores()
    results = Results(arguments.results)
    works = [work for work in WORKLOADS if work.name in arguments.works]
    TABLES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TABLES) as scratch:

        @cache
        def stages(work: Workload, scale: float) -> Stage:
            return Stage(work, scale, Path(tempfile.mkdtemp(dir=scratch)))

        for tool in TOOLS:
            if tool.name in arguments.tools:
                run_tool(tool, works, stages, results, arguments)

    known = [work for work in WORKLOADS if results.of(work)]
    print(report(results, known))
    if arguments.chart:
        arguments.chart.write_text(chart(results, known))
    return 0 if all(map(results.is_met, works)) else 1


if __name__ == "__main__":
    sys.exit(main())
