import os

import pytest
from tools import CMAKE, output_of


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("package")
    output_of(CMAKE, "--install", os.environ["ROWMILL_BUILD"], "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")
