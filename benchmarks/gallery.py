"""Render the meshes that shapes.py saved, each before and after, into one sheet. Needs bpy.

python benchmarks/gallery.py SAVED_FOLDER SHEET.png
"""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw

SIDE, COLUMNS = 330, 6
VIEW = Vector((0.65, -1.0, 0.45)).normalized()


def studio() -> bpy.types.Scene:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 16, False, 0
    scene.view_settings.view_transform = "Standard"
    # Shadowless suns show each face by its normal alone, and so show every ripple.
    for strength, direction in ((1.9, (-0.3, -0.7, 1.0)), (0.7, (1.0, 0.1, 0.2)), (0.25, VIEW)):
        bpy.ops.object.light_add(type="SUN", rotation=Vector(direction).to_track_quat("Z", "Y").to_euler())
        bpy.context.object.data.energy, bpy.context.object.data.use_shadow = strength, False
    bpy.ops.object.camera_add(location=VIEW * 5, rotation=VIEW.to_track_quat("Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.98
    return scene


def render(scene: bpy.types.Scene, vertices: np.ndarray, faces: np.ndarray, path: Path) -> Image.Image:
    mesh = bpy.data.meshes.new("Shape")
    mesh.from_pydata(vertices.tolist(), [], faces.tolist())
    scene.collection.objects.link(shape := bpy.data.objects.new("Shape", mesh))
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    bpy.data.batch_remove([shape, mesh])
    return Image.open(path).copy()


def main(folder: Path, output: Path) -> None:
    scene, files = studio(), sorted(folder.glob("*.npz"))
    sheet = Image.new("RGB", (COLUMNS * SIDE, -(-2 * len(files) // COLUMNS) * SIDE), "white")
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files):
            saved = np.load(file)
            low, high = saved["before"].min(0), saved["before"].max(0)
            turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) if saved["up"] == "+y" else np.eye(3)
            for side, name in enumerate(("before", "after")):
                vertices = (saved[name] - (low + high) / 2) / np.linalg.norm(high - low) @ turn
                picture = render(scene, vertices, saved[f"{name}_faces"], Path(scratch) / "view.png")
                row, column = divmod(2 * number + side, COLUMNS)
                sheet.paste(picture, (column * SIDE, row * SIDE), picture)
                ImageDraw.Draw(sheet).text((column * SIDE + 4, row * SIDE + 2), name if side else file.stem, "black")
    sheet.save(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
