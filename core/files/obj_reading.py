"""Wavefront OBJ. trimesh's reader misplaces relative indices, skips indented lines and loses names, hence this one."""

from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .model import COLOUR, IDENTITY, NORMAL, UV, Appearance, Model, Part, distinct_rows, flip_v, from_srgb, unit
from .mtl import read_mtl, statements
from .polygons import triangulate

_ABSENT = -1


@dataclass(frozen=True)
class _Polygons:
    corners: array = field(default_factory=lambda: array("q"))  # the index of v, vt and vn for each corner
    sizes: array = field(default_factory=lambda: array("q"))


def read_obj(path: Path) -> Model:
    rows: dict[str, list[list[float]]] = {"v": [], "vt": [], "vn": []}
    labels = {"o": "", "g": "", "usemtl": ""}
    groups: dict[tuple[str, ...], _Polygons] = {}
    polygons, libraries = None, []
    for number, keyword, rest in statements(path):
        try:
            if keyword in rows:
                rows[keyword].append(_row(keyword, rest))
            elif keyword == "f":
                polygons = polygons or groups.setdefault(tuple(labels.values()), _Polygons())
                _add_polygon(polygons, rest, [len(values) for values in rows.values()])
            elif keyword in labels:
                labels[keyword], polygons = rest, None
            elif keyword == "mtllib":
                names = [rest] if rest.lower().count(".mtl") < 2 else rest.split()  # one name may hold spaces
                libraries += [path.parent / name.strip('"').replace("\\", "/") for name in names]
        except (ValueError, OverflowError):
            raise ValueError(f"line {number} says {f'{keyword} {rest}'[:60]!r}") from None

    appearances: dict[str, Appearance] = {}
    referred = list(libraries)
    for library in filter(Path.is_file, libraries):
        found, images = read_mtl(library)
        appearances |= found
        referred += images
    points, uvs, normals = (np.array(values) for values in rows.values())
    parts = []
    for (name, group, material), polygons in groups.items():
        appearance = appearances.get(material, Appearance(material)) if material else None
        parts.append(Part(name, *_geometry(polygons, points, uvs, normals), appearance, group))
    warnings = [f"{other} is missing, so it is not copied." for other in dict.fromkeys(referred) if not other.is_file()]
    parts = tuple(part for part in parts if len(part.faces))
    return Model(parts, (path, *referred), warnings=tuple(warnings), listed=points.reshape(-1, 6)[:, :3])


def _row(keyword: str, text: str) -> list[float]:
    """A position with its colour, which is NaN if there is none; or a texture coordinate; or a normal."""
    values = [float(word) for word in text.partition("#")[0].split()]
    if len(values) < (1 if keyword == "vt" else 3):
        raise ValueError
    if keyword == "v":
        return values[:6] if len(values) >= 6 else values[:3] + [np.nan] * 3
    return [*values, 0.0][:2] if keyword == "vt" else values[:3]


def _add_polygon(polygons: _Polygons, text: str, counts: list[int]) -> None:
    corners = text.partition("#")[0].split()
    if len(corners) < 3:
        raise ValueError
    polygons.sizes.append(len(corners))
    for corner in corners:
        for word, count in zip((corner + "//").split("/"), counts, strict=False):
            index = int(word or 0)
            if index < -count:
                raise ValueError
            polygons.corners.append(index + count if index < 0 else index - 1)


def _geometry(
    polygons: _Polygons, points: np.ndarray, uvs: np.ndarray, normals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """One vertex for each distinct corner, in the order of the file's vertices."""
    corners = np.array(polygons.corners).reshape(-1, 3)
    if corners[:, 0].min() == _ABSENT or corners[:, 0].max() >= len(points):
        raise ValueError("a face refers to a vertex that does not exist")
    first, inverse = distinct_rows(corners)
    order = np.argsort(corners[first, 0], kind="stable")
    point, uv, normal = corners[first[order]].T
    vertices, colours = points[point, :3], points[point, 3:]
    attributes = {IDENTITY: np.column_stack([vertices, point])}
    if not np.isnan(colours).all():
        scale = 255 if np.nanmax(points[:, 3:]) > 2 else 1  # some scanners write bytes
        attributes[COLOUR] = from_srgb(np.nan_to_num(colours / scale, nan=1))
    if _ABSENT < uv.max() < len(uvs):
        attributes[UV] = flip_v(np.where(uv[:, None] == _ABSENT, 0, uvs[uv]))
    if normal.min() > _ABSENT and normal.max() < len(normals):
        attributes[NORMAL] = unit(normals[normal])
    triangles, _ = triangulate(points[corners[:, 0], :3], np.array(polygons.sizes))
    return vertices, np.argsort(order)[inverse][triangles], attributes
