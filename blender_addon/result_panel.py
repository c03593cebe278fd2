"""The sidebar after a run."""

import bpy
import numpy as np

from ..core.protocol.report import REPORT_FORMAT
from . import colors, operators, results, runs, summary
from .drawing import Sidebar, number, paragraph, quantity

_LEGEND = np.linspace(0, 1, 7)


def _readable_report(context: bpy.types.Context) -> dict | None:
    result = results.of_active(context)
    report = result["fairform"].to_dict() if result else {}
    return report if report.get("format", np.inf) <= REPORT_FORMAT else None


class FAIRFORM_PT_result(Sidebar, bpy.types.Panel):
    bl_label = "Result"
    bl_parent_id = "FAIRFORM_PT_main"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return runs.current is None and results.of_active(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        result = results.of_active(context)
        assert result is not None
        if report := _readable_report(context):
            self._draw_report(report)
        else:
            paragraph(self.layout, "A newer Fairform made this result: update to see its figures.", "INFO")

        record = result.fairform_result
        switch = self.layout.row()
        switch.enabled = context.mode == "OBJECT"
        switch.row(align=True).prop(record, "show", expand=True)
        switch.operator(operators.FAIRFORM_OT_discard.bl_idname, text="", icon="TRASH")
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = record.show == "RESULT" and context.mode == "OBJECT"
        column.prop(record, "blend")
        for part in results.meshes(record)[:1]:
            if attributes := part.fairform_result.attributes:
                column.prop(record, "color")
                if field := attributes.get(record.color.lower()):
                    _draw_legend(column, field.peak, colors.FIELDS[field.name].unit)

    def _draw_report(self, report: dict) -> None:
        layout = self.layout
        paragraph(layout, summary.outcome(report), "CHECKMARK" if report["reached"] else "ERROR")
        if report.get("limit"):
            paragraph(layout, report["limit"], "BLANK1")
        table = layout.box().column(align=True)
        rows = summary.figures(report)
        for label, *values in [("", "Before", "After"), *rows]:
            split = table.split(factor=0.42)
            split.active = bool(label)
            split.label(text=label)
            for value in values:
                cell = split.row()
                cell.alignment = "RIGHT"
                cell.label(text=value)
        if len(rows) > 1:
            note = table.row()
            note.active = False
            note.label(text="Worst-case peaks; stress is an estimate")
        for warning in report["warnings"]:
            paragraph(layout, warning, "ERROR", alert=True)


def _draw_legend(layout: bpy.types.UILayout, peak: float, unit: str) -> None:
    row = layout.row(align=True)
    row.alignment = "RIGHT"
    row.label(text="0")
    for color in colors.ramp(_LEGEND):
        dot = row.row(align=True)
        dot.ui_units_x = 0.7
        dot.template_node_socket(color=color)
    row.separator()
    row.label(text=quantity(peak, unit))


class FAIRFORM_PT_assumptions(Sidebar, bpy.types.Panel):
    bl_label = "Assumptions"
    bl_parent_id = "FAIRFORM_PT_result"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _readable_report(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        report = _readable_report(context)
        assert report is not None
        for sentence in (*report["assumptions"], f"Took {number(report['seconds'])} s on {report['device']}."):
            paragraph(self.layout, sentence)
