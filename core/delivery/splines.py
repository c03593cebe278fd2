"""Quadratic B-splines along one axis, which may be folded about its middle."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Spline:
    half_length: float  # the axis runs from minus this to plus this
    spans: int  # even, so that functions pair up about the middle
    parity: int  # +1 or -1 for even or odd functions alone, and 0 for all

    @property
    def size(self) -> int:
        return (self.spans + 2) // (2 if self.parity else 1)

    @property
    def step(self) -> float:
        return 2 * self.half_length / self.spans

    def basis(self, x: Tensor, orders: int) -> tuple[Tensor, Tensor]:
        """Numbers (3, P) of the functions that are not zero at x (P,), and their first derivatives (orders, 3, P)."""
        s = ((x + self.half_length) / self.step).clamp(0, self.spans)
        span = s.floor().clamp(max=self.spans - 1)
        t, one = s - span, torch.ones_like(s)
        values = [torch.stack([(1 - t) ** 2 / 2, 0.5 + t * (1 - t), t**2 / 2])]
        if orders > 1:
            values.append(torch.stack([t - 1, 1 - 2 * t, t]) / self.step)
        if orders > 2:
            values.append(torch.stack([one, -2 * one, one]) / self.step**2)
        index, table = span.long() + torch.arange(3, device=x.device)[:, None], torch.stack(values)
        if not self.parity:
            return index, table
        far = index >= self.size
        return torch.where(far, self.spans + 1 - index, index), torch.where(far, self.parity * table, table)

    def gram(self, like: Tensor) -> Tensor:
        """(3, size, size): the mean over the axis of products of two functions, of their slopes, and of their bends."""
        count = 6 * self.spans
        x = (torch.arange(count).to(like) + 0.5) / count * 2 * self.half_length - self.half_length
        index, table = self.basis(x, 3)
        dense = like.new_zeros(3, self.size, count).scatter_add_(1, index.expand(3, -1, -1), table)
        return dense @ dense.mT / count
