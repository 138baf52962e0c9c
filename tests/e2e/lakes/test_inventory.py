"""`orphans --file-list` with an S3 Inventory."""

import gzip
import json
from urllib.parse import parse_qsl, quote_plus, urlsplit

import pyarrow as pa
import pytest

from support.hive_tables import encode
from support.lakes.proxy import Proxy

AT_ONCE = ("--older-than", "0s", "--unsafe-recent", "--no-quarantine", "--yes")


def write_inventory(minio, file_format, bucket, keys):
    """In two files, and with each key twice, as for a versioned bucket."""
    destination, files = minio.new_bucket(), []
    for number, some in enumerate((keys[::2] * 2, keys[1::2] * 2)):
        if file_format == "CSV":
            lines = (f'"{bucket}","{quote_plus(key, "/")}","","2020-01-01T00:00:00.000Z"\n' for key in some)
            content = gzip.compress("".join(lines).encode())
        else:
            content = encode(
                file_format.upper(),
                pa.table({"bucket": [bucket] * len(some), "key": some, "size": [1] * len(some)}),
            )
        minio.s3.put_object(Bucket=destination, Key=f"data/{number}", Body=content)
        files.append({"key": f"data/{number}", "size": len(content)})
    manifest = {
        "destinationBucket": f"arn:aws:s3:::{destination}",
        "fileFormat": file_format,
        "fileSchema": "Bucket, Key, Size, LastModifiedDate",
        "files": files,
    }
    minio.s3.put_object(Bucket=destination, Key="daily/manifest.json", Body=json.dumps(manifest))
    return f"s3://{destination}/daily/manifest.json"


@pytest.mark.parametrize("file_format", ["CSV", "Parquet", "ORC"])
def test_only_listed_orphans_go_and_no_data_folder_is_listed(open_lake, icekeel, minio, file_format):
    lake = open_lake("sqlite")
    name, neighbour = lake.trickle(commits=2), lake.trickle("t_old", commits=1)
    bucket, _, folder = lake.catalog.load_table(name).location().removeprefix("s3://").partition("/")
    orphan, unlisted = (f"{folder}/data/part=a+b%2B c/{file}.parquet" for file in ("é", "later"))
    minio.s3.put_object(Bucket=bucket, Key=orphan, Body=b"orphan")
    keys = [location.split("/", 3)[3] for location in minio.objects(f"s3://{bucket}")]
    manifest = write_inventory(minio, file_format, bucket, [*keys, f"{folder}/data/gone.parquet"])
    minio.s3.put_object(Bucket=bucket, Key=unlisted, Body=b"later")

    (step,) = icekeel.json("orphans", name, "--file-list", manifest, "--yes")["steps"]
    assert step["recent_files_spared"] == 1
    with Proxy(minio.url) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        (step,) = icekeel.json("orphans", name, "--file-list", manifest, *AT_ONCE)["steps"]
    assert (step["actual"]["objects_deleted"], step["actual"]["bytes_freed"]) == (1, 6)
    queries = [dict(parse_qsl(urlsplit(request.target).query)) for request in proxy.requests]
    listed = [query["prefix"] for query in queries if "list-type" in query]
    assert f"{folder}/metadata/" in listed
    assert not [
        prefix for prefix in listed if "/data/" in prefix and any(key.startswith(prefix) for key in keys)
    ]
    left = {location.split("/", 3)[3] for location in minio.objects(f"s3://{bucket}")}
    assert left >= {*keys, unlisted} - {orphan}
    assert orphan not in left
    assert (len(lake.rows(name)), len(lake.rows(neighbour))) == (20, 10)
