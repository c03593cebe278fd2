"""The planes that cut a solid into box-shaped cells.

An element cannot bend in one part and stay straight in another, so a leg that enters a table top halfway through a
cell comes out too stiff. The planes therefore lie on the solid's large faces, and evenly between those.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..geometry.grid import Grid
from ..geometry.mesh import Mesh
from ..geometry.rays import inside
from ..geometry.skin import Skin

# Filled cells to aim for, which take about half a second. The budget grows, to at most twice this, with the
# resolution of a working grid that has more than _USUAL_RESOLUTION³ cells in the solid's box.
CELL_BUDGET = 1500
_USUAL_RESOLUTION = 64
# Lengths in working cells.
_FINEST = 1.5  # the least cell size; finer cells would be too few voxels wide to tell members apart
_NARROWEST = 0.75  # the least distance between planes, which keeps a voxel between any two
_FLATNESS = 0.25  # how far a face may stray from a plane and still count as lying on it
_CLEARANCE = 1e-3  # planes lie this far outside faces, so that rounding puts no material beyond them
_FACING = 0.95  # the cosine within which a normal counts as pointing along an axis
_LEAST_FACE = 1.5  # in cell faces: a smaller face is not worth a plane through the whole solid


@dataclass(frozen=True)
class Lattice:
    planes: tuple[Tensor, ...]  # for each axis, (N + 1,) rising coordinates

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(planes) - 1 for planes in self.planes)

    def index(self, coordinates: Tensor, axis: int) -> Tensor:
        """The layer of cells that holds each coordinate, or the nearest."""
        return torch.bucketize(coordinates.contiguous(), self.planes[axis][1:-1], right=True)

    def flat_index(self, points: Tensor) -> Tensor:
        x, y, z = (self.index(points[:, axis], axis) for axis in range(3))
        return (x * self.shape[1] + y) * self.shape[2] + z

    def contains(self, points: Tensor) -> Tensor:
        low, high = torch.stack([planes[[0, -1]] for planes in self.planes], 1)
        return ((points >= low) & (points <= high)).all(1)

    def corner(self, cells: Tensor) -> Tensor:
        """(N, 3) the lowest corners of cells (N, 3)."""
        return torch.stack([planes[cells[:, axis]] for axis, planes in enumerate(self.planes)], 1)


def _flat_faces(skin: Skin, axis: int, spacing: float) -> list[tuple[float, float]]:
    """Area and outermost coordinate of the faces that are square to an axis, largest first."""
    faces = []
    for sign in (1, -1):
        facing = sign * skin.normals[:, axis] > _FACING
        height, order = (sign * skin.points[facing, axis]).sort()
        height, area = height.cpu().numpy(), skin.areas[facing][order].double().cpu().numpy()
        first = np.searchsorted(height, height - _FLATNESS * spacing)
        while area.any():
            total = np.concatenate([[0], area.cumsum()])
            slab = total[1:] - total[first]
            top = int(slab.round(12).argmax())
            if slab[top] < _LEAST_FACE * (_FINEST * spacing) ** 2:
                break
            faces.append((float(slab[top]), sign * (float(height[top]) + _CLEARANCE * spacing)))
            area[np.abs(height - height[top]) < _NARROWEST * spacing] = 0
    return sorted(faces, key=lambda face: -round(face[0] / spacing**2, 3))


def _planes(faces: list[tuple[float, float]], ends: list[float], size: float, spacing: float) -> NDArray[np.float64]:
    margin = max(_CLEARANCE * spacing, (_NARROWEST * spacing - ends[1] + ends[0]) / 2)
    fixed = [ends[0] - margin, ends[1] + margin]
    for area, position in faces:
        if area > _LEAST_FACE * size**2 and min(abs(position - other) for other in fixed) > _NARROWEST * spacing:
            fixed.append(position)
    fixed.sort()
    runs = [np.linspace(a, b, max(1, math.ceil((b - a) / size - 0.25)) + 1)[1:] for a, b in itertools.pairwise(fixed)]
    return np.concatenate([fixed[:1], *runs])


def fit_lattice(mesh: Mesh, skin: Skin, spacing: float) -> Lattice:
    """The finest lattice of which the solid fills no more cells than the budget."""
    coarse = Grid.around(mesh.bounds, 2 * spacing)
    samples = torch.cat([skin.points, coarse.origin + (inside(mesh, coarse).nonzero() + 0.5) * coarse.spacing])
    faces = [_flat_faces(skin, axis, spacing) for axis in range(3)]
    ends = mesh.bounds.T.tolist()
    resolution = math.prod(high - low for low, high in ends) ** (1 / 3) / spacing
    budget = CELL_BUDGET * min(max(resolution / _USUAL_RESOLUTION, 1), 2)
    size = _FINEST * spacing
    while True:
        lattice = Lattice(tuple(samples.new_tensor(_planes(faces[i], ends[i], size, spacing)) for i in range(3)))
        excess = int(lattice.flat_index(samples).bincount().count_nonzero()) / budget
        if excess <= 1:
            return lattice
        size *= max(excess ** (1 / 3), 1.04)
