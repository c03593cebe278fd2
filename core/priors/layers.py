"""Layers of the local prior. None normalizes over space, so an output depends on its neighbourhood alone."""

import torch.nn.functional as F
from torch import Tensor, nn


class Block(nn.Module):
    """A residual convolution and a residual perceptron, on channels-last grids (B, X, Y, Z, C)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv3d(width, width, 3, padding=1)
        self.widen = nn.Linear(width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, x: Tensor, scale: Tensor | float = 1.0, shift: Tensor | float = 0.0) -> Tensor:
        x = x + convolve(self.conv, F.silu(x)) * 0.5
        return x + self.narrow(F.silu(self.widen(F.layer_norm(x, x.shape[-1:]) * scale + shift)))


def convolve(conv: nn.Module, x: Tensor) -> Tensor:
    return conv(x.movedim(-1, 1)).movedim(1, -1)


def to_blocks(x: Tensor, side: int) -> Tensor:
    """(B, X, Y, Z, C) -> (B, X / side, Y / side, Z / side, side³ C)"""
    b, i, j, k, c = x.shape
    x = x.reshape(b, i // side, side, j // side, side, k // side, side, c)
    return x.permute(0, 1, 3, 5, 2, 4, 6, 7).flatten(4)


def from_blocks(x: Tensor, side: int) -> Tensor:
    b, i, j, k, _ = x.shape
    x = x.reshape(b, i, j, k, side, side, side, -1)
    return x.permute(0, 1, 4, 2, 5, 3, 6, 7).reshape(b, i * side, j * side, k * side, -1)
