"""From a scene and a layout to OpenFOAM's mesh: cubes, halved towards the body and snapped to it."""

import itertools
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from trimesh import Trimesh

from ..geometry.mesh import Mesh
from .cells import BODY
from .foam_files import write_dictionary
from .layout import LEVELS, Layout
from .regions import one_of_each_cluster
from .scene import Scene
from .workspace import ProgramError, Workspace

SNAPPING = {
    "nSmoothPatch": 3,
    "tolerance": 2,
    "nSolveIter": 10,
    "nRelaxIter": 4,
    "nFeatureSnapIter": 4,
    "implicitFeatureSnap": False,
    # Without the list of creases, a trailing edge comes out as a flap at random, which moves the lift by 30%.
    "explicitFeatureSnap": True,
}
CREASE = np.radians(40)
SOUND_CELLS = {
    "maxNonOrtho": 65,
    "maxBoundarySkewness": 20,
    "maxInternalSkewness": 4,
    "maxConcave": 80,
    "minVol": 1e-15,
    "minTetQuality": -1e30,  # matters only for tracking particles
    "minArea": -1,
    "minTwist": 0.02,
    "minDeterminant": 0.001,
    "minFaceWeight": 0.05,
    "minVolRatio": 0.01,
    "minTriangleTwist": -1,
    "nSmoothScale": 4,
    "errorReduction": 0.75,
}
MOST_CELLS = 6_000_000  # about 8 GB


def _block(layout: Layout) -> dict[str, Any]:
    (x0, y0, z0), (x1, y1, z1) = layout.low, layout.high
    patches = {
        "inlet": ("patch", (0, 4, 7, 3)),
        "outlet": ("patch", (1, 2, 6, 5)),
        "left": ("symmetryPlane", (0, 1, 5, 4)),
        "right": ("symmetryPlane", (3, 7, 6, 2)),
        "roof": ("symmetryPlane", (4, 5, 6, 7)),
        "floor": ("wall" if layout.grounded else "symmetryPlane", (0, 3, 2, 1)),
    }
    boundary = ((name, {"type": kind, "faces": [face]}) for name, (kind, face) in patches.items())
    return {
        "vertices": [(x, y, z) for z in (z0, z1) for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))],
        "blocks": ["hex", list(range(8)), layout.counts, "simpleGrading", (1, 1, 1)],
        "boundary": list(itertools.chain(*boundary)),
    }


def _snappy(layout: Layout, names: list[str], features: list[dict[str, Any]]) -> dict[str, Any]:
    levels = (level for _, level in layout.regions)
    return {
        "castellatedMesh": True,
        "snap": True,
        "addLayers": False,
        "geometry": {f"{name}.stl": {"type": "triSurfaceMesh", "name": name} for name in (BODY, *names)},
        "castellatedMeshControls": {
            "maxLocalCells": MOST_CELLS,
            "maxGlobalCells": MOST_CELLS,
            "minRefinementCells": 20,
            "nCellsBetweenLevels": layout.layers,
            "features": features,
            "refinementSurfaces": {BODY: {"level": (LEVELS, LEVELS), "patchInfo": {"type": "wall"}}},
            "resolveFeatureAngle": 30,
            "refinementRegions": {
                name: {"mode": "inside", "levels": [(1, level)]} for name, level in zip(names, levels, strict=True)
            },
            "locationInMesh": layout.high - layout.cell * np.array([3.7, 4.1, 4.3]),
            "allowFreeStandingZoneFaces": True,
        },
        "snapControls": SNAPPING,
        "addLayersControls": {},
        "meshQualityControls": SOUND_CELLS,
        "mergeTolerance": 1e-6,
    }


def _write_surface(path: Path, *meshes: Mesh | None) -> None:
    corners = np.concatenate([mesh.triangles.numpy() for mesh in meshes if mesh is not None]).reshape(-1, 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False).export(path)


def _lines(scene: Scene, layout: Layout) -> dict[str, tuple[np.ndarray, np.ndarray, int]]:
    """Points, pairs of them, and the level of the cells that those lines cross.

    The mesher finds a surface only where it passes between the middles of two cells, so each part needs a seed.
    """
    surface = Trimesh(scene.solid.mesh.vertices.numpy(), scene.solid.mesh.faces.numpy(), process=False)
    used, ends = np.unique(surface.face_adjacency_edges[surface.face_adjacency_angles > CREASE], return_inverse=True)
    points = scene.skin.points
    seeds = one_of_each_cluster(points[(points > torch.tensor(layout.low)).all(1)], 2 * layout.cell).numpy()
    pairs = np.arange(2 * len(seeds)).reshape(2, -1).T
    creases = {"creases": (surface.vertices[used], ends.reshape(-1, 2), 0)} if len(used) else {}
    return creases | {"seeds": (np.r_[seeds, seeds + 0.01 * layout.cell], pairs, LEVELS)}


def _write_lines(path: Path, points: np.ndarray, pairs: np.ndarray) -> None:
    with path.open("w", encoding="ascii") as file:
        np.savetxt(file, points, "v %.9g %.9g %.9g")
        np.savetxt(file, pairs + 1, "l %d %d")


def make_mesh(workspace: Workspace, scene: Scene, layout: Layout) -> None:
    constant, system = workspace.folder / "constant", workspace.folder / "system"
    shutil.rmtree(constant / "polyMesh", ignore_errors=True)
    names = [f"region{index}" for index in range(len(layout.regions))]
    _write_surface(constant / "triSurface" / f"{BODY}.stl", scene.solid.mesh, scene.plugs)
    for name, (region, _) in zip(names, layout.regions, strict=True):
        _write_surface(constant / "triSurface" / f"{name}.stl", region)
    features = []
    for name, (points, pairs, level) in _lines(scene, layout).items():
        _write_lines(constant / "triSurface" / f"{name}.obj", points, pairs)
        features.append({"file": f'"{name}.obj"', "level": level})
    write_dictionary(system / "blockMeshDict", _block(layout))
    write_dictionary(system / "snappyHexMeshDict", _snappy(layout, names, features))
    try:
        workspace.run("blockMesh")
    except ProgramError as error:  # it has not seen the shape
        raise error.blame_installation() from error
    workspace.run("snappyHexMesh", "-overwrite")
    workspace.run("renumberMesh", "-overwrite")
