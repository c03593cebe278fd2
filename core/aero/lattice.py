"""The latent grid of each half: even cells that fit the body's box, and growing cells beyond it (Eq. 10)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .cloud import Cloud
from .sparse import Pattern, Sparse

BEFORE, AFTER = (0.06, 0.0, 0.08), (0.14, 0.18, 0.14)  # the shares of the cells that lie outside the box
GROWTH = 0.6  # of the logarithm of their size, from one of those to the next
SMALLEST = 0.008  # cell, over the root of the wetted area: finer ones would fall between the samples


@dataclass(frozen=True)
class Lattice:
    """Cell i covers the places from i to i + 1."""

    shape: tuple[int, int, int]
    centre: Tensor  # (H, 3) of the box, for each half; 0 along y
    cell: Tensor  # (H, 3)
    middle: Tensor  # (H, 3) the centre's place
    reach: Tensor  # (H, 3) cells from there to the box's side

    @classmethod
    def fit(cls, clouds: list[Cloud], shape: tuple[int, int, int], jitter: bool) -> "Lattice":
        """With `jitter` the cells fall a little differently each time."""
        rows = []
        for cloud in clouds:
            low, high = cloud.points.detach().T.contiguous().aminmax(dim=1)
            counts, folded = low.new_tensor(shape), low.new_tensor([1, 0, 1])
            shake = (torch.rand(2, 3).to(low) - 0.5) * 1.5 * jitter
            first = counts * low.new_tensor(BEFORE) + shake[0] * folded
            last = counts * (1 - low.new_tensor(AFTER)) + shake[1]
            centre, middle = (low + high) / 2 * folded, (first + last) / 2 * folded
            cell = torch.maximum(high - centre, centre - low) / (last - middle)
            cell = (cell**4 + (SMALLEST * cloud.area**0.5) ** 4) ** 0.25
            rows += [torch.stack([centre, cell, middle, last - middle])] * cloud.halves
        return cls(shape, *torch.stack(rows, 1))

    def in_box(self, points: Tensor, half: Tensor) -> Tensor:
        """(P, 3) from -1 to 1 within the box."""
        return (points - self.centre[half]) / (self.cell * self.reach)[half]

    def places(self, points: Tensor, half: Tensor) -> Tensor:
        reach = self.reach[half]
        even = self.in_box(points, half) * reach
        within = even.clamp(-reach, reach)
        return self.middle[half] + within + ((even - within) * GROWTH).asinh() / GROWTH

    def beyond(self, points: Tensor, half: Tensor) -> Tensor:
        """(P,) how many more cells the grid would need to reach each point."""
        places = self.places(points, half)
        return (places - places.clamp(min=0).minimum(places.new_tensor(self.shape))).norm(dim=1)

    def nodes(self, axis: int) -> tuple[Tensor, Tensor]:
        """(H, N) the coordinates of the cells' middles along an axis, and the cells' sizes there."""
        centre, cell, middle, reach = (v[:, axis, None] for v in (self.centre, self.cell, self.middle, self.reach))
        places = torch.arange(self.shape[axis]).to(cell) + 0.5 - middle
        within = places.clamp(-reach, reach)
        beyond = (places - within) * GROWTH
        return centre + cell * (within + beyond.sinh() / GROWTH), cell * beyond.cosh()

    def stencil(self, places: Tensor, half: Tensor, side: int = 1) -> Sparse:
        """Trilinear weights from the cells of all halves to the places, for cells `side` times as large."""
        columns, weights = half[None].int(), places.new_ones(1, len(places))
        for place, count in zip(places.T.contiguous() / side, (n // side for n in self.shape), strict=True):
            place = (place - 0.5).clamp(0, count - 1.001)
            first, part = columns * count + place.int(), place.frac()
            columns, weights = torch.cat([first, first + 1]), torch.cat([weights * (1 - part), weights * part])
        x, y, z = self.shape
        return Sparse(Pattern(columns.T.contiguous(), len(self.cell) * x * y * z // side**3), weights.T.contiguous())
