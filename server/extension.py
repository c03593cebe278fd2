"""The extension's zip, made from a clone or from an installed package, which are laid out alike.

build.py imports this before anything is installed, so it may use the standard library only.
"""

import json
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUNDLED = "platformdirs"  # Blender has the client's other libraries
_NOT_SHIPPED = {"__pycache__", "demo.py", "installing.py", "stubs"}
_ROOT_PACKAGE = '''"""Fairform: make any object lighter, stiffer or sleeker."""

from .blender_addon import register, unregister

__all__ = ["register", "unregister"]
'''


def oldest_blender() -> tuple[int, ...]:
    manifest = tomllib.loads((ROOT / "manifest.toml").read_text("utf-8"))
    return tuple(map(int, manifest["blender_version_min"].split(".")))


def write_extension(folder: Path, version: str, wheel: Path) -> Path:
    """Write the zip into `folder`, with the bundled library's wheel, and return its path."""
    added = f"version = {json.dumps(version)}\nwheels = {json.dumps([f'./wheels/{wheel.name}'])}\n"
    manifest = [line for line in (ROOT / "manifest.toml").read_text("utf-8").splitlines(True) if line[0] != "#"]
    sources = [ROOT / "LICENSE", ROOT / "core/__init__.py"]
    for package in ("blender_addon", "core/protocol"):
        sources += sorted(path for path in (ROOT / package).rglob("*") if _is_shipped(path))
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"fairform-{version}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", added + "".join(manifest))
        archive.writestr("__init__.py", _ROOT_PACKAGE)
        archive.write(wheel, f"wheels/{wheel.name}")
        for source in sources:
            archive.write(source, source.relative_to(ROOT))
    return target


def repack_bundled(folder: Path) -> Path:
    """The installed copy of the bundled library as a wheel again, which takes neither pip nor a network."""
    library = distribution(BUNDLED)
    wheel = folder / f"{BUNDLED}-{library.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in library.files or ():
            if file.parts[0].startswith(BUNDLED) and file.suffix != ".pyc":
                archive.write(str(file.locate()), file)
    return wheel


def _is_shipped(path: Path) -> bool:
    return path.is_file() and not any(part[0] == "." or part in _NOT_SHIPPED for part in path.relative_to(ROOT).parts)
