"""The user's object as it stands in the tunnel."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..air import VISCOSITY
from ..cores import both
from ..geometry.mesh import Mesh
from ..geometry.parts import SPECKS
from ..geometry.skin import Skin
from ..geometry.solid import Solid, solidify
from ..protocol.body import Body
from ..protocol.errors import RefusalError
from ..protocol.settings import FlowSettings
from ..protocol.wind import wind_frame
from .outline import Window
from .survey import GAP, Survey, thorough_survey

MIRROR = np.array([1.0, -1.0, 1.0])
LOPSIDED = 0.01  # the share of the surface that may lack a mirror image in a half-model
LOPSIDED_OUTLINE = 0.02  # and of the frontal area, which a part with little surface may make much of


@dataclass(frozen=True)
class Scene:
    """In units of the object's longest side, from the centre of its box. The air moves along +X at speed 1."""

    axes: np.ndarray  # (3, 3) rows, in world coordinates: downwind, sideways, up
    centre: np.ndarray  # (3,) in world coordinates
    length: float  # m
    solid: Solid
    sealed: bool  # whether there are hollows that only cracks lead to
    plugs: Mesh | None  # fill those for the mesher
    skin: Skin  # without the faces that line those
    tree: KDTree  # of the skin's points
    skin_parts: np.ndarray  # (S,) the body's part under each point
    ground: float | None  # its height
    reynolds: float
    frontal_areas: np.ndarray  # for each of the body's parts, where the wind meets it first
    symmetric: bool  # about y = 0

    @property
    def frontal_area(self) -> float:
        return float(self.frontal_areas.sum())

    def from_world(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes.T / self.length

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return points @ self.axes * self.length + self.centre


def _symmetric(skin: Skin, tree: KDTree, outline: Tensor) -> bool:
    """Whether the mirror image of the skin lies on the skin, and faces the same way."""
    if (outline & ~outline.flip(0)).sum() > LOPSIDED_OUTLINE * outline.sum():
        return False
    points, normals, size = skin.points.numpy(), skin.normals.numpy(), skin.area**0.5
    images, facing = points[::11] * MIRROR, normals[::11] * MIRROR
    lone = np.arange(len(images))
    for count in (1, 12):  # most images have their partner in the nearest point
        distances, near = (np.reshape(found, (-1, count)) for found in tree.query(images[lone], count))
        offsets, other = points[near] - images[lone, None], normals[near]
        matched = (np.einsum("pkc,pc->pk", other, facing[lone]) > 0.5) & (distances < 5 * GAP * size)
        matched &= np.abs(np.einsum("pkc,pkc->pk", offsets, other)) < GAP * size
        lone = lone[~matched.any(1)]
    areas = skin.areas.numpy()[::11]
    return bool(areas[lone].sum() < LOPSIDED * areas.sum())


def _solid_in_wind(body: Body, settings: FlowSettings, axes: np.ndarray | None) -> tuple[np.ndarray, Solid]:
    """The wind's frame, and the solid along it. The solid is made while the wind is guessed, on another core."""
    if axes is None and settings.wind == "auto" and not settings.yaw and not settings.pitch:
        solid, axes = both(lambda: solidify(body), lambda: wind_frame(body, settings))
        if np.isin(axes, (-1, 0, 1)).all() or not solid.offsets.any():  # a sheet's thickness follows the box
            turn = torch.tensor(axes.T)
            mesh = Mesh(solid.mesh.vertices @ turn, solid.mesh.faces)
            return axes, replace(solid, mesh=mesh, offsets=solid.offsets @ turn)
    axes = wind_frame(body, settings) if axes is None else axes
    return axes, solidify(replace(body, vertices=body.vertices @ axes.T))


def set_scene(
    body: Body, settings: FlowSettings, like: Scene | None = None, survey: Callable[[Solid], Survey] = thorough_survey
) -> Scene:
    """A variant of a shape takes the frame, units and ground of its original when that is given as `like`."""
    axes, solid = _solid_in_wind(body, settings, like.axes if like else None)
    low, high = solid.mesh.bounds
    length, centre = float((high - low).max()), (low + high) / 2
    if like:
        length, centre = like.length, torch.tensor(axes @ like.centre)
    mesh = Mesh((solid.mesh.vertices - centre) / length, solid.mesh.faces)
    solid = replace(solid, mesh=mesh, offsets=solid.offsets / length, sheet_thickness=solid.sheet_thickness / length)
    front = Window(mesh.bounds)
    found, foremost = both(lambda: survey(solid), lambda: front.foremost(mesh))
    tree = KDTree(found.skin.points.numpy(), leafsize=32, balanced_tree=False, compact_nodes=False)
    parts = (
        (np.zeros(len(body.faces)) if body.parts is None else body.parts).astype(np.int64).take(solid.sources.numpy())
    )
    views = np.bincount(parts.take(foremost.numpy()[foremost.numpy() >= 0]), minlength=len(body.part_names) or 1)
    if not views.any():
        raise RefusalError(SPECKS)
    ground = float(mesh.bounds[0, 2]) - settings.clearance / length if settings.ground else None
    return Scene(
        axes=axes,
        centre=centre.numpy() @ axes,
        length=length,
        solid=solid,
        sealed=found.sealed,
        plugs=found.plugs,
        skin=found.skin,
        tree=tree,
        skin_parts=parts.take(found.faces.numpy()),
        ground=like.ground if like else ground,
        reynolds=settings.density * settings.speed * length / VISCOSITY,
        frontal_areas=views * front.pixel,
        symmetric=_symmetric(found.skin, tree, foremost >= 0),
    )
