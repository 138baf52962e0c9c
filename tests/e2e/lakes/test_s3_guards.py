"""What protects a table on local disk protects it on S3 too."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.lakes.lake import SCHEMA
from support.lakes.proxy import Proxy
from support.lakes.s3_faults import s3_error

EXPIRE = ("--older-than", "0s", "--yes")


@pytest.fixture
def lake(open_lake):
    return open_lake("sqlite")


def data_files(lake, name):
    return [task.file.file_path for task in lake.catalog.load_table(name).scan().plan_files()]


def test_expiry_keeps_the_only_copy_of_rows_whose_compacted_file_is_lost(lake, icekeel, minio):
    name = lake.trickle(commits=2)
    old = data_files(lake, name)
    icekeel.run("compact", name, "--min-input-files", "2", "--yes")
    table = lake.catalog.load_table(name)
    lost = data_files(lake, name)[0]
    table.io.delete(lost)
    result = icekeel.run("expire", name, *EXPIRE, "--no-quarantine", status=1)
    assert "may hold the only copy" in " ".join(result.err.split())
    assert lake.catalog.load_table(name).metadata_location == table.metadata_location
    assert set(old) <= minio.objects(table.location()).keys()


def test_rollback_warns_of_the_one_missing_file_in_a_full_folder(lake, icekeel):
    name = f"{lake.space}.t"
    table = lake.catalog.create_table(name, SCHEMA, properties={"write.target-file-size-bytes": "1"})
    lake.append(name, range(15))
    target, files = table.refresh().current_snapshot().snapshot_id, data_files(lake, name)
    assert len(files) > 12
    lake.append(name, [100])
    table.io.delete(files[3])
    result = icekeel.run("rollback", name, "--to", str(target), "--yes")
    assert "1 file that cannot be found" in " ".join((result.out + result.err).split())


def test_a_quarantine_on_another_kind_of_storage_is_refused_before_the_commit(lake, icekeel, tmp_path):
    name = lake.trickle(commits=2)
    before = lake.catalog.load_table(name).metadata_location
    result = icekeel.run("expire", name, *EXPIRE, "--quarantine-to", str(tmp_path / "held"), status=None)
    assert result.status != 0
    assert "another kind of storage" in " ".join(result.err.split())
    assert lake.catalog.load_table(name).metadata_location == before
    icekeel.run("expire", name, *EXPIRE)


@pytest.mark.parametrize("recorded", ["data//a b/f.parquet", "data/a%20b/f.parquet"])
def test_an_object_that_is_recorded_under_an_untidy_name_is_no_orphan(lake, icekeel, minio, recorded):
    name = f"{lake.space}.t"
    table = lake.catalog.create_table(name, SCHEMA)
    stored = f"{table.location()}/data/a b/f.parquet"
    with table.io.new_output(stored).create() as file:
        pq.write_table(pa.Table.from_pylist([{"id": 1}], SCHEMA), file)
    table.add_files([stored])
    (task,) = table.scan().plan_files()
    table.delete()
    task.file[1] = f"{table.location()}/{recorded}"
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(task.file)
    assert data_files(lake, name) == [f"{table.location()}/{recorded}"]
    icekeel.run("expire", name, *EXPIRE, status=None)
    icekeel.run("orphans", name, *EXPIRE, "--unsafe-recent")
    assert stored in minio.objects(table.location())


def test_a_grant_on_the_contents_of_a_folder_is_enough_to_name_it(lake, icekeel, minio):
    folder = lake.catalog.load_table(lake.trickle(commits=1)).location()

    def only_below(request, forward):
        return s3_error(403, "AccessDenied") if request.target == folder.removeprefix("s3:/") else forward()

    with Proxy(minio.url, only_below) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        assert sum(file["record_count"] for file in icekeel.inspect(folder, "files")) == 10


def test_a_wrong_key_is_not_taken_for_a_missing_permission(lake, icekeel):
    lake.configure({"s3.secret-access-key": "wrong"})
    result = icekeel.run("doctor", lake.properties["warehouse"] + "/db/t", status=1)
    assert "does not accept the credentials" in result.err


def test_keys_in_a_location_are_refused_and_not_shown(lake, icekeel):
    result = icekeel.run("doctor", "s3://id:open/sesame-1234@bucket/t", "--verbose", "--json", status=1)
    assert "keys cannot be part of a location" in result.err
    assert "sesame" not in result.out + result.err


def test_the_first_table_makes_a_warehouse(lake, icekeel):
    warehouse = ["-c", lake.properties["warehouse"] + "/new"]
    for key, value in lake.properties.items():
        warehouse += ["--prop", f"{key}={value}"] if key.startswith("s3.") else []
    icekeel.run("create", "db.t", "--schema", "id bigint", "--dry-run", *warehouse)
    assert "no such folder" in icekeel.run("ls", *warehouse, status=1).err
    icekeel.run("create", "db.t", "--schema", "id bigint", *warehouse)
    assert "db.t" in icekeel.run("ls", *warehouse).out
