"""What an earlier release stored opens whole. tests/released/make.sh makes each archive."""

import fcntl
import shutil
import tarfile
from pathlib import Path

import pytest

from support.program import ROOT, Icekeel
from support.warehouse import Warehouse

# Tables record absolute paths, so this is where the archives were made.
FOLDER = Path("/tmp/icekeel-released")
ROWS = [(number, f"row {number}") for number in range(1, 6)]


@pytest.fixture(params=sorted((ROOT / "tests" / "released").glob("*.tar.xz")), ids=lambda path: path.name)
def house(request):
    with FOLDER.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(FOLDER, ignore_errors=True)
        with tarfile.open(request.param) as archive:
            archive.extractall(FOLDER, filter="data")
        yield Warehouse(Icekeel(FOLDER / "home"), FOLDER / "lake")
        shutil.rmtree(FOLDER)


def test_a_bookmark_takes_only_new_files(house):
    (FOLDER / "drop" / "6.csv").write_text("id,name\n6,row 6\n")
    house.run("load", "db.cleaned", FOLDER / "drop", "--bookmark", "drop")
    assert house.tuples("db.cleaned") == [*ROWS, (6, "row 6")]


def test_quarantine_records_can_be_restored_from_and_purged(house):
    expiry, search = house.json("quarantine", "list", "db.cleaned")["records"]
    house.run("quarantine", "restore", "db.cleaned", search["id"], "--yes")
    assert (house.folder / "db/cleaned/data/stray.parquet").read_text() == "stray\n"
    second = expiry["snapshots"][1]["snapshot_id"]
    house.run("quarantine", "restore", "db.cleaned", "--snapshot", second, "--tag", "back", "--yes")
    assert house.json("quarantine", "purge", "db.cleaned", "--yes")["objects_deleted"] > 0
    assert (house.tuples("db.cleaned", "back"), house.tuples("db.cleaned")) == (ROWS[:2], ROWS)


def test_a_saved_plan_is_applied_and_joins_the_receipts(house):
    steps = house.json("apply", FOLDER / "plan.json", "--yes")["steps"]
    assert [step["status"] for step in steps] == ["done"] * 3
    assert (house.tuples("db.planned"), len(house.load("db.planned").snapshots())) == (ROWS, 1)
    commands = [receipt["command"] for receipt in house.icekeel.json("receipts")["receipts"]]
    assert sorted(commands) == ["apply", "compact", "expire", "orphans"]


def test_a_replica_is_brought_up_to_date(house):
    house.run("delete", "db.planned", "--where", "id = 5", "--yes")
    assert house.json("replicate", "db.planned", "--location", FOLDER / "replica")["snapshots_copied"] == 1
    assert house.icekeel.run("scan", FOLDER / "replica", "--count").out == "4\n"


def test_a_bookmark_moves_out_of_its_files_even_with_nothing_to_load(house):
    load = ["load", "db.cleaned", FOLDER / "drop", "--bookmark", "drop"]
    house.run(*load)
    shutil.rmtree(house.folder / "db/cleaned/_icekeel/bookmarks")
    house.run(*load)
    assert house.tuples("db.cleaned") == ROWS
