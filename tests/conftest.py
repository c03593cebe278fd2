import os
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from fairform.core.protocol.errors import RefusalError
from fairform.core.tunnel.installation import find_openfoam

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the `fairform` command does, and before torch is loaded
try:
    _OPENFOAM = find_openfoam().folder
except RefusalError:
    _OPENFOAM = None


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


@pytest.fixture(scope="session")
def openfoam():
    """The real OpenFOAM, looked for before the tests leave the real home folder."""
    if _OPENFOAM is None:
        pytest.skip("OpenFOAM is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(_OPENFOAM), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def tiny(openfoam):
    """A quality at which a real case takes a second or two."""
    from fairform.core.tunnel.layout import Quality

    return Quality("quick", 2000, 30, 50)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of this process and its children, under a name that OpenFOAM dislikes."""
    folder = tmp_path / "Тест & é dir"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture(scope="session")
def working_in():
    def working_in(folder):
        return [entry for entry in psutil.process_iter(["cwd"]) if (entry.info["cwd"] or "").startswith(str(folder))]

    return working_in


@pytest.fixture(scope="session")
def until():
    def until(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return value

    return until
