import numpy as np
import pytest
import torch
import trimesh
from trimesh.creation import box, icosphere

from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings
from fairform.core.tunnel.layout import BLOCKAGE, QUALITIES, lay_out
from fairform.core.tunnel.regions import around
from fairform.core.tunnel.scene import set_scene


def scene_of(*meshes, **settings):
    mesh = trimesh.util.concatenate(meshes)
    return set_scene(Body(np.array(mesh.vertices), np.array(mesh.faces)), FlowSettings(**{"wind": "+x"} | settings))


@pytest.mark.parametrize(
    ("settings", "area"),
    [
        ({}, 2 * 1),
        ({"wind": "-y"}, 4 * 1),
        ({"wind": "+z", "ground": False}, 4 * 2),
        ({"yaw": 30}, 2 * np.cos(np.pi / 6) + 4 / 2),
        ({"pitch": 30}, 2 * np.cos(np.pi / 6) + 8 / 2),
    ],
)
def test_the_frontal_area_is_the_shadow_along_the_wind(settings, area):
    scene = scene_of(box((4, 2, 1)), **settings)
    assert scene.frontal_area * scene.length**2 == pytest.approx(area, rel=0.004)


def test_a_part_that_hides_behind_another_adds_no_frontal_area():
    scene = scene_of(icosphere(4), icosphere(3, 0.5).apply_translation((3, 0, 0)))
    assert scene.frontal_area * scene.length**2 == pytest.approx(np.pi, rel=0.005)


def test_only_a_symmetric_body_in_a_straight_wind_is_halved():
    lump = box((0.8, 0.4, 0.4)).apply_translation((0, 0.7, 0.6))
    assert scene_of(box((4, 2, 1)).apply_translation((5, 7, 9)), pitch=10).symmetric
    assert not scene_of(box((4, 2, 1)), yaw=3).symmetric
    assert not scene_of(box((4, 2, 1)), lump).symmetric


def test_a_thin_panel_or_a_small_tab_on_a_slim_body_spoils_the_symmetry():
    assert not scene_of(box((0.001, 1, 1)), yaw=30).symmetric
    assert not scene_of(box((4, 2, 0.1)), box((0.01, 0.1, 0.1)).apply_translation((0, 0.5, 0.1))).symmetric


def test_buried_and_coincident_faces_are_no_part_of_the_skin():
    twin, patch = box((1, 1, 1)).apply_translation((0.5, 0, 0)), box((0.998, 0.5, 0.5))
    scene = scene_of(box((1, 1, 1)), twin, patch)
    assert float(scene.skin.areas.sum()) * scene.length**2 == pytest.approx(8, rel=0.01)


def test_the_reynolds_number_is_over_the_longest_side():
    assert scene_of(box((4, 2, 1)), speed=30).reynolds == pytest.approx(30 * 4 / 1.48e-5, rel=0.01)


def crate(crack):
    """Six boards around a hollow, with the lid lifted."""
    boards = [box((0.1, 1, 1)).apply_translation((x, 0, 0)) for x in (-0.45, 0.45)]
    boards += [box((1, 0.1, 1)).apply_translation((0, y, 0)) for y in (-0.45, 0.45)]
    return boards + [box((1, 1, 0.1)).apply_translation((0, 0, z)) for z in (-0.45, 0.55 + crack)]


def test_a_hollow_behind_a_crack_is_sealed_and_one_behind_an_opening_is_not():
    sealed, open_ = scene_of(*crate(0.01)), scene_of(*crate(0.2))
    assert not (np.abs(sealed.to_world(sealed.skin.points.numpy())) < 0.41).all(1).any()
    assert float(sealed.plugs.bounds.abs()[:, :2].max()) * sealed.length == pytest.approx(0.4, abs=0.025)
    assert open_.plugs is None


def test_the_wake_region_trails_downwind():
    region = around(torch.zeros(1, 3, dtype=torch.float64), margin=0.2, spacing=0.05, trail=1.0)
    assert region.bounds.numpy() == pytest.approx(np.array([[-0.2, -0.2, -0.2], [1.2, 0.2, 0.2]]), abs=0.06)


@pytest.mark.parametrize("settings", [{}, {"ground": False}, {"clearance": 0.3}, {"yaw": 20}])
def test_the_body_blocks_little_of_the_tunnel(settings):
    scene = scene_of(box((4, 2, 1)), **settings)
    layout = lay_out(scene, QUALITIES["quick"])
    assert scene.frontal_area / (1 + layout.half) / np.prod((layout.high - layout.low)[1:]) < 1.3 * BLOCKAGE


def test_the_ground_lies_the_clearance_under_the_body_until_it_is_too_far_to_matter():
    near, far = (lay_out(scene_of(box((4, 2, 1)), clearance=gap), QUALITIES["quick"]) for gap in (0.3, 100))
    assert near.grounded and near.low[2] * 4 == pytest.approx(-0.8)
    assert not far.grounded
