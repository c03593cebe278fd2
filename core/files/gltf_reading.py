"""The parts of a glTF file: one for each triangle primitive of each node, so instances become parts of their own."""

import copy
import io
import mimetypes
from pathlib import Path

import numpy as np
from trimesh.exchange.gltf import load_glb
from trimesh.util import unique_name

from ..protocol.errors import RefusalError
from .gltf_document import GltfDocument, Tree, read_document
from .model import UV, Appearance, Model, Part, Texture

DRACO = "KHR_draco_mesh_compression"
_UNREADABLE = {"EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing"}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_NORMALIZED_MAXIMA = {5120: 127, 5121: 255, 5122: 32767, 5123: 65535}


def read_gltf(path: Path) -> Model:
    document, referred, missing = read_document(path)
    tree = document.tree
    for extension in _UNREADABLE.intersection(tree.get("extensionsUsed", [])):
        raise RefusalError(f"{path.name} uses {extension}, which cannot be read: export it without that extension.")
    decoded = load_glb(io.BytesIO(_simplified(document).to_glb()), skip_materials=True)
    appearances: list[Appearance] = []
    for material in tree.get("materials", []):  # other formats tell materials apart by name
        name = " ".join(material.get("name", "").split()) or "Material"
        appearances.append(_appearance(document, material, unique_name(name, {other.name for other in appearances})))
    matrices = {decoded["base_frame"]: np.eye(4)}
    for edge in decoded["graph"]:  # parents come first
        matrices[edge["frame_to"]] = matrices[edge["frame_from"]] @ edge["matrix"]

    parts = []
    for index, node in enumerate(tree.get("nodes", [])):
        if "mesh" not in node or str(index) not in matrices:
            continue
        mesh = tree["meshes"][node["mesh"]]
        for number, primitive in enumerate(mesh["primitives"]):
            geometry = decoded["geometry"].get(f"{node['mesh']}/{number}")
            if geometry is None or not len(geometry["faces"]):
                continue
            attributes = {
                name: _values(geometry["vertex_attributes"]["_" + name], tree["accessors"][accessor])
                for name, accessor in primitive["attributes"].items()
            }
            vertices = attributes.pop("POSITION")
            if not vertices.any() and "bufferView" not in tree["accessors"][primitive["attributes"]["POSITION"]]:
                raise ValueError("its compressed positions could not be decoded")
            parts.append(
                Part(
                    name=node.get("name") or mesh.get("name") or f"Node {index}",
                    vertices=vertices,
                    faces=np.asarray(geometry["faces"], np.int64).reshape(-1, 3),
                    attributes=attributes,
                    appearance=appearances[primitive["material"]] if "material" in primitive else None,
                    matrix=matrices[str(index)],
                    slot=(index, number),
                )
            )
    warnings = tuple(f"The texture {image} is missing, so it is not copied." for image in missing)
    return Model(tuple(parts), (path, *referred), document, warnings)


def _simplified(document: GltfDocument) -> GltfDocument:
    """A copy in which trimesh loses nothing: it names nodes by index, and hands on every attribute as a custom one."""
    tree = copy.deepcopy(document.tree)
    meshes = []
    for index, mesh in enumerate(tree.get("meshes", [])):
        for number, primitive in enumerate(mesh["primitives"]):
            mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
            if mode == _FAN:
                raise ValueError("triangle fans are not supported")
            if mode in (_TRIANGLES, _STRIP) and "POSITION" in attributes:
                if any("sparse" in tree["accessors"][accessor] for accessor in attributes.values()):
                    raise ValueError("sparse vertex attributes are not supported")
                primitive["attributes"] = {"_" + name: accessor for name, accessor in attributes.items()}
                primitive["attributes"]["POSITION"] = attributes["POSITION"]
                if draco := primitive.get("extensions", {}).get(DRACO):
                    draco["attributes"] = {"_" + name: value for name, value in draco["attributes"].items()}
                meshes.append({"name": f"{index}/{number}", "primitives": [primitive]})
    placing = ("children", "matrix", "translation", "rotation", "scale")
    nodes = [{key: node[key] for key in placing if key in node} for node in tree.get("nodes", [])]
    return GltfDocument({"accessors": []} | tree | {"meshes": meshes, "nodes": nodes}, document.views)


def _values(data: np.ndarray, accessor: Tree) -> np.ndarray:
    maximum = _NORMALIZED_MAXIMA[accessor["componentType"]] if accessor.get("normalized") else 1
    return np.asarray(data, np.float64).reshape(len(data), -1) / maximum


def _appearance(document: GltfDocument, material: Tree, name: str) -> Appearance:
    """As much of a material as other formats can hold."""
    base = material.get("pbrMetallicRoughness", {})
    *rgb, alpha = base.get("baseColorFactor", [1, 1, 1, 1])  # Blender takes Kd to be linear too
    values = {
        "Kd": " ".join(f"{channel:.6g}" for channel in rgb),
        "d": f"{alpha:.6g}",
        "Pr": str(base.get("roughnessFactor", 1)),
        "Pm": str(base.get("metallicFactor", 1)),
    }
    maps = {}
    for statement, use in (("map_Kd", base.get("baseColorTexture")), ("map_Bump", material.get("normalTexture"))):
        source = use and document.tree["textures"][use["index"]].get("source")
        if use and source is not None and f"TEXCOORD_{use.get('texCoord', 0)}" == UV:
            image = document.tree["images"][source]
            if "bufferView" in image:
                suffix = mimetypes.guess_extension(image["mimeType"]) or ""
                maps[statement] = Texture(f"image{source}{suffix}", document.views[image["bufferView"]])
    return Appearance(name, values, maps)
