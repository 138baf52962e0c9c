"""What is particular to GCS and Azure. test_store_suite.py has what every store must do."""

import base64
import hashlib
import hmac
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest
from pyarrow.fs import FileSelector
from pyiceberg.table import StaticTable

from support.lakes import azure
from support.lakes.lake import Lake, path_based_table
from support.lakes.proxy import Proxy, Reply
from support.lakes.tls import make_certificate, store_behind_tls

COMPACT = ("compact", "--min-input-files", "2", "--yes")


@pytest.fixture
def lake_on(request, icekeel, tmp_path):
    def open_lake(kind):
        properties, warehouse = request.getfixturevalue(f"{kind}_store")
        return Lake(
            icekeel, {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": warehouse, **properties}
        )

    return open_lake


def count(icekeel, *arguments):
    return len(icekeel.run("scan", *arguments, "--format", "jsonl").out.splitlines())


def account_sas():
    """Signed as Azure's "Create an account SAS" says, for the version 2019-12-12."""
    fields = {"sp": "rwdlac", "ss": "b", "srt": "sco", "se": "2999-01-01T00:00:00Z", "sv": "2019-12-12"}
    text = "{}\n{sp}\n{ss}\n{srt}\n\n{se}\n\n\n{sv}\n".format(azure.ACCOUNT, **fields)
    signature = hmac.digest(base64.b64decode(azure.KEY), text.encode(), hashlib.sha256)
    return urlencode(fields | {"sig": base64.b64encode(signature)})


@pytest.mark.parametrize(
    ("kind", "key", "wrong"),
    [("gcs", "gcs.oauth2.token", "wrong-token-1234"), ("azure", "adls.account-key", "d3Jvbmcta2V5LTEyMzQ=")],
)
def test_wrong_credentials_are_a_denial_and_are_not_shown(lake_on, icekeel, kind, key, wrong):
    lake = lake_on(kind)
    name = lake.trickle(commits=0)
    lake.configure({key: wrong})
    done = icekeel.run("check", name, "--verbose", status=1)
    assert "access denied" in done.out + done.err
    assert wrong not in done.out + done.err


def test_a_path_based_table_on_gcs_is_read_but_not_changed(lake_on, icekeel):
    location = path_based_table(lake_on("gcs"))
    assert count(icekeel, location) == 10
    assert "no conditional write" in icekeel.run("alter", location, "--property", "a=b", status=1).err


def test_racing_commits_to_a_path_based_table_on_azure_all_land(lake_on, icekeel):
    lake = lake_on("azure")
    location = path_based_table(lake)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: icekeel.run("alter", location, "--property", f"racer{n}=1"), range(4)))
    table = StaticTable.from_metadata(f"{location}/metadata/v5.metadata.json", lake.properties)
    assert {key for key in table.properties if key.startswith("racer")} == {f"racer{n}" for n in range(4)}


def through(lake, proxy):
    lake.configure({"adls.blob-storage-authority": proxy.url.removeprefix("http://")})


def test_azure_needs_no_right_outside_the_tables_directory(lake_on, icekeel, azurite):
    lake = lake_on("azure")
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    container, directory = lake.catalog.load_table(name).location().removeprefix("abfs://").split("/", 1)

    def as_directory_sas(request, forward):
        url = urlsplit(request.target)
        blob = unquote(url.path).removeprefix(f"/{azure.ACCOUNT}/{container}").lstrip("/")
        if (blob or dict(parse_qsl(url.query)).get("prefix", "")).startswith(directory):
            return forward()
        return Reply(403, headers={"x-ms-error-code": "AuthorizationPermissionMismatch"})

    with Proxy(f"http://{azurite}", as_directory_sas) as proxy:
        through(lake, proxy)
        icekeel.run(*COMPACT, name)
        (step,) = icekeel.json("expire", name, "--older-than", "0s", "--no-quarantine", "--yes")["steps"]
    assert step["actual"]["objects_deleted"] >= 4
    assert lake.rows(name) == rows


def test_rewritten_and_moved_files_on_azure_keep_their_encryption_scope(lake_on, icekeel, azurite):
    lake = lake_on("azure")
    name = lake.trickle(commits=2)
    header = "x-ms-encryption-scope"

    def with_scopes(request, forward):
        """Azurite keeps no scopes, so every Parquet file is said to have one."""
        reply = forward()
        if request.method == "HEAD" and request.target.endswith(".parquet"):
            reply.headers[header] = "pii"
        return reply

    with Proxy(f"http://{azurite}", with_scopes) as proxy:
        through(lake, proxy)
        icekeel.run(*COMPACT, name)
        held = lake.properties["warehouse"].replace("warehouse", "held")
        icekeel.run("expire", name, "--older-than", "0s", "--quarantine-to", held, "--yes")
    writes = [r for r in proxy.requests if r.method == "PUT" and r.target.endswith(".parquet")]
    assert [write.headers.get(header) for write in writes] == ["pii"] * 6


@pytest.mark.parametrize("kind", ["gcs", "azure"])
def test_a_server_whose_certificate_is_not_trusted_is_refused(lake_on, icekeel, tmp_path, kind):
    lake = lake_on(kind)
    name = lake.trickle(commits=1)
    cert, key = make_certificate(tmp_path)
    with store_behind_tls(lake.properties, cert, key) as changes:
        lake.configure(changes)
        assert "certificate" in icekeel.run("scan", name, status=1).err
        assert icekeel.run("scan", name, "--count", env={"SSL_CERT_FILE": str(cert)}).out == "10\n"


def test_every_spelling_of_an_azure_location_is_the_same_place(lake_on, icekeel):
    lake = lake_on("azure")
    container = lake.properties["warehouse"].split("/")[2]
    folder = f"{container}@{azure.ACCOUNT}.{{}}.core.windows.net/spelled"
    lake.configure({"adls.account-name": None})
    data_path = f"write.data.path=wasbs://{folder.format('blob')}/data"
    location = f"abfss://{folder.format('dfs')}"
    icekeel.run("create", "db.t", "--schema", "id bigint", "--location", location, "--property", data_path)
    spec = icekeel.home / "spec.json"
    spec.write_text(
        json.dumps({"operations": [{"op": "ingest", "table": "db.t", "commits": 2, "rows_per_commit": 5}]})
    )
    icekeel.run("lab", spec)
    icekeel.run("orphans", "db.t", "--older-than", "0s", "--unsafe-recent", "--no-quarantine", "--yes")
    assert all(row["file_path"].startswith("wasbs://") for row in icekeel.inspect("db.t", "files"))
    assert count(icekeel, "db.t") == 10


def test_a_connection_string_or_a_sas_token_is_enough(lake_on, icekeel, azurite):
    lake = lake_on("azure")
    name = lake.trickle(commits=2)
    text = (
        f"AccountName={azure.ACCOUNT};AccountKey={azure.KEY};BlobEndpoint=http://{azurite}/{azure.ACCOUNT};"
    )
    lake.configure(
        {key: None for key in lake.properties if key.startswith("adls.")} | {"adls.connection-string": text}
    )
    assert count(icekeel, name) == 20
    sas = account_sas()
    lake.configure({"adls.account-key": None, f"adls.sas-token.{azure.ACCOUNT}.dfs.core.windows.net": sas})
    assert sas.partition("sig=")[2] not in icekeel.run(*COMPACT, name, "--verbose").err
    assert len(lake.rows(name)) == 20


def test_a_gcs_token_vended_by_a_rest_catalog_is_renewed(lake_on, icekeel):
    lake = lake_on("gcs")
    table = lake.catalog.load_table(lake.trickle(commits=1))
    tokens = iter(["vended-token-expired", "vended-token-current"])

    def catalog(request, _forward):
        body = {}
        if request.target.endswith("/tables/t"):
            body = {"metadata-location": table.metadata_location}
            body["metadata"] = json.loads(table.metadata.model_dump_json())
            # The first load only finds the table.
            if sum(seen.target == request.target for seen in rest.requests) > 1:
                body["config"] = {"gcs.oauth2.token": next(tokens)}
        return Reply(200, json.dumps(body).encode())

    with Proxy(interceptor=catalog) as rest:
        lake.configure({"uri": rest.url, "gcs.oauth2.token": "own-token-useless"})
        assert count(icekeel, "db.t") == 10


def test_a_printed_command_keeps_the_container_of_an_azure_warehouse(lake_on, icekeel):
    lake = lake_on("azure")
    name = lake.trickle()
    container = lake.properties["warehouse"].split("/")[2]
    warehouse = f"abfss://{container}@{azure.ACCOUNT}.dfs.core.windows.net/warehouse"
    settings = [f"--prop={key}={value}" for key, value in lake.properties.items() if key.startswith("adls.")]
    assert f"-c {warehouse}" in icekeel.run("doctor", name, "-c", warehouse, "--json", *settings).out


def test_rewritten_and_moved_files_on_gcs_keep_their_kms_key(lake_on, icekeel):
    key = "projects/p/locations/eu/keyRings/r/cryptoKeys/pii"
    lake = lake_on("gcs")
    name = lake.trickle(commits=2)
    table = lake.catalog.load_table(name)
    files = table.io.fs_by_scheme("gs", None)
    for task in table.scan().plan_files():
        path = task.file.file_path.removeprefix("gs://")
        content = files.open_input_file(path).read()
        with files.open_output_stream(path, metadata={"kmsKeyName": key}) as stream:
            stream.write(content)
    rows = lake.rows(name)
    icekeel.run(*COMPACT, name)
    icekeel.run("expire", name, "--older-than", "0s", "--quarantine-to", "gs://lake/held", "--yes")

    paths = [
        info.path
        for info in files.get_file_info(FileSelector("lake", recursive=True))
        if info.extension == "parquet"
    ]
    assert (len(paths), sum(path.startswith("lake/held/") for path in paths)) == (6, 4)
    for path in paths:
        assert files.open_input_file(path).metadata()["kmsKeyName"].decode() == f"{key}/cryptoKeyVersions/1"
    assert lake.rows(name) == rows
