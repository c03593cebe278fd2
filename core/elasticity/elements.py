"""Finite elements for a solid: one for each piece of each cell, sharing nodes where their material meets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.mesh import Mesh
from ..geometry.skin import Skin
from ..protocol.errors import RefusalError
from .basis import MODES, face_modes
from .chords import Chords, cast_chords, moments
from .lattice import Lattice, fit_lattice
from .pieces import Pieces, find_pieces

# An element with less than this share of a neighbour's volume is a sliver: too little material to fix its polynomial.
# Points in it that lie within _BORROW working cells of that neighbour take the neighbour's polynomial.
_SLIVER = 0.1
_BORROW = 0.4
_SPECK = 1.0  # in working cells of volume: loose bits below this are left out, since sampling alone can detach them


@dataclass(frozen=True)
class Sites:
    """Where points lie in the elements."""

    element: Tensor  # (P,)
    local: Tensor  # (P, 3) in the element's unit cube, or a little outside it

    def __getitem__(self, which: Tensor | slice) -> "Sites":
        return Sites(self.element[which], self.local[which])


@dataclass(frozen=True)
class Elements:
    cells: Tensor  # (E, 3) indices in the lattice
    corners: Tensor  # (E, 3) lowest corners
    sizes: Tensor  # (E, 3)
    moments: Tensor  # (E, POWERS³): the first is the volume
    nodes: Tensor  # (E, M) the node of each mode
    links: Tensor  # (L, 3) as in Pieces, between elements
    bodies: Tensor  # (E,) the connected body that each belongs to
    pieces: Pieces
    of_piece: Tensor  # (pieces + 1,) each piece's element, or -1; the last entry is for empty space
    landmarks: Tensor  # (N, 3) points on the surface that lie in elements
    spacing: float

    def locate(self, points: Tensor) -> Sites:
        """Points outside every element count as the nearest point of the surface."""
        element = self._at(points)
        lost = ((element < 0) | ~self.pieces.voxels.contains(points)).nonzero()[:, 0]
        if len(lost):
            nearest = torch.as_tensor(self._landmark_tree.query(points[lost].cpu().numpy())[1], device=points.device)
            points = points.index_put((lost,), self.landmarks[nearest])
            element[lost] = self._at(points[lost])

        volume = self.moments[:, 0]
        doubtful = (volume < _SLIVER * self.sizes.prod(1))[element].nonzero()[:, 0]
        steps = torch.cartesian_prod(*[points.new_tensor([-1, 1])] * 3) * _BORROW * self.spacing
        near = self._at((points[doubtful, None] + steps).flatten(0, 1)).view(-1, len(steps))
        own = element[doubtful]
        largest, which = (volume[near] * (near >= 0) * (self.bodies[near] == self.bodies[own, None])).max(1)
        element[doubtful] = near.gather(1, which[:, None])[:, 0].where(volume[own] < _SLIVER * largest, own)
        return Sites(element, (points - self.corners[element]) / self.sizes[element])

    def _at(self, points: Tensor) -> Tensor:
        return self.of_piece[self.pieces.at(points)]

    @cached_property
    def _landmark_tree(self) -> KDTree:
        return KDTree(self.landmarks.cpu().numpy(), balanced_tree=False)


def _components(count: int, pairs: Tensor) -> Tensor:
    """(count,) labels of the groups that pairs (N, 2) join."""
    a, b = pairs.cpu().numpy().T
    labels = connected_components(coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count)), directed=False)[1]
    return torch.from_numpy(labels).to(pairs)


def _bridges(solid: Tensor, pairs: Tensor) -> Tensor:
    """A few empty pieces that join all the material that any empty pieces do: those inside a spanning tree."""
    empty, (a, b) = ~solid.cpu().numpy(), pairs.cpu().numpy().T
    cost = 1.0 + empty[a] + empty[b]
    tree = minimum_spanning_tree(coo_array((cost, (a, b)), shape=(len(empty), len(empty))))
    branches = np.stack(tree.nonzero())
    while True:
        degree = np.bincount(branches.ravel(), minlength=len(empty))
        twig = (empty & (degree == 1))[branches].any(0)
        if not twig.any():
            return torch.from_numpy(empty & (degree > 0)).to(solid.device)
        branches = branches[:, ~twig]


def _fillers(solid: Tensor, pairs: Tensor) -> Tensor:
    """The empty pieces that meet two otherwise separate bodies, so that a gap is closed over its whole width."""
    body = _components(len(solid), pairs[solid[pairs].all(1)])
    empty, filled = torch.cat([pairs, pairs.flip(1)]).T
    shore = ~solid[empty] & solid[filled]
    meetings = (empty[shore] * len(solid) + body[filled[shore]]).unique()
    return (meetings // len(solid)).bincount(minlength=len(solid)) > 1


def _needed(volume: Tensor, pairs: Tensor, spacing: float) -> Tensor:
    """Which pieces become elements."""
    solid = volume > 0
    body = _components(len(volume), pairs)
    bulk = body.bincount(volume)
    return (solid | _bridges(solid, pairs) | _fillers(solid, pairs)) & (
        bulk >= bulk.max().clamp(max=_SPECK * spacing**3)
    )[body]


def _number_nodes(count: int, links: Tensor) -> Tensor:
    shared = links.new_tensor([[face_modes(axis, 1), face_modes(axis, 0)] for axis in range(3)])
    pairs = links[:, :2, None] * len(MODES) + shared[links[:, 2]]
    return _components(count * len(MODES), pairs.transpose(1, 2).flatten(0, 1)).view(count, len(MODES))


def _build(lattice: Lattice, chords: Chords, pieces: Pieces, skin: Skin, spacing: float) -> Elements:
    owner = pieces.at(chords.at(0.5))
    volume = owner.bincount(chords.lengths, minlength=len(pieces.cells)) * chords.section

    kept = _needed(volume, pieces.links[:, :2], spacing)
    of_piece = torch.cat([(kept.cumsum(0) - 1).where(kept, -1), owner.new_tensor([-1])])
    links = pieces.links[kept[pieces.links[:, :2]].all(1)]
    links[:, :2] = of_piece[links[:, :2]]
    cells = pieces.cells[kept]
    corners = lattice.corner(cells)
    sizes = lattice.corner(cells + 1) - corners
    return Elements(
        cells=cells,
        corners=corners,
        sizes=sizes,
        moments=moments(chords, of_piece[owner], corners, sizes),
        nodes=_number_nodes(len(cells), links),
        links=links,
        bodies=_components(len(cells), links[:, :2]),
        pieces=pieces,
        of_piece=of_piece,
        landmarks=skin.points[of_piece[pieces.at(skin.points)] >= 0],
        spacing=spacing,
    )


def discretize(mesh: Mesh, skin: Skin, spacing: float, reaches: Sequence[float]) -> Iterator[Elements]:
    """The elements with gaps closed by each reach in turn, as `find_pieces` closes them."""
    whole = cast_chords(mesh, spacing)
    if not whole.lengths.any():
        raise RefusalError("The object encloses no volume: give it a thickness.")
    lattice = fit_lattice(mesh, skin, spacing)
    chords = whole.cut(lattice)
    samples = torch.cat([skin.points, whole.starts, whole.at(1), chords.at(0.5)])
    for reach in reaches:
        yield _build(lattice, chords, find_pieces(mesh, lattice, samples, spacing, reach), skin, spacing)
