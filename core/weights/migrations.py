"""From each earlier format of weight file to the next. A model gives the same answers afterwards."""

import torch.nn.functional as F
from torch import Tensor


def _from_1(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """A flow model is told of eight more features of each cell, to which it gives no weight."""
    widened = "network.geometry.cells.weight"
    return {name: F.pad(tensor, (0, 8)) if name == widened else tensor for name, tensor in tensors.items()}


MIGRATIONS = {"1": _from_1}
