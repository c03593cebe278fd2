"""Rough closed surfaces that steer the mesher: the wake, spots to refine, and plugs for hollows."""

import math

import numpy as np
import torch
from scipy import ndimage
from skimage.measure import marching_cubes
from torch import Tensor

from ..geometry import rays
from ..geometry.grid import Grid
from ..geometry.mesh import Mesh
from ..geometry.sampling import scatter

MOST_VOXELS = 8e6


def affordable(bounds: Tensor, spacing: float, margin: float) -> Grid:
    """A grid with this margin in cells, made coarser if need be."""
    while math.prod((grid := Grid.around(bounds, spacing, margin)).shape) > MOST_VOXELS:
        spacing *= 1.1
    return grid


def _marked(grid: Grid, points: Tensor) -> np.ndarray:
    marks = np.zeros(grid.shape, dtype=bool)
    marks[tuple(grid.to_cells(points).long().numpy().T)] = True
    return marks


def _grown(marks: np.ndarray, steps: int) -> np.ndarray:
    return np.asarray(ndimage.binary_dilation(marks, iterations=steps))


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


def hollows(mesh: Mesh, points: Tensor, gap: float) -> tuple[Mesh | None, Tensor]:
    """Plugs for the spaces that air reaches only through gaps up to about this wide; and which points face those."""
    grid = affordable(mesh.bounds, gap, margin=4)
    area = float(mesh.area_vectors.norm(dim=1).sum())
    walls = _marked(grid, scatter(mesh, min(int(2.5 * area / grid.spacing**2), 2_000_000))[1])
    rooms = np.zeros(grid.shape, dtype=np.int32)
    ndimage.label(~_grown(walls, 1) & ~rays.inside(mesh, grid).numpy(), output=rooms)
    outdoors = rooms == rooms[0, 0, 0]
    # A nook in an open corner is cut off too, but lies within a few voxels of the outside.
    indoors = np.isin(rooms, np.unique(rooms[(rooms > 0) & ~_grown(outdoors, 7)]))
    if not indoors.any():
        return None, torch.zeros(len(points), dtype=torch.bool)
    shut_in = _grown(indoors, 4) & ~_grown(outdoors, 3)
    return _surface(grid, 1.0 - _grown(indoors, 1), 0.75), grid.lookup(torch.tensor(shut_in), points)
