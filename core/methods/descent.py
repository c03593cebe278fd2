"""Plain descent on the latent: Eq. 5 of the FCSO paper, with Adam's normalized steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .problem import Problem, Trial

Loss = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class DescentSettings:
    steps: int = 4
    rate: float = 0.08  # in standard deviations of the latent, for the first step; it falls to zero


def value_and_gradient(loss: Loss, latent: Tensor) -> tuple[Tensor, Tensor]:
    latent = latent.detach().requires_grad_()
    value = loss(latent)
    return value.detach(), torch.autograd.grad(value, latent)[0]


def descend(loss: Loss, latent: Tensor, settings: DescentSettings) -> tuple[Tensor, Tensor]:
    """The latent after the steps, and the loss that it attains."""
    mean, square = torch.zeros_like(latent), torch.zeros_like(latent[..., :1])
    for step in range(1, settings.steps + 1):
        gradient = value_and_gradient(loss, latent)[1]
        # One scale for all channels of a latent keeps the direction of its gradient.
        mean, square = mean.lerp(gradient, 0.5), square.lerp(gradient.square().mean(-1, keepdim=True), 0.1)
        scale = (square / (1 - 0.9**step)).sqrt()
        rate = settings.rate * (1 - (step - 1) / settings.steps) / (1 - 0.5**step)
        latent = latent - rate * mean / (scale + 0.05 * scale.mean() + 1e-30)
    return latent, loss(latent)


def gradient_descent(problem: Problem, settings: DescentSettings) -> Iterator[Trial]:
    design = problem.start
    while True:
        model = problem.model(design)
        trial = problem.deliver(design, model, descend(model, model.latent, settings)[0])
        yield trial
        design = trial.outcome
