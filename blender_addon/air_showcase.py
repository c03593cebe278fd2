"""The demo's air: a car's predicted streamlines and pressure, beside OpenFOAM's pressure where that is installed."""

from pathlib import Path

import bpy

from . import rendering, results, summary
from .drawing import number
from .sheet import Tile, write_sheet
from .showcase import activate, save, scale

TILE = (720, 460)
VIEW = (-0.85, -1.0, 0.5)
AIR = {"wind": "+X", "speed": 30}


def tile(scratch: Path, *, with_streamlines: bool = False) -> Tile:
    """Of the active result. One box gives one camera, and the default scale one range of colours."""
    result = bpy.context.active_object
    report, picture = result["fairform"], scratch / f"{result.name} {with_streamlines}.png"
    rendering.render_before_and_after(result, None, picture, view=VIEW, size=TILE, with_streamlines=with_streamlines)
    caption = f"{report.get('source', 'Optimized')}   ·   {number(report['seconds'], 2)} s"
    outcome = summary.flow_outcome if results.is_flow(result) else summary.outcome
    return Tile(picture, outcome(report), caption, scale(result))


def load_car(path: Path) -> bpy.types.Object:
    """Alone in a new scene."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.ply_import(filepath=str(path))
    car = bpy.context.active_object
    car.name = "Car"
    car.data.shade_smooth()
    car.data.set_sharp_from_angle(angle=0.5)
    return car


def run(scratch: Path, output: Path) -> None:
    """`scratch` holds car.ply."""
    car = load_car(scratch / "car.ply")
    bpy.ops.fairform.predict(streamlines=True, **AIR)
    tiles = {"Predict, with streamlines": tile(scratch, with_streamlines=True), "Predict": tile(scratch)}
    car.hide_render = False  # which its next copy takes over
    activate(car)
    try:
        bpy.ops.fairform.verify(**AIR)
    except RuntimeError as refusal:
        print(f"The picture has no simulation beside the prediction. {refusal}")
    else:
        tiles["Verify"] = tile(scratch)
        bpy.context.active_object.location.y = 3 * car.dimensions.y
    write_sheet(output / "air.png", list(tiles), [list(tiles.values())])
    save(output / "air.blend")
