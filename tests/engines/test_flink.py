"""One Flink job with two sinks on a table: one appends, and the other upserts."""

import pytest

from engines.flink import SINKS, Flink


def write_some_checkpoints(flink, lake):
    """Enough files for a compaction. Returns the rows that the upserting sink wrote."""
    upserted = []
    for number in range(3):
        upserted = lake.changed(upserted, f"upsert {number}") + lake.new_rows("upsert")
        flink.commit(lake.new_rows("append"), upserted)
    return upserted


def resume_and_write(flink, lake, upserted):
    with flink.running():
        # Half of the keys stay as they were, or this would cover up what the restart did to them.
        flink.commit(lake.new_rows("resumed"), lake.changed(upserted[: len(upserted) // 2], "resumed"))


@pytest.mark.parametrize("version", [2, 3])
def test_killed_after_its_commit(open_lake, tmp_path, version):
    lake = open_lake({"format-version": version})
    flink = Flink(tmp_path / "flink", lake)
    with flink.running():
        upserted = write_some_checkpoints(flink, lake)
        flink.hold_at("after-commit")
        flink.checkpoint(lake.new_rows("last"), lake.changed(upserted, "last"))
        flink.wait_until_held(SINKS)
    lake.assert_every_row_is_there_once()
    # An upsert that is committed twice hides its first copy, but it would bring this row back.
    lake.delete(upserted.pop())
    history = lake.history()

    lake.pass_nights()
    held = lake.held_of(history)
    resume_and_write(flink, lake, upserted)

    lake.assert_every_row_is_there_once()
    assert held == []


def test_killed_after_its_checkpoint_with_the_commit_pending(open_lake, tmp_path):
    lake = open_lake()
    flink = Flink(tmp_path / "flink", lake)
    with flink.running():
        upserted = write_some_checkpoints(flink, lake)
        history, snapshots = lake.history(), lake.snapshots()
        flink.hold_at("before-commit")
        flink.checkpoint(lake.new_rows("pending"), lake.changed(upserted, "pending"))
        flink.wait_until_held(SINKS)
    assert lake.snapshots() == snapshots

    lake.pass_nights()
    held = lake.held_of(history)
    resume_and_write(flink, lake, upserted)

    lake.assert_every_row_is_there_once()
    assert held == []


def test_left_running_without_input(open_lake, tmp_path):
    lake = open_lake()
    flink = Flink(tmp_path / "flink", lake)
    with flink.running():
        upserted = write_some_checkpoints(flink, lake)
        history = lake.history()
        lake.pass_nights()
        held = lake.held_of(history)
    resume_and_write(flink, lake, upserted)

    lake.assert_every_row_is_there_once()
    assert held == []


def test_a_version_3_sink_commits_a_vector_after_an_expiry(open_lake, tmp_path):
    """Java checks a new vector against all history, and fails if the oldest snapshot names a parent."""
    lake = open_lake({"format-version": 3})
    flink = Flink(tmp_path / "flink", lake)
    with flink.running():
        upserted = write_some_checkpoints(flink, lake)
        lake.pass_nights()
        # The second row of a key in one checkpoint deletes the first by its position.
        flink.commit(
            lake.new_rows("append"), lake.changed(upserted, "once") + lake.changed(upserted, "twice")
        )
    assert lake.table.sql("SELECT 1 FROM {t}.delete_files WHERE file_format = 'PUFFIN'")
    lake.assert_every_row_is_there_once()


def test_its_upserts_reach_old_rows_after_a_change_of_spec(open_lake, tmp_path):
    lake = open_lake()
    flink = Flink(tmp_path / "flink", lake)
    alter = ("alter", "--add-partition-field", "bucket(2, id)", "--rewrite", "--sink-stopped", "--yes")
    with flink.running():
        upserted = write_some_checkpoints(flink, lake)
        flink.hold_at("before-commit")
        flink.checkpoint(lake.new_rows("pending"), lake.changed(upserted, "pending"))
        flink.wait_until_held(SINKS)

    # The pending deletes are for the old spec, and would miss every rewritten row.
    before = lake.table.metadata_location()
    refusal = lake.run(*alter, status=None)
    assert refusal.status != 0
    assert "the sink is not stopped" in refusal.err
    assert lake.table.metadata_location() == before

    with flink.running():
        flink.stop_with_savepoint()
    lake.run(*alter)
    assert lake.table.sql("SELECT DISTINCT spec_id FROM {t}.files") == [{"spec_id": 1}]
    lake.assert_every_row_is_there_once()

    lake.pass_nights()
    resume_and_write(flink, lake, upserted)
    lake.assert_every_row_is_there_once()
