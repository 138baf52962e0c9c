"""The REST catalog, against Iceberg's own server. A proxy before it plays what that server lacks."""

import base64
import itertools
import json
import re
import ssl
import subprocess
import time
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from pyiceberg.types import StringType

from support.lab import Lab, column, create
from support.lakes.lake import SCHEMA
from support.lakes.minio import ACCESS_KEY, SECRET_KEY
from support.lakes.proxy import Proxy, Reply

NO_KEYS = {"s3.access-key-id": None, "s3.secret-access-key": None}
COMPACT = ("compact", "--min-input-files", "2", "--yes")
EXPIRE = ("expire", "--older-than", "0s", "--yes")
TABLE = re.compile(r"/v1/namespaces/[^/]+/tables/[^/?]+")


@pytest.fixture
def lake(open_lake):
    return open_lake("rest")


@pytest.fixture
def proxy(lake):
    """Between icekeel and the catalog. PyIceberg goes straight there."""
    with Proxy(lake.properties["uri"]) as server:
        lake.properties = lake.properties | {"uri": server.url}
        lake.configure()
        yield server


def answer(body, status=200, headers=None):
    return Reply(status, json.dumps(body).encode(), headers or {})


def refusal(status, message="no", kind="RESTException", headers=None):
    return answer({"error": {"message": message, "type": kind, "code": status}}, status, headers)


def edited(reply, changes):
    return answer(json.loads(reply.body) | changes) if reply.status == 200 else reply


def is_config(request):
    return urlsplit(request.target).path.endswith("/v1/config")


def is_load(request):
    return request.method == "GET" and TABLE.fullmatch(request.target)


def is_commit(request):
    return request.method == "POST" and TABLE.fullmatch(request.target)


def commits(proxy):
    return [json.loads(request.body) for request in proxy.requests if is_commit(request)]


def spoil_commits(proxy, spoil, times=1):
    left = iter(range(times))
    proxy.meddle = lambda request, forward: (
        spoil(forward) if is_commit(request) and next(left, None) is not None else forward()
    )


def snapshots(lake, name):
    return len(lake.catalog.load_table(name).snapshots())


def listed(icekeel, **options):
    return [table["table"] for table in icekeel.json("ls", **options)["tables"]]


def assert_hidden(result, *secrets):
    assert not [secret for secret in secrets if secret in result.out + result.err]


# Configuration and listing


def test_overrides_beat_the_user_who_beats_defaults_and_the_prefix_is_kept_as_it_is(lake, proxy, icekeel):
    name = lake.trickle(commits=1)
    prefix = "catalogs/arn%3Aaws%2Fx"

    def behind_prefix(request, forward):
        assert request.target.startswith(f"/v1/{prefix}/")
        request.target = request.target.replace(f"/{prefix}", "")
        return forward()

    with Proxy("http://" + proxy.upstream, behind_prefix) as moved:
        defaults = {"header.x-one": "default", "header.x-two": "default", "s3.endpoint": "http://127.0.0.1:9"}
        overrides = {"uri": moved.url + "/", "prefix": prefix, "header.x-three": "override"}
        proxy.meddle = lambda *_: answer({"defaults": defaults, "overrides": overrides})
        lake.configure({"warehouse": "a b/c", "header.X-Two": "user", "header.X-Three": "user"})
        assert icekeel.run("scan", name, "--count").out.strip() == "10"
    assert [request.target for request in proxy.requests] == ["/v1/config?warehouse=a%20b%2Fc"]
    # With no list of endpoints, only the basic ones may be assumed.
    assert {request.method for request in moved.requests} == {"GET"}
    sent = moved.requests[0].headers
    assert (sent["x-one"], sent["x-two"], sent["x-three"]) == ("default", "user", "override")


def test_nested_namespaces_are_walked_page_by_page(lake, proxy, icekeel):
    names = [f"{lake.space}.t{n}" for n in range(5)] + [f"{lake.space}.a é.b.t"]
    for space in (f"{lake.space}.a é", f"{lake.space}.a é.b", f"{lake.space}.empty"):
        lake.catalog.create_namespace(space)
    for name in names[:5]:
        lake.catalog.create_table(name, SCHEMA)
    icekeel.run("create", names[5], "--schema", "id bigint")
    lake.configure({"rest-page-size": "2"})
    listing = icekeel.json("ls")
    assert sorted(table["table"] for table in listing["tables"]) == sorted(names)
    assert f"{lake.space}.empty" in listing["namespaces"]
    assert any("/tables?pageSize=2&pageToken=4" in request.target for request in proxy.requests)
    assert icekeel.doctor(names[5])["table"] == names[5]


@pytest.mark.parametrize("way", ["refuses", "ignores"])
def test_a_server_without_nested_namespaces_is_listed_once(lake, proxy, icekeel, way):
    name = lake.trickle(commits=0)

    def flat(request, forward):
        if "parent=" in request.target and way == "refuses":
            return refusal(400)
        request.target = request.target.partition("?parent=")[0]
        return forward()

    proxy.meddle = flat
    assert listed(icekeel) == [name]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"namespaces": [], "next-page-token": "again"}', "same page"),
        (b"<html>Sign in</html>", "not a JSON object"),
        (b'{"namespaces": [7]}', "no valid 'namespaces'"),
        (b'{"x":' + b"[" * 200_000 + b"]" * 200_000 + b"}", "not a JSON object"),
    ],
    ids=["endless", "html", "mistyped", "deep"],
)
def test_a_reply_that_makes_no_sense_is_an_error(proxy, icekeel, body, words):
    proxy.meddle = lambda request, forward: forward() if is_config(request) else Reply(200, body)
    assert words in icekeel.run("ls", status=1).err


def test_reads_are_repeated_through_faults(lake, proxy, icekeel):
    name = lake.trickle(commits=1)
    faults = itertools.cycle([refusal(503), "pass", None, "pass", refusal(429), "pass"])
    proxy.meddle = lambda _, forward: forward() if (fault := next(faults)) == "pass" else fault
    assert icekeel.run("scan", name, "--count").out.strip() == "10"


def test_a_denied_table_or_namespace_is_named_and_stops_nothing_else(lake, proxy, icekeel):
    name, closed = lake.trickle(commits=2), lake.trickle("closed", commits=0)
    lake.catalog.create_namespace("vault")
    proxy.meddle = lambda request, forward: (
        refusal(403, "needs TABLE_READ") if re.search("closed|vault", request.target) else forward()
    )
    done = icekeel.run("doctor", "--json", status=1)
    assert [table["table"] for table in done.json["tables"]] == [name]
    errors = {error["table"]: error["message"] for error in done.json["errors"]}
    assert f"refuses to load {closed}" in errors[closed]
    assert "needs TABLE_READ" in errors[closed]
    assert "refuses to list the tables of vault" in done.out + done.err
    icekeel.run(*COMPACT, name)
    icekeel.run(*EXPIRE, name)
    assert snapshots(lake, name) == 1


def test_server_side_planning_is_refused(lake, proxy, icekeel):
    name = lake.trickle(commits=1)
    config = {"config": {"scan-planning-mode": "server"}}
    proxy.meddle = lambda request, forward: edited(forward(), config) if is_load(request) else forward()
    assert "scan-planning-mode" in icekeel.run("scan", name, status=1).err


@pytest.mark.parametrize(
    "warehouse", ["arn:aws:s3tables:us-east-1:111122223333:bucket/b", "111122223333:s3tablescatalog/b"]
)
def test_s3_tables_is_left_to_maintain_itself(lake, icekeel, warehouse):
    name = lake.trickle()
    assert "compact" in icekeel.steps(name)
    lake.configure({"warehouse": warehouse})
    assert "S3 Tables" in icekeel.run("doctor", name).out
    assert "compact" not in icekeel.steps(name)
    assert "only with its files" in icekeel.run("drop", name, "--yes", status=1).err


# Who is asking


class Gate:
    """An OAuth2 server, and a catalog that wants its tokens."""

    def __init__(self, uses=10_000, lifetime=3600):
        self.uses, self.lifetime = uses, lifetime
        self.left = {}
        self.asked = []
        self.refused = 0

    def __call__(self, request, forward):
        if request.target.endswith(("/oauth/tokens", "/login")):
            self.asked.append((dict(parse_qsl(request.body.decode())), request.headers.get("authorization")))
            token = f"issued-token-{len(self.asked):04}"
            self.left[token] = self.uses
            return answer({"access_token": token, "token_type": "bearer", "expires_in": self.lifetime})
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.left.get(token, 0) == 0:
            self.refused += 1
            return refusal(401, f"{token} has expired", "NotAuthorizedException")
        self.left[token] -= 1
        return forward()


def test_a_bearer_token_is_sent_and_never_shown(lake, proxy, icekeel):
    name = lake.trickle(commits=0)
    proxy.meddle = gate = Gate()
    gate.left["right-token-5521"] = 100
    lake.configure({"token": "right-token-5521"})
    assert listed(icekeel) == [name]
    for given in ({"token": "wrong-token-8830"}, {"header.Authorization": "Bearer wrong-token-8830"}):
        lake.configure(given)
        done = icekeel.run("ls", "--verbose", status=1)
        assert "does not accept the credentials" in done.err
        assert_hidden(done, "wrong-token-8830")


def test_an_oauth_token_that_expires_at_any_request_is_renewed(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    proxy.meddle = gate = Gate(uses=3)
    lake.configure({"credential": "me:s3cret/+:&value", "scope": "lake all", "audience": "them"})
    done = icekeel.run(*COMPACT, name, "--verbose")
    form = {"client_id": "me", "client_secret": "s3cret/+:&value", "scope": "lake all", "audience": "them"}
    assert gate.asked[0] == (form | {"grant_type": "client_credentials"}, None)
    assert len(gate.asked) > 1
    assert_hidden(done, "s3cret", "issued-token")
    assert (snapshots(lake, name), lake.rows(name)) == (3, rows)


def test_the_auth_block_renews_a_token_before_it_expires(lake, proxy, icekeel):
    gate = Gate(lifetime=1)

    def slow(request, forward):
        reply = gate(request, forward)
        time.sleep(1.1 if is_config(request) else 0)
        return reply

    proxy.meddle = slow
    oauth2 = {"client_id": "me", "client_secret": "block-secret", "token_url": f"{proxy.url}/login"}
    lake.configure({"auth": {"type": "oauth2", "oauth2": oauth2}})
    icekeel.run("ls")
    basic = "Basic " + base64.b64encode(b"me:block-secret").decode()
    assert gate.asked[:2] == [({"grant_type": "client_credentials"}, basic)] * 2
    assert gate.refused == 0


def test_basic_authentication_and_a_refused_client(lake, proxy, icekeel):
    lake.configure({"auth": {"type": "basic", "basic": {"username": "me", "password": "pass-word-1"}}})
    icekeel.run("ls")
    assert proxy.requests[-1].headers["authorization"] == "Basic bWU6cGFzcy13b3JkLTE="
    proxy.meddle = lambda request, _: answer(
        {"error": "invalid_client", "error_description": request.body.decode()}, 401
    )
    lake.configure({"credential": "me:a secret/1234"})
    done = icekeel.run("ls", "--verbose", status=1)
    assert "invalid_client" in done.err
    assert_hidden(done, "1234&")


def test_a_table_s_own_token_is_used_for_its_commit_and_renewed(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    tokens = (f"table-token-{n}" for n in itertools.count())
    seen = []

    def meddle(request, forward):
        if is_commit(request):
            seen.append(request.headers["authorization"])
            return refusal(419) if len(seen) == 1 else forward()
        return edited(forward(), {"config": {"token": next(tokens)}}) if is_load(request) else forward()

    proxy.meddle = meddle
    assert_hidden(icekeel.run(*COMPACT, name, "--verbose"), "table-token")
    assert len(set(seen)) == 2
    assert all(header.startswith("Bearer table-token-") for header in seen)


def test_sigv4_is_as_botocore_would_sign(lake, proxy, icekeel):
    prefix = quote("arn:aws:glue:bucket/b", safe="")
    keys = Credentials("AKIDEXAMPLE", "sigv4-secret-key", "sigv4-session-token")

    def verify(request, forward):
        scope, names, signature = re.fullmatch(
            r"AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)",
            request.headers["authorization"],
        ).groups()
        headers = {name: request.headers[name] for name in names.split(";")}
        same = AWSRequest(request.method, proxy.url + request.target, headers, request.body)
        same.context["timestamp"] = headers["x-amz-date"]
        signer = SigV4Auth(keys, "glue", "eu-west-1")
        expected = signer.signature(signer.string_to_sign(same, signer.canonical_request(same)), same)
        if (scope, signature, headers["x-amz-security-token"]) != (signer.scope(same), expected, keys.token):
            return answer(
                {"message": "bad signature"}, 403, {"x-amzn-errortype": "InvalidSignatureException"}
            )
        request.target = request.target.replace(f"/{prefix}", "")
        return forward()

    proxy.meddle = verify
    signing = {"rest.sigv4-enabled": "true", "rest.signing-name": "glue", "rest.signing-region": "eu-west-1"}
    signing |= {"client.access-key-id": keys.access_key, "client.session-token": keys.token}
    signing |= {"prefix": prefix, "warehouse": "1:a/b c", "rest-page-size": "1", "token": "also-a-token"}
    lake.configure(signing | {"client.secret-access-key": keys.secret_key})
    name = f"{lake.space}.é x.t"
    assert_hidden(icekeel.run("create", name, "--schema", "id int", "--verbose"), keys.secret_key, keys.token)
    assert listed(icekeel) == [name]
    icekeel.run("alter", name, "--property", "a=b")
    icekeel.run("drop", name, "--yes")
    assert proxy.requests[-1].headers["original-authorization"] == "Bearer also-a-token"
    lake.configure(signing | {"client.secret-access-key": "another-secret"})
    assert "InvalidSignatureException" in icekeel.run("ls", status=1).err


def test_a_private_authority_and_a_client_certificate(lake, icekeel, tmp_path):
    name = lake.trickle(commits=0)
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=tests", "-out", cert]
    subprocess.run(
        [*make, "-keyout", key, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    proxy = Proxy(lake.properties["uri"])
    proxy.server.socket = tls.wrap_socket(proxy.server.socket, server_side=True)
    uri = proxy.url.replace("http:", "https:")
    client = {"cert": str(cert), "key": str(key)}
    with proxy:
        for partial in ({"client": client}, {"cabundle": str(cert)}):
            lake.configure({"uri": uri, "ssl": partial})
            assert "no reply" in icekeel.run("ls", status=1, env={"AWS_MAX_ATTEMPTS": "1"}).err
        lake.configure({"uri": uri, "ssl": {"cabundle": str(cert), "client": client}})
        assert listed(icekeel) == [name]
        proxy.meddle = lambda *_: answer({"overrides": {"uri": lake.properties["uri"]}})
        assert "without TLS" in icekeel.run("ls", status=1).err


# Reaching the files


class Lender:
    """Lends MinIO's own temporary keys, each good for one table's folder only."""

    def __init__(self, minio, form="storage-credentials", lifetime_ms=3_600_000):
        self.minio, self.form, self.lifetime_ms = minio, form, lifetime_ms
        self.lent = []
        self.refreshed = 0

    def lend(self, location):
        bucket, _, folder = location.removeprefix("s3://").partition("/")
        resources = [f"arn:aws:s3:::{bucket}/{folder}/*", f"arn:aws:s3:::{bucket}"]
        policy = {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": resources}],
        }
        keys = self.minio.client("sts").assume_role(
            RoleArn="arn:aws:iam::111122223333:role/any", RoleSessionName="lent", Policy=json.dumps(policy)
        )["Credentials"]
        self.lent.append(keys)
        return {
            "s3.access-key-id": keys["AccessKeyId"],
            "s3.secret-access-key": keys["SecretAccessKey"],
            "s3.session-token": keys["SessionToken"],
            "s3.session-token-expires-at-ms": str(int(time.time() * 1000) + self.lifetime_ms),
        }

    def __call__(self, request, forward):
        if is_config(request) and self.form == "storage-credentials":
            reply = forward()
            endpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
            return edited(reply, {"endpoints": [*json.loads(reply.body)["endpoints"], endpoint]})
        self.refreshed += request.target.endswith("/credentials")
        request.target = request.target.removesuffix("/credentials")
        reply = forward()
        if reply.status != 200 or not (
            is_load(request) or request.method + request.target[-7:] == "POST/tables"
        ):
            return reply
        assert request.headers["x-iceberg-access-delegation"] == "vended-credentials"
        location = json.loads(reply.body)["metadata"]["location"]
        if self.form == "config":
            return edited(reply, {"config": self.lend(location)})
        useless = {"s3.access-key-id": "useless", "s3.secret-access-key": "useless"}
        lent = [{"prefix": "s3://", "config": useless}, {"prefix": location, "config": self.lend(location)}]
        return edited(reply, {"config": useless, "storage-credentials": lent})


@pytest.mark.parametrize("form", ["storage-credentials", "config"])
def test_lent_credentials_are_enough_for_every_repair(lake, proxy, icekeel, minio, form):
    name = lake.trickle(commits=2)
    lake.trickle("neighbour", commits=0)
    rows = lake.rows(name)
    lake.configure(NO_KEYS)
    icekeel.run("doctor", name, status=1)
    proxy.meddle = lender = Lender(minio, form)
    for command in (COMPACT, EXPIRE, ("quarantine", "purge", "--yes"), ("check", "--deep")):
        done = icekeel.run(*command, name, "--verbose")
        assert_hidden(
            done, *(keys[part] for keys in lender.lent for part in ("SecretAccessKey", "SessionToken"))
        )
    assert (snapshots(lake, name), lake.rows(name)) == (1, rows)


def test_a_new_table_is_filled_with_lent_credentials(lake, proxy, icekeel, minio):
    lake.configure(NO_KEYS)
    proxy.meddle = Lender(minio)
    name = f"{lake.space}.made"
    columns = [column("id", "bigint", "rand_int", max=99)]
    icekeel.run("lab", Lab(icekeel, ".").spec(create(columns, name, commits=2, rows_per_commit=5)))
    assert len(lake.rows(name)) == 10


@pytest.mark.parametrize("form", ["storage-credentials", "config"])
@pytest.mark.parametrize("cause", ["refused", "old"])
def test_lent_credentials_are_renewed(lake, proxy, icekeel, minio, form, cause):
    name = lake.trickle(commits=1)
    proxy.meddle = lender = Lender(minio, form, 1000 if cause == "old" else 3_600_000)
    stale = []

    def store(request, forward):
        key = re.search("Credential=([^/]+)", request.headers["authorization"])[1]
        if not stale:
            stale.append(key)
            time.sleep(1.1 if cause == "old" else 0)
        elif key in stale:
            assert cause == "refused"
            return Reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
        return forward()

    with Proxy(minio.url, store) as s3:
        lake.configure(NO_KEYS | {"s3.endpoint": s3.url})
        assert len(icekeel.run("scan", name, "--format", "jsonl").out.splitlines()) == 10
    assert lender.lent[-1]["AccessKeyId"] not in stale
    assert (lender.refreshed > 0) == (form == "storage-credentials")


@pytest.mark.parametrize(
    ("grant", "path"),
    [
        (
            {"remote-signing-config": {"properties": {"a": "b"}, "headers": {"X-Signer": ["1"]}}},
            "/tables/t/sign",
        ),
        ({"config": {"s3.signer": "S3V4RestSigner"}}, "/v1/aws/s3/sign"),
        (
            {"config": {"s3.remote-signing-enabled": "true", "signer.endpoint": "/elsewhere/sign"}},
            "/elsewhere/sign",
        ),
    ],
    ids=["spec", "pyiceberg", "java"],
)
def test_the_catalog_signs_each_request_to_s3(lake, proxy, icekeel, grant, path):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    asked = []

    def signer(request, forward):
        if is_config(request):
            return answer({"defaults": {}, "overrides": {}})
        if is_load(request):
            return edited(forward(), {"config": {"s3.remote-signing-enabled": "true"}} | grant)
        if not request.target.endswith(path):
            return forward()
        asked.append(wanted := json.loads(request.body))
        if "remote-signing-config" in grant:
            assert (wanted["properties"], request.headers["x-signer"]) == ({"a": "b"}, "1")
        signed = AWSRequest(wanted["method"], wanted["uri"], {k: v[0] for k, v in wanted["headers"].items()})
        auth = S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", wanted["region"])
        auth._should_sha256_sign_payload = lambda _: False
        auth.add_auth(signed)
        return answer({"uri": signed.url, "headers": {k: [v] for k, v in signed.headers.items()}})

    proxy.meddle = signer
    lake.configure(NO_KEYS)
    icekeel.run(*COMPACT, name)
    icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), lake.rows(name)) == (1, rows)
    with_body = [wanted for wanted in asked if "body" in wanted]
    assert with_body
    assert all("<Delete" in wanted["body"] for wanted in with_body)
    proxy.meddle = lambda request, forward: (
        refusal(403) if path in request.target else signer(request, forward)
    )
    assert "refuses to sign a GET" in icekeel.run("scan", name, status=1).err


# Commits


def applied_then(reply):
    return lambda forward: (forward(), reply)[1]


@pytest.mark.parametrize("command", [COMPACT, EXPIRE], ids=["compact", "expire"])
def test_a_commit_that_lands_though_its_reply_says_otherwise_is_found(lake, proxy, icekeel, command):
    replies = [None, refusal(500), refusal(503, headers={"retry-after": "0"}), refusal(409), refusal(400)]
    replies += [Reply(200, b"{}"), Reply(200, b'{"metadata": {}}', is_cut=True)]
    name = lake.trickle(commits=1)
    for number, reply in enumerate(replies):
        lake.append(name, [100 + 2 * number, 101 + 2 * number])
        before, rows = snapshots(lake, name), lake.rows(name)
        proxy.requests.clear()
        spoil_commits(proxy, applied_then(reply))
        icekeel.run(*command, name)
        assert len(commits(proxy)) == 1
        assert (snapshots(lake, name), lake.rows(name)) == (before + 1 if command == COMPACT else 1, rows)
    icekeel.run("check", name, "--deep")


@pytest.mark.parametrize("command", [COMPACT, EXPIRE], ids=["compact", "expire"])
@pytest.mark.parametrize(
    "reply", [None, refusal(500), refusal(504), refusal(408)], ids=["cut", "500", "504", "408"]
)
def test_a_commit_in_doubt_deletes_nothing_and_may_land_later(lake, proxy, icekeel, minio, command, reply):
    name = lake.trickle(commits=2)
    rows, folder = lake.rows(name), lake.catalog.load_table(name).location()
    stored = minio.objects(folder)
    held = []
    spoil_commits(proxy, lambda forward: (held.append(forward), reply)[1])
    icekeel.run(*command, name, status=4)
    assert len(commits(proxy)) == 1
    assert stored.items() <= minio.objects(folder).items()
    assert held[0]().status == 200
    assert (snapshots(lake, name), lake.rows(name)) == (3 if command == COMPACT else 1, rows)
    icekeel.run("check", name, "--deep")


def test_a_throttled_commit_is_made_anew(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    spoil_commits(proxy, lambda _: refusal(429), times=2)
    icekeel.run(*COMPACT, name)
    assert len({json.dumps(commit) for commit in commits(proxy)}) == 3
    assert (snapshots(lake, name), lake.rows(name)) == (3, rows)


def test_a_commit_whose_token_has_expired_is_made_anew(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    gate = Gate()

    def meddle(request, forward):
        if is_commit(request) and len(gate.asked) == 1:
            gate.left.clear()
        return gate(request, forward)

    proxy.meddle = meddle
    lake.configure({"credential": "me:client-secret"})
    icekeel.run(*COMPACT, name)
    assert (len(gate.asked), snapshots(lake, name)) == (2, 3)


@pytest.mark.parametrize(
    ("status", "words"), [(403, "refuses to commit to"), (401, "credentials"), (429, "429")]
)
def test_a_refused_commit_leaves_nothing_behind(lake, proxy, icekeel, minio, status, words):
    name = lake.trickle(commits=2)
    folder = lake.catalog.load_table(name).location()
    stored = minio.objects(folder)
    spoil_commits(proxy, lambda _: refusal(status), times=1000)
    done = icekeel.run(*COMPACT, name, status=1, env={"AWS_MAX_ATTEMPTS": "2"})
    assert words in done.out + done.err
    assert minio.objects(folder) == stored


def test_an_append_during_a_commit_is_kept(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    spoil_commits(proxy, lambda forward: (lake.append(name, [100]), forward())[1])
    icekeel.run(*COMPACT, name)
    assert (len(commits(proxy)), snapshots(lake, name), len(lake.rows(name))) == (2, 4, 21)


def test_a_commit_does_not_land_on_another_table_of_the_same_name(lake, proxy, icekeel):
    name = lake.trickle(commits=1)

    def replace(forward):
        lake.catalog.drop_table(name)
        lake.catalog.create_table(name, SCHEMA)
        return forward()

    spoil_commits(proxy, replace)
    icekeel.run("alter", name, "--property", "a=b", status=5)
    assert "a" not in lake.catalog.load_table(name).properties


def test_a_column_added_meanwhile_keeps_its_id(lake, proxy, icekeel):
    name = lake.trickle(commits=0)

    def add_column(forward):
        with lake.catalog.load_table(name).update_schema() as schema:
            schema.add_column("theirs", StringType())
        return forward()

    spoil_commits(proxy, add_column)
    icekeel.run("alter", name, "--add-column", "ours int", status=5)
    icekeel.run("alter", name, "--add-column", "ours int")
    fields = lake.catalog.load_table(name).schema().fields
    assert [(field.field_id, field.name) for field in fields[3:]] == [(4, "theirs"), (5, "ours")]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_kind_of_update_is_understood(lake, proxy, icekeel, version):
    name = "new.nested.t"
    definition = ["--schema", "id bigint, tags map<string, array<int>>, ts timestamp", "--sort-by", "id desc"]
    icekeel.run("create", name, *definition, "--partition-by", "days(ts)", "--format-version", version)
    icekeel.run("alter", name, "--unsorted", "--property", "a=1", "--property", "b=2")
    assert lake.catalog.load_table(name).sort_order().is_unsorted
    changes = ["--add-column", "n int", "--add-partition-field", "bucket(4, n)", "--sort-by", "n"]
    icekeel.run("alter", name, *changes, "--unset-property", "a")
    table = lake.catalog.load_table(name)
    assert (table.format_version, table.properties.get("a"), table.properties["b"]) == (version, None, "2")
    new_id = table.schema().find_field("n").field_id
    assert [table.spec().fields[-1].source_id, table.sort_order().fields[0].source_id] == [new_id] * 2

    name = lake.trickle(commits=2)
    icekeel.run("ref", "create", name, "b", "--branch", "--min-snapshots-to-keep", "3")
    assert lake.catalog.load_table(name).refs()["b"].min_snapshots_to_keep == 3
    absent = {"type": "assert-ref-snapshot-id", "ref": "b", "snapshot-id": None}
    assert absent in commits(proxy)[-1]["requirements"]
    icekeel.run("ref", "drop", name, "b", "--yes")
    assert list(lake.catalog.load_table(name).refs()) == ["main"]


def tag_oldest(lake, name):
    table = lake.catalog.load_table(name)
    oldest = min(table.snapshots(), key=lambda snapshot: snapshot.sequence_number).snapshot_id
    table.manage_snapshots().create_tag(oldest, "late").commit()
    return oldest


def tagged_rows(lake, name):
    table = lake.catalog.load_table(name)
    return table.scan(snapshot_id=table.refs()["late"].snapshot_id).to_arrow().num_rows


def test_a_tag_made_while_an_expiry_is_worked_out_is_kept(lake, icekeel, minio):
    name = lake.trickle(commits=3)
    once = iter([True])

    def store(request, forward):
        if request.method == "PUT" and next(once, False):
            tag_oldest(lake, name)
        return forward()

    with Proxy(minio.url, store) as s3:
        lake.configure({"s3.endpoint": s3.url})
        icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), tagged_rows(lake, name)) == (2, 10)


def test_a_tag_that_is_moved_as_the_expiry_commits_is_kept(lake, proxy, icekeel):
    name = lake.trickle(commits=3)
    icekeel.run("ref", "create", name, "late", "--tag")
    spoil_commits(proxy, lambda forward: (tag_oldest(lake, name), forward())[1])
    icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), tagged_rows(lake, name)) == (2, 10)


def test_a_new_tag_that_the_server_drops_is_reported_and_can_be_restored(lake, proxy, icekeel):
    name = lake.trickle(commits=3)
    spoil_commits(proxy, lambda forward: (tag_oldest(lake, name), forward())[1])
    warning = " ".join(icekeel.run(*EXPIRE, name).err.split())
    assert "the tag 'late'" in warning
    icekeel.run(*re.search("`icekeel (.*?)`", warning)[1].split(), "--yes")
    assert tagged_rows(lake, name) == 10


def test_a_lost_reply_to_a_change_of_name_is_not_sent_again(lake, proxy, icekeel):
    name = lake.trickle(commits=0)
    proxy.meddle = lambda request, forward: (forward(), None)[1] if request.method == "POST" else forward()
    assert "not known whether" in icekeel.run("rename", name, name + "2", status=1).err
    assert [request.method for request in proxy.requests].count("POST") == 1
    assert listed(icekeel) == [name + "2"]


def test_a_dry_run_and_a_remap_change_nothing(lake, proxy, icekeel, minio):
    name = lake.trickle(commits=2)
    table = lake.catalog.load_table(name)
    stored = minio.objects(table.location())
    copy = f"s3://{minio.new_bucket()}/copy"
    for location in stored:
        bucket, key = location.replace(table.location(), copy).split("/", 3)[2:]
        minio.s3.copy_object(Bucket=bucket, Key=key, CopySource=location.removeprefix("s3://"))
    remap = ("--remap", f"{table.location()}={copy}")
    assert icekeel.run("scan", name, "--count", *remap).out.strip() == "20"
    for command in (
        (*COMPACT, name),
        (*EXPIRE, name),
        ("alter", name, "--property", "a=b"),
        ("create", "other.t", "--schema", "id int"),
        ("register", "other.t", table.metadata_location),
        ("rename", name, "other.t"),
        ("drop", name, "--yes"),
    ):
        icekeel.run(*command, "--dry-run")
        refused = icekeel.run(*command, *remap, status=None)
        assert refused.status in (1, 2)
        assert "keeps the original tables" in " ".join((refused.out + refused.err).split())
    assert {request.method for request in proxy.requests} <= {"GET", "HEAD"}
    assert minio.objects(table.location()) == stored


@pytest.mark.parametrize(("failed_loads", "status"), [(1, 0), (100, 4)])
def test_a_commit_that_conflicts_with_itself_and_cannot_be_looked_for_keeps_its_files(
    lake, proxy, icekeel, failed_loads, status
):
    name = lake.trickle(commits=2)
    rows, failures = lake.rows(name), []

    def sent_twice(request, forward):
        if is_commit(request):
            forward()
            failures.extend([refusal(503)] * failed_loads)
        return failures.pop() if is_load(request) and failures else forward()

    proxy.meddle = sent_twice
    done = icekeel.run(*COMPACT, name, env={"AWS_MAX_ATTEMPTS": "1"}, status=None)
    assert lake.rows(name) == rows
    assert (done.status, snapshots(lake, name)) == (status, 3)
