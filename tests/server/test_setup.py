"""`fairform setup` and `fairform doctor`, with a Blender program that is made of the bpy wheel."""

import os
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import torch

from fairform.core.protocol.discovery import PROTOCOL, installed_server, record_server
from fairform.server import blenders, cli, doctor
from fairform.server.blenders import Blender, Extension

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in programs are shell scripts")

BPY_AS_BLENDER = """
import os, runpy, sys, bpy
bpy.ops.wm.read_userpref()
runpy.run_path(sys.argv[sys.argv.index("--python") + 1], run_name="__main__")
os._exit(0)
"""
WORKING = f'exec {shlex.quote(sys.executable)} -c {shlex.quote(BPY_AS_BLENDER)} "$@"'


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def blender(path, number="5.0.1", script=WORKING):
    return program(path, f'if [ "$1" = --version ]; then echo "Blender {number} LTS"; exit; fi\n{script}')


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A home folder, outside which no Blender is found and no preference is written."""
    folder, usual = tmp_path / "Тест & é dir", blenders._usual_folders
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("BLENDER_USER", "XDG_", "CUDA_VISIBLE"))]:
        monkeypatch.delenv(name)
    for name, path in {"HOME": folder, "PATH": folder / "bin", "FAIRFORM_HOME": folder / "fairform"}.items():
        monkeypatch.setenv(name, str(path))
    monkeypatch.setattr(blenders, "_usual_folders", lambda system: [p for p in usual(system) if folder in p.parents])
    return folder


@pytest.fixture
def fairform(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["fairform", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_doctor_finds_what_is_missing_and_setup_mends_it(user, fairform):
    named = blender(user / "elsewhere" / "blender")
    blender(user / "bin" / "blender", "3.4.1", "exit 1")
    status, text = fairform("doctor")
    assert status == 1
    assert "knows of no server" in text
    assert "No suitable Blender" in text

    status, text = fairform("setup", "--blender", named.parent)
    assert (status, installed_server()) == (0, Path(sys.executable))
    assert f"Installed into Blender 5.0.1 ({named})" in text

    status, text = fairform("doctor")
    assert status == 0
    for words in ("ran a trial job", f"({named}) has the extension", "3.4.1", "too old", "OpenFOAM is not installed"):
        assert words in text


def test_one_broken_blender_fails_alone_and_an_old_extension_is_replaced(user, fairform):
    broken = blender(user / "bin" / "blender", script="echo 'error while loading libX11'; echo Bye; exit 127")
    working = Blender.at(blender(user / "elsewhere" / "blender"))
    assert fairform("setup", "--blender", working.program)[0] == 0
    (manifest,) = user.rglob("user_default/fairform/blender_manifest.toml")
    manifest.write_text(manifest.read_text().replace(f'"{version("fairform")}"', '"0.0.1"'))
    assert working.extension().version == "0.0.1"

    status, text = fairform("setup")
    assert status == 1
    assert f"Not installed into {broken} (error while loading libX11)" in text
    assert working.extension() == Extension(version("fairform"), PROTOCOL)


@pytest.mark.skipif(sys.platform != "linux", reason="it knows where Linux keeps preferences")
def test_a_blender_that_could_still_import_old_preferences_is_left_alone(user, fairform):
    (old := user / ".config/blender/4.4/config").mkdir(parents=True)
    (old / "userpref.blend").touch()
    status, text = fairform("setup", "--blender", blender(user / "blender"))
    assert status == 1
    assert "never been started" in text
    assert list(user.rglob("userpref.blend")) == [old / "userpref.blend"]


def test_without_a_blender_the_server_is_recorded_and_the_zip_is_offered(user, fairform):
    status, text = fairform("setup")
    (archive,) = (user / "fairform").glob("*.zip")
    assert (status, installed_server()) == (0, Path(sys.executable))
    assert f"drop {archive}" in text


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path, "There is no Blender at"),
        (lambda path: program(path, "echo GIMP 3"), "does not start as Blender (GIMP 3)"),
        (lambda path: blender(path, "4.2.9"), "needs 4.5 or later"),
    ],
)
def test_a_wrong_blender_is_refused_before_anything_changes(user, fairform, make, words):
    status, text = fairform("setup", "--blender", make(user / "blender"))
    assert (status, len(text.splitlines())) == (2, 1)
    assert words in text
    assert not (user / "fairform").exists()


@pytest.mark.parametrize(
    ("system", "places"),
    [
        ("Windows", ["Blender Foundation/Blender 4.5/blender.exe", "Steam/steamapps/common/Blender/blender.exe"]),
        ("Darwin", ["Applications/Blender 5.app/Contents/MacOS/Blender"]),
        ("Linux", ["blender-5.0.1-linux-x64/blender", ".local/share/Steam/steamapps/common/Blender/blender"]),
    ],
)
def test_each_systems_usual_folders_are_searched_and_a_link_counts_once(user, monkeypatch, system, places):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setenv("ProgramFiles", str(user))
    first, *others = (blender(user / place) for place in places)
    (user / "bin").mkdir()
    (user / "bin" / "blender").symlink_to(first)
    assert blenders.find_programs() == [user / "bin" / "blender", *others]


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (Extension(), "lacks the extension"),
        (Extension("0.0.1", PROTOCOL), "has version 0.0.1"),
        (Extension(version("fairform")), "switched off"),
        (Extension(version("fairform"), PROTOCOL - 1), f"speaks protocol {PROTOCOL - 1}"),
    ],
)
def test_doctor_says_how_an_extension_differs(user, monkeypatch, found, words):
    blender(user / "bin" / "blender")
    monkeypatch.setattr(Blender, "extension", lambda _: found)
    (finding,) = doctor.check_blenders()
    assert finding.verdict == "Problem"
    assert words in finding.sentence


def test_doctor_names_another_installation_and_why_its_server_fails(user):
    record_server(program(user / "old" / "python", "echo No module named fairform; exit 1"))
    assert "another installation" in doctor.check_record().sentence
    assert "No module named fairform" in doctor.check_server().sentence


@pytest.mark.parametrize(
    ("driver", "cuda", "visible", "verdict", "words"),
    [
        (None, None, None, "Note", "computes on the CPU"),
        ("echo RTX 4070", None, None, "Problem", "RTX 4070 is left unused, since torch"),
        ("echo RTX 4070", "13.0", "", "Problem", "CUDA_VISIBLE_DEVICES is ''"),
        ("echo RTX 4070", "13.0", None, "Problem", "driver cannot run the CUDA 13.0"),
        ("echo Driver/library version mismatch; exit 18", "13.0", None, "Problem", "version mismatch"),
    ],
)
def test_doctor_says_why_a_gpu_is_unused(user, monkeypatch, driver, cuda, visible, verdict, words):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    if driver:
        program(user / "bin" / "nvidia-smi", driver)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    finding = doctor.check_gpu()
    assert finding.verdict == verdict
    assert words in finding.sentence


def test_doctor_tries_a_gpu_that_torch_claims_to_have(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand more")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert "cannot compute on it (CUDA error: no kernel image is available)" in doctor.check_gpu().sentence
