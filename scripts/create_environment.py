"""Creates a conda environment with py-rattler, where there is no conda client: PREFIX ENVIRONMENT_FILE."""

import asyncio
import os
import re
import sys
from pathlib import Path

import rattler


async def create(prefix: Path, environment_file: Path) -> None:
    lines = re.findall(r"^  - (\S+)", environment_file.read_text(), re.MULTILINE)
    # Given text, the solver parses strictly, and rejects conda's NAME=VERSION=BUILD.
    specs = [rattler.MatchSpec(line, strict=False) for line in lines]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(*map(Path, sys.argv[1:])))
    # Rattler's threads may still call into Python while the interpreter shuts down, which would crash it.
    os._exit(0)
