"""A private server, started as a child process that cannot outlive this one."""

import os
import subprocess
import tempfile
import uuid
from pathlib import Path

from .discovery import Address, home, read_address
from .errors import ServerError

_EXIT_SECONDS = 2.0


def server_environment() -> dict[str, str]:
    """Without Blender's own Python settings, which would make the server import Blender's libraries."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "__PYVENV"))}


class PrivateServer:
    """The server exits when its standard input closes, which every system does for a parent that dies.

    Its address comes in a file of its own, so that no other session finds it.
    """

    def __init__(self, python: Path) -> None:
        self._python = python
        self._address: Address | None = None
        self._address_file = home() / f"private-{uuid.uuid4().hex}.json"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        try:
            self._process = subprocess.Popen(
                [python, "-P", "-X", "utf8", "-m", "fairform.server", "serve", "--private", self._address_file],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                cwd=home(),
                env=server_environment(),
                start_new_session=True,  # Ctrl+C in Blender's terminal is meant for Blender
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            self._log.close()
            raise self._failure(error.strerror or str(error)) from error

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def address(self) -> Address | None:
        """None while the server is starting."""
        if not self.running:
            raise self._failure(self._last_words())
        if self._address is None and (address := read_address(self._address_file)):
            self._address = address
            self._address_file.unlink(missing_ok=True)
        return self._address

    def close(self, grace: float = _EXIT_SECONDS) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            self._process.wait(grace)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()
        self._address_file.unlink(missing_ok=True)

    def _last_words(self) -> str:
        if self._log.closed:
            return "its session was closed"
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1].strip() if lines else f"exit status {self._process.returncode}"

    def _failure(self, cause: str) -> ServerError:
        return ServerError(f"The server in {self._python} did not start ({cause}): run `fairform setup` again.")
