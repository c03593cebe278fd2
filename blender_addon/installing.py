"""Run in a background Blender by `fairform setup` and `fairform doctor`. It is not part of the extension.

blender --background --python installing.py -- ANSWER.json [ZIP]
"""

import json
import sys
import tomllib
from pathlib import Path

import bpy


def install(extension: str) -> None:
    # Blender offers to import an older version's preferences only until it has some of its own.
    if bpy.ops.preferences.copy_prev.poll():
        raise RuntimeError("it has never been started, and would no longer offer to import your old preferences")
    repositories = bpy.context.preferences.extensions.repos
    if "user_default" not in [entry.module for entry in repositories]:
        repositories.new(name="User Default", module="user_default")
    bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    bpy.ops.wm.save_userpref()


def describe() -> dict[str, object]:
    """The installed extension's version, and its protocol if it is running."""
    found: dict[str, object] = {}
    for repository in bpy.context.preferences.extensions.repos:
        manifest, module = Path(repository.directory, "fairform", "blender_manifest.toml"), repository.module
        if repository.enabled and manifest.is_file() and "protocol" not in found:
            found["version"] = tomllib.loads(manifest.read_text("utf-8"))["version"]
            if getattr(sys.modules.get(f"bl_ext.{module}.fairform"), "__addon_enabled__", False):
                found["protocol"] = sys.modules[f"bl_ext.{module}.fairform.core.protocol.discovery"].PROTOCOL
    return found


def main(answer: str, extension: str | None = None) -> None:
    try:
        if extension:
            install(extension)
        found = describe()
    except RuntimeError as error:  # as operators fail
        found = {"error": str(error)}
    Path(answer).write_text(json.dumps(found), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
