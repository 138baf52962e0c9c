"""An HTTP proxy on loopback that records requests, and lets a test break any of them."""

import contextlib
import http.client
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.lakes.servers import HOST

HOP_HEADERS = {"connection", "content-length", "expect", "transfer-encoding"}


@dataclass
class Request:
    method: str
    #: The path and the query, as they were sent.
    target: str
    #: Names are in lower case.
    headers: dict
    body: bytes


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    #: The connection closes halfway through the body.
    is_cut: bool = False


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def read_body(self):
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline().split(b";")[0], 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.requestline.split()[1], headers, self.read_body())
        reply = self.server.proxy.answer(request)
        self.close_connection = reply is None or reply.is_cut
        if reply is None:
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            if name.lower() not in HOP_HEADERS:
                self.send_header(name, value)
        is_head = self.command == "HEAD"
        self.send_header(
            "content-length", reply.headers.get("content-length", 0) if is_head else len(reply.body)
        )
        self.end_headers()
        if not is_head:
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.is_cut else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_PATCH = serve


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """A client that hangs up is part of the tests."""
        with contextlib.suppress(ConnectionError):
            raise


class Proxy:
    """Set `interceptor` to a function of (request, forward) that returns a Reply, or None to hang up.

    `forward()` passes the request on as it now stands, and returns the server's Reply. With no `upstream`,
    `interceptor` is the whole server. The Host header is kept, so signatures hold.
    """

    def __init__(self, upstream=None, interceptor=None):
        self.upstream = upstream and urlsplit(upstream).netloc
        self.interceptor = interceptor
        self.requests = []
        self.server = Server((HOST, 0), Handler)
        self.server.proxy = self
        self.url = f"http://{HOST}:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, request):
        self.requests.append(request)
        return (
            self.interceptor(request, lambda: self.forward(request))
            if self.interceptor
            else self.forward(request)
        )

    def forward(self, request):
        headers = {name: value for name, value in request.headers.items() if name not in HOP_HEADERS}
        with contextlib.closing(http.client.HTTPConnection(self.upstream, timeout=120)) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read(), {k.lower(): v for k, v in reply.getheaders()})
