"""Cases as the flow model trains on them."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from ..aero.channels import VECTOR, targets
from ..aero.cloud import Cloud
from ..aero.graph import Neighbours
from ..corpus.cases import Case, Facts

REYNOLDS_BLUR = 0.25  # of its logarithm: too little to change a flow, and enough that it cannot identify a case
STRETCH = 0.03  # likewise, of the logarithm of each side
BLUNTED, BLUNTEST = 0.35, 0.6  # a share of the cases, and cells: the simulation sees no finer rounding than this


@dataclass(frozen=True)
class Example:
    facts: Facts
    cloud: Cloud
    near: Neighbours
    surface: Tensor  # (S, CHANNELS)
    air_points: Tensor  # (A, 3)
    air: Tensor  # (A, CHANNELS)

    @classmethod
    def of(cls, case: Case, device: torch.device) -> "Example":
        cloud, (surface, air) = Cloud.of(case).to(device), (fields.to(device) for fields in targets(case))
        air_points = torch.as_tensor(case.air_points).float().to(device)
        return cls(case.facts, cloud, Neighbours.of(cloud), surface, air_points, air)

    def varied(self, thorough: bool) -> "Example":
        """Another example that is as true as its label. If `thorough`, the shape changes too."""
        cloud = replace(self.cloud, reynolds=self.cloud.reynolds * float((REYNOLDS_BLUR * torch.randn(())).exp()))
        if not thorough:
            return replace(self, cloud=cloud)
        if torch.rand(()) < BLUNTED:
            cloud = blunted(cloud, self.near, BLUNTEST * self.facts.cell * float(torch.rand(())))
        mirror, channels = cloud.points.new_ones(3), torch.ones_like(self.surface[0])
        if cloud.ground is None and torch.rand(()) < 0.5:  # free air has no up
            mirror[2] = -1
        channels[VECTOR] = mirror
        stretch = mirror * (STRETCH * torch.randn(3) * (cloud.mach == 0)).exp().to(mirror)  # a shock would move
        cloud = stretched(cloud, stretch)
        air_points = self.air_points * stretch
        return Example(self.facts, cloud, self.near, self.surface * channels, air_points, self.air * channels)


def stretched(cloud: Cloud, factors: Tensor) -> Cloud:
    """By a factor along each axis."""
    vectors = cloud.normals / factors * factors.prod().abs()
    growth = vectors.norm(dim=1)
    return replace(
        cloud,
        points=cloud.points * factors,
        normals=vectors / growth[:, None],
        sizes=growth / growth.mean() * (1 if cloud.sizes is None else cloud.sizes),
        area=cloud.area * float(growth.mean()),
        ground=None if cloud.ground is None else cloud.ground * float(factors[2]),
    )


def blunted(cloud: Cloud, near: Neighbours, reach: float) -> Cloud:
    """With the normals turned as if each crease were rounded, this far to either side."""
    indices = near.indices[1:8].long()
    others = cloud.normals[indices]
    distances = ((cloud.points[indices] - cloud.points) * others).sum(2).abs()  # to the other face's plane
    creased = ((others * cloud.normals).sum(2) - 0.25).abs().lt(0.55) & ~near.across[1:8]
    shares, which = ((1 - distances / max(reach, 1e-9)).clamp(min=0) * creased).max(0)
    other = others.gather(0, which[None, :, None].expand(1, -1, 3))[0]
    vectors = cloud.normals.lerp(other, (shares / (1 + shares))[:, None])  # the two faces' areas still add up
    return replace(cloud, normals=F.normalize(vectors), sizes=vectors.norm(dim=1))
