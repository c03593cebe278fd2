"""Values on the wetted surface, whether simulated or predicted, and the way from them to any point of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..cores import cores
from ..geometry.skin import Skin
from ..geometry.thinning import spread
from ..geometry.topology import group_rows
from ..protocol.errors import RefusalError
from .scene import MIRROR
from .survey import HARDLY_WETTED

SURFACE_SAMPLES = {True: 4096, False: 6144}  # of a half-model, and of a whole one
NORMAL_WEIGHT = 0.3  # lengths: thinning by place alone picks sides at random, which adds 2.5% of noise to the drag
FEW = 2000  # points, which one core searches for sooner than two can start
CROWD = 12_000  # points, beyond which the search for patches is what takes the time
SHARED = 0.5  # spacings: the voxel whose points share a search
SLACK = 0.3  # the share by which a patch that is found may be further than one that is missed


def thin_wall(
    points: np.ndarray, normals: np.ndarray, half: bool, areas: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The points that a model sees, in training as in use; and (S,) which of those stands for each that is given."""
    if len(points) < SURFACE_SAMPLES[half]:
        raise RefusalError(HARDLY_WETTED)
    return spread(np.c_[points, NORMAL_WEIGHT * normals], SURFACE_SAMPLES[half], areas)


def sample_wall(wetted: Skin, half: bool) -> tuple[np.ndarray, np.ndarray]:
    return thin_wall(wetted.points.numpy(), wetted.normals.numpy(), half, wetted.areas.numpy())


def _rows(columns: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(columns.T, np.float32))


@dataclass(frozen=True)
class Wall:
    """W patches in the scene's frame and units. Pressure and shear are over the dynamic pressure."""

    centres: np.ndarray  # (W, 3)
    normals: np.ndarray  # (W, 3) out of the body
    areas: np.ndarray  # (W,)
    half: bool  # only the side where y is positive is given
    shear: np.ndarray  # (W, 3)
    scalars: dict[str, np.ndarray]  # (W,) each; "cp" among them
    neighbours: int  # patches that give a point its value
    blur: float  # the standard deviation of their weights, over their spacing

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.centres, balanced_tree=False)

    def signs(self, points: np.ndarray) -> np.ndarray:
        """(P, 3) factors that take points to the given side, and vectors back."""
        return np.where((points[:, 1:2] < 0) & self.half, MIRROR, 1.0)

    def near(self, points: np.ndarray, slack: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """(P, K) distances and indices of the patches nearest to points on the given side, or that much further."""
        workers = cores() if len(points) > FEW else 1
        distances, patches = self._tree.query(points, self.neighbours, eps=slack, workers=workers)
        return np.asarray(distances), np.asarray(patches)

    def _patches(self, points: np.ndarray) -> np.ndarray:
        """(K, P) patches around each point. A crowd of points shares one search in each small voxel."""
        if len(points) <= CROWD:
            return self.near(points)[1].T.copy()
        voxels = [(along - along.min()) / (SHARED * self.areas.mean() ** 0.5) for along in points.T]
        first, voxel = group_rows(np.array(voxels, dtype=np.int64).T)
        return self.near(points.take(first, axis=0), SLACK)[1].T.take(voxel, axis=1)

    def at(
        self, points: np.ndarray, normals: np.ndarray, edged: np.ndarray | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Scalars (P,) and shear (P, 3) from the nearest patches. Those that face another way count for little.

        As `edged` (P,) goes from 0 to 1, that holds only for the patches on the far side of a thin part.
        """
        signs = self.signs(points)
        points = points * signs
        patches = torch.from_numpy(self._patches(points))
        places, facing = _rows(points), _rows(normals * signs)

        def gathered(values: np.ndarray) -> Iterator[Tensor]:
            """(K, P) for each column of values (W, C)."""
            return (row.index_select(0, patches.view(-1)).view(patches.shape) for row in _rows(values))

        squares, agreement, (areas,) = *torch.zeros(2, *patches.shape), gathered(self.areas[:, None])
        for centre, normal, place, way in zip(
            gathered(self.centres), gathered(self.normals), places, facing, strict=True
        ):
            squares.addcmul_(centre.sub_(place), centre)
            agreement.addcmul_(normal, way)
        kinship = agreement * 4
        if edged is not None:
            kinship.lerp_(agreement.add_(0.3).clamp_(max=0).mul_(12), torch.from_numpy(edged).float())
        scores = kinship.sub_(squares.div_(2 * self.blur**2 * areas.mean(0)))
        weights = scores.sub_(scores.amax(0)).clamp_(min=-30).exp_().mul_(areas)
        sums = [column.mul_(weights).sum(0) for column in gathered(np.c_[self.shear, *self.scalars.values()])]
        values = (torch.stack(sums) / weights.sum(0)).double().numpy()
        return dict(zip(self.scalars, values[3:], strict=True)), values[:3].T * signs
