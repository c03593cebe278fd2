"""Making a nearly symmetric body exactly so, since half of it can then be simulated."""

import numpy as np
from scipy.spatial import KDTree

from ..protocol.body import Body
from ..tunnel.scene import MIRROR

NEARLY = 0.006  # the mean distance from a vertex's image to a vertex, over the length, below which a body counts


def nearly_symmetric(body: Body) -> bool:
    misses = KDTree(body.vertices).query(body.vertices * MIRROR)[0]
    return bool(np.mean(misses) < NEARLY * np.ptp(body.vertices, axis=0).max())


def symmetrised(body: Body) -> Body:
    """The half at y >= 0 joined to its mirror image. Closed parts stay closed."""
    vertices, faces = body.vertices.copy(), body.faces.astype(np.int64)
    vertices[abs(vertices[:, 1]) < 1e-7 * np.ptp(vertices), 1] = 0
    for _ in range(2):  # the plane cuts at most two sides of a triangle
        y = vertices[faces, 1]
        crossing = y * np.roll(y, -1, axis=1) < 0
        cut = crossing.any(axis=1)
        a, b, c = np.take_along_axis(faces[cut], (crossing[cut].argmax(axis=1)[:, None] + np.arange(3)) % 3, axis=1).T
        low, high = vertices[np.minimum(a, b)], vertices[np.maximum(a, b)]
        points = (low + (high - low) * (low[:, 1] / (low[:, 1] - high[:, 1]))[:, None]) * (1, 0, 1)
        middle = len(vertices) + np.arange(len(points))
        faces = np.vstack([faces[~cut], np.column_stack([a, middle, c]), np.column_stack([middle, b, c])])
        vertices = np.vstack([vertices, points])
    fresh = len(body.vertices)
    _, first, same = np.unique(vertices[fresh:], axis=0, return_index=True, return_inverse=True)
    faces = np.r_[np.arange(fresh), fresh + first[same.ravel()]][faces]
    faces = faces[vertices[faces, 1].max(axis=1) > 0]
    image = np.arange(len(vertices)) + len(vertices) * (vertices[:, 1] > 0)
    used, faces = np.unique(np.vstack([faces, image[faces[:, ::-1]]]), return_inverse=True)
    return Body(np.vstack([vertices, vertices * MIRROR])[used], faces.reshape(-1, 3))
