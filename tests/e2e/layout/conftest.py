import pytest

from support.events import as_log, events, workload

TARGET = "write.target-file-size-bytes=32768"


class Events:
    """The table db.t, of about 40 files."""

    def __init__(self, house):
        self.house, self.next_id = house, 0

    def create(self, *flags, count=60_000):
        self.append("--property", TARGET, *flags, count=count)
        return self

    def append(self, *flags, count):
        self.house.fill(events(count, seed=self.next_id + 1, first_id=self.next_id), *flags)
        self.next_id += count

    def log(self, *kinds):
        return self.house.file("log.sql", as_log(workload(kinds, seed=1)))

    def advice(self, log, *flags):
        (table,) = self.house.json("layout", "db.t", "--queries", log, *flags)["tables"]
        return table

    def apply(self, log, *flags):
        return self.house.json("layout", "db.t", "--queries", log, "--apply", "--yes", *flags)

    def rows(self):
        return self.house.load().scan().to_arrow().sort_by("id")

    def depth(self):
        return self.house.json("doctor", "db.t")["tables"][0]["clustering"]["max_depth"]

    def compaction(self, *flags):
        steps = self.house.json("fix", "db.t", "--only", "compact", "--yes", *flags)["steps"]
        return steps[0] if steps else None


@pytest.fixture
def table(house):
    return Events(house)
