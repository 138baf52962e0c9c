"""The REST catalog: configuration and listing."""

import itertools
import re

import pytest

from support.lakes.lake import SCHEMA
from support.lakes.proxy import Proxy, Reply
from support.lakes.rest_traffic import (
    COMPACT,
    EXPIRE,
    answer,
    edited,
    is_config,
    is_load,
    listed,
    refusal,
    snapshots,
)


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
        proxy.interceptor = lambda *_: answer({"defaults": defaults, "overrides": overrides})
        lake.configure({"warehouse": "a b/c", "header.X-Two": "user", "header.X-Three": "user"})
        assert icekeel.run("scan", name, "--count").out.strip() == "10"
    assert [request.target for request in proxy.requests] == ["/v1/config?warehouse=a%20b%2Fc"]
    # With no list of endpoints, only the basic ones may be assumed.
    assert {request.method for request in moved.requests} == {"GET"}
    sent = moved.requests[0].headers
    assert (sent["x-one"], sent["x-two"], sent["x-three"]) == ("default", "user", "override")


@pytest.mark.asan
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

    proxy.interceptor = flat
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
@pytest.mark.asan
def test_a_reply_that_makes_no_sense_is_an_error(proxy, icekeel, body, words):
    proxy.interceptor = lambda request, forward: forward() if is_config(request) else Reply(200, body)
    assert words in icekeel.run("ls", status=1).err


@pytest.mark.asan
def test_reads_are_repeated_through_faults(lake, proxy, icekeel):
    name = lake.trickle(commits=1)
    faults = itertools.cycle([refusal(503), "pass", None, "pass", refusal(429), "pass"])
    proxy.interceptor = lambda _, forward: forward() if (fault := next(faults)) == "pass" else fault
    assert icekeel.run("scan", name, "--count").out.strip() == "10"


def test_a_denied_table_or_namespace_is_named_and_stops_nothing_else(lake, proxy, icekeel):
    name, closed = lake.trickle(commits=2), lake.trickle("closed", commits=0)
    lake.catalog.create_namespace("vault")
    proxy.interceptor = lambda request, forward: (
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
    proxy.interceptor = lambda request, forward: edited(forward(), config) if is_load(request) else forward()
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
