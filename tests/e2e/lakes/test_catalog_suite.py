"""What every catalog must do. PyIceberg is the judge, and shares one .pyiceberg.yaml with icekeel."""

import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote, urlsplit

import pytest
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table.statistics import BlobMetadata, StatisticsFile

from support.lakes.lake import CATALOGS
from support.lakes.tls import catalog_behind_tls, make_certificate

#: The test of the archive adds these, which would double the suite's time in CI.
OVER_TLS = ["postgres", "glue", "rest"] if os.environ.get("ICEKEEL_CATALOGS_OVER_TLS") else []


@pytest.fixture(params=[*CATALOGS, *(f"{kind} over TLS" for kind in OVER_TLS)])
def lake(request, open_lake, tmp_path):
    kind, _, over_tls = request.param.partition(" ")
    lake = open_lake(kind)
    if not over_tls:
        yield lake
        return
    cert, key = make_certificate(tmp_path)
    lake.icekeel.environment["SSL_CERT_FILE"] = str(cert)
    with catalog_behind_tls(lake.properties, cert, key) as changes:
        lake.properties = lake.properties | changes
        lake.configure()
        yield lake


def listed(lake, pattern=None):
    return [table["table"] for table in lake.icekeel.json("ls", pattern or lake.space)["tables"]]


def ids(lake, name):
    return [row["id"] for row in lake.rows(name)]


def pointer(lake, name):
    return lake.catalog.load_table(name).metadata_location


def test_ls_shows_tables_and_empty_namespaces(icekeel, lake):
    names = [lake.trickle(name, commits=0) for name in ("b", "a", "c")]
    lake.catalog.create_namespace(f"{lake.space}_empty")
    listing = icekeel.json("ls", f"{lake.space}*")
    assert listing["catalog"] == lake.name
    assert listing["namespaces"] == [lake.space, f"{lake.space}_empty"]
    assert [table["table"] for table in listing["tables"]] == sorted(names)
    assert [table["table"] for table in icekeel.json("doctor", f"{lake.space}.[ab]")["tables"]] == sorted(
        names
    )[:2]


def test_a_created_table_is_one_that_pyiceberg_can_write(icekeel, lake):
    name = f"{lake.space}_new.t"
    create = ["create", name, "--schema", "id bigint, part string, note string", "--partition-by", "part"]
    icekeel.run(*create, "--property", "team=growth")
    lake.append(name, range(4))
    assert lake.catalog.load_table(name).properties["team"] == "growth"
    assert icekeel.run("scan", name, "--count").out.strip() == "4"
    assert "already exists" in icekeel.run(*create, status=1).err
    assert ids(lake, name) == [0, 1, 2, 3]


def test_a_compaction_keeps_the_distinct_counts(icekeel, lake):
    name = lake.trickle()
    table = lake.catalog.load_table(name)
    head = table.current_snapshot()
    blob = BlobMetadata(
        type="apache-datasketches-theta-v1",
        snapshot_id=head.snapshot_id,
        sequence_number=head.sequence_number,
        fields=[1],
        properties={"ndv": "60"},
    )
    file = StatisticsFile(
        snapshot_id=head.snapshot_id,
        statistics_path=f"{table.location()}/metadata/a.stats",
        file_size_in_bytes=100,
        file_footer_size_in_bytes=50,
        blob_metadata=[blob],
    )
    table.update_statistics().set_statistics(file).commit()
    icekeel.run("compact", name, "--yes")
    after = lake.catalog.load_table(name).metadata
    assert {entry.snapshot_id: entry.blob_metadata for entry in after.statistics} == {
        head.snapshot_id: [blob],
        after.current_snapshot_id: [blob],
    }


def test_a_spec_and_its_files_change_in_one_commit(icekeel, lake):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    icekeel.run(
        "alter", name, "--add-partition-field", "bucket(2, id)", "--sort-by", "id", "--rewrite", "--yes"
    )
    table = lake.catalog.load_table(name)
    assert [field.name for field in table.spec().fields] == ["part", "id_bucket_2"]
    assert {(task.file.spec_id, task.file.sort_order_id) for task in table.scan().plan_files()} == {
        (table.spec().spec_id, table.sort_order().order_id)
    }
    assert lake.rows(name) == rows


def test_rename_drop_and_register_keep_every_file(icekeel, lake, minio):
    name = lake.trickle(commits=1)
    folder, location = lake.catalog.load_table(name).location(), pointer(lake, name)
    files = minio.objects(folder)

    moved = f"{lake.space}_other.moved"
    icekeel.run("rename", name, moved)
    assert listed(lake, f"{lake.space}*") == [moved]
    assert pointer(lake, moved) == location

    assert icekeel.json("drop", moved, "--yes")["metadata_location"] == location
    assert not lake.catalog.table_exists(moved)
    assert {
        key: size for key, size in minio.objects(folder).items() if "/_icekeel/claims/" not in key
    } == files

    icekeel.run("register", name, location)
    lake.append(name, [10])
    assert ids(lake, name) == list(range(11))


def test_register_replaces_only_when_told_to(icekeel, lake):
    name = lake.trickle(commits=1)
    earlier = pointer(lake, name)
    lake.append(name, [10])
    assert "--replace" in icekeel.run("register", name, earlier, status=1).err
    assert len(ids(lake, name)) == 11
    if lake.properties.get("type") == "rest":  # Iceberg's own server cannot replace a table.
        assert "icekeel drop" in icekeel.run("register", name, earlier, "--replace", status=1).err
        icekeel.run("drop", name, "--yes")
    icekeel.run("register", name, earlier, "--replace")
    assert ids(lake, name) == list(range(10))


def test_a_name_that_is_missing_or_taken_changes_nothing(icekeel, lake):
    events, orders = lake.trickle("events", commits=0), lake.trickle("orders", commits=0)
    before = [pointer(lake, events), pointer(lake, orders)]
    assert f"Did you mean '{events}'?" in icekeel.run("doctor", events[:-1], status=1).err
    for command in (["drop", "--yes"], ["rename", orders + "2"], ["alter", "--property", "a=b"]):
        assert "has no table" in icekeel.run(command[0], "nowhere.nothing", *command[1:], status=1).err
    assert "already exists" in icekeel.run("rename", events, orders, status=1).err
    assert [pointer(lake, events), pointer(lake, orders)] == before


def test_alter_is_seen_by_pyiceberg(icekeel, lake):
    name = lake.trickle(commits=1)
    changes = ["--add-column", "seen timestamp", "--rename-column", "note to remark", "--property", "a=b"]
    icekeel.run("alter", name, *changes)
    assert lake.rows(name)[3] == {"id": 3, "part": "d/é%2F", "remark": "row 3", "seen": None}
    with lake.catalog.load_table(name).transaction() as transaction:
        transaction.set_properties(c="d")
    assert {"a": "b", "c": "d"}.items() <= lake.catalog.load_table(name).properties.items()


def test_pyiceberg_reads_the_same_rows_after_a_repair_and_goes_on_writing(icekeel, lake):
    name = lake.trickle()
    rows = lake.rows(name)
    steps = icekeel.json("fix", name, "--yes")["steps"]
    assert (steps[0]["action"], {step["status"] for step in steps}) == ("compact", {"done"})
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    table = lake.catalog.load_table(name)
    assert (len(table.scan().plan_files()), len(table.snapshots())) == (2, 1)
    assert lake.rows(name) == rows

    lake.append(name, [60, 61])
    assert ids(lake, name) == list(range(62))
    icekeel.run("check", name, "--deep")


def test_racing_writers_lose_nothing(icekeel, lake):
    name = lake.trickle(commits=2)

    def append():
        for row in range(20, 26):
            while True:
                try:
                    lake.append(name, [row])
                    break
                except CommitFailedException:
                    continue

    def run(*commands):
        for command in commands:
            while (result := icekeel.run(*command, "--yes", status=None)).status == 5:
                pass
            assert result.status == 0, result.err

    with ThreadPoolExecutor(5) as pool:
        writers = [
            pool.submit(append),
            pool.submit(run, *[("compact", name, "--min-input-files", "2")] * 3),
            pool.submit(run, *[("delete", name, "--where", f"id = {row}") for row in (0, 1, 2)]),
            pool.submit(run, *[("alter", name, "--property", f"a{n}=1") for n in range(5)]),
            pool.submit(run, *[("alter", name, "--property", f"b{n}=1") for n in range(5)]),
        ]
    for writer in writers:
        writer.result()
    assert ids(lake, name) == list(range(3, 26))
    assert {f"{key}{n}" for key in "ab" for n in range(5)} <= set(lake.catalog.load_table(name).properties)


def test_a_dry_run_changes_nothing(icekeel, lake, minio):
    name = lake.trickle(commits=2)
    bucket = "/".join(pointer(lake, name).split("/")[:3])

    def state():
        return pointer(lake, name), minio.objects(bucket), icekeel.json("ls", f"{lake.space}*")

    before = state()
    for command in (
        ["fix", name, "--threshold", "min-input-files=2"],
        ["expire", name, "--older-than", "0s"],
        ["alter", name, "--add-column", "x int"],
        ["create", f"{lake.space}_new.t", "--schema", "id int"],
        ["register", f"{lake.space}.twin", before[0]],
        ["rename", name, "renamed"],
        ["drop", name],
    ):
        assert "dry run" in icekeel.run(*command, "--dry-run", "--yes").out
    assert state() == before


def test_no_secret_is_printed_or_kept(icekeel, lake):
    name = lake.trickle(commits=2)
    words = ("secret", "token", "credential", "password")
    secrets = {value for key, value in lake.properties.items() if any(word in key for word in words)}
    if password := urlsplit(lake.properties.get("uri", "")).password:
        secrets |= {password, unquote(password)}
    typed = [word for key, value in lake.properties.items() for word in ("--prop", f"{key}={value}")]
    typed += ["--threshold", "min-input-files=2"]
    texts = []
    for command, status in (
        (["doctor", name, "--html", "report.html"], 0),
        (["doctor", f"{name}_missing", "--json"], 1),
        (["plan", name, "--out", "plan.json"], 0),
        (["fix", name, "--yes", "--json"], 0),
    ):
        result = icekeel.run(*command, *typed, "--verbose", status=status)
        texts += [result.out.encode(), result.err.encode()]
    texts += [
        path.read_bytes() for path in icekeel.home.rglob("*") if path.is_file() and path.suffix != ".yaml"
    ]
    assert secrets
    assert [secret for secret in secrets if any(secret.encode() in text for text in texts)] == []


def test_expiry_leaves_no_gap_before_the_history_of_a_version_3_flink_sink(icekeel, lake):
    name = lake.trickle(commits=1)
    mark = {"flink.job-id": "a" * 32, "flink.max-committed-checkpoint-id": "1"}
    table = lake.catalog.load_table(name)
    table.append(table.scan().to_arrow(), snapshot_properties=mark)
    icekeel.run("upgrade", name, "--to", "3", "--yes")
    icekeel.run("alter", name, "--property", "write.upsert.enabled=true")
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    snapshots = lake.catalog.load_table(name).snapshots()
    assert len(snapshots) == (2 if lake.properties.get("type") == "rest" else 1)
    assert snapshots[0].parent_snapshot_id is None


def test_doctor_tries_all_that_a_repair_needs_and_changes_nothing(icekeel, lake, minio):
    name = lake.trickle(commits=1)
    folder = lake.catalog.load_table(name).location()
    before = pointer(lake, name), minio.objects(folder)
    outcomes = {check["operation"]: check["outcome"] for check in icekeel.doctor(name, "--access")["access"]}
    is_hive = lake.properties.get("uri", "").startswith("thrift")
    assert outcomes.pop("commit") == ("unknown" if is_hive else "allowed")
    assert outcomes == dict.fromkeys(["load", "read", "list", "write", "delete", "copy"], "allowed")
    assert (pointer(lake, name), minio.objects(folder)) == before
