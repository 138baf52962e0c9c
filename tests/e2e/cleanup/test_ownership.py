"""A file is deleted only if it is this table's alone."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.nightly import Nightly, local
from support.stored import files_in, plant

SWEEP = ("expire", "db.t", "--older-than", "0s", "--no-quarantine", "--yes")
LOGS = {
    "Delta Lake": ["_delta_log/00000000000000000000.json"],
    "Hudi": [".hoodie/timeline/20260131.commit"],
    "Paimon": ["snapshot/snapshot-1", "schema/schema-0"],
}


@pytest.fixture
def second(icekeel, nightly):
    return Nightly(icekeel, nightly.folder.with_name("second"))


def set_properties(lake, properties):
    lake.table.transaction().set_properties(properties).commit_transaction()


def csv(lake, number):
    return plant(lake.icekeel.home / f"{number}.csv", content=b"id\n%d\n" % number)


@pytest.mark.parametrize("sign", [*LOGS, "delta-version", "XTABLE_METADATA"])
def test_a_table_that_another_format_owns_takes_no_change(nightly, sign):
    first, *_ = nightly.create()
    if sign in LOGS:
        for name in LOGS[sign]:
            plant(nightly.home / name)
    else:
        set_properties(nightly, {sign: "7"})
    plant(nightly.home / "data" / "not-yet-synced.parquet")
    before = files_in(nightly.home)
    nightly.fix_weekly()
    for command in [
        SWEEP,
        ("compact", "db.t", "--yes"),
        ("load", "db.t", csv(nightly, 9)),
        ("delete", "db.t", "--where", "id = 1", "--yes"),
        ("alter", "db.t", "--property", "a=b"),
        ("rollback", "db.t", "--to", first, "--yes"),
    ]:
        message = nightly.said(*command, status=1)
        assert sign in message
        assert "icekeel claim" in message
    assert files_in(nightly.home) == before
    found = nightly.findings()
    assert found["shared-files"]["evidence"]["read_only"]
    assert not any("spark" in finding["command"] for finding in found.values())
    assert nightly.json("plan", "db.t", "--for", "spark")["steps"] == []


def test_a_saved_plan_stops_at_an_owner_that_came_later(nightly, tmp_path):
    nightly.create()
    nightly.run("plan", "db.t", "--out", tmp_path / "plan.json")
    plant(nightly.home / LOGS["Delta Lake"][0])
    before = files_in(nightly.home)
    assert "Delta Lake" in nightly.said("apply", tmp_path / "plan.json", "--yes", status=1)
    assert files_in(nightly.home) == before


def test_a_claim_holds_until_the_other_format_writes_again(nightly):
    nightly.create()
    log = plant(nightly.home / LOGS["Delta Lake"][0])
    nightly.run("claim", "db.t", status=2)
    nightly.run("claim", "db.t", "--yes")
    nightly.fix_weekly()
    assert (len(list(nightly.home.glob("data/*.parquet"))), nightly.ids()) == (1, list(range(6)))
    assert log.exists()
    plant(log.with_name("00000000000000000001.json"))
    nightly.run("load", "db.t", csv(nightly, 9), status=1)


def test_a_replica_of_another_formats_table_is_a_table_of_its_own(nightly, icekeel, tmp_path):
    nightly.create(2, properties={"XTABLE_METADATA": "{}"})
    nightly.run("replicate", "db.t", "--location", tmp_path / "replica")
    icekeel.run("load", tmp_path / "replica", csv(nightly, 9))


def test_a_table_from_nessie_is_compacted_and_never_cleaned(nightly):
    nightly.create(properties={"nessie.commit.id": "abc"})
    before = files_in(nightly.home)
    nightly.fix_weekly()
    assert before < files_in(nightly.home)
    assert nightly.findings()["shared-files"]["evidence"]["owner"] == "nessie"


def test_nobody_is_told_to_switch_gc_on(nightly):
    nightly.create()
    nightly.run("expire", "db.t", "--older-than", "0s", "--yes")
    set_properties(nightly, {"gc.enabled": "false"})
    for command in [SWEEP, ("quarantine", "purge", "db.t", "--yes")]:
        assert "alter" not in nightly.said(*command, status=1)


def test_neither_catalog_cleans_a_registered_table_until_one_claims_it(nightly, second):
    nightly.create()
    assert "icekeel claim" in second.said("register", "db.t", nightly.table.metadata_location)
    before = files_in(nightly.home)
    for lake in (nightly, second):
        lake.fix_weekly()
        assert lake.findings()["shared-files"]["evidence"]["owner"] == "second-catalog"
    assert before < files_in(nightly.home)
    second.run("claim", "db.t", "--yes")
    second.fix_weekly(2)
    assert "shared-files" not in second.findings()
    assert (len(list(second.home.glob("data/*.parquet"))), second.ids()) == (1, list(range(6)))


@pytest.mark.parametrize("drops_first", [False, True])
def test_a_table_that_its_old_catalog_drops_needs_no_claim(nightly, second, drops_first):
    nightly.create()
    steps = [
        (second, ("register", "db.t", nightly.table.metadata_location)),
        (nightly, ("drop", "db.t", "--yes")),
    ]
    for lake, command in reversed(steps) if drops_first else steps:
        lake.run(*command)
    second.run(*SWEEP)
    assert len(second.snapshot_ids()) == 1


def test_the_first_catalog_cleans_again_once_the_second_drops_the_table(nightly, second):
    nightly.create()
    second.run("register", "db.t", nightly.table.metadata_location)
    nightly.run(*SWEEP, status=1)
    second.run("drop", "db.t", "--yes")
    nightly.run(*SWEEP)


@pytest.mark.parametrize("deletes_old_versions", ["true", "false"])
@pytest.mark.parametrize("own_commits", [0, 2, 9])
def test_a_second_catalog_shows_by_its_versions(nightly, second, own_commits, deletes_old_versions):
    """PyIceberg leaves no claim. With nine commits of our own, the fork is older than our log."""
    nightly.create(2, properties={"write.metadata.previous-versions-max": "3"})
    second.catalog.register_table("db.t", nightly.table.metadata_location)
    second.append(99)
    if own_commits:
        set_properties(nightly, {"write.metadata.delete-after-commit.enabled": deletes_old_versions})
    for number in range(own_commits):
        nightly.append(10 + number)
    nightly.wait(1)
    second.append(100)
    second.append(101)
    nightly.fix_weekly()
    assert "another catalog" in nightly.said(*SWEEP, status=1)
    assert second.ids() == [0, 1, 99, 100, 101]


def test_stray_versions_of_lost_commits_block_nothing(nightly):
    nightly.create(0, properties={"write.metadata.previous-versions-max": "2"})
    for number in range(6):
        nightly.append(number)
        current = local(nightly.table.metadata_location)
        shutil.copy(current, current.with_name(f"{current.name[:6]}lost.metadata.json"))
    nightly.run(*SWEEP)
    assert len(nightly.snapshot_ids()) == 1


def test_going_back_to_an_earlier_version_leaves_no_second_catalog(nightly):
    nightly.create(5)
    nightly.run("register", "db.t", nightly.table.metadata.metadata_log[2].metadata_file, "--replace")
    nightly.run(*SWEEP)
    assert nightly.ids() == [0, 1]


@pytest.mark.parametrize("is_shared", [False, True])
def test_commits_delete_old_metadata_files_if_the_table_asks_and_is_alone(nightly, second, is_shared):
    asks = {"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "1"}
    nightly.create(1, properties=asks)
    if is_shared:
        second.run("register", "db.t", nightly.table.metadata_location)
    for number in range(1, 4):
        nightly.run("load", "db.t", csv(nightly, number))
    assert len(list(nightly.home.glob("metadata/*.json"))) == (5 if is_shared else 2)


@pytest.mark.parametrize(
    "name", ["contract.pdf", "raw/a.csv", "data/a.parquet", *(log[0] for log in LOGS.values())]
)
def test_create_refuses_a_folder_that_holds_other_things(nightly, tmp_path, name):
    plant(tmp_path / "sales" / name)
    nightly.run("create", "db.t", "--schema", "id int", "--location", tmp_path / "sales", status=2)
    assert nightly.catalog.list_tables("db") == []


def test_create_takes_a_folder_of_empty_folders_but_none_inside_another_table(nightly, tmp_path):
    create = ("--schema", "id int", "--location")
    plant(tmp_path / "sales" / ".DS_Store")
    (tmp_path / "sales" / "data").mkdir()
    nightly.run("create", "db.t", *create, tmp_path / "sales")
    plant(tmp_path / "delta" / LOGS["Delta Lake"][0])
    for outer in ("sales", "delta"):
        assert outer in nightly.said("create", "db.u", *create, tmp_path / outer / "a" / "b", status=2)


def test_a_file_in_another_tables_folder_is_not_taken_in_place(nightly, tmp_path):
    nightly.create(1)
    nightly.run("create", "db.u", "--schema", "id bigint")
    plant(tmp_path / "delta" / LOGS["Delta Lake"][0])
    pq.write_table(pa.table({"id": [1]}), tmp_path / "delta" / "part-0.parquet")
    (tmp_path / "link").symlink_to(nightly.home / "data")
    for path in [
        *nightly.home.glob("data/*"),
        *tmp_path.glob("link/*"),
        tmp_path / "delta" / "part-0.parquet",
    ]:
        assert "another table" in nightly.said("load", "db.u", path, "--in-place", status=1)


def test_files_imported_from_a_table_inside_the_location_outlive_their_snapshots(nightly):
    nightly.create(0)
    theirs = nightly.home / "data" / "orders" / "part-0.parquet"
    plant(theirs.parent / LOGS["Delta Lake"][0], content=json.dumps({"add": theirs.name}).encode())
    pq.write_table(pa.table({"id": [1]}), theirs)
    nightly.table.add_files([f"file://{theirs}"])
    nightly.table.delete()
    nightly.fix_weekly()
    nightly.run("orphans", "db.t", "--include-foreign", "--yes")
    assert (len(nightly.snapshot_ids()), theirs.exists()) == (1, True)


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_second_catalogs_versions_are_still_seen_once_the_log_has_moved_past_them(nightly, second, version):
    short_log = {
        "write.metadata.delete-after-commit.enabled": "true",
        "write.metadata.previous-versions-max": "2",
    }
    nightly.create(2, properties=short_log | {"format-version": version})
    second.catalog.register_table("db.t", nightly.table.metadata_location)
    set_properties(second, {"write.metadata.delete-after-commit.enabled": "false"})
    for number in (100, 101):
        second.append(number)
    for number in range(2, 12):
        nightly.append(number)
    nightly.fix_weekly()
    assert second.ids() == [0, 1, 100, 101]


def test_a_claim_stays_while_any_name_in_its_catalog_has_the_table(nightly, second):
    nightly.create(1)
    for name in ("db.typo", "db.t"):
        second.run("register", name, nightly.table.metadata_location)
    second.run("drop", "db.typo", "--yes")
    assert "shared-files" in nightly.findings()
    second.run("drop", "db.t", "--yes")
    assert "shared-files" not in nightly.findings()


def test_a_file_in_another_tables_data_path_is_not_added_in_place(nightly):
    folder = nightly.folder.with_name("elsewhere")
    nightly.create(1, properties={"write.data.path": f"file://{folder}"})
    nightly.run("create", "db.u", "--schema", "id bigint")
    assert "the table db.t" in nightly.said("load", "db.u", folder, "--in-place", status=1)
