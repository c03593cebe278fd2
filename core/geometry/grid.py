"""Regular grids of cubic cells, with values at the cells' centres."""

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

    def lookup(self, values: Tensor, points: Tensor) -> Tensor:
        """The values (X, Y, Z) of the cells that hold points (..., 3), or of the nearest cells."""
        cells = self.to_cells(points).long().clamp_(min=0)
        x, y, z = torch.minimum(cells, cells.new_tensor(self.shape) - 1).unbind(-1)
        return values[x, y, z]
