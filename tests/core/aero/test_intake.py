"""The cloud of a user's mesh is like those that the model has learnt from."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from trimesh.creation import box, icosphere

from fairform.core.aero.intake import take_in
from fairform.core.corpus.shards import read_corpus
from fairform.core.files.reading import read_model
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings

BRICK = box((4, 2, 1))
OPEN = BRICK.faces[BRICK.face_normals[:, 0] > -0.5]


def intake_of(*meshes, **settings):
    mesh = trimesh.util.concatenate(meshes)
    return take_in(Body(np.array(mesh.vertices), np.array(mesh.faces)), FlowSettings(**{"wind": "+x"} | settings))


def wetted(intake):
    return intake.cloud.area * intake.scene.length**2


def test_a_symmetric_body_is_halved_and_its_sole_is_dry():
    intake = intake_of(BRICK)
    cloud = intake.cloud
    assert cloud.half and len(cloud.points) == 4096 and cloud.points[:, 1].min() >= 0
    assert cloud.ground == pytest.approx(-0.125, abs=0.004) and cloud.points[:, 2].min() > cloud.ground
    assert wetted(intake) == pytest.approx(8 + 12, rel=0.015)
    assert float((cloud.normals[:, 2] > 0.5).float().mean()) == pytest.approx(8 / 20, abs=0.01)


def test_a_yawed_body_far_from_the_ground_is_whole_and_free():
    intake = intake_of(BRICK, yaw=20, clearance=100)
    assert not intake.cloud.half and len(intake.cloud.points) == 6144 and intake.cloud.ground is None
    assert wetted(intake) == pytest.approx(28, rel=0.005)


@pytest.mark.parametrize("faces", [BRICK.faces[:, ::-1], np.r_[BRICK.faces, BRICK.faces[:, ::-1]], OPEN])
def test_inside_out_double_sided_and_open_meshes_face_the_air(faces):
    intake = intake_of(trimesh.Trimesh(BRICK.vertices, faces, process=False), ground=False)
    assert wetted(intake) == pytest.approx(28, rel=0.005)
    assert (intake.cloud.points * intake.cloud.normals).sum(1).min() > 0.1


def test_a_sheet_on_the_ground_and_a_needle_have_their_samples():
    sheet = trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2), (0, 2, 3)])
    assert wetted(intake_of(sheet)) == pytest.approx(1.04, rel=0.01)
    assert wetted(intake_of(box((1, 0.002, 0.002)), ground=False)) == pytest.approx(0.008, rel=0.01)


@pytest.mark.parametrize(("gap", "area"), [(0.01, 2 * 8 + 24), (0.3, 4 * 8 + 24)])
def test_air_enters_no_gap_narrower_than_a_cell(gap, area):
    above = BRICK.copy().apply_translation((0, 0, 1 + gap))
    assert wetted(intake_of(BRICK, above, ground=False)) == pytest.approx(area, rel=0.01)


def test_a_cabin_and_what_is_in_it_change_nothing():
    lining = box((3.98, 1.98, 0.98))
    lining.invert()
    plain, furnished = intake_of(BRICK), intake_of(BRICK, lining, icosphere(2, 0.3))
    assert furnished.scene.sealed and not plain.scene.sealed
    assert wetted(furnished) == pytest.approx(wetted(plain), rel=0.005)


def test_a_thin_pocket_deep_in_the_solid_is_dry():
    pocket = box((1, 1, 0.06))
    pocket.invert()
    assert wetted(intake_of(BRICK, pocket)) == pytest.approx(wetted(intake_of(BRICK)), rel=0.005)


def test_a_pressure_that_grows_with_depth_lifts_by_the_volume_and_a_constant_one_pushes_nowhere():
    ball = icosphere(3).apply_scale((2, 1, 0.7))
    intake = intake_of(ball, ground=False, yaw=25)
    depth = -intake.cloud.points[:, 2].double().numpy()
    still = np.zeros((len(depth), 3))
    buoyancy = intake.loads(depth, still).force * intake.scene.length**3
    assert buoyancy == pytest.approx((0, 0, ball.volume), abs=0.005 * ball.volume)
    assert np.abs(intake.loads(0 * depth + 1, still).force).max() < 0.003 * intake.scene.frontal_area


def test_a_real_car_has_the_wetted_surface_that_openfoam_found(data_folder):
    references = read_corpus(Path(__file__).parents[3] / "benchmarks" / "references")
    case = next(case for case in references if case.facts.name == "quaternius_NormalCar1")
    model = read_model(next((data_folder / "objects" / "car").glob("quaternius_NormalCar1.*")))
    cloud = take_in(Body(model.vertices, model.faces), FlowSettings(up="+y")).cloud
    assert cloud.area == pytest.approx(case.facts.wetted_area, rel=0.03)
    assert cloud.ground == pytest.approx(case.facts.ground, abs=3e-4)
    ours = cloud.points.numpy()
    for one, other in ((ours, case.points), (case.points, ours)):
        assert (KDTree(one).query(other)[0] < 0.025).mean() > 0.99
