"""`fairform batch` from a background Blender, which then opens the scenes and renders too.

blender --background --python-expr "from bl_ext.user_default.fairform.blender_addon.batch import main; main()" -- ...
"""

import os
import subprocess
import sys

import bpy

from ..core.protocol.discovery import installed_server
from ..core.protocol.errors import NO_SERVER
from ..core.protocol.launch import server_environment


def run(*arguments: str | os.PathLike[str]) -> int:
    """Takes that command's arguments, and returns its exit status. The open scene is left alone."""
    if (python := installed_server()) is None:
        print(NO_SERVER, file=sys.stderr)
        return 2
    this_blender = ["--blender", bpy.app.binary_path] if bpy.app.binary_path else []  # the bpy module has none
    command = [python, "-P", "-m", "fairform.server", "batch", "--attached", *this_blender, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=server_environment()) as process:
        return process.wait()


def main() -> None:
    """Run with the arguments after `--`, and end Blender with the batch's status."""
    sys.exit(run(*sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else ["--help"]))
