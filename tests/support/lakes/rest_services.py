"""Mocks of REST catalog services: proxies that make Iceberg's own server behave as each service does.

Polaris, Lakekeeper, Nessie and Gravitino follow their sources. Glue follows its manual and users' reports.
"""

import json
import re
import time
from urllib.parse import parse_qsl, unquote, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.lakes.minio import ACCESS_KEY, SECRET_KEY
from support.lakes.proxy import Reply
from support.lakes.rest_traffic import NO_KEYS, answer, is_commit, is_config, is_load, refusal

DELEGATION = "x-iceberg-access-delegation"


def mechanisms(request):
    return {word.strip() for word in request.headers.get(DELEGATION, "").split(",")} - {""}


def is_create(request):
    return request.method == "POST" and request.target.endswith("/tables")


def updates(request):
    return json.loads(request.body)["updates"] if is_commit(request) else []


def bad_request(message, kind="IllegalArgumentException"):
    return refusal(400, message, kind)


class Service:
    """An interceptor for a Proxy. `settings` are the changes that a user of the service makes to a Lake."""

    prefix = ""
    settings = NO_KEYS

    def __init__(self, minio):
        self.minio = minio
        self.signed = []

    def __call__(self, request, forward):
        if early := self.admit(request):
            return early
        if is_config(request):
            request.target = "/v1/config"
            config = json.loads(forward().body)
            config["overrides"]["prefix"] = self.prefix
            self.configure(config)
            return answer(config)
        if not request.target.startswith(f"/v1/{self.prefix}/"):
            return refusal(404, "no such catalog", "NotFoundException")
        request.target = request.target.replace(f"/{self.prefix}", "", 1)
        if early := self.before(request):
            return early
        reply = forward()
        if reply.status != 200 or not (is_load(request) or is_create(request) or is_commit(request)):
            return reply
        table = json.loads(reply.body)
        self.show(table["metadata"])
        return (None if is_commit(request) else self.grant(request, table)) or answer(table)

    def admit(self, request):
        """Returns a Reply to a request that gets no further than authentication."""

    def configure(self, config):
        """Edits the reply to /v1/config."""

    def before(self, request):
        """Returns a Reply to a request that does not reach the catalog."""

    def show(self, metadata):
        """Edits a table's metadata on its way to the client."""

    def grant(self, request, table):
        """Adds storage access to a loaded or created table, or returns a refusal."""

    def vend(self, location):
        """Keys for one folder, which can list only that folder and cannot abort an upload."""
        bucket, _, folder = location.removeprefix("s3://").partition("/")
        files = {
            "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
            "Resource": [f"arn:aws:s3:::{bucket}/{folder}/*"],
        }
        listing = {
            "Action": ["s3:ListBucket"],
            "Resource": [f"arn:aws:s3:::{bucket}"],
            "Condition": {"StringLike": {"s3:prefix": [f"{folder}/*"]}},
        }
        policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | s for s in (files, listing)]}
        keys = self.minio.client("sts").assume_role(
            RoleArn="arn:aws:iam::111122223333:role/any", RoleSessionName="vended", Policy=json.dumps(policy)
        )["Credentials"]
        return {
            "s3.access-key-id": keys["AccessKeyId"],
            "s3.secret-access-key": keys["SecretAccessKey"],
            "s3.session-token": keys["SessionToken"],
            "s3.session-token-expires-at-ms": str(int(time.time() * 1000) + 3_600_000),
        }

    def add_keys(self, table):
        location = table["metadata"]["location"]
        keys = self.vend(location)
        table["config"] = table.get("config", {}) | keys
        table["storage-credentials"] = [{"prefix": location, "config": keys}]

    def sign(self, wanted):
        self.signed.append(wanted)
        signed = AWSRequest(wanted["method"], wanted["uri"], {k: v[0] for k, v in wanted["headers"].items()})
        auth = S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", wanted["region"])
        auth._should_sha256_sign_payload = lambda _: False
        auth.add_auth(signed)
        return answer({"uri": signed.url, "headers": {k: [v] for k, v in signed.headers.items()}})


class Glue(Service):
    """Chooses no location, limits the metadata's size, and numbers nested fields afresh."""

    prefix = "catalogs/111122223333"
    settings = {  # noqa: RUF012
        "warehouse": "111122223333",
        "rest.sigv4-enabled": "true",
        "rest.signing-name": "glue",
        "rest.signing-region": "us-east-1",
    }
    max_metadata_bytes = 20_000_000

    def admit(self, request):
        is_signed = "/glue/aws4_request" in request.headers.get("authorization", "")
        return None if is_signed else answer({"message": "Missing Authentication Token"}, 403)

    def configure(self, config):
        del config["endpoints"]

    def before(self, request):
        if is_create(request) and "location" not in json.loads(request.body):
            message = "Location information cannot be null while creating an iceberg table"
            return bad_request(message, "InvalidInputException")
        return None

    def show(self, metadata):
        for column in (column for schema in metadata["schemas"] for column in schema["fields"]):
            for field in column["type"].get("fields", []) if isinstance(column["type"], dict) else []:
                field["id"] += 100
                metadata["last-column-id"] = max(metadata["last-column-id"], field["id"])

    def grant(self, _request, table):
        # The manual gives the limit and no message. This one is that of S3 Tables.
        is_too_large = len(json.dumps(table["metadata"])) > self.max_metadata_bytes
        return bad_request("The Iceberg table metadata is too large") if is_too_large else None


class Polaris(Service):
    """Wants a principal role as the scope, vends narrow keys, and signs nothing."""

    prefix = "analytics"
    settings = NO_KEYS | {
        "warehouse": prefix,
        "credential": "id:client-secret",
        "scope": "PRINCIPAL_ROLE:ALL",
    }
    token = "polaris-token-0001"

    def admit(self, request):
        if not request.target.endswith("/oauth/tokens"):
            return None if request.headers.get("authorization") == f"Bearer {self.token}" else Reply(401)
        if not dict(parse_qsl(request.body.decode()))["scope"].startswith("PRINCIPAL_ROLE:"):
            return answer({"error": "invalid_scope", "error_description": "The scope is invalid"}, 400)
        return answer({"access_token": self.token, "token_type": "bearer", "expires_in": 3600})

    def grant(self, request, table):
        if mechanisms(request) == {"remote-signing"}:
            return bad_request("Unsupported access delegation mode: REMOTE_SIGNING")
        return self.add_keys(table) if mechanisms(request) else None


class PolarisWithoutSts(Polaris):
    """Fails a request for credentials, and when it creates a table, only after creating it."""

    settings = {key: value for key, value in Polaris.settings.items() if key not in NO_KEYS}  # noqa: RUF012

    def grant(self, request, _table):
        if "remote-signing" in mechanisms(request):
            return bad_request("Unsupported access delegation mode: REMOTE_SIGNING")
        message = "Credential vending was requested for table t, but no credentials are available"
        return bad_request(message) if mechanisms(request) else None


class Lakekeeper(Service):
    """Without STS, so it signs whatever was asked for. It keeps the statistics of a removed snapshot."""

    prefix = "0b1c6f0e-7a52-4f6b-9d0c-3f1f6a1d2e11"
    settings = NO_KEYS | {"warehouse": "analytics"}
    list_parameters = frozenset(
        ["list-type", "prefix", "continuation-token", "delimiter", "encoding-type", "max-keys", "start-after"]
    )

    def __init__(self, minio):
        super().__init__(minio)
        self.folders = {}
        self.statistics = {"statistics": {}, "partition-statistics": {}}

    def admit(self, request):
        if is_config(request) and "warehouse=" not in request.target:
            return bad_request("No warehouse specified.", "GetConfigNoWarehouseProvided")
        signer = re.fullmatch(r"/v1/signer/[^/]+/tabular-id/([^/]+)/v1/aws/s3/sign", request.target)
        return signer and self.sign_within(self.folders[signer[1]], json.loads(request.body))

    def sign_within(self, folder, wanted):
        url = urlsplit(wanted["uri"])
        query, place = (
            dict(parse_qsl(url.query, keep_blank_values=True)),
            "s3:/" + unquote(url.path).rstrip("/"),
        )
        places = [place]
        if "list-type" in query:
            if not self.list_parameters.issuperset(query):
                return bad_request(
                    "Unsupported query parameter for a list request", "UnsupportedListParameter"
                )
            places = [f"{place}/{query.get('prefix', '')}"]
        elif "delete" in query:
            places = [f"{place}/{key}" for key in re.findall("<Key>(.*?)</Key>", wanted["body"])]
        if all(one.startswith(folder + "/") for one in places):
            return self.sign(wanted)
        return bad_request("Request URI does not match table location", "RequestUriMismatch")

    def configure(self, config):
        config["defaults"]["rest-page-size"] = "100"

    def before(self, request):
        for update in updates(request):
            self.statistics.get(update["action"].removeprefix("remove-"), {}).pop(
                update.get("snapshot-id"), None
            )

    def show(self, metadata):
        for kind, kept in self.statistics.items():
            kept |= {file["snapshot-id"]: file for file in metadata.get(kind, [])}
            metadata[kind] = list(kept.values())

    def grant(self, _request, table):
        uuid = table["metadata"]["table-uuid"]
        self.folders[uuid] = table["metadata"]["location"]
        endpoint = f"v1/signer/{self.prefix}/tabular-id/{uuid}/v1/aws/s3/sign"
        table["config"] = {"s3.remote-signing-enabled": "true", "signer.endpoint": endpoint}


class Nessie(Service):
    """Shows one snapshot, expires none, and signs only if asked, and only for the table's own objects."""

    prefix = "main%7Cwarehouse"
    assumes_a_role = False

    def __init__(self, minio):
        super().__init__(minio)
        #: The table's folder for each signer address that has not expired.
        self.signers = {}
        self.issued = 0

    def configure(self, config):
        config["overrides"]["nessie.is-nessie-catalog"] = "true"
        config["defaults"]["rest-page-size"] = "200"

    def before(self, request):
        if any(update["action"] == "remove-snapshots" for update in updates(request)):
            return bad_request("Nessie Catalog does not allow external snapshot management")
        if not request.target.startswith("/v1/s3sign/"):
            return None
        folder, wanted = self.signers.get(request.target.rpartition("/")[2]), json.loads(request.body)
        if folder is None:
            return bad_request("Invalid signature")
        if ("s3:/" + unquote(urlsplit(wanted["uri"]).path)).startswith(folder):
            return self.sign(wanted)
        return refusal(403, f"URI not allowed for signing: {wanted['uri']}", "NotAuthorizedException")

    def show(self, metadata):
        head = metadata.get("current-snapshot-id")
        for key in ("snapshots", "snapshot-log"):
            metadata[key] = [one for one in metadata.get(key, []) if one["snapshot-id"] == head]
        for snapshot in metadata["snapshots"]:
            snapshot.pop("parent-snapshot-id", None)
        metadata["metadata-log"] = []
        metadata["properties"] |= {"gc.enabled": "false", "nessie.commit.id": "2e1cfa82"}

    def grant(self, request, table):
        asked = mechanisms(request) or {"vended-credentials", "remote-signing"}
        table["config"] = {"s3.remote-signing-enabled": json.dumps("remote-signing" in asked)}
        if "remote-signing" in asked:
            self.issued += 1
            self.signers[str(self.issued)] = table["metadata"]["location"]
            table["config"]["s3.signer.endpoint"] = f"v1/{self.prefix}/s3sign/{self.issued}"
        if self.assumes_a_role and "vended-credentials" in asked:
            self.add_keys(table)


class Gravitino(Service):
    """Takes one mechanism, and no list of them."""

    prefix = "hive"

    def grant(self, request, table):
        asked = request.headers.get(DELEGATION)
        if asked not in (None, "vended-credentials"):
            return bad_request(f"X-Iceberg-Access-Delegation: {asked} is illegal")
        return self.add_keys(table) if asked else None
