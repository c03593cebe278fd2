"""The Blenders on this computer: where they are, and the extension in each."""

import json
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.protocol.discovery import home
from ..core.protocol.errors import RefusalError
from .extension import ROOT, oldest_blender

_PATIENCE_SECONDS = 120  # a first start may be held up by a virus scanner
_PROGRAMS = ("blender", "blender.exe", "Contents/MacOS/Blender")  # within Blender's folder
_STEAM = "steamapps/common/Blender"


class BlenderError(Exception):
    """A program did not do what Blender would. The message is a clause, to go inside a sentence."""


@dataclass(frozen=True)
class Extension:
    version: str | None = None  # None if it is not installed
    protocol: int | None = None  # None if it is switched off, or fails to load


@dataclass(frozen=True)
class Blender:
    program: Path
    version: tuple[int, ...]

    @staticmethod
    def at(program: Path) -> "Blender":
        output = _run(program, "--version")
        if not (match := re.search(r"^Blender (\d+)\.(\d+)\.?(\d*)", output, re.MULTILINE)):
            raise BlenderError(_last_words(output))
        return Blender(program, tuple(int(number or 0) for number in match.groups()))

    def __str__(self) -> str:
        return f"Blender {'.'.join(map(str, self.version))} ({self.program})"

    @property
    def too_old(self) -> str | None:
        """A sentence, if it is."""
        oldest = oldest_blender()
        return f"{self} is too old: Fairform needs {oldest[0]}.{oldest[1]} or later." if self.version < oldest else None

    def install(self, extension: Path) -> None:
        self._ask(extension)
        if self.extension().protocol is None:  # asked of a fresh Blender, which is what the user will start
            raise BlenderError("the extension does not load; Preferences > Add-ons says why when it is ticked")

    def extension(self) -> Extension:
        return self._ask()

    def _ask(self, *arguments: Path) -> Extension:
        with tempfile.TemporaryDirectory() as folder:
            script, answer = ROOT / "blender_addon" / "installing.py", Path(folder, "answer.json")
            output = _run(self.program, "--background", "--python", script, "--", answer, *arguments)
            if not answer.exists():
                raise BlenderError(_last_words(output))
            found = json.loads(answer.read_bytes())
        if "error" in found:
            raise BlenderError(_last_words(found["error"]))
        return Extension(**found)


def find_programs() -> list[Path]:
    """Those that were named to `fairform setup`, those on PATH, and those in the usual folders."""
    places = [*_remembered(), *map(Path, filter(None, os.get_exec_path())), *_usual_folders(platform.system())]
    distinct: dict[Path, Path] = {}
    for program in filter(None, map(_program_in, places)):
        distinct.setdefault(program.resolve(), program)  # kept unresolved, since a snap goes by its link's name
    return list(distinct.values())


def named_blender(place: Path) -> Blender:
    """The Blender that the user means by a program, its folder or an .app."""
    program = _program_in(place.expanduser().absolute())
    if program is None:
        raise RefusalError(f"There is no Blender at {place}: give its program or its folder.")
    try:
        blender = Blender.at(program)
    except BlenderError as error:
        raise RefusalError(f"{program} does not start as Blender ({error}): give Blender's own program.") from error
    if blender.too_old:
        raise RefusalError(blender.too_old)
    return blender


def remember(programs: Iterable[Path]) -> None:
    listed = dict.fromkeys(map(str, [*programs, *_remembered()]))
    (home() / "blenders.json").write_text(json.dumps(list(listed)), "utf-8")


def _remembered() -> list[Path]:
    try:
        return [Path(name) for name in json.loads((home() / "blenders.json").read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def _usual_folders(system: str) -> Iterator[Path]:
    """Where installers and Steam put Blender. Nothing is run from a folder for downloads."""
    user = Path.home()
    if system == "Windows":
        roots = [Path(folder) for name in ("ProgramFiles", "ProgramFiles(x86)") if (folder := os.environ.get(name))]
        patterns = ["Blender Foundation/Blender*", f"Steam/{_STEAM}"]
    elif system == "Darwin":
        roots = [Path("/"), user]
        patterns = ["Applications/Blender*.app", f"Library/Application Support/Steam/{_STEAM}/Blender.app"]
    else:
        roots = [Path("/opt"), Path("/usr/local"), user, user / "Applications", user / ".local/share"]
        patterns = ["[Bb]lender*", f"Steam/{_STEAM}"]
    for root in roots:
        for pattern in patterns:
            yield from sorted(filter(os.path.isdir, root.glob(pattern)))


def _program_in(place: Path) -> Path | None:
    candidates = (place, *(place / name for name in _PROGRAMS))
    return next((path for path in candidates if os.access(path, os.X_OK) and path.is_file()), None)


def _run(*command: str | Path) -> str:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PATIENCE_SECONDS,
            encoding="utf-8",
            errors="replace",
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise BlenderError(f"it did not answer within {_PATIENCE_SECONDS} s") from error
    except OSError as error:
        raise BlenderError(error.strerror) from error


def _last_words(output: str) -> str:
    lines = [line.strip(" .") for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()]
    return (errors or lines or ["it said nothing"])[-1][:200]
