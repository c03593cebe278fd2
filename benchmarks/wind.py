"""How often the automatic wind meets the nose, as each object was imported and turned by a random angle.

python benchmarks/wind.py OBJECTS_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
from objects import entries
from scipy.spatial.transform import Rotation

from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import AXES, FlowSettings
from fairform.core.protocol.wind import wind_frame

ROAD = ("car", "truck")
TOLERANCE = 1.0  # degrees


def error(body: Body, up: str, nose: str, turn: float) -> float:
    """Degrees between the guess and the wind that meets the nose, once the object is turned about its up axis."""
    rotation = Rotation.from_rotvec(turn * np.array(AXES[up])).as_matrix()
    wind = wind_frame(Body(body.vertices @ rotation.T, body.faces), FlowSettings(up=up))[0]
    return float(np.degrees(np.arccos(np.clip(-wind @ rotation @ AXES[nose], -1, 1))))


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    objects, errors = [entry for entry in entries(folder) if entry.nose], []
    print("| Object | Kind | Faces | Error as imported, ° | Turned, ° | ms |\n|---|---|---|---|---|---|")
    for entry in objects:
        body, start = entry.body(), time.perf_counter()
        imported, turned = (error(body, entry.up, entry.nose, turn) for turn in (0, rng.uniform(0, 2 * np.pi)))
        ms = 1e3 * (time.perf_counter() - start) / 2
        print(f"| {entry.name} | {entry.kind} | {len(body.faces)} | {imported:.2f} | {turned:.2f} | {ms:.0f} |")
        errors.append((imported, turned))

    print("\n| Objects | Count | Axis right | Nose right | Turned: axis | Turned: nose |\n|---|---|---|---|---|---|")
    road = np.array([entry.kind in ROAD for entry in objects])
    for label, group in (("Cars and trucks", np.array(errors)[road]), ("All with a nose", np.array(errors))):
        axis, nose = (np.minimum(group, 180 - group) < TOLERANCE).sum(axis=0), (group < TOLERANCE).sum(axis=0)
        print(f"| {label} | {len(group)} | {axis[0]} | {nose[0]} | {axis[1]} | {nose[1]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
