"""What every store must do. Its catalog is SQLite, and PyIceberg is the judge."""

import json

import numpy as np
import pyarrow as pa
import pytest

from support.lakes.lake import Lake
from support.lakes.tls import make_certificate, store_behind_tls
from support.program import findings

STORES = ["local", "s3", "gcs", "azure"]
SANITIZERS = [pytest.mark.asan, pytest.mark.tsan]


@pytest.fixture
def local_store(tmp_path):
    """Each KIND_store fixture gives PyIceberg's properties for it, and an empty warehouse."""
    return {}, f"file://{tmp_path}/warehouse"


@pytest.fixture
def s3_store(minio):
    return minio.properties, f"s3://{minio.new_bucket()}/warehouse"


@pytest.fixture(params=[*STORES, *(f"{kind} over TLS" for kind in STORES[1:])])
def lake(request, icekeel, tmp_path):
    kind, _, over_tls = request.param.partition(" ")
    properties, warehouse = request.getfixturevalue(f"{kind}_store")
    lake = Lake(icekeel, {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": warehouse, **properties})
    if not over_tls:
        yield lake
        return
    cert, key = make_certificate(tmp_path)
    icekeel.environment["SSL_CERT_FILE"] = str(cert)
    with store_behind_tls(properties, cert, key) as changes:
        lake.configure(changes)
        yield lake


def data_files(lake, name):
    return [task.file.file_path for task in lake.catalog.load_table(name).scan().plan_files()]


def exists(lake, name, location):
    return lake.catalog.load_table(name).io.new_input(location).exists()


def plant(lake, name, path):
    table = lake.catalog.load_table(name)
    location = f"{table.location()}/{path}"
    with table.io.new_output(location).create() as file:
        file.write(b"planted")
    return location


def test_every_read_only_command_sees_what_pyiceberg_wrote(lake, icekeel):
    name = lake.trickle()
    diagnosis = icekeel.doctor(name)
    assert (diagnosis["inventory"]["data_files"], diagnosis["inventory"]["records"]) == (12, 60)
    assert "small-files" in findings(diagnosis)
    assert sorted(row["file_path"] for row in icekeel.inspect(name, "files")) == sorted(
        data_files(lake, name)
    )
    scanned = [json.loads(line) for line in icekeel.run("scan", name, "--format", "jsonl").out.splitlines()]
    assert sorted(scanned, key=lambda row: row["id"]) == lake.rows(name)
    assert "1770" in icekeel.run("sql", f"SELECT sum(id) FROM {name}").out.replace(",", "")
    icekeel.run("check", name, "--deep")


def test_a_table_is_found_by_its_folder_or_its_metadata_file(lake, icekeel):
    table = lake.catalog.load_table(lake.trickle(commits=2))
    assert icekeel.run("scan", table.metadata_location, "--count").out.strip() == "20"
    for folder in (table.location(), table.location() + "/"):
        assert len(icekeel.inspect(folder, "snapshots")) == 2
        assert table.metadata_location in icekeel.run("scan", folder, status=2).err
    assert "no such file or folder" in icekeel.run("doctor", table.location() + "x", status=1).err


def test_fix_keeps_the_rows_and_pyiceberg_goes_on_writing(lake, icekeel):
    name = lake.trickle()
    icekeel.run("delete", name, "--where", "id < 5", "--mode", "merge-on-read", "--yes")
    before = lake.rows(name)
    assert len(before) == 55
    icekeel.run("fix", name, "--yes")
    assert len(data_files(lake, name)) == 2
    assert lake.rows(name) == before
    lake.append(name, [100])
    assert len(lake.rows(name)) == 56
    icekeel.run("check", name, "--deep")


@pytest.mark.parametrize(
    "lake",
    [pytest.param(store, marks=SANITIZERS if store == "s3" else ()) for store in STORES],
    indirect=True,
)
def test_large_files_are_copied_encoded_and_read_in_parts(lake, icekeel):
    name = f"{lake.space}.large"
    table = lake.catalog.create_table(name, pa.schema([("a", pa.int64()), ("b", pa.int64())]))
    values = np.random.default_rng(1).integers(0, 1 << 62, (2, 2, 600_000))
    for a, b in values:
        table.append(pa.table({"a": a, "b": b}))
    for flags, is_copied in ((["--min-input-files", "2"], True), (["--rewrite-all", "--no-copy"], False)):
        (step,) = icekeel.json("compact", name, "--yes", *flags)["steps"]
        assert (step["proof"]["copied_bytes"] > 0) == is_copied
        read = lake.catalog.load_table(name).scan().to_arrow()
        assert np.array_equal(np.sort(read["b"].to_numpy()), np.sort(values[:, 1].ravel()))
    assert len(data_files(lake, name)) == 1


def test_expired_files_wait_in_quarantine_come_back_and_are_purged(lake, icekeel):
    name = lake.trickle(commits=2)
    rows, old = lake.rows(name), data_files(lake, name)
    icekeel.run("compact", name, "--min-input-files", "2", "--yes")
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    assert all(exists(lake, name, location) for location in old)
    icekeel.run("quarantine", "restore", name, "--yes")
    orphans = ("orphans", name, "--older-than", "0s", "--unsafe-recent", "--yes")
    icekeel.run(*orphans)
    assert not any(exists(lake, name, location) for location in old)
    icekeel.run("quarantine", "restore", name, "--yes")
    assert all(exists(lake, name, location) for location in old)
    icekeel.run(*orphans)
    icekeel.run("quarantine", "purge", name, "--yes")
    assert not any(exists(lake, name, location) for location in old)
    assert icekeel.json("quarantine", "list", name)["records"] == []
    assert lake.rows(name) == rows


def test_orphans_spares_recent_hidden_and_neighbouring_files(lake, icekeel):
    name = lake.trickle(commits=2)
    neighbour = lake.trickle("t_old", commits=1)
    orphan = plant(lake, name, "data/part=a+b%2Bc/left <over> & é.parquet")
    hidden = [plant(lake, name, path) for path in ("_checkpoint/0.json", "data/_temporary/x", "data/.x.crc")]
    icekeel.run("orphans", name, "--yes")
    assert exists(lake, name, orphan)
    flags = ("--older-than", "0s", "--unsafe-recent", "--no-quarantine", "--yes")
    (step,) = icekeel.json("orphans", name, *flags)["steps"]
    assert step["actual"]["objects_deleted"] == 1
    assert not exists(lake, name, orphan)
    assert all(exists(lake, name, location) for location in hidden)
    assert (len(lake.rows(name)), len(lake.rows(neighbour))) == (20, 10)


def test_check_names_a_missing_file(lake, icekeel):
    name = lake.trickle(commits=2)
    lost = data_files(lake, name)[0]
    lake.catalog.load_table(name).io.delete(lost)
    assert lost in icekeel.run("check", name, "--json", status=3).out


def test_a_dry_run_writes_nothing(lake, icekeel):
    name = lake.trickle()
    location = lake.catalog.load_table(name).metadata_location
    assert icekeel.json("fix", name, "--dry-run")["steps"]
    assert lake.catalog.load_table(name).metadata_location == location
    (step,) = icekeel.json("orphans", name, "--older-than", "0s", "--unsafe-recent", "--dry-run")["steps"]
    assert step["files"] == []


def test_doctor_finds_every_access_allowed(lake, icekeel):
    name = lake.trickle(commits=1)
    assert {check["outcome"] for check in icekeel.doctor(name, "--access")["access"]} == {"allowed"}
    flags = ("--older-than", "0s", "--unsafe-recent", "--dry-run")
    assert icekeel.json("orphans", name, *flags)["steps"][0]["files"] == []
