"""The sidebar's first section, before and during an optimization."""

import bpy

from ..core.protocol.materials import MATERIALS
from ..core.protocol.settings import DRAG_NAMES, OptimizeSettings
from ..core.protocol.size import size_warning
from . import estimate, operators, properties, runs, selection
from .drawing import Sidebar, dimensions, fact, paragraph, quantity
from .run_panel import draw_button

_SHOWN_ELSEWHERE = {"goal", "reduce", "material", "force", "direction", "verified"}
_LESS = {"VOLUME": "Less Mass", "COMPLIANCE": "Less Flex", "DRAG": "Less Drag"}


def settings_column(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.enabled = runs.current is None
    return column


class FAIRFORM_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Fairform"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.fairform
        goals = layout.row()
        goals.enabled = runs.current is None
        goals.prop(settings, "goal", expand=True)
        column = settings_column(layout)
        column.prop(settings, "percent", text=_LESS.get(settings.goal, ""), slider=True)
        column.prop(settings, "verified" if settings.goal == "DRAG" else "material")
        is_reshaping = runs.current is not None and isinstance(runs.current.settings, OptimizeSettings)
        if not is_reshaping and (found := estimate.of_selection(context)):
            self._draw_estimate(context, column, selection.sources(context)[0], found)
        draw_button(layout, context, operators.FAIRFORM_OT_optimize)

    def _draw_estimate(
        self, context: bpy.types.Context, column: bpy.types.UILayout, lead: bpy.types.Object, found: estimate.Estimate
    ) -> None:
        metres = selection.metres_per_unit(context.scene) * lead.fairform_scale
        size = [side * metres for side in found.size]
        warning = size_warning(max(size))
        length = column.row()
        length.alert = warning is not None
        length.prop(lead, "fairform_length")
        facts = self.layout.box().column(align=True)
        fact(facts, "Size" if found.parts == 1 else f"{found.parts} Parts", dimensions(size))
        material = MATERIALS.get(context.scene.fairform.material.lower())
        if context.scene.fairform.goal == "DRAG":
            fact(facts, "Wind", f"{context.scene.fairform_air.speed:g} m/s, as set under Air")
        elif found.volume and material:
            fact(facts, "Mass", f"{quantity(found.volume * metres**3 * material.density, 'kg')} (estimate)")
        else:
            fact(facts, "Mass", "Known after a run")
        if warning:
            facts.separator()
            paragraph(facts, warning, "ERROR", alert=True)


class FAIRFORM_PT_load(Sidebar, bpy.types.Panel):
    bl_label = "Supports and Load"
    bl_parent_id = "FAIRFORM_PT_main"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.scene.fairform.goal != "DRAG"

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = settings_column(self.layout), context.scene.fairform

        def assume(sentence: str) -> None:
            note = column.column()
            note.active = False
            paragraph(note, sentence)
            column.separator()

        for lead in selection.sources(context)[:1]:
            column.prop(lead, "fairform_support", icon="GROUP_VERTEX")
            if not lead.fairform_support:
                assume("No group: it stands on the ground.")
            column.prop(lead, "fairform_load", icon="GROUP_VERTEX")
            if not lead.fairform_load:
                assume("No group: its main upward face is pushed down, and sideways with a fifth of the force.")
        column.prop(settings, "force")
        if not settings.force:
            assume("No force: one is assumed to suit the size, and there is no safety factor.")
        column.prop(settings, "direction")


class FAIRFORM_PT_advanced(Sidebar, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = "FAIRFORM_PT_main"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = settings_column(self.layout), context.scene.fairform
        idle = properties.AIR_NAMES if settings.goal == "DRAG" else DRAG_NAMES
        for name in properties.OWN_NAMES:
            if name not in _SHOWN_ELSEWHERE | idle:
                column.prop(settings, name)
