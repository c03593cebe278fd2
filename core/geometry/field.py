"""The truncated signed distance to a solid: in cells, and negative inside."""

import torch
from torch import Tensor

from . import rays
from .grid import Grid
from .mesh import Mesh
from .skin import Skin

TRUNCATION = 2  # cells
MARGIN = 2  # cells between the object and the edge of the grid
BLOCK = 4  # every side of the grid is a multiple of this, as the priors need
# Each skin point is a disc of this radius times the root of its area: large enough that the discs leave no gaps.
DISC_RADIUS = 0.75
# Bounds on a grid of resolution n: at most this many n² of surface, which sets the cost of the skin and the warp,
# and at most this many n along one side.
MOST_SURFACE = 5.0
LONGEST_SIDE = 4.0


def fit_grid(mesh: Mesh, resolution: int) -> Grid:
    """A grid with about resolution³ cells in the mesh's box, so that flat and long objects get fine ones."""
    sides = mesh.bounds[1] - mesh.bounds[0]
    area = float(mesh.area_vectors.norm(dim=1).sum())
    spacing = max(
        float(sides.prod()) ** (1 / 3) / resolution,
        (area / MOST_SURFACE) ** 0.5 / resolution,
        float(sides.max()) / (LONGEST_SIDE * resolution),
    )
    return Grid.around(mesh.bounds, spacing, MARGIN, BLOCK)


def distance_field(mesh: Mesh, skin: Skin, grid: Grid) -> Tensor:
    """(X, Y, Z) float32. Distances are to the skin, so faces buried in other parts leave no trace."""
    points, normals = (grid.to_cells(skin.points) - 0.5).float(), skin.normals.float()
    radius = (DISC_RADIUS * skin.areas.sqrt() / grid.spacing).float()[:, None, None, None]
    reach = torch.arange(1 - TRUNCATION, TRUNCATION + 1, device=points.device)
    cells = (points.floor().long()[..., None] + reach).clamp_(min=0)  # (S, 3, 4)
    cells = torch.minimum(cells, cells.new_tensor(grid.shape)[:, None] - 1)
    offset = cells - points[..., None]

    def outer_sum(terms: Tensor) -> Tensor:
        return terms[:, 0, :, None, None] + terms[:, 1, None, :, None] + terms[:, 2, None, None, :]

    height = outer_sum(offset * normals[..., None]).square_()
    beyond = outer_sum(offset.square()).sub_(height).clamp_(min=0).sqrt_().sub_(radius).clamp_(min=0)
    index = outer_sum(cells * cells.new_tensor([grid.shape[1] * grid.shape[2], grid.shape[2], 1])[:, None])
    squared = points.new_full(grid.shape, TRUNCATION**2)
    squared.view(-1).scatter_reduce_(0, index.view(-1), beyond.square_().add_(height).view(-1), "amin")
    return squared.sqrt_() * (1 - 2 * rays.inside(mesh, grid).float())
