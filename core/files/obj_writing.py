"""Wavefront OBJ, with its material library and textures."""

from itertools import groupby
from pathlib import Path

import numpy as np

from .model import COLOUR, IDENTITY, NORMAL, UV, Model, Part, distinct_rows, flip_v, to_srgb
from .mtl import UNKNOWN_BYTES, mtl_files


def obj_files(model: Model, path: Path) -> dict[Path, bytes]:
    library = path.with_suffix(".mtl")
    appearances = {part.appearance.name: part.appearance for part in model.parts if part.appearance}
    text = [f"mtllib {library.name}\n"] if appearances else []
    counts = {"v": 0, "vt": 0, "vn": 0}

    def add(keyword: str, rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Write one row for each distinct key, and return every row's number in the file."""
        first, inverse = distinct_rows(keys)
        text.append(_lines(keyword + " %.9g" * rows.shape[1], rows[first]))
        counts[keyword] += len(first)
        return inverse + counts[keyword] - len(first) + 1

    group = material = ""
    for (name, _), run in groupby(model.parts, lambda part: (part.name, part.slot[0])):
        parts = list(run)
        text.append(f"o {_one_line(name)}\n" if name else "")
        coloured = any(COLOUR in part.attributes for part in parts)
        points = [_points(part, coloured) for part in parts]
        keys = [part.attributes.get(IDENTITY, rows) for part, rows in zip(parts, points, strict=True)]
        numbers = add("v", np.concatenate(points), np.concatenate(keys))
        for part in parts:
            columns, corner, numbers = [numbers[: len(part.vertices)]], "%d/", numbers[len(part.vertices) :]
            if UV in part.attributes:
                columns.append(add("vt", flip_v(part.attributes[UV]), part.attributes[UV]))
                corner += "%d"
            if NORMAL in part.attributes:
                columns.append(add("vn", normals := part.placed_normals, normals))
                corner += "/%d"
            if part.group != group:
                text.append(f"g {(group := part.group)}\n")
            if (used := part.appearance.name if part.appearance else "") != material:
                text.append(f"usemtl {(material := used)}\n")
            text.append(_lines("f" + f" {corner.rstrip('/')}" * 3, np.column_stack(columns)[part.placed_faces]))
    files = mtl_files(appearances.values(), library) if appearances else {}
    return files | {path: "".join(text).encode(errors=UNKNOWN_BYTES)}


def _points(part: Part, coloured: bool) -> np.ndarray:
    colours = to_srgb(part.attributes.get(COLOUR, np.ones_like(part.vertices)))[:, :3]
    return np.hstack([part.placed_vertices, colours]) if coloured else part.placed_vertices


def _one_line(name: str) -> str:
    return " ".join(name.splitlines())


def _lines(pattern: str, rows: np.ndarray) -> str:
    return (pattern + "\n") * len(rows) % tuple(rows.ravel().tolist())
