"""From any triangle soup to the solid that a person would see in it."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from scipy import ndimage
from skimage.measure import marching_cubes
from torch import Tensor

from ..protocol.body import Body
from ..protocol.errors import RefusalError
from . import rays
from .grid import Grid
from .mesh import Mesh
from .parts import SPECKS, Parts, find_parts
from .sampling import scatter
from .topology import area_vectors, boundary, sum_by

SHEET_THICKNESS = 0.01  # of the object's length: about one working cell, so that a sheet can be encoded and analysed
LONGEST_MITRE = 2.0  # half thicknesses


class Kind(IntEnum):
    MODELLED = 0
    LID = 1  # closes a hole, or bounds the space that loose panels enclose
    SHEET = 2


@dataclass(frozen=True)
class Solid:
    mesh: Mesh  # closed and facing outwards; parts may overlap
    kinds: Tensor  # (F,) a `Kind` for each face
    offsets: Tensor  # (V, 3) from a sheet as modelled to its thickened faces, and zero elsewhere
    sheet_thickness: float  # m

    @property
    def modelled(self) -> Tensor:
        """(V, 3) the vertices with sheets as thin as they were modelled."""
        return self.mesh.vertices - self.offsets


def _mesh(vertices: np.ndarray, faces: np.ndarray, device: torch.device | str) -> Mesh:
    used, faces = np.unique(faces, return_inverse=True)
    return Mesh(torch.tensor(vertices[used], device=device), torch.tensor(faces.reshape(-1, 3), device=device))


def _winding(mesh: Mesh, points: Tensor) -> Tensor:
    """Exact winding numbers at a few points, as the solid angle of the faces."""
    a, b, c = (mesh.triangles[None] - points[:, None, None]).unbind(2)
    la, lb, lc = a.norm(dim=2), b.norm(dim=2), c.norm(dim=2)
    below = la * lb * lc + (a * b).sum(2) * lc + (b * c).sum(2) * la + (c * a).sum(2) * lb
    return torch.atan2((a * torch.linalg.cross(b, c)).sum(2), below).sum(1) / (2 * math.pi)


def _with_cavities(parts: Parts, device: torch.device | str) -> np.ndarray:
    """The parts' faces, with those turned inwards again that line a hollow: inside a part that faces the other way."""
    faces, count = parts.faces.copy(), len(parts.was_inverted)
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    np.minimum.at(low, parts.label, parts.vertices[faces].min(1))
    np.maximum.at(high, parts.label, parts.vertices[faces].max(1))
    watertight = np.setdiff1d(parts.label, parts.label[parts.lid])
    if len(np.unique(parts.was_inverted[watertight])) < 2:
        return faces
    for inner in watertight[np.argsort((low - high)[watertight].sum(1))]:  # from the outside in
        around = watertight[((low[watertight] < low[inner]) & (high[watertight] > high[inner])).all(1)]
        outers = around[parts.was_inverted[around] != parts.was_inverted[inner]]
        if not len(outers):
            continue
        lining = parts.label == inner
        probes = _mesh(parts.vertices, faces[lining], device).vertices
        probes = probes[:: len(probes) // 16 + 1]
        shells = (_mesh(parts.vertices, parts.faces[parts.label == outer], device) for outer in outers)
        if any((_winding(shell, probes) > 0.9).all() for shell in shells):
            material = _mesh(parts.vertices, faces[np.isin(parts.label, around)], device)
            if (_winding(material, probes) > 0.5).any():  # or else it lies loose in a hollow
                faces[lining] = parts.faces[lining, ::-1]
    return faces


def _enclosed(sheets: Mesh, length: float) -> tuple[np.ndarray, np.ndarray]:
    """The surface of the space that separate panels enclose between them, by their generalized winding number."""
    grid = Grid.around(sheets.bounds, length / 40, margin=2)
    area = float(sheets.area_vectors.norm(dim=1).sum())
    face, points = scatter(sheets, 4000)
    sources = grid.to_cells(points).float()
    dipoles = torch.nn.functional.normalize(sheets.area_vectors[face]).float() * area / len(face) / grid.spacing**2
    centres = torch.cartesian_prod(*(torch.arange(n, device=sources.device) + 0.5 for n in grid.shape))
    numbers = []
    for chunk in centres.split(4096):
        falloff = (torch.cdist(chunk, sources).square() + 0.25) ** -1.5  # softened within half a cell
        numbers.append((((sources * dipoles).sum(1) - chunk @ dipoles.T) * falloff).sum(1).abs() / (4 * math.pi))
    winding = torch.cat(numbers).view(grid.shape).cpu().numpy()
    regions = np.zeros(grid.shape, dtype=np.int32)
    ndimage.label(winding > 0.5, output=regions)
    cores = np.unique(regions[ndimage.binary_erosion(winding > 0.85)])  # the inside of a mere bend never gets so high
    if not len(cores):
        return np.zeros((0, 3)), np.zeros((0, 3), dtype=np.int64)
    winding = np.pad(np.where(np.isin(regions, [0, *cores]), winding, 0), 1)
    vertices, faces, _, _ = marching_cubes(winding, 0.5, gradient_direction="ascent")
    return grid.origin.cpu().numpy() + (vertices - 0.5) * grid.spacing, faces.astype(np.int64)


def _standing_free(parts: Parts, closed: Mesh, thickness: float) -> np.ndarray:
    """Which sheet faces belong to a sheet that stands clear of the closed parts, unlike a decal or an inner wall."""
    sheets = _mesh(parts.vertices, parts.sheets, closed.vertices.device)
    grid = Grid.around(closed.bounds, thickness / 2, margin=1)
    occupied = rays.inside(closed, grid)
    face, points = scatter(sheets, 20_000)
    step = torch.nn.functional.normalize(sheets.area_vectors[face]) * thickness
    near = torch.stack([grid.lookup(occupied, points + k * step) for k in (-1, -0.5, 0, 0.5, 1)]).any(0)
    votes = np.bincount(parts.sheet_label[face.cpu()], np.where(near.cpu(), -1, 3), len(parts.was_inverted))
    return votes[parts.sheet_label] > 0


def _thickened(
    vertices: np.ndarray, faces: np.ndarray, label: np.ndarray, thickness: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, offsets and faces of closed slabs around sheets."""
    used, faces = np.unique(label[:, None] << 32 | faces, return_inverse=True)
    vertices, faces, count = vertices[used & 0xFFFFFFFF], faces.reshape(-1, 3), len(used)
    # The offset that best lifts every adjacent face by half the thickness, so that creases are mitred.
    vectors = area_vectors(vertices, faces)
    normals = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9 * thickness**2)).repeat(3, axis=0)
    moments = sum_by(faces.ravel(), (normals[:, :, None] * normals[:, None]).reshape(-1, 9), count).reshape(-1, 3, 3)
    lift = np.linalg.pinv(moments, 0.05, hermitian=True) @ sum_by(faces.ravel(), normals, count)[..., None]
    lift /= (np.linalg.norm(lift, axis=1, keepdims=True) / LONGEST_MITRE).clip(1)  # at a spike or a face without area
    offsets = np.r_[lift[..., 0], -lift[..., 0]] * thickness / 2
    tail, head, _ = boundary(faces, label)
    rim = np.r_[np.c_[head, tail, tail + count], np.c_[head, tail + count, head + count]]
    return np.r_[vertices, vertices] + offsets, offsets, np.r_[faces, faces[:, ::-1] + count, rim]


def solidify(body: Body, device: torch.device | str = "cpu", sheet_thickness: float | None = None) -> Solid:
    """Weld, orient and close the body's parts, and give a thickness to its sheets."""
    used, faces = np.unique(body.faces[body.surface], return_inverse=True)
    length = float(np.ptp(body.vertices[used], axis=0).max())
    thickness = sheet_thickness or SHEET_THICKNESS * length
    parts = find_parts(body.vertices[used].astype(np.float64), faces.reshape(-1, 3), length, thickness)

    vertices, faces, kinds = parts.vertices, _with_cavities(parts, device), np.where(parts.lid, Kind.LID, Kind.MODELLED)
    if len(np.unique(parts.sheet_label)) > 1:
        filler, lids = _enclosed(_mesh(vertices, parts.sheets, device), length)
        faces, kinds = np.r_[faces, lids + len(vertices)], np.r_[kinds, np.full(len(lids), Kind.LID)]
        vertices = np.r_[vertices, filler]
    free = np.ones(len(parts.sheets), dtype=bool)
    if len(faces) and len(free):
        free = _standing_free(parts, _mesh(vertices, faces, device), thickness)
    offsets = np.zeros_like(vertices)
    if free.any():
        slab, lift, sides = _thickened(vertices, parts.sheets[free], parts.sheet_label[free], thickness)
        faces, kinds = np.r_[faces, sides + len(vertices)], np.r_[kinds, np.full(len(sides), Kind.SHEET)]
        vertices, offsets = np.r_[vertices, slab], np.r_[offsets, lift]
    if not len(faces):
        raise RefusalError(SPECKS)
    offsets = torch.tensor(offsets[np.unique(faces)], device=device)
    return Solid(_mesh(vertices, faces, device), torch.tensor(kinds, device=device), offsets, thickness)
