"""Uses the panel with mouse and keyboard, inside a windowed Blender. Writes what it saw to FOLDER/seen.json.

blender --enable-event-simulate --python window_rig.py -- FOLDER, where FOLDER holds the unzipped extension.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import bpy
import numpy as np

FOLDER = Path(sys.argv[-1])
sys.path[:0] = [str(path) for path in (FOLDER, Path(__file__).parent, *FOLDER.glob("extension/wheels/*.whl"))]

import extension  # noqa: E402
import old_blender  # noqa: E402
from extension.blender_addon import arrays, panels, runs  # noqa: E402

SIDEBAR_WIDTH = 280  # as it opens in Blender 4.5 and later
seen = {}


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def inside(region_type):
    region = next(region for region in viewport().regions if region.type == region_type)
    return {"window": window(), "area": viewport(), "region": region}


def until(condition):
    while not condition():
        yield


def settle(seconds=0.5):
    end = time.monotonic() + seconds
    yield from (None for _ in range(4))
    yield from until(lambda: time.monotonic() > end)


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield


def press(key, x, y, **modifiers):
    yield from move(x, y)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=x, y=y, **modifiers)
        yield


def find_button(operator):
    """Slides the mouse down the sidebar until Blender names the operator under it."""
    sidebar = inside("UI")["region"]
    x = sidebar.x + sidebar.width // 4
    for y in range(sidebar.y + sidebar.height - 80, sidebar.y, -8):
        yield from move(x, y)
        yield
        with bpy.context.temp_override(**inside("UI")):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if operator in bpy.context.window_manager.clipboard:
                    return x, y - 4
    raise LookupError(f"no button for {operator}")


def open_the_tab():
    drawn = []
    panels.FAIRFORM_PT_main.append(lambda *_: drawn.append(True))
    viewport().spaces.active.show_region_ui = True
    yield from settle()
    sidebar = inside("UI")["region"]
    edge, y = sidebar.x + 8, sidebar.y + sidebar.height - 20
    wider = edge + sidebar.width - SIDEBAR_WIDTH
    for x, value in ((edge, "PRESS"), (wider, "RELEASE")):
        yield from move(x - 1, y)
        yield from move(x, y)
        window().event_simulate("LEFTMOUSE", value, x=x, y=y)
        yield from settle(0.1)
    while not drawn:
        y -= 30
        yield from press("LEFTMOUSE", sidebar.x + sidebar.width - 10, y)
        yield


def screenshot(name):
    yield from move(viewport().x + 200, viewport().y + 20)
    yield from settle()
    with bpy.context.temp_override(**inside("WINDOW")):
        bpy.ops.screen.screenshot_area(filepath=str(FOLDER / f"{name}.png"))


def shown():
    return [other.name for other in bpy.context.view_layer.objects if other.visible_get()]


def build_scene():
    bpy.data.batch_remove(list(bpy.data.objects))
    chair = np.load(FOLDER / "chair.npz")
    mesh = bpy.data.meshes.new("Chair")
    mesh.from_pydata(chair["vertices"].tolist(), [], chair["faces"].tolist())
    model = bpy.data.objects.new("Chair", mesh)
    model.rotation_euler.z = np.pi / 2
    bpy.context.scene.collection.objects.link(model)
    model.select_set(True)
    bpy.context.view_layer.objects.active = model
    space = viewport().spaces.active
    space.region_3d.view_location, space.region_3d.view_distance = (0.15, 0.1, 0.43), 1.7
    space.region_3d.view_rotation = (0.77, 0.54, 0.2, 0.28)
    space.show_gizmo = space.show_region_toolbar = space.overlay.show_cursor = False
    with bpy.context.temp_override(**inside("WINDOW")):
        bpy.ops.ed.undo_push()


def has_frame():
    assert runs.current, "the job ended before its first frame"
    return runs.current.ratio is not None


def use_the_panel():
    build_scene()
    settings = bpy.context.scene.fairform
    settings.resolution = 32
    yield from open_the_tab()
    yield from screenshot("before")
    optimize = yield from find_button("fairform.optimize")

    # The first run is held at its first frame, so that there is time to look around.
    settings.percent = 95
    advance = runs.advance
    runs.advance = lambda run: advance(run) if run.ratio is None else None
    yield from press("LEFTMOUSE", *optimize)
    yield from until(has_frame)
    copy, model = bpy.context.view_layer.objects.active, bpy.data.objects["Chair"]
    moved = float(abs(arrays.positions(copy.data) - arrays.positions(model.data)).max())
    seen["running"] = {"shown": shown(), "moved": moved, "device": runs.current.device}
    yield from screenshot("running")
    stop = yield from find_button("fairform.stop")
    yield from press("ESC", *stop)
    yield from settle()
    seen["after Esc"] = {"shown": shown(), "objects": len(bpy.data.objects), "running": bool(runs.current)}
    runs.advance = advance

    yield from press("LEFTMOUSE", *optimize)
    yield from until(has_frame)
    yield from press("LEFTMOUSE", *stop)
    yield from until(lambda: not runs.current)
    seen["after Stop and Keep"] = {"shown": shown(), **bpy.context.view_layer.objects.active["fairform"].to_dict()}
    yield from screenshot("stopped")
    yield from press("Z", viewport().x + 200, viewport().y + 200, ctrl=True)
    yield from settle()
    seen["after one undo"] = {"shown": shown(), "objects": len(bpy.data.objects)}

    settings = bpy.context.scene.fairform
    settings.goal, settings.percent, settings.resolution = "COMPLIANCE", 30, 32
    yield from settle()
    yield from press("LEFTMOUSE", *optimize)
    yield from until(lambda: not runs.current)
    seen["finished"] = {"shown": shown(), "color": viewport().spaces.active.shading.color_type}
    yield from screenshot("result")

    # The rest of the panels, for an object that is far too large and with no server installed.
    with bpy.context.temp_override(**inside("WINDOW")):
        bpy.ops.fairform.discard()
    bpy.data.objects["Chair"].fairform_length = 920
    os.environ["FAIRFORM_HOME"] = str(FOLDER)
    for panel in (panels.FAIRFORM_PT_load, panels.FAIRFORM_PT_advanced):
        bpy.utils.unregister_class(panel)
        panel.bl_idname, panel.bl_options = f"{panel.__name__}_open", set()
        bpy.utils.register_class(panel)
    yield from screenshot("warnings")


def step():
    try:
        next(steps)
        return 0.01
    except StopIteration:
        (FOLDER / "seen.json").write_text(json.dumps(seen))
    except Exception:
        traceback.print_exc()
    runs.session.close()
    sys.stdout.flush()
    os._exit(0)


bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "FXAA"
old_blender.bridge(arrays)
extension.register()
steps = use_the_panel()
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
