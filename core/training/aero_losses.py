"""What the flow model is trained to do (Algorithm 1)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..aero import residuals
from ..aero.batch import Batch, assemble
from ..aero.channels import CP, MARGIN, VECTOR, expected_error, plate_friction
from ..aero.differences import Differences
from ..aero.halves import half_of, sides
from ..aero.network import Network
from .aero_examples import Example

SURFACE_WEIGHTS = (1.0, 0.3, 0.3, 0.06, 0.06, 0.06, 0.0)  # for each channel
AIR_WEIGHTS = (0.1, 0.05, 0.05, 0.1, 0.1, 0.1, 0.01)
LIFT_WEIGHT = 0.4  # beside the drag's
NOISED = 0.2  # the share of cases with t > 0. The others train the mean, which is what Predict shows.
FEWEST_POINTS = 0.5  # the least share of its points that a step sees
LATENT_NOISE = 0.2
LATENT_SIZE = 1e-2  # λ_reg of Eq. 6


@dataclass(frozen=True)
class Weights:
    """Of the terms beside the error of the fields. With no weight on the flow, the network is a plain regressor."""

    force: float = 0.05
    margin: float = 0.005
    flow: float = 0.1
    physics: float = 0.1
    thermodynamics: float = 0.1
    variation: float = 0.005


def _error(predicted: Tensor, known: Tensor) -> Tensor:
    return predicted - known.where(known.isfinite(), predicted.detach())


def _force_error(examples: list[Example], batch: Batch, body: Tensor, error: Tensor) -> Tensor:
    """Of drag over itself and of lift over the whole force, but over no less than 0.015 of the wetted area."""
    facts, tensor, owner = [example.facts for example in examples], error.new_tensor, body[batch.half]
    push = error[:, VECTOR] * tensor([plate_friction(f.reynolds) for f in facts])[owner, None]
    push = (push - error[:, CP, None] * batch.normals)[:, ::2]
    counts = torch.bincount(owner, minlength=len(facts))[:, None]
    mean = error.new_zeros(len(facts), 2).index_add(0, owner, push) / counts
    forces = tensor([[abs(f.force[0]), math.hypot(*f.force)] for f in facts])
    usual = (forces * tensor([[f.frontal_area / f.wetted_area] for f in facts])).clamp(min=0.015)
    return (mean.abs() / usual).mean(0) @ tensor([1, LIFT_WEIGHT])


def _physics(example: Example, batch: Batch, fields: Tensor, masked: bool, weights: Weights) -> Tensor:
    """On the first half of the batch, with lengths in cells."""
    facts, d, cell = example.facts, Differences(batch.lattice, 0), batch.lattice.cell[0].prod() ** (1 / 3)
    where = batch.fluid[0] if masked else torch.ones_like(batch.fluid[0])
    loss = fields.new_zeros(())
    if len(example.air) == 0:  # only the cells at the surface have a meaning
        where = batch.cells[0, ..., 3].clamp(max=1)
    elif weights.physics:
        mass, momentum = residuals.conservation(fields, d, facts.reynolds, facts.mach)
        loss = loss + weights.physics * cell**2 * (where * (mass.square() + momentum.square().sum(0))).mean()
    if example.surface[0, 1].isfinite():
        drift, fall = residuals.entropy(fields, d, facts.mach)
        wrong = residuals.equation_of_state(fields, facts.mach) + cell * drift + cell**2 * fall
        loss = loss + weights.thermodynamics * (where * wrong).sum() / where.sum()
    return loss


def aero_loss(network: Network, examples: list[Example], weights: Weights, progress: float | None) -> Tensor:
    """With no `progress`, the autoencoder's warm-up (Eq. 6)."""
    clouds, device = [example.cloud for example in examples], examples[0].surface.device
    with torch.autocast(device.type, enabled=False):
        share = FEWEST_POINTS + (1 - FEWEST_POINTS) * float(torch.rand(())) ** 2
        batch = assemble(clouds, [example.near for example in examples], network.config.grid, True, share)
        body = torch.repeat_interleave(torch.tensor([cloud.halves for cloud in clouds], device=device))
        first = torch.searchsorted(body, torch.arange(len(clouds), device=device))
        half = torch.cat([at + half_of(e.air_points, e.cloud.half) for at, e in zip(first, examples, strict=True)])
        points = torch.cat([example.air_points for example in examples])
        stencil, features = batch.in_air(points * sides(points), half)
        surface = torch.cat([example.surface for example in examples])[batch.kept]
        air = torch.cat([example.air for example in examples])

    geometry = network.geometry(batch)
    with torch.set_grad_enabled(progress is None):
        z_1 = network.field(batch, surface.nan_to_num(), air.nan_to_num(), stencil) if weights.flow else None
    if z_1 is None:
        latent, loss = network.mean_latent(geometry), 0
    elif progress is None:
        latent, loss = z_1 + LATENT_NOISE * torch.randn_like(z_1), LATENT_SIZE * z_1.square().mean()
    else:
        lots = torch.rand(2, len(clouds), device=device)[:, body]
        t = lots[0] * (lots[1] < NOISED)
        latent = network.flow(geometry, torch.lerp(torch.randn_like(z_1), z_1, t[:, None, None]), t)
        loss = weights.flow * ((latent - z_1) / (1 - t).clamp(min=0.3)[:, None, None]).square().mean()  # Eq. 7

    volume = network.decoder(geometry, latent)
    on_surface, (in_air, _) = network.sato.surface(geometry, volume), network.sato.air(batch, volume, stencil, features)
    with torch.autocast(device.type, enabled=False):
        error = _error(on_surface, surface)
        loss = loss + error.abs().mean(0) @ error.new_tensor(SURFACE_WEIGHTS)
        loss = loss + _error(in_air, air).abs().sum(0) @ error.new_tensor(AIR_WEIGHTS) / max(len(air), 1)
        loss = loss + weights.force * _force_error(examples, batch, body, error)
        laplace = error[:, CP].detach().abs() / expected_error(on_surface) + on_surface[:, MARGIN].clamp(min=-4)
        loss = loss + weights.margin * laplace.mean()
        fields, ramp = volume.fields[0].float(), residuals.physics_weight(progress or 0)
        if weights.variation:
            loss = loss + weights.variation * residuals.total_variation(fields)
        if ramp:
            mach = error.new_tensor([cloud.mach for cloud in clouds])[body][batch.half]
            gas = (residuals.equation_of_state(on_surface, mach) * surface[:, 1].isfinite()).mean()
            loss = loss + ramp * (
                weights.thermodynamics * gas + _physics(examples[0], batch, fields, network.config.mask, weights)
            )
    return loss
