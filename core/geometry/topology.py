"""Recover the connectivity that a triangle soup was meant to have."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

# As fractions of the object's length. The first is above float32 rounding; the second closes cracks too fine to see.
WELD_DISTANCE = 2e-6
CRACK_WIDTH = 3e-4


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A label for each of `count` nodes, equal for nodes that the links a-b connect."""
    links = coo_array((np.ones(len(a), dtype=bool), (a, b)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def group_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct value, in sorted order, and each row's index among those."""
    order = np.lexsort(rows.T[::-1])
    fresh = np.ones(len(rows), dtype=bool)
    fresh[1:] = (np.diff(rows[order], axis=0) != 0).any(1)
    inverse = np.empty(len(rows), dtype=np.int64)
    inverse[order] = fresh.cumsum() - 1
    return order[fresh], inverse


def area_vectors(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    return np.cross(b - a, c - a) / 2


def sum_by(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """(count, K) sums of values (N, K) with equal labels."""
    return np.stack([np.bincount(labels, column, count) for column in values.T], axis=1)


def half_edges(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tail, head and edge number of the three sides of each face. Side k of face f has index 3 f + k."""
    tail, head = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    key = np.minimum(tail, head) << 32 | np.maximum(tail, head)
    return tail, head, np.unique(key, return_inverse=True)[1]


def boundary(faces: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tail, head and label of the sides that no opposite side with the same label cancels."""
    tail, head, edge = half_edges(faces)
    labels = labels.repeat(3)
    _, first, group = np.unique(labels << 32 | edge, return_index=True, return_inverse=True)
    excess = np.bincount(group, np.sign(head - tail)).astype(np.int64)
    side, forward = first.repeat(abs(excess)), (excess > 0).repeat(abs(excess))
    low, high = np.minimum(tail, head)[side], np.maximum(tail, head)[side]
    return np.where(forward, low, high), np.where(forward, high, low), labels[side]


def _proper(faces: np.ndarray) -> np.ndarray:
    return faces[(faces != np.roll(faces, 1, axis=1)).all(1)]


def weld(vertices: np.ndarray, faces: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Merge coincident vertices, and those that face each other across a crack. The result's order is canonical."""
    first, merged = group_rows(np.round((vertices - vertices.min(0)) / (WELD_DISTANCE * length)))
    vertices, faces = vertices[first], _proper(merged[faces])
    tail, head, _ = boundary(faces, np.zeros(len(faces), dtype=np.int64))
    rim, shortest = np.unique(tail), np.full(len(vertices), np.inf)
    np.minimum.at(shortest, np.r_[tail, head], np.tile(np.linalg.norm(vertices[head] - vertices[tail], axis=1), 2))
    pairs = rim[KDTree(vertices[rim]).query_pairs(CRACK_WIDTH * length, output_type="ndarray")]
    # Neighbours along one rim are no crack, however fine the rim.
    pairs = pairs[np.linalg.norm(np.subtract(*vertices[pairs.T]), axis=1) < 0.4 * shortest[pairs].min(1)]
    _, first, merged = np.unique(components(len(vertices), *pairs.T), return_index=True, return_inverse=True)
    return vertices[first], _proper(merged[faces])


def neighbours(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of faces that have an edge to themselves, and whether they face opposite ways."""
    tail, _, edge = half_edges(faces)
    sides = np.flatnonzero(np.bincount(edge)[edge] == 2)
    a, b = sides[np.argsort(edge[sides], kind="stable")].reshape(-1, 2).T
    return a // 3, b // 3, tail[a] == tail[b]


def orient(faces: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn faces to agree with the majority of their patch, and label the patches, which end at branching edges."""
    count, (a, b, clash) = len(faces), neighbours(faces)
    # Each face is two nodes, as it is and turned over; neighbours link the states in which they agree.
    states = components(2 * count, np.r_[a, a + count], np.r_[b + count * clash, b + count * ~clash])
    kept, turned = states[:count], states[count:]
    support = np.bincount(kept, areas, 2 * count)
    flip = (support[turned] > support[kept]) | ((support[turned] == support[kept]) & (turned < kept))
    return np.where(flip[:, None], faces[:, ::-1], faces), np.unique(np.minimum(kept, turned), return_inverse=True)[1]


def collapse_double_sides(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep one of each stack of coincident faces, and flag those that had a back side."""
    first, stack = group_rows(np.sort(faces, axis=1))
    parity = np.sign(faces - np.roll(faces, 1, axis=1)).prod(1)
    faces, backed = faces[first], abs(np.bincount(stack, parity)) < np.bincount(stack)

    # A polygon whose back is triangulated differently makes two flat patches with one outline and one area.
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    patch = orient(faces, areas)[1]
    area = np.bincount(patch, areas)
    flat = np.linalg.norm(sum_by(patch, vectors, len(area)), axis=1) > 0.9 * area
    tail, head, label = boundary(faces, patch)
    outline = sum_by(label, np.c_[tail + head, abs(tail - head), (tail * head) % 1_000_003], len(area))
    first, same = group_rows(np.c_[outline, np.where(flat, -1, np.arange(len(area)))])
    repeated = (first[same] != np.arange(len(area))) & np.isclose(area, area[first[same]], rtol=0.02, atol=0)
    backed |= np.isin(same, same[repeated])[patch]
    return faces[~repeated[patch]], backed[~repeated[patch]]


def junctions(vertices: np.ndarray, faces: np.ndarray, length: float) -> tuple[np.ndarray, ...]:
    """Where a vertex lies on the open edge of another face: tail, vertex and head, in order along it."""
    tail, head, edge = half_edges(faces)
    lone = np.bincount(edge)[edge] == 1
    # A vertex counts even if two faces share its edges: unstitched, they would pass for neighbours with no third.
    unmatched = np.bincount(edge, np.sign(head - tail))[edge] != 0
    rim = np.unique(np.r_[tail[unmatched], head[unmatched]])
    tail, head = tail[lone], head[lone]
    if not len(tail):
        return tail, tail, tail
    along = vertices[head] - vertices[tail]
    span = np.linalg.norm(along, axis=1)
    near = KDTree(vertices[rim]).query_ball_point(vertices[tail] + along / 2, span / 2)
    side = np.arange(len(tail)).repeat([len(found) for found in near])
    point = rim[np.concatenate(near).astype(np.int64)]
    offset = vertices[point] - vertices[tail[side]]
    t = (offset * along[side]).sum(1) / span[side] ** 2
    on = np.linalg.norm(offset - t[:, None] * along[side], axis=1) < CRACK_WIDTH * length
    on &= (point != tail[side]) & (point != head[side]) & (point != np.roll(faces, 1, axis=1).ravel()[lone][side])
    order = np.flatnonzero(on)[np.lexsort((t[on], side[on]))]
    return tail[side[order]], point[order], head[side[order]]


def stitches(vertices: np.ndarray, faces: np.ndarray, length: float) -> np.ndarray:
    """Faces without area that close the T-junctions."""
    tail, point, head = junctions(vertices, faces, length)
    same_edge = np.diff(tail << 32 | head, prepend=-1) == 0
    return np.stack([np.where(same_edge, np.roll(point, 1), tail), point, head], axis=1)
