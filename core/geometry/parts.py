"""Sort a welded soup into parts that enclose space and sheets that do not."""

from dataclasses import dataclass

import numpy as np

from ..protocol.errors import RefusalError
from . import topology
from .inversions import mend_inversions
from .topology import area_vectors, boundary, components, sum_by

# An open part is a sheet, and no solid with a hole, if its lids would be this large beside it and are warped,
# or would leave it thinner than a sheet. A box that lacks two faces stays below the first figure.
LID_SHARE = 0.5
LID_WARP = 0.06  # how far a rim strays from its plane, over the root of its area; a jagged cut stays below
SPECKS = "The object's faces are specks beside its length: select one part, or thicken it."


@dataclass(frozen=True)
class Parts:
    vertices: np.ndarray  # (V, 3), with the lids' centres at the end
    faces: np.ndarray  # (F, 3) closed parts, each turned outwards
    lid: np.ndarray  # (F,) whether the face was added to close a hole
    label: np.ndarray  # (F,) the part
    was_inverted: np.ndarray  # by label: whether the part was modelled facing inwards
    sheets: np.ndarray  # (G, 3)
    sheet_label: np.ndarray  # (G,)


def _label_parts(faces: np.ndarray, patch: np.ndarray, backed: np.ndarray) -> np.ndarray:
    """Join open patches that close each other, as those of touching parts do after welding."""
    count = patch.max() + 1
    loose = np.flatnonzero(np.isin(patch, boundary(faces, patch)[2]) & (np.bincount(patch, ~backed) > 0)[patch])
    if not len(loose):
        return patch
    edge = topology.half_edges(faces[loose])[2]
    group = components(count + edge.max() + 1, patch[loose].repeat(3), count + edge)[patch[loose]]
    closed = ~np.isin(group, boundary(faces[loose], group)[2])
    label = patch.copy()
    label[loose[closed]] = count + group[closed]
    return np.unique(label, return_inverse=True)[1]


def _lids(vertices: np.ndarray, faces: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices with one more in the middle of each hole, the fans around those, and the fans' labels."""
    tail, head, part = boundary(faces, label)
    nodes, ends = np.unique(np.r_[part << 32 | tail, part << 32 | head], return_inverse=True)
    hole = components(len(nodes), *ends.reshape(2, -1))[ends[: len(tail)]]
    span = np.linalg.norm(vertices[head] - vertices[tail], axis=1, keepdims=True)
    sums = sum_by(hole, np.c_[(vertices[head] + vertices[tail]) / 2 * span, span], 0)
    return np.r_[vertices, sums[:, :3] / sums[:, 3:]], np.stack([head, tail, len(vertices) + hole], axis=1), part


def find_parts(vertices: np.ndarray, faces: np.ndarray, length: float, sheet_thickness: float) -> Parts:
    vertices, faces = topology.weld(vertices, faces, length)
    if not len(faces):
        raise RefusalError(SPECKS)
    faces, backed = topology.collapse_double_sides(vertices, faces)
    stitches = topology.stitches(vertices, faces, length)
    faces, backed = np.r_[faces, stitches], np.r_[backed, np.zeros(len(stitches), dtype=bool)]
    modelled = faces
    faces, patch = topology.orient(faces, np.linalg.norm(area_vectors(vertices, faces), axis=1))
    label = _label_parts(faces, patch, backed)
    vertices, lids, lid_label = _lids(vertices, faces, label)

    lid = np.arange(len(faces) + len(lids)) >= len(faces)
    turned = np.r_[(faces != modelled).any(1), np.zeros(len(lids), dtype=bool)]
    faces, label, count = np.r_[faces, lids], np.r_[label, lid_label], label.max() + 1
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    volume = np.bincount(label, (vectors * (vertices[faces[:, 0]] - vertices.mean(0))).sum(1) / 3)
    area, lid_area = np.bincount(label, areas * ~lid), np.bincount(label, areas * lid)
    hole = np.unique(lids[:, 2], return_inverse=True)[1]
    opening = sum_by(hole, vectors[lid], 0)[hole]
    size = np.linalg.norm(opening, axis=1).clip(1e-12 * length**2)
    rise = ((vertices[lids[:, 0]] - vertices[lids[:, 2]]) * opening).sum(1) ** 2 / size**3  # off the hole's plane
    warped = np.bincount(lid_label, rise * areas[lid], count) > LID_WARP**2 * lid_area
    warped |= np.bincount(lid_label, size / np.bincount(hole)[hole], count) < lid_area / 2
    shallow = abs(volume) < sheet_thickness * lid_area
    hollow = abs(volume) <= topology.WELD_DISTANCE * length * area
    sheet = (hollow | ((lid_area > LID_SHARE * area) & (warped | shallow)))[label]

    outward = np.where((volume < 0)[label, None], faces[:, ::-1], faces)
    loose = sheet & ~lid & (area > (topology.CRACK_WIDTH * length) ** 2)[label]
    closed = mend_inversions(vertices, outward[~sheet], lid[~sheet], label[~sheet], turned[~sheet])
    return Parts(vertices, *closed, volume < 0, faces[loose], label[loose])
