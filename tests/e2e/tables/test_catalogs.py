import sqlite3
from contextlib import closing

import pytest

from support.views import column, pick


@pytest.fixture
def table(forge):
    table = forge()
    table.commit([table.data(records=7)])
    return table


@pytest.fixture
def database(tmp_path, table):
    """Makes a SQLite catalog. Rows are (catalog, namespace, name), and the type if the layout has one."""

    def make(*rows, name="catalog.db", empty_namespaces=()):
        path = tmp_path / name
        columns = ["metadata_location", "catalog_name", "table_namespace", "table_name", "iceberg_type"]
        columns = columns[: len(rows[0]) + 1]
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(f"CREATE TABLE iceberg_tables ({', '.join(columns)})")
            insert = f"INSERT INTO iceberg_tables VALUES ({', '.join('?' * len(columns))})"
            connection.executemany(insert, [(str(table.metadata_path), *row) for row in rows])
            connection.execute(
                "CREATE TABLE iceberg_namespace_properties"
                " (catalog_name, namespace, property_key, property_value)"
            )
            insert = "INSERT INTO iceberg_namespace_properties VALUES (?, ?, 'exists', 'true')"
            connection.executemany(insert, [(rows[0][0], space) for space in empty_namespaces])
        return path

    return make


def listed(icekeel, *arguments, **options):
    return column(icekeel.json("ls", *arguments, **options)["tables"], "table")


@pytest.mark.parametrize(
    "form", ["sqlite:///{}/catalog.db", "sqlite:///../catalog.db", "jdbc:sqlite:{}/catalog.db", "{}"]
)
def test_a_sqlite_catalog_without_types_is_read_and_left_untouched(icekeel, database, tmp_path, form):
    path = database(("prod", "db", "t"), ("prod", "a.b", "it's"), empty_namespaces=["new"])
    before = path.read_bytes()
    catalog = ["-c", form.format(tmp_path)]
    assert icekeel.json("ls", *catalog)["namespaces"] == ["a.b", "db", "new"]
    diagnosis = icekeel.doctor("a.b.it's", *catalog)
    assert (*pick(diagnosis, "catalog", "table"), diagnosis["inventory"]["records"]) == (
        "prod",
        "a.b.it's",
        7,
    )
    assert path.read_bytes() == before


def test_views_are_left_out_and_a_null_type_is_a_table(icekeel, database):
    path = database(("prod", "db", "new", "TABLE"), ("prod", "db", "old", None), ("prod", "db", "v", "VIEW"))
    assert listed(icekeel, "-c", path) == ["db.new", "db.old"]
    icekeel.run("doctor", "db.v", "-c", path, status=1)


def test_one_of_several_catalog_names_must_be_chosen(icekeel, database):
    path = database(("prod", "db", "p"), ("test", "db", "t"))
    assert "prod, test" in icekeel.run("ls", "-c", path, status=2).err
    assert listed(icekeel, "-c", path, "--prop", "catalog-name=test") == ["db.t"]
    assert "prod, test" in icekeel.run("ls", "-c", path, "--prop", "catalog-name=dev").err


def test_the_catalogs_pointer_beats_newer_files_in_the_folder(icekeel, database, table):
    path = database(("prod", "db", "t"))
    table.commit([table.data()])
    assert icekeel.doctor("-c", path)["inventory"]["data_files"] == 1


@pytest.mark.parametrize("catalog", ["sqlite:///missing.db", "missing", "./missing/"])
@pytest.mark.parametrize("command", ["ls", "doctor"])
def test_a_missing_catalog_is_an_error_and_is_not_created(icekeel, catalog, command):
    assert "missing" in icekeel.run(command, "-c", catalog, status=1).err
    assert list(icekeel.home.iterdir()) == []


def test_a_file_that_is_no_database_is_named(icekeel, table):
    assert (
        str(table.metadata_path) in icekeel.run("ls", "-c", f"sqlite:///{table.metadata_path}", status=1).err
    )


def test_a_warehouse_lists_tables_at_any_depth(icekeel, forge, warehouse):
    for name in ["db/t", "db/deep/u", "other/v"]:
        forge(name)
    (warehouse / "db" / "t" / "data" / "region=eu").mkdir(parents=True)
    assert sorted(listed(icekeel, "-c", warehouse)) == ["db.deep.u", "db.t", "other.v"]
    assert icekeel.doctor("db.deep.u", "-c", warehouse)["location"] == str(warehouse / "db/deep/u")


def test_globs_and_exclusions_choose_tables(icekeel, forge, warehouse):
    for name in ["db/a", "db/a_tmp", "db/b", "other/a"]:
        forge(name)

    def chosen(*arguments):
        return column(icekeel.json("doctor", "-c", warehouse, *arguments)["tables"], "table")

    assert chosen() == ["db.a", "db.a_tmp", "db.b", "other.a"]
    assert chosen("db.*", "--exclude", "*_tmp") == ["db.a", "db.b"]
    assert chosen("*.a", "db.a") == ["db.a", "other.a"]
    assert chosen("--exclude", "db.a*", "--exclude", "other.*") == ["db.b"]
    assert listed(icekeel, "db.a*", "-c", warehouse) == ["db.a", "db.a_tmp"]


def test_a_path_or_uri_needs_no_catalog(icekeel, table):
    for target in [
        table,
        f"{table}/",
        table.folder.as_uri(),
        table.metadata_path,
        ".",
        "metadata/v2.metadata.json",
    ]:
        assert icekeel.doctor(target, cwd=table.folder)["inventory"]["records"] == 7


def test_a_catalogs_folder_gives_its_highest_numbered_metadata(icekeel, table):
    folder = table.folder / "metadata"
    (folder / "version-hint.text").unlink()
    (folder / "v1.metadata.json").rename(folder / "99999-ffff.metadata.json")
    (folder / "v2.metadata.json").rename(folder / "100000-aaaa.metadata.json")
    assert icekeel.doctor(table)["inventory"]["records"] == 7


def test_the_first_matching_remap_wins(icekeel, forge):
    table = forge(location="/nowhere/t")
    table.commit([table.data()])
    right, wrong = f"--remap=/nowhere/t={table}", "--remap=/nowhere=/elsewhere"
    assert icekeel.doctor(table, right, wrong)["location"] == "/nowhere/t"
    assert "/nowhere/t/metadata/snap-" in icekeel.run("doctor", table, wrong, right, status=1).err
    assert "--remap" in icekeel.run("doctor", table, status=1).err


@pytest.fixture
def uri(database):
    """The URI of a new database whose catalog `name` has one table, db.`marker`."""
    return lambda name, marker: f"sqlite:///{database((name, 'db', marker), name=marker + '.db')}"


def test_the_first_configuration_that_is_not_empty_wins(icekeel, uri, tmp_path):
    files = {place: tmp_path / place / ".pyiceberg.yaml" for place in ["pyiceberg_home", "home", "working"]}
    for place, path in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"catalog:\n  default:\n    uri: {uri('default', place)}\n")
    options = {"env": {"PYICEBERG_HOME": str(tmp_path / "pyiceberg_home")}, "cwd": tmp_path / "working"}
    for place, path in files.items():
        assert listed(icekeel, **options) == [f"db.{place}"]
        path.write_text("")
    assert "--catalog" in icekeel.run("ls", status=2, **options).err


def test_arguments_beat_the_environment_which_beats_the_file(icekeel, uri):
    (icekeel.home / ".pyiceberg.yaml").write_text(
        f"default-catalog: prod\ncatalog:\n  prod:\n    URI: {uri('prod', 'file')}\n"
        f"  test:\n    type: sql\n    uri: {uri('test', 'other')}\n"
    )
    env = {"PYICEBERG_CATALOG__PROD__URI": uri("prod", "variable")}
    assert listed(icekeel) == ["db.file"]
    assert listed(icekeel, env=env) == ["db.variable"]
    assert listed(icekeel, "--prop", f"uri={uri('prod', 'argument')}", env=env) == ["db.argument"]
    assert listed(icekeel, env={"PYICEBERG_DEFAULT_CATALOG": "test"}) == ["db.other"]
    assert listed(icekeel, env={"ICEKEEL_CATALOG": "test"}) == ["db.other"]
    assert listed(icekeel, "-c", "prod", env={"ICEKEEL_CATALOG": "test"}) == ["db.file"]
    assert "prod" in icekeel.run("ls", "-c", "prud", status=1).err


def test_the_environment_alone_can_configure_a_catalog(icekeel, uri):
    assert listed(icekeel, env={"PYICEBERG_CATALOG__DEFAULT__URI": uri("default", "t")}) == ["db.t"]


def test_broken_configuration_is_named_but_not_quoted(icekeel, table):
    (icekeel.home / ".pyiceberg.yaml").write_text('catalog:\n  default: {token: "hunter2\n')
    error = icekeel.run("ls", status=2).err
    assert ".pyiceberg.yaml" in error
    assert "hunter2" not in error
    icekeel.run("doctor", table)


def test_rows_are_not_read_from_a_catalogs_table_by_its_folder(house, icekeel):
    house.fill("id\n1\n")
    folder, newest = house.folder / "db" / "t", house.load().metadata_location
    for command in (
        ["scan", folder, "--format", "csv"],
        ["sql", f"from '{folder}'"],
        ["replicate", folder, "--location", icekeel.home / "copy"],
    ):
        refused = icekeel.run(*command, status=2)
        assert (refused.out, newest.rpartition("/")[2] in refused.err) == ("", True)
    assert icekeel.run("scan", newest, "--count").out == "1\n"
    assert icekeel.json("sql", f"select count(*) n from '{folder}$snapshots'")["rows"] == [{"n": 1}]
