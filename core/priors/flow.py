"""The velocity of a rectified flow over grids of latents: a U-Net with two levels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import Block, convolve, from_blocks, to_blocks

FREQUENCIES = 8


class TimedBlock(nn.Module):
    def __init__(self, width: int, time_width: int) -> None:
        super().__init__()
        self.block = Block(width)
        self.modulation = nn.Linear(time_width, 3 * width)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        scale, shift, gain = self.modulation(time)[:, None, None, None].chunk(3, dim=-1)
        return self.block(x * (1 + gain), 1 + scale, shift)


class Flow(nn.Module):
    def __init__(self, channels: int, width: int, coarse_width: int, blocks: int, coarse_blocks: int) -> None:
        super().__init__()
        self.time = nn.Sequential(nn.Linear(2 * FREQUENCIES, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        self.entry = nn.Conv3d(channels, width, 3, padding=1)
        self.before = nn.ModuleList(TimedBlock(width, width) for _ in range(blocks))
        self.down = nn.Linear(8 * width, coarse_width)
        self.coarse = nn.ModuleList(TimedBlock(coarse_width, width) for _ in range(coarse_blocks))
        self.up = nn.Linear(coarse_width, 8 * width)
        self.after = nn.ModuleList(TimedBlock(width, width) for _ in range(blocks))
        self.exit = nn.Linear(width, channels)

    def forward(self, x_t: Tensor, t: Tensor) -> Tensor:
        """x_t (B, X, Y, Z, channels) at times t (B,) -> the expected x_1 - x_0."""
        phase = t[:, None] * 1.6 ** torch.arange(FREQUENCIES, device=t.device)
        time = self.time(torch.cat([phase.sin(), phase.cos()], dim=1))
        x = convolve(self.entry, x_t)
        for block in self.before:
            x = block(x, time)
        _, i, j, k, _ = x.shape
        coarse = self.down(to_blocks(F.pad(x, (0, 0, 0, k % 2, 0, j % 2, 0, i % 2)), 2))
        for block in self.coarse:
            coarse = block(coarse, time)
        x = x + from_blocks(self.up(coarse), 2)[:, :i, :j, :k]
        for block in self.after:
            x = block(x, time)
        return self.exit(x).float()
