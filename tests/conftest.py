import os
from pathlib import Path

import pytest

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the `fairform` command does, and before torch is loaded


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_real_home(tmp_path_factory):
    """No test may find, replace or end the developer's own server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRFORM_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def data_folder():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party models are not in ../shared/data")
    return folder
