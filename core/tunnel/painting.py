"""The wall's values on the user's own mesh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..cores import both
from ..geometry.grid import affordable
from ..geometry.mesh import Mesh
from ..geometry.refinement import Refinement, refine_to_show
from ..geometry.solid import Kind
from ..geometry.topology import area_vectors, compact, lengths, sum_by
from ..protocol.body import Body
from .regions import blurred
from .scene import Scene
from .wall import Wall

CP_TOLERANCE = 0.03  # by which the values at a face's corners may miss those within it
SHORTEST_EDGE = 1.0  # spacings of the wall's patches
MOST_COARSE_FACES = 0.5  # for each patch: of a mesh with more long faces than this, only the longest are subdivided
CREASED = (0.9, 0.99)  # the length of the mean normal around a vertex: on an edge, and within a face
SKETCH_VOXELS = 250_000
WINDWARD = np.array([-0.01, 0.001, 0.003])  # the side shown of a sheet that faces both ways


@dataclass(frozen=True)
class Painting:
    shown: Refinement  # the body, subdivided until it shows the pressure
    scalars: dict[str, np.ndarray]  # (V,) each
    shear: np.ndarray  # (V, 3) along the scene's axes


def _sketch(scene: Scene, wall: Wall, spacing: float) -> Callable[[Tensor], Tensor]:
    """A cheap field (P, 2) that varies as Cp does: its local mean, less and plus its spread, for two-sided parts."""
    points, cp = torch.tensor(wall.centres).double(), torch.tensor(wall.scalars["cp"]).float()
    bounds = scene.solid.mesh.bounds.clone()
    bounds[0, 1] = 0 if wall.half else bounds[0, 1]
    grid = affordable(bounds, spacing, margin=2, most=SKETCH_VOXELS)
    sums = grid.splat(torch.stack([torch.ones_like(cp), cp, cp * cp], 1), points)
    count, total, squares = sums + 0.02 * blurred(sums)  # the blur only fills the voxels between patches
    mean = total / count.clamp_(min=1e-9)
    spread = (squares / count - mean * mean).clamp_(min=0).sqrt_()
    values = torch.stack([mean - spread / 2, mean + spread / 2])

    def field(vertices: Tensor) -> Tensor:
        places = scene.from_world(vertices.numpy())
        if wall.half:
            np.abs(places[:, 1], out=places[:, 1])
        return grid.interpolate(values, torch.from_numpy(places)).T.double()

    return field


def _facings(scene: Scene, body: Body, vectors: np.ndarray) -> np.ndarray:
    """(F,) 1 for the body's faces that face outwards, -1 for inwards, and 0 for sheets and for second layers."""
    solid = scene.solid
    sources, outwards = solid.sources.numpy(), solid.mesh.area_vectors.numpy() @ scene.axes
    agreement = np.einsum("fc,fc->f", outwards, vectors.take(sources, axis=0)) * (solid.kinds == Kind.MODELLED).numpy()
    return np.sign(np.bincount(sources, agreement, len(body.faces)))


def _sums(mesh: Mesh, vectors: np.ndarray) -> np.ndarray:
    """(V, 4) of the vectors (F, 3) of the faces around each vertex, and of their lengths."""
    values, count = np.r_[vectors.T, lengths(vectors)[None]].T, len(mesh.vertices)
    first, second, third = (sum_by(corner, values, count) for corner in mesh.corners.numpy())
    return first + second + third


def _values(scene: Scene, wall: Wall, mesh: Mesh, twins: np.ndarray, sides: np.ndarray, first: int) -> np.ndarray:
    """(V - first, scalars + 3) from that vertex on. `sides` (F, 4) has each face's normal, and its facing."""
    vectors, twins = sides[:, :3], compact(twins[first:])[1]
    outer = sum_by(twins, _sums(mesh, vectors * sides[:, 3:])[first:], 0)
    # Vertices at one place on the solid share one value, so that seams do not show. Each of the others has its own.
    leader, loose = np.empty(len(outer), dtype=np.int64), np.flatnonzero(outer[:, 3].take(twins) == 0)
    leader[twins], slots = np.arange(len(twins)), twins.copy()
    slots[loose] = len(outer) + np.arange(len(loose))
    sums = np.r_[outer, _sums(mesh, vectors)[first + loose]] if len(loose) else outer
    used, slots = compact(slots)
    sums, points = sums.take(used, axis=0), mesh.vertices.numpy().take(first + np.r_[leader, loose][used], axis=0)
    points = scene.from_world(points).clip(-1, 1)  # a stray vertex may lie anywhere, and must not swamp others' digits
    normals = sums[:, :3] / sums[:, 3:].clip(1e-300) @ scene.axes.T
    edged, normals = np.interp(lengths(normals), CREASED, (1, 0)), normals + WINDWARD
    scalars, shear = wall.at(points, normals / lengths(normals)[:, None], edged)
    return np.c_[*scalars.values(), shear].take(slots, axis=0)


def paint(scene: Scene, wall: Wall, body: Body, keep_topology: bool) -> Painting:
    """The mesh may face any way, so its outside is the solid's. A sheet has one value for two sides: its front's."""
    start = Refinement.of(Mesh(torch.tensor(body.vertices).double(), torch.tensor(body.faces.astype(np.int64))))

    def as_modelled() -> tuple[np.ndarray, np.ndarray]:
        vectors = area_vectors(start.mesh.vertices.numpy(), body.faces)
        sides = np.c_[vectors * (body.surface / lengths(vectors).clip(1e-300))[:, None], _facings(scene, body, vectors)]
        return sides, _values(scene, wall, start.mesh, start.twins.numpy(), sides, 0)

    def subdivided() -> Refinement:
        spacing, most = float(wall.areas.mean()) ** 0.5, int(MOST_COARSE_FACES * len(wall.areas) * (1 + wall.half))
        shortest = SHORTEST_EDGE * spacing * scene.length
        return refine_to_show(start, _sketch(scene, wall, spacing), CP_TOLERANCE, shortest, most)[0]

    (sides, values), shown = (as_modelled(), start) if keep_topology else both(as_modelled, subdivided)
    if len(shown.splits):
        fresh = (shown.mesh.corners.amax(0) >= len(values)).nonzero()[:, 0]
        part, sides = Mesh(shown.mesh.vertices, shown.mesh.faces[fresh]), sides.take(shown.origins[fresh], axis=0)
        values = np.r_[values, _values(scene, wall, part, shown.twins.numpy(), sides, len(values))]
    return Painting(shown, dict(zip(wall.scalars, values.T.copy(), strict=False)), values[:, -3:])
