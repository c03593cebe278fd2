"""The object's mirror planes."""

from .field import distance_field
from .subject import Subject

MIRRORED_SHARE = 0.95  # of the skin must land on the skin: a lever or a badge does not spoil a symmetry


def mirror_planes(subject: Subject) -> tuple[bool, bool, bool]:
    """For each of its own axes, whether the object is symmetric about the middle of its box."""
    grid, points = subject.grid, subject.skin.points
    field = distance_field(subject.solid.mesh, subject.skin, grid)[None]

    def mirrored(axis: int) -> bool:
        misfit = grid.interpolate(field - field.flip(axis + 1), points)
        return float((misfit.abs() < 0.25).double().mean()) > MIRRORED_SHARE

    return mirrored(0), mirrored(1), mirrored(2)
