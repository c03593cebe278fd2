"""What the model is given: samples of a body's wetted surface, and the air that it stands in."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..corpus.cases import Case


@dataclass(frozen=True)
class Cloud:
    """In units of the body's longest side, from the centre of its box. The air moves along +X, and Z is up."""

    points: Tensor  # (S, 3) float32, which stand for equal areas
    normals: Tensor  # (S, 3) outwards
    area: float  # the wetted surface of the whole body
    half: bool  # only the side where y is positive is given, and the other is its mirror image
    ground: float | None  # its height, or None in free air
    reynolds: float
    mach: float = 0.0
    back_pressure: float = 0.0
    sizes: Tensor | None = None  # (S,) factors near 1 on the areas

    @property
    def halves(self) -> int:
        return 1 if self.half else 2

    @classmethod
    def of(cls, case: Case) -> "Cloud":
        facts, points, normals = case.facts, torch.as_tensor(case.points).float(), torch.as_tensor(case.normals).float()
        conditions = facts.ground, facts.reynolds, facts.mach, facts.back_pressure
        return cls(points, normals, facts.wetted_area, facts.half, *conditions)

    def to(self, device: torch.device) -> "Cloud":
        return replace(self, points=self.points.to(device), normals=self.normals.to(device))
