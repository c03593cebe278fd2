from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree
from trimesh import Trimesh

from fairform.core.corpus.mirroring import symmetrised
from fairform.core.corpus.plan import draws, own_draws
from fairform.core.corpus.sources import sources, varied
from fairform.core.corpus.wheels import find_wheels
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings
from fairform.core.shapes.catalogue import generate
from fairform.core.shapes.parts import assemble, box

MODELS = Path(__file__).parents[4] / "shared" / "data" / "training"
needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason="the artists' models are not at ../shared/data/training")


@pytest.fixture(scope="module")
def families():
    return [draws(0, index, None) for index in range(200)]


@pytest.fixture(scope="module")
def cases(families):
    return [case for family in families for case in family]


def size(body):
    return np.ptp(body.vertices, axis=0)


def mesh(body):
    return Trimesh(body.vertices, body.faces, process=False)


def symmetric(body):
    centres = body.vertices[body.faces].mean(axis=1)
    return KDTree(centres).query(centres * (1, -1, 1))[0].max() < 1e-9 * size(body).max()


def test_the_seed_and_the_index_decide_the_cases(families):
    index = next(index for index, family in enumerate(families) if len(family) > 1)
    for one, other in zip(families[index], draws(0, index, None), strict=True):
        assert (one.name, one.settings) == (other.name, other.settings)
        assert np.array_equal(one.body.vertices, other.body.vertices)
    assert not np.array_equal(draws(1, index, None)[0].body.vertices, families[index][0].body.vertices)


def test_names_are_unique_and_warps_share_their_body_s_base_and_air(families, cases):
    assert len({case.name for case in cases}) == len(cases)
    for family in families:
        assert [case.warp for case in family] == list(range(len(family)))
        assert len({(case.base, case.settings) for case in family}) == 1


@pytest.mark.parametrize("count", [80, None])
def test_half_are_road_vehicles_and_a_quarter_fly_from_the_start(cases, count):
    groups = Counter(case.group for case in cases[:count])
    shares = [groups[group] / groups.total() for group in ("road", "air", "other")]
    assert shares == pytest.approx([0.5, 0.25, 0.25], abs=0.09 if count else 0.04)


def test_some_cases_are_warped_or_yawed_but_most_can_be_halved(cases):
    assert 0.3 < np.mean([case.warp > 0 for case in cases if case.group == "road"]) < 0.45
    assert 0.09 < np.mean([case.settings.yaw != 0 for case in cases]) < 0.15
    assert np.mean([case.settings.yaw == 0 and symmetric(case.body) for case in cases]) > 0.78


def test_conditions_stay_in_their_ranges(cases):
    for case in cases:
        air = case.settings
        assert 0.95 * 2e5 < air.speed * size(case.body).max() / 1.5e-5 < 1.05 * 5e7
        assert -10 <= air.pitch <= 20 and (air.pitch == 0 or not air.ground)
        assert len(case.body.faces) < 32_000
        if case.group == "road":
            assert air.ground and air.clearance == 0 and abs(air.yaw) <= 20
        if case.group == "air":
            assert not air.ground


def test_road_vehicles_stand_on_round_wheels_that_warps_leave_alone(families):
    for first, *warps in (family for family in families if family[0].group == "road"):
        wheels = find_wheels(first.body)[0]
        assert len(wheels) >= 4 and wheels[:, 0, 2] == pytest.approx(0, abs=1e-9)
        for warp in warps:
            assert warp.body.vertices[:, 2].min() == pytest.approx(0, abs=1e-9)
            kept = find_wheels(warp.body)[0].reshape(-1, 6)
            assert KDTree(kept).query(wheels.reshape(-1, 6))[0].max() < 1e-9


def test_warps_change_the_shape_but_keep_symmetry_box_and_volume(families):
    for first, *warps in families:
        for warp in warps:
            assert symmetric(warp.body)
            assert size(warp.body) == pytest.approx(size(first.body), rel=0.05)
            assert 0.89 < mesh(warp.body).volume / mesh(first.body).volume < 1.16
            assert mesh(warp.body).area != pytest.approx(mesh(first.body).area, rel=1e-6)


def test_mirroring_keeps_a_symmetric_solid_closed_and_whole():
    solid = assemble([box((0, 0, 0), (3, 2, 1), 0.2, 3)])
    result = symmetrised(Body(solid.vertices, solid.faces))
    assert symmetric(result) and mesh(result).is_watertight
    assert mesh(result).volume == pytest.approx(solid.volume)


@pytest.mark.parametrize("wind", ["auto", "+z"])
def test_a_user_s_file_is_stood_upright_at_its_real_size(tmp_path, wind):
    car = generate(3, "car")
    Trimesh(100 * car.vertices[:, [1, 2, 0]], car.faces, process=False).export(tmp_path / "mine.ply")
    first, *warps = own_draws(0, tmp_path / "mine.ply", 0.01, FlowSettings(wind=wind, up="+y", speed=12), 2)
    assert size(first.body) == pytest.approx(car.extents, rel=1e-5)
    assert first.settings == FlowSettings(wind="auto" if wind == "auto" else "+x", speed=12)
    assert [(warp.warp, warp.base) for warp in warps] == [(1, first.base), (2, first.base)]
    if wind != "auto":
        assert np.ptp(first.body.vertices - car.vertices, axis=0).max() < 1e-5


@needs_models
def test_artists_vehicles_and_boats_lie_along_the_wind():
    for source in sources(MODELS, ("car", "tank", "train", "boat")):
        length, width, _ = size(varied(np.random.default_rng(0), source))
        assert length > 0.8 * width, source.path.name


@needs_models
def test_variants_of_one_model_share_a_base():
    bases = {source.path.stem: source.base for source in sources(MODELS, ("car",))}
    assert bases["kenney_car_tractor"] == bases["kenney_car_tractorPolice"] != bases["kenney_car_firetruck"]


@needs_models
def test_artists_cars_stay_on_the_ground_when_warped():
    families = (draws(0, index, MODELS) for index in range(300))
    borrowed = [family for family in families if family[0].group == "road" and family[0].base != family[0].name]
    assert any(len(family) > 1 for family in borrowed)
    for first, *warps in borrowed:
        treads = first.body.vertices[first.body.vertices[:, 2] < 0.03 * size(first.body)[2]]
        for warp in warps:
            assert KDTree(warp.body.vertices).query(treads)[0].max() < 1e-9


def test_the_everyday_mix_has_its_own_names_hollow_bodies_and_tables_along_the_wind(cases):
    everyday = [case for index in range(100) for case in draws(0, index, None, "everyday")]
    assert len(everyday) == 100 and not {case.name for case in everyday} & {case.name for case in cases}
    assert {"carcass", "vessel", "open_van", "cluster", "chair"} <= {case.family for case in everyday}
    lengthwise = [size(case.body)[0] > 1.05 * size(case.body)[1] for case in everyday if case.family == "table"]
    assert any(lengthwise) and not all(lengthwise)
    assert np.mean([symmetric(case.body) for case in everyday]) > 0.85
