"""The files that a batch opens and saves in a Blender of its own."""

from pathlib import Path

import bpy
import numpy as np

from ..core.protocol.errors import RefusalError
from . import arrays, results, selection

_FROM_GLTF = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])  # undoes the importer's turn to Z up


def load(path: Path) -> None:
    """A .blend, without running its scripts, or an FBX file."""
    try:
        if path.suffix.lower() == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
        else:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.wm.fbx_import(filepath=str(path))  # the older importer reads no ASCII
    except RuntimeError as error:
        cause = " ".join(str(error).replace(str(path), path.name).split()).removeprefix("Error: ").rstrip(".")[:160]
        raise RefusalError(f"Blender cannot read {path.name} ({cause}): save it again.") from error


def import_glb(path: Path) -> list[bpy.types.Object]:
    """Its meshes, in the file's own axes."""
    old = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path.absolute()))
    new = [other for other in bpy.data.objects if other not in old]
    root = bpy.data.objects.new(path.stem, None)
    root.matrix_world = _FROM_GLTF.T.tolist()
    for other in new:
        other.parent = other.parent or root
    return [other for other in new if other.type == "MESH" and other.visible_get()]


def select(names: list[str]) -> bpy.types.Object:
    """These objects or, without names, all that both the viewport and a render show. Returns the one that leads."""
    objects = bpy.context.view_layer.objects
    for name in (name for name in names if name not in objects):
        raise RefusalError(f"The scene has no object {name!r}: correct `objects` in the job list.")
    seen = [other for other in objects if other.visible_get() and not other.hide_render]
    chosen = [objects[name] for name in names] or [
        other for other in seen if other.type == "EMPTY" or other.display_type not in {"WIRE", "BOUNDS"}
    ]
    if not (chosen := selection.with_children(bpy.context, chosen)):
        raise RefusalError("The scene shows nothing with faces: unhide an object, or name it in the job list.")
    for other in objects:
        if other in chosen:
            other.hide_select = other.hide_viewport = False
            other.hide_set(False)
        other.select_set(other in chosen)
    objects.active = objects.active if objects.active in chosen else chosen[0]
    return objects.active


def save(result: bpy.types.Object, path: Path) -> None:
    """As a .blend, the whole scene. As FBX, the result alone, in its final shape."""
    if path.suffix == ".blend":
        bpy.ops.file.make_paths_absolute()  # the file is moved after it is saved
        bpy.context.preferences.filepaths.file_preview_type = "NONE"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, relative_remap=False, compress=True)
        return
    record = result.fairform_result
    record.color = "OWN"
    for copy in results.meshes(record):
        if copy.data.shape_keys:
            optimum = arrays.read(copy.data.shape_keys.key_blocks[results.SHAPE_KEY].points, "co", np.float32, 3)
            copy.shape_key_clear()
            arrays.set_positions(copy.data, optimum)
    members = results.members(record)
    for other in bpy.context.view_layer.objects:
        other.select_set(other in members)
    bpy.ops.export_scene.fbx(
        filepath=str(path), use_selection=True, bake_anim=False, path_mode="COPY", embed_textures=True
    )
