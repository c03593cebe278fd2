"""The object's own axes."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial import KDTree
from torch import Tensor

from .mesh import Mesh
from .sampling import scatter

PARALLEL = 0.9995  # the cosine within which a face counts as square to an axis
CLEAR_GAIN = 0.15  # share of the surface by which other axes must beat the world's


def _mirror_axes(mesh: Mesh, up: Tensor) -> Tensor:
    """For a shape without flat faces: axes along its mirror plane, if it has one that the world's axes miss."""
    points = mesh.vertices.cpu().numpy() - mesh.vertices.mean(0).cpu().numpy()
    tree, some, near = KDTree(points), points[:: len(points) // 2000 + 1], 2e-3 * np.ptp(points)

    def mirrors(axes: np.ndarray) -> list[np.ndarray]:
        images = [some - 2 * np.outer(some @ axis, axis) for axis in axes]
        return [axis for axis, image in zip(axes, images, strict=True) if (tree.query(image)[0] < near).mean() > 0.9]

    principal = np.linalg.eigh(points.T @ points)[1].T
    if len(found := mirrors(principal)) <= len(mirrors(np.eye(3))):
        return torch.eye(3).to(up)
    normal = up.new_tensor(found[0])
    if len(found) > 1 or abs(normal @ up) > 0.02:
        return up.new_tensor(principal)
    along = F.normalize(torch.linalg.cross(up, normal), dim=0)
    return torch.stack([normal, along, torch.linalg.cross(normal, along)])


def own_axes(mesh: Mesh, up: Tensor) -> Tensor:
    """(3, 3) rows: the axes to which most of the surface is square, ordered and signed to stay near the world's."""
    world = torch.eye(3).to(mesh.vertices)
    normals = F.normalize(mesh.area_vectors[scatter(mesh, 1500)[0]], eps=1e-300)

    def commonest(directions: Tensor) -> Tensor:
        return directions[((directions @ directions.T).abs() > PARALLEL).sum(1).argmax()]

    def squareness(axes: Tensor) -> float:
        return float(((normals @ axes.T).abs().amax(1) > PARALLEL).double().mean())

    best, bar = world, squareness(world) + CLEAR_GAIN
    for first in (up, commonest(normals)):
        across = normals[(normals @ first).abs() < 0.02]
        if len(across):
            second = F.normalize(torch.linalg.cross(first, commonest(across)), dim=0)
            axes = torch.stack([first, second, torch.linalg.cross(first, second)])
            if squareness(axes) > bar:
                best, bar = axes, squareness(axes) + CLEAR_GAIN
    if best is world and squareness(world) < CLEAR_GAIN:
        best = _mirror_axes(mesh, up)
    z = best[best[:, 2].abs().argmax()]
    x = best[(best[:, 0].abs() - 2 * (best @ z).abs()).argmax()]
    x, z = x * x[0].sign(), z * z[2].sign()
    return torch.stack([x, torch.linalg.cross(z, x), z])
