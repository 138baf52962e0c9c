"""Work that does not fit --memory spills, and gives the same rows. bench/memory.py measures the peak."""

import os

import pytest

from support.large_tables import CASES, check_rows, equality_deletes
from support.rows import data_file, scan_arrow, with_ids

BUDGET = 4 << 20


@pytest.mark.parametrize("case", CASES)
def test_a_compaction_of_several_times_the_budget_keeps_its_rows(icekeel, tmp_path, case):
    large = CASES[case](tmp_path / "t", BUDGET)
    icekeel.run("compact", large.table, *large.flags, "--memory", BUDGET, "--threads", 2, "--yes")
    check_rows(large, icekeel.inspect(large.table, "files"))


def test_every_reader_matches_equality_deletes_that_do_not_fit(icekeel, tmp_path):
    large = equality_deletes(tmp_path / "t", BUDGET)
    small = ("--memory", BUDGET, "--threads", 2)
    live = large.ids.tolist()
    assert sorted(scan_arrow(icekeel, large.table, *small)["id"].to_pylist()) == live
    icekeel.run("delete", large.table, "--where", "id < 100", *small, "--yes")
    icekeel.run("compact-deletes", large.table, *small, "--yes")
    assert 2 not in {file["content"] for file in icekeel.inspect(large.table, "files")}
    assert sorted(scan_arrow(icekeel, large.table)["id"].to_pylist()) == live[50:]


def test_a_spill_that_has_nowhere_to_go_commits_nothing_and_names_tmpdir(icekeel, tmp_path):
    large = equality_deletes(tmp_path / "t", BUDGET)
    before = icekeel.inspect(large.table, "files")
    nowhere = {"TMPDIR": str(tmp_path / "absent")}
    assert (
        "TMPDIR"
        in icekeel.run("compact", large.table, "--memory", BUDGET, "--yes", env=nowhere, status=1).err
    )
    assert icekeel.inspect(large.table, "files") == before


def test_orphans_beyond_the_budget_wait_for_the_next_run_and_live_files_stay(icekeel, forge):
    table = forge()
    sample = data_file(table, with_ids(id=(1, [1])))
    live = [table.folder / "data" / f"live-{number}.parquet" for number in range(2500)]
    orphans = [table.folder / "data" / f"orphan-{number}.parquet" for number in range(150)]
    os.utime(sample["file_path"], (0, 0))
    for path in live + orphans:
        os.link(sample["file_path"], path)
    table.commit([sample, *(sample | {"file_path": str(path)} for path in live)])

    (step,) = icekeel.json("orphans", table, "--memory", "200KiB", "--yes")["steps"]
    assert step["actual"]["objects_quarantined"] == 100
    assert any("run the command again" in note for note in step["remarks"])
    icekeel.run("orphans", table, "--memory", "200KiB", "--yes")
    assert not any(path.exists() for path in orphans)
    assert all(path.exists() for path in live)
