"""The object at one point of an optimization."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from . import rays
from .mesh import Mesh
from .skin import Skin


@dataclass(frozen=True)
class Shape:
    mesh: Mesh  # closed
    skin: Skin  # the subject's points, in their order, where they now are
    state: Tensor  # what the delivery that made this shape needs to go on from it

    @cached_property
    def volume(self) -> float:
        return rays.volume(self.mesh)
