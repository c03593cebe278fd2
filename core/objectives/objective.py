"""What a method may ask of an objective."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from ..geometry.shape import Shape


@dataclass(frozen=True)
class Measurement:
    value: float  # positive, in SI units
    gradient: Tensor  # (S,) the change of the value for each cubic metre added at a skin point


class Objective(Protocol):
    @property
    def keeps_mass(self) -> bool:
        """Whether more material would always help, so that it has to be rationed."""
        ...

    def measure(self, shape: Shape) -> Measurement: ...
