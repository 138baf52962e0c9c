"""What passes between icekeel and a REST catalog: how to tell its requests apart, and replies to give."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from support.lakes.proxy import Reply

NO_KEYS = {"s3.access-key-id": None, "s3.secret-access-key": None}
COMPACT = ("compact", "--min-input-files", "2", "--yes")
EXPIRE = ("expire", "--older-than", "0s", "--yes")
TABLE = re.compile(r"/v1/namespaces/[^/]+/tables/[^/?]+")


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


def break_commits(proxy, inject_fault, times=1):
    left = iter(range(times))
    proxy.interceptor = lambda request, forward: (
        inject_fault(forward) if is_commit(request) and next(left, None) is not None else forward()
    )


def snapshots(lake, name):
    return len(lake.catalog.load_table(name).snapshots())


def listed(icekeel, **options):
    return [table["table"] for table in icekeel.json("ls", **options)["tables"]]


def assert_hidden(result, *secrets):
    assert not [secret for secret in secrets if secret in result.out + result.err]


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
