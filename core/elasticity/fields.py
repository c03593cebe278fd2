"""Displacement and stress at points of a solved solid."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.skin import Skin
from ..protocol.materials import Material
from . import basis
from .elements import Elements, Sites
from .stiffness import lame

_BATCH = 2048  # points at a time, which stay in the cache
_HOTTEST = 1000  # skin points around which the peak stress is sought
_SAME_SIDE = 0.5  # the cosine within which two normals belong to one patch of surface


@dataclass(frozen=True)
class Stress:
    von_mises: Tensor  # (C, P) Pa
    energy: Tensor  # (C, P) stress times strain, J/m³


@dataclass(frozen=True)
class Deformation:
    elements: Elements
    coefficients: Tensor  # (E, M, 3 C) the displacement of each mode of each element
    material: Material

    def displacement(self, sites: Sites) -> Tensor:
        """(C, P, 3) in metres."""
        moved = [basis.values(part.local)[:, None].contiguous() @ modes for part, modes in self._batches(sites)]
        return torch.cat(moved)[:, 0].unflatten(1, (3, -1)).permute(2, 0, 1)

    def stress(self, sites: Sites) -> Stress:
        slopes = torch.cat([basis.gradients(part.local).contiguous() @ modes for part, modes in self._batches(sites)])
        slopes /= self.elements.sizes[sites.element, :, None]
        slopes = slopes.unflatten(2, (3, -1)).permute(1, 2, 3, 0).contiguous()  # (3, 3, C, P)
        swelling = (slopes[0, 0] + slopes[1, 1] + slopes[2, 2]).square()
        squares = (slopes + slopes.transpose(0, 1)).square_().sum((0, 1)) / 4  # strain times strain
        lam, mu = (self.material.young * modulus for modulus in lame(self.material.poisson))
        return Stress(mu * (6 * squares - 2 * swelling).clamp(min=0).sqrt(), 2 * mu * squares + lam * swelling)

    def _batches(self, sites: Sites) -> Iterator[tuple[Sites, Tensor]]:
        for start in range(0, max(len(sites.element), 1), _BATCH):
            part = sites[start : start + _BATCH]
            yield part, self.coefficients.index_select(0, part.element)


def patch_peak(values: Tensor, skin: Skin, radius: float) -> float:
    """The greatest mean of values (C, S) over the skin that lies within `radius` of a point and faces the same way.

    Stress is infinite at a sharp inner corner and at the rim of a clamp, but its mean over a patch is not.
    """
    centres = values.amax(0).topk(min(_HOTTEST, len(skin.areas))).indices
    around, every = (
        KDTree(points.cpu().numpy(), balanced_tree=False) for points in (skin.points[centres], skin.points)
    )
    pairs = around.sparse_distance_matrix(every, radius, output_type="ndarray")
    patch, point = (torch.tensor(pairs[name].copy(), device=values.device) for name in "ij")
    weights = skin.areas[point] * ((skin.normals[point] * skin.normals[centres[patch]]).sum(1) > _SAME_SIDE)
    totals = values.new_zeros(len(values), len(centres)).index_add_(1, patch, values[:, point] * weights)
    return float((totals / patch.bincount(weights).clamp(min=1e-30)).max())
