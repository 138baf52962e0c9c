"""load, merge, upgrade and replicate on every catalog, with PyIceberg as the judge."""

import gzip

import pytest

from support.lakes.lake import CATALOGS
from support.warehouse import Warehouse


@pytest.fixture(params=CATALOGS)
def lake(request, open_lake):
    return open_lake(request.param)


def notes(lake, name):
    return {row["id"]: row["note"] for row in lake.rows(name)}


def test_a_feed_in_a_bucket_is_loaded_merged_published_and_upgraded(icekeel, lake, minio):
    name, bucket = f"{lake.space}.t", minio.new_bucket()

    def put(key, text):
        minio.client("s3").put_object(Bucket=bucket, Key=key, Body=gzip.compress(text.encode()))

    load = ["load", name, f"s3://{bucket}/drop/**/*.gz", "--bookmark", "b", "--create", "--evolve"]
    put("drop/a b/1.csv.gz", "id\n1\n2\n")
    icekeel.run(*load)
    put("drop/2.csv.gz", "id,note\n3,c\n")
    assert icekeel.json(*load)["files_skipped"] == 1
    assert icekeel.json(*load)["status"] == "skipped"

    put("cdc.gz", "id,note\n1,a\n")
    icekeel.run(
        "merge", name, f"s3://{bucket}/cdc.gz", "--on", "id", "--mode", "merge-on-read", "--branch", "audit"
    )
    assert notes(lake, name) == {1: None, 2: None, 3: "c"}
    icekeel.run("ref", "fast-forward", name, "main", "--to", "audit")
    (upgraded,) = icekeel.json("upgrade", name, "--to", "3", "--yes")["tables"]
    assert (lake.catalog.load_table(name).format_version, upgraded["delete_files_added"]) == (3, 1)
    assert notes(lake, name) == {1: "a", 2: None, 3: "c"}


def test_a_replica_is_made_and_brought_up_to_date(icekeel, lake, minio, warehouse):
    house, name = Warehouse(icekeel, warehouse), f"{lake.space}.copy"
    house.fill("id,note\n1,a\n2,b\n")
    location = lake.catalog.load_table(lake.trickle(commits=0)).location() + "-copy"
    replicate = ["replicate", "db.t", name, "--to-catalog", lake.name, "--location", location]
    house.run(*replicate)
    house.run("delete", "db.t", "--where", "id = 1", "--mode", "merge-on-read", "--yes")
    house.run(*replicate)
    warehouse.rename(warehouse.with_name("gone"))
    assert notes(lake, name) == {2: "b"}


def test_an_erasure_says_that_a_versioned_bucket_keeps_old_objects(icekeel, open_lake, minio):
    lake = open_lake("sqlite")
    erase = ["delete", lake.trickle(commits=1), "--where", "id = 1", "--erase", "--yes"]
    assert icekeel.json(*erase)["still_held_by"]["bucket_keeps_versions"] is False
    bucket = lake.properties["warehouse"].split("/")[2]
    minio.client("s3").put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    assert "The bucket is versioned" in icekeel.run(*erase).out
