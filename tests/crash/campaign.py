"""Breaks every repair and write at random points. docs/crashes.md has the method."""

import argparse
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter

from crash.lake import Lake
from crash.scenarios import BY_NAME, SCENARIOS
from crash.trial import KINDS, Trial

OUTCOMES = ["unchanged", "partly done", "finished", "missed", "FAILED"]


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
        dice = random.Random(f"{self.seed} {number}")
        scenario = scenarios[number % len(scenarios)]
        turn = self.seed + number // len(scenarios) + SCENARIOS.index(scenario)
        trial = self.trial(scenario, scenario.variants[turn % len(scenario.variants)])
        return trial, trial.draw(dice), dice.choice([1, 3])


def print_tally(tally):
    print(f"{'':12}" + "".join(f"{outcome:>13}" for outcome in OUTCOMES))
    for kind in KINDS:
        print(f"{kind:12}" + "".join(f"{tally[kind, outcome]:13}" for outcome in OUTCOMES))


def main():
    parser = argparse.ArgumentParser(prog="./dev crash", description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the number of the first run, to repeat one")
    parser.add_argument("--only", action="append", choices=BY_NAME, metavar="SCENARIO", help="repeatable")
    options = parser.parse_args()
    # A job started in the background ignores Ctrl-C, and so would every program that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    scenarios = [BY_NAME[name] for name in options.only or BY_NAME]
    tally = Counter()
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="icekeel-crash-") as folder:
        campaign = Campaign(folder, options.seed)
        for done, number in enumerate(range(options.first, options.first + options.runs), 1):
            trial, fault, threads = campaign.draw(number, scenarios)
            try:
                tally[fault.kind, trial.run(fault, threads)] += 1
            except Exception as failure:  # PyIceberg has many ways to refuse a broken table.
                tally[fault.kind, "FAILED"] += 1
                print(f"Run {number}: {trial.scenario.name}, {trial.lake.variant}, --threads {threads}")
                print("".join(traceback.format_exception_only(failure)), flush=True)
            if done % 50 == 0:
                print(f"{done} runs in {time.monotonic() - started:.0f} s", file=sys.stderr)
    print_tally(tally)
    return any(outcome == "FAILED" for _, outcome in tally)


if __name__ == "__main__":
    sys.exit(main())
