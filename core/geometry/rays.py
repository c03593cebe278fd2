"""Which space a closed mesh fills, from the signed crossings of parallel rays.

Counting crossings gives the winding number exactly, so overlapping parts count once and cavities stay empty.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from .grid import Grid
from .mesh import Mesh

# Rays pass a little off round coordinates, on which modelled edges tend to lie.
_NUDGE = (1.2345e-5, 2.7183e-5)
# A rotation that lines up with nothing that people model, so that rays sample every face without bias.
_OBLIQUE = torch.linalg.matrix_exp(torch.tensor([[0, -0.41, 0.67], [0.41, 0, -0.53], [-0.67, 0.53, 0]]).double())
COLUMNS = 256  # along the longer side, into which points are sorted


@dataclass(frozen=True)
class Spans:
    """The stretches of rays along +Z that lie inside the solid, in cell coordinates."""

    column: Tensor  # (N,) x * Y + y
    start: Tensor  # (N,)
    end: Tensor  # (N,)


def expand(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For items that own `counts` entries each: every entry's owner, and its rank within that owner."""
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner), device=counts.device) - (counts.cumsum(0) - counts)[owner]


def _stagger(index: Tensor, staggered: bool) -> Tensor:
    """Where in its column a ray lies, from its index along the other axis."""
    return ((index * 3 % 4).double() + 0.5) / 4 if staggered else torch.full_like(index, 0.5, dtype=torch.float64)


def _crossings(mesh: Mesh, grid: Grid, staggered: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Column, height and sign (+1 on entering) of every crossing of a ray and a face."""
    corners = (grid.to_cells(mesh.vertices) - mesh.vertices.new_tensor([*_NUDGE, 0]))[mesh.faces]
    normal = torch.linalg.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    slack = 0.375 if staggered else 0.0
    first = (corners[..., :2].amin(1) - 0.5 - slack).ceil().clamp(min=0).long()
    last = torch.minimum((corners[..., :2].amax(1) - 0.5 + slack).floor().long(), first.new_tensor(grid.shape[:2]) - 1)
    extent = (last - first + 1).clamp(min=0) * (normal[:, 2:] != 0)

    # Each row of rays meets a face in one interval, so long slanted faces cost their area and not their box.
    face, rank = expand(extent[:, 0] * (extent[:, 1] > 0))
    x = first[face, 0] + rank
    tail = corners[face, :, :2]
    edge = tail.roll(-1, 1) - tail
    ends = torch.stack([x + 0.5 - slack, x + 0.5 + slack], 1)[:, None]
    along = ((ends - tail[..., :1]) / edge[..., :1]).nan_to_num(0.0)
    meets = (along.amax(2, keepdim=True) >= 0) & (along.amin(2, keepdim=True) <= 1)
    heights = tail[..., 1:] + along.clamp(0, 1) * edge[..., 1:]
    low = (heights.where(meets, torch.inf).amin((1, 2)) - 0.5 - slack - 1e-9).ceil().clamp(0, grid.shape[1]).long()
    high = (heights.where(meets, -torch.inf).amax((1, 2)) - 0.5 + slack + 1e-9).floor().clamp(-1, grid.shape[1] - 1)
    row, rank = expand((high.long() - low + 1).clamp(min=0))
    face, x, y = face[row], x[row], low[row] + rank

    ray = torch.stack([x + _stagger(y, staggered), y + _stagger(x, staggered)], 1)
    u, v = (tail[row] - ray[:, None]).unbind(2)
    weights = u.roll(-1, 1) * v.roll(-2, 1) - v.roll(-1, 1) * u.roll(-2, 1)  # barycentric, times twice the area
    hit = ((weights > 0).all(1) | (weights < 0).all(1)).nonzero()[:, 0]
    weights = weights[hit]
    total = weights.sum(1)
    return x[hit] * grid.shape[1] + y[hit], (weights * corners[face[hit], :, 2]).sum(1) / total, -total.sign().long()


def spans(mesh: Mesh, grid: Grid, staggered: bool = False) -> Spans:
    """Cast one ray up each column: through its centre, or staggered so that upright faces are found to 1/4 cell."""
    column, height, sign = _crossings(mesh, grid, staggered)
    height = height.clamp(0, grid.shape[2])
    order = (column * (grid.shape[2] + 1) + height).argsort()
    column, height, sign = column[order], height[order], sign[order]
    winding = sign.cumsum(0)
    _, counts = column.unique_consecutive(return_counts=True)
    winding = winding - (winding - sign)[counts.cumsum(0) - counts].repeat_interleave(counts)  # restart on each ray
    inside = ((winding[:-1] > 0) & (column[:-1] == column[1:])).nonzero()[:, 0]
    return Spans(column[inside], height[inside], height[inside + 1])


def fill(mesh: Mesh, grid: Grid) -> Tensor:
    """(X, Y, Z) float32: the filled fraction of each cell along its one ray. Means of 4 x 4 are good to 1/32."""
    found = spans(mesh, grid, staggered=True)
    x, y, z = grid.shape
    steps = torch.zeros(x * y * (z + 2), device=mesh.vertices.device)
    for height, sign in ((found.start, 1), (found.end, -1)):
        cell, part = found.column * (z + 2) + height.long(), height.frac().float()
        steps.index_add_(0, cell, 1 - part, alpha=sign)
        steps.index_add_(0, cell + 1, part, alpha=sign)
    return steps.view(x, y, z + 2).cumsum_(2)[..., :z].clamp_(0, 1)


def inside(mesh: Mesh, grid: Grid) -> Tensor:
    """(X, Y, Z) bool: whether each cell's centre is in the solid."""
    found = spans(mesh, grid)
    x, y, z = grid.shape
    steps = torch.zeros(x * y * (z + 1), dtype=torch.int8, device=mesh.vertices.device)
    for height, sign in ((found.start, 1), (found.end, -1)):
        cell = found.column * (z + 1) + (height - 0.5).ceil().long()
        steps.index_add_(0, cell, torch.full_like(cell, sign, dtype=torch.int8))
    return steps.view(x, y, z + 1).cumsum_(2)[..., :z] > 0


def shadow(mesh: Mesh, grid: Grid) -> Tensor:
    """(X, Y) bool: whether the ray up each column meets a face. The mesh may be open."""
    x, y, _ = grid.shape
    return (torch.bincount(_crossings(mesh, grid, False)[0], minlength=x * y) > 0).view(x, y)


def winding(mesh: Mesh, points: Tensor) -> Tensor:
    """(P,) the winding number at each point, from a ray up to it. A face is tried only on the points near it."""
    flat = torch.cat([mesh.vertices, points]) * points.new_tensor([1, 1, 0])
    bounds = torch.stack(flat.aminmax(dim=0))
    grid = Grid.around(bounds, float(bounds.diff(dim=0).max()) / COLUMNS, margin=1)
    corners = grid.to_cells(mesh.vertices)[mesh.faces]
    places = grid.to_cells(points) + points.new_tensor([*_NUDGE, 0])
    column, order = (places[:, 0].long() * grid.shape[1] + places[:, 1].long()).sort()
    starts = torch.searchsorted(column, torch.arange(grid.shape[0] * grid.shape[1] + 1, device=points.device))
    places, numbers = places[order], torch.zeros_like(order)

    upright = torch.linalg.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] == 0
    corners = corners[~upright]
    low, high = corners.amin(1), corners.amax(1).long()
    face, rank = expand(high[:, 0] - low[:, 0].long() + 1)
    row = (low[face, 0].long() + rank) * grid.shape[1]
    first, last = starts[row + low[face, 1].long()], starts[row + high[face, 1] + 1]
    for batch in torch.arange(len(face), device=face.device).tensor_split(int((last - first).sum()) // 500_000 + 1):
        pair, rank = expand((last - first)[batch])
        point, met = first[batch][pair] + rank, face[batch][pair]
        above = places[point, 2] > low[met, 2]
        point = point[above]
        u, v, w = (corners[met[above]] - places[point, None]).unbind(2)
        weights = u.roll(-1, 1) * v.roll(-2, 1) - v.roll(-1, 1) * u.roll(-2, 1)
        sign = (weights < 0).all(1).long() - (weights > 0).all(1).long()
        numbers.index_add_(0, order[point], sign * ((weights * w).sum(1) * sign > 0))
    return numbers


def volume(mesh: Mesh, rays: int = 60_000) -> float:
    """The volume of the union of the parts, from about as many crossings as `rays`."""
    turned = Mesh(mesh.vertices @ _OBLIQUE.to(mesh.vertices), mesh.faces)
    shadow = float(turned.area_vectors[:, 2].abs().sum())
    grid = Grid.around(turned.bounds, (shadow / rays) ** 0.5, margin=1)
    found = spans(turned, grid)
    return float((found.end - found.start).sum()) * grid.spacing**3
