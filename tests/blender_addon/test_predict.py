"""Predict: what it adds to the painted copy that Verify gives."""

from dataclasses import asdict, replace

import bpy
import numpy as np
import pytest

from fairform.core.protocol.colormap import cp_colors, ramp
from fairform.core.protocol.settings import PredictSettings

from .mock_session import cp
from .scenes import add, add_box, assert_refused, box_corners, predict, select, shown, state, values, verify

CORNERS = np.array(box_corners())


def painted(result):
    return values(result.data.color_attributes.active_color.data, "color_srgb")


def pixels(path):
    image = bpy.data.images.load(str(path))
    return np.reshape(image.pixels, (image.size[1], image.size[0], 4))[..., :3]


def test_the_defaults_are_the_declared_ones_and_the_figures_are_an_estimate(mock, addon):
    add_box()
    result = predict()
    assert (asdict(mock.settings), shown()) == (asdict(PredictSettings()), ["Model (Predicted)"])
    np.testing.assert_allclose(painted(result), cp_colors(cp(CORNERS)), atol=1e-3)
    assert addon.summary.flow_outcome(result["fairform"]).startswith("Estimated drag 331 N")
    with pytest.raises(TypeError):
        result.fairform_result.color = "CP_UNCERTAINTY"
    report = addon.result_panel.readable_report(predict(uncertainty=True))
    assert ("90% Range", "0.270 to 0.340") in addon.summary.flow_figures(report)
    assert addon.summary.flow_effort(report) == "A mock took 1 s, at Reynolds 8,000,000."


def test_the_sensitivity_has_a_scale_that_is_white_at_zero(mock):
    add_box()
    record = predict(sensitivity=True).fairform_result
    record.color = "DRAG_SENSITIVITY"
    assert (record.range_low, record.range_high) == pytest.approx((-500, 500), rel=0.05)


def test_a_models_name_is_sent_as_typed_and_its_fields_each_get_a_range(mock):
    add_box()
    air = bpy.context.scene.fairform_air
    air.model, air.speed = "Flügel V2", 280
    record = predict(uncertainty=True).fairform_result
    assert (mock.settings.model, mock.settings.speed) == ("Flügel V2", 280)
    for name, low, high in (("CP_UNCERTAINTY", 0, 0.1), ("DENSITY", 0.95, 1.45), ("TEMPERATURE", 268, 308)):
        record.color = name
        assert (record.range_low, record.range_high) == pytest.approx((low, high), rel=0.05)
    names = set(record.id_data.data.attributes.keys())
    assert {"air_density", "air_temperature"} <= names and not {"density", "temperature"} & names  # Cycles keeps those
    assert_refused("Speed cannot be 280", "verify")


@pytest.mark.parametrize("run", [predict, verify])
def test_objects_are_parts_and_instances_of_one_object_are_one_part(mock, run):
    root, body = add("Car", None), add_box(name="Body (old)")
    wheels, wheel = bpy.data.collections.new("Wheels"), add_box(name="Wheel")
    bpy.context.scene.collection.objects.unlink(wheel)
    wheels.objects.link(wheel)
    wheel.location.x, body.parent = 5, root
    for _ in range(2):
        axle = add("Axle", None)
        axle.instance_type, axle.instance_collection, axle.parent = "COLLECTION", wheels, root
    select(root)
    for _ in range(2):  # and again on the result
        result = run()
        assert sorted(mock.body.part_names) == ["Body (old)", "Wheel"]
        is_wheel = mock.body.vertices[mock.body.faces[:, 0], 0] > 4
        assert (mock.body.parts == mock.body.part_names.index("Wheel")).tolist() == is_wheel.tolist()
    assert [part["name"] for part in result["fairform"]["parts"]] == list(mock.body.part_names)
    (copy,) = [child for child in result.children if child.type == "MESH"]
    assert [part["name"] for part in copy["fairform"]["parts"]] == ["Body (old)"]


def test_a_fixed_range_keeps_white_at_zero_and_holds_for_later_results(mock):
    add_box()
    first = predict()
    first.fairform_result.range_low = -0.5
    expected = cp_colors(np.where(cp(CORNERS) < 0, 2, 1) * cp(CORNERS))
    second = verify()
    for result in (first, second):
        np.testing.assert_allclose(painted(result), expected, atol=1e-3)
    for low in (-0.3, 0.2, 1, 7, np.nan):
        second.fairform_result.range_low = low
        assert np.isfinite(painted(second)).all()
    second.fairform_result.fixed_range = False
    np.testing.assert_allclose(painted(first), cp_colors(cp(CORNERS)), atol=1e-3)
    assert len(bpy.data.materials) == 1


def test_streamlines_are_curves_in_place_that_come_and_go_with_their_result(mock):
    bpy.context.scene.unit_settings.scale_length = 0.01
    model = add_box()
    model.location, model.rotation_euler, model.scale = (3, 2, 1), (0, 0, 1), (2, 1, 1)
    bpy.context.view_layer.update()
    before, result = state(), predict(streamlines=True)
    (lines,) = result.children
    graph = bpy.context.evaluated_depsgraph_get()
    points = [lines.matrix_world @ point.position for point in lines.data.points]
    np.testing.assert_allclose(points, 100 * mock.lines, atol=1e-5)
    assert (lines.type, len(lines.data.curves), lines.data.attributes["speed"].data[-1].value) == ("CURVES", 3, 42)
    tubes = next(seen.object.data for seen in graph.object_instances if seen.is_instance and seen.object.type == "MESH")
    ends = values(tubes.color_attributes.active_color.data, "color_srgb")[[1, -1]]
    np.testing.assert_allclose(ends, ramp(np.array([0, 1])), atol=1e-3)

    verify()
    assert (len(mock.body.faces), shown(), lines.hide_render) == (12, ["Model (Verified)"], True)
    bpy.ops.fairform.discard()
    assert (shown(), lines.hide_render) == ([result.name, lines.name], False)
    bpy.ops.fairform.discard()
    assert state() == before


def test_a_render_shows_the_legend_and_switching_it_off_leaves_nothing(mock, tmp_path):
    scene = bpy.context.scene
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location.x = 50
    scene.render.engine, scene.render.filepath = "CYCLES", str(tmp_path / "legend.png")
    scene.render.resolution_x, scene.render.resolution_y = 200, 100
    scene.cycles.samples, scene.cycles.use_denoising, scene.view_settings.view_transform = 1, False, "Standard"
    add_box()
    predict()
    before, scene.fairform_legend = state(), True
    bpy.ops.render.render(write_still=True)
    bar = pixels(tmp_path / "legend.png")[9, [5, 27, 48]]
    np.testing.assert_allclose(bar, cp_colors(np.array([-0.9, 0, 0.9]))[:, :3], atol=0.15)
    scene.fairform_legend = False
    assert state() == before


@pytest.mark.parametrize("air", [{"wind": "-Y", "yaw": 10}, {"flip": True, "yaw": 20, "pitch": 5, "ground": False}])
def test_a_doubted_estimate_is_verified_in_its_own_air_whatever_the_panel_says_by_then(mock, air):
    add_box((0, 0, 0), (0.4, 1, 0.3))
    assert_refused("no prediction to verify", "verify_prediction")
    mock.doubts = ("It is unlike anything in training.",)
    estimate = predict(speed=12, density=1.0, real_length=3, **air)
    body, asked, panel = mock.body, mock.settings, bpy.context.scene.fairform_air
    panel.speed, panel.wind, panel.quality, estimate.fairform_result.show = 50, "+X", "FINE", "ORIGINAL"
    bpy.ops.fairform.verify_prediction()
    assert (shown(), mock.settings.quality, mock.settings.wind != "auto") == (["Model (Verified)"], "fine", True)
    np.testing.assert_allclose(mock.body.vertices, body.vertices)
    np.testing.assert_allclose(bpy.context.active_object["fairform"]["wind"], estimate["fairform"]["wind"], atol=1e-6)
    kept = ("speed", "density", "pitch", "ground")
    assert replace(mock.settings, **{name: getattr(asked, name) for name in kept}) == mock.settings


def test_verify_is_offered_only_for_an_estimate_in_air_that_it_can_simulate(mock, addon):
    add_box()
    results = predict(), predict(speed=250), verify()
    assert [addon.summary.can_be_verified(result["fairform"]) for result in results] == [True, False, False]


def test_a_flow_and_its_settings_as_format_1_stored_them_open_whole(mock, addon, awkward_folder):
    result = add_box()
    figures = {"cd": 0.3, "cl": 0.1, "frontal_area": 2.0, "drag": 331.0, "lift": 110.0, "side_force": 0.0}
    figures |= {"friction_drag": 30.0, "pitching_moment": 2.0, "cd_spread": 0.004, "reynolds": 8e6, "speed": 30.0}
    run = {"source": "OpenFOAM", "quality": "quick", "cells": 20000, "iterations": 200, "seconds": 9.0}
    result["fairform"] = {**figures, **run, "assumptions": ["A."], "warnings": [], "format": 1}
    record = result.fairform_result
    record.stamp, record.stored_color = "1", addon.properties.enum_items({"pressure": ""})[0][3]
    for name, peak in (("cp", 1), ("pressure", 551)):
        result.data.attributes.new(name, "FLOAT", "POINT")
        entry = record.attributes.add()
        entry.name, entry.actual, entry.peak = name, name, peak
    bpy.ops.wm.save_as_mainfile(filepath=str(awkward_folder / "first.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(awkward_folder / "first.blend"))
    record = bpy.context.active_object.fairform_result
    report = addon.result_panel.readable_report(record.id_data)
    assert (record.color, record.range_low, record.range_high) == ("PRESSURE", -551, 551)
    assert addon.summary.flow_figures(report)[:2] == [("Drag", "331 N"), ("Cd", "0.300 ± 0.004")]
    assert "200 iterations on 20,000 cells" in addon.summary.flow_effort(report)
    assert not addon.result_panel.FAIRFORM_PT_air_parts.poll(bpy.context)
