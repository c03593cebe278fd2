"""How much material lies behind each point of the skin."""

import torch
import torch.nn.functional as F
from torch import Tensor

from . import rays
from .grid import Grid
from .mesh import Mesh
from .skin import SUBCELLS, Skin

WINDOW = 15  # cells: twice over, the side of the box in which volume and surface are compared
DEEPEST = 48  # cells


def _blurred(values: Tensor) -> Tensor:
    for axis in (1, 2, 3, 1, 2, 3):
        index = torch.arange(values.shape[axis], device=values.device)
        band = ((index[:, None] - index).abs() <= WINDOW // 2).to(values.dtype)
        values = (values.movedim(axis, -1) @ band).movedim(-1, axis)
    return values


def depth(mesh: Mesh, skin: Skin, movable: Tensor, grid: Grid) -> tuple[Tensor, Tensor]:
    """In metres (S,): each point's depth, and how far the solid goes on straight behind it.

    Depth is the nearby volume over the nearby movable surface: half the thickness of a plate, and a quarter of the
    width of a rod. If every point moves in by the same fraction of its depth, then
    every member loses the same fraction of its volume.
    """
    fine = grid.refined(SUBCELLS)
    occupied = rays.inside(mesh, fine)
    straight, open_ = torch.full_like(skin.areas, fine.spacing), torch.ones_like(movable)
    probe = 2 * fine.spacing
    while probe < DEEPEST * grid.spacing:
        open_ &= fine.lookup(occupied, skin.points - skin.normals * probe)
        step = max(2 * fine.spacing, 0.15 * probe)
        straight += open_ * step
        probe += step

    filled = F.avg_pool3d(occupied[None, ::2, ::2, ::2].float(), SUBCELLS // 2)[0]
    cells = grid.to_cells(skin.points[movable]).long().unbind(1)
    surface = torch.zeros_like(filled).index_put_(cells, skin.areas[movable].float() / grid.spacing**2, accumulate=True)
    volume, area = grid.interpolate(_blurred(torch.stack([filled, surface])), skin.points)
    return torch.minimum(volume / area.clamp(min=1e-6) * grid.spacing, straight).clamp(min=fine.spacing / 4), straight
