"""Sparse matrices that multiply tables of features. On a CPU this is several times quicker than gather and scatter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Pattern:
    """Where the entries are: K in each row."""

    columns: Tensor  # (R, K) int32
    width: int

    @cached_property
    def by_row(self) -> tuple[Tensor, Tensor]:
        """Each entry's column, and where each row starts."""
        return self.columns.flatten(), torch.arange(0, self.columns.numel(), self.columns.shape[1]).to(self.columns)

    @cached_property
    def order(self) -> Tensor:
        return self.columns.flatten().argsort(stable=True)

    @cached_property
    def by_column(self) -> tuple[Tensor, Tensor]:
        counts = torch.bincount(self.columns.flatten(), minlength=self.width)
        return self.order.int() // self.columns.shape[1], (counts.cumsum(0) - counts).int()


@dataclass(frozen=True)
class Sparse:
    pattern: Pattern
    weights: Tensor  # (R, K)

    @cached_property
    def _by_column(self) -> Tensor:
        return self.weights.detach().flatten().index_select(0, self.pattern.order)

    def times(self, table: Tensor, transposed: bool) -> Tensor:
        indices, starts = self.pattern.by_column if transposed else self.pattern.by_row
        weights = (self._by_column if transposed else self.weights.detach().flatten()).to(table.dtype)
        return F.embedding_bag(indices, table.contiguous(), starts, mode="sum", per_sample_weights=weights)

    def gather(self, table: Tensor) -> Tensor:
        """(width, C) to (R, C)."""
        return _Product.apply(table, self.weights, self, False)  # pyright: ignore[reportReturnType]

    def spread(self, table: Tensor) -> Tensor:
        """(R, C) to (width, C)."""
        return _Product.apply(table, self.weights, self, True)  # pyright: ignore[reportReturnType]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, weights: Tensor, matrix: Sparse, transposed: bool) -> Tensor:
        ctx.matrix, ctx.transposed = matrix, transposed
        ctx.save_for_backward(table if weights.requires_grad else None)
        return matrix.times(table.detach(), transposed)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        (table,), (gradient,), by_weight = ctx.saved_tensors, gradients, None
        if table is not None:
            rows, columns = (table, gradient) if ctx.transposed else (gradient, table)
            entries = ctx.matrix.pattern.columns.T.contiguous()
            by_weight = torch.stack([torch.linalg.vecdot(rows, columns.index_select(0, entry)) for entry in entries], 1)
        by_table = ctx.matrix.times(gradient, not ctx.transposed) if ctx.needs_input_grad[0] else None
        return by_table, by_weight, None, None
