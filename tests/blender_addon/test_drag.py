"""Less Drag: the Air panel's wind, and the pressure's colours during the run and after it."""

import bpy
import numpy as np
import pytest

from fairform.core.protocol.colormap import cp_colors

from .mock_session import cp
from .scenes import (
    add_box,
    add_dressed_box,
    assert_refused,
    box_corners,
    dress,
    optimize,
    shown,
    state,
    values,
    viewport_color,
)

CORNERS = np.array(box_corners())


def start_and_show_a_frame(addon, mock):
    run = addon.runs.start(bpy.context, mock.protocol.settings.OptimizeSettings(goal="drag"), "", "", 0)
    assert addon.runs.advance(run) is None
    return run


def painted():
    return values(bpy.context.active_object.data.color_attributes.active_color.data, "color_srgb")


def test_the_air_panels_wind_counts_for_drag_alone_and_an_argument_overrides_it(mock):
    add_box()
    air = bpy.context.scene.fairform_air
    air.wind, air.flip, air.speed, air.up = "-Y", True, 300, "+X"
    optimize(goal="VOLUME")
    assert (mock.settings.speed, mock.settings.up) == (30, "+z")
    optimize(goal="DRAG", speed=12)
    assert (mock.settings.wind, mock.settings.flip, mock.settings.speed, mock.settings.up) == ("-y", True, 12, "+x")


def test_a_stale_group_does_not_matter_but_an_argument_of_another_goal_is_refused(mock):
    add_box().fairform_support = "Gone"
    assert_refused("'volume' does not depend on 'verified'", verified=True)
    assert_refused("'drag' does not depend on 'force'", goal="DRAG", force=10)
    assert optimize(goal="DRAG").fairform_support == "Gone"


def test_the_result_has_a_shape_key_the_pressure_and_the_range_of_an_estimate(mock, addon):
    add_box()
    result = optimize(goal="DRAG")
    assert shown() == ["Model (Less Drag)"]
    assert "Optimized" in result.data.shape_keys.key_blocks
    np.testing.assert_allclose(painted(), cp_colors(cp(CORNERS)), atol=1e-3)
    result.fairform_result.color = "PRESSURE"
    assert result.fairform_result.range_high == pytest.approx(500)
    report = addon.result_panel.readable_report(result)
    assert addon.summary.outcome(report) == "Drag -50% (estimate): target reached"
    assert addon.summary.certainty(report) == "Estimate; 90% range -60% to -40%"
    assert addon.summary.figures(report)[0] == ("Drag", "300 N", "300 N")


def test_frames_are_coloured_and_cancel_leaves_nothing(mock, addon):
    add_box()
    before, colour = state(), viewport_color()
    start_and_show_a_frame(addon, mock)
    np.testing.assert_allclose(painted(), cp_colors(-cp(CORNERS)), atol=1e-3)
    assert viewport_color() == "VERTEX"
    addon.runs.cancel()
    assert (state(), viewport_color()) == (before, colour)


def test_the_frames_colours_leave_no_trace_in_the_result(mock, addon):
    own = dress(add_dressed_box())
    assert addon.runs.advance(start_and_show_a_frame(addon, mock))
    result = bpy.context.active_object
    assert [name for name in result.data.attributes.keys() if name.startswith("cp")] == ["cp"]  # noqa: SIM118
    result.fairform_result.color = "OWN"
    assert dress(result) == own
