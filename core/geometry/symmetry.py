"""The object's mirror planes, and the axes about which it is round."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .field import distance_field
from .subject import Subject

MIRRORED_SHARE = 0.95  # of the skin must land on the skin: a lever or a badge does not spoil a symmetry
ROUND = 0.14  # the sine by which a normal may miss the axis: enough for 24 sides


def mirror_planes(subject: Subject) -> tuple[bool, bool, bool]:
    """For each of its own axes, whether the object is symmetric about the middle of its box."""
    grid, points = subject.grid, subject.skin.points
    field = distance_field(subject.solid.mesh, subject.skin, grid)[None]

    def mirrored(axis: int) -> bool:
        misfit = grid.interpolate(field - field.flip(axis + 1), points)
        return float((misfit.abs() < 0.25).double().mean()) > MIRRORED_SHARE

    return mirrored(0), mirrored(1), mirrored(2)


def round_axes(subject: Subject) -> list[tuple[Tensor, Tensor]]:
    """Each axis about which the object could have been turned on a lathe, and the way (S, 3) around it."""
    skin, found = subject.skin, []
    for axis in torch.eye(3).to(skin.points):
        around = F.normalize(torch.linalg.cross(axis[None], skin.points), eps=1e-300)
        if ((around * skin.normals).sum(1).abs() < ROUND).double().mean() > MIRRORED_SHARE:
            found.append((axis, around))
    return found
