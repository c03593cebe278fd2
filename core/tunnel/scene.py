"""The user's object as it stands in the tunnel."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..geometry import rays
from ..geometry.field import fit_grid
from ..geometry.grid import Grid
from ..geometry.mesh import Mesh
from ..geometry.skin import Skin, sample_skin
from ..geometry.solid import Solid, solidify
from ..protocol.body import Body
from ..protocol.settings import FlowSettings
from ..protocol.wind import wind_frame
from .regions import hollows

VISCOSITY = 1.81e-5  # Pa s, of air at 20 °C
RAYS = 400  # across a silhouette
GAP = 0.003  # of the root of the surface: the voxel on which cracks are closed, up to about a quick cell wide
LOPSIDED = 0.01  # the share of the surface that may lack a mirror image in a half-model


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


def silhouette_grid(mesh: Mesh) -> Grid:
    """Over y and z, and one cell deep."""
    bounds = mesh.bounds[:, [1, 2, 0]] * torch.tensor([1, 1, 0])
    sides = bounds[1, :2] - bounds[0, :2]
    return Grid.around(bounds, max(float(sides.prod()) ** 0.5 / RAYS, float(sides.max()) / RAYS / 20))


def silhouette(mesh: Mesh, grid: Grid) -> Tensor:
    """(Y, Z) which rays along the wind meet a mesh, open or closed."""
    return rays.shadow(Mesh(mesh.vertices[:, [1, 2, 0]], mesh.faces), grid)


def _symmetric(mesh: Mesh, skin: Skin) -> bool:
    """Whether the mirror image of the skin has the solid just behind it, and air just before it."""
    spacing = (float(skin.areas.sum()) / 120_000) ** 0.5
    grid = Grid.around(mesh.bounds, max(spacing, float(mesh.bounds.diff(dim=0).prod() / 3e7) ** (1 / 3)), margin=3)
    occupied = rays.inside(mesh, grid)
    probes = skin.points + skin.normals * grid.spacing * torch.tensor([-1.5, 1.5])[:, None, None]
    differs = (grid.lookup(occupied, probes) != grid.lookup(occupied.flip(1), probes)).any(0)
    return float(differs.double().mean()) < LOPSIDED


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
    skin, _ = sample_skin(solid, fit_grid(mesh, 64))
    gap = GAP * float(skin.areas.sum()) ** 0.5
    plugs, shut_in = hollows(mesh, skin.points + skin.normals * gap, gap)
    skin, front = skin[~shut_in], silhouette_grid(mesh)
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
        frontal_area=float(silhouette(mesh, front).sum()) * front.spacing**2,
        symmetric=_symmetric(mesh, skin),
    )
