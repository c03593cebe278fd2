"""The connected pieces of material within each cell, found on voxels much finer than the cells.

Two members that pass through one cell with a clear gap between them are two pieces, and move independently.
"""

import itertools
import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from ..geometry.grid import Grid
from ..geometry.mesh import Mesh
from ..geometry.rays import expand, inside
from .lattice import Lattice

_VOXEL = 0.4  # in working cells


@dataclass(frozen=True)
class Pieces:
    voxels: Lattice  # has every plane of the cells, twice: an empty layer of voxels parts each cell from the next
    labels: Tensor  # (X, Y, Z) int32: each voxel's piece, or -1
    cells: Tensor  # (N, 3) each piece's cell
    links: Tensor  # (L, 3) a piece, a piece that it meets in the next cell, and the axis along which that lies

    def at(self, points: Tensor) -> Tensor:
        return self.labels.view(-1)[self.voxels.flat_index(points)].long()


def _edge_points(mesh: Mesh, step: float) -> Tensor:
    """Points along every edge, which trace members too thin for rays to hit."""
    tail, head = mesh.faces.flatten(), mesh.faces.roll(1, 1).flatten()
    once = tail < head
    start = mesh.vertices[tail[once]]
    along = mesh.vertices[head[once]] - start
    counts = (along.abs().amax(1) / step).long() + 2
    edge, rank = expand(counts)
    return start.index_select(0, edge).addcmul_(along.index_select(0, edge), (rank / (counts - 1)[edge])[:, None])


def _voxelize(
    mesh: Mesh, lattice: Lattice, samples: Tensor, spacing: float, reach: float
) -> tuple[Lattice, list[Tensor], Tensor]:
    """The voxels, the empty layers along each axis, and which voxels the solid touches."""
    grid = Grid.around(lattice.corner(mesh.faces.new_tensor([[0, 0, 0], lattice.shape])), _VOXEL * spacing)
    filled = inside(mesh, grid)
    edges, walls = [], []
    for axis, planes in enumerate(lattice.planes):
        # The even grid's nearest planes move onto the lattice's, which leaves every centre in its voxel.
        even = grid.origin[axis] + torch.arange(grid.shape[axis] + 1).to(planes) * grid.spacing
        nearest = ((planes[1:-1] - grid.origin[axis]) / grid.spacing).round().long()
        even[nearest] = planes[1:-1]
        edges.append(torch.cat([even, planes[1:-1]]).sort().values)
        walls.append(nearest + torch.arange(len(nearest), device=nearest.device))
        source = torch.cat([torch.arange(grid.shape[axis], device=nearest.device), nearest]).sort().values
        filled = filled.index_select(axis, source)
    voxels = Lattice(tuple(edges))

    filled.view(-1)[voxels.flat_index(samples)] = True
    traced = _edge_points(mesh, 2 * reach * spacing)
    shifts = np.linspace(-reach, reach, math.ceil(4 * reach / _VOXEL) + 1) * spacing  # a voxel may be half as wide
    sides = [[voxels.index(traced[:, axis] + shift, axis) for shift in shifts.tolist()] for axis in range(3)]
    for x, y, z in itertools.product(*sides):
        filled.view(-1)[(x * voxels.shape[1] + y) * voxels.shape[2] + z] = True
    for axis, wall in enumerate(walls):
        filled.index_fill_(axis, wall, False)
    return voxels, walls, filled


def find_pieces(mesh: Mesh, lattice: Lattice, samples: Tensor, spacing: float, reach: float) -> Pieces:
    """`samples` (N, 3) are points of the solid that cover its surface densely. Each will lie in a piece.

    The mesh's edges count as `reach` working cells thicker on all sides, which closes gaps.
    """
    voxels, walls, filled = _voxelize(mesh, lattice, samples, spacing, reach)
    numbered, count = cast(tuple[NDArray[np.int32], int], ndimage.label(filled.cpu().numpy()))
    labels = torch.from_numpy(numbered).to(filled.device).sub_(1)

    where = filled.nonzero()
    member = where.new_zeros(count).scatter_(0, labels[filled].long(), torch.arange(len(where), device=where.device))
    cells = torch.stack([torch.bucketize(where[member, axis], wall) for axis, wall in enumerate(walls)], 1)

    links = []
    for axis, wall in enumerate(walls):
        below, above = labels.index_select(axis, wall - 1), labels.index_select(axis, wall + 1)
        meet = (below >= 0) & (above >= 0)
        pairs = (below[meet].long() * count + above[meet]).unique_consecutive().unique()
        links.append(torch.stack([pairs // count, pairs % count, torch.full_like(pairs, axis)], 1))
    return Pieces(voxels, labels, cells, torch.cat(links))
