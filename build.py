"""Build Fairform's Blender extension, or set up .venv and run the tests or the demo.

python build.py                      dist/fairform-<version>.zip
python build.py test [PYTEST ARGS]   linter, type checker and tests
python build.py demo                 install the zip into Blender, run it on examples and render them into demo/
"""

from __future__ import annotations  # an old Python must get as far as the message in `main`

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BUNDLED = "platformdirs==4.16.0"  # the wheel inside the zip
IN_PARALLEL = ("--numprocesses=2", "--dist=loadfile")  # the whole suite: its servers and solvers use further cores
WHICH_PYTHON = "run this with 64-bit Python 3.11 or 3.13, the versions for which Blender's module (bpy) is built"


def build_extension(folder: Path) -> Path:
    """Write the extension's zip into `folder`, and return its path."""
    import tomllib

    from server.extension import write_extension

    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    return write_extension(folder, version, bundled_wheel())


def bundled_wheel() -> Path:
    """Downloaded once, and kept under build/."""
    cache = ROOT / "build" / "wheels"
    pattern = BUNDLED.replace("==", "-") + "-*.whl"
    if not any(cache.glob(pattern)):
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as download:  # so that no other build sees half a file
            python = PYTHON if PYTHON.exists() else sys.executable  # a system's Python may lack pip
            run(python, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "-d", download, BUNDLED)
            for wheel in Path(download).iterdir():
                wheel.replace(cache / wheel.name)
    return next(cache.glob(pattern))


def set_up() -> None:
    """Install the project into .venv. pip keeps whatever satisfies it there, such as your choice of torch."""
    stamp = VENV / "fairform-installed.txt"
    fingerprint = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    is_new = not VENV.exists()
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if not can_have_bpy():
        if is_new:
            shutil.rmtree(VENV)  # or the right Python would find the wrong one's environment
        sys.exit(f"pip found no bpy for this Python: check the network, or delete any .venv and {WHICH_PYTHON}.")
    run(PYTHON, "-m", "pip", "install", "--editable", ".[blender,dev]")
    stamp.write_text(fingerprint)


def can_have_bpy() -> bool:
    """Asked first, since pip would download torch before it failed, and would not say that Python is the cause."""
    questions = (["show", "bpy"], ["index", "versions", "bpy"])
    return any(
        subprocess.run([PYTHON, "-m", "pip", *words], capture_output=True).returncode == 0 for words in questions
    )


def test(pytest_arguments: list[str]) -> None:
    set_up()
    run(PYTHON, "-m", "ruff", "check")
    run(PYTHON, "-m", "ruff", "format", "--check")
    run(PYTHON, "-m", "pyright")
    run(PYTHON, "-m", "pytest", *(pytest_arguments or IN_PARALLEL))


def demo() -> None:
    set_up()
    extension = build_extension(ROOT / "dist")
    run(PYTHON, "-m", "fairform.server", "setup", "--server-only")
    run(PYTHON, ROOT / "blender_addon" / "demo.py", extension, ROOT / "demo")


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"This Python is too old: {WHICH_PYTHON}.")
    if not arguments:
        print(build_extension(ROOT / "dist"))
    elif arguments[0] == "test":
        test(arguments[1:])
    elif arguments == ["demo"]:
        demo()
    elif arguments in (["-h"], ["--help"]):
        print(__doc__)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
