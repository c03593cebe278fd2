"""The network's parts. Grids are (H, X, Y, Z, C), and `partner` (H,) gives the other half of each body.

There is no normalisation on points or grids: it would take a quarter of the time, and Muon trains well without.
"""

import itertools
import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .graph import KERNELS
from .sparse import Sparse

HEAD = 64  # channels of attention
PERIOD = 1.5  # grids, so that what leaves at the back does not come in at the front


def linear(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    """A layer that multiplies the spread of its input by `gain` at the start."""
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.normal_(layer.weight, std=gain / inputs**0.5)
    return layer


def fold(grid: Tensor, side: int = 2) -> Tensor:
    """Blocks of cells as single cells, with all their channels."""
    h, x, y, z, c = grid.shape
    blocks = grid.reshape(h, x // side, side, y // side, side, z // side, side * c)
    return blocks.permute(0, 1, 3, 5, 2, 4, 6).flatten(4)


def unfold(grid: Tensor) -> Tensor:
    h, x, y, z, _ = grid.shape
    return grid.view(h, x, y, z, 2, 2, -1).permute(0, 1, 4, 2, 5, 3, 6).reshape(h, 2 * x, 2 * y, 2 * z, -1)


class GraphOperator(nn.Module):
    """Eq. 2. Its kernel is a learned mix of fixed ones, so no feature is ever stored for each edge."""

    def __init__(self, width: int, passed: int) -> None:
        super().__init__()
        self.send, self.mix = linear(width, passed, bias=False), linear(KERNELS * passed, width)
        self.gate = linear(width, width, 0.5)
        nn.init.ones_(self.gate.bias)
        self.keep, self.out = linear(width, width, bias=False), linear(width, width, 0.5, bias=False)

    def forward(self, features: Tensor, kernels: list[Sparse]) -> Tensor:
        sent = self.send(features)
        received = self.mix(torch.cat([kernel.gather(sent) for kernel in kernels], 1))
        return features + self.out(F.silu(self.keep(features) + received) * self.gate(features))


class Convolution(nn.Module):
    """Over 3 x 3 x 3 cells. At the middle plane it sees the other half."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.4) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, 27 * inputs) * gain / (27 * inputs) ** 0.5)

    def forward(self, grid: Tensor, partner: Tensor) -> Tensor:
        weight = self.weight.view(len(self.weight), 3, 3, 3, -1).movedim(4, 1)
        padded: Any = _Padded.apply(grid, partner)
        padded, padding, ones = padded.movedim(4, 1), (1, 0, 1), (1, 1, 1)
        small = len(grid) == 1 and grid.is_cpu and not torch.is_autocast_enabled("cpu") and grid.dtype == torch.float32
        if small and torch.backends.mkldnn.is_available():  # torch would pick a way that is several times slower
            return torch.mkldnn_convolution(padded, weight, None, padding, ones, ones, 1).movedim(1, 4)
        return F.conv3d(padded, weight, padding=padding).movedim(1, 4)


class _Padded(torch.autograd.Function):
    """Autograd's own way fills and adds a whole grid for each slice."""

    @staticmethod
    def forward(ctx: Any, grid: Tensor, partner: Tensor) -> Tensor:
        ctx.partner = partner
        edge = grid[:, :, :1][partner]
        return torch.cat([edge, grid, torch.zeros_like(edge)], 2)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (gradient,) = gradients
        inner = gradient[:, :, 1:-1].contiguous()
        inner[:, :, 0] += gradient[:, :, 0][ctx.partner]
        return inner, None


class Residual(nn.Module):
    """A convolution that the conditions modulate, since they hold the cells' proportions."""

    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.convolution, self.out = Convolution(width, width, 1.0), linear(width, width, 0.5, bias=False)
        self.modulation = linear(conditions, 2 * width, 0.1)

    def forward(self, grid: Tensor, conditions: Tensor, partner: Tensor) -> Tensor:
        scale, shift = self.modulation(conditions)[:, None, None, None].chunk(2, -1)
        return grid + self.out(F.silu(torch.addcmul(shift, self.convolution(grid, partner), 1 + scale)))


class Fourier(nn.Module):
    """A layer of a Fourier neural operator over both halves. With few modes, a matrix is quicker than an FFT."""

    def __init__(self, width: int, passed: int, shape: tuple[int, ...], modes: tuple[int, int, int]) -> None:
        super().__init__()
        numbers = torch.tensor([k for k in itertools.product(*(range(-m, m + 1) for m in modes)) if k >= (0, 0, 0)])
        places = torch.cartesian_prod(*((torch.arange(count) + 0.5) / count for count in shape))
        waves = []
        for side in (1, -1):
            phases = 2 * math.pi / PERIOD * (numbers * torch.tensor([1, side / 2, 1])) @ places.T
            waves.append(torch.stack([phases.cos(), phases.sin()], 1).flatten(0, 1) / len(places) ** 0.5)
        self.waves: Tensor
        self.register_buffer("waves", torch.stack(waves), persistent=False)  # (own or other half, 2 modes, cells)
        self.send, self.out = linear(width, passed, bias=False), linear(passed, width, 0.5, bias=False)
        self.keep = linear(width, passed)
        self.weight = nn.Parameter(torch.randn(2, len(numbers), passed, passed) * 0.5 / passed**0.5)

    def forward(self, grid: Tensor, partner: Tensor) -> Tensor:
        flat = grid.flatten(1, 3)
        own, other = (self.waves.flatten(0, 1) @ self.send(flat)).chunk(2, 1)
        spectrum = (own + other[partner]).unflatten(1, (-1, 2))
        real, imaginary = torch.einsum("hmpi,qmio->qhmpo", spectrum, self.weight)
        mixed = torch.stack([real[:, :, 0] - imaginary[:, :, 1], real[:, :, 1] + imaginary[:, :, 0]], 2)
        return grid + self.out(F.silu(self.keep(flat) + self.waves[0].T @ mixed.flatten(1, 2))).view_as(grid)


class Recalibration(nn.Module):
    """Squeeze and excitation: each channel is gated by the means of all, over the whole body."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(linear(width, width // 4), nn.SiLU(), linear(width // 4, width, 0.1), nn.Sigmoid())

    def forward(self, tokens: Tensor, partner: Tensor) -> Tensor:
        means = tokens.mean(1, keepdim=True)
        return tokens * 2 * self.gate(means + means[partner])


class Transformer(nn.Module):
    """A block of a diffusion transformer, on (H, T, C)."""

    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.modulation = linear(conditions, 4 * width, 0.1)
        self.ask, self.tell = linear(width, 3 * width, bias=False), linear(width, width, 0.3, bias=False)
        self.think = nn.Sequential(linear(width, 2 * width), nn.SiLU(), linear(2 * width, width, 0.3, bias=False))

    def forward(self, tokens: Tensor, conditions: Tensor) -> Tensor:
        a, b, c, d = self.modulation(conditions)[:, None].chunk(4, -1)
        asked = self.ask(torch.addcmul(b, F.layer_norm(tokens, a.shape[2:]), 1 + a))
        query, key, value = asked.unflatten(2, (3, max(tokens.shape[2] // HEAD, 1), -1)).permute(2, 0, 3, 1, 4)
        told = (query * query.shape[3] ** -0.5 @ key.mT).softmax(-1) @ value
        tokens = tokens + self.tell(told.transpose(1, 2).flatten(2))
        return tokens + self.think(torch.addcmul(d, F.layer_norm(tokens, a.shape[2:]), 1 + c))
