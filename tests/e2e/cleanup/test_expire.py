"""Expiry takes out only what no retained snapshot uses."""

import json
import shutil

import pytest

from support.forge import DAY, HOUR
from support.rows import position_file, values, vectors
from support.stored import (
    files_in,
    judged_ids,
    metadata,
    newest_metadata,
    path_of,
    plant,
    real_file,
    snapshot_ids,
)


def expire(icekeel, table, *flags, status=0):
    (step,) = icekeel.json("expire", table, "--yes", *flags, status=status)["steps"]
    return step


def overwritten(table, times=3):
    """Each commit replaces the one file of the last. Returns the files and the snapshots."""
    files, snapshots = [], []
    for i in range(times):
        files.append(real_file(table, i))
        snapshots.append(table.commit(files[-1:], remove=files[-2:-1], ago=(30 - i) * DAY))
    return files, snapshots


@pytest.mark.parametrize("version", [1, 2, 3])
def test_expiry_frees_what_was_forecast(icekeel, forge, version):
    table = forge(version=version)
    files, snapshots = overwritten(table)
    before = files_in(table.folder)
    step = expire(icekeel, table, "--no-quarantine")
    assert snapshot_ids(table) == [snapshots[-1].id]
    assert [path_of(file).exists() for file in files] == [False, False, True]
    assert step["actual"]["objects_deleted"] == len(before - files_in(table.folder))
    for key in ("snapshots_removed", "objects_deleted", "bytes_freed"):
        assert step["actual"][key] == step["forecast"][key]
    assert not (table.folder / "_quarantine").exists()
    assert judged_ids(table) == [2]
    assert icekeel.json("expire", table, "--yes")["steps"] == []


def test_a_file_that_was_deleted_and_added_again_stays(icekeel, forge):
    table = forge()
    file = real_file(table, 1)
    table.commit([file], ago=30 * DAY)
    table.commit(remove=[file], ago=29 * DAY)
    table.commit([file], ago=28 * DAY)
    assert expire(icekeel, table, "--no-quarantine")["actual"]["snapshots_removed"] == 2
    assert judged_ids(table) == [1]


def test_a_file_that_a_rollback_brought_back_stays(icekeel, forge):
    table = forge()
    files, snapshots = overwritten(table)
    table.rollback(snapshots[0])
    expire(icekeel, table, "--no-quarantine")
    assert [path_of(file).exists() for file in files] == [True, False, False]
    assert judged_ids(table) == [0]


@pytest.mark.parametrize(
    "spelling", ["file://{}/data/{}", "{}//data/{}", "{}/link/{}", "hdfs://old{}/data/{}"]
)
def test_a_file_that_is_live_under_another_spelling_stays(icekeel, forge, spelling):
    table = forge()
    file = real_file(table, 1)
    (table.folder / "link").symlink_to("data")
    table.commit([file], ago=30 * DAY)
    respelled = file | {"file_path": spelling.format(table.folder, path_of(file).name)}
    table.commit([respelled], remove=[file], ago=29 * DAY)
    assert expire(icekeel, table, "--no-quarantine")["actual"]["snapshots_removed"] == 1
    assert path_of(file).exists()


def test_refs_and_staged_snapshots_keep_their_files(icekeel, forge):
    table = forge()
    files, snapshots = overwritten(table, 7)
    table.ref("tag", snapshots[0])
    table.ref("stale", snapshots[1], max_ref_age_ms=DAY)
    table.ref("branch", snapshots[4], "branch", min_snapshots_to_keep=2)
    staged = table.commit([real_file(table, 99)], ago=HOUR, branch=None)
    expire(icekeel, table, "--no-quarantine")
    assert snapshot_ids(table) == [snapshots[i].id for i in (0, 1, 3, 4, 6)] + [staged.id]
    assert set(metadata(table)["refs"]) == {"main", "tag", "branch"}
    assert [i for i, file in enumerate(files) if path_of(file).exists()] == [0, 1, 3, 4, 6]
    assert judged_ids(table, staged.id) == [6, 99]


def test_a_tag_made_after_the_plan_keeps_its_snapshot(icekeel, forge, tmp_path):
    table = forge()
    _, snapshots = overwritten(table)
    icekeel.run("plan", table, "--only", "expire", "--out", tmp_path / "plan.json")
    table.ref("late", snapshots[0], max_ref_age_ms=DAY)
    icekeel.run("apply", tmp_path / "plan.json", "--yes", "--no-quarantine")
    assert snapshot_ids(table) == [snapshots[0].id, snapshots[2].id]
    assert judged_ids(table, snapshots[0].id) == [0]


def test_a_saved_plan_expires_no_more_than_it_said(icekeel, forge, tmp_path):
    table = forge()
    files, snapshots = overwritten(table)
    icekeel.run("plan", table, "--only", "expire", "--out", tmp_path / "plan.json")
    later = table.commit([real_file(table, 9)], remove=files[-1:])
    icekeel.run("apply", tmp_path / "plan.json", "--yes")
    assert snapshot_ids(table) == [snapshots[2].id, later.id]


@pytest.mark.parametrize(
    "setting", [{"history.expire.max-snapshot-age-ms": str(99 * DAY)}, {"gc.enabled": "false"}]
)
def test_a_saved_plan_yields_to_a_setting_made_since(icekeel, forge, tmp_path, setting):
    table = forge()
    overwritten(table)
    icekeel.run("plan", table, "--only", "expire", "--out", tmp_path / "plan.json")
    table.metadata["properties"] |= setting
    table.save()
    (step,) = icekeel.json("apply", tmp_path / "plan.json", "--yes")["steps"]
    assert (step["status"], len(snapshot_ids(table))) == ("skipped", 3)


def test_a_shared_puffin_file_stays_until_its_last_vector_goes(icekeel, forge):
    table = forge(version=3)
    first, second = real_file(table, 1, 2), real_file(table, 3, 4)
    table.commit([first, second], ago=30 * DAY)
    shared = vectors(table, (first, [0]), (second, [0]))
    table.commit(shared, ago=29 * DAY)
    table.commit(remove=[first, shared[0]], ago=28 * DAY)
    expire(icekeel, table, "--no-quarantine")
    assert not path_of(first).exists()
    assert values(icekeel, "id", table) == [4]


def test_delete_files_and_statistics_go_with_their_snapshots(icekeel, forge):
    table = forge()
    file = real_file(table, 1, 2)
    deletes = position_file(table, (file, [0]))
    first = table.commit([file], ago=30 * DAY)
    second = table.commit([deletes], ago=29 * DAY)
    head = table.commit([real_file(table, 2)], remove=[file, deletes], ago=28 * DAY)
    own, shared, by_partition = (plant(table.folder / "metadata" / f"{name}.stats") for name in "abc")

    def entry(snapshot, path):
        sizes = {"file-size-in-bytes": 5, "file-footer-size-in-bytes": 1, "blob-metadata": []}
        return {"snapshot-id": snapshot.id, "statistics-path": str(path)} | sizes

    table.metadata["statistics"] = [entry(first, own), entry(second, shared), entry(head, shared)]
    table.metadata["partition-statistics"] = [entry(first, by_partition)]
    table.save()
    expire(icekeel, table, "--no-quarantine")
    assert metadata(table)["statistics"] == [entry(head, shared)]
    assert metadata(table)["partition-statistics"] == []
    assert [path.exists() for path in (own, shared, by_partition, path_of(deletes))] == [0, 1, 0, 0]


def test_gc_disabled_is_refused(icekeel, forge):
    table = forge(properties={"gc.enabled": "false"})
    overwritten(table)
    before = files_in(table.folder)
    assert "gc.enabled" in icekeel.run("expire", table, "--yes", status=1).err
    assert files_in(table.folder) == before


def test_imported_files_are_named_and_left(icekeel, forge, tmp_path):
    table = forge()
    imported = plant(tmp_path / "hive" / "part-0.parquet")
    file = table.data(5, file_path=str(imported))
    table.commit([file], ago=30 * DAY)
    table.commit([real_file(table, 1)], remove=[file], ago=29 * DAY)
    assert expire(icekeel, table, "--no-quarantine")["files_left_outside"] == [str(imported)]
    assert imported.exists()


def test_a_table_registered_twice_is_not_expired(icekeel, forge, tmp_path):
    table = forge()
    files, _ = overwritten(table)
    for name in ("db.a", "db.b"):
        icekeel.run("register", name, table.metadata_path, "-c", tmp_path / "catalog")
    step = expire(icekeel, "db.a", "-c", tmp_path / "catalog")
    assert step["status"] == "skipped"
    assert "db.b" in step["reason"]
    assert all(path_of(file).exists() for file in files)


def test_the_snapshot_log_keeps_no_gap(icekeel, forge):
    table = forge()
    _, snapshots = overwritten(table, 4)
    table.ref("tag", snapshots[0])
    expire(icekeel, table, "--retain-last", 2)
    assert [entry["snapshot-id"] for entry in metadata(table)["snapshot-log"]] == [
        snapshot.id for snapshot in snapshots[2:]
    ]
    assert judged_ids(table, snapshots[0].id) == [0]


def test_flinks_last_checkpoint_is_kept(icekeel, forge):
    table = forge()
    table.commit([real_file(table, 1)], ago=30 * DAY)
    flink = {"flink.job-id": "job", "flink.max-committed-checkpoint-id": 7}
    table.commit([real_file(table, 2)], ago=29 * DAY, summary=flink)
    head = table.commit([real_file(table, 3)], ago=28 * DAY)
    assert "Flink" in json.dumps(expire(icekeel, table))
    kept, carried = metadata(table)["snapshots"]
    assert (kept["snapshot-id"], carried["summary"]["flink.max-committed-checkpoint-id"]) == (head.id, "7")
    assert judged_ids(table) == [1, 2, 3]


def test_a_retained_manifest_that_cannot_be_read_stops_everything(icekeel, forge):
    table = forge()
    _, snapshots = overwritten(table)
    table.ref("tag", snapshots[0])
    snapshots[0].manifests[0].path.write_bytes(b"Obj")
    before = files_in(table.folder)
    assert snapshots[0].manifests[0].path.name in icekeel.run("expire", table, "--yes", status=1).err
    assert files_in(table.folder) == before
    assert not (table.folder / "_quarantine").exists()


def test_the_only_copy_of_a_lost_files_rows_is_not_expired(icekeel, forge):
    table = forge()
    inputs, output = [real_file(table, 1), real_file(table, 2)], real_file(table, 1, 2)
    intact = table.commit(inputs, ago=30 * DAY)
    table.commit([output], remove=inputs, ago=29 * DAY, operation="replace")
    path_of(output).unlink()
    failed = icekeel.run("expire", table, "--yes", "--no-quarantine", status=1)
    assert path_of(output).name in failed.err
    assert not (table.folder / "_quarantine").exists()
    icekeel.run("rollback", table, "--to", intact.id, "--yes")
    icekeel.run("expire", table, "--yes", "--no-quarantine")
    assert judged_ids(table) == [1, 2]


def test_a_damaged_snapshot_can_expire_but_no_file_goes(icekeel, forge):
    table = forge()
    _, snapshots = overwritten(table)
    snapshots[0].list_path.unlink()
    before = files_in(table.folder)
    expire(icekeel, table, "--no-quarantine")
    assert snapshot_ids(table) == [snapshots[-1].id]
    assert before < files_in(table.folder)


def test_metadata_files_that_have_left_the_log_go(icekeel, forge):
    table = forge(properties={"write.metadata.previous-versions-max": "2"})
    overwritten(table, 5)
    foreign = table.folder / "metadata" / "v0.metadata.json"
    foreign.write_text(
        json.dumps(metadata(table) | {"table-uuid": "0" * 8 + metadata(table)["table-uuid"][8:]})
    )
    expire(icekeel, table, "--no-quarantine")
    logged = {entry["metadata-file"].removeprefix("file://") for entry in metadata(table)["metadata-log"]}
    assert len(logged) == 2
    left = {str(path) for path in table.folder.glob("metadata/*.metadata.json")}
    assert left == logged | {str(newest_metadata(table)), str(foreign)}


def test_expiring_a_copy_leaves_the_original(icekeel, forge, tmp_path):
    table = forge()
    files, _ = overwritten(table)
    copy = shutil.copytree(table.folder, tmp_path / "copy")
    before = files_in(table.folder)
    remap = ("--remap", f"{table.folder}={copy}")
    expire(icekeel, copy, *remap)
    assert icekeel.json("quarantine", "purge", copy, "--yes", *remap)["objects_deleted"] > 0
    assert not (copy / "data" / path_of(files[0]).name).exists()
    assert files_in(table.folder) == before
    assert values(icekeel, "id", copy, *remap) == [2]


def test_each_failed_move_is_reported_and_tried_again(icekeel, forge, tmp_path):
    """The moves fail because no --remap rule covers the data folder."""
    stuck = [plant(tmp_path / "data" / name) for name in "ab"]
    table = forge(properties={"write.data.path": str(tmp_path / "data")})
    files = [table.data(5, file_path=str(path)) for path in stuck]
    table.commit(files, ago=30 * DAY)
    table.commit([real_file(table, 1)], remove=files, ago=29 * DAY)
    flags = ("--remap", f"{table.folder}={table.folder}", "--quarantine-to", table.folder / "_held")
    step = expire(icekeel, table, *flags, status=1)
    assert [str(path) in text for path, text in zip(stuck, step["failures"], strict=True)] == [True, True]
    assert step["actual"]["objects_quarantined"] == 2
    assert expire(icekeel, table)["actual"]["objects_quarantined"] == 2
    assert not any(path.exists() for path in stuck)
