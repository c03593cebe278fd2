"""Where an object is held and pushed: as the user marked it, or as furniture usually is."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.skin import Skin
from ..geometry.subject import Subject
from ..protocol.errors import RefusalError
from ..protocol.settings import AXES, OptimizeSettings

SIDE_LOAD = 0.2  # of the main force, along each of the other two axes
ASSUMED_LOAD = 1000.0  # N for an object 1 m long, which suits a chair. It goes with length², so stresses stay alike.
UPWARD = 0.9  # the cosine within which a face counts as facing up
FOOT_HEIGHT = 0.6  # cells: whatever faces down this close to the ground stands on it
MARKED = 0.5  # the weight from which a vertex belongs to its group


@dataclass(frozen=True)
class Region:
    points: Tensor  # (S,) bool over the skin
    faces: Tensor  # (F,) bool over the solid


@dataclass(frozen=True)
class Loading:
    support: Region
    load: Region
    on_ground: bool  # the supports are feet, which may spread, and no marked fixture
    totals: Tensor  # (cases, 3) N
    assumptions: tuple[str, ...]

    def forces_on(self, skin: Skin) -> Tensor:
        """(cases, S, 3) N, spread evenly over the loaded face however a warp has slid its points about."""
        shares = skin.areas * self.load.points
        return self.totals[:, None] * (shares / shares.sum())[:, None]


def feet(subject: Subject) -> Region:
    skin, faces = subject.skin, torch.zeros_like(subject.solid.kinds, dtype=torch.bool)
    height = skin.points @ subject.up
    low = height < height.min() + FOOT_HEIGHT * subject.grid.spacing
    soles = low & (skin.normals @ subject.up < -0.5)
    points = soles if soles.any() else low
    faces[subject.skin_faces[points]] = True
    return Region(points, faces)


def main_upward_face(subject: Subject) -> Region:
    """The connected upward surface of which most is seen from above, and its like at the same height, as slats are."""
    skin, grid, up, mesh = subject.skin, subject.grid, subject.up, subject.solid.mesh
    height, facing = skin.points @ up / grid.spacing, skin.normals @ up
    least = min(UPWARD, float(facing.max()) - 0.05)
    upward = facing > least

    marked = np.zeros(grid.shape, dtype=bool)
    marked[tuple(grid.to_cells(skin.points[upward]).long().T.cpu().numpy())] = True
    labels = np.zeros(grid.shape, dtype=np.int64)
    ndimage.label(marked, np.ones((3, 3, 3)), output=labels)
    patches = torch.tensor(labels, device=up.device)
    patch = grid.lookup(patches, skin.points) * upward

    plan = (skin.points @ _across(up).T / grid.spacing).floor().long()
    column = (plan[:, 0] * 2**20 + plan[:, 1]).unique(return_inverse=True)[1]
    top = torch.full_like(height, -torch.inf).scatter_reduce(0, column, height, "amax")[column]
    seen = patch.bincount((upward & (height > top - 1.5)).double())
    level = patch.bincount(height) / patch.bincount().clamp(min=1)
    alike = ((level[:, None] - level).abs() < 0.5) & (seen > 0)
    chosen = alike[((alike * seen).sum(1) * (seen > 0)).argmax()]

    points = chosen[patch] & upward
    faces = chosen[grid.lookup(patches, mesh.triangles.mean(1))] & (
        F.normalize(mesh.area_vectors, eps=1e-300) @ up > least
    )
    faces[subject.skin_faces[points]] = True
    return Region(points, faces)


def marked_region(subject: Subject, weights: np.ndarray) -> Region:
    """The faces whose corners are all marked, and the skin around marked vertices that are part of no such face."""
    solid, skin, spacing = subject.solid, subject.skin, subject.grid.spacing
    faces, marked = subject.faces.cpu().numpy(), weights >= MARKED
    vertices, corners = subject.vertices.cpu().numpy(), solid.modelled.cpu().numpy()
    chosen = KDTree(vertices[faces[marked[faces]]]).query(corners, distance_upper_bound=0.05 * spacing)[0] < np.inf
    whole = chosen[solid.mesh.faces.cpu().numpy()].all(1)
    covered = torch.tensor(whole, device=skin.points.device)
    points = covered[subject.skin_faces]

    sides = solid.mesh.faces.cpu().numpy()[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    stray = chosen.copy()
    stray[solid.mesh.faces[covered].cpu().numpy() if points.any() else []] = False
    a, b = corners[sides[stray[sides].all(1)].T]
    steps = np.linspace(0, 1, int(np.linalg.norm(b - a, axis=1).max(initial=0) / spacing) + 2)[:, None, None]
    spots = np.r_[corners[stray], (a + steps * (b - a)).reshape(-1, 3)]
    near = KDTree(spots).query(skin.points.cpu().numpy(), distance_upper_bound=1.5 * spacing)[0] < np.inf
    return Region(points | torch.tensor(near, device=points.device), covered)


def _across(direction: Tensor) -> Tensor:
    """(2, 3) unit vectors square to `direction`: the other two axes, when it is one."""
    axis = torch.eye(3).to(direction)[direction.abs().argmin()]
    first = F.normalize(axis - (axis @ direction) * direction, dim=0)
    return torch.stack([first, torch.linalg.cross(direction, first)])


def find_loading(
    subject: Subject, support: np.ndarray | None, load: np.ndarray | None, settings: OptimizeSettings
) -> Loading:
    held = feet(subject) if support is None else marked_region(subject, support)
    pushed = main_upward_face(subject) if load is None else marked_region(subject, load)
    if not held.points.any():
        raise RefusalError("Nothing is supported: give outer vertices a weight of 0.5 or more, or use the ground.")
    if not pushed.points.any():
        raise RefusalError(
            "Nothing is loaded: give outer vertices a weight of 0.5 or more, or leave the load automatic."
        )

    force = settings.force or float(f"{ASSUMED_LOAD * subject.length**2:.2g}")
    down = settings.direction == "down"
    direction = -subject.up if down else subject.axes @ subject.up.new_tensor(AXES[settings.direction])
    cases = direction[None] if load is not None else torch.cat([direction[None], SIDE_LOAD * _across(direction)])

    amount = f"A force of {force:g} N" if settings.force else f"An assumed force of {force:g} N"
    way = "down" if down else f"along {settings.direction.upper()}"
    sides = f"the main upward face, with {SIDE_LOAD * force:g} N along each other axis as two more load cases"
    assumptions = (
        "The feet are fixed to the ground." if support is None else "The marked supports are fixed.",
        f"{amount} pushes {way} on {sides if load is None else 'the marked faces'}.",
    )
    return Loading(held, pushed, support is None, force * cases, assumptions)
