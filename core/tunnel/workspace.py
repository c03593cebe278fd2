"""A scratch folder in which OpenFOAM's programs run, and of which nothing is left afterwards."""

import contextlib
import queue
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from .installation import Installation, InstallationError

TICK = 0.1  # s between two questions whether to stop, while a program is silent


class ProgramError(Exception):
    """A program of OpenFOAM has failed. The message is what it gave as the reason."""

    def blame_installation(self) -> InstallationError:
        return InstallationError(f"OpenFOAM does not work ({self}): check the disk, or install openfoam.com's 2412.")


def _reason(program: str, status: int, output: list[str]) -> str:
    text = " ".join(" ".join(output).split())
    _, found, rest = text.partition("FOAM FATAL")
    cause = rest.partition(" From ")[0].partition(": ")[2] if found else f"status {status}, {text[-150:]}"
    return f"{program}: {cause[:200].rstrip('. ')}"


class Workspace:
    def __init__(self, installation: Installation, stop: Callable[[], bool]) -> None:
        self.installation, self.stop = installation, stop
        self.folder = Path(tempfile.mkdtemp(prefix="fairform-tunnel-"))
        janitor = [sys.executable, "-I", "-S", str(Path(__file__).with_name("janitor.py")), str(self.folder)]
        self._janitor = subprocess.Popen(janitor, stdin=subprocess.PIPE, text=True, start_new_session=True)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._janitor.communicate()

    def run(self, program: str, *options: str) -> None:
        deque(self.watch(program, *options), maxlen=0)

    def watch(self, program: str, *options: str, cores: int = 1) -> Generator[str, None, None]:
        """The program's output, line by line. Closing the generator ends the program."""
        process = subprocess.Popen(
            self.installation.command(program, cores) + list(options),
            cwd=self.folder,
            env=self.installation.environment | {"PWD": str(self.folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        recent: deque[str] = deque(maxlen=200)
        try:
            print(process.pid, file=self._janitor.stdin, flush=True)
            for line in self._lines(process):
                recent.append(line)
                yield line
            if process.wait():
                raise ProgramError(_reason(program, process.returncode, list(recent)))
        finally:
            process.terminate()  # not a kill, which mpiexec could not pass on
            process.wait()
            print(file=self._janitor.stdin, flush=True)

    def _lines(self, process: subprocess.Popen[str]) -> Iterator[str]:
        lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

        def read() -> None:
            assert process.stdout
            with process.stdout:
                for line in process.stdout:
                    lines.put(line)
            lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        while True:
            self.stop()
            with contextlib.suppress(queue.Empty):
                if (line := lines.get(timeout=TICK)) is None:
                    return
                yield line
