"""Expired files wait where they are, and one run at a time cleans a table."""

import fcntl
import stat

import pytest

from support.forge import DAY
from support.stored import files_in, plant

EXPIRE = ("expire", "db.t", "--yes")
QUICK = {"ICEKEEL_LEASE_MS": "100"}


@pytest.fixture
def replaced(nightly):
    """The data files of a table's first two snapshots, which are past the retention."""
    nightly.create(2)
    files = sorted(nightly.home.glob("data/*.parquet"))
    nightly.table.delete()
    nightly.wait(7)
    return files


def waiting(nightly):
    storage = nightly.json("doctor", "db.t")["tables"][0]["storage"]
    return storage["quarantined_files"], storage["quarantined_bytes"]


def test_expired_files_stay_put_for_three_days_and_doctor_counts_them(nightly, replaced):
    before = {path: path.stat().st_size for path in files_in(nightly.home)}
    (step,) = nightly.json(*EXPIRE)["steps"]
    assert waiting(nightly) == (step["forecast"]["objects_deleted"], step["forecast"]["bytes_freed"])
    assert "Quarantine" in nightly.run("doctor", "db.t").out
    nightly.wait(2)
    nightly.run("orphans", "db.t", "--yes")
    assert before.keys() < files_in(nightly.home)
    expected = waiting(nightly)
    nightly.wait(2)
    nightly.run("fix", "db.t", "--yes")
    gone = before.keys() - files_in(nightly.home)
    assert (len(gone), sum(before[path] for path in gone)) == expected
    assert set(replaced) <= gone
    assert waiting(nightly) == (0, 0)


def test_a_file_that_is_used_or_written_again_is_not_deleted(nightly, replaced):
    used, written = replaced
    nightly.run(*EXPIRE)
    nightly.wait(1)
    nightly.run("load", "db.t", used, "--in-place")
    written.write_bytes(written.read_bytes()[::-1])
    assert "changed after the expiry" in nightly.said("quarantine", "purge", "db.t", "--yes")
    assert (len(nightly.ids()), written.exists()) == (1, True)


def test_a_file_that_expires_a_second_time_waits_anew(nightly, replaced):
    nightly.run(*EXPIRE)
    nightly.wait(2)
    nightly.run("load", "db.t", replaced[0], "--in-place")
    nightly.table.delete()
    nightly.run(*EXPIRE, "--older-than", "0s")
    nightly.wait(2)
    nightly.run(*EXPIRE)
    assert [path.exists() for path in replaced] == [True, False]


def test_old_metadata_files_go_though_every_night_has_an_expiry(nightly):
    nightly.create(4, properties={"write.metadata.previous-versions-max": "1"})
    (oldest,) = nightly.home.glob("metadata/00000-*")
    for night in range(3):
        nightly.append(night)
        nightly.run(*EXPIRE, "--older-than", "0s")
        nightly.wait(2)
    assert not oldest.exists()


def test_a_checksum_goes_with_its_file(nightly, replaced):
    stray = plant(nightly.home / "data" / "stray.parquet")
    checksums = [plant(path.with_name(f".{path.name}.crc")) for path in (*replaced, stray)]
    nightly.run("orphans", "db.t", "--yes")
    assert not checksums[-1].exists()
    nightly.run("quarantine", "restore", "db.t", "--yes")
    assert checksums[-1].exists()
    nightly.fix_weekly(2)
    assert list(nightly.home.rglob("*.crc")) == []


def test_an_orphan_is_moved_to_no_more_open_a_folder(nightly):
    nightly.create(1)
    plant(nightly.home / "data" / "secret" / "stray.parquet").parent.chmod(0o700)
    nightly.run("orphans", "db.t", "--yes")
    (held,) = nightly.home.glob("_quarantine/*/*.parquet")
    assert stat.S_IMODE(held.parent.stat().st_mode) == 0o700


def test_nothing_is_deleted_or_restored_while_another_run_holds_the_lease(nightly, replaced):
    first = min(nightly.table.snapshots(), key=lambda snapshot: snapshot.timestamp_ms).snapshot_id
    nightly.run(*EXPIRE)
    nightly.wait(7)
    with (nightly.home / ".icekeel.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for command in [
            EXPIRE,
            ("orphans", "db.t", "--yes"),
            ("quarantine", "purge", "db.t", "--yes"),
            ("quarantine", "restore", "db.t", "--yes"),
            ("quarantine", "restore", "db.t", "--snapshot", first, "--yes"),
        ]:
            assert "lease" in nightly.said(*command, status=5, env=QUICK)
        assert all(path.exists() for path in replaced)
    # The file stays, as a killed holder leaves it.
    nightly.run(*EXPIRE, env=QUICK)
    assert not any(path.exists() for path in [*replaced, nightly.home / ".icekeel.lock"])


@pytest.mark.parametrize("deletes_after_commit", ["false", "true"])
def test_versions_that_wait_leave_no_gap_in_a_path_based_table(icekeel, forge, deletes_after_commit):
    table = forge(properties={"write.metadata.previous-versions-max": "2"})
    for days in range(30, 24, -1):
        table.commit([table.data()], ago=days * DAY)
    icekeel.run("expire", table, "--yes")
    icekeel.run(
        "alter", table, "--property", f"write.metadata.delete-after-commit.enabled={deletes_after_commit}"
    )
    for number in range(4):
        icekeel.run("alter", table, "--property", f"x={number}")
    icekeel.run("orphans", table, "--older-than", "0s", "--unsafe-recent", "--yes")
    versions = sorted(int(path.name[1:].split(".")[0]) for path in table.folder.glob("metadata/v*.json"))
    assert versions == list(range(1, versions[-1] + 1))
