"""The commands that put Fairform in place."""

import sys
from pathlib import Path

import typer

from ..core.protocol.errors import RefusalError

commands = typer.Typer()


@commands.command()
def setup() -> None:
    """Record this Python environment as the one in which the add-on starts its server."""
    from ..core.protocol.discovery import home, record_server

    try:
        record_server(Path(sys.executable))
    except OSError as error:
        raise RefusalError(f"{home()} cannot be written ({error.strerror}): set FAIRFORM_HOME.") from error
    typer.echo(f"The add-on will start its server with {sys.executable} (recorded in {home()}).")
