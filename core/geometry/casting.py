"""The skin as three lattices of rays find it, which owes nothing to the tessellation or to buried faces."""

import math
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from ..cores import side_by_side
from . import rays
from .grid import Grid
from .mesh import Mesh
from .skin import Skin

# Each lattice is turned about its rays, by a slope that no fraction is near, so that no modelled edge lines up with it.
# Its rows still run nearly along X, as the slivers of a vehicle do, since each row that a face crosses takes time.
_TILT = math.atan(1 / (3 + (5**0.5 - 1) / 2))
_TURNS = (_TILT, _TILT, _TILT + math.pi / 2)
FACING = -0.8  # the cosine between the normals of two walls that make a gap, and no mere corner


@dataclass(frozen=True)
class Cast:
    skin: Skin
    faces: Tensor  # (S,) the face under each point
    gaps: Tensor  # (S,) the distance to a wall that faces each point, or infinity


def _cast(mesh: Mesh, axis: int, spacing: float, reach: int, probe: float) -> tuple[Tensor, ...]:
    cos, sin = math.cos(_TURNS[axis]), math.sin(_TURNS[axis])
    frame = mesh.vertices.new_tensor([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]).roll(axis + 1, 1)  # ends in the axis
    grid = Grid(mesh.vertices.new_full((3,), -reach * spacing), spacing, (2 * reach, 2 * reach, 2 * reach))
    found, beyond = rays.walk(rays.crossings(Mesh(mesh.vertices @ frame.T, mesh.faces), grid))
    found = found[((beyond > 0) != (beyond > found.sign)).nonzero()[:, 0]]

    # Coincident faces leave a film of air between touching parts, or a film of solid where a lid cancels itself.
    film = (found.column.diff() == 0) & (found.height.diff() * spacing < probe)
    run = torch.cat([film.new_ones(1), ~film]).cumsum(0)[: len(found.column)] - 1
    net = torch.zeros_like(run).index_add_(0, run, found.sign).index_select(0, run)
    found = found[((net == found.sign) & (run.diff(prepend=run[:1] - 1) > 0)).nonzero()[:, 0]]

    normals = F.normalize(Mesh(mesh.vertices, mesh.faces.index_select(0, found.face)).area_vectors, eps=1e-300)
    slant = normals[:, axis].abs()
    facing = (found.column.diff() == 0) & (found.sign[:-1] < 0) & ((normals[1:] * normals[:-1]).sum(1) < FACING)
    widths = (found.height.diff() * spacing * slant[1:]).where(facing, torch.inf)
    ahead, behind = (F.pad(widths, ends, value=torch.inf)[: len(slant)] for ends in ((0, 1), (1, 0)))
    cells = torch.stack([found.column // (2 * reach) + 0.5, found.column % (2 * reach) + 0.5, found.height], 1)
    # A face meets rays in proportion to its slant, and the squares of its three slants add up to one.
    return (cells - reach) * spacing @ frame, normals, slant * spacing**2, found.face, torch.minimum(ahead, behind)


def cast_skin(mesh: Mesh, spacing: float, probe: float) -> Cast:
    """Where rays along the axes, `spacing` apart, enter and leave the solid. Faces nearer than `probe` coincide."""
    reach = int(float(mesh.bounds.abs().amax(0).norm()) / spacing) + 2
    casts = side_by_side(partial(_cast, mesh, axis, spacing, reach, probe) for axis in range(3))
    points, normals, areas, faces, gaps = map(torch.cat, zip(*casts, strict=True))
    return Cast(Skin(points, normals, areas), faces, gaps)
