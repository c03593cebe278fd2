"""The user's object as it stands in the tunnel."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.field import fit_grid
from ..geometry.mesh import Mesh
from ..geometry.skin import Skin, exactly_outer, sample_skin
from ..geometry.solid import Solid, solidify
from ..protocol.body import Body
from ..protocol.settings import FlowSettings
from ..protocol.wind import wind_frame
from .outline import Window
from .regions import hollows

VISCOSITY = 1.81e-5  # Pa s, of air at 20 °C
MIRROR = np.array([1.0, -1.0, 1.0])
SKIN_POINTS = 70_000
PROBE = 3e-5  # of the length: faces nearer than this coincide
GAP = 0.003  # of the root of the surface: the voxel on which cracks are closed, up to about a quick cell wide
LOPSIDED = 0.01  # the share of the surface that may lack a mirror image in a half-model
LOPSIDED_OUTLINE = 0.02  # and of the frontal area, which a part with little surface may make much of


@dataclass(frozen=True)
class Scene:
    """In units of the object's longest side, from the centre of its box. The air moves along +X at speed 1."""

    axes: np.ndarray  # (3, 3) rows, in world coordinates: downwind, sideways, up
    centre: np.ndarray  # (3,) in world coordinates
    length: float  # m
    solid: Solid
    plugs: Mesh | None  # fill the hollows that only cracks lead to
    skin: Skin  # without the faces that line those
    ground: float | None  # its height
    reynolds: float
    frontal_area: float
    symmetric: bool  # about y = 0

    def from_world(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes.T / self.length

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return points @ self.axes * self.length + self.centre


def _symmetric(skin: Skin, outline: Tensor) -> bool:
    """Whether the mirror image of the skin lies on the skin, and faces the same way."""
    if (outline & ~outline.flip(0)).sum() > LOPSIDED_OUTLINE * outline.sum():
        return False
    points, normals, size = skin.points.numpy(), skin.normals.numpy(), float(skin.areas.sum()) ** 0.5
    images, facing = points[::11] * MIRROR, normals[::11, None] * MIRROR
    near = KDTree(points).query(images, 12)[1]
    offsets = points[near] - images[:, None]
    matched = ((normals[near] * facing).sum(2) > 0.5) & (np.abs((offsets * normals[near]).sum(2)) < GAP * size)
    matched &= np.linalg.norm(offsets, axis=2) < 5 * GAP * size
    return bool(matched.any(1).mean() > 1 - LOPSIDED)


def set_scene(body: Body, settings: FlowSettings, like: Scene | None = None) -> Scene:
    """A variant of a shape takes the frame, units and ground of its original when that is given as `like`."""
    axes = like.axes if like else wind_frame(body, settings)
    solid = solidify(replace(body, vertices=body.vertices @ axes.T))
    low, high = solid.mesh.bounds
    length, centre = float((high - low).max()), (low + high) / 2
    if like:
        length, centre = like.length, torch.tensor(axes @ like.centre)
    mesh = Mesh((solid.mesh.vertices - centre) / length, solid.mesh.faces)
    solid = replace(solid, mesh=mesh, offsets=solid.offsets / length, sheet_thickness=solid.sheet_thickness / length)
    skin = exactly_outer(sample_skin(solid, fit_grid(mesh, 64), SKIN_POINTS)[0], mesh, PROBE)
    gap = GAP * float(skin.areas.sum()) ** 0.5
    plugs, shut_in = hollows(mesh, skin.points + skin.normals * gap, gap)
    skin, front = skin[~shut_in], Window(mesh.bounds)
    outline = front.silhouette(mesh)
    ground = float(mesh.bounds[0, 2]) - settings.clearance / length if settings.ground else None
    return Scene(
        axes=axes,
        centre=centre.numpy() @ axes,
        length=length,
        solid=solid,
        plugs=plugs,
        skin=skin,
        ground=like.ground if like else ground,
        reynolds=settings.density * settings.speed * length / VISCOSITY,
        frontal_area=front.area(outline),
        symmetric=_symmetric(skin, outline),
    )
