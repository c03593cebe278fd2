"""The sidebar's Air section, before and during a run."""

import bpy

from ..core.protocol.errors import RefusalError
from ..core.protocol.settings import FlowSettings, VerifySettings, specs
from ..core.protocol.size import size_warning
from . import arrow, estimate, operators, properties, runs, selection
from .drawing import Sidebar, paragraph
from .panels import settings_column
from .run_panel import draw_button

_SHOWN_AT_ONCE = ("speed", "ground", "quality")


class FAIRFORM_PT_air(Sidebar, bpy.types.Panel):
    bl_label = "Air"

    def draw(self, context: bpy.types.Context) -> None:
        column, air = settings_column(self.layout), context.scene.fairform_air
        wind = column.row(align=True)
        wind.prop(air, "wind")
        wind.prop(air, "flip", text="", icon="ARROW_LEFTRIGHT")
        notes = column.column()
        for name in _SHOWN_AT_ONCE:
            column.prop(air, name)
        draw_button(self.layout, context, operators.FAIRFORM_OT_verify)

        if runs.current is not None:
            if isinstance(runs.current.settings, FlowSettings):
                arrow.offer(arrow.shown_in(context.area))  # whatever is selected meanwhile
        elif found := estimate.of_selection(context):
            self._draw_wind(context, notes, found)
            self._draw_size(context, found)

    def _draw_wind(self, context: bpy.types.Context, notes: bpy.types.UILayout, found: estimate.Estimate) -> None:
        try:
            wind = estimate.wind(context, properties.air_settings(context.scene))
        except RefusalError as refusal:
            paragraph(notes, str(refusal), "ERROR", alert=True)
            return
        if wind is None:
            notes.operator(operators.FAIRFORM_OT_show_wind.bl_idname)
        else:
            arrow.offer(arrow.Arrow(tuple(wind), found.centre, found.size))

    def _draw_size(self, context: bpy.types.Context, found: estimate.Estimate) -> None:
        for lead in selection.sources(context)[:1]:
            if warning := size_warning(
                max(found.size) * selection.metres_per_unit(context.scene) * lead.fairform_scale
            ):
                paragraph(self.layout, warning, "ERROR", alert=True)


class FAIRFORM_PT_air_advanced(Sidebar, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = "FAIRFORM_PT_air"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        column, air = settings_column(self.layout), context.scene.fairform_air
        if runs.current is None:
            for lead in selection.sources(context)[:1]:
                column.prop(lead, "fairform_length")
        for name in specs(VerifySettings):
            if name not in ("wind", "flip", *_SHOWN_AT_ONCE):
                row = column.row()
                row.active = air.ground or name != "clearance"
                row.prop(air, name)
