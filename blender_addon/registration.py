"""Everything that the add-on adds to Blender, and takes away again."""

import bpy

from . import colors, estimate, operators, panels, pending, properties, result_panel, results, runs

_CLASSES = (
    properties.FairformSettings,
    pending.FairformSwap,
    pending.FairformPending,
    colors.FairformAttribute,
    results.FairformResult,
    operators.FAIRFORM_OT_optimize,
    operators.FAIRFORM_OT_stop,
    operators.FAIRFORM_OT_cancel,
    operators.FAIRFORM_OT_discard,
    panels.FAIRFORM_PT_main,
    result_panel.FAIRFORM_PT_result,
    result_panel.FAIRFORM_PT_assumptions,
    panels.FAIRFORM_PT_load,
    panels.FAIRFORM_PT_advanced,
)
_PROPERTIES = (
    (bpy.types.Scene, "fairform", bpy.props.PointerProperty(type=properties.FairformSettings)),
    (bpy.types.Scene, "fairform_pending", bpy.props.PointerProperty(type=pending.FairformPending)),
    (bpy.types.Screen, "fairform_color_type", bpy.props.StringProperty()),
    (bpy.types.Object, "fairform_result", bpy.props.PointerProperty(type=results.FairformResult)),
    *((bpy.types.Object, name, definition) for name, definition in properties.OBJECT_PROPERTIES.items()),
)


@bpy.app.handlers.persistent
def _before_data_is_replaced(*_: object) -> None:
    runs.cancel()


@bpy.app.handlers.persistent
def _after_data_is_replaced(*_: object) -> None:
    pending.roll_back()  # the file or the undo step may have been written during a job
    estimate.forget()
    colors.update_viewports()


@bpy.app.handlers.persistent
def _after_a_change(*_: object) -> None:
    estimate.forget_soon()


_HANDLERS = (
    *((name, _before_data_is_replaced) for name in ("undo_pre", "redo_pre", "load_pre")),
    *((name, _after_data_is_replaced) for name in ("undo_post", "redo_post", "load_post")),
    *((name, _after_a_change) for name in ("depsgraph_update_post", "frame_change_post")),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, definition in _PROPERTIES:
        setattr(owner, name, definition)
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).append(handler)


def unregister() -> None:
    runs.cancel()
    runs.session.close()
    estimate.forget()
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).remove(handler)
    for owner, name, _ in _PROPERTIES:
        delattr(owner, name)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
