"""The geometry of the mesh that OpenFOAM made."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ..geometry.topology import sum_by
from .foam_files import BinaryFile, read_patches

BODY = "body"  # the patch


@dataclass(frozen=True)
class Cells:
    """N cells of air, and the W faces in which they meet the body."""

    centres: np.ndarray  # (N, 3)
    volumes: np.ndarray  # (N,)
    wall_centres: np.ndarray  # (W, 3)
    wall_vectors: np.ndarray  # (W, 3) area vectors, out of the body
    wall_cells: np.ndarray  # (W,)
    wall_triangles: np.ndarray  # (T, 3 corners, 3) the faces as fans

    @property
    def wall_areas(self) -> np.ndarray:
        return np.linalg.norm(self.wall_vectors, axis=1)

    @property
    def wall_normals(self) -> np.ndarray:
        return self.wall_vectors / self.wall_areas[:, None]

    @staticmethod
    def joined(pieces: list["Cells"]) -> "Cells":
        arrays = {entry.name: [getattr(piece, entry.name) for piece in pieces] for entry in fields(Cells)}
        starts = np.cumsum([0] + [len(piece.centres) for piece in pieces[:-1]])
        arrays["wall_cells"] = [piece.wall_cells + start for piece, start in zip(pieces, starts, strict=True)]
        return Cells(**{name: np.concatenate(parts) for name, parts in arrays.items()})


def read_cells(case: Path) -> Cells:
    folder = case / "constant" / "polyMesh"
    points, faces = BinaryFile(folder / "points").vectors(), BinaryFile(folder / "faces")
    starts, corners = faces.labels(), faces.labels()
    owner, neighbour = (BinaryFile(folder / name).labels() for name in ("owner", "neighbour"))
    wall = read_patches(folder / "boundary").get(BODY, slice(0, 0))

    # Each face is a fan of triangles around the mean of its corners, and each cell a heap of pyramids on its faces.
    sides = np.diff(starts)
    following = np.arange(1, len(corners) + 1)
    following[starts[1:] - 1] = starts[:-1]
    tail, head = points[corners], points[corners[following]]
    hub = (np.add.reduceat(tail, starts[:-1]) / sides[:, None]).repeat(sides, axis=0)
    fan = np.cross(tail - hub, head - hub) / 2
    weights = np.linalg.norm(fan, axis=1, keepdims=True)
    vectors = np.add.reduceat(fan, starts[:-1])
    middles = np.add.reduceat(weights * (tail + head + hub) / 3, starts[:-1]) / np.add.reduceat(weights, starts[:-1])

    cell, inner = np.r_[owner, neighbour], len(neighbour)
    base, outward = np.r_[middles, middles[:inner]], np.r_[vectors, -vectors[:inner]]
    apex = (sum_by(cell, base, 0) / np.bincount(cell)[:, None])[cell]
    pyramids = ((base - apex) * outward).sum(1) / 3
    volumes = np.bincount(cell, pyramids)
    centres = sum_by(cell, pyramids[:, None] * (0.75 * base + 0.25 * apex), 0) / volumes[:, None]
    spokes = slice(starts[wall.start], starts[wall.stop])
    triangles = np.stack([hub[spokes], head[spokes], tail[spokes]], axis=1)
    return Cells(centres, volumes, middles[wall], -vectors[wall], owner[wall], triangles)
