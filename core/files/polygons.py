"""Cutting polygons into triangles."""

import mapbox_earcut
import numpy as np


def triangulate(corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Triangles, as (T, 3) indices of `corners`, and the (T,) polygon that each belongs to.

    `corners` (C, 3) are the positions round one polygon after another, and `sizes` (P,) their numbers.
    """
    starts = np.cumsum(sizes) - sizes
    counts = (sizes - 2).clip(min=0)
    polygons = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(polygons)) - (np.cumsum(counts) - counts)[polygons]
    fans = starts[polygons, None] + np.column_stack([0 * step, step + 1, step + 2])
    if (sizes <= 3).all():
        return fans, polygons

    a, b, c = corners[fans].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)
    normals = np.zeros((len(sizes), 3))
    np.add.at(normals, polygons, areas)
    # A fan triangle that faces backwards lies outside its polygon, which is concave.
    concave = np.unique(polygons[(areas * normals[polygons]).sum(1) < 0])
    kept = ~np.isin(polygons, concave)
    triangles, owners = [fans[kept]], [polygons[kept]]
    for polygon in concave:
        ears = _clip_ears(corners[starts[polygon] : starts[polygon] + sizes[polygon]], normals[polygon])
        triangles.append(starts[polygon] + ears)
        owners.append(np.full(len(ears), polygon))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(triangles)[order], np.concatenate(owners)[order]


def _clip_ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(np.int64)
    a, b, c = outline[ears].transpose(1, 0, 2)
    return ears if np.cross(b - a, c - a).sum(0) @ normal > 0 else ears[:, ::-1]
