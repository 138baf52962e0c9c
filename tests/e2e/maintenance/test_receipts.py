"""Who did what, and what it saved."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.advised import make_unhealthy
from support.days import pass_days
from support.warehouse import Warehouse

STATE = ".local/state/icekeel"


def receipts(house, *flags):
    return house.json("receipts", "--limit", "100", *flags)["receipts"]


def totals(house, *flags):
    return house.json("receipts", "--totals", *flags)["totals"]


def age_receipts(house, days):
    for path in list((house.icekeel.home / STATE).glob("receipts/*.json")):
        then = datetime.strptime(path.name[:8], "%Y%m%d") - timedelta(days=days)
        path.rename(path.with_name(f"{then:%Y%m%d}{path.name[8:]}"))
    (house.icekeel.home / STATE / "totals/.pruned").unlink()


@pytest.mark.asan
def test_every_change_leaves_a_receipt_that_its_snapshot_names(house):
    first = house.fill("id,name\n1,Ann\n2,Zebedee\n")
    house.run("merge", "db.t", house.file("feed", "id,name\n3,Cy\n"), "--on", "id")
    house.run("update", "db.t", "--set", "name = 'Yolanda'", "--where", "id = 1", "--yes")
    house.run("delete", "db.t", "--where", "name = 'Zebedee'", "--yes", env={"USER": "ana"})
    house.run("compact", "db.t", "--rewrite-all", "--yes", "--policy", house.file("p.yaml", "version: 1\n"))
    snapshots = house.load().snapshots()
    house.run("alter", "db.t", "--property", "vendor.password=hunter2-hunter2")
    house.run("rollback", "db.t", "--to", first["snapshot_id"], "--yes")
    house.run("upgrade", "db.t", "--to", "3", "--yes")
    house.run("delete", "db.t", "--where", "id = 1", "--dry-run")

    kept = receipts(house)[::-1]
    commands = ["load", "merge", "update", "delete", "compact", "alter", "rollback", "upgrade"]
    assert [(one["command"], one["steps"][0]["status"]) for one in kept] == [
        (name, "done") for name in commands
    ]
    assert [one.summary["icekeel.receipt-id"] for one in snapshots] == [one["receipt_id"] for one in kept[:5]]
    assert (first["receipt_id"], kept[4]["policy"]) == (
        kept[0]["receipt_id"],
        str(house.icekeel.home / "p.yaml"),
    )
    assert not [word for word in ("Zebedee", "Yolanda", "hunter2") if word in json.dumps(kept)]
    shown = house.icekeel.run("receipts", kept[3]["receipt_id"]).out
    assert (f"by ana on {kept[3]['host']}" in shown, "rows 1" in shown) == (True, True)
    assert "no receipt" in house.run("receipts", "20200131T054114250Z-9f3a61c2", status=1).err


def test_a_repair_that_fails_before_its_first_step_leaves_one(house):
    make_unhealthy(house)
    next((house.folder / "db/t").rglob("*-m0.avro")).unlink()
    house.run("fix", "db.t", "--dry-run", status=1)
    assert receipts(house)[0]["command"] == "load"
    house.run("fix", "db.t", "--yes", status=1)
    (step,) = receipts(house)[0]["steps"]
    assert (step["table"], step["status"], "manifest" in step["reason"]) == ("db.t", "failed", True)


def test_a_failure_does_not_keep_the_partition_values_in_a_path(house):
    for path in (make_unhealthy(house).folder / "db/t").rglob("*.parquet"):
        path.write_bytes(b"x" * path.stat().st_size)
    assert "secret" in house.run("compact", "db.t", "--yes", status=1).err
    (step,) = receipts(house)[0]["steps"]
    assert ("/data/part=…/" in step["reason"], "secret" in json.dumps(step)) == (True, False)


def test_receipts_belong_to_their_catalog(house, icekeel, tmp_path):
    other = Warehouse(icekeel, tmp_path / "other")
    make_unhealthy(other).run("fix", "--all", "--yes")
    house.fill("id\n1\n")
    assert (len(receipts(house)), len(receipts(other)), len(receipts(icekeel))) == (1, 7, 8)
    assert (totals(house)["files_removed"], totals(other)["files_removed"] >= 10) == (0, True)


@pytest.mark.asan
@pytest.mark.parametrize("prunes_metadata", [False, True])
def test_after_a_week_of_nights_the_totals_are_what_the_store_lost(house, prunes_metadata):
    def stored():
        """By inode, since a move to quarantine frees nothing. A link keeps each from being reused."""
        found = {}
        for path in (house.folder / "db").rglob("*"):
            is_record = "_icekeel" in path.parts or (
                path.parent.name == "_quarantine" and path.suffix == ".json"
            )
            if path.is_file() and not is_record:
                status = path.stat()
                found[status.st_ino] = status.st_size
                if not (link := house.icekeel.home / f"inode-{status.st_ino}").exists():
                    link.hardlink_to(path)
        return found

    lost = 0

    def run(*arguments):
        nonlocal lost
        before = stored()
        house.run(*arguments, "--yes")
        after = stored()
        lost += sum(size for inode, size in before.items() if inode not in after)

    properties = ["history.expire.max-snapshot-age-ms=86400000", "write.metadata.previous-versions-max=5"]
    properties += ["write.metadata.delete-after-commit.enabled=true"] * prunes_metadata
    house.fill("id\n0\n", *(f"--property={one}" for one in properties))
    for night in range(7):
        for n in range(6):
            run("load", "db.t", house.file("rows", f"id\n{night}{n}\n"))
        for path in list((house.folder / "db/t/data").glob("*.parquet"))[:1]:
            path.with_name(f".{path.name}.crc").write_bytes(b"checksum")
        house.file(house.folder / f"db/t/data/orphan-{night}.parquet", "x" * 100)
        pass_days(house.folder, 1)
        run("fix", "db.t")
        run("expire", "db.t")
        run("orphans", "db.t")
    waiting = sum(record["bytes"] for record in house.json("quarantine", "list", "db.t")["records"])
    assert totals(house)["bytes_freed"] == lost
    # A metadata file that a commit deletes while it waits is counted as waiting until its record is purged.
    assert (
        totals(house)["bytes_waiting"] >= waiting
        if prunes_metadata
        else totals(house)["bytes_waiting"] == waiting
    )
    assert min(lost, waiting) > 0
    run("quarantine", "purge", "db.t")
    assert (totals(house)["bytes_freed"], totals(house)["bytes_waiting"]) == (lost, 0)


def test_old_receipts_are_pruned_and_their_totals_stay(house):
    make_unhealthy(house).run("compact", "db.t", "--yes")
    before = totals(house, "--price", "read=1000", "--scans-per-day", "2")
    assert (before["requests_saved_per_month"], before["usd_saved_per_month"]) == (10 * 2 * 2 * 30, 1200)
    age_receipts(house, 40)
    house.fill("id\n1\n", name="db.u")
    assert (len(receipts(house)), len(receipts(house, "db.u")), len(receipts(house, "--until", "1d"))) == (
        8,
        1,
        7,
    )

    house.run("receipts", "--keep", "30d")
    age_receipts(house, 0)
    house.fill("id\n2\n", name="db.u")
    assert [one["steps"][0]["table"] for one in receipts(house)] == ["db.u"] * 2
    assert (totals(house)["steps_done"], totals(house, "db.t")["files_removed"]) == (9, 10)
    assert (totals(house, "--since", "1h")["steps_done"], totals(house, "--until", "1d")["steps_done"]) == (
        2,
        7,
    )
    noon = f"{datetime.now(UTC) - timedelta(days=40):%Y-%m-%d}T12:00Z"
    assert "whole days" in " ".join(house.run("receipts", "--totals", "--since", noon).out.split())


def test_freshness_survives_the_expiry_of_the_last_write(house):
    def last_changed():
        return house.json("doctor", "db.t")["tables"][0]["commits"]["last_changed_at"]

    before = make_unhealthy(house) and last_changed()
    for _ in range(2):
        house.run("compact", "db.t", "--rewrite-all", "--yes")
        house.run("expire", "db.t", "--older-than", "0s", "--yes")
    assert (len(house.load().snapshots()), last_changed()) == (1, before)
