"""Wheels, found by their outline where they meet the ground, whether or not they are parts of their own."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial import KDTree
from torch import Tensor

from .skin import Skin

CONTACT = 0.012  # of the length: how near the ground a tread comes
RADII = np.geomspace(0.018, 0.3, 80)  # of the length
OUT_OF_ROUND = 0.09  # of the radius: enough for eight sides, or for a knobbly tread
ARC = np.radians(np.linspace(-65, 65, 27))  # from the lowest point: a wheel arch may hide the rest
TREAD = 0.08  # the least share of the surface near the foot that slopes, as that of a leg or a block does not
BULGE = 0.4  # radii by which a tyre and its hub may be wider than the tread


def _radius(outline: np.ndarray, sloping: np.ndarray, length: float, spacing: float) -> float | None:
    """Of the wheel whose foot is at the origin of a side view (P, 2), if there is one."""
    radii = RADII * length
    distances = KDTree(outline).query(radii[:, None, None] * np.c_[np.sin(ARC), 1 - np.cos(ARC)])[0]
    steps = np.flatnonzero((distances < np.maximum(OUT_OF_ROUND * radii, spacing)[:, None]).mean(1) > 0.95)
    filled = radii[np.split(steps, np.flatnonzero(np.diff(steps) > 5) + 1)[0]]  # a far larger arc may span two wheels
    if not len(filled) or filled[-1] == radii[-1]:
        return None
    x, z = outline.T / filled[-1]
    near = (np.abs(x) < 0.85) & (z > 0.12) & (z < 0.4)
    if (near & sloping).sum() <= TREAD * near.sum():
        return None
    circles = (x * x + z * z)[near & sloping] / (2 * z[near & sloping])  # through the foot and each point of the tread
    both_ways = min((x[near & sloping] * side > 0).mean() for side in (1, -1)) > 0.1
    return float(filled[-1] * min(np.quantile(circles, 0.75), 1)) if both_ways else None


@dataclass(frozen=True)
class Wheels:
    """Cylinders about the wheels."""

    axes: Tensor  # (3, 3) columns: along, across and up
    sizes: Tensor  # (N, 5) the centre on those axes, the radius and half the width

    def hold(self, points: Tensor) -> Tensor:
        """(P,) which points are within one."""
        x, y, z = ((points @ self.axes)[:, None] - self.sizes[:, :3]).unbind(2)
        return ((x.hypot(z) < self.sizes[:, 3]) & (y.abs() < self.sizes[:, 4])).any(1)


def find_wheels(skin: Skin, along: Tensor, up: Tensor) -> Wheels:
    """Those that are lowest, and roll along this level direction. One is a belly."""
    axes = torch.stack([along, torch.linalg.cross(up, along), up]).T
    (x, y, z), (ahead, _, upward) = ((values @ axes).cpu().numpy().T for values in (skin.points, skin.normals))
    sloping, length, spacing = (np.abs(ahead) > 0.25) & (upward < -0.25), np.ptp(x), float(skin.areas.mean()) ** 0.5
    low = np.flatnonzero(z < z.min() + CONTACT * length)
    cells = tuple(((values[low] - values.min()) / (2 * spacing)).astype(int) for values in (x, y))
    marks = np.zeros([cell.max() + 1 for cell in cells], dtype=bool)
    marks[cells] = True
    labels = np.zeros(marks.shape, dtype=np.int32)
    ndimage.label(marks, np.ones((3, 3)), output=labels)
    found = []
    for patch in (low[labels[cells] == label] for label in range(1, labels.max() + 1)):
        foot, half_width = (x[patch].mean(), y[patch].mean(), z[patch].min()), np.ptp(y[patch]) / 2
        beside = np.abs(y - foot[1]) < half_width + spacing
        if radius := _radius(np.c_[x - foot[0], z - foot[2]][beside], sloping[beside], length, spacing):
            found.append((*foot[:2], foot[2] + radius, (1 + 1.5 * OUT_OF_ROUND) * radius, half_width + BULGE * radius))
    return Wheels(axes, axes.new_tensor(found if len(found) > 1 else []).view(-1, 5))
