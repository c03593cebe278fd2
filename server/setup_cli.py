"""The commands that put Fairform in place."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ..core.protocol.errors import RefusalError

commands = typer.Typer()


@commands.command()
def setup(
    blender: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Install only into this Blender, and remember it. May be repeated."),
    ] = None,
    server_only: Annotated[bool, typer.Option("--server-only", help="Leave every Blender as it is.")] = False,
) -> None:
    """Install the extension into every Blender found, and record this environment as its server."""
    from importlib.metadata import version

    from ..core.protocol.discovery import home, record_server
    from . import blenders, extension

    if blender and server_only:
        raise RefusalError("--server-only leaves every Blender as it is: give that or --blender, not both.")
    named = [blenders.named_blender(place).program for place in blender or ()]
    try:
        record_server(Path(sys.executable))
        blenders.remember(named)
        with tempfile.TemporaryDirectory() as scratch:
            archive = extension.write_extension(home(), version("fairform"), extension.repack_bundled(Path(scratch)))
    except OSError as error:
        raise RefusalError(f"{home()} cannot be written ({error.strerror}): set FAIRFORM_HOME.") from error
    typer.echo(f"The add-on will start its server with {sys.executable} (recorded in {home()}).")
    if not server_only:
        _install(archive, named or blenders.find_programs())


def _install(archive: Path, programs: list[Path]) -> None:
    from .blenders import Blender, BlenderError

    installed = failed = False
    for program in programs:
        try:
            blender = Blender.at(program)
            if not blender.too_old:
                blender.install(archive)
                installed = True
            typer.echo(blender.too_old or f"Installed into {blender}.")
        except BlenderError as error:
            failed = True
            typer.echo(f"Not installed into {program} ({error}): start it and drop {archive} onto it.", err=True)
    if installed:
        typer.echo("Restart Blender, and find Fairform in the 3D viewport's sidebar (N).")
    if failed:
        raise typer.Exit(1)
    if not installed:
        typer.echo(f"No suitable Blender was found: run `fairform setup --blender PATH`, or drop {archive} onto one.")


@commands.command()
def doctor() -> None:
    """Check the server, the GPU, each Blender and OpenFOAM, and say how to mend what is wrong."""
    from .doctor import examine

    is_sound = True
    for finding in examine():
        typer.echo(f"{finding.verdict:<8}{finding.sentence}")
        is_sound &= finding.verdict != "Problem"
    raise typer.Exit(0 if is_sound else 1)
