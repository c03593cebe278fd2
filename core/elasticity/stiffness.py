"""Element stiffness matrices, for a Young's modulus of one. Unknown 3 m + i is component i of mode m."""

import torch
from torch import Tensor

from . import basis
from .elements import Elements, Sites

# The empty part of a cell has this relative stiffness, which keeps the matrix definite and is far below that of a wire.
_VOID = 1e-8
_BRIDGE = 0.3  # the same for an element without material, which closes a gap: about that of a partly filled cell
# Held points rest on a bed as stiff as a layer of the material this fraction of their element thick. A stiffer bed
# freezes whole elements wherever the held surface is curved, and a softer one lengthens every leg.
_BED = 0.025
_BATCH = 256  # elements at a time, which stay in the cache


def lame(poisson: float) -> tuple[float, float]:
    return poisson / ((1 + poisson) * (1 - 2 * poisson)), 1 / (2 * (1 + poisson))


def element_stiffness(elements: Elements, poisson: float) -> Tensor:
    """(E, M, 3, M, 3)"""
    lam, mu = lame(poisson)
    sizes, modes = elements.sizes, len(basis.MODES)
    line = 1 / torch.arange(1, basis.POWERS + 1).to(sizes)
    whole_cell = torch.kron(line, torch.kron(line, line)) * sizes.prod(1, keepdim=True)
    moments = elements.moments + whole_cell * torch.where(elements.moments[:, :1] > 0, _VOID, _BRIDGE)
    products = basis.gradient_products().to(sizes).flatten(1)

    result = sizes.new_empty(len(sizes), modes, 3, modes, 3)
    for out, moment, size in zip(result.split(_BATCH), moments.split(_BATCH), sizes.split(_BATCH), strict=True):
        integrals = (moment @ products).view(-1, 3, 3, modes, modes)  # of ∂i Nm ∂j Nn
        integrals /= (size[:, :, None] * size[:, None])[..., None, None]
        blocks = (lam * integrals).add_(integrals.transpose(1, 2), alpha=mu)
        laplacian = integrals[:, 0, 0] + integrals[:, 1, 1] + integrals[:, 2, 2]
        for i in range(3):
            blocks[:, i, i].add_(laplacian, alpha=mu)
        out.copy_(blocks.permute(0, 3, 1, 4, 2))
    return result


def add_supports(stiffness: Tensor, elements: Elements, held: Sites, normals: Tensor, areas: Tensor) -> None:
    """Clamp each held point's patch of surface, at four points so that even a single patch resists turning."""
    normals, areas = normals.double(), areas.double()
    across = torch.eye(3).to(normals)[normals.abs().argmin(1)]
    u = torch.nn.functional.normalize(torch.linalg.cross(normals, across), dim=1)
    v = torch.linalg.cross(normals, u)
    offsets = torch.stack([u + v, u - v, v - u, -u - v], 1) * (areas / 12).sqrt()[:, None, None]
    local = (held.local[:, None] + offsets / elements.sizes[held.element, None]).flatten(0, 1)
    shapes = basis.values(local).reshape(len(areas), 4, -1)
    thickness = _BED * elements.sizes[held.element].prod(1) ** (1 / 3)
    springs = shapes.mT @ (shapes * (areas / (4 * thickness))[:, None, None])
    for i in range(3):
        stiffness[:, :, i, :, i].index_add_(0, held.element, springs)
