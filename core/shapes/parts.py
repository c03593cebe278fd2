"""Closed, outward-facing building blocks, and their assembly into one mesh."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline
from scipy.spatial import Delaunay
from trimesh import Trimesh

from .sections import Array, oval, rectangle


@dataclass(frozen=True)
class Part:
    """One closed shell. Parts are plain arrays because a shape has dozens and a Trimesh is slow to make."""

    vertices: Array
    faces: NDArray[np.int64]

    def moved(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Part":
        return Part(self.vertices + np.array([x, y, z]), self.faces)

    def mapped(self, matrix: ArrayLike) -> "Part":
        linear = np.asarray(matrix, dtype=float)
        return Part(self.vertices @ linear.T, self.faces if np.linalg.det(linear) > 0 else self.faces[:, ::-1])

    def turned(self, angle: float, axis: int = 2) -> "Part":
        cos, sin = np.cos(angle), np.sin(angle)
        return self.mapped(np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), (0, 1)))

    def facing(self, axes: str) -> "Part":
        """Send the part's own x, y and z to the named axes: "xzy" stands a flat outline up in the XZ plane."""
        return self.mapped(np.eye(3)[:, ["xyz".index(axis) for axis in axes]])


def assemble(parts: Iterable[Part]) -> Trimesh:
    """Concatenate the parts and stand them on z = 0."""
    parts = list(parts)
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    vertices = np.concatenate([part.vertices for part in parts])
    vertices[:, 2] -= vertices[:, 2].min()
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)])
    return Trimesh(vertices, faces, process=False)


def mirrored(*parts: Part, axis: int = 1) -> list[Part]:
    """The parts and their mirror images."""
    return [*parts, *(part.mapped(np.diag(1 - 2 * np.eye(3)[axis])) for part in parts)]


def around(count: int, *parts: Part) -> list[Part]:
    """Copies spaced evenly about the Z axis."""
    return [part.turned(2 * np.pi * i / count) for i in range(count) for part in parts]


def loft(rings: ArrayLike, loop: bool = False) -> Part:
    """Skin (rings, points, 3). The ends are capped with fans, so must be star-shaped, or joined if `loop`."""
    points = np.asarray(rings, dtype=float)
    index = np.arange(points.shape[0] * points.shape[1]).reshape(points.shape[:2])
    vertices = points.reshape(-1, 3)
    a, d = (index, np.roll(index, -1, 0)) if loop else (index[:-1], index[1:])
    b, c = np.roll(a, -1, 1), np.roll(d, -1, 1)
    faces = [np.stack(corners, axis=-1).reshape(-1, 3) for corners in ((a, b, c), (a, c, d))]
    if not loop:
        hub = np.full(points.shape[1], len(vertices))
        faces += [np.stack([hub, b[0], a[0]], axis=1), np.stack([hub + 1, d[-1], c[-1]], axis=1)]
        vertices = np.concatenate([vertices, points[[0, -1]].mean(axis=1)])
    triangles = np.concatenate(faces)
    outward = np.linalg.det(vertices[triangles] - vertices[0]).sum() > 0
    return Part(vertices, triangles if outward else triangles[:, ::-1])


def level(outline: Array, z: float) -> Array:
    """A flat outline as a ring in space."""
    return np.column_stack([outline, np.full(len(outline), z)])


def slab(outline: Array, bottom: float, top: float, bevel: float = 0.0, steps: int = 1) -> Part:
    """Extrude a star-shaped outline along Z, easing both rims in `steps` facets."""
    if bevel <= 0:
        return loft([level(outline, bottom), level(outline, top)])
    size, centre = np.ptp(outline, axis=0), outline.mean(axis=0)
    bevel = min(bevel, 0.45 * (top - bottom), 0.3 * size.min())
    angle = np.linspace(0, np.pi / 2, steps + 1)
    insets, rises = bevel * (1 - np.sin(angle)), bevel * (1 - np.cos(angle))
    rims = [centre + (outline - centre) * (1 - 2 * inset / size) for inset in insets]
    return loft(list(map(level, rims + rims[::-1], [*(bottom + rises), *(top - rises[::-1])])))


def box(centre: ArrayLike, size: ArrayLike, bevel: float = 0.0, steps: int = 1) -> Part:
    """A sharp, chamfered or rounded box."""
    x, y, z = np.asarray(size, dtype=float)
    outline = rectangle(x, y, 1.5 * bevel, steps)
    return slab(outline, -z / 2, z / 2, bevel, steps).moved(*np.asarray(centre, dtype=float))


def sweep(path: ArrayLike, section: Array, scale: ArrayLike = 1.0) -> Part:
    """Carry a section along a path without twist. Its first coordinate starts as near to Y as it can."""
    points = np.asarray(path, dtype=float)
    tangents = np.gradient(points, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    side = np.eye(3)[1 if abs(tangents[0, 1]) < 0.9 else 0]
    sides = np.empty_like(points)
    for i, tangent in enumerate(tangents):
        side = side - (side @ tangent) * tangent
        sides[i] = side = side / np.sqrt(side @ side)
    frames = np.stack([sides, np.cross(tangents, sides)], axis=1)
    return loft(points[:, None] + np.reshape(scale, (-1, 1, 1)) * (section @ frames))


def strut(start: ArrayLike, end: ArrayLike, section: Array, taper: float = 1.0) -> Part:
    """A straight bar, whose section is scaled by `taper` at the end."""
    return sweep(np.array([start, end]), section, (1.0, taper))


def spline(knots: ArrayLike, count: int) -> Array:
    """Samples of a smooth curve through the knots."""
    points = np.asarray(knots, dtype=float)
    return CubicSpline(np.linspace(0, 1, len(points)), points, bc_type="natural")(np.linspace(0, 1, count))


def bent(corners: ArrayLike, radius: float, steps: int = 5) -> Array:
    """A polyline with its corners rounded, as a tube bender leaves it."""
    points = np.asarray(corners, dtype=float)
    t = np.linspace(0, 1, steps + 1)[:, None]
    path = [points[:1]]
    for i in range(1, len(points) - 1):
        back, on = (arm * min(0.45, radius / np.linalg.norm(arm)) for arm in points[[i - 1, i + 1]] - points[i])
        path.append(points[i] + (1 - t) ** 2 * back + t**2 * on)
    return np.concatenate([*path, points[-1:]])


def lathe(profile: ArrayLike, sides: int = 16, loop: bool = False) -> Part:
    """Turn (radius, z) points about Z. A looped profile leaves a bore."""
    circle = oval(2, 2, sides)
    return loft([level(circle * radius, z) for radius, z in np.asarray(profile, dtype=float)], loop)


def boss(outer: float, bore: float, bottom: float, top: float, sides: int = 16) -> Part:
    """A thick-walled tube along Z, given by its radii."""
    return lathe([(bore, bottom), (outer, bottom), (outer, top), (bore, top)], sides, loop=True)


def hoop(radius: float, section: Array, sides: int = 24) -> Part:
    """A ring about Z."""
    return lathe(section + np.array([radius, 0]), sides, loop=True)


def ellipsoid(centre: ArrayLike, radii: ArrayLike, sides: int = 12) -> Part:
    angle = np.linspace(0.15, np.pi - 0.15, sides // 2 + 2)
    ball = lathe(np.stack([np.sin(angle), np.cos(angle)], axis=1), sides)
    return ball.mapped(np.eye(3) * np.asarray(radii)).moved(*np.asarray(centre, dtype=float))


def plate(outline: Array, thickness: float, holes: Sequence[tuple[float, float, float]] = (), sides: int = 16) -> Part:
    """A convex outline extruded up from z = 0, drilled at each (x, y, radius). Holes must clear the rim."""
    loops = [outline, *(oval(2 * r, 2 * r, sides) + np.array([x, y]) for x, y, r in holes)]
    points = np.concatenate(loops)
    owner = np.repeat(np.arange(len(loops)), [len(loop) for loop in loops])
    top = Delaunay(points).simplices.astype(np.int64)
    top = top[(owner[top].min(axis=1) == 0) | (np.ptp(owner[top], axis=1) > 0)]
    count = len(points)
    a, b = top.ravel(), np.roll(top, -1, axis=1).ravel()
    rim = ~np.isin(a * count + b, b * count + a)
    a, b = a[rim], b[rim]
    walls = [np.stack([a, b, b + count], axis=1), np.stack([a, b + count, a + count], axis=1)]
    vertices = np.concatenate([level(points, 0), level(points, thickness)])
    return Part(vertices, np.concatenate([top + count, top[:, ::-1], *walls]))
