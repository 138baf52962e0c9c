import os

import pytest

from support.program import NO_CLOUD, Icekeel

os.environ.update(NO_CLOUD)


@pytest.fixture
def icekeel(tmp_path):
    return Icekeel(tmp_path / "home")
