"""Uses the panel with mouse and keyboard, inside a windowed Blender. Writes what it saw to FOLDER/seen.json.

blender --enable-event-simulate --python window_rig.py -- SCENARIO FOLDER

FOLDER holds the unzipped extension and model.npz.
"""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

import bpy

FOLDER = Path(sys.argv[-1])
sys.path[:0] = [str(path) for path in (FOLDER, Path(__file__).parent, *FOLDER.glob("extension/wheels/*.whl"))]

import extension  # noqa: E402
import old_blender  # noqa: E402
from extension.blender_addon import arrays, runs  # noqa: E402

seen = {}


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
steps = importlib.import_module(f"window_{sys.argv[-2]}").use_the_panel(seen)
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
