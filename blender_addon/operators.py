"""The operators. Optimize is modal behind its button, and blocks when a script calls it."""

from typing import Any

import bpy

from ..core.protocol.client import ServerError, installed_server
from ..core.protocol.discovery import shared_address_file
from ..core.protocol.errors import NO_SERVER, RefusalError
from ..core.protocol.report import Report
from . import properties, results, runs, selection
from .drawing import redraw_sidebars
from .summary import outcome

_TICK_SECONDS = 0.05


def has_server() -> bool:
    return installed_server() is not None or shared_address_file().exists()


def obstacle(context: bpy.types.Context) -> str | None:
    """Why Optimize cannot run now."""
    if runs.current is not None:
        return "A job is running: wait for it, or cancel it."
    if not has_server():
        return NO_SERVER
    if not selection.sources(context):
        return "Select an object."
    return None


class FAIRFORM_OT_optimize(bpy.types.Operator):
    """Make a lighter or stiffer copy of the selection, and show it in place of the original"""

    bl_idname = "fairform.optimize"
    bl_label = "Optimize"
    bl_options = {"UNDO"}  # noqa: RUF012
    __annotations__ = {
        **properties.setting_properties(clamp=False),
        "support": bpy.props.StringProperty(
            name="Supports", description=properties.SUPPORT_HELP, options={"SKIP_SAVE"}
        ),
        "load": bpy.props.StringProperty(name="Load", description=properties.LOAD_HELP, options={"SKIP_SAVE"}),
        "real_length": bpy.props.FloatProperty(
            name="Real Length", description="How long the longest side really is, in metres", options={"SKIP_SAVE"}
        ),
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if reason := obstacle(context):
            cls.poll_message_set(reason)
        return reason is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            return self._succeed(runs.wait(self._start(context)))
        except (RefusalError, ServerError) as error:
            return self._fail(context, error)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        try:
            self._run = self._start(context)
        except (RefusalError, ServerError) as error:
            return self._fail(context, error)
        self._timer = context.window_manager.event_timer_add(_TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if runs.current is not self._run or (event.type, event.value) == ("ESC", "PRESS"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            report = runs.advance(self._run)
        except (RefusalError, ServerError) as error:
            return self._fail(context, error)
        finally:
            redraw_sidebars()
            if runs.current is not self._run:
                context.window_manager.event_timer_remove(self._timer)
        return self._succeed(report) if report else {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        if runs.current is self._run:
            runs.cancel()
        context.window_manager.event_timer_remove(self._timer)
        redraw_sidebars()

    def _start(self, context: bpy.types.Context) -> runs.Run:
        """An argument that is left out takes the panel's value."""

        def value(name: str, in_panel: Any) -> Any:
            return getattr(self, name) if self.properties.is_property_set(name) else in_panel

        lead, panel = selection.sources(context)[0], context.scene.fairform
        self._mode = lead.mode
        settings = {name: value(name, getattr(panel, name)) for name in properties.SETTING_NAMES}
        support, load = value("support", lead.fairform_support), value("load", lead.fairform_load)
        return runs.start(context, properties.read_settings(settings), support, load, self.real_length)

    def _succeed(self, report: Report) -> set[str]:
        self.report({"INFO"}, outcome(vars(report)))
        for sentence in (*([report.limit] if report.limit else []), *report.warnings):
            self.report({"WARNING"}, sentence)
        return {"FINISHED"}

    def _fail(self, context: bpy.types.Context, error: Exception) -> set[str]:
        if self._mode != "OBJECT" and bpy.ops.object.mode_set.poll():
            bpy.ops.object.mode_set(mode=self._mode)
        self.report({"ERROR"}, str(error))  # which raises in a script
        return {"CANCELLED"}


class FAIRFORM_OT_stop(bpy.types.Operator):
    """Finish now, with the shape reached so far"""

    bl_idname = "fairform.stop"
    bl_label = "Stop and Keep"

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return runs.current is not None and not runs.current.is_stopping

    def execute(self, _context: bpy.types.Context) -> set[str]:
        runs.stop()
        return {"FINISHED"}


class FAIRFORM_OT_cancel(bpy.types.Operator):
    """End the job and leave the scene as it was (Esc)"""

    bl_idname = "fairform.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return runs.current is not None

    def execute(self, _context: bpy.types.Context) -> set[str]:
        runs.cancel()
        return {"FINISHED"}


class FAIRFORM_OT_discard(bpy.types.Operator):
    """Delete the result and bring the original back"""

    bl_idname = "fairform.discard"
    bl_label = "Discard Result"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return runs.current is None and context.mode == "OBJECT" and results.of_active(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        if result := results.of_active(context):
            results.discard(result.fairform_result)
        return {"FINISHED"}
