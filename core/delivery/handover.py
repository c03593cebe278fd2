"""The mesh that the user receives, and the solid that it really encloses."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry import topology
from ..geometry.mesh import Mesh
from ..geometry.refinement import Refinement
from ..geometry.shape import Shape
from ..geometry.solid import solidify
from ..protocol.body import Body
from .warp import MASS_TOLERANCE, Warp

SPECK = 1e-4  # of the object's length: a face no larger than this, squared, cannot be seen
TRIMS = 3
LARGEST_TRIM = 0.1  # of the volume: a larger gap is no rounding, and is reported as it is


@dataclass(frozen=True)
class Delivered:
    user: Refinement  # the user's mesh, subdivided and warped
    folded: int  # faces that the warp turned over, for want of subdivision
    shape: Shape  # whose mesh is the solid found in the user's


def _with_junctions_closed(rest: Mesh, moved: Tensor, length: float) -> Tensor:
    """Put each vertex that lay on the open edge of another face back on that edge, so that no crack opens."""
    original, positions = rest.vertices.cpu().numpy(), moved.cpu().numpy().copy()
    used, faces = np.unique(rest.faces.cpu().numpy(), return_inverse=True)
    vertices, faces = topology.weld(original[used], faces.reshape(-1, 3), length)
    tail, point, head, t = topology.junctions(vertices, faces, length)
    if not len(point):
        return moved
    distance, welded = KDTree(vertices).query(original)
    shift = np.zeros_like(vertices)
    shift[welded[used]] = (positions - original)[used]
    for _ in range(4):  # an edge's own ends may lie on further edges
        shift[point] = (1 - t[:, None]) * shift[tail] + t[:, None] * shift[head]
    on_edge = np.isin(welded, point) & (distance < topology.CRACK_WIDTH * length)
    positions[on_edge] = (original + shift[welded])[on_edge]
    return torch.tensor(positions, device=moved.device)


def _deliver(warp: Warp, shape: Shape) -> Delivered:
    subject = warp.subject
    refinement, moved = warp.user_mesh(shape)
    mesh = Mesh(
        _with_junctions_closed(subject.seen(refinement.mesh, refinement.origins), moved, subject.length),
        refinement.mesh.faces,
    )
    body = Body(mesh.vertices.cpu().numpy(), subject.seen(mesh, refinement.origins).faces.cpu().numpy())
    solid = solidify(body, moved.device, subject.solid.sheet_thickness)
    before = refinement.mesh.area_vectors
    folded = ((before * mesh.area_vectors).sum(1) < 0) & (before.norm(dim=1) > (SPECK * subject.length) ** 2)
    return Delivered(replace(refinement, mesh=mesh), int(folded.sum()), replace(shape, mesh=solid.mesh))


def hand_over(warp: Warp, shape: Shape, volume: float | None) -> Delivered:
    """Warp the user's mesh, trimmed so that it has exactly `volume`, or no more than the warp's ceiling."""
    delivered = _deliver(warp, shape)
    for _ in range(TRIMS):
        found = delivered.shape.volume
        change = (volume or min(found, warp.ceiling or found)) - found
        if not MASS_TOLERANCE * found < abs(change) < LARGEST_TRIM * found:
            break
        delivered = _deliver(warp, warp.resize(delivered.shape, change))
    return delivered
