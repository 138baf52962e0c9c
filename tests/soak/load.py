"""What the two writers try to commit. The load moves across the partitions, as if they were days."""

import itertools
import random

from support.busy.model import UPSERTER_KEYS, Commit

PARTITIONS = 12
#: This many partitions are written to at a time, and the window moves on by one this often.
HOT_PARTITIONS, SECONDS_PER_MOVE = 4, 15
#: Of Spark's merges and deletes, the share that also reach a partition outside the window.
LATE_SHARE = 0.1
#: Of the upserts, the share in which a key comes twice.
REPEATING_SHARE = 0.1
#: For each writer, in each partition.
FIRST_ROWS = 2000
ROWS_PER_COMMIT = 10


def key_at(first_key, partition, number):
    return first_key + (partition - first_key) % PARTITIONS + number * PARTITIONS


def hot_partitions(elapsed_seconds):
    first = int(elapsed_seconds / SECONDS_PER_MOVE)
    return {(first + offset) % PARTITIONS for offset in range(HOT_PARTITIONS)}


def first_rows():
    keys = [first + n for first in (0, UPSERTER_KEYS) for n in range(FIRST_ROWS * PARTITIONS)]
    return Commit("append", "first", [(key, key % 1000) for key in keys])


class SparkLoad:
    name = "Spark"

    def __init__(self, seed):
        self.random = random.Random(f"spark-{seed}")
        self.turns = enumerate(itertools.cycle(("merge", "delete", "append")))
        #: In each partition, keys from this number on have not been used.
        self.unused = [FIRST_ROWS] * PARTITIONS

    def next_commit(self, elapsed_seconds):
        turn, kind = next(self.turns)
        partitions = hot_partitions(elapsed_seconds)
        if kind != "append" and self.random.random() < LATE_SHARE:
            partitions.add(self.random.randrange(PARTITIONS))
        keys = [
            key_at(0, part, number) for part in sorted(partitions) for number in self._numbers(kind, part)
        ]
        changes = [(key, None if kind == "delete" else self.random.randrange(1, 1000)) for key in keys]
        return Commit(kind, f"spark-{turn}", changes)

    def _numbers(self, kind, partition):
        first = self.unused[partition]
        if kind == "append":
            self.unused[partition] += ROWS_PER_COMMIT
            return range(first, first + ROWS_PER_COMMIT)
        return self.random.sample(range(first), ROWS_PER_COMMIT)


class UpsertLoad:
    name = "upserter"

    def __init__(self, seed):
        self.random = random.Random(f"upserter-{seed}")
        self.turns = itertools.count()

    def next_commit(self, elapsed_seconds):
        # A fifth of the keys that it draws from are not in the table at first.
        numbers = range(FIRST_ROWS * 5 // 4)
        keys = [
            key_at(UPSERTER_KEYS, partition, number)
            for partition in sorted(hot_partitions(elapsed_seconds))
            for number in self.random.sample(numbers, ROWS_PER_COMMIT)
        ]
        if self.random.random() < REPEATING_SHARE:
            keys += self.random.sample(keys, 3)
        changes = [(key, None if self.random.random() < 0.2 else self.random.randrange(1000)) for key in keys]
        return Commit("upsert", f"upserter-{next(self.turns)}", changes)
