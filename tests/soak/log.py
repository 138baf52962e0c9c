"""The writers' log: a line of JSON for each commit that was tried, with what became of it."""

import json
import re
import threading
from dataclasses import asdict, dataclass

from support.busy.model import Commit, Model
from support.busy.table import UPSERTER_SUFFIX

MADE, BY_MAINTENANCE, OTHERWISE, UNEXPECTED = (
    "made",
    "failed by maintenance",
    "failed otherwise",
    "unexpected",
)


@dataclass(frozen=True)
class Entry:
    writer: str
    commit: Commit
    outcome: str
    cause: str = ""


def judge_failure(error):
    """The outcome and the cause. A conflict is put down to maintenance unless it names only the upserter."""
    text = str(error)
    found = re.search(r"(ValidationException|CommitFailedException): (.*)", text)
    if not found:
        return UNEXPECTED, text[:2000]
    kind, cause = found.groups()
    files = re.findall(r"[^/\s]+\.(?:parquet|puffin)", cause)
    is_upserters = "conflicting delete files" in cause and files and all(UPSERTER_SUFFIX in f for f in files)
    return (OTHERWISE if is_upserters or kind == "CommitFailedException" else BY_MAINTENANCE), cause


class Log:
    def __init__(self, path):
        self.path = path
        self.lock = threading.Lock()

    def write(self, entry):
        with self.lock, self.path.open("a") as file:
            print(json.dumps(asdict(entry)), file=file)

    def entries(self):
        lines = map(json.loads, self.path.read_text().splitlines())
        return [Entry(**line | {"commit": Commit(**line["commit"])}) for line in lines]

    def replay(self):
        return Model(entry.commit for entry in self.entries() if entry.outcome == MADE)
