import pytest

from fairform.core.protocol.errors import RefusalError
from fairform.core.tunnel.installation import PROGRAMS, advice, find_openfoam


@pytest.mark.parametrize(
    ("system", "machine", "conda"), [("Linux", "x86_64", True), ("Windows", "AMD64", False), ("Darwin", "arm64", False)]
)
def test_conda_forge_is_advised_only_where_it_has_a_build(system, machine, conda):
    assert ("conda-forge" in advice(system, machine)) == conda


def test_openfoam_is_found_where_the_advice_puts_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("FAIRFORM_HOME", str(tmp_path))
    with pytest.raises(RefusalError, match="OpenFOAM is not installed"):
        find_openfoam()
    assert str(tmp_path / "openfoam") in advice("Linux", "x86_64")
    (tmp_path / "openfoam" / "bin").mkdir(parents=True)
    for program in PROGRAMS:
        (tmp_path / "openfoam" / "bin" / program).touch(0o755)
    assert find_openfoam().folder == tmp_path / "openfoam" / "bin"
