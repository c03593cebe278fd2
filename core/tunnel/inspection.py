"""Whether OpenFOAM's mesh is that of the user's object."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..geometry import rays
from ..geometry.grid import affordable
from ..geometry.mesh import Mesh
from .cells import Cells
from .layout import Layout
from .outline import Window
from .scene import Scene

AREA_TOLERANCE = 0.03
LEAK = 0.02  # of the body's volume


@dataclass(frozen=True)
class Inspection:
    area_error: float  # of the mesh's frontal area, as a share of the object's
    leak: float  # the share of the body that is filled with air
    inverted: int  # cells without a positive volume
    astray: Tensor  # (N, 3) points of the skin where the two outlines differ

    @property
    def only_coarse(self) -> bool:
        return not self.inverted and self.leak <= LEAK and len(self.astray) > 0

    @property
    def fault(self) -> str | None:
        if self.inverted:
            return f"{self.inverted} of its cells are inside out: try the other quality"
        if self.leak > LEAK:
            return f"air leaks into {self.leak:.0%} of the object: close its holes"
        if abs(self.area_error) > AREA_TOLERANCE:
            return (
                f"parts or gaps are too thin for its cells, and the frontal area is off by {self.area_error:+.1%}: "
                "thicken or remove the thinnest parts"
            )
        return None


def _leak(mesh: Mesh, cells: Cells, layout: Layout) -> float:
    grid = affordable(mesh.bounds, layout.cell, margin=2)
    solid = rays.inside(mesh, grid)
    core = torch.nn.functional.max_pool3d((~solid)[None].float(), 3, 1, 1)[0] == 0  # snapping blurs the outer layer
    flooded = grid.lookup(core, torch.tensor(cells.centres)).numpy()
    return float(cells.volumes[flooded].sum()) * (1 + layout.half) / (max(int(solid.sum()), 1) * grid.spacing**3)


def inspect(scene: Scene, layout: Layout, cells: Cells) -> Inspection:
    mesh, corners = scene.solid.mesh, torch.tensor(cells.wall_triangles).view(-1, 3)
    window = Window(mesh.bounds)
    wanted = window.silhouette(mesh) & (window.heights > layout.low[2])
    found = window.silhouette(Mesh(corners, torch.arange(len(corners)).view(-1, 3)))
    if layout.half:
        found = found | found.flip(0)
    differs = torch.nn.functional.max_pool2d((wanted != found)[None].float(), 3, 1, 1)[0] > 0
    astray = scene.skin.points[window.lookup(differs, scene.skin.points)]
    error = float(found.sum() / wanted.sum().clamp(min=1)) - 1
    return Inspection(error, _leak(mesh, cells, layout), int(np.sum(~(cells.volumes > 0))), astray)
