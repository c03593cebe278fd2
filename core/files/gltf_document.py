"""A glTF file as its JSON tree and its buffer views, so that it can be edited without losing what is not understood."""

import base64
import json
import mimetypes
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

Tree = dict[str, Any]

_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


@dataclass(frozen=True)
class GltfDocument:
    """Self-contained: images too are in views, and buffers and offsets are laid out only on writing."""

    tree: Tree
    views: list[bytes]  # the content of tree["bufferViews"]

    def add_view(self, data: bytes, **description: int) -> int:
        self.tree.setdefault("bufferViews", []).append(description)
        self.views.append(data)
        return len(self.views) - 1

    def add_accessor(self, rows: np.ndarray, *, indices: bool = False) -> int:
        """`rows` is (N, 1 to 4) of uint16, uint32 or float32."""
        data = rows.astype(rows.dtype.newbyteorder("<")).tobytes()
        accessor = {
            "bufferView": self.add_view(data, target=_INDEX_BUFFER if indices else _VERTEX_BUFFER),
            "componentType": _COMPONENTS[rows.dtype.name],
            "type": _TYPES[rows.shape[1]],
            "count": len(rows),
            "min": rows.min(0).tolist(),
            "max": rows.max(0).tolist(),
        }
        self.tree.setdefault("accessors", []).append(accessor)
        return len(self.tree["accessors"]) - 1

    def primitives(self) -> Iterator[Tree]:
        return (primitive for mesh in self.tree.get("meshes", []) for primitive in mesh["primitives"])

    def prune(self) -> None:
        """Remove the meshes, accessors and views that nothing refers to."""
        tree = self.tree
        _renumber(tree["meshes"], [(node, "mesh") for node in tree["nodes"] if "mesh" in node])
        uses: list[tuple[Tree, str]] = [(skin, "inverseBindMatrices") for skin in tree.get("skins", [])]
        for primitive in self.primitives():
            uses.append((primitive, "indices"))
            uses += [
                (named, key) for named in (primitive["attributes"], *primitive.get("targets", [])) for key in named
            ]
        for animation in tree.get("animations", []):
            uses += [(sampler, key) for sampler in animation["samplers"] for key in ("input", "output")]
        _renumber(tree["accessors"], [(holder, key) for holder, key in uses if key in holder])
        kept = _renumber(tree["bufferViews"], [(holder, "bufferView") for holder in _holders(tree, "bufferView")])
        self.views[:] = [self.views[index] for index in kept]

    def to_glb(self) -> bytes:
        tree, binary = self._laid_out()
        text = _json(tree)
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", len(binary), b"BIN\0"), binary])

    def to_gltf(self) -> bytes:
        tree, binary = self._laid_out()
        tree["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
        return _json(tree, indent=1)

    def _laid_out(self) -> tuple[Tree, bytearray]:
        binary, views = bytearray(), []
        for view, data in zip(self.tree.get("bufferViews", []), self.views, strict=True):
            views.append(view | {"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
            binary += data + bytes(-len(data) % 4)
        return self.tree | {"bufferViews": views, "buffers": [{"byteLength": len(binary)}]}, binary


def read_document(path: Path) -> tuple[GltfDocument, list[Path], list[Path]]:
    """The document, the other files that it refers to, and those images among them that are missing."""
    text, binary = path.read_bytes(), b""
    if text.startswith(b"glTF"):
        (length,) = struct.unpack_from("<I", text, 12)
        text, binary = text[20 : 20 + length], text[28 + length :]
    tree = json.loads(text)
    if not str(tree["asset"]["version"]).startswith("2"):
        raise ValueError("only version 2 of glTF is supported")
    referred: list[Path] = []
    missing: list[Path] = []

    def fetch(uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        referred.append(path.parent / unquote(uri))
        return referred[-1].read_bytes()

    buffers = [fetch(buffer["uri"]) if "uri" in buffer else binary for buffer in tree.get("buffers", [])]
    document = GltfDocument(tree, [])
    for view in tree.get("bufferViews", []):
        start = view.get("byteOffset", 0)
        document.views.append(buffers[view["buffer"]][start : start + view["byteLength"]])
        if len(document.views[-1]) < view["byteLength"] and "extensions" not in view:
            raise ValueError("it is truncated")
    for image in _holders(tree.get("images"), "uri"):
        try:
            image["bufferView"] = document.add_view(fetch(image["uri"]))
        except OSError:
            missing.append(referred[-1])
        else:
            uri = image.pop("uri")
            image.setdefault("mimeType", mimetypes.guess_type(uri)[0] or "image/png")
    return document, referred, missing


def _json(tree: Tree, indent: int | None = None) -> bytes:
    return json.dumps(tree, indent=indent, ensure_ascii=False).encode(errors="replace")  # an OBJ name may not be UTF-8


def _holders(tree: object, key: str) -> Iterator[Tree]:
    """Every object in the tree that has `key`, outside the extras, which are the author's own."""
    if isinstance(tree, dict):
        if key in tree:
            yield tree
        tree = [value for name, value in tree.items() if name != "extras"]
    if isinstance(tree, list):
        for value in tree:
            yield from _holders(value, key)


def _renumber(items: list[Tree], uses: list[tuple[Tree, str]]) -> list[int]:
    """Keep the items whose index stands at some `holder[key]`, and return their old indices."""
    kept = sorted({holder[key] for holder, key in uses})
    numbers = {old: new for new, old in enumerate(kept)}
    for holder, key in uses:
        holder[key] = numbers[holder[key]]
    items[:] = [items[index] for index in kept]
    return kept
