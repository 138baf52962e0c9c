"""Breaks every repair and write at random points, and pauses them against each other. See docs/testing.md."""

import argparse
import contextlib
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from crash import pairs
from crash.lake import VARIANTS, Lake
from crash.sandboxes import DiskSandbox, MinioSandbox
from crash.scenarios import BY_NAME, SCENARIOS
from crash.trial import KINDS, Trial
from support.lakes.minio import running_minio

OUTCOMES = ["unchanged", "partly done", "finished", "missed", "FAILED"]
#: Which of the two commands succeeded.
PAIR_OUTCOMES = ["both", "the first", "the second", "neither", "missed", "FAILED"]
STORES = ["disk", "minio"]


class Campaign:
    """Makes each warehouse and each trial once, when it is first needed."""

    def __init__(self, folder, seed):
        self.folder = folder
        self.seed = seed
        self.lakes = {}
        self.trials = {}

    def trial(self, scenario, variant):
        if variant not in self.lakes:
            self.lakes[variant] = Lake(self.folder, variant)
        if (scenario, variant) not in self.trials:
            self.trials[scenario, variant] = Trial(self.lakes[variant], scenario)
        return self.trials[scenario, variant]

    def draw(self, number, scenarios=SCENARIOS):
        """The trial, fault and threads of a run, which depend on no other run. Scenarios take turns."""
        rng = random.Random(f"{self.seed} {number}")
        scenario = scenarios[number % len(scenarios)]
        turn = self.seed + number // len(scenarios) + SCENARIOS.index(scenario)
        trial = self.trial(scenario, scenario.variants[turn % len(scenario.variants)])
        return trial, trial.draw(rng), rng.choice([1, 3])


class PairCampaign(contextlib.ExitStack):
    """Starts MinIO and fills each table once, when it is first needed. MinIO ends with the `with` block."""

    def __init__(self, folder, seed):
        super().__init__()
        self.folder = Path(folder).resolve()
        self.seed = seed
        self.minio = None
        self.stages = {}

    def stage(self, store, variant):
        if (store, variant) not in self.stages:
            folder = self.folder / f"{store}-{variant}" / "sandbox"
            if store == "minio":
                self.minio = self.minio or self.enter_context(running_minio(self.folder / "minio"))
            sandbox = (
                MinioSandbox(folder, variant, self.minio)
                if store == "minio"
                else DiskSandbox(folder, variant)
            )
            self.stages[store, variant] = pairs.Stage(sandbox)
        return self.stages[store, variant]

    def draw(self, number, chosen=pairs.PAIRS):
        """The store, variant, commands and rng of a run, which depend on no other run.

        The pairs take turns in a seeded order, and each is run on one store and then on the other.
        """
        rng = random.Random(f"{self.seed} pair {number}")
        turn, store = divmod(number, len(STORES))
        pair = random.Random(self.seed).sample(chosen, len(chosen))[turn % len(chosen)]
        return STORES[store], rng.choice(VARIANTS), *pair, rng

    def run(self, store, variant, first, second, rng):
        stage = self.stage(store, variant)
        pauses = [stage.draw(command, rng) for command in (first, second)[: rng.choice([1, 2])]]
        return stage.run(first, second, *pauses)


def fault_runs(folder, options):
    """For each run: its row in the tally, its title, and a function that makes it and gives its outcome."""
    campaign = Campaign(folder, options.seed)
    scenarios = [BY_NAME[name] for name in options.only or BY_NAME]
    for number in range(options.first, options.first + options.runs):
        trial, fault, threads = campaign.draw(number, scenarios)
        title = f"Run {number}: {trial.scenario.name}, {trial.lake.variant}, --threads {threads}"
        yield fault.kind, title, partial(trial.run, fault, threads)


def pair_runs(folder, options):
    chosen = [tuple(pairs.BY_NAME[name] for name in names) for names in options.pair or []] or pairs.PAIRS
    with PairCampaign(folder, options.seed) as campaign:
        for number in range(options.first, options.first + options.pairs):
            store, variant, first, second, _ = drawn = campaign.draw(number, chosen)
            title = f"Pair {number}: {first.name} and {second.name}, {store}, {variant}"
            yield store, title, partial(campaign.run, *drawn)


def conduct(runs, rows, outcomes):
    """Prints each failure and then the tally. Returns the number of failures."""
    tally = Counter()
    started = time.monotonic()
    with contextlib.closing(runs):
        for done, (row, title, run) in enumerate(runs, 1):
            try:
                tally[row, run()] += 1
            except Exception as failure:  # PyIceberg has many ways to refuse a broken table.
                tally[row, "FAILED"] += 1
                print(title, "".join(traceback.format_exception_only(failure)), sep="\n", flush=True)
            if done % 50 == 0:
                print(f"{done} runs in {time.monotonic() - started:.0f} s", file=sys.stderr)
    if tally:
        print(f"{'':12}" + "".join(f"{outcome:>13}" for outcome in outcomes))
        for row in rows:
            print(f"{row:12}" + "".join(f"{tally[row, outcome]:13}" for outcome in outcomes), flush=True)
    return sum(tally[row, "FAILED"] for row in rows)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev crash", description=__doc__)
    add = parser.add_argument
    every_pair = len(pairs.PAIRS) * len(STORES)
    add("--runs", type=int, help="of one command with a fault")
    add("--pairs", type=int, help=f"runs of two commands; with neither count, 1000 and {every_pair}")
    add("--seed", type=int, default=1)
    add("--first", type=int, default=0, help="the number of the first run, to repeat one")
    add("--only", action="append", choices=BY_NAME, metavar="SCENARIO", help="for --runs; repeatable")
    add("--pair", action="append", nargs=2, choices=pairs.BY_NAME, metavar="COMMAND", help="for --pairs")
    options = parser.parse_args()
    if options.runs is None and options.pairs is None:
        options.runs, options.pairs = 1000, every_pair
    options.runs, options.pairs = options.runs or 0, options.pairs or 0
    return options


def main():
    options = parse_arguments()
    # A job started in the background ignores Ctrl-C, and so would every program that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="icekeel-crash-") as folder:
        failures = conduct(fault_runs(folder, options), KINDS, OUTCOMES)
        failures += conduct(pair_runs(folder, options), STORES, PAIR_OUTCOMES)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
