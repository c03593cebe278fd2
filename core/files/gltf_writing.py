"""Putting parts back into the glTF document that they came from, or into a new one."""

import copy
import io
from dataclasses import replace

import numpy as np
from PIL import Image

from .gltf_document import GltfDocument, Tree
from .gltf_reading import DRACO
from .model import IDENTITY, Appearance, Model, Part, Texture


def gltf_document(model: Model) -> GltfDocument:
    """Only the geometry changes: nodes, materials, images, animations and extensions stay as they were."""
    if model.document is None:
        document, parts = _new_document(model.parts)
    else:
        document, parts = copy.deepcopy(model.document), model.parts
    nodes, meshes = document.tree["nodes"], document.tree["meshes"]
    for index in sorted({part.slot[0] for part in parts}):  # instances no longer have one shape
        meshes.append(copy.deepcopy(meshes[nodes[index]["mesh"]]))
        nodes[index]["mesh"] = len(meshes) - 1
    for part in parts:
        _fill(document, meshes[nodes[part.slot[0]]["mesh"]]["primitives"][part.slot[1]], part)
    document.prune()
    if not any(DRACO in primitive.get("extensions", {}) for primitive in document.primitives()):
        for key in ("extensionsUsed", "extensionsRequired"):
            if others := [name for name in document.tree.pop(key, []) if name != DRACO]:
                document.tree[key] = others
    return document


def _fill(document: GltfDocument, primitive: Tree, part: Part) -> None:
    primitive.pop("mode", None)
    if others := {name: value for name, value in primitive.pop("extensions", {}).items() if name != DRACO}:
        primitive["extensions"] = others
    primitive["indices"] = document.add_accessor(part.faces.reshape(-1, 1).astype(np.uint32), indices=True)
    primitive["attributes"] = {
        # glTF has room for an attribute that it does not know if the name begins with an underscore.
        name if name.isupper() or name[0] == "_" else "_" + name.upper(): document.add_accessor(
            values.astype(np.uint16 if name.startswith("JOINTS_") else np.float32)
        )
        for name, values in ({"POSITION": part.vertices} | part.attributes).items()
        if name != IDENTITY
    }


def _new_document(parts: tuple[Part, ...]) -> tuple[GltfDocument, list[Part]]:
    """A node for each name, with an empty primitive for each part."""
    names = {name: index for index, name in enumerate(dict.fromkeys(part.name or part.group for part in parts))}
    tree: Tree = {
        "asset": {"version": "2.0", "generator": "Fairform"},
        "scene": 0,
        "scenes": [{"nodes": list(names.values())}],
        "nodes": [{"name": name, "mesh": index} for name, index in names.items()],
        "meshes": [{"name": name, "primitives": []} for name in names],
    }
    document, slotted = GltfDocument(tree, []), []
    materials: dict[str, int] = {}
    for part in parts:
        node, primitive = names[part.name or part.group], {}
        if part.appearance is not None:
            if part.appearance.name not in materials:
                materials[part.appearance.name] = len(materials)
                tree.setdefault("materials", []).append(_material(document, part.appearance))
            primitive["material"] = materials[part.appearance.name]
        slotted.append(replace(part, slot=(node, len(tree["meshes"][node]["primitives"]))))
        tree["meshes"][node]["primitives"].append(primitive)
    return document, slotted


def _material(document: GltfDocument, appearance: Appearance) -> Tree:
    def numbers(statement: str, default: float) -> list[float]:
        try:
            return [float(word) for word in appearance.values.get(statement, "").split()] or [default]
        except ValueError:  # such as "Kd spectral oak.rfl"
            return [default]

    alpha = numbers("d", 1)[0]
    base = {
        "baseColorFactor": np.clip([*np.resize(numbers("Kd", 1), 3), alpha], 0, 1).tolist(),
        "metallicFactor": numbers("Pm", 0)[0],
        "roughnessFactor": numbers("Pr", 1)[0],
    }
    for statement, texture in appearance.maps.items():
        if statement.split()[0].lower() == "map_kd":
            base["baseColorTexture"] = {"index": _add_texture(document, texture)}
    return {"name": appearance.name, "pbrMetallicRoughness": base, "alphaMode": "BLEND" if alpha < 1 else "OPAQUE"}


def _add_texture(document: GltfDocument, texture: Texture) -> int:
    image, data = Image.open(io.BytesIO(texture.data)), io.BytesIO(texture.data)
    if image.format not in ("PNG", "JPEG"):  # the two that glTF allows
        image.convert("RGBA").save(data := io.BytesIO(), "PNG")
    kind = "image/jpeg" if image.format == "JPEG" else "image/png"
    images = document.tree.setdefault("images", [])
    images.append({"name": texture.name, "mimeType": kind, "bufferView": document.add_view(data.getvalue())})
    document.tree.setdefault("textures", []).append({"source": len(images) - 1})
    return len(images) - 1
