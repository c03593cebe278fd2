"""The demo's Less Drag: a car's pressure before and after, and what OpenFOAM finds where that is installed."""

from dataclasses import replace
from pathlib import Path

import bpy

from . import summary
from .air_showcase import AIR, load_car, tile
from .drawing import quantity
from .sheet import write_sheet
from .showcase import activate, save


def _simulated(shape: bpy.types.Object) -> float | None:
    """Its drag, if there is OpenFOAM."""
    activate(shape)
    try:
        bpy.ops.fairform.verify(keep_topology=True, **AIR)
    except RuntimeError as refusal:
        print(f"The gain is not simulated. {refusal}")
        return None
    drag = bpy.context.active_object["fairform"]["drag"]
    bpy.ops.fairform.discard()
    return drag


def run(scratch: Path, output: Path) -> None:
    """`scratch` holds boxy.ply."""
    car = load_car(scratch / "boxy.ply")
    old = _simulated(car)
    bpy.ops.fairform.predict(**AIR)
    before = tile(scratch)
    bpy.ops.fairform.discard()
    bpy.ops.fairform.optimize(goal="DRAG", reduce=0.35, **AIR)
    result = bpy.context.active_object
    after = tile(scratch)
    print(f"{result.name}: {after.title}, in {result['fairform']['seconds']:.1f} s")
    if old and (new := _simulated(result)):
        before = replace(before, caption=f"OpenFOAM finds {quantity(old, 'N')}")
        after = replace(after, caption=f"OpenFOAM finds {quantity(new, 'N')}: {summary.change('drag', new / old)}")
    write_sheet(output / "drag.png", ["Original", "Less Drag"], [[before, after]])
    save(output / "drag.blend")
