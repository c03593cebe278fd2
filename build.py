"""Build Fairform's Blender extension, or set up .venv and run the tests or the demo.

python build.py                      dist/fairform-<version>.zip
python build.py test [PYTEST ARGS]   linter, type checker and tests
python build.py demo                 install the zip into Blender, optimize examples and render them into demo/
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BUNDLED = "platformdirs==4.16.0"  # Blender has the client's other libraries
ROOT_PACKAGE = '''"""Fairform: make any object lighter or stiffer."""

from .blender_addon import register, unregister

__all__ = ["register", "unregister"]
'''


def build_extension(folder: Path) -> Path:
    """Write the extension's zip into `folder`, and return its path."""
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    wheel = bundled_wheel()
    added = f"version = {json.dumps(version)}\nwheels = {json.dumps([f'./wheels/{wheel.name}'])}\n"
    manifest = [line for line in (ROOT / "manifest.toml").read_text("utf-8").splitlines(True) if line[0] != "#"]
    sources = [ROOT / "LICENSE", ROOT / "core/__init__.py"]
    for package in ("blender_addon", "core/protocol"):
        sources += sorted(path for path in (ROOT / package).rglob("*") if is_shipped(path))
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"fairform-{version}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", added + "".join(manifest))
        archive.writestr("__init__.py", ROOT_PACKAGE)
        archive.write(wheel, f"wheels/{wheel.name}")
        for source in sources:
            archive.write(source, source.relative_to(ROOT))
    return target


def is_shipped(path: Path) -> bool:
    return path.is_file() and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(ROOT).parts)


def bundled_wheel() -> Path:
    """Downloaded once, and kept under build/."""
    cache = ROOT / "build" / "wheels"
    pattern = BUNDLED.replace("==", "-") + "-*.whl"
    if not any(cache.glob(pattern)):
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as download:  # so that no other build sees half a file
            run(sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "-d", download, BUNDLED)
            for wheel in Path(download).iterdir():
                wheel.replace(cache / wheel.name)
    return next(cache.glob(pattern))


def set_up() -> None:
    """Install the project into .venv. pip keeps whatever satisfies it there, such as your choice of torch."""
    stamp = VENV / "fairform-installed.txt"
    fingerprint = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    is_new = not PYTHON.exists()
    with tempfile.TemporaryDirectory() as probe:
        # Asked of an interpreter that is thrown away, so that a wrong Python leaves no .venv behind.
        if is_new:
            venv.create(probe, with_pip=True)
        require_bpy(Path(probe, PYTHON.relative_to(VENV)) if is_new else PYTHON)
    if is_new:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run(PYTHON, "-m", "pip", "install", "--editable", ".[blender,dev]")
    stamp.write_text(fingerprint)


def require_bpy(python: Path) -> None:
    """Each release of bpy is built for one version of Python, and pip's own message does not say so."""
    command = [python, "-m", "pip", "install", "--dry-run", "--no-deps", "--quiet", "bpy>=4.5"]
    if subprocess.run(command).returncode:
        sys.exit(
            "pip found no Blender module (bpy) for this Python: check the network, or delete any .venv and "
            "run this with 64-bit Python 3.11 or 3.13, the versions that bpy is built for."
        )


def test(pytest_arguments: list[str]) -> None:
    set_up()
    run(PYTHON, "-m", "ruff", "check")
    run(PYTHON, "-m", "ruff", "format", "--check")
    run(PYTHON, "-m", "pyright")
    run(PYTHON, "-m", "pytest", *pytest_arguments)


def demo() -> None:
    set_up()
    extension = build_extension(ROOT / "dist")
    run(PYTHON, "-m", "fairform.server", "setup")
    run(PYTHON, ROOT / "blender_addon" / "demo.py", extension, ROOT / "demo")


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def main(arguments: list[str]) -> None:
    match arguments:
        case []:
            print(build_extension(ROOT / "dist"))
        case ["test", *pytest_arguments]:
            test(pytest_arguments)
        case ["demo"]:
            demo()
        case ["-h" | "--help"]:
            print(__doc__)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
