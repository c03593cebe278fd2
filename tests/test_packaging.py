"""The extension's zip and the server's wheel work away from the checkout."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
import trimesh

from build import ROOT, build_extension


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return build_extension(tmp_path_factory.mktemp("dist") / "Тест & é dir")


def test_the_zip_holds_the_add_on_and_the_client_but_no_optimizer(extension):
    with zipfile.ZipFile(extension) as archive:
        names, manifest = set(archive.namelist()), tomllib.loads(archive.read("blender_manifest.toml").decode())
    assert extension.name == f"fairform-{version('fairform')}.zip"
    assert manifest["version"] == version("fairform")
    assert {"LICENSE", "blender_addon/__init__.py", "core/protocol/client.py"} <= names
    assert {wheel.removeprefix("./") for wheel in manifest["wheels"]} == {name for name in names if ".whl" in name}
    assert {name for name in names if name.startswith("core/") and "/protocol/" not in name} == {"core/__init__.py"}
    assert not any("__pycache__" in name for name in names)


def test_blenders_own_tool_accepts_the_zip(extension):
    tool = next(Path(importlib.util.find_spec("bpy").origin).parent.rglob("blender_ext.py"))
    subprocess.run([sys.executable, tool, "validate", extension], check=True)


def test_the_zip_is_built_by_a_python_that_has_nothing_installed(extension, tmp_path):
    script = "import build, pathlib, sys; build.build_extension(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-S", "-c", script, tmp_path], cwd=ROOT, check=True)
    assert own_files(tmp_path / extension.name) == own_files(extension)


def own_files(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist() if not name.endswith((".whl", ".toml"))}


@pytest.fixture(scope="module")
def fairform(tmp_path_factory):
    """The command, installed from a wheel whose source is gone."""
    tmp_path = tmp_path_factory.mktemp("wheel")
    source = tmp_path / "source"  # a copy, since setuptools leaves files where it builds
    for name in ("blender_addon", "core", "server"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "manifest.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.partition("/")[0] for name in archive.namelist() if ".dist-info" not in name} == {"fairform"}

    venv.create(home := tmp_path / "venv", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    python = shutil.which("python", path=paths["scripts"])
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wheel], check=True)
    # A plain path lends this environment's libraries, but not its editable link to the checkout.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("fairform", path=paths["scripts"])


def test_the_wheel_makes_the_same_extension_as_the_checkout(fairform, extension, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRFORM_HOME", str(tmp_path))
    subprocess.run([fairform, "setup", "--server-only"], cwd=tmp_path, check=True)
    assert own_files(tmp_path / extension.name) == own_files(extension)
    with zipfile.ZipFile(tmp_path / extension.name) as archive:
        (wheel,) = tomllib.loads(archive.read("blender_manifest.toml").decode())["wheels"]
        bundled = archive.extract(wheel.removeprefix("./"), tmp_path)
    script = "import sys; sys.path.append(sys.argv[1]); import platformdirs; print(platformdirs.__version__)"
    assert subprocess.check_output([sys.executable, "-S", "-c", script, bundled], text=True).split() == [
        version("platformdirs")
    ]


def test_the_wheel_optimizes_a_mesh_outside_the_checkout(fairform, tmp_path):
    trimesh.creation.capsule(0.3, 0.1, count=[12, 12]).export(tmp_path / "in.stl")
    arguments = [
        "optimize",
        "in.stl",
        "-o",
        "out.stl",
        "--report",
        "r.json",
        "--resolution",
        "24",
        "--reduce",
        "0.2",
        "--no-keep-size",
    ]
    subprocess.run([fairform, *arguments], cwd=tmp_path, check=True)
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["after"] < 0.95 * report["before"]
    assert trimesh.load_mesh(tmp_path / "out.stl").volume == pytest.approx(report["after"], rel=0.03)
