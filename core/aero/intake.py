"""From the user's body to the cloud that the model is given, and from its answer to forces."""

from dataclasses import dataclass

import numpy as np
import torch

from ..geometry.skin import Skin
from ..protocol.body import Body
from ..protocol.settings import FlowSettings
from ..tunnel.forces import Loads
from ..tunnel.layout import QUALITIES, cell_size, find_floor
from ..tunnel.scene import Scene, set_scene
from ..tunnel.survey import quick_survey
from ..tunnel.wall import Wall, sample_wall
from .cloud import Cloud

NEIGHBOURS = 10  # samples that give a vertex its value
BLUR = 0.6  # spacings


@dataclass(frozen=True)
class Intake:
    scene: Scene
    cell: float  # of the simulations that the model has learnt from, were this body among them
    cloud: Cloud
    wetted: Skin  # the dense points of which the cloud is a choice
    samples: np.ndarray  # (N,) the sample that stands for each of those

    def wall(self, shear: np.ndarray, scalars: dict[str, np.ndarray]) -> Wall:
        points, normals = (values.double().numpy() for values in (self.cloud.points, self.cloud.normals))
        areas = np.full(len(points), self.wetted.area / len(points))
        return Wall(points, normals, areas, self.cloud.half, shear, scalars, NEIGHBOURS, BLUR)

    def loads(self, cp: np.ndarray, shear: np.ndarray) -> Loads:
        """Each sample's values act on the dense points, so that its own normal adds no noise to the sum."""
        points, normals, areas = self.wetted.points.numpy(), self.wetted.normals.numpy(), self.wetted.areas.numpy()
        pressure = normals * -(cp.take(self.samples) * areas)[:, None]
        return Loads(points, pressure, shear.take(self.samples, axis=0) * areas[:, None], self.cloud.half)


def wet(skin: Skin, floor: float | None, half: bool) -> Skin:
    """The part that the model is given."""
    given = (skin.points[:, 2] > (-1 if floor is None else floor)) & ((skin.points[:, 1] >= 0) | (not half))
    return skin[given.nonzero()[:, 0]]


def take_in(body: Body, settings: FlowSettings, mach: float = 0.0, like: Scene | None = None) -> Intake:
    """Sample the surface that a quick simulation would wet, as the corpus does."""
    scene = set_scene(body, settings, like, quick_survey)
    floor, half = find_floor(scene, QUALITIES["quick"]), scene.symmetric
    wetted = wet(scene.skin, floor, half)
    chosen, samples = sample_wall(wetted, half)
    kept = wetted[torch.from_numpy(chosen)]
    cloud = Cloud(
        kept.points.float(), kept.normals.float(), wetted.area * (1 + half), half, floor, scene.reynolds, mach
    )
    return Intake(scene, cell_size(scene, QUALITIES["quick"]), cloud, wetted, samples)
