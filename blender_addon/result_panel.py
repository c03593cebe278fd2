"""The sidebar after a run. An object may have a result of each kind, and each kind has its own panel."""

from typing import ClassVar

import bpy
import numpy as np

from ..core.protocol.report import FLOW_REPORT_FORMAT, REPORT_FORMAT
from . import operators, results, runs, summary
from .drawing import Sidebar, fact, paragraph, quantity
from .fields import FIELDS, Field

_LEGEND = np.linspace(0, 1, 7)


def readable_report(result: bpy.types.Object | None) -> dict | None:
    if result is None:
        return None
    report, newest = result["fairform"].to_dict(), FLOW_REPORT_FORMAT if results.is_flow(result) else REPORT_FORMAT
    return report if report.get("format", np.inf) <= newest else None


class _Result(Sidebar):
    bl_label = "Result"
    layout: bpy.types.UILayout
    flow: ClassVar[bool]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return runs.current is None and results.of_active(context, flow=cls.flow) is not None

    def draw(self, context: bpy.types.Context) -> None:
        result = results.of_active(context, flow=self.flow)
        assert result is not None
        if report := readable_report(result):
            self._draw_figures(report)
            for warning in report["warnings"]:
                paragraph(self.layout, warning, "ERROR", alert=True)
        else:
            paragraph(self.layout, "A newer Fairform made this result: update to see its figures.", "INFO")

        record = result.fairform_result
        switch = self.layout.row()
        switch.enabled = context.mode == "OBJECT"
        switch.row(align=True).prop(record, "show", expand=True)
        switch.operator(operators.FAIRFORM_OT_discard.bl_idname, text="", icon="TRASH").stamp = record.stamp
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = record.show == "RESULT" and context.mode == "OBJECT"
        if not self.flow:
            column.prop(record, "blend")
        for part in results.meshes(record)[:1]:
            if attributes := part.fairform_result.attributes:
                column.prop(record, "color")
                if entry := attributes.get(record.color.lower()):
                    _draw_legend(column, FIELDS[entry.name], entry.peak)

    def _draw_figures(self, report: dict) -> None:
        raise NotImplementedError


def _draw_legend(layout: bpy.types.UILayout, field: Field, peak: float) -> None:
    row = layout.row(align=True)
    row.alignment = "RIGHT"
    row.label(text=quantity(field.low(peak), field.unit))
    for color in field.colors(_LEGEND):
        dot = row.row(align=True)
        dot.ui_units_x = 0.7
        dot.template_node_socket(color=color)
    row.separator()
    row.label(text=quantity(peak, field.unit))


class _Assumptions(Sidebar):
    bl_label = "Assumptions"
    layout: bpy.types.UILayout
    flow: ClassVar[bool]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return readable_report(results.of_active(context, flow=cls.flow)) is not None

    def draw(self, context: bpy.types.Context) -> None:
        report = readable_report(results.of_active(context, flow=self.flow))
        assert report is not None
        for sentence in (*report["assumptions"], (summary.flow_effort if self.flow else summary.effort)(report)):
            paragraph(self.layout, sentence)


class FAIRFORM_PT_result(_Result, bpy.types.Panel):
    bl_parent_id = "FAIRFORM_PT_main"
    flow = False

    def _draw_figures(self, report: dict) -> None:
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


class FAIRFORM_PT_assumptions(_Assumptions, bpy.types.Panel):
    bl_parent_id = "FAIRFORM_PT_result"
    flow = False


class FAIRFORM_PT_air_result(_Result, bpy.types.Panel):
    bl_parent_id = "FAIRFORM_PT_air"
    flow = True

    def _draw_figures(self, report: dict) -> None:
        table = self.layout.box().column(align=True)
        for label, value in summary.flow_figures(report):
            fact(table, label, value)


class FAIRFORM_PT_air_assumptions(_Assumptions, bpy.types.Panel):
    bl_parent_id = "FAIRFORM_PT_air_result"
    flow = True
