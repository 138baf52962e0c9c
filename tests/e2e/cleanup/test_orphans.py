"""A file is an orphan only if nothing could be using it."""

import json
import os
import shutil

import pytest

from support.forge import DAY, Forge
from support.rows import position_file
from support.stored import age, files_in, judged_ids, metadata, path_of, plant, real_file


def orphans(icekeel, table, *flags, status=0):
    (step,) = icekeel.json("orphans", table, "--yes", *flags, status=status)["steps"]
    return step


def aged(table):
    """Makes every file old enough to be taken, and returns them."""
    files = files_in(table.folder)
    age(*files)
    return files


@pytest.fixture
def table(forge):
    table = forge()
    table.commit([real_file(table, 1)], ago=20 * DAY)
    return table


@pytest.mark.parametrize("spelling", ["file:{}/data/{}", "file://{}/data/{}", "{}//data/../data/{}"])
def test_spellings_of_one_path_are_one_file(icekeel, table, spelling):
    file = real_file(table, 2)
    table.commit([file | {"file_path": spelling.format(table.folder, path_of(file).name)}])
    before = aged(table)
    plant(table.folder / "data" / "stray.parquet")
    assert orphans(icekeel, table)["actual"]["objects_quarantined"] == 1
    assert files_in(table.folder) == before


@pytest.mark.parametrize("spelling", ["hdfs://old-host{}/data/{}", "/mnt/old{}/data/{}"])
def test_a_path_that_differs_only_in_its_prefix_stops_the_search(icekeel, table, spelling):
    file = real_file(table, 2)
    table.commit([file | {"file_path": spelling.format(table.folder, path_of(file).name)}])
    plant(table.folder / "data" / "stray.parquet")
    before = aged(table)
    assert "--remap" in icekeel.run("orphans", table, "--yes", status=1).err
    assert files_in(table.folder) == before


def test_a_copy_is_cleaned_through_remap(icekeel, table, tmp_path):
    stray = plant(table.folder / "data" / "stray.parquet")
    before = aged(table)
    copy = shutil.copytree(table.folder, tmp_path / "copy")
    icekeel.run("orphans", copy, "--yes", status=1)
    orphans(icekeel, copy, "--remap", f"{table.folder}={copy}", "--no-quarantine")
    assert files_in(table.folder) == before
    assert {table.folder / path.relative_to(copy) for path in files_in(copy)} == before - {stray}


def test_a_folder_with_a_longer_name_is_not_listed(icekeel, table):
    neighbour = plant(table.folder.with_name("t_old") / "data" / "file.parquet")
    assert orphans(icekeel, table)["actual"]["objects_quarantined"] == 0
    assert neighbour.exists()


@pytest.mark.parametrize("is_nested", [True, False])
def test_another_tables_metadata_stops_the_search(icekeel, table, is_nested):
    if is_nested:
        Forge(table.folder / "inner")
    else:
        other = metadata(table) | {"table-uuid": "00000000-0000-4000-8000-000000000000"}
        (table.folder / "metadata" / "v0.metadata.json").write_text(json.dumps(other))
    plant(table.folder / "data" / "theirs.parquet")
    before = files_in(table.folder)
    assert "another table" in icekeel.run("orphans", table, "--yes", status=1).err
    assert files_in(table.folder) == before


def test_every_kind_of_file_of_every_snapshot_is_spared(icekeel, table):
    file = real_file(table, 2, 3)
    table.commit([file], branch="audit")
    table.commit([position_file(table, (file, [0]))], branch="audit")
    staged = table.commit([real_file(table, 4)], branch=None)
    for key in ("statistics", "partition-statistics"):
        path = plant(table.folder / "metadata" / f"{key}.puffin")
        sizes = {"file-size-in-bytes": 5, "file-footer-size-in-bytes": 1, "blob-metadata": []}
        table.metadata[key] = [{"snapshot-id": staged.id, "statistics-path": str(path)} | sizes]
    table.save()
    before = aged(table)
    for name in ("data/a.parquet", "metadata/b.avro", "metadata/v0.metadata.json", "data/deep/er/c.orc"):
        plant(table.folder / name)
    assert orphans(icekeel, table, "--no-quarantine")["actual"]["objects_deleted"] == 4
    assert files_in(table.folder) == before


def test_versions_that_the_catalog_has_not_seen_keep_their_files(icekeel, table, tmp_path):
    icekeel.run("register", "db.t", table.metadata_path, "-c", tmp_path / "catalog")
    table.commit([real_file(table, 2)])
    before = aged(table)
    orphans(icekeel, "db.t", "-c", tmp_path / "catalog")
    assert files_in(table.folder) == before


def test_recent_files_are_spared(icekeel, table):
    old, recent, new = (plant(table.folder / "data" / f"{days}.parquet", days) for days in (4, 2, 0))
    assert orphans(icekeel, table)["recent_files_spared"] == 2
    assert [path.exists() for path in (old, recent, new)] == [False, True, True]
    icekeel.run("orphans", table, "--yes", "--older-than", "1h", status=2)
    orphans(icekeel, table, "--older-than", "0s", "--unsafe-recent")
    assert not new.exists()
    assert judged_ids(table) == [1]


@pytest.mark.parametrize("cut", [0, 0.9])
def test_an_old_manifest_that_cannot_be_read_stops_the_search(icekeel, table, cut):
    (first,) = table.snapshots.values()
    table.commit([real_file(table, 2)], remove=first.files())
    manifest = first.manifests[0].path
    os.truncate(manifest, int(manifest.stat().st_size * cut))
    plant(table.folder / "data" / "stray.parquet")
    before = aged(table)
    assert manifest.name in icekeel.run("orphans", table, "--yes", status=1).err
    assert files_in(table.folder) == before


def test_hidden_files_and_other_folders_are_left(icekeel, forge, tmp_path):
    shared = plant(tmp_path / "shared" / "theirs.parquet")
    table = forge(
        columns={"id": "long", "_day": "string"},
        spec=[("_day", "identity")],
        properties={"write.data.path": str(shared.parent)},
    )
    hidden = [
        plant(table.folder / name) for name in ("data/_temporary/0.parquet", "data/.a.crc", "data/_SUCCESS")
    ]
    in_partition = plant(table.folder / "data" / "_day=1" / "stray.parquet")
    orphans(icekeel, table)
    assert all(path.exists() for path in [shared, *hidden])
    assert not in_partition.exists()


def test_a_link_and_a_lost_file_are_noticed_in_a_folder_of_many_live_files(icekeel, table):
    files = [real_file(table, number) for number in range(2, 60)]
    link = table.folder / "data" / "link.parquet"
    link.symlink_to(path_of(files[-1]))
    table.commit([*files[:-1], files[-1] | {"file_path": str(link)}])
    stray = plant(table.folder / "data" / "stray.parquet")
    aged(table)
    assert orphans(icekeel, table)["actual"]["objects_quarantined"] == 1
    assert not stray.exists()
    assert judged_ids(table) == list(range(1, 60))

    moved = table.folder / "data" / "moved" / path_of(files[-2]).name
    moved.parent.mkdir()
    path_of(files[-2]).rename(moved)
    assert "under another name" in icekeel.run("orphans", table, "--yes", status=1).err
    assert moved.exists()


def test_links_are_not_followed_and_what_they_lead_to_is_kept(icekeel, table, tmp_path):
    outside = plant(tmp_path / "elsewhere" / "file.parquet")
    (table.folder / "linked").symlink_to(outside.parent)
    file = real_file(table, 2)
    link = table.folder / "data" / "link.parquet"
    link.symlink_to(path_of(file))
    table.commit([file | {"file_path": str(link)}])
    aged(table)
    assert orphans(icekeel, table)["actual"]["objects_quarantined"] == 0
    assert outside.exists()
    assert judged_ids(table) == [1, 2]


def test_only_what_an_iceberg_writer_could_have_made_is_an_orphan(icekeel, table):
    names = ["contract.pdf", "raw/export.parquet", "data/notes.txt", "data/000000_0", "metadata/schema.json"]
    foreign = sorted(plant(table.folder / name) for name in names)
    ours = [plant(table.folder / name) for name in ["data/a.orc", "data/p=1/b.puffin", "metadata/c.stats"]]
    step = orphans(icekeel, table)
    assert [file["location"] for file in step["foreign_files"]] == [str(path) for path in foreign]
    assert [path for path in foreign + ours if path.exists()] == foreign
    for engine in ("trino", "spark"):
        assert icekeel.steps(table, "--only", "orphans", "--for", engine)["orphans"]["statements"] == []
    assert orphans(icekeel, table, "--include-foreign")["actual"]["objects_quarantined"] == len(foreign)
