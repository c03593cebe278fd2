"""Points on the outer surface of a solid, which stay attached to their faces as the mesh deforms."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Skin:
    points: Tensor  # (S, 3) float64
    normals: Tensor  # (S, 3) unit, outwards
    areas: Tensor  # (S,) the surface that each point stands for
