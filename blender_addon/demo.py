"""Install the extension into the bpy wheel, optimize four objects, predict the air on a car, and render them.

python blender_addon/demo.py ZIP OUTPUT_FOLDER
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXTENSION = "bl_ext.user_default.fairform"
WRITE_CARS = """
import sys, numpy
from fairform.core.shapes.cars import car
for seed, path in zip((0, 4), sys.argv[1:]):
    car(numpy.random.default_rng(seed)).export(path)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extension", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        subprocess.run([sys.executable, "-m", "fairform.core.shapes.examples", scratch], check=True)
        subprocess.run(
            [sys.executable, "-c", WRITE_CARS, *(Path(scratch, name) for name in ("car.ply", "boxy.ply"))], check=True
        )
        os.environ["BLENDER_USER_RESOURCES"] = scratch
        import bpy  # which reads that variable as it is imported

        bpy.ops.extensions.package_install_files(
            filepath=str(arguments.extension.absolute()), repo="user_default", enable_on_install=True
        )
        try:
            for name in ("drag_showcase", "showcase", "air_showcase"):
                showcase = importlib.import_module(f"{EXTENSION}.blender_addon.{name}")
                showcase.run(Path(scratch), arguments.output.absolute())
        finally:
            bpy.ops.preferences.addon_disable(module=EXTENSION)  # which ends the server


if __name__ == "__main__":
    main()
