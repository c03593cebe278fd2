"""Bodies as the network takes them: H halves, their N surface points in one list, and a grid for each."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .cells import areas_to_sum, describe_cells
from .cloud import Cloud
from .graph import MOMENTS, SPACING, Neighbours, describe
from .halves import half_of, sides
from .lattice import Lattice
from .sparse import Pattern, Sparse

CONDITIONS = 9
POINT_FEATURES = MOMENTS + CONDITIONS + 9
AIR_FEATURES = 8
STAND_OFF = 0.3  # cells along the normal, which parts the two sides of a thin wing
ROUND = 1024  # points: a CPU compiles its matrix products anew for each count that it has not seen
LONGEST_CELLS = (1.5, 2.5, 2.8)  # as a condition: the network runs wild far beyond the corpus, which ends here
FAR = 1e3  # the height over a ground that is not there


@dataclass(frozen=True)
class Batch:
    lattice: Lattice
    partner: Tensor  # (H,) the other half of the same body, which is the half itself if that is symmetric
    conditions: Tensor  # (H, CONDITIONS)
    ground: Tensor  # (H,) its height
    scale: Tensor  # (H,) the root of the wetted area
    kept: Tensor  # which of the clouds' points these N are
    half: Tensor  # (N,)
    normals: Tensor  # (N, 3) on the positive side
    points: Tensor  # (N, POINT_FEATURES)
    kernels: list[Sparse]  # (N, N)
    stencil: Sparse  # (N, cells)
    coarse_stencil: Sparse  # the same for the halved grid
    cells: Tensor  # (H, X, Y, Z, CELL_FEATURES)
    fluid: Tensor  # (H, X, Y, Z) the phase field: 0 in the body and the ground, and 1 in the air

    def project(self, features: Tensor, stencil: Sparse | None = None) -> Tensor:
        """Eq. 3: (P, C) to the weighted mean at each cell, which fades where there are few points."""
        stencil = stencil or self.stencil
        sums, weights = stencil.spread(features), stencil.spread(torch.ones(len(features), 1, device=features.device))
        return (sums * (weights + 0.5).reciprocal().to(sums.dtype)).view(*self.fluid.shape, -1)

    def in_air(self, points: Tensor, half: Tensor) -> tuple[Sparse, Tensor]:
        """For points on the positive side: their stencil, and (P, AIR_FEATURES)."""
        in_box = self.lattice.in_box(points, half)
        away = (in_box - in_box.clamp(-1, 1)) * (self.lattice.cell * self.lattice.reach / self.scale[:, None])[half]
        heights = _nearness((points[:, 2] - self.ground[half]) / self.scale[half])
        features = torch.cat([in_box.asinh(), (4 * away).tanh(), heights[:, 1:]], 1)
        return self.lattice.stencil(self.lattice.places(points, half), half), features


def _nearness(heights: Tensor) -> Tensor:
    """(..., 3) to the ground, at the scales of a tyre's foot, a car's floor and a roof."""
    return 1 / (1 + heights.clamp(min=0)[..., None] / heights.new_tensor([0.01, 0.05, 0.25])).square()


def _conditions(cloud: Cloud) -> list[float]:
    gap = (
        FAR
        if cloud.ground is None
        else max(float(cloud.points.detach()[:, 2].min()) - cloud.ground, 0) / cloud.area**0.5
    )
    reynolds = min(max(cloud.reynolds * cloud.area**0.5, 1e4), 1e9)
    # Shocks move quickly with the Mach number as it nears 1.
    flow = [math.log10(reynolds) - 6.7, cloud.mach**2, math.tanh(8 * (cloud.mach - 0.85)) + 1, cloud.back_pressure]
    return [*flow, 1 / (1 + gap / 0.02), 1 / (1 + gap / 0.2)]


def assemble(
    clouds: list[Cloud], near: list[Neighbours], shape: tuple[int, int, int], jitter: bool = False, share: float = 1.0
) -> Batch:
    """Training shakes the grid with `jitter`, and keeps only a random `share` of the points."""
    lattice, first, start = Lattice.fit(clouds, shape, jitter), 0, 0
    half, partner, indices, areas = [], [], [], []
    for cloud, neighbours in zip(clouds, near, strict=True):
        half.append(first + half_of(cloud.points, cloud.half))
        partner += range(first, first + cloud.halves)[::-1]
        indices.append(neighbours.indices + start)
        areas += [cloud.area * cloud.halves / 2 / len(cloud.points)] * cloud.halves
        first, start = first + cloud.halves, start + len(cloud.points)
    halves, tensor = [cloud for cloud in clouds for _ in range(cloud.halves)], lattice.cell.new_tensor
    scale, ground = (
        tensor([c.area**0.5 for c in halves]),
        tensor([-FAR if c.ground is None else c.ground for c in halves]),
    )
    proportions = (1.5 * (lattice.cell / scale[:, None] / 0.018).log()).minimum(tensor(LONGEST_CELLS))
    conditions = torch.cat([tensor([_conditions(c) for c in halves]), proportions], 1)

    half, points = torch.cat(half), torch.cat([cloud.points for cloud in clouds])
    signs = sides(points)
    points, normals = points * signs, torch.cat([cloud.normals for cloud in clouds]) * signs
    places = lattice.places(points, half) + STAND_OFF * normals
    stencil = lattice.stencil(places, half)
    faces = lattice.cell.prod(1, keepdim=True) / lattice.cell
    sizes = torch.cat([torch.ones_like(c.points[:, 0]) if c.sizes is None else c.sizes for c in clouds])
    flux = normals * sizes[:, None] * (tensor(areas)[:, None] / faces)[half]
    sums = stencil.spread(areas_to_sum(flux)).view(first, *shape, -1)
    partner = torch.tensor(partner, device=points.device)
    cells, fluid = describe_cells(lattice, sums, ground, partner)

    kept = torch.ones_like(half, dtype=torch.bool)
    if share < 1:
        kept[torch.randperm(len(kept))[math.ceil(share * len(kept) / ROUND) * ROUND :]] = False
    graph = Neighbours(torch.cat(indices, 1), torch.cat([neighbours.across for neighbours in near], 1))
    moments, kernels = describe(points / (SPACING * scale)[half, None], normals, graph, kept)
    if share < 1:
        points, normals, half = points[kept], normals[kept], half[kept]
        stencil = Sparse(Pattern(stencil.pattern.columns[kept], stencil.pattern.width), stencil.weights[kept])
    coarse = lattice.stencil(places[kept], half, side=2)
    heights = _nearness((points[:, 2] - ground[half]) / scale[half])
    features = torch.cat([lattice.in_box(points, half), 2 * normals, heights, moments, conditions[half] / 2], 1)
    return Batch(
        lattice,
        partner,
        conditions,
        ground,
        scale,
        kept,
        half,
        normals,
        features,
        kernels,
        stencil,
        coarse,
        cells,
        fluid,
    )
