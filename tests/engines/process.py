"""An engine in a JVM of its own, which can be killed at a chosen point and started again."""

import contextlib
import time

from support.lakes.servers import running

PATIENCE_SECONDS = 180


class Engine:
    """Its state is in `folder`, and outlives each process."""

    def __init__(self, folder):
        self.folder = folder
        self.folder.mkdir(parents=True)
        self.process = None

    @contextlib.contextmanager
    def running_as(self, command, is_ready):
        """The block ends with SIGKILL."""
        for pattern in ("before-commit", "after-commit", "held-*"):
            for path in self.folder.glob(pattern):
                path.unlink()
        with running(command, self.folder, is_ready) as self.process:
            yield

    def hold_at(self, point):
        """From now on a commit stops for good at `point`: "before-commit" or "after-commit"."""
        (self.folder / point).touch()

    def log(self):
        """Without the frames of stack traces."""
        lines = (self.folder / "server.log").read_text().splitlines()
        return "\n".join(line for line in lines if not line.startswith("\t"))

    def has_failed(self):
        return self.process.poll() is not None

    def wait_until_held(self, commits):
        self.wait_for(f"{commits} held commits", lambda: len(list(self.folder.glob("held-*"))) == commits)

    def wait_for(self, what, has_come):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_come():
            if self.has_failed() or time.monotonic() > deadline:
                raise AssertionError(f"Waited in vain for {what}. The log ends:\n{self.log()[-4000:]}")
            time.sleep(0.2)
