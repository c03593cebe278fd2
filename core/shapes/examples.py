"""Three fixed, deliberately over-built objects of real size, each symmetric about y = 0.

No two visible faces overlap in one plane, since renderers draw such patches black.
"""

import argparse
from pathlib import Path

import numpy as np
from trimesh import Trimesh

from .parts import assemble, box, level, loft, mirrored, plate, slab, strut
from .sections import rectangle


def chair() -> Trimesh:
    """A wooden dining chair facing -X, with 55 mm legs and its seat at 0.46 m."""
    leg = rectangle(0.055, 0.055, 0.004)
    rake = ((0.235, 0.0), (0.195, 0.36), (0.195, 0.48), (0.265, 0.92))  # (x, z) up a back post
    side = [
        slab(leg, 0, 0.43).moved(-0.195, 0.195),
        loft([level(leg, z) + np.array([x, 0.195, 0]) for x, z in rake]),
        box((0, 0.195, 0.39), (0.39, 0.034, 0.07), 0.002),
        box((0.01, 0.195, 0.16), (0.41, 0.034, 0.042), 0.003),
    ]
    slat = strut((0.2077, 0, 0.56), (0.2555, 0, 0.86), rectangle(0.054, 0.024, 0.003))
    return assemble(
        [
            *mirrored(*side, slat.moved(y=0.097)),
            slat,
            box((-0.016, 0, 0.4375), (0.456, 0.47, 0.045), 0.007, 3),
            *mirrored(box((0.195, 0, 0.39), (0.034, 0.39, 0.07), 0.002), axis=0),
            box((0, 0, 0.16), (0.042, 0.39, 0.034), 0.003),
            box((0, 0, 0), (0.036, 0.39, 0.05), 0.003).turned(0.158, 1).moved(0.2077, 0, 0.56),
            box((0, 0, 0), (0.038, 0.39, 0.09), 0.005, 2).turned(0.158, 1).moved(0.2555, 0, 0.86),
        ]
    )


def table() -> Trimesh:
    """A 1.4 by 0.8 m farmhouse table with a 60 mm top, an apron and 95 mm legs."""
    stations = ((0.072, 0.0), (0.095, 0.54), (0.095, 0.71))  # (width, z) up a leg
    leg = loft([level(rectangle(width, width, 0.006), z) for width, z in stations]).moved(0.59, 0.3)
    return assemble(
        [
            box((0, 0, 0.72), (1.4, 0.8, 0.06), 0.009, 3),
            *mirrored(*mirrored(leg), box((0.6, 0, 0.64), (0.045, 0.6, 0.12), 0.003), axis=0),
            *mirrored(box((0, 0.31, 0.64), (1.18, 0.045, 0.12), 0.003)),
        ]
    )


def bracket() -> Trimesh:
    """A 120 mm wall bracket: a drilled wall plate at x = 0, an arm towards +X at the top, and two gussets."""
    wall = plate(rectangle(0.084, 0.12, 0.006, 4), 0.014, [(0, -0.038, 0.006), (0, 0.018, 0.006)], 24)
    arm = plate(rectangle(0.118, 0.076, 0.006, 4), 0.014, [(-0.012, 0, 0.005), (0.038, 0, 0.005)], 24)
    web = np.array([(0.007, 0.012), (0.02, 0.012), (0.108, 0.098), (0.108, 0.111), (0.007, 0.111)])
    gusset = slab(web, 0.02, 0.032).facing("xzy")
    return assemble([wall.facing("yzx").moved(z=0.06), arm.moved(0.061, 0, 0.1045), *mirrored(gusset)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Write chair.ply, table.ply and bracket.ply.")
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for make in (chair, table, bracket):
        make().export(folder / f"{make.__name__}.ply")


if __name__ == "__main__":
    main()
