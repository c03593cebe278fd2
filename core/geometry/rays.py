"""Which space a closed mesh fills, from the signed crossings of parallel rays.

Counting crossings gives the winding number exactly, so overlapping parts count once and cavities stay empty.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .grid import Grid
from .mesh import Mesh

# Rays pass a little off round coordinates, on which modelled edges tend to lie.
_NUDGE = (1.2345e-5, 2.7183e-5)
# A rotation that lines up with nothing that people model, so that rays sample every face without bias.
_OBLIQUE = torch.linalg.matrix_exp(torch.tensor([[0, -0.41, 0.67], [0.41, 0, -0.53], [-0.67, 0.53, 0]]).double())
# By the bits of the corners that lie beyond a row: the ends of the side that rises through it, and of that which falls
_SIDES = torch.tensor(
    [[[0, 2, 0, 2, 1, 1, 0, 0], [0, 0, 1, 0, 2, 2, 1, 0]], [[0, 1, 2, 2, 0, 1, 0, 0], [0, 0, 1, 1, 2, 0, 2, 0]]]
)
COLUMNS = 256  # along the longer side, into which points are sorted
SLOTS = 4  # in each column, along Y: unlike more rows, these add no work for a face


@dataclass(frozen=True)
class Spans:
    """The stretches of rays along +Z that lie inside the solid, in cell coordinates."""

    column: Tensor  # (N,) x * Y + y
    start: Tensor  # (N,)
    end: Tensor  # (N,)


@dataclass(frozen=True)
class Crossings:
    """Where rays along +Z meet faces, in cell coordinates."""

    column: Tensor  # (N,) x * Y + y
    height: Tensor  # (N,)
    sign: Tensor  # (N,) +1 on entering
    face: Tensor  # (N,)

    def __getitem__(self, index: Tensor) -> "Crossings":
        return Crossings(*(part.index_select(0, index) for part in (self.column, self.height, self.sign, self.face)))


def order_of(keys: Tensor) -> Tensor:
    """An argsort. On the CPU, numpy's is several times faster."""
    return torch.from_numpy(keys.detach().numpy().argsort()) if keys.is_cpu else keys.argsort()


def expand(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For items that own `counts` entries each: every entry's owner, and its rank within that owner."""
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner), device=counts.device) - (counts.cumsum(0) - counts).index_select(0, owner)


def _corners(values: Tensor, faces: Tensor) -> Tensor:
    """(3, F) of values (V,), for faces (3, F). With the long axis last, operations on triangles are vectorised."""
    return values.index_select(0, faces.reshape(-1)).view(3, -1)


def _weights(u: Tensor, v: Tensor) -> Tensor:
    """(3, N) the barycentric weights, times twice the area, of the origin in triangles with corners (u, v)."""
    return torch.stack([u[i] * v[j] - v[i] * u[j] for i, j in ((1, 2), (2, 0), (0, 1))])


def crossings(mesh: Mesh, grid: Grid, staggered: bool = False) -> Crossings:
    """Cast one ray up each column: through its centre, or staggered so that upright faces are found to 1/4 cell.

    Staggered, the ray of column (x, y) lies in quarter 3 y of it along X, and in quarter 3 x along Y, modulo 4.
    """
    rows = 4 if staggered else 1  # of rays, in each row of columns
    u, v, w = (grid.to_cells(mesh.vertices) - mesh.vertices.new_tensor([*_NUDGE, 0])).T.contiguous()
    u = u * rows - 0.5  # whole on the rows of rays
    # Most faces of a fine mesh lie between the rows, and are dismissed by whole numbers that their corners share.
    steps = _corners(u.ceil().clamp_(0, rows * grid.shape[0]).int(), mesh.corners)
    first = steps.amin(0)
    counts = steps.amax(0) - first
    if not staggered:
        along = _corners((v - 0.5).ceil_().int(), mesh.corners)
        counts *= along.amax(0) > along.amin(0)
    face, rank = expand(counts.long())
    row = first.index_select(0, face).add_(rank.int())

    # A row meets a face between two of its sides. Both faces on a side find the same point, so no ray slips through.
    one, two, three = ((corner.index_select(0, face) > row).int() for corner in steps)
    beyond, slots, ends = one.add_(two, alpha=2).add_(three, alpha=4), 3 * face, []
    for side in _SIDES.to(face.device):
        a, b = (mesh.faces.take(end.index_select(0, beyond).add_(slots)) for end in side)
        short, over = (u.index_select(0, end).sub_(row) for end in (a, b))
        met = (x.index_select(0, a).mul_(over).sub_(x.index_select(0, b).mul_(short)) for x in (v, w))
        ends.append([values.div_(over - short) for values in met])
    (v0, w0), (v1, w1), row = *ends, row.long()
    x = row // rows if staggered else row
    shift = (
        3 * row % 4 + (3 * x % 4).double() / 4 + 0.125 if staggered else torch.full_like(v0, 0.5)
    )  # of its first ray
    last = ((grid.shape[1] - shift.floor()) / rows).ceil_()
    low, high = (
        torch.minimum(((end(v0, v1) - shift) / rows).ceil_().clamp_(min=0), last)
        for end in (torch.minimum, torch.maximum)
    )
    start, slope = low * rows + shift, (w1 - w0) / (v1 - v0)
    line, rank = expand((high - low).long())
    column, height, slope, sign, face = (
        values.index_select(0, line)
        for values in (
            x * grid.shape[1] + start.long(),
            w0 + (start - v0) * slope,
            slope,
            (v0 - v1).sign().long(),
            face,
        )
    )
    rank *= rows
    return Crossings(column + rank, height.addcmul_(slope, rank.double()), sign, face)


def walk(found: Crossings) -> tuple[Crossings, Tensor]:
    """The crossings in order along each ray, and the winding number (N,) beyond each."""
    if not len(found.column):
        return found, found.sign
    found = found[order_of(found.column * (found.height.max() - found.height.min() + 1) + found.height)]
    winding = found.sign.cumsum(0)
    _, counts = found.column.unique_consecutive(return_counts=True)
    return found, winding - (winding - found.sign)[counts.cumsum(0) - counts].repeat_interleave(counts)


def spans(mesh: Mesh, grid: Grid, staggered: bool = False) -> Spans:
    found = crossings(mesh, grid, staggered)
    found, winding = walk(replace(found, height=found.height.clamp(0, grid.shape[2])))
    inside = ((winding[:-1] > 0) & (found.column[:-1] == found.column[1:])).nonzero()[:, 0]
    return Spans(found.column[inside], found.height[inside], found.height[inside + 1])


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


def inside_at(mesh: Mesh, grid: Grid, points: Tensor) -> Tensor:
    """(...) bool: `inside`, at the cells of points (..., 3) alone. It suits a grid that is large and mostly unread."""
    found, (x, y, z) = spans(mesh, grid), grid.cells(points).unbind(-1)
    starts, ends = (found.column * (grid.shape[2] + 1) + (end - 0.5).ceil().long() for end in (found.start, found.end))
    cells = (x * grid.shape[1] + y) * (grid.shape[2] + 1) + z
    return torch.cat([ends.new_zeros(1), ends])[torch.searchsorted(starts, cells, right=True)] > cells


def foremost(mesh: Mesh, grid: Grid) -> Tensor:
    """(X, Y) the first face that the ray up each column meets, or -1. The mesh may be open."""
    (x, y, _), found = grid.shape, crossings(mesh, grid)
    least = found.height.new_full((x * y,), torch.inf).scatter_reduce_(0, found.column, found.height, "amin")
    first = found.face.where(found.height == least.index_select(0, found.column), -1)
    return first.new_full((x * y,), -1).scatter_reduce_(0, found.column, first, "amax").view(x, y)


def winding(mesh: Mesh, points: Tensor) -> Tensor:
    """(P,) the winding number at each point, from a ray up to it. A face is tried only on the points near it."""
    flat = torch.cat([mesh.bounds, points]) * points.new_tensor([1, 1, 0])
    bounds = torch.stack(flat.aminmax(dim=0))
    grid = Grid.around(bounds, float(bounds.diff(dim=0).max()) / COLUMNS, margin=1)
    cells, faces = grid.to_cells(mesh.vertices).T.contiguous(), mesh.corners
    places, length = grid.to_cells(points) + points.new_tensor([*_NUDGE, 0]), grid.shape[1] * SLOTS
    slot = places[:, 0].long() * length + (places[:, 1] * SLOTS).long()
    order = order_of(slot)
    starts = torch.bincount(slot + 1, minlength=grid.shape[0] * length + 1).cumsum(0, dtype=torch.int32)
    places, numbers = places[order].T.contiguous(), torch.zeros_like(order)

    xs, ys = _corners(cells[0].int(), faces), _corners((cells[1] * SLOTS).int(), faces)
    face, rank = expand((xs.amax(0) - xs.amin(0) + 1).long())
    row = (xs.amin(0).index_select(0, face) + rank.int()) * length
    first, last = (starts.index_select(0, row + y.index_select(0, face)) for y in (ys.amin(0), ys.amax(0) + 1))
    busy = (last > first).nonzero()[:, 0]
    for batch in busy.tensor_split(int((last - first).sum()) // 30_000 + 1):
        pair, rank = expand((last[batch] - first[batch]).long())
        point, met = first[batch].index_select(0, pair) + rank, face[batch].index_select(0, pair)
        corners = faces.gather(1, met.expand(3, -1))
        u, v, w = (_corners(cells[axis], corners).sub_(places[axis].index_select(0, point)) for axis in range(3))
        weights = _weights(u, v)
        sign = (weights.amax(0) < 0).long() - (weights.amin(0) > 0).long()
        numbers.index_add_(0, order.index_select(0, point), sign * (weights.mul_(w).sum(0) * sign > 0))
    return numbers


def volume(mesh: Mesh, rays: int = 60_000) -> float:
    """The volume of the union of the parts, from about as many crossings as `rays`."""
    turned = Mesh(mesh.vertices @ _OBLIQUE.to(mesh.vertices), mesh.faces)
    shadow = float(turned.area_vectors[:, 2].abs().sum())
    grid = Grid.around(turned.bounds, (shadow / rays) ** 0.5, margin=1)
    found = spans(turned, grid)
    return float((found.end - found.start).sum()) * grid.spacing**3
