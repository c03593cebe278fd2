"""A background Blender that runs this installation's add-on, whether or not it has the extension."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

from ...core.protocol.errors import RefusalError, ServerError
from ...core.tunnel import janitor
from ..blenders import Blender, BlenderError, find_programs, named_blender
from ..extension import ROOT, repack_bundled

_MARK = "fairform says "  # before each line of Blender's output that is meant for this process
# Blender is lent this package and one wheel. The rest of this environment is built for another Python, and has torch.
_START = f"""
import glob, os, sys, types
sys.path += map(os.path.abspath, glob.glob('*.whl'))
sys.modules['fairform'] = types.ModuleType('fairform')
sys.modules['fairform'].__path__ = [{str(ROOT)!a}]
from fairform.blender_addon.batch_job import main
main({_MARK!r})
"""


@cache
def blender_command(named: Path | None) -> list[str]:
    """The Blender that was named, or else the bpy module, or else the newest on this machine."""
    if named is None and importlib.util.find_spec("bpy"):
        return [sys.executable, "-P", "-c", _START]
    found = [named_blender(named)] if named else []
    for program in () if named else find_programs():
        with suppress(BlenderError):
            found += [blender for blender in [Blender.at(program)] if not blender.too_old]
    if not found:
        raise RefusalError(
            "No Blender 4.5 or later was found: name one with --blender. Only mesh files with --no-render need none."
        )
    program = max(found, key=lambda blender: blender.version).program
    return [str(program), "--background", "--factory-startup", "--disable-autoexec", "--python-expr", _START]


@dataclass(frozen=True)
class Scratch:
    folder: Path
    janitor: IO[str]  # takes the id of a process to end, should this one be killed


@contextmanager
def scratch() -> Iterator[Scratch]:
    """A temporary folder, which goes even if this process is killed."""
    folder = tempfile.mkdtemp(prefix="fairform-batch-")
    command = [sys.executable, "-I", "-S", janitor.__file__, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert process.stdin
        yield Scratch(Path(folder), process.stdin)


def converse(
    named: Path | None, where: Scratch, request: dict[str, Any], answer: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    """Have Blender do what `blender_addon/batch_job.py` is asked, with `answer` for each of its questions."""
    repack_bundled(where.folder)
    own = dict.fromkeys(("BLENDER_USER_RESOURCES", "FAIRFORM_HOME", "TMPDIR", "TEMP"), str(where.folder))
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    last_words, message = deque([""], maxlen=1), {}
    with subprocess.Popen(
        blender_command(named), cwd=where.folder, env=os.environ | own, encoding="utf-8", errors="replace", **pipes
    ) as process:
        assert process.stdin and process.stdout
        try:
            print(process.pid, file=where.janitor, flush=True)
            for line in process.stdout:
                if _MARK not in line:
                    last_words.extend(line.split("\n")[:1] if "Error" in line else ())
                    continue
                message = json.loads(line.partition(_MARK)[2])
                if "ended" in message:
                    break
                reply = answer(message) if message else request
                with suppress(OSError):  # it has died, and its output ends
                    os.write(process.stdin.fileno(), json.dumps(reply, default=str).encode() + b"\n")
        finally:
            process.kill()
            process.wait()
            print(file=where.janitor, flush=True)
    if "ended" not in message:
        cause = last_words[0].strip(" .")[:160] or f"status {process.returncode}"
        raise ServerError(f"Blender stopped ({cause}): check that it can open and render the file.")
    if message["ended"]:
        raise RefusalError(message["ended"])
