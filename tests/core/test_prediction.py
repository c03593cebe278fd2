"""The Predict job: with the exact flow around a ball in the model's place, and with the shipped model."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh
from trimesh.creation import box, icosphere

from fairform.core import prediction
from fairform.core.aero.cloud import Cloud
from fairform.core.protocol.body import Body, named_parts
from fairform.core.protocol.errors import RefusalError
from fairform.core.protocol.settings import PredictSettings
from fairform.core.shapes.catalogue import generate

BALL = icosphere(3, 2.0)
PASCALS = 1.225 * 30**2 / 2


def body_of(**meshes):
    mesh = trimesh.util.concatenate(list(meshes.values()))
    parts, names = named_parts(list(meshes), [len(each.faces) for each in meshes.values()])
    return Body(np.array(mesh.vertices), np.array(mesh.faces), parts=parts, part_names=names)


def run(body, stop=lambda: False, **settings):
    return list(prediction.predict(body, PredictSettings(**{"wind": "+x"} | settings), stop))[-1]


@dataclass
class Textbook:
    """Newton's impact pressure on any body, and the potential flow around a ball that fills its box."""

    compressible: bool = False
    cloud: Cloud | None = None
    radius: float = 0.5

    @property
    def knows_mach(self):
        return self.compressible

    def air(self, points):
        distance = points.norm(dim=1, keepdim=True)
        wind = torch.tensor([1.0, 0, 0])
        return wind + (self.radius / distance) ** 3 * (wind - 3 * points[:, :1] * points / distance**2) / 2, None, None

    def solve(self, cloud):
        self.cloud, cp = cloud, cloud.normals[:, 0].clamp(max=0) ** 2
        ratio = 1 + cp / 10 if self.compressible else None
        margins = SimpleNamespace(cp=0.01 + cp / 10, drag=0.1)
        fields = {"cp": cp, "shear": 0 * cloud.normals, "density": ratio, "temperature": ratio}
        return SimpleNamespace(**fields, air=self.air, uncertainty=lambda seed: margins, doubts=())


@pytest.fixture
def textbook(monkeypatch):
    model = Textbook()
    monkeypatch.setattr(prediction, "load_model", lambda name, device: model)
    return model


def test_a_ball_has_newtons_drag_and_pressure_wherever_it_stands_and_faces(textbook):
    vertices = np.array(BALL.vertices) + np.array([100, 5, -7])
    result = run(Body(vertices, np.array(BALL.faces[:, ::-1])), wind="-y", ground=False)
    report = result.report
    assert report.cd == pytest.approx(0.5, rel=0.01) and report.frontal_area == pytest.approx(4 * np.pi, rel=0.01)
    assert report.drag == pytest.approx(report.cd * report.frontal_area * PASCALS)
    assert report.estimate and "estimate" in report.assumptions[0] and report.cells is None and not report.doubts
    assert np.array_equal(result.positions[: len(vertices)], vertices)
    assert result.fields["cp"][: len(vertices)] == pytest.approx((BALL.vertices[:, 1] / 2).clip(0) ** 2, abs=0.05)
    assert result.fields["pressure"] == pytest.approx(result.fields["cp"] * PASCALS)


def test_each_side_of_a_thin_plate_shows_its_own_pressure(textbook):
    plate = box((0.004, 1, 1)).subdivide().subdivide().subdivide()
    result = run(body_of(plate=plate), ground=False, keep_topology=True)
    middle = np.abs(plate.vertices[:, 1:]).max(1) < 0.45
    assert result.fields["cp"][middle] == pytest.approx(1.0 * (plate.vertices[middle, 0] < 0), abs=0.01)


def test_parts_add_up_and_hidden_ones_carry_nothing(textbook):
    left, right = (box((1, 0.5, 0.5)).apply_translation((0, y, 0.25)) for y in (1.25, -1.25))
    aerial = box((0.01, 0.01, 0.5)).apply_translation((0, 0, 0.75))
    report = run(body_of(hull=box((4, 2, 1)), left=left, right=right, engine=box(), aerial=aerial), ground=False).report
    hull, left, right, _, _ = report.parts
    for name in ("cd", "frontal_area", "drag", "lift", "side_force", "pitching_moment"):
        assert sum(getattr(part, name) for part in report.parts) == pytest.approx(getattr(report, name), abs=1e-6)
    assert (hull.frontal_area, left.frontal_area) == pytest.approx((2, 0.25), rel=0.02)
    assert (hull.drag, left.drag, right.drag) == pytest.approx(np.array([2, 0.25, 0.25]) * PASCALS, rel=0.03)
    assert left.pitching_moment == pytest.approx(0, abs=0.02 * left.drag)  # its middle is at the height of the box's
    assert len(report.doubts) == 1 and report.doubts[0].startswith("'aerial' is too small")

    engine = run(body_of(hull=box((4, 2, 1)), engine=box([0.9] * 3))).report.parts[1]
    assert (engine.drag, engine.lift, engine.frontal_area) == (0, 0, 0)


def test_many_small_parts_share_one_sentence(textbook):
    bolts = {f"bolt {n}": box([0.06] * 3).apply_translation((n / 5 - 1, 0, 0.5)) for n in range(12)}
    (doubt,) = run(body_of(hull=box((4, 2, 1)), **bolts)).report.doubts
    assert doubt.count("bolt") == 3 and "9 more parts" in doubt


def test_a_parts_name_is_kept_whole_in_its_row_and_tamed_in_a_sentence(textbook):
    name = "\x1b[2J" + "x" * 500
    report = run(body_of(hull=box((4, 2, 1)), **{name: box([0.06] * 3).apply_translation((0, 0, 0.5))})).report
    assert report.parts[1].name == name and report.doubts[0].isprintable() and len(report.doubts[0]) < 200


def test_a_far_stray_vertex_changes_no_colour(textbook):
    ball = icosphere(6)
    body = Body(np.r_[ball.vertices, [(-1e20, 0, 0)]], np.array(ball.faces))
    cp = run(body, ground=False).fields["cp"]
    assert np.isfinite(cp).all() and np.abs(cp[:-1] - ball.vertices[:, 0].clip(max=0) ** 2).max() < 0.05


def test_a_damaged_model_is_refused_by_predict_but_does_not_stop_the_worker_from_starting(monkeypatch, tmp_path):
    monkeypatch.setattr("fairform.core.aero.model.SHIPPED_MODEL", tmp_path / "flow.safetensors")
    prediction.warm_up()
    with pytest.raises(RefusalError, match="missing or damaged"):
        run(body_of(cube=box()))


def test_streamlines_keep_their_stream_function_and_their_speed(textbook):
    air = run(body_of(ball=BALL.copy().apply_translation((0, 9, 0))), ground=False, streamlines=True).air
    points, lengths = air["streamline_points"] - (0, 9, 0), air["streamline_lengths"]
    assert lengths.sum() == len(points) == len(air["streamline_speeds"]) and len(lengths) > 50
    assert air["streamline_speeds"].max() == pytest.approx(1.5 * 30, rel=0.05)
    for line in np.split(points, lengths.cumsum()[:-1]):
        upstream_radius = np.linalg.norm(line[:, 1:], axis=1) * (1 - 8 / np.linalg.norm(line, axis=1) ** 3) ** 0.5
        assert line[0, 0] < -4 and line[-1, 0] > 6
        assert upstream_radius[0] < 0.6 or np.ptp(upstream_radius) < 0.06


def test_streamlines_enter_neither_the_body_nor_the_ground_even_if_the_velocity_does(textbook):
    textbook.radius = 0.3
    points = run(body_of(ball=BALL), streamlines=True).air["streamline_points"]
    assert np.linalg.norm(points, axis=1).min() > 1.98 and points[:, 2].min() > -2


def test_uncertainty_is_painted_and_bounds_the_drag_unless_the_job_is_stopped(textbook):
    result = run(body_of(ball=BALL), uncertainty=True)
    assert result.fields["cp_uncertainty"] == pytest.approx(0.01 + result.fields["cp"] / 10, abs=1e-5)
    assert result.report.cd_range == pytest.approx((0.9 * result.report.cd, 1.1 * result.report.cd))
    stopped = run(body_of(ball=BALL), lambda: True, uncertainty=True, streamlines=True)
    assert stopped.report.cd_range is None and not stopped.air


def test_fast_air_is_a_doubt_unless_the_model_lets_it_compress(textbook):
    result = run(body_of(ball=BALL), speed=250)
    assert textbook.cloud.mach == 0 and "compresses" in result.report.doubts[0] and "density" not in result.fields
    textbook.compressible = True
    result = run(body_of(ball=BALL), speed=250, temperature=216.65, density=0.364)
    assert textbook.cloud.mach == pytest.approx(250 / 295.07, rel=1e-3) and not result.report.doubts
    assert result.fields["density"].max() == pytest.approx(1.1 * 0.364, rel=0.01)
    assert result.fields["temperature"].min() == pytest.approx(216.65, rel=1e-4)


def test_a_needle_is_not_subdivided_without_end_and_specks_are_refused(textbook):
    assert len(run(body_of(needle=box((0.001, 0.001, 1)))).faces) < 100_000
    with pytest.raises(RefusalError, match="specks"):
        run(body_of(one=box(), other=box().apply_translation((2000, 500, 900))))


def test_the_shipped_model_subdivides_a_cube_and_stagnates_on_its_front():
    prediction.warm_up()
    result = run(body_of(cube=box()), ground=False)
    mesh = trimesh.Trimesh(result.positions, result.faces, process=False)
    assert mesh.is_watertight and len(result.faces) > 500
    assert result.fields["cp"][np.linalg.norm(result.positions - (-0.5, 0, 0), axis=1).argmin()] > 0.8
    push = -(result.fields["pressure"][mesh.faces].mean(1) * mesh.area_faces) @ mesh.face_normals
    assert push[0] == pytest.approx(result.report.drag, rel=0.1)
    assert result.report.cd == pytest.approx(1.05, abs=0.25)  # Hoerner


def test_a_cars_drag_owes_nothing_to_its_faces_its_place_its_size_or_its_engine():
    mesh = generate(10**6, "car")
    car, cd = body_of(car=mesh), run(body_of(car=mesh)).report.cd
    engine = box([0.3] * 3).apply_translation(mesh.bounds.mean(0))
    variants = [
        run(body_of(car=mesh.subdivide())),
        run(replace(car, vertices=car.vertices + 77.7)),
        run(replace(car, vertices=car.vertices / 2), speed=60),
        run(body_of(car=mesh, engine=engine)),
    ]
    assert [result.report.cd for result in variants] == pytest.approx([cd] * 4, rel=0.02)


def test_a_narrow_face_shows_its_own_pressure_and_not_that_of_the_faces_beside_it(textbook):
    frame = {f"leg {y}": box((0.05, 0.05, 1)).apply_translation((0, y, 0)) for y in (-0.4, 0.4)}
    result = run(body_of(**frame, top=box((1, 1, 0.05)).apply_translation((0, 0, 0.5))), ground=False)
    x, y, z = result.positions.T
    within = (np.abs(np.abs(y) - 0.4) < 0.024) & (np.abs(z) < 0.4) & (np.abs(x) == 0.025)
    assert within.sum() > 20
    assert result.fields["cp"][within] == pytest.approx(1.0 * (x[within] < 0), abs=0.12)


def test_the_sensitivity_says_to_round_a_bricks_front_and_foretells_the_drag_of_a_wider_one():
    brick = box((4, 1.8, 1.4))
    result = run(body_of(brick=brick), ground=False, sensitivity=True)
    mesh, slopes = trimesh.Trimesh(result.positions, result.faces, process=False), result.fields["drag_sensitivity"]
    front, inset = mesh.vertices[:, 0] == -2, (np.array([0.9, 0.7]) - np.abs(mesh.vertices[:, 1:])).min(1)
    assert slopes[front & (inset < 0.03)].mean() > 0 > slopes[front & (inset > 0.2)].mean()
    moves = mesh.triangles_center[:, 1] * mesh.face_normals[:, 1]
    foretold = (slopes[mesh.faces].mean(1) * moves * mesh.area_faces).sum()
    wide, slim = (run(body_of(b=box((4, 1.8 * k, 1.4))), ground=False).report.drag for k in (1.1, 0.9))
    assert foretold == pytest.approx((wide - slim) / 0.2, rel=0.4)


@pytest.mark.parametrize(("sides", "least", "most"), [((2, 0.008, 0.008), 1.0, 8.0), ((0.008, 0.008, 2), 1.0, 3.0)])
def test_a_rod_far_slimmer_than_any_in_training_gets_a_possible_flow(sides, least, most):
    """Along the wind, a plate's friction gives it a Cd of 3 and its ends one of 1. Across it, Cd is about 2."""
    result = run(body_of(rod=box(sides)), ground=False)
    assert least < result.report.cd < most
    assert -4 < result.fields["cp"].min() < result.fields["cp"].max() < 1.3
    assert result.report.doubts
