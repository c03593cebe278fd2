"""GeoFunFlow-3D: geometry to a condition, a flow over the field's latent, and that latent to fields.

Fields have the channels of `channels.py`. Grids are fine, coarse (halved) or the latent's (quartered).
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .batch import AIR_FEATURES, CONDITIONS, POINT_FEATURES, Batch
from .cells import CELL_FEATURES
from .channels import CHANNELS, MARGIN, STATE, VECTOR
from .layers import Convolution, Fourier, GraphOperator, Recalibration, Residual, Transformer, fold, linear, unfold
from .sparse import Sparse

CONTEXT = 64  # channels that carry the conditions
PASSED = 32  # channels that travel along the graph, and through the Fourier modes
MODES = (3, 1, 1)


@dataclass(frozen=True)
class Config:
    grid: tuple[int, int, int] = (48, 12, 20)  # cells of one half
    point_width: int = 64
    fine_width: int = 32
    coarse_width: int = 64
    token_width: int = 128
    surface_width: int = 96
    latent: int = 32
    coarse_blocks: int = 2  # before the flow, and as many after
    token_blocks: int = 3
    surface_blocks: int = 2
    sato: bool = True
    mask: bool = True

    def cells(self, side: int) -> tuple[int, ...]:
        return tuple(count // side for count in self.grid)


@dataclass(frozen=True)
class Geometry:
    """All that does not change from one step of the flow to the next."""

    batch: Batch
    context: Tensor  # (H, CONTEXT)
    points: Tensor  # (N, C)
    fine: Tensor
    coarse: Tensor
    tokens: Tensor  # (H, T, C)


@dataclass(frozen=True)
class Volume:
    """The decoded grid."""

    fields: Tensor  # (H, X, Y, Z, CHANNELS) u_coarse
    fine: Tensor  # features, from which SATO adds detail
    coarse: Tensor


class GeometryEncoder(nn.Module):
    def __init__(self, c: Config) -> None:
        super().__init__()
        self.context = nn.Sequential(linear(CONDITIONS, CONTEXT), nn.SiLU())
        self.lift = nn.Sequential(
            linear(POINT_FEATURES, c.surface_width, 1.5), nn.SiLU(), linear(c.surface_width, c.point_width, 1.2)
        )
        self.graph = GraphOperator(c.point_width, PASSED)
        self.kernel = linear(c.point_width, c.fine_width, bias=False)
        self.cells = linear(CELL_FEATURES, c.fine_width, bias=False)
        self.coarsen = linear(8 * c.fine_width, c.coarse_width)
        self.blocks = nn.ModuleList(Residual(c.coarse_width, CONTEXT) for _ in range(c.coarse_blocks))
        self.tokenise, self.opposite = (
            linear(8 * c.coarse_width, c.token_width),
            linear(c.token_width, c.token_width, 0.3),
        )
        self.places = nn.Parameter(0.1 * torch.randn(1, math.prod(c.cells(4)), c.token_width))

    def forward(self, batch: Batch) -> Geometry:
        context = self.context(batch.conditions)
        points = self.graph(self.lift(batch.points), batch.kernels)
        fine = batch.project(self.kernel(points)) + self.cells(batch.cells)
        coarse = self.coarsen(fold(fine))
        for block in self.blocks:
            coarse = block(coarse, context, batch.partner)
        tokens = self.tokenise(fold(coarse)).flatten(1, 3)
        tokens = tokens + self.opposite(tokens[batch.partner] - tokens) + self.places.to(tokens.dtype)
        return Geometry(batch, context, points, fine, coarse, tokens)


class FieldEncoder(nn.Module):
    """Eq. 4: a known flow as the latent (H, T, C) that the flow learns to reach."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.surface, self.air = (
            nn.Sequential(linear(inputs, 16, 2.0), nn.SiLU()) for inputs in (CHANNELS + 3, CHANNELS)
        )
        self.out = linear(4**3 * 16, c.latent)

    def forward(self, batch: Batch, surface: Tensor, air: Tensor, air_stencil: Sparse) -> Tensor:
        grid = batch.project(self.surface(torch.cat([surface, batch.normals], 1)))
        grid = grid + batch.project(self.air(air), air_stencil)
        return self.out(fold(grid, 4)).flatten(1, 3).float()


class LatentFlow(nn.Module):
    """The DiT. It gives the denoised latent `z + (1 - t) v`, which at t = 0 is the mean of all that it can reach."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.time, self.lift = linear(3, CONTEXT, bias=False), linear(c.latent, c.token_width, bias=False)
        self.recalibration = Recalibration(c.token_width)
        self.blocks = nn.ModuleList(Transformer(c.token_width, CONTEXT) for _ in range(c.token_blocks))
        self.out = linear(c.token_width, c.latent, 0.3)

    def forward(self, geometry: Geometry, z_t: Tensor, t: Tensor) -> Tensor:
        context = geometry.context + self.time(torch.stack([t, t.sqrt(), t.square()], 1))
        trust = (t / (t.square() + (1 - t).square()))[:, None, None]  # pure noise tells nothing
        tokens = self.recalibration(geometry.tokens + self.lift(z_t * trust), geometry.batch.partner)
        for block in self.blocks:
            tokens = block(tokens, context)
        return self.out(tokens).float()


class Decoder(nn.Module):
    def __init__(self, c: Config) -> None:
        super().__init__()
        self.shape = c.cells(4)
        self.lift = linear(c.latent, 8 * c.coarse_width)
        self.fourier = Fourier(c.coarse_width, PASSED, c.cells(2), MODES)
        self.blocks = nn.ModuleList(Residual(c.coarse_width, CONTEXT) for _ in range(c.coarse_blocks))
        self.refine = linear(c.coarse_width, 8 * c.fine_width)
        self.last = Convolution(c.fine_width, c.fine_width, 0.5)
        self.out = linear(c.fine_width, CHANNELS, 0.05, bias=False)

    def forward(self, geometry: Geometry, latent: Tensor) -> Volume:
        partner = geometry.batch.partner
        coarse = self.fourier(geometry.coarse + unfold(self.lift(latent.unflatten(1, self.shape))), partner)
        for block in self.blocks:
            coarse = block(coarse, geometry.context, partner)
        fine = geometry.fine + unfold(self.refine(coarse))
        fine = fine + self.last(F.silu(fine), partner)
        return Volume(self.out(fine), fine, coarse)


class Sato(nn.Module):
    """Eq. 14: the interpolated grid, and at each point a residual from the shape around it."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.on, self.masked = c.sato, c.mask
        self.join = linear(c.point_width + c.fine_width + c.coarse_width, c.surface_width)
        self.blocks = nn.ModuleList(GraphOperator(c.surface_width, PASSED) for _ in range(c.surface_blocks))
        self.residual = linear(c.surface_width, CHANNELS, 0.05)
        self.air_residual = nn.Sequential(
            linear(c.fine_width + AIR_FEATURES, 64, 1.5),
            nn.SiLU(),
            linear(64, 64),
            nn.SiLU(),
            linear(64, CHANNELS, 0.05),
        )

    def surface(self, geometry: Geometry, volume: Volume) -> Tensor:
        """(N, CHANNELS). The vector is the skin friction, which Eq. 15 lays in the surface."""
        batch = geometry.batch
        fields = batch.stencil.gather(volume.fields.flatten(0, 3)).float()
        if self.on:
            fine, coarse = volume.fine.flatten(0, 3), volume.coarse.flatten(0, 3)
            around = batch.stencil.gather(fine), batch.coarse_stencil.gather(coarse)
            features = self.join(torch.cat([geometry.points, *around], 1))
            for block in self.blocks:
                features = block(features, batch.kernels)
            fields = fields + self.residual(features).float()
        friction = fields[:, VECTOR] + fields.new_tensor([1, 0, 0])
        friction = friction - (friction * batch.normals).sum(1, keepdim=True) * batch.normals
        return torch.cat([fields[:, STATE], friction, fields[:, MARGIN:]], 1)

    def air(self, batch: Batch, volume: Volume, stencil: Sparse, features: Tensor) -> tuple[Tensor, Tensor]:
        """(P, CHANNELS), and the phase field (P,). The vector is the velocity less the wind's."""
        fields, fluid = stencil.gather(volume.fields.flatten(0, 3)).float(), stencil.gather(batch.fluid.reshape(-1, 1))
        if self.on:
            residual = self.air_residual(torch.cat([stencil.gather(volume.fine.flatten(0, 3)), features], 1))
            fields = fields + (residual * fluid if self.masked else residual)
        return fields, fluid[:, 0]


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.geometry, self.field = GeometryEncoder(config), FieldEncoder(config)
        self.flow, self.decoder, self.sato = LatentFlow(config), Decoder(config), Sato(config)

    def mean_latent(self, geometry: Geometry) -> Tensor:
        halves, tokens, _ = geometry.tokens.shape
        blank = torch.zeros(halves, tokens, self.config.latent, device=geometry.tokens.device)
        return self.flow(geometry, blank, blank[:, 0, 0])

    def sample_latent(self, geometry: Geometry, steps: int) -> Tensor:
        """Euler steps from noise at t = 0 to a field's latent at t = 1."""
        estimate = self.mean_latent(geometry)
        z = torch.randn_like(estimate)
        for step in range(1, steps):
            z = z + (estimate - z) / (steps - step + 1)
            estimate = self.flow(geometry, z, torch.full_like(z[:, 0, 0], step / steps))
        return estimate
