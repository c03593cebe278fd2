"""Every test here runs the add-on from its zip, installed under an awkward path, in a fresh scene."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

import pytest

import build
from fairform.core.protocol.client import record_server

from .mock_session import MockSession

EXTENSION = "bl_ext.user_default.fairform"
RESOURCES = tempfile.TemporaryDirectory(prefix="Тест & é dir ", ignore_cleanup_errors=True)
os.environ["BLENDER_USER_RESOURCES"] = RESOURCES.name

import bpy  # noqa: E402 - reads that variable as it is imported


class Installed:
    """`addon.runs` is the installed extension's module of that name."""

    def __getattr__(self, name):
        return importlib.import_module(f"{EXTENSION}.blender_addon.{name}")


@pytest.fixture(scope="session")
def awkward_folder():
    with RESOURCES as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def extension_zip(awkward_folder):
    return build.build_extension(awkward_folder)


@pytest.fixture(scope="session")
def addon(extension_zip):
    bpy.ops.extensions.package_install_files(filepath=str(extension_zip), repo="user_default", enable_on_install=True)
    yield Installed()
    bpy.ops.preferences.addon_disable(module=EXTENSION)


@pytest.fixture(scope="session")
def recorded_home(awkward_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRFORM_HOME", str(awkward_folder / "home"))
        record_server(Path(sys.executable))
    return awkward_folder / "home"


@pytest.fixture(autouse=True)
def _fresh_scene(addon, recorded_home, monkeypatch):
    monkeypatch.setenv("FAIRFORM_HOME", str(recorded_home))
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(scope="module", autouse=True)
def _end_the_server(addon):
    yield
    addon.runs.session.close()


@pytest.fixture
def mock(addon, monkeypatch):
    """Takes the server's place, for tests of what is sent and of what becomes of an answer."""
    session = MockSession(importlib.import_module(f"{EXTENSION}.core.protocol"))
    monkeypatch.setattr(addon.runs, "session", session)
    return session
