"""Integration over the solid, along oblique parallel rays.

Rays along an axis would find the faces beside them only to within the rays' spacing, which for a thin leg is a large
error in bending stiffness. Oblique rays pierce every face, so their lengths vary continuously with the shape.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..geometry.grid import Grid
from ..geometry.mesh import Mesh
from ..geometry.rays import expand, spans
from .basis import POWERS, powers
from .lattice import Lattice

# The rays run along this rotation's last row, which is at least 24 degrees from every coordinate plane.
_TURN = torch.linalg.matrix_exp(torch.tensor([[0, -0.41, 0.67], [0.41, 0, -0.53], [-0.67, 0.53, 0]]).double())
_CROSSINGS = 100_000  # of rays and faces, to aim for
_WIDEST = 1 / 3  # the rays' greatest spacing in working cells, at which they still mark every voxel of a thin sheet
_GAUSS_POINTS = (0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5)
_GAUSS_WEIGHTS = (5 / 18, 8 / 18, 5 / 18)
_BUNDLE = 16  # chords of one element that are summed by one matrix product
_BATCH = 512  # bundles at a time, which stay in the cache


@dataclass(frozen=True)
class Chords:
    """Stretches of the rays inside the solid. Each stands for a thin prism around it."""

    starts: Tensor  # (N, 3)
    lengths: Tensor  # (N,)
    direction: Tensor  # (3,)
    section: float  # the area for which one ray stands

    def at(self, fraction: float) -> Tensor:
        return torch.addr(self.starts, self.lengths, self.direction, alpha=fraction)

    def cut(self, lattice: Lattice) -> "Chords":
        """The same stretches, divided so that each lies in one cell."""
        starts, lengths = self.starts, self.lengths
        for axis, planes in enumerate(lattice.planes):
            slope = self.direction[axis]
            tail, head = starts[:, axis], starts[:, axis] + lengths * slope
            first = lattice.index(torch.minimum(tail, head), axis)
            chord, rank = expand(lattice.index(torch.maximum(tail, head), axis) - first + 1)
            layer, tail = first[chord] + rank, tail[chord]
            low, high = (planes[layer] - tail) / slope, (planes[layer + 1] - tail) / slope
            enter = torch.minimum(low, high).clamp(min=0)
            lengths = (torch.minimum(torch.maximum(low, high), lengths[chord]) - enter).clamp(min=0)
            starts = torch.addr(starts.index_select(0, chord), enter, self.direction)
        return Chords(starts, lengths, self.direction, self.section)


def cast_chords(mesh: Mesh, spacing: float) -> Chords:
    turn = _TURN.to(mesh.vertices)
    turned = Mesh(mesh.vertices @ turn.T, mesh.faces)
    shadow = float(turned.area_vectors[:, 2].abs().sum())
    grid = Grid.around(turned.bounds, min((shadow / _CROSSINGS) ** 0.5, _WIDEST * spacing), margin=1)
    found = spans(turned, grid)
    x, y = (found.column // grid.shape[1]).double(), (found.column % grid.shape[1]).double()
    starts = grid.origin + torch.stack([x + 0.5, y + 0.5, found.start], 1) * grid.spacing
    return Chords(starts @ turn, (found.end - found.start) * grid.spacing, turn[2], grid.spacing**2)


def moments(chords: Chords, owner: Tensor, corners: Tensor, sizes: Tensor) -> Tensor:
    """(E, POWERS³) integrals of xᵃ yᵇ zᶜ dV, in each element's unit cube, over the chords it owns (-1: nobody)."""
    owned = (owner >= 0).nonzero()[:, 0]
    order = owned[owner[owned].argsort(stable=True)]
    counts = owner[order].bincount(minlength=len(corners))
    element, rank = expand((counts + _BUNDLE - 1) // _BUNDLE)
    slot = rank[:, None] * _BUNDLE + torch.arange(_BUNDLE, device=owner.device)
    last = counts[element, None] - 1
    chord = order[(counts.cumsum(0) - counts)[element, None] + torch.minimum(slot, last)]  # (bundles, _BUNDLE)
    lengths = chords.lengths[chord] * (slot <= last)

    points, weights = corners.new_tensor(_GAUSS_POINTS)[:, None], corners.new_tensor(_GAUSS_WEIGHTS)[:, None]
    result = corners.new_zeros(len(corners), POWERS**3)
    for e, c, length in zip(element.split(_BATCH), chord.split(_BATCH), lengths[:, None].split(_BATCH), strict=True):
        offsets = (chords.starts[c] - corners[e, None]).permute(2, 0, 1)[:, :, None]
        local = (offsets + chords.direction.view(3, 1, 1, 1) * (length * points)).flatten(2) / sizes[e].T[..., None]
        x, y, z = powers(local, POWERS).unbind(1)
        xy, z = (x[:, None] * y).flatten(0, 1), z * (length * weights).flatten(1)
        result.index_add_(0, e, (xy.transpose(0, 1) @ z.permute(1, 2, 0)).flatten(1))
    return result * chords.section
