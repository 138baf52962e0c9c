"""Puts the program in the wheel. As with `./dev install`, it is installed in bin/ and libexec/icekeel/."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WheelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, _version: str, build_data: dict[str, Any]) -> None:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise SystemExit("icekeel builds only on Linux x86-64.")
        stage = Path(self.root, "build", "wheel")
        shutil.rmtree(stage, ignore_errors=True)
        # pip hides its environment's packages from a build, and ./dev may need that environment's pip.
        env = {
            name: value
            for name, value in os.environ.items()
            if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")
        }
        subprocess.run(
            ["bash", Path(self.root, "dev"), "install", stage],
            env=env | {"ICEKEEL_PYTHON": sys.executable},
            check=True,
        )
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
        build_data["pure_python"] = False
        build_data["shared_data"] = {str(folder): folder.name for folder in stage.iterdir()}
