"""Subdivision by halving edges, in an order that a client can replay on its own mesh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .mesh import Mesh
from .topology import group_rows

Move = Callable[[Tensor], Tensor]

MOST_ROUNDS = 20
SMALL_FACE = 12  # tolerances: the warp cannot bend within a face shorter than this
FOLDING = 0.2  # the cosine of the turn at which a face is taken to be folding over
GLINTING = 0.997  # the cosine to the true normal at which a sliver starts to look like a scratch
# Where a face is compared with the warp: along its edges and within it.
_TESTS = [(2, 2, 0), (0, 2, 2), (2, 0, 2), (3, 1, 0), (1, 3, 0), (0, 3, 1), (0, 1, 3), (1, 0, 3), (3, 0, 1)]
_TESTS += [(2, 1, 1), (1, 2, 1), (1, 1, 2)]


@dataclass(frozen=True)
class Refinement:
    mesh: Mesh
    splits: Tensor  # (S, 2) as in `protocol.events.Result`
    origins: Tensor  # (F,)
    twins: Tensor  # (V,) equal for vertices at the same place, so that seams are split on both sides

    @staticmethod
    def of(mesh: Mesh) -> "Refinement":
        twins = torch.tensor(group_rows(np.asarray(mesh.vertices[:, :3].cpu()))[1], device=mesh.faces.device)
        return Refinement(mesh, mesh.faces.new_zeros(0, 2), torch.arange(len(mesh.faces), device=twins.device), twins)


def _edge_keys(faces: Tensor) -> Tensor:
    """(F, 3) a number for the edge from each corner to the next, whichever way it is walked."""
    return torch.minimum(faces, faces.roll(-1, 1)) << 32 | torch.maximum(faces, faces.roll(-1, 1))


def bisect(old: Refinement, wanted: Tensor) -> Refinement:
    """Halve the longest edge of the wanted faces, and first any longer edge of a face that this touches."""
    vertices, faces, origins = old.mesh.vertices, old.mesh.faces, old.origins
    places, place = _edge_keys(old.twins[faces]).unique(return_inverse=True)
    corners = vertices[:, :3][faces]
    lengths = (corners.roll(-1, 1) - corners).norm(dim=2)
    longest = place.gather(1, lengths.argmax(1, keepdim=True))[:, 0]
    marked = torch.zeros_like(places, dtype=torch.bool)
    while wanted.any():
        marked[longest[wanted]] = True
        wanted = marked[place].any(1) & ~marked[longest]

    chosen = marked[place]
    keys, edge = _edge_keys(faces)[chosen].unique(return_inverse=True)
    order = lengths.new_zeros(len(keys)).scatter_(0, edge, lengths[chosen]).argsort(descending=True, stable=True)
    splits = torch.stack([keys[order] >> 32, keys[order] & 0xFFFFFFFF], 1)
    twins = torch.cat([old.twins, old.twins.max() + 1 + torch.empty_like(keys).scatter_(0, edge, place[chosen])[order]])

    never = len(keys)
    turn = torch.full_like(faces, never).masked_scatter_(chosen, order.argsort()[edge])  # when each side is split
    while (first := turn.min(1)).values.min() < never:
        cut = first.values < never
        spin = (first.indices[cut, None] + torch.arange(3, device=faces.device)) % 3
        (a, b, c), (_, bc, ca) = faces[cut].gather(1, spin).T, turn[cut].gather(1, spin).T
        middle, fresh = len(vertices) + first.values[cut], torch.full_like(a, never)
        faces = torch.cat([faces[~cut], torch.stack([a, middle, c], 1), torch.stack([middle, b, c], 1)])
        turn = torch.cat([turn[~cut], torch.stack([fresh, fresh, ca], 1), torch.stack([fresh, bc, fresh], 1)])
        origins = torch.cat([origins[~cut], origins[cut], origins[cut]])
    mesh = Mesh(torch.cat([vertices, vertices[splits].mean(1)]), faces)
    return Refinement(mesh, torch.cat([old.splits, splits]), origins, twins)


def _astray(mesh: Mesh, moved: Tensor, move: Move, tolerance: float) -> Tensor:
    """(F,) whether each face, with its corners moved, fails to follow the moved surface."""
    rest, flat = Mesh(mesh.vertices[:, :3], mesh.faces), Mesh(moved, mesh.faces)
    longest = (rest.triangles.roll(-1, 1) - rest.triangles).norm(dim=2).amax(1)
    proper = (rest.area_vectors.norm(dim=1) > 1e-6 * longest**2) & (longest > tolerance / 16)
    before, after = F.normalize(rest.area_vectors, eps=1e-300), F.normalize(flat.area_vectors, eps=1e-300)
    astray = proper & ((before * after).sum(1) < FOLDING)

    large = (proper & (longest > SMALL_FACE * tolerance)).nonzero()[:, 0]
    tests = moved.new_tensor(_TESTS) / 4
    tests = torch.cat([tests, (1 - 1e-3) / 3 + 1e-3 * torch.eye(3).to(tests)])  # and a speck in the middle
    exact = move((tests @ mesh.vertices[mesh.faces[large]]).flatten(0, 1)).view(-1, len(tests), 3)
    off = ((exact - tests @ moved[mesh.faces[large]]) * after[large, None]).sum(2).abs().amax(1)
    normal = F.normalize(torch.linalg.cross(exact[:, -2] - exact[:, -3], exact[:, -1] - exact[:, -3]), eps=1e-300)
    astray[large] |= (off > tolerance) | ((normal * after[large]).sum(1) < GLINTING)
    return astray


def _refine(start: Refinement, evaluate: Move, astray: Callable[[Mesh, Tensor], Tensor]) -> tuple[Refinement, Tensor]:
    """Subdivide the faces that `astray` picks, given values at the vertices, until it picks none."""
    current, values, judged = start, evaluate(start.mesh.vertices), 0
    for _ in range(MOST_ROUNDS):
        wanted = current.mesh.faces.amax(1) >= judged  # only the faces that are new need a look
        wanted[wanted.clone()] = astray(Mesh(current.mesh.vertices, current.mesh.faces[wanted]), values)
        if not wanted.any():
            break
        current, judged = bisect(current, wanted), len(values)
        values = torch.cat([values, evaluate(current.mesh.vertices[judged:])])
    return current, values


def refine_to_follow(start: Refinement, move: Move, tolerance: float) -> tuple[Refinement, Tensor]:
    """Subdivide until no moved face is folded or further than `tolerance` from the moved surface; and move it.

    Vertices may carry data after their three coordinates, which is interpolated and handed to `move`.
    """
    return _refine(start, move, lambda mesh, moved: _astray(mesh, moved, move, tolerance))


def refine_to_show(start: Refinement, field: Move, tolerance: float, shortest: float) -> tuple[Refinement, Tensor]:
    """Subdivide edges longer than `shortest` until values (V,) at the vertices show a field to within `tolerance`."""

    def blurred(mesh: Mesh, values: Tensor) -> Tensor:
        corners, tests = mesh.triangles, values.new_tensor(_TESTS) / 4
        wanted = (corners.roll(-1, 1) - corners)[..., :3].norm(dim=2).amax(1) > shortest
        if wanted.any():
            exact = field((tests @ corners[wanted]).flatten(0, 1)).view(-1, len(tests))
            wanted[wanted.clone()] = (exact - values[mesh.faces[wanted]] @ tests.T).abs().amax(1) > tolerance
        return wanted

    return _refine(start, field, blurred)
