"""A finished simulation, and its values on the user's surface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from .cells import Cells
from .flow import Flow
from .layout import Layout, Quality
from .scene import MIRROR, Scene
from .settling import RESTLESS

NEIGHBOURS = 10
BLUR = 0.55  # cells: the standard deviation of the weights by which wall faces give a value to a point
WET = 1.5  # cells from the middle of a wall face


@dataclass(frozen=True)
class Solution:
    """In the scene's frame and units. Of a half-model, `cells` and `flow` hold only the side where y is positive."""

    scene: Scene
    layout: Layout
    quality: Quality
    cells: Cells
    flow: Flow
    cd_spread: float
    iterations: int
    steady: bool  # or else the flow is a mean
    finished: bool  # or else it was stopped
    solver: str
    parallel_trouble: str | None = None  # why only one core could be used

    def _whole(self, vectors: np.ndarray, mirror: np.ndarray = MIRROR) -> np.ndarray:
        total = vectors.sum(0)
        return (total + total * mirror if self.layout.half else total) / self.scene.frontal_area

    @cached_property
    def force(self) -> np.ndarray:
        """(3,) coefficients of drag, side force and lift."""
        return self._whole(np.add(*self.flow.wall_forces(self.cells)))

    @property
    def friction(self) -> np.ndarray:
        return self._whole(self.flow.wall_forces(self.cells)[1])

    @property
    def moment(self) -> np.ndarray:
        """(3,) coefficients about the centre of the box; the second raises the nose."""
        return self._whole(np.cross(self.cells.wall_centres, np.add(*self.flow.wall_forces(self.cells))), -MIRROR)

    @property
    def converged(self) -> bool:
        return self.finished and self.cd_spread < RESTLESS * self.force[0]

    @property
    def unrest(self) -> str:
        return f"The drag swings by {self.cd_spread / abs(self.force[0]):.0%} and never settles"

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.cells.wall_centres)

    def _signs(self, points: np.ndarray) -> np.ndarray:
        """(P, 3) factors that take points to the simulated side, and vectors back."""
        return np.where((points[:, 1:2] < 0) & self.layout.half, MIRROR, 1.0)

    def wetted(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """(P,) whether the simulated air reaches points of the surface: not if buried, shut in or lost in meshing."""
        signs = self._signs(points)
        distances, faces = self._tree.query(points * signs, NEIGHBOURS)
        facing = np.einsum("pkc,pc->pk", self.cells.wall_normals[faces], normals * signs) > 0
        return ((distances < WET * self.layout.cell) & facing).any(1) & (points[:, 2] > self.layout.low[2])

    def on_surface(
        self, points: np.ndarray, normals: np.ndarray, across_edges: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cp (P,) and shear (P, 3) from the nearest wall faces. Those that face another way count for little.

        For points that may lie on an edge, `across_edges` discounts only the faces on the far side of a thin part.
        """
        signs = self._signs(points)
        distances, faces = self._tree.query(points * signs, NEIGHBOURS)
        distances, faces = np.asarray(distances), np.asarray(faces)
        agreement = np.einsum("pkc,pc->pk", self.cells.wall_normals[faces], normals * signs)
        areas = self.cells.wall_areas[faces]
        kinship = 12 * (agreement + 0.3).clip(max=0) if across_edges else 4 * agreement
        scores = kinship - (distances / BLUR) ** 2 / (2 * areas.mean(1, keepdims=True))
        weights = areas * np.exp(scores - scores.max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        shear = np.einsum("pk,pkc->pc", weights, self.flow.wall_shear[faces])
        return (weights * self.flow.wall_cp[faces]).sum(1), shear * signs
