"""Regular grids of cubic cells, with values at the cells' centres."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Grid:
    origin: Tensor  # (3,) float64: the lowest corner of cell (0, 0, 0)
    spacing: float
    shape: tuple[int, int, int]

    @staticmethod
    def around(bounds: Tensor, spacing: float, margin: float = 0.0, multiple: int = 1) -> "Grid":
        """The grid centred on a (2, 3) box, with `margin` cells to spare and sides divisible by `multiple`."""
        cells = ((bounds[1] - bounds[0]) / spacing + 2 * margin - 1e-6) / multiple
        cells = cells.ceil().clamp(min=1) * multiple
        x, y, z = cells.long().tolist()
        return Grid(bounds.mean(0) - cells * spacing / 2, spacing, (x, y, z))

    def refined(self, factor: int) -> "Grid":
        x, y, z = self.shape
        return Grid(self.origin, self.spacing / factor, (x * factor, y * factor, z * factor))

    def to_cells(self, points: Tensor) -> Tensor:
        """Coordinates in which cell (i, j, k) runs from (i, j, k) to (i + 1, j + 1, k + 1)."""
        return (points - self.origin) / self.spacing

    def interpolate(self, values: Tensor, points: Tensor) -> Tensor:
        """Trilinear samples (B, P) of values (B, X, Y, Z) at points (P, 3)."""
        unit = self.to_cells(points) / points.new_tensor(self.shape) * 2 - 1
        where = unit.flip(-1).to(values.dtype)[None, None, None]
        return F.grid_sample(values[None], where, padding_mode="border", align_corners=False)[0, :, 0, 0]

    def splat(self, values: Tensor, points: Tensor) -> Tensor:
        """(B, X, Y, Z) sums of values (P, B), each shared among the eight centres around its point (P, 3).

        The points lie at least half a cell inside the grid.
        """
        x, y, z = self.shape
        place, strides = (self.to_cells(points) - 0.5).T, (y * z, z, 1)
        cells, shares = place.new_zeros(1, 1, dtype=torch.int64), values.new_ones(1, 1)
        for along, count, stride in zip(place, self.shape, strides, strict=True):
            low = along.floor().clamp_(0, count - 2)
            beyond, first = (along - low).to(values.dtype), cells + low.long() * stride
            cells, shares = torch.cat([first, first + stride]), torch.cat([shares * (1 - beyond), shares * beyond])
        sums = values.new_zeros(values.shape[1], x * y * z)
        for total, column in zip(sums, values.T, strict=True):
            total.scatter_add_(0, cells.view(-1), (shares * column).view(-1))
        return sums.view(-1, x, y, z)

    def cells(self, points: Tensor) -> Tensor:
        """(..., 3) the cells that hold points (..., 3), or the nearest cells."""
        cells = self.to_cells(points).long().clamp_(min=0)
        return torch.minimum(cells, cells.new_tensor(self.shape) - 1)

    def lookup(self, values: Tensor, points: Tensor) -> Tensor:
        """The values (X, Y, Z) of those cells."""
        return values[self.cells(points).unbind(-1)]


def affordable(bounds: Tensor, spacing: float, margin: float, most: float = 8e6) -> Grid:
    """A grid with this margin in cells, made coarser if it would have more cells than `most`."""
    while math.prod((grid := Grid.around(bounds, spacing, margin)).shape) > most:
        spacing *= 1.1
    return grid
