"""Ways for S3 to fail, as functions for `Proxy.interceptor`."""

import re
from dataclasses import replace

from support.lakes.proxy import Reply


def s3_error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode())


def lose_reply(_request, forward):
    forward()


def cut_reply(_request, forward):
    reply = forward()
    return replace(reply, is_cut=True) if len(reply.body) > 1 else None


def expire_token(request, _forward):
    return Reply(400) if request.method == "HEAD" else s3_error(400, "ExpiredToken")


def fail_inside_200(request, forward):
    """What a copy and the end of an upload can do."""
    can = "x-amz-copy-source" in request.headers or (
        request.method == "POST" and "uploadId" in request.target
    )
    return s3_error(200, "InternalError") if can else forward()


def refuse_keys(code, is_refused):
    """A batch delete that answers 200, with an error for some keys."""

    def interceptor(request, forward):
        if "?delete" not in request.target:
            return forward()
        keys = re.findall(rb"<Key>(.*?)</Key>", request.body)
        if not any(map(is_refused, keys)):
            return forward()
        # The body is signed, so the batch cannot be thinned. No key is deleted, and the others go unlisted.
        errors = b"".join(
            b"<Error><Key>%s</Key><Code>%s</Code></Error>" % (key, code.encode())
            for key in keys
            if is_refused(key)
        )
        return Reply(200, b"<DeleteResult>" + errors + b"</DeleteResult>")

    return interceptor


FAULTS = {
    "500": lambda *_: s3_error(500, "InternalError"),
    "throttling": lambda *_: s3_error(503, "SlowDown"),
    "cut connection": cut_reply,
    "expired token": expire_token,
    "lost reply": lose_reply,
    "error inside a 200": fail_inside_200,
}
