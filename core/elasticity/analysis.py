"""Linear elasticity of a solid that is clamped and loaded at points of its skin."""

from dataclasses import dataclass
from functools import cached_property

import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.mesh import Mesh
from ..geometry.skin import Skin
from ..protocol.errors import RefusalError
from ..protocol.materials import Material
from . import basis, frontal
from .elements import Elements, Sites, discretize
from .stiffness import add_supports, element_stiffness, lame

_BALANCE = 1e-3  # how closely the work of the loads must match the energy stored


@dataclass(frozen=True)
class Solution:
    compliance: float  # J: force times displacement, summed over the load cases
    elements: Elements
    coefficients: Tensor  # (E, M, 3 C) the displacement of each mode of each element
    material: Material
    skin: Skin
    sites: Sites  # of the skin's points

    def displacement(self, points: Tensor) -> Tensor:
        """(C, P, 3) in metres."""
        return self._displacement(self.elements.locate(points))

    def von_mises(self, points: Tensor) -> Tensor:
        """(C, P) in pascals."""
        return _von_mises(self._stress(self._strain(self.elements.locate(points))))

    @cached_property
    def sensitivity(self) -> Tensor:
        """(S,) the change of compliance for each cubic metre added at a skin point: minus stress times strain."""
        strain = self._strain(self.sites)
        return -(self._stress(strain) * strain).sum((0, 2, 3))

    @cached_property
    def peak_displacement(self) -> float:
        return float(self._displacement(self.sites).norm(dim=2).max())

    @cached_property
    def peak_stress(self) -> float:
        stress = _von_mises(self._stress(self._strain(self.sites)))
        points = self.skin.points.cpu().numpy()
        near = torch.as_tensor(KDTree(points).query(points, 8)[1], device=stress.device)
        return float(stress[:, near].mean(2).max())

    def _displacement(self, sites: Sites) -> Tensor:
        moved = basis.values(sites.local)[:, None].contiguous() @ self.coefficients[sites.element]
        return moved.view(len(moved), 3, -1).permute(2, 0, 1)

    def _strain(self, sites: Sites) -> Tensor:
        """(C, P, 3, 3)"""
        slopes = basis.gradients(sites.local).contiguous() @ self.coefficients[sites.element]
        slopes = (slopes / self.elements.sizes[sites.element, :, None]).unflatten(2, (3, -1)).permute(3, 0, 1, 2)
        return (slopes + slopes.mT) / 2

    def _stress(self, strain: Tensor) -> Tensor:
        lam, mu = lame(self.material.poisson)
        swelling = strain.diagonal(dim1=2, dim2=3).sum(2)[..., None, None]
        return self.material.young * (2 * mu * strain + lam * swelling * torch.eye(3).to(strain))


def _von_mises(stress: Tensor) -> Tensor:
    trace = stress.diagonal(dim1=2, dim2=3).sum(2)
    return (1.5 * stress.square().sum((2, 3)) - trace.square() / 2).clamp(min=0).sqrt()


def _check_paths(elements: Elements, sites: Sites, held: Tensor, forces: Tensor) -> None:
    supported = torch.isin(elements.bodies, elements.bodies[sites.element[held]])
    if forces[:, ~supported[sites.element]].any():
        raise RefusalError("The load is on a part that no support holds: join that part to the rest, or support it.")
    if not supported.all():
        raise RefusalError("A part floats free of the supports: join it to the rest, support it, or leave it out.")


def analyse(
    mesh: Mesh,
    skin: Skin,
    held: Tensor,
    forces: Tensor,
    material: Material,
    spacing: float,
    previous: Solution | None = None,
) -> Solution:
    """Solve for the skin points `held` (S,) clamped, under load cases `forces` (C, S, 3) in newtons.

    `spacing` is the working cell, which sets how fine a gap is seen. The solve is direct, so it has no use for the
    `previous` solution, and a shape gives the same result however it was reached.
    """
    if not held.any():
        raise RefusalError(
            "Nothing is supported: choose some of the surface to hold, or stand the object on the ground."
        )
    elements = discretize(mesh, skin, spacing)
    sites = elements.locate(skin.points)
    _check_paths(elements, sites, held, forces)

    stiffness = element_stiffness(elements, material.poisson)
    add_supports(
        stiffness, elements, Skin(skin.points[held], skin.normals[held], skin.areas[held]), sites.element[held]
    )
    stiffness = stiffness.flatten(3).flatten(1, 2)

    loaded = forces.ne(0).any(2).any(0) & ~held
    shares = basis.values(sites.local[loaded])[..., None, None] * forces[:, loaded].permute(1, 2, 0)[:, None]
    loads = shares.new_zeros(int(elements.nodes.max()) + 1, 3, len(forces))
    loads.index_add_(0, elements.nodes[sites.element[loaded]].flatten(), shares.flatten(0, 1))

    moved = frontal.solve(stiffness, elements.nodes, elements.cells, elements.links, loads.flatten(0, 1)).view_as(loads)
    work = float((loads * moved).sum())
    local = moved[elements.nodes].flatten(1, 2)
    if not abs(float((local * (stiffness @ local)).sum()) - work) <= _BALANCE * work:
        raise RefusalError("The stiffness solve failed, as a part is held too loosely: support more of the surface.")
    coefficients = moved[elements.nodes].flatten(2) / material.young
    return Solution(work / material.young, elements, coefficients, material, skin, sites)
