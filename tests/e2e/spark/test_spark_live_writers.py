"""The soak in short: other writers commit while the catalog holds back the commit of our compaction."""

import itertools
import random

import pytest

from support.busy.model import UPSERTER_KEYS, Commit, Lineage, Model
from support.busy.table import CATALOG, BusyTable, running_lake

PARTITIONS, FILES, ROWS_PER_FILE = 2, 6, 10
KEYS = PARTITIONS * FILES * ROWS_PER_FILE


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    with running_lake(spark, tmp_path_factory.mktemp("busy")) as running:
        yield running


class Scene:
    """A table of small files from both writers, and its model."""

    def __init__(self, lake, icekeel, name, version):
        self.table = BusyTable(lake, name, version, PARTITIONS)
        self.icekeel, self.model = icekeel, Model()
        self.random, self.tags = random.Random(1), itertools.count()
        for first in range(0, KEYS, KEYS // FILES):
            keys = range(first, first + KEYS // FILES)
            if first % (2 * KEYS // FILES):
                self.commit("upsert", [(UPSERTER_KEYS + key, key) for key in keys])
            else:
                self.commit("append", [(key, key) for key in keys])
        self.lineage = Lineage(self.model, self.table.rows()) if version > 2 else None

    def commit(self, kind, changes):
        commit = Commit(kind, f"{kind}-{next(self.tags)}", changes)
        self.table.commit(commit)
        self.model.apply(commit)

    def change(self, kind, number, partitions=range(PARTITIONS)):
        """Three live rows of the writer's own in each partition. With None for `number`, deletes them."""
        own = [key for key in sorted(self.model.rows) if (key >= UPSERTER_KEYS) == (kind == "upsert")]
        groups = [[key for key in own if key % PARTITIONS == partition] for partition in partitions]
        self.commit(kind, [(key, number) for keys in groups for key in self.random.sample(keys, 3)])

    def compact_while(self, meanwhile, *flags):
        """The counts of its groups."""
        with self.table.lake.gate.holding(meanwhile) as held:
            done = self.icekeel.json("compact", *self.table.gated_arguments, *flags, "--yes")
        assert held.done()
        return done["steps"][0]["groups"]

    def data_files(self):
        return {row["file_path"] for row in self.table.sql("SELECT file_path FROM {t}.data_files")}

    def problems(self):
        return self.table.problems(self.icekeel, self.model, self.lineage)


@pytest.fixture
def scene(lake, icekeel, request):
    name = "".join(letter if letter.isalnum() else "_" for letter in request.node.name)
    return lambda version: Scene(lake, icekeel, name, version)


@pytest.mark.parametrize("version", [2, 3])
def test_deletes_that_land_in_flight_are_carried_and_spark_writes_on(scene, version):
    scene = scene(version)
    # The rows of this are left out of the new files, and in version 3 are in the later vectors again.
    scene.change("delete", None)
    inputs = scene.data_files()

    def meanwhile():
        scene.change("merge", 100)
        scene.change("upsert", 200)
        scene.change("delete", None)
        scene.change("update", 300)
        key = 2 * UPSERTER_KEYS
        scene.commit("upsert", [(key, 1), (key, 2), (key + 1, 3), (key + 1, None)])

    groups = scene.compact_while(meanwhile)
    assert groups.pop("carried_rows") > 0
    assert groups == {"committed": 2, "gained_deletes": 2, "carried": 2, "redone": 0}
    assert not inputs & scene.data_files()
    assert scene.problems() == []

    # Spark must find the carried deletes: to fold them into its own vectors, and to apply them in a rewrite.
    scene.change("merge", 400)
    assert scene.problems() == []
    options = "map('rewrite-all', 'true')"
    scene.table.sql(f"CALL {CATALOG}.system.rewrite_data_files(table => '{{t}}', options => {options})")
    assert len(scene.data_files()) == PARTITIONS
    assert scene.problems() == []


@pytest.mark.parametrize("version", [2, 3])
def test_deletes_are_carried_through_a_sort(scene, version):
    scene = scene(version)
    inputs = scene.data_files()
    flags = ("--strategy", "sort", "--sort-order", "total desc")
    groups = scene.compact_while(lambda: scene.change("delete", None, partitions=[0]), *flags)
    assert (groups["committed"], groups["carried"], groups["redone"]) == (2, 1, 0)
    assert not inputs & scene.data_files()
    assert scene.problems() == []


def test_a_group_with_a_replaced_input_is_redone_while_the_other_is_carried(scene):
    scene = scene(2)
    inputs = scene.data_files()

    def meanwhile():
        scene.change("delete", None, partitions=[1])
        scene.table.sql("ALTER TABLE {t} SET TBLPROPERTIES ('write.update.mode' = 'copy-on-write')")
        scene.commit("update", [(0, 100)])

    groups = scene.compact_while(meanwhile)
    assert (groups["committed"], groups["carried"], groups["redone"]) == (2, 1, 1)
    assert not inputs & scene.data_files()
    assert scene.problems() == []
