"""The documented install lines, against a uv that only notes what it is asked."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from build import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in programs are shell scripts")

LINES = dict(re.findall(r"`((sh|powershell) [^`]*install\.\w+)`", (ROOT / "docs/install.md").read_text("utf-8")))
UV = """
case "$*" in
*--help) echo --torch-backend ;;
"tool dir --bin") echo "$HOME/bin" ;;
"tool install"*) printf '%s\\n' "$@" > "$HOME/asked"; exit ${STATUS:-0} ;;
esac
"""


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def folder(tmp_path):
    """Both the download and the user's home."""
    folder = tmp_path / "Тест & é [dir]"
    (folder / "bin").mkdir(parents=True)
    for name in ("install.sh", "install.ps1", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for name in ("dirname", "grep"):
        (folder / "bin" / name).symlink_to(shutil.which(name))
    program(folder / "bin" / "uv", UV)
    program(folder / "bin" / "fairform", 'echo "ran fairform $*"')
    return folder


@pytest.fixture(params=["sh", "powershell"])
def install(request, folder):
    (line,) = (line for line, shell in LINES.items() if shell == request.param)
    shell = shutil.which("sh" if request.param == "sh" else "pwsh") or pytest.skip("PowerShell is not installed")
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    def run(*words, **variables):
        environment = quiet | {"HOME": str(folder), "PATH": str(folder / "bin"), "LANG": "C.UTF-8"} | variables
        command = [shell, *shlex.split(line)[1:], *words]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run


def asked(folder):
    *_, backend, package = (folder / "asked").read_text().splitlines()
    assert package.startswith("/")  # a bare name would be looked up on PyPI
    return backend, os.path.normpath(package)


def test_the_download_is_installed_with_the_torch_that_suits_and_then_set_up(install, folder):
    run = install()
    assert (run.returncode, asked(folder)) == (0, ("cpu", str(folder)))
    assert "ran fairform setup" in run.stdout
    program(folder / "bin" / "nvidia-smi", "")
    install()
    assert asked(folder)[0] == "auto"


def test_a_wheel_and_a_build_of_torch_can_be_chosen(install, folder):
    (folder / "fairform.whl").touch()
    install("fairform.whl", UV_TORCH_BACKEND="cu126")
    assert asked(folder) == ("cu126", str(folder / "fairform.whl"))


def test_a_failure_ends_in_one_sentence_and_sets_nothing_up(install, folder):
    run = install("fairform")
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)
    assert not (folder / "asked").exists()
    run = install(STATUS="1")
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (1, "", 1)


@pytest.mark.parametrize("install", ["sh"], indirect=True)
def test_a_uv_that_is_too_old_is_passed_over_for_a_new_one(install, folder):
    for name in ("sh", "mkdir", "mv"):
        (folder / "bin" / name).symlink_to(shutil.which(name))
    (folder / "bin" / "uv").rename(folder / "uv")
    program(folder / "bin" / "uv", "echo no such option")
    program(folder / "bin" / "curl", """echo 'mkdir -p "$UV_INSTALL_DIR"; mv "$HOME/uv" "$UV_INSTALL_DIR"'""")
    assert "ran fairform setup" in install().stdout
    assert asked(folder) == ("cpu", str(folder))
