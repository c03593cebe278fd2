"""Sentences and quantities, as the sidebar shows them."""

import textwrap

import bpy

_PREFIXES = {
    "m": ((1.0, "m"), (1e-3, "mm"), (1e-6, "µm"), (1e-9, "nm")),
    "kg": ((1e3, "t"), (1.0, "kg"), (1e-3, "g"), (1e-6, "mg")),
    "Pa": ((1e9, "GPa"), (1e6, "MPa"), (1e3, "kPa"), (1.0, "Pa")),
}
_LETTER_PIXELS = 6.0  # the interface font's mean width, with a little to spare
_MARGIN_PIXELS = 52
_ICON_PIXELS = 26


class Sidebar:
    """Where all of the add-on's panels go."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fairform"


def number(value: float) -> str:
    """Three significant digits, without an exponent for everyday values."""
    return f"{float(f'{value:.3g}'):,.10g}"


def _prefix(value: float, unit: str) -> tuple[float, str]:
    return next((entry for entry in _PREFIXES[unit] if value >= entry[0]), _PREFIXES[unit][-1])


def quantity(value: float, unit: str) -> str:
    """`value` is in the SI `unit`; a plain number has the unit ""."""
    if not unit or not value:
        return number(value)
    factor, name = _prefix(value, unit)
    return f"{number(value / factor)} {name}"


def dimensions(metres: list[float]) -> str:
    factor, name = _prefix(max(metres), "m")
    return " \N{MULTIPLICATION SIGN} ".join(number(side / factor) for side in metres) + f" {name}"


def paragraph(layout: bpy.types.UILayout, text: str, icon: str = "NONE", *, alert: bool = False) -> None:
    """Labels do not wrap by themselves."""
    pixels = bpy.context.region.width / bpy.context.preferences.system.ui_scale - _MARGIN_PIXELS
    if icon != "NONE":
        pixels -= _ICON_PIXELS
    column = layout.column(align=True)
    column.alert = alert
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(12, int(pixels / _LETTER_PIXELS))):
        column.label(text=line, icon=icon)
        icon = icon if icon == "NONE" else "BLANK1"


def redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) == (Sidebar.bl_space_type, Sidebar.bl_region_type):
                    region.tag_redraw()
