"""What the network is told of each cell of the grid, from the areas that fall in it."""

import torch
from torch import Tensor

from .lattice import Lattice

CELL_FEATURES = 20
SHARPNESS = 10.0  # of the phase field's edge
OPACITY = 2.5  # of a wall that fills a cell's section


def areas_to_sum(flux: Tensor) -> Tensor:
    """(N, 7) from area vectors (N, 3) in cell faces: those, their lengths, and the area that faces -X, -Y and -Z."""
    return torch.cat([flux, flux.norm(dim=1, keepdim=True), (-flux).clamp(min=0)], 1)


def _solid(flux: Tensor) -> Tensor:
    """The filled share of each cell, by summing area vectors (H, X, Y, Z, 3) along rays from three sides."""
    x, y = flux[..., 0], flux[..., 1]
    ahead = x / 2 - x.cumsum(1)
    behind, beside = ahead + x.sum(1, keepdim=True), y.sum(2, keepdim=True) - y.cumsum(2) + y / 2
    return beside.clamp(torch.minimum(ahead, behind), torch.maximum(ahead, behind)).clamp(0, 1)  # their median


def _shelter(sums: Tensor, partner: Tensor, floor: Tensor) -> list[Tensor]:
    """Whether a wall faces each cell from each of six sides; from all four around the wind; and in a cup that faces it.

    A hollow has the pressure of its mouth throughout, which convolutions alone would learn only from many hollows.
    """
    low, high = sums[..., 4:].unbind(-1), (sums[..., 4:] + sums[..., :3]).unbind(-1)  # facing down and up each axis
    ahead, inwards, below = (area.cumsum(axis) for axis, area in enumerate(high, 1))
    behind, outwards, above = (area.sum(axis, True) - area.cumsum(axis) + area for axis, area in enumerate(low, 1))
    sides = ahead, behind, inwards + outwards[partner, :, :1], outwards, below + floor, above
    ahead, behind, *around = ((OPACITY * area).tanh() for area in sides)
    duct = around[0] * around[1] * around[2] * around[3]
    return [ahead, behind, *around, duct, duct * behind * (1 - ahead)]


def describe_cells(lattice: Lattice, sums: Tensor, ground: Tensor, partner: Tensor) -> tuple[Tensor, Tensor]:
    """(H, X, Y, Z, CELL_FEATURES) and the phase field, from each cell's sum of `areas_to_sum`."""
    solid = _solid(sums[..., :3])
    depth = (ground[:, None] - lattice.nodes(2)[0]) / lattice.cell[:, 2:]
    under = (depth + 0.5).clamp(0, 1)[:, None, None].expand_as(solid)
    near = (1 / (1 - depth.clamp(max=0) / 4))[:, None, None].expand_as(solid)
    windward = sums[..., 4]
    upstream = windward.cumsum(1) - windward
    downstream = windward.sum(1, keepdim=True) - upstream
    planes = (solid, under, near, (0.7 * upstream).tanh(), (0.7 * downstream).tanh())
    across = torch.linspace(1, 0, solid.shape[2]).to(solid)[:, None].expand_as(solid)
    along = torch.linspace(-1, 1, solid.shape[1]).to(solid)[:, None, None].expand_as(solid)
    shelter = _shelter(sums, partner, near[..., :1].square())
    features = torch.cat([sums[..., :5].clamp(-3, 3), torch.stack([*planes, across, along, *shelter], -1)], -1)
    return features, (SHARPNESS * (0.5 - torch.maximum(solid, under))).sigmoid()
