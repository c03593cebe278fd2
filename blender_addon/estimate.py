"""The selection's size and volume, measured once and kept until the scene changes."""

from dataclasses import dataclass

import bpy

from . import measuring, selection
from .drawing import redraw_sidebars

_QUIET_SECONDS = 0.3  # so that nothing is measured during a drag or playback


@dataclass(frozen=True)
class Estimate:
    """In the scene's own units."""

    parts: int
    size: tuple[float, float, float]
    volume: float | None


_kept: dict[frozenset[str], Estimate | None] = {}


def of_selection(context: bpy.types.Context) -> Estimate | None:
    """None if no surface is seen. Changes nothing, so a panel may call it."""
    sources = selection.sources(context)
    key = frozenset(source.name_full for source in sources)
    if key not in _kept:
        _kept[key] = _measure(context.view_layer.depsgraph, sources)
    return _kept[key]


def _measure(depsgraph: bpy.types.Depsgraph, sources: list[bpy.types.Object]) -> Estimate | None:
    corners, parts = selection.seen_surface(depsgraph, sources)
    return Estimate(parts, measuring.size(corners), measuring.volume(corners)) if corners.size else None


def forget() -> None:
    _kept.clear()
    if bpy.app.timers.is_registered(_forget_and_redraw):
        bpy.app.timers.unregister(_forget_and_redraw)


def forget_soon() -> None:
    if bpy.app.background:  # where timers never fire
        forget()
    elif _kept:
        if bpy.app.timers.is_registered(_forget_and_redraw):
            bpy.app.timers.unregister(_forget_and_redraw)
        bpy.app.timers.register(_forget_and_redraw, first_interval=_QUIET_SECONDS)


def _forget_and_redraw() -> None:
    _kept.clear()
    redraw_sidebars()
