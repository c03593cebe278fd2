"""The sidebar before and during a run."""

import bpy

from ..core.protocol.materials import MATERIALS
from ..core.protocol.size import size_warning
from . import estimate, operators, properties, runs, selection, summary
from .copying import NO_FACES
from .drawing import Sidebar, dimensions, paragraph, quantity

_SHOWN_ELSEWHERE = {"goal", "reduce", "material", "force", "direction"}


def _settings_column(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.enabled = runs.current is None
    return column


def _fact(layout: bpy.types.UILayout, label: str, text: str) -> None:
    """A line that is read and not set. Its label gives way first, in a narrow sidebar."""
    row = layout.row()
    row.label(text=label)
    value = row.row()
    value.alignment = "RIGHT"
    value.label(text=text)


class FAIRFORM_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Fairform"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.fairform
        goals = layout.row()
        goals.enabled = runs.current is None
        goals.prop(settings, "goal", expand=True)
        column = _settings_column(layout)
        column.prop(settings, "percent", text="Less Mass" if settings.goal == "VOLUME" else "Less Flex", slider=True)
        column.prop(settings, "material")
        if runs.current is not None:
            self._draw_run(runs.current)
            return

        reason = operators.obstacle(context)
        if sources := selection.sources(context):
            if found := estimate.of_selection(context):
                self._draw_estimate(context, column, sources[0], found)
            elif all(source.visible_get() for source in sources):  # what is hidden is only evaluated for a run
                reason = reason or NO_FACES
        button = layout.row()
        button.scale_y, button.enabled = 1.6, reason is None
        button.operator(operators.FAIRFORM_OT_optimize.bl_idname, icon="PLAY")
        if reason:
            paragraph(layout, reason, "ERROR" if reason == operators.NO_SERVER else "INFO")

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
        _fact(facts, "Size" if found.parts == 1 else f"{found.parts} Parts", dimensions(size))
        material = MATERIALS.get(context.scene.fairform.material.lower())
        if found.volume and material:
            _fact(facts, "Mass", f"{quantity(found.volume * metres**3 * material.density, 'kg')} (estimate)")
        else:
            _fact(facts, "Mass", "Known after a run")
        if warning:
            facts.separator()
            paragraph(facts, warning, "ERROR", alert=True)

    def _draw_run(self, run: runs.Run) -> None:
        layout = self.layout
        bar = layout.row()
        bar.scale_y = 1.6
        bar.progress(factor=run.fraction, text="" if run.ratio is None else summary.change(run.goal, run.ratio))
        buttons = layout.row(align=True)  # above the text, whose changing length would move them
        buttons.operator(operators.FAIRFORM_OT_stop.bl_idname)
        buttons.operator(operators.FAIRFORM_OT_cancel.bl_idname, text="Cancel (Esc)")
        paragraph(layout, "Finishing" if run.is_stopping else run.stage, "TIME")
        paragraph(layout, run.device, "MEMORY")


class FAIRFORM_PT_load(Sidebar, bpy.types.Panel):
    bl_label = "Supports and Load"
    bl_parent_id = "FAIRFORM_PT_main"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = _settings_column(self.layout), context.scene.fairform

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
        column = _settings_column(self.layout)
        for name in properties.SETTING_NAMES:
            if name not in _SHOWN_ELSEWHERE:
                column.prop(context.scene.fairform, name)
