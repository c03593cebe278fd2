"""The arrow shows the wind that a run will use, and costs the panel nothing once it is known."""

import bpy
import numpy as np
import pytest

from fairform.core.shapes.cars import car

from .scenes import add_mesh, seen_points, verify


def add_car(turn):
    """Its nose points to -X before the turn, which is in degrees."""
    shape = car(np.random.default_rng(0))
    model = add_mesh(shape.vertices, shape.faces, "Car")
    model.rotation_euler.z = np.radians(turn)
    bpy.context.view_layer.update()
    return model


def arrow_wind(addon):
    return addon.estimate.wind(bpy.context, addon.properties.air_settings(bpy.context.scene))


@pytest.mark.parametrize(("turn", "wind"), [(0, (1, 0, 0)), (90, (0, 1, 0)), (-90, (0, -1, 0))])
def test_the_wind_meets_the_nose_of_a_car_whichever_way_it_faces(mock, addon, turn, wind):
    add_car(turn)
    np.testing.assert_allclose(arrow_wind(addon), wind, atol=1e-4)
    np.testing.assert_allclose(verify()["fairform"]["wind"], wind, atol=1e-4)


@pytest.mark.parametrize("wind", ["AUTO", "-X"])
@pytest.mark.parametrize("up", ["+Z", "-Y"])
def test_the_arrow_is_the_wind_of_the_run_with_flip_yaw_and_pitch(mock, addon, wind, up):
    add_car(70)
    air = bpy.context.scene.fairform_air
    air.wind, air.up, air.flip, air.yaw, air.pitch = wind, up, True, 25, 8
    np.testing.assert_allclose(arrow_wind(addon), verify()["fairform"]["wind"], atol=1e-5)


def test_the_arrow_lies_upwind_and_points_at_the_object(addon):
    add_car(90).location = (5, 5, 1)
    bpy.context.view_layer.update()
    found, points = addon.estimate.of_selection(bpy.context), seen_points()
    corners = addon.arrow.Arrow((0, 1, 0), found.centre, found.size).triangles().reshape(-1, 3)
    tip = corners[corners[:, 1].argmax()]
    assert 0 < points[:, 1].min() - tip[1] < 0.5
    np.testing.assert_allclose(tip[[0, 2]], (points.min(0) + points.max(0))[[0, 2]] / 2, atol=1e-4)


def test_changing_a_setting_does_not_read_the_mesh_again(addon, monkeypatch):
    add_car(0)
    arrow_wind(addon)
    monkeypatch.setattr(addon.selection, "seen_triangles", None)
    bpy.context.scene.fairform_air.yaw = 90
    bpy.context.scene.update_tag()
    bpy.context.view_layer.update()
    np.testing.assert_allclose(arrow_wind(addon), (0, 1, 0), atol=1e-4)


def test_the_nose_of_a_large_mesh_is_found_only_when_asked_for(addon, monkeypatch):
    monkeypatch.setattr(addon.estimate, "_MOST_FACES_UNASKED", 10)
    add_car(0)
    assert arrow_wind(addon) is None
    bpy.ops.fairform.show_wind()
    np.testing.assert_allclose(arrow_wind(addon), (1, 0, 0), atol=1e-4)
