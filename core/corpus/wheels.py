"""Finding the wheels of a body that stands on z = 0 and runs along X."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..protocol.body import Body

OUT_OF_ROUND = 0.12  # enough for a wheel of eight sides
LIFTED = 0.15  # of its diameter: how far above the ground a carelessly placed wheel may hang


def _shells(body: Body) -> list[np.ndarray]:
    """The vertices of each part. Parts that merely touch at a corner are not joined."""
    place = np.unique((body.vertices / np.ptp(body.vertices)).round(7) + 0, axis=0, return_inverse=True)[1].ravel()
    corners = place[body.faces].astype(np.int64)
    following = np.roll(corners, 1, axis=1)
    edges = np.unique(np.minimum(corners, following) << 32 | np.maximum(corners, following), return_inverse=True)[1]
    nodes = len(place) + edges.ravel()  # vertices, then edges
    ends = np.r_[body.faces.ravel(), np.roll(body.faces, 1, axis=1).ravel()]
    links = coo_array((np.ones(len(ends)), (ends, np.tile(nodes, 2))), (nodes.max() + 1,) * 2)
    label = connected_components(links, directed=False)[1][: len(place)]
    order = np.argsort(label, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(label[order])) + 1)


def find_wheels(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """The wheels' boxes (N, 2, 3), and which vertices (V,) belong to them, their hubs or their axles."""
    shells, boxes = _shells(body), []
    for shell in shells:
        points = body.vertices[shell]
        low, high = points.min(axis=0), points.max(axis=0)
        length, width, diameter = high - low
        reach = 2 * np.linalg.norm((points - (low + high) / 2)[:, ::2], axis=1).max()
        circular = max(abs(length - diameter), reach - diameter) < OUT_OF_ROUND * diameter
        if circular and low[2] < LIFTED * diameter and width > 0 and len(shell) < len(body.vertices):
            boxes.append((low, high))
    rigid = np.zeros(len(body.vertices), dtype=bool)
    for low, high in boxes:
        within = (
            np.linalg.norm((body.vertices - (low + high) / 2)[:, ::2], axis=1)
            < (1 + OUT_OF_ROUND) * (high - low)[2] / 2
        )
        for shell in shells:
            rigid[shell] |= within[shell].all()
    return np.array(boxes).reshape(-1, 2, 3), rigid
