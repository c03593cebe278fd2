"""A direct solver: multifrontal Cholesky factorization, in the order of a nested dissection of the elements.

Slivers and slender members make the matrix so ill-conditioned that iterations would crawl. Elimination does not
mind, and its work is done in dense blocks.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Indices = NDArray[np.int64]

_LEAF = 16  # elements assembled into one dense block: fewer cost more calls, and more cost more arithmetic


@dataclass(frozen=True)
class _Front:
    """A dense block over some nodes, of which the first `inner` belong to no element outside it."""

    nodes: Indices
    inner: int
    elements: Indices | None  # a leaf sums these; any other front sums what remains of the last two before it
    places: list[Indices]  # where the nodes of what it sums lie in `nodes`


def _bisect(cells: Indices, links: Indices) -> NDArray[np.bool_]:
    """Which elements lie below the plane that cuts the fewest links for the balance it gives."""
    best, below = np.inf, np.arange(len(cells)) < len(cells) // 2
    for axis in range(3):
        layer = cells[:, axis] - cells[:, axis].min()
        count = np.bincount(layer).cumsum()[:-1]
        if len(count):
            cut = np.bincount(layer[links[links[:, 2] == axis, 0]], minlength=len(count))
            cost = (cut + 1) / (count * (len(cells) - count))
            if cost.min() < best:
                best, below = cost.min(), layer <= cost.argmin()
    return below


def _dissect(nodes: Indices, cells: Indices, links: Indices) -> list[_Front]:
    """The fronts, children before parents."""
    fronts: list[_Front] = []
    uses = np.bincount(nodes.ravel())
    place = np.empty_like(uses)

    def visit(elements: Indices, links: Indices) -> Indices:
        leaf = len(elements) <= _LEAF
        if leaf:
            parts = [nodes[elements]]
        else:
            below, parts = _bisect(cells[elements], links), []
            for side in (below, ~below):
                within = links[side[links[:, 0]] & side[links[:, 1]]]
                within[:, :2] = (side.cumsum() - 1)[within[:, :2]]
                parts.append(visit(elements[side], within))
        present = np.unique(np.concatenate(parts))
        inner = np.bincount(nodes[elements].ravel())[present] == uses[present]
        ordered = np.concatenate([present[inner], present[~inner]])
        place[ordered] = np.arange(len(ordered))
        fronts.append(_Front(ordered, int(inner.sum()), elements if leaf else None, [place[part] for part in parts]))
        return present[~inner]

    visit(np.arange(len(nodes)), links)
    return fronts


def solve(stiffness: Tensor, nodes: Tensor, cells: Tensor, links: Tensor, loads: Tensor) -> Tensor:
    """Displacements (3 N, C) under loads (3 N, C), for matrices (E, 3 M, 3 M) of elements with nodes (E, M).

    The result is meaningless if the matrices' sum is not positive definite, so check it.
    """

    def unknowns(of: Indices) -> Tensor:
        return torch.from_numpy(3 * of[..., None] + np.arange(3)).flatten(-2).to(loads.device)

    solution = loads.clone()
    remainders: list[Tensor] = []
    factors: list[tuple[Tensor, Tensor, Tensor, Tensor]] = []
    for front in _dissect(nodes.cpu().numpy(), cells.cpu().numpy(), links.cpu().numpy()):
        size, split = 3 * len(front.nodes), 3 * front.inner
        block = loads.new_zeros(size, size)
        if front.elements is None:
            parts = [remainders.pop(-2), remainders.pop()]
        else:
            parts = [stiffness.index_select(0, torch.from_numpy(front.elements).to(loads.device))]
        for part, places in zip(parts, front.places, strict=True):
            rows = unknowns(places)
            block.view(-1).scatter_add_(0, (rows[..., None] * size + rows[..., None, :]).flatten(), part.flatten())

        inner, outer = unknowns(front.nodes).tensor_split([split])
        lower = torch.linalg.cholesky_ex(block[:split, :split]).L
        coupling = torch.linalg.solve_triangular(lower, block[:split, split:], upper=False)
        remainders.append(torch.addmm(block[split:, split:], coupling.T, coupling, alpha=-1))
        reduced = torch.linalg.solve_triangular(lower, solution[inner], upper=False)
        solution[inner] = reduced
        solution.index_add_(0, outer, coupling.T @ reduced, alpha=-1)
        factors.append((inner, outer, lower, coupling))

    for inner, outer, lower, coupling in reversed(factors):
        remaining = solution[inner] - coupling @ solution[outer]
        solution[inner] = torch.linalg.solve_triangular(lower.T, remaining, upper=True)
    return solution
