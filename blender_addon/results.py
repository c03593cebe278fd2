"""Finished results: finding them, and the controls that act on all parts of one at once."""

import bpy

from . import colors, fields, pending
from .properties import enum_items

SHAPE_KEY = "Optimized"
_VERSIONS = enum_items({"original": "Original", "result": "Result"})


def is_result(candidate: bpy.types.Object) -> bool:
    return "fairform" in candidate and bool(candidate.fairform_result.stamp)


def is_flow(result: bpy.types.Object) -> bool:
    """Whether it is painted with the air, rather than optimized."""
    return "goal" not in result["fairform"]


def _all() -> list[bpy.types.Object]:
    return [other for other in bpy.context.view_layer.objects if other and is_result(other)]


def of_active(context: bpy.types.Context, *, flow: bool | None = None, stamp: str = "") -> bpy.types.Object | None:
    """The active object's newest result, or else the object itself if it is a result. The arguments narrow that."""
    active = context.view_layer.objects.active
    related = [copy for copy in _all() if active in (copy, copy.fairform_result.original)] if active else []
    wanted = [copy for copy in related if flow in (None, is_flow(copy)) and stamp in ("", copy.fairform_result.stamp)]
    return max(wanted, key=lambda copy: copy.fairform_result.stamp, default=None)


def members(record: "FairformResult") -> list[bpy.types.Object]:
    return [copy for copy in _all() if copy.fairform_result.stamp == record.stamp]


def meshes(record: "FairformResult") -> list[bpy.types.Object]:
    return [copy for copy in members(record) if copy.type == "MESH"]


def _keys(record: "FairformResult") -> list[bpy.types.ShapeKey]:
    keys = [copy.data.shape_keys for copy in meshes(record)]
    return [key.key_blocks[SHAPE_KEY] for key in keys if key and SHAPE_KEY in key.key_blocks]


def _set_blend(record: "FairformResult", value: float) -> None:
    for key in _keys(record):
        key.value = value


def _set_version(record: "FairformResult", number: int) -> None:
    wants_original = number == _VERSIONS[0][3]
    layer = bpy.context.view_layer
    present = set(layer.objects)
    for copy in members(record):
        original = copy.fairform_result.original
        if original not in present:
            copy.hide_set(wants_original)
            continue
        shown, hidden = (original, copy) if wants_original else (copy, original)
        is_selected = hidden.select_get() or shown.select_get()
        if not hidden.hide_render:
            shown.hide_render, hidden.hide_render = False, True
        hidden.select_set(False)
        hidden.hide_set(True)
        shown.hide_set(False)
        shown.select_set(is_selected)
        if layer.objects.active == hidden:
            layer.objects.active = shown
    for copy in members(record):
        if copy.fairform_result.original is None and copy.parent:  # of an instance, so it goes with its parent
            copy.hide_render = copy.parent.hide_render
    colors.update_viewports()


def _color_choices(among: dict[str, fields.Field]) -> list[tuple[str, str, str, int]]:
    return enum_items({"own": "Own Materials", **{name: field.label for name, field in among.items()}})


# Blender does not keep the strings of a list that a function gives it, so they are kept here.
_COLORS, _FLOW_COLORS, _STRUCTURE_COLORS = map(_color_choices, (fields.FIELDS, fields.FLOW, fields.STRUCTURE))


def _colors_of(record: "FairformResult", _context: bpy.types.Context) -> list[tuple[str, str, str, int]]:
    return _FLOW_COLORS if is_result(record.id_data) and is_flow(record.id_data) else _STRUCTURE_COLORS


def _set_color(record: "FairformResult", number: int) -> None:
    field = next(identifier for identifier, _, _, other in _COLORS if other == number).lower()
    for copy in members(record):
        copy.fairform_result.stored_color = number
        if copy.type == "MESH":
            colors.show(copy, field)
    colors.update_viewports()


class FairformResult(bpy.types.PropertyGroup):
    """On every object of a result, beside the report in `["fairform"]`."""

    __annotations__ = {
        "stamp": bpy.props.StringProperty(description="Shared by the parts of one result; later ones sort later"),
        "original": bpy.props.PointerProperty(type=bpy.types.Object),
        "attributes": bpy.props.CollectionProperty(type=colors.FairformAttribute),
        "own_color": bpy.props.StringProperty(description="The colour attribute that the user had active"),
        "stored_color": bpy.props.IntProperty(default=_COLORS[0][3]),
        "blend": bpy.props.FloatProperty(
            name="Blend",
            description="From the old shape to the optimum. The figures and the colours are those of the optimum",
            subtype="FACTOR",
            min=0.0,
            max=1.0,
            default=1.0,
            precision=2,
            options=set(),
            get=lambda record: next((key.value for key in _keys(record)), 1.0),
            set=_set_blend,
        ),
        "show": bpy.props.EnumProperty(
            name="Show",
            description="What the viewport and renders show",
            items=_VERSIONS,
            options=set(),
            get=lambda record: _VERSIONS[0 if record.id_data.hide_get() else 1][3],
            set=_set_version,
        ),
        "color": bpy.props.EnumProperty(
            name="Color",
            description="What colours the result. Stress is von Mises stress, and Cp the pressure coefficient",
            items=_colors_of,
            options=set(),
            get=lambda record: record.stored_color,
            set=_set_color,
        ),
    }


def discard(record: FairformResult) -> None:
    """Delete a result and bring its original back."""
    record.show = "ORIGINAL"
    gone = members(record)
    for other in _all():  # what was made from this result now stands for its original
        if (source := other.fairform_result.original) in gone:
            other.fairform_result.original = source.fairform_result.original
    pending.remove_copies(gone)
