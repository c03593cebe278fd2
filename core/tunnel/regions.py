"""Rough closed surfaces that steer the mesher: the wake, spots to refine, and plugs for hollows."""

import numpy as np
import torch
from scipy import ndimage
from skimage.measure import marching_cubes
from torch import Tensor

from ..geometry import rays
from ..geometry.grid import Grid, affordable
from ..geometry.mesh import Mesh
from ..geometry.sampling import scatter
from ..geometry.skin import Skin

QUICK_VOXELS = 5e5


def _marked(grid: Grid, points: Tensor) -> np.ndarray:
    marks = np.zeros(grid.shape, dtype=bool)
    marks[tuple(grid.to_cells(points).long().numpy().T)] = True
    return marks


def _grown(marks: np.ndarray, steps: int) -> np.ndarray:
    """By steps to the six neighbours. Shifted slices are far faster than `ndimage.binary_dilation`."""
    for _ in range(steps):
        before, marks = marks, marks.copy()
        for axis in range(3):
            old, new = before.swapaxes(0, axis), marks.swapaxes(0, axis)
            new[1:] |= old[:-1]
            new[:-1] |= old[1:]
    return marks


def blurred(values: Tensor) -> Tensor:
    """Sums (B, X, Y, Z) over each voxel and the 26 around it."""
    for axis in (1, 2, 3):
        old, values = values.swapaxes(0, axis), values.clone()
        values.swapaxes(0, axis)[1:] += old[:-1]
        values.swapaxes(0, axis)[:-1] += old[1:]
    return values


def _surface(grid: Grid, values: np.ndarray, level: float) -> Mesh:
    """Around the cells whose values are below the level."""
    vertices, faces, _, _ = marching_cubes(values, level, gradient_direction="descent")
    centres = torch.tensor(vertices.astype(np.float64) + 0.5)
    return Mesh(grid.origin + centres * grid.spacing, torch.tensor(faces.astype(np.int64)))


def around(points: Tensor, margin: float, spacing: float, trail: float = 0.0) -> Mesh:
    """Encloses all within `margin` of the points, and of their paths for a distance `trail` downwind."""
    bounds = torch.stack(points.aminmax(dim=0))
    bounds[1, 0] += trail
    grid = affordable(bounds, spacing, margin / spacing + 3)
    spacing = grid.spacing
    marks, steps = _marked(grid, points), round(trail / spacing)
    swept = ndimage.maximum_filter1d(marks, steps + 1, axis=0, origin=steps // 2, mode="constant") > 0
    return _surface(grid, np.asarray(ndimage.distance_transform_edt(~swept)), max(margin / spacing + 0.01, 0.9))


def one_of_each_cluster(points: Tensor, spacing: float) -> Tensor:
    """(C, 3) a point from each group that lies more than about `spacing` from the others."""
    grid = affordable(torch.stack(points.aminmax(dim=0)), spacing, margin=1)
    clusters = np.zeros(grid.shape, dtype=np.int32)
    ndimage.label(_marked(grid, points), np.ones((3, 3, 3)), output=clusters)
    cluster = grid.lookup(torch.tensor(clusters), points)
    counts = cluster.unique(return_counts=True)[1]
    return points[cluster.argsort(stable=True)[counts.cumsum(0) - 1 - counts // 2]]


def _indoors(free: np.ndarray, nook: int) -> tuple[np.ndarray, np.ndarray]:
    """The free voxels that are cut off from the outside, and those that are not.

    A nook in an open corner is cut off too, but lies within a few voxels of the outside, and counts as neither.
    """
    rooms = np.zeros(free.shape, dtype=np.int32)
    ndimage.label(free, output=rooms)
    outdoors = rooms == rooms[0, 0, 0]
    deep = np.unique(rooms[free & ~_grown(outdoors, nook)])
    return np.isin(rooms, deep) if len(deep) else np.zeros_like(free), outdoors


def hollows(mesh: Mesh, points: Tensor, gap: float) -> tuple[Mesh | None, Tensor]:
    """Plugs for the spaces that air reaches only through gaps up to about this wide; and which points face those."""
    grid = affordable(mesh.bounds, gap, margin=4)
    walls = _marked(grid, scatter(mesh, min(int(2.5 * mesh.area / grid.spacing**2), 2_000_000))[1])
    indoors, outdoors = _indoors(~_grown(walls, 1) & ~rays.inside(mesh, grid).numpy(), nook=7)
    if not indoors.any():
        return None, torch.zeros(len(points), dtype=torch.bool)
    lining = _grown(indoors, 4) & ~_grown(outdoors, 3)
    return _surface(grid, 1.0 - _grown(indoors, 1), 0.75), grid.lookup(torch.tensor(lining), points)


def shut_in(mesh: Mesh, skin: Skin, spacing: float) -> Tensor:
    """(S,) which points line such spaces. It is coarser than `hollows`, and its walls are points `spacing` apart."""
    grid = affordable(mesh.bounds, spacing, margin=3, most=QUICK_VOXELS)
    walls = _marked(grid, skin.points - grid.spacing / 2)
    for axis in range(3):  # the eight voxels around each point, which leave no holes between points
        view = walls.swapaxes(0, axis)
        view[1:] |= view[:-1].copy()
    air, probes = ~rays.inside(mesh, grid).numpy(), skin.points + 1.5 * grid.spacing * skin.normals
    (indoors, outdoors), cells = _indoors(~walls & air, nook=5), tuple(grid.cells(probes).numpy().T)
    near = _grown(outdoors, 1)
    shut = (_grown(indoors, 5) & ~near)[cells] if indoors.any() else np.zeros(len(probes), dtype=bool)
    if (deep := ~_grown(near, 4)[cells] & ~shut).any():  # in a slot, or in a pocket too thin to hold a free voxel
        rooms = np.zeros(grid.shape, dtype=np.int32)
        ndimage.label(air, np.ones((3, 3, 3)), output=rooms)
        shut |= deep & ~_grown(rooms == rooms[0, 0, 0], 2)[cells]
    return torch.from_numpy(shut)
