"""Subdivision by halving edges, in an order that a client can replay on its own mesh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .mesh import Mesh
from .topology import group_rows

MOST_ROUNDS = 12
# Where a face is compared with the warp: along its edges and within it.
_TESTS = [(2, 2, 0), (0, 2, 2), (2, 0, 2), (3, 1, 0), (1, 3, 0), (0, 3, 1), (0, 1, 3), (1, 0, 3), (3, 0, 1)]
_TESTS += [(2, 1, 1), (1, 2, 1), (1, 1, 2)]


@dataclass(frozen=True)
class Refinement:
    mesh: Mesh  # before the warp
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


def refine_to_follow(
    start: Refinement, move: Callable[[Tensor], Tensor], tolerance: float
) -> tuple[Refinement, Tensor]:
    """Subdivide until no moved face is folded or further than `tolerance` from the moved surface; and move it.

    Vertices may carry data after their three coordinates, which is interpolated and handed to `move`.
    """
    current, moved = start, move(start.mesh.vertices)
    tests = moved.new_tensor(_TESTS) / 4
    for _ in range(MOST_ROUNDS):
        vertices, faces = current.mesh.vertices, current.mesh.faces
        before, after = Mesh(vertices[:, :3], faces).area_vectors, Mesh(moved, faces).area_vectors
        corners = vertices[:, :3][faces]
        longest = (corners.roll(-1, 1) - corners).norm(dim=2).amax(1)
        proper = before.norm(dim=1) > 1e-6 * longest**2
        normals = torch.nn.functional.normalize(before, eps=1e-300)
        turned = (after * normals).sum(1) < 0.5 * after.norm(dim=1)
        wanted = proper & turned & (longest > tolerance)

        large = (proper & (longest > 12 * tolerance)).nonzero()[:, 0]  # the warp cannot bend within a smaller face
        exact = move((tests @ vertices[faces[large]]).flatten(0, 1)).view(-1, len(tests), 3)
        error = exact - tests @ moved[faces[large]]
        off = (error * torch.nn.functional.normalize(after[large], eps=1e-300)[:, None]).sum(2).abs().amax(1)
        wanted[large] |= off > tolerance
        if not wanted.any():
            break
        current = bisect(current, wanted)
        moved = torch.cat([moved, move(current.mesh.vertices[len(moved) :])])
    return current, moved
