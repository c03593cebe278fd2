"""A few steps that bring the flow model in line with simulations of one body, as it changes."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..aero.network import Network
from ..device import seeded
from .aero_examples import Example
from .aero_losses import Weights, aero_loss
from .trainer import Schedule, fit

SCHEDULE = Schedule("correction", steps=24, rate=4e-4, bfloat16=False, brief=True)
WEIGHTS = Weights(force=0.1, physics=0, variation=0)


def correct(network: Network, examples: list[Example], seed: int, stop: Callable[[], bool]) -> None:
    """Each step sees the last example beside an earlier one, so that the model learns how they differ."""

    def loss(progress: float) -> Tensor:
        earlier = examples[int(torch.randint(len(examples) - 1, ()))]
        return aero_loss(network, [examples[-1], earlier], WEIGHTS, progress)

    with seeded(examples[0].surface.device, seed), torch.enable_grad():
        for _ in fit(network, loss, SCHEDULE, None):
            if stop():
                break
