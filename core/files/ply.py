"""Stanford PLY. It is read with plyfile, since trimesh cannot read a binary file that mixes triangles and quads."""

import re
import tempfile
from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElementParseError

from .model import (
    COLOUR,
    IDENTITY,
    NORMAL,
    UV,
    Appearance,
    Model,
    Part,
    Texture,
    distinct_rows,
    flip_v,
    from_srgb,
    to_srgb,
    unit,
)
from .polygons import triangulate

_INDICES = ("vertex_indices", "vertex_index")
_CHANNELS = ("red", "green", "blue", "alpha")
_UVS = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))
_NORMALS = ("nx", "ny", "nz")
_KNOWN = {*"xyz", *_NORMALS, *_CHANNELS, *(name for pair in _UVS for name in pair)}
_TYPES = {"<f8": "double", "<f4": "float", "|u1": "uchar"}


def read_ply(path: Path) -> Model:
    ply, comments = _parse(path)
    if "face" not in ply or not ply["face"].count:
        return Model((), (path,))
    points, polygons = ply["vertex"].data, ply["face"].data
    vertices, attributes = _columns(points, ("x", "y", "z")), _attributes(points)
    lists = polygons[_INDICES[0] if _INDICES[0] in polygons.dtype.names else _INDICES[1]]
    corners = _flattened(lists).astype(np.int64)
    if corners.min() < 0 or corners.max() >= len(vertices):
        raise ValueError("a face refers to a vertex that does not exist")
    sizes = np.fromiter(map(len, lists), np.int64) if lists.dtype == object else np.full(len(lists), 3)
    triangles, _ = triangulate(vertices[corners], sizes)

    by_corner = {name: values.repeat(sizes, axis=0) for name, values in _attributes(polygons).items() if name == COLOUR}
    if "texcoord" in polygons.dtype.names:
        by_corner[UV] = flip_v(_flattened(polygons["texcoord"]).astype(np.float64).reshape(len(corners), 2))
    listed = vertices if by_corner else None
    if by_corner:
        first, inverse = distinct_rows(np.column_stack([corners, *by_corner.values()]))
        attributes[IDENTITY] = np.column_stack([vertices, np.arange(len(vertices))])
        attributes = {name: values[corners[first]] for name, values in attributes.items()}
        attributes |= {name: values[first] for name, values in by_corner.items()}
        vertices, corners = vertices[corners[first]], inverse

    images = [path.parent / found[1] for line in comments if (found := re.search(r"TextureFile (.+)", line))]
    appearance = None
    if len(images) == 1 and images[0].is_file():
        appearance = Appearance(images[0].stem, maps={"map_Kd": Texture(images[0].name, images[0].read_bytes())})
    warnings = ("The textures are missing or more than one, so none is copied.",) if images and not appearance else ()
    part = Part(path.stem, vertices, corners[triangles], attributes, appearance)
    return Model((part,), (path, *images), warnings=warnings, listed=listed)


def _parse(path: Path) -> tuple[PlyData, list[str]]:
    """plyfile is given a tidied copy, since it takes no header with accents in a comment or spaces round a line."""
    sections = re.split(rb"end_header[ \t]*(\r\n|\n|\r)", path.read_bytes(), maxsplit=1)
    if len(sections) < 3:
        raise ValueError("its header does not end")
    lines = [line.strip() for line in sections[0].decode("utf-8-sig", "replace").splitlines()]
    comments = [line for line in lines if line.startswith(("comment", "obj_info"))]
    header = "".join(f"{line}\n" for line in (*lines, "end_header") if line and line not in comments)
    with tempfile.TemporaryFile() as copy:
        copy.writelines([header.encode("ascii", "replace"), sections[2]])
        try:  # mapped into memory, not read row by row, if all faces are triangles
            copy.seek(0)
            return PlyData.read(copy, known_list_len={"face": dict.fromkeys(_INDICES, 3) | {"texcoord": 6}}), comments
        except PlyElementParseError:
            copy.seek(0)
            return PlyData.read(copy), comments


def _flattened(lists: np.ndarray) -> np.ndarray:
    return np.concatenate(list(lists)) if lists.dtype == object else lists.reshape(-1)


def _columns(records: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    return np.stack([records[name] for name in names], axis=1, dtype=np.float64)


def _attributes(records: np.ndarray) -> dict[str, np.ndarray]:
    names = [name for name in records.dtype.names or () if records.dtype[name].kind in "iuf"]
    attributes = {name: _columns(records, (name,)) for name in names if name not in _KNOWN}
    if set(_NORMALS) <= set(names):
        attributes[NORMAL] = unit(_columns(records, _NORMALS))
    for pair in _UVS:
        if set(pair) <= set(names):
            attributes[UV] = flip_v(_columns(records, pair))
    if set(_CHANNELS[:3]) <= set(names):
        colours = _columns(records, _CHANNELS if "alpha" in names else _CHANNELS[:3])
        full = 1 if records.dtype["red"].kind == "f" else 65535 if records.dtype["red"] == np.uint16 else 255
        attributes[COLOUR] = from_srgb(colours / full)
    return attributes


def ply_files(model: Model, path: Path, fields: dict[str, np.ndarray]) -> dict[Path, bytes]:
    """All parts as one mesh. `fields` are (V,) values for the model's vertices."""
    columns = dict(zip("xyz", model.vertices.T.astype("<f8"), strict=True))
    if all(NORMAL in part.attributes for part in model.parts):
        normals = np.concatenate([part.placed_normals for part in model.parts])
        columns |= zip(_NORMALS, normals.T.astype("<f4"), strict=True)
    present = {name: values.shape[1] for part in model.parts for name, values in part.attributes.items()}
    if UV in present:
        columns |= zip(_UVS[0], flip_v(_joined(model, UV, 2, 0)).T.astype("<f4"), strict=True)
    if COLOUR in present:
        columns |= zip(_CHANNELS, np.rint(255 * to_srgb(_joined(model, COLOUR, 4, 1))).T.astype("u1"), strict=True)
    own = {name: _joined(model, name, 1, 0)[:, 0] for name, width in present.items() if width == 1}
    columns |= {"_".join(name.split()): values.astype("<f4") for name, values in (own | fields).items()}

    textures = {part.appearance.maps.get("map_Kd") if part.appearance else None for part in model.parts}
    images = {
        path.with_name(f"{path.stem}-{texture.name}"): texture.data
        for texture in textures
        if texture and len(textures) == 1
    }
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment TextureFile {image.name}" for image in images),
        f"element vertex {len(model.vertices)}",
        *(f"property {_TYPES[values.dtype.str]} {name}" for name, values in columns.items()),
        f"element face {len(model.faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    points = np.rec.fromarrays(list(columns.values()))
    faces = np.empty(len(model.faces), [("size", "u1"), ("indices", "<i4", 3)])
    faces["size"], faces["indices"] = 3, model.faces
    return images | {path: "\n".join(header).encode(errors="replace") + points.tobytes() + faces.tobytes()}


def _joined(model: Model, name: str, width: int, default: float) -> np.ndarray:
    """One attribute over all parts, with `default` for the parts and columns that lack it."""
    blocks = [np.full((len(part.vertices), width), float(default)) for part in model.parts]
    for block, part in zip(blocks, model.parts, strict=True):
        if name in part.attributes:
            block[:, : part.attributes[name].shape[1]] = part.attributes[name][:, :width]
    return np.concatenate(blocks)
