"""A proxy for a REST catalog that holds a commit back, as if the work before it had taken longer."""

import contextlib
from concurrent.futures import Future

from support.lakes.proxy import Proxy


class Gate(Proxy):
    def __init__(self, upstream):
        super().__init__(upstream, self._pass)
        self._waiting = []

    @contextlib.contextmanager
    def holding(self, meanwhile):
        """The first commit that is sent within the block waits for `meanwhile()`. Its retries do not.

        Gives a future, which is done if a commit came. The block raises what `meanwhile` raised.
        """
        held = Future()
        self._waiting.append((meanwhile, held))
        try:
            yield held
        finally:
            self._waiting.clear()
            self.requests.clear()
            if held.done():
                held.result()

    def _pass(self, request, forward):
        if self._waiting and request.method == "POST" and b'"add-snapshot"' in request.body:
            meanwhile, held = self._waiting.pop()
            try:
                held.set_result(meanwhile())
            except Exception as error:
                held.set_exception(error)
        return forward()
