"""What maintains the table while the writers run. Each `run` is one pass."""

import json
from collections import Counter

from soak.log import UNEXPECTED, judge_failure
from support.busy.table import CATALOG

SETTLED_FOR = "10s"


class Maintainer:
    def __init__(self, table):
        self.table = table
        #: Passes that set out to compact: `committed` and `failed`.
        self.runs = Counter()
        #: As in the JSON of a compact step. Spark tells only `committed`.
        self.groups = Counter()
        self.problems = []


class IcekeelFix(Maintainer):
    def __init__(self, table, icekeel, *flags):
        super().__init__(table)
        self.icekeel, self.flags = icekeel, flags
        self.title = " ".join(["fix", *flags])

    def run(self):
        done = self.icekeel.run(
            "fix", *self.table.gated_arguments, *self.flags, "--yes", "--json", status=None
        )
        with (self.icekeel.home / "fix.jsonl").open("a") as log:
            print(json.dumps([done.status, done.out and done.json, done.err]), file=log)
        # 5 says that a step lost to a writer, which is allowed.
        if done.status not in (0, 5):
            errors = done.json.get("errors") if done.out else ""
            self.problems.append(f"fix exited with {done.status}: {errors} {done.err}")
            return
        for step in done.json["steps"]:
            if step["action"] == "compact" and step["status"] != "skipped":
                self.runs["committed" if step["snapshots_committed"] else "failed"] += 1
                self.groups.update(step.get("groups", {}))


class SparkRewrite(Maintainer):
    title = "Spark's rewrite_data_files"

    def run(self):
        call = f"CALL {CATALOG}.system.rewrite_data_files(table => '{self.table.name}')"
        try:
            (result,) = self.table.lake.gated_session.sql(call).collect()
        except Exception as error:  # Py4J and PySpark share no narrower class.
            self.runs["failed"] += 1
            outcome, cause = judge_failure(error)
            if outcome == UNEXPECTED:
                self.problems.append(f"rewrite_data_files failed: {cause}")
            return
        if result["rewritten_data_files_count"]:
            self.runs["committed"] += 1
            # A partition is far smaller than the target, so each group becomes one file.
            self.groups["committed"] += result["added_data_files_count"]


MAINTAINERS = {
    "icekeel": IcekeelFix,
    "settled": lambda table, icekeel: IcekeelFix(table, icekeel, "--settled-for", SETTLED_FOR),
    "spark": lambda table, _: SparkRewrite(table),
}
