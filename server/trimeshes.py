"""A trimesh as a model, and a job's result as a trimesh with all that the original carried."""

from copy import deepcopy
from typing import Any

import numpy as np
from trimesh import Trimesh
from trimesh.visual import ColorVisuals, TextureVisuals

from ..core.files.model import NORMAL, Model, Part
from ..core.files.reshaping import reshape
from ..core.protocol.errors import RefusalError
from ..core.protocol.events import Result


def as_model(mesh: Trimesh) -> Model:
    if not isinstance(mesh, Trimesh):
        kind = type(mesh).__name__
        raise RefusalError(f"A {kind} is not a Trimesh: give the result of trimesh.load_mesh or of Scene.to_mesh.")
    columns = {key: values.reshape(len(values), -1).astype(np.float64) for key, values in _blended(mesh).items()}
    if "vertex_normals" in mesh._cache:  # by which trimesh itself knows that a mesh came with normals
        columns[NORMAL] = np.array(mesh.vertex_normals)
    return Model((Part("", np.array(mesh.vertices), np.array(mesh.faces), columns),), ())


def reshaped(mesh: Trimesh, model: Model, result: Result, metres_per_unit: float) -> Trimesh:
    """`model` is `as_model(mesh)`."""
    (part,) = reshape(model, result, metres_per_unit)[0].parts
    blended = {
        key: _like(values, part.attributes[key].reshape(-1, *values.shape[1:]))
        for key, values in _blended(mesh).items()
    }
    ancestors = list(range(len(mesh.vertices)))
    for end in result.splits.reshape(-1, 2)[:, 0]:
        ancestors.append(ancestors[end])
    on_vertices = _taken(mesh.vertex_attributes, len(mesh.vertices), ancestors)  # labels, which have no mean
    on_vertices |= {name: blended[f"own {name}"] for name in on_vertices if f"own {name}" in blended}
    return Trimesh(
        part.vertices,
        part.faces,
        vertex_normals=part.attributes.get(NORMAL),
        vertex_attributes=on_vertices,
        face_attributes=_taken(mesh.face_attributes, len(mesh.faces), result.origins),
        visual=_visual(mesh, blended, result.origins),
        metadata=deepcopy(mesh.metadata),
        process=False,
    )


def _blended(mesh: Trimesh) -> dict[str, np.ndarray]:
    """The data of which a new vertex gets the mean."""
    found = {f"own {name}": np.asarray(values) for name, values in mesh.vertex_attributes.items()}
    found = {key: values for key, values in found.items() if values.dtype.kind == "f"}
    if isinstance(mesh.visual, TextureVisuals):
        found |= {f"visual {name}": np.asarray(values) for name, values in mesh.visual.vertex_attributes.items()}
    elif isinstance(mesh.visual, ColorVisuals) and mesh.visual.kind == "vertex":
        found["colours"] = np.asarray(mesh.visual.vertex_colors)
    return {key: values for key, values in found.items() if values.size and values.shape[:1] == (len(mesh.vertices),)}


def _visual(mesh: Trimesh, blended: dict[str, np.ndarray], origins: np.ndarray) -> ColorVisuals | TextureVisuals:
    old = mesh.visual
    if isinstance(old, TextureVisuals):
        slots = None if old.face_materials is None else np.asarray(old.face_materials)[origins]
        new = TextureVisuals(material=deepcopy(old.material), face_materials=slots)
        for key in blended:
            if key.startswith("visual "):
                new.vertex_attributes[key.removeprefix("visual ")] = blended[key]
        return new
    if isinstance(old, ColorVisuals) and old.kind == "face":
        return ColorVisuals(face_colors=old.face_colors[origins])
    return ColorVisuals(vertex_colors=blended.get("colours"))


def _taken(attributes: dict[str, Any], count: int, rows: np.ndarray | list[int]) -> dict[str, Any]:
    return {
        name: np.asarray(values)[rows] if np.shape(values)[:1] == (count,) else deepcopy(values)
        for name, values in attributes.items()
    }


def _like(original: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (values if original.dtype.kind == "f" else values.round()).astype(original.dtype)
