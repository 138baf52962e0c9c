"""Drives headless Chromium through the DevTools protocol, over a pipe: no driver, and no port."""

import base64
import fcntl
import itertools
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE_SECONDS = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowLeft": 37, "ArrowRight": 39}
# All but the first few keep Chromium itself off the network.
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    """The program that ICEKEEL_CHROMIUM names, or else one on the PATH, or None."""
    if named := os.environ.get("ICEKEEL_CHROMIUM"):
        return named
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Browser:
    """A context manager. `events` gathers all that the browser says unasked."""

    def __init__(self, program):
        self.events = []
        self._ids = itertools.count(1)
        self._unread = b""
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        its_input, commands = os.pipe()
        self._replies, its_output = os.pipe()
        self._commands = os.fdopen(commands, "wb")

        def attach_pipes():
            # Chromium wants them at 3 and 4, where either may already be.
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            for number, copy in enumerate(copies, 3):
                os.dup2(copy, number)

        # Chromium refuses to start as root with its sandbox on.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._log = Path(self._profile.name) / "stderr.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [program, *FLAGS, *sandbox, f"--user-data-dir={self._profile.name}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                close_fds=False,
                preexec_fn=attach_pipes,
            )
        os.close(its_input)
        os.close(its_output)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._commands.close()  # Chromium exits when its pipe closes.
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        os.close(self._replies)
        self._profile.cleanup()

    def call(self, method, session=None, **params):
        command = {"id": next(self._ids), "method": method, "params": params}
        self._commands.write(
            json.dumps(command | ({"sessionId": session} if session else {})).encode() + b"\0"
        )
        self._commands.flush()
        while (message := self._receive()).get("id") != command["id"]:
            self.events.append(message)
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], PATIENCE_SECONDS)[0], "Chromium does not answer"
            chunk = os.read(self._replies, 1 << 20)
            assert chunk, f"Chromium has exited:\n{self._log.read_text()}"
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)


class Page:
    """A tab that shows a local file, or a loopback server's page. Elements are named by CSS selector."""

    def __init__(self, browser, path, fragment="", *, width=1280, height=900, scale=1, dark=False):
        self._browser = browser
        self.url = path if str(path).startswith("http://127.0.0.1:") else Path(path).resolve().as_uri()
        self._target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = browser.call("Target.attachToTarget", targetId=self._target, flatten=True)[
            "sessionId"
        ]
        browser.call(
            "Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"]
        )
        for domain in ["Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.call("Page.navigate", url=self.url + fragment)
        self.wait_for("location.protocol !== 'about:' && document.readyState === 'complete'")

    def close(self):
        self._browser.call("Target.closeTarget", targetId=self._target)

    def call(self, method, **params):
        return self._browser.call(method, self._session, **params)

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, f"{expression}: {reply['result'].get('description')}"
        return reply["result"].get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.02)

    def settle(self):
        """Waits until what the last action set off, such as a scroll, has been handled."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def each(self, selector, expression):
        """`expression` for each element, which it knows as `e`."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def hover(self, selector):
        """Moves the mouse to the middle of the first such element, and returns that point."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center', inline: 'center'}})")
        self.settle()
        box = self.evaluate(f"{element}.getClientRects()[0].toJSON()")
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        return point

    def click(self, selector):
        point = self.hover(selector)
        for kind in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.settle()

    def press(self, key):
        text = {"text": "\r"} if key == "Enter" else {}
        self.call(
            "Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=KEY_CODES[key], **text
        )
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=KEY_CODES[key])
        self.settle()

    def type(self, text):
        self.call("Input.insertText", text=text)

    def screenshot(self, whole=False):
        """A PNG of the window, or of the whole page."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        options = {"captureBeyondViewport": True, "clip": size | {"scale": 1}} if whole else {}
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])

    def complaints(self):
        """All that has reached the console, and every request but that for the page itself."""
        self.evaluate("0")
        found = []
        for event in self._browser.events:
            if event.get("sessionId") != self._session:
                continue
            method, params = event["method"], event["params"]
            if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
                found.append(params)
            elif method == "Network.requestWillBeSent":
                url = params["request"]["url"]
                if url != self.url and not url.startswith("data:"):
                    found.append(url)
        return found
