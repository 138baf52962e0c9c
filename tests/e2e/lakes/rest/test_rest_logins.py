"""The REST catalog: who is asking."""

import base64
import itertools
import re
import ssl
import time
from urllib.parse import quote

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.lakes.proxy import Proxy
from support.lakes.rest_traffic import (
    COMPACT,
    Gate,
    answer,
    assert_hidden,
    edited,
    is_commit,
    is_config,
    is_load,
    listed,
    refusal,
    snapshots,
)
from support.lakes.tls import make_certificate


def test_a_bearer_token_is_sent_and_never_shown(lake, proxy, icekeel):
    name = lake.trickle(commits=0)
    proxy.interceptor = gate = Gate()
    gate.left["right-token-5521"] = 100
    lake.configure({"token": "right-token-5521"})
    assert listed(icekeel) == [name]
    for given in ({"token": "wrong-token-8830"}, {"header.Authorization": "Bearer wrong-token-8830"}):
        lake.configure(given)
        done = icekeel.run("ls", "--verbose", status=1)
        assert "does not accept the credentials" in done.err
        assert_hidden(done, "wrong-token-8830")


@pytest.mark.asan
@pytest.mark.tsan
def test_an_oauth_token_that_expires_at_any_request_is_renewed(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    proxy.interceptor = gate = Gate(uses=3)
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

    proxy.interceptor = slow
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
    proxy.interceptor = lambda request, _: answer(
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

    def interceptor(request, forward):
        if is_commit(request):
            seen.append(request.headers["authorization"])
            return refusal(419) if len(seen) == 1 else forward()
        return edited(forward(), {"config": {"token": next(tokens)}}) if is_load(request) else forward()

    proxy.interceptor = interceptor
    assert_hidden(icekeel.run(*COMPACT, name, "--verbose"), "table-token")
    assert len(set(seen)) == 2
    assert all(header.startswith("Bearer table-token-") for header in seen)


@pytest.mark.asan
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

    proxy.interceptor = verify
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


@pytest.mark.asan
def test_a_private_ca_and_a_client_certificate(lake, icekeel, tmp_path):
    name = lake.trickle(commits=0)
    cert, key = make_certificate(tmp_path)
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
        proxy.interceptor = lambda *_: answer({"overrides": {"uri": lake.properties["uri"]}})
        assert "without TLS" in icekeel.run("ls", status=1).err
