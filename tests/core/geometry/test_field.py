import numpy as np
import pytest
import torch
import trimesh

from fairform.core.geometry import rays
from fairform.core.geometry.field import distance_field
from fairform.core.geometry.grid import Grid
from fairform.core.geometry.mesh import Mesh
from fairform.core.geometry.subject import take_in
from fairform.core.geometry.symmetry import mirror_planes
from fairform.core.geometry.thickness import depth
from fairform.core.protocol.body import Body
from fairform.core.shapes import examples


def subject_of(mesh, resolution=32):
    return take_in(Body(np.array(mesh.vertices), np.array(mesh.faces)), "+z", resolution, torch.device("cpu"))


def test_the_field_of_a_sphere_is_its_distance():
    subject = subject_of(trimesh.creation.icosphere(4))
    grid = subject.grid
    centres = (torch.cartesian_prod(*map(torch.arange, grid.shape)) + 0.5) * grid.spacing + grid.origin
    exact = ((centres.norm(dim=1) - 1) / grid.spacing).clamp(-2, 2)
    error = (distance_field(subject.solid.mesh, subject.skin, grid).flatten() - exact)[exact.abs() < 1.5]
    assert error.abs().mean() < 0.02


def test_buried_faces_are_no_part_of_the_skin():
    bars = trimesh.creation.box((1, 0.3, 0.3)) + trimesh.creation.box((0.2, 1, 0.2))
    exposed = (4 * 0.3 + 2 * 0.09 - 2 * 0.04) + (4 * 0.2 * 0.7 + 2 * 0.04)
    assert float(subject_of(bars, 48).skin.areas.sum()) == pytest.approx(exposed, rel=0.02)


@pytest.mark.parametrize("axis", range(3))
def test_a_plate_thinner_than_a_cell_fills_its_share(axis):
    plate = trimesh.creation.box(np.roll([1.3, 16.0, 16.0], axis))
    mesh = Mesh(torch.tensor(plate.vertices) + 0.17, torch.tensor(plate.faces))
    grid = Grid.around(mesh.bounds, 4.0, margin=1).refined(4)
    assert float(rays.fill(mesh, grid).sum()) == pytest.approx(plate.volume, rel=0.2)
    assert rays.volume(mesh) == pytest.approx(plate.volume, rel=1e-3)


def test_depth_is_a_quarter_of_a_rods_width():
    subject = subject_of(trimesh.creation.box((0.04, 0.04, 1)))
    everywhere = torch.ones_like(subject.skin.areas, dtype=torch.bool)
    assert float(depth(subject.solid.mesh, subject.skin, everywhere, subject.grid)[0].median()) == pytest.approx(
        0.01, rel=0.15
    )


@pytest.mark.parametrize(
    "turn",
    [
        np.eye(4),
        trimesh.transformations.rotation_matrix(0.5, (0, 0, 1)),
        trimesh.transformations.euler_matrix(0.3, 0.4, 0.2),
    ],
)
def test_a_turned_chair_keeps_its_own_axes_and_its_mirror_plane(turn):
    chair = examples.chair()
    subject = subject_of(chair.copy().apply_transform(turn))
    np.testing.assert_allclose(subject.solid.mesh.bounds.diff(dim=0)[0], chair.extents, rtol=1e-6)
    assert mirror_planes(subject) == (False, True, False)


def test_a_turned_shape_without_flat_faces_keeps_its_mirror_plane():
    ball = trimesh.creation.icosphere(3)
    x, y, z = ball.vertices.T
    blob = trimesh.Trimesh(np.c_[1.5 * x + 0.3 * z**2, 0.6 * y, z + 0.3 * x**2 + 0.2 * x], ball.faces)
    assert sum(mirror_planes(subject_of(blob.apply_transform(trimesh.transformations.euler_matrix(0, 0, 0.5))))) == 1


def test_a_sheet_is_as_thick_when_turned():
    sheet = trimesh.Trimesh([[0, 0, 0], [2, 0, 0], [2, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])
    turned = sheet.apply_transform(trimesh.transformations.euler_matrix(0.3, 0.5, 0.7))
    assert subject_of(turned).solid.sheet_thickness == pytest.approx(0.02, rel=0.01)
