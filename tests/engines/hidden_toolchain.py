"""Runs a command as on a user's machine, where the toolchain that built the program does not exist."""

import os


def without_toolchain(*command):
    """An empty file system covers the toolchain, in a mount namespace of the command's own."""
    toolchain = os.path.realpath(os.environ["ICEKEEL_TOOLCHAIN"])
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    return [*unshare, "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', toolchain, *map(str, command)]
