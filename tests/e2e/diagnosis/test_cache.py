"""The cache may change how long an answer takes, and nothing else."""

import random
import shutil

import pytest

from support.forge import DAY, MIB


def fill(table, size=MIB):
    for days in range(12, 0, -1):
        files = [table.data(size + i, f"r{i % 3}") for i in range(20)]
        deletes = [table.position_deletes(files[0]), table.equality_deletes("r1")]
        table.commit([*files, *deletes], ago=days * DAY)
    table.commit(remove=files[:5])
    return table


@pytest.fixture
def table(forge):
    return fill(forge(spec=[("region", "identity")]))


def assert_same_as_uncached(icekeel, table, **options):
    for command in ["doctor", "plan"]:
        expected = icekeel.run(command, table, "--json", "--no-cache").out
        assert icekeel.run(command, table, "--json", **options).out == expected


def cached_files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_answers_stay_the_same_as_the_table_changes(icekeel, table):
    assert_same_as_uncached(icekeel, table)
    assert cached_files(icekeel.cache)
    head = table.commit([table.data(MIB, "new")])
    assert_same_as_uncached(icekeel, table)
    table.commit([table.data(9 * MIB, "r0")], remove=head.files()[:30], operation="replace")
    assert_same_as_uncached(icekeel, table)
    table.rollback(head)
    del table.metadata["snapshots"][:6]
    table.save()
    assert_same_as_uncached(icekeel, table)


def test_a_table_made_again_at_the_same_paths_is_read_afresh(icekeel, forge):
    for size in [MIB, 2 * MIB]:
        table = fill(forge(spec=[("region", "identity")], codec="null"), size)
        assert_same_as_uncached(icekeel, table)
        shutil.rmtree(table.folder)


def flip_bits(data):
    chance = random.Random(1)
    return bytes(byte ^ (chance.random() < 0.002) for byte in data)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data)), flip_bits],
    ids=["emptied", "halved", "zeroed", "flipped bits"],
)
def test_a_damaged_cache_changes_no_answer(icekeel, table, damage):
    icekeel.run("doctor", table)
    for path in cached_files(icekeel.cache):
        path.write_bytes(damage(path.read_bytes()))
    assert_same_as_uncached(icekeel, table, memory_cap=1 << 30)


def test_an_unwritable_cache_changes_no_answer(icekeel, table):
    # Permissions would not stop root; a file in the way stops everyone.
    assert_same_as_uncached(icekeel, table, env={"ICEKEEL_CACHE_DIR": f"{table.metadata_path}/cache"})


def test_a_tiny_cache_keeps_to_its_size_and_changes_no_answer(icekeel, table):
    assert_same_as_uncached(icekeel, table, env={"ICEKEEL_CACHE_SIZE": "2k"})
    assert sum(path.stat().st_size for path in cached_files(icekeel.cache)) <= 2048


def test_no_cache_writes_nothing(icekeel, table):
    icekeel.run("doctor", table, "--no-cache")
    assert cached_files(icekeel.home) == []


def test_the_number_of_threads_changes_no_answer(icekeel, table):
    assert (
        len({icekeel.run("doctor", table, "--json", "--no-cache", "--threads", n).out for n in [1, 2, 7]})
        == 1
    )
