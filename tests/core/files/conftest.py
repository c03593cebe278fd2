import io

import numpy as np
import pytest
from PIL import Image

from fairform.core.files.gltf_document import GltfDocument

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)


@pytest.fixture
def png():
    Image.new("RGB", (2, 2), "orange").save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


@pytest.fixture
def scene(png):
    """A parent with two instances of a textured square, one mirrored, and what an exporter adds besides."""
    document = GltfDocument({"asset": {"version": "2.0"}}, [])
    attributes = {
        "POSITION": SQUARE,
        "NORMAL": np.tile(np.float32([0, 0, 1]), (4, 1)),
        "TANGENT": np.tile(np.float32([1, 0, 0, -1]), (4, 1)),
        "TEXCOORD_0": SQUARE[:, :2],
        "TEXCOORD_1": SQUARE[:, :2] / 2,
        "COLOR_0": (SQUARE * 65535).astype(np.uint16),
    }
    accessors = {name: document.add_accessor(values) for name, values in attributes.items()}
    document.tree["accessors"][accessors["COLOR_0"]]["normalized"] = True
    indices = document.add_accessor(np.uint16([[0], [1], [2], [0], [2], [3]]), indices=True)
    times, moves = (document.add_accessor(np.float32(rows)) for rows in ([[0], [1]], [[0, 0, 5], [0, 0, 6]]))
    document.tree.update(
        scene=0,
        scenes=[{"nodes": [0]}],
        nodes=[
            {"name": "Stuhl é", "children": [1, 2], "translation": [0, 0, 5], "camera": 0, "extras": {"id": 7}},
            {"name": "Left", "mesh": 0, "scale": [-1, 2, 1], "translation": [-1, 0, 0]},
            {"name": "Right", "mesh": 0},
        ],
        cameras=[{"type": "perspective", "perspective": {"yfov": 1.0, "znear": 0.1, "aspectRatio": 1.0}}],
        meshes=[{"name": "Leg", "primitives": [{"attributes": accessors, "indices": indices, "material": 0}]}],
        materials=[
            {
                "name": "Oak",
                "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "baseColorFactor": [1, 0.2, 0, 1]},
                "extensions": {"KHR_materials_unlit": {}},
            }
        ],
        textures=[{"source": 0, "sampler": 0}],
        samplers=[{"magFilter": 9728}],
        images=[{"bufferView": document.add_view(png), "mimeType": "image/png"}],
        extensionsUsed=["KHR_materials_unlit"],
        animations=[
            {
                "samplers": [{"input": times, "output": moves}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
    )
    return document
