"""A TCP relay on loopback, for injecting faults into the protocols that are not HTTP."""

import contextlib
import select
import socket
import socketserver
import threading

from support.lakes.servers import HOST

#: The server never sees the request.
CUT = "cut"
#: The server carries it out, and the client never hears.
LOSE_REPLY = "lose reply"


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server.relay, self.request
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, relay.upstream)) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is server:
                    client.sendall(data)
                    continue
                relay.requests.append(data)
                fate = relay.interceptor(data)
                if fate == CUT:
                    return
                if isinstance(fate, bytes):
                    client.sendall(fate)
                    continue
                server.sendall(data)
                if fate == LOSE_REPLY:
                    server.recv(1)
                    return


class Relay:
    """Set `interceptor` to a function of what the client has just sent.

    It returns CUT, LOSE_REPLY, the bytes to answer with in the server's place, or None to pass it on.
    """

    def __init__(self, upstream_port):
        self.upstream = upstream_port
        self.interceptor = lambda _: None
        self.requests = []
        self.server = socketserver.ThreadingTCPServer((HOST, 0), Handler)
        self.server.daemon_threads = True
        self.server.relay = self
        self.port = self.server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def once(self, marker, fate):
        """For the next request that holds `marker`. `fate` may be a function that gives it."""
        pending = [fate]

        def interceptor(data):
            if marker not in data or not pending:
                return None
            due = pending.pop()
            return due() if callable(due) else due

        self.interceptor = interceptor

    def count(self, marker):
        return sum(marker in request for request in self.requests)
