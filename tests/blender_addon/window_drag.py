"""Less Drag, against the real server."""

import bpy
from extension.blender_addon import runs
from window_hands import build_scene, find_button, open_the_tab, press, screenshot, shown, until, viewport


def use_the_panel(seen):
    build_scene("Van", (0.9, 0.9, 0.9), 12, (0.74, 0.51, 0.25, 0.36))
    settings = bpy.context.scene.fairform
    settings.goal, settings.percent = "DRAG", 30
    yield from open_the_tab()
    optimize = yield from find_button("fairform.optimize")
    advance = runs.advance
    runs.advance = lambda run: None if run.latest and run.latest.cp is not None else advance(run)
    yield from press("LEFTMOUSE", *optimize)
    yield from until(lambda: runs.current and runs.current.latest and runs.current.latest.cp is not None)
    seen["running"] = viewport().spaces.active.shading.color_type
    yield from screenshot("running")
    runs.advance = advance
    yield from until(lambda: not runs.current)
    seen["finished"] = {"shown": shown(), "color": bpy.context.view_layer.objects.active.fairform_result.color}
    yield from screenshot("result")
