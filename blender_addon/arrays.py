"""Bulk transfer between Blender's meshes and numpy."""

import bpy
import numpy as np


def read(items: bpy.types.bpy_prop_collection, name: str, dtype: type, width: int = 1) -> np.ndarray:
    """(N,) or (N, width): one property of every item. It is quick only if `dtype` is the one that Blender stores."""
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values if width == 1 else values.reshape(-1, width)


def write(items: bpy.types.bpy_prop_collection, name: str, values: np.ndarray) -> None:
    items.foreach_set(name, np.ascontiguousarray(values, np.float32).ravel())


def positions(mesh: bpy.types.Mesh) -> np.ndarray:
    return read(mesh.attributes["position"].data, "vector", np.float32, 3)


def set_positions(mesh: bpy.types.Mesh, values: np.ndarray) -> None:
    write(mesh.attributes["position"].data, "vector", values)
    mesh.update()


def triangles(mesh: bpy.types.Mesh, matrix: np.ndarray) -> np.ndarray:
    """(F, 3) vertices, in the order that faces outwards once `matrix` is applied."""
    corners = read(mesh.loop_triangles, "vertices", np.int32, 3)
    return corners[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else corners


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(N, 3) float64"""
    return points.astype(np.float64) @ matrix[:3, :3].T + matrix[:3, 3]


def joined(surfaces: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Several pairs of vertices and triangles as one."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in surfaces)])
    faces = [faces + start for (_, faces), start in zip(surfaces, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in surfaces]), np.concatenate(faces)
