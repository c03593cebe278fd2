"""What a method may ask of a prior."""

from typing import Protocol

from torch import Tensor


class Prior(Protocol):
    """Fields are in cells and negative inside. Time runs from noise at 0 to shapes at 1. The first axis is a batch."""

    def encode(self, field: Tensor) -> Tensor: ...

    def field(self, latent: Tensor) -> Tensor: ...

    def velocity(self, x_t: Tensor, t: Tensor) -> Tensor: ...
