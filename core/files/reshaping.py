"""Giving a model the optimized shape, with its attributes carried over to the new vertices."""

from dataclasses import replace

import numpy as np

from ..protocol.events import Result
from .model import NORMAL, TANGENT, Model, Part, distinct_rows, unit

_SKIN = ("JOINTS_", "WEIGHTS_")  # indices cannot be averaged, and the weights belong to them


def reshape(model: Model, result: Result, metres_per_unit: float) -> tuple[Model, dict[str, np.ndarray]]:
    """The new model, and the result's fields in the order of its vertices."""
    count, splits = len(model.vertices), result.splits.reshape(-1, 2)
    numbers = np.arange(len(model.parts))
    owners = np.repeat(numbers, [len(part.vertices) for part in model.parts]).tolist()
    for end in splits[:, 0].tolist():
        owners.append(owners[end])
    face_owners = np.repeat(numbers, [len(part.faces) for part in model.parts])[result.origins]
    members, triangles = _by_owner(np.array(owners), len(numbers)), _by_owner(face_owners, len(numbers))
    local = np.empty(len(owners), np.int64)
    parts = []
    for part, mine, faces in zip(model.parts, members, triangles, strict=True):
        local[mine] = np.arange(len(mine))
        refined = _split(part, local[splits[mine[len(part.vertices) :] - count]], local[result.faces[faces]])
        parts.append(_moved(refined, result.positions[mine] / metres_per_unit))
    order = np.concatenate(members)
    return replace(model, parts=tuple(parts)), {name: values[order] for name, values in result.fields.items()}


def _by_owner(owners: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, minlength=count))[:-1])


def _split(part: Part, splits: np.ndarray, placed_faces: np.ndarray) -> Part:
    count = len(part.vertices)
    depths = [0] * count  # a split's ends may be new vertices themselves
    for a, b in splits.tolist():
        depths.append(1 + max(depths[a], depths[b]))
    waves = _by_owner(np.array(depths), 1)[1:]

    def extended(name: str, values: np.ndarray) -> np.ndarray:
        values = np.concatenate([values, np.empty((len(splits), values.shape[1]))])
        for wave in waves:
            a, b = values[splits[wave - count].T]
            values[wave] = a if name.startswith(_SKIN) else (a + b) / 2
        return values

    attributes = {name: extended(name, values) for name, values in part.attributes.items()}
    return replace(part, vertices=extended("", part.vertices), faces=part.rewound(placed_faces), attributes=attributes)


def _moved(part: Part, placed: np.ndarray) -> Part:
    """Normals turn as the surface does, which keeps the author's sharp edges and smoothing."""
    vertices = part.vertices + (placed - part.placed_vertices) @ np.linalg.pinv(part.matrix[:3, :3]).T
    attributes = dict(part.attributes)
    if NORMAL in attributes:
        _, smooth = distinct_rows(np.hstack([part.vertices, attributes[NORMAL]]))  # joins the two sides of a UV seam
        before, after = (_normals(points, part.faces, smooth) for points in (part.vertices, vertices))
        attributes[NORMAL] = _turned(attributes[NORMAL], before, after)
        if TANGENT in attributes:
            tangents, signs = np.hsplit(attributes[TANGENT], [3])
            attributes[TANGENT] = np.hstack([_turned(tangents, before, after), np.where(signs < 0, -1, 1)])
    return replace(part, vertices=vertices, attributes=attributes)


def _normals(points: np.ndarray, faces: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean normal of the triangles round each vertex's group, or zero where they cancel, as two sides do."""
    a, b, c = points[faces.T]
    areas = np.cross(b - a, c - a)
    columns = (*areas.T, np.linalg.norm(areas, axis=1))
    *sums, total = (np.bincount(groups[faces].ravel(), column.repeat(3), len(groups))[groups] for column in columns)
    vectors = np.column_stack(sums)
    return unit(vectors) * (np.linalg.norm(vectors, axis=1) > 1e-6 * total)[:, None]


def _turned(vectors: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Rodrigues' formula for the least rotation from `before` to `after`; none if either is zero."""
    axis, cosine = np.cross(before, after), (before * after).sum(1, keepdims=True)
    swing = np.cross(axis, vectors)
    return unit(vectors + swing + np.cross(axis, swing) / (1 + cosine).clip(min=1e-9))
