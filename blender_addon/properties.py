"""What the user sets: the job's settings on the scene, and what belongs to one object on that object."""

import zlib
from typing import Any, TypeVar

import bpy

from ..core.protocol.settings import (
    AIR_NAMES,
    OptimizeSettings,
    PredictSettings,
    Settings,
    Spec,
    VerifySettings,
    specs,
)
from . import estimate, selection

_Kind = TypeVar("_Kind", bound=Settings)

# Less Drag takes these from the Air panel, so that it works in the wind that the arrow shows.
OWN_NAMES = [name for name in specs(OptimizeSettings) if name not in AIR_NAMES or name == "up"]


def enum_items(choices: dict[str, str]) -> list[tuple[str, str, str, int]]:
    """Files store an item's number, so it follows from the value and not from its place in the list.

    The number has 20 bits, because Blender's buttons carry it in a float.
    """
    return [(value.upper(), label, "", zlib.crc32(value.encode()) & 0xFFFFF) for value, label in choices.items()]


def _definition(spec: Spec, default: Any, clamp: bool) -> Any:
    name = f"{spec.label} ({spec.unit})" if spec.unit else spec.label
    shared = {"name": name, "description": spec.help, "options": {"SKIP_SAVE"}}
    if spec.choices:
        return bpy.props.EnumProperty(items=enum_items(spec.choices), default=default.upper(), **shared)
    if spec.limits and clamp:
        shared |= {"min": spec.limits[0], "max": spec.limits[1]}
    kinds = {
        bool: bpy.props.BoolProperty,
        int: bpy.props.IntProperty,
        float: bpy.props.FloatProperty,
        str: bpy.props.StringProperty,
    }
    return kinds[type(default)](default=default, **shared)


def setting_properties(kind: type[Settings], *, clamp: bool) -> dict[str, Any]:
    """One property for each setting. Sliders clamp; arguments do not, so that a wrong one is refused."""
    return {name: _definition(spec, getattr(kind, name), clamp) for name, spec in specs(kind).items()}


def read_settings(kind: type[_Kind], panel: bpy.types.PropertyGroup, arguments: dict[str, Any]) -> _Kind:
    """The settings that the panel's properties stand for, except where an argument takes their place."""

    def plain(value: Any, spec: Spec) -> Any:
        if isinstance(value, float):
            return float(f"{value:.7g}")  # what was typed, before it was rounded to float32
        return value.lower() if spec.choices else value

    given = {name: getattr(panel, name) for name in specs(kind) if hasattr(panel, name)} | arguments
    return kind(**{name: plain(given[name], spec) for name, spec in specs(kind).items() if name in given})


def air_settings(scene: bpy.types.Scene) -> PredictSettings:
    return read_settings(PredictSettings, scene.fairform_air, {})


def _percent() -> Any:
    spec = specs(OptimizeSettings)["reduce"]
    assert spec.limits
    return bpy.props.FloatProperty(
        name=spec.label,
        description=spec.help,
        subtype="PERCENTAGE",
        precision=0,
        default=100 * OptimizeSettings.reduce,
        min=100 * spec.limits[0],
        max=100 * spec.limits[1],
        options=set(),
        get=lambda settings: 100 * settings.reduce,
        set=lambda settings, value: setattr(settings, "reduce", round(value) / 100),
    )


class FairformSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        **{name: each for name, each in setting_properties(OptimizeSettings, clamp=True).items() if name in OWN_NAMES},
        "percent": _percent(),
    }


class FairformAir(bpy.types.PropertyGroup):
    """Predict and Verify share the air. Where their limits differ, Predict's are the wider."""

    __annotations__ = setting_properties(VerifySettings, clamp=True) | setting_properties(PredictSettings, clamp=True)


def _group_names(_owner: bpy.types.Object, context: bpy.types.Context, _typed: str) -> list[str]:
    return sorted({group.name for source in selection.sources(context) for group in source.vertex_groups})


def _length_in_scene() -> float:
    found = estimate.of_selection(bpy.context)
    return max(found.size) if found else 0.0


def _set_real_length(owner: bpy.types.Object, length: float) -> None:
    in_scene = _length_in_scene()
    owner.fairform_scale = length / in_scene if length and in_scene else 1.0


SUPPORT_HELP = "Vertex group that is held in place; without one the object stands on the ground"
LOAD_HELP = "Vertex group that carries the force; without one the main upward face does"
OBJECT_PROPERTIES = {
    "fairform_support": bpy.props.StringProperty(name="Supports", description=SUPPORT_HELP, search=_group_names),
    "fairform_load": bpy.props.StringProperty(name="Load", description=LOAD_HELP, search=_group_names),
    "fairform_scale": bpy.props.FloatProperty(
        name="Real Scale", description="The real size over the size in the scene", default=1.0, min=1e-12, options=set()
    ),
    "fairform_length": bpy.props.FloatProperty(
        name="Real Length",
        description="How long the longest side really is. The model is not resized; 0 goes back to the scene's units",
        subtype="DISTANCE",
        min=0.0,
        precision=3,
        options=set(),
        get=lambda owner: _length_in_scene() * owner.fairform_scale,
        set=_set_real_length,
    ),
}
