"""STL and OFF, which hold geometry and nothing more."""

import io
import re
from pathlib import Path

import numpy as np
import trimesh
from trimesh.exchange.off import export_off
from trimesh.exchange.stl import HeaderError, export_stl, load_stl_ascii, load_stl_binary

from .model import Model, Part, distinct_rows
from .polygons import triangulate


def read_stl(path: Path) -> Model:
    try:
        solids = [load_stl_binary(io.BytesIO(path.read_bytes()))]
    except HeaderError:  # an STL file is text unless its length is that of a binary one
        text = path.read_text("utf-8-sig", "replace")
        loaded = load_stl_ascii(io.StringIO(text))
        solids = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
        facets = len(re.findall(r"\bouter\s+loop\b", text, re.IGNORECASE))
        if not facets or sum(len(solid["faces"]) for solid in solids) != facets:
            raise ValueError("it is truncated, or a facet is malformed") from None
    parts = []
    for solid in filter(lambda solid: "vertices" in solid, solids):
        corners = np.asarray(solid["vertices"], np.float64)
        first, inverse = distinct_rows(corners)
        parts.append(Part(solid["metadata"].get("name") or path.stem, corners[first], inverse.reshape(-1, 3)))
    return Model(tuple(parts), (path,))


def read_off(path: Path) -> Model:
    text = re.sub("#.*", "", path.read_text("utf-8-sig", "replace"))
    (points, count, *_), *rows = (line.split() for line in text.partition("OFF")[2].splitlines() if line.strip())
    vertices = np.array([row[:3] for row in rows[: int(points)]], np.float64).reshape(-1, 3)
    rows = rows[int(points) :][: int(count)]
    if len(rows) < int(count) or any(len(row) <= int(row[0]) for row in rows):
        raise ValueError("it is truncated")
    sizes = np.array([row[0] for row in rows], np.int64)
    corners = np.array([index for row in rows for index in row[1 : 1 + int(row[0])]], np.int64)
    faces = corners[triangulate(vertices[corners], sizes)[0]]
    return Model((Part(path.stem, vertices, faces),) if len(faces) else (), (path,))


def stl_bytes(model: Model) -> bytes:
    return export_stl(trimesh.Trimesh(model.vertices, model.faces, process=False))


def off_bytes(model: Model) -> bytes:
    return export_off(trimesh.Trimesh(model.vertices, model.faces, process=False), digits=12).encode()
