"""Whatever ends a job early, the scene is as it was and the button works again."""

import socket

import bpy
import numpy as np
import pytest

from fairform.core.protocol.discovery import Address, shared_address_file, write_address

from .mock_session import warp
from .scenes import (
    BOX_FACES,
    add_box,
    add_group,
    add_mesh,
    assert_refused,
    assert_same_points,
    box_corners,
    optimize,
    seen_points,
    state,
)

either_job = pytest.mark.parametrize("kind", ["OptimizeSettings", "VerifySettings"])


def start_and_show_a_frame(addon, mock, kind="OptimizeSettings"):
    """What the button does; modal operators do not run without a window."""
    run = addon.runs.start(bpy.context, getattr(mock.protocol.settings, kind)(), "", "", 0)
    assert addon.runs.advance(run) is None
    return run


def test_frames_move_the_copy_and_cancel_takes_it_away(addon, mock):
    add_box()
    before, points = state(), seen_points()
    start_and_show_a_frame(addon, mock)
    assert_same_points(seen_points(), (points + warp(points)) / 2)
    assert not bpy.ops.fairform.optimize.poll()
    bpy.ops.fairform.cancel()
    assert mock.is_cancelled
    assert state() == before
    optimize()


def test_frames_leave_no_trace_in_the_basis(addon, mock):
    add_box()
    assert addon.runs.advance(start_and_show_a_frame(addon, mock)).reached
    bpy.context.active_object.fairform_result.blend = 0
    assert_same_points(seen_points(), np.array(box_corners()))


@pytest.mark.parametrize("step_during_the_job", [False, True])
@either_job
def test_undo_during_a_job_ends_it(addon, mock, kind, step_during_the_job):
    add_box()
    before = state()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    start_and_show_a_frame(addon, mock, kind)
    for _ in range(2 * step_during_the_job):
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert mock.is_cancelled
    assert state() == before
    optimize()


@pytest.mark.parametrize("how", ["the copy, by hand", "the copy, by script", "the original"])
@either_job
def test_deleting_the_object_during_a_job_ends_it(addon, mock, kind, how):
    model = add_box()
    run = start_and_show_a_frame(addon, mock, kind)
    if how == "the copy, by hand":
        bpy.ops.object.delete()
    else:
        bpy.data.objects.remove(model if how == "the original" else bpy.context.active_object)
    with pytest.raises(mock.protocol.errors.RefusalError, match="deleted"):
        addon.runs.advance(run)
    assert mock.is_cancelled
    assert [(o.name, o.visible_get()) for o in bpy.data.objects] == ([] if how == "the original" else [("Model", True)])


@either_job
def test_editing_the_copy_during_a_job_ends_it(addon, mock, kind):
    add_box()
    before = state()
    run = start_and_show_a_frame(addon, mock, kind)
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(mock.protocol.errors.RefusalError, match="edited"):
        addon.runs.advance(run)
    assert state() == before


def test_renaming_during_a_job_does_no_harm(addon, mock):
    model = add_box()
    run = start_and_show_a_frame(addon, mock)
    model.name, bpy.context.active_object.name = "Old", "New"
    addon.runs.advance(run)
    assert bpy.data.objects["New"].fairform_result.original == model


@either_job
def test_loading_a_file_ends_the_job_even_one_saved_during_it(addon, mock, kind, tmp_path):
    add_box()
    before = state()
    start_and_show_a_frame(addon, mock, kind)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "during.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "during.blend"))
    assert mock.is_cancelled
    assert state() == before
    optimize()


def test_a_failure_on_the_server_raises_and_the_next_run_works(mock):
    add_box()
    mock.error = mock.protocol.errors.ServerError("The worker ran out of memory.")
    assert_refused("out of memory")
    mock.error = None
    optimize()


def test_an_object_without_faces_is_refused():
    add_mesh(box_corners(), [], edges=[(0, 1)])
    assert_refused("has no faces")


def test_a_nan_vertex_is_refused():
    add_mesh([(np.nan, 0, 0), *box_corners()[1:]], BOX_FACES)
    assert_refused("NaN")


@pytest.mark.parametrize("role", ["support", "load"])
def test_an_empty_or_missing_group_is_refused(role):
    add_group(add_box(), "Feet", [])
    assert_refused("the group 'Feet' is empty", **{role: "Feet"})
    assert_refused("no vertex group 'Paws'", **{role: "Paws"})


def test_a_refusal_returns_to_edit_mode():
    model = add_box()
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="no vertex group"):
        bpy.ops.fairform.optimize(support="Feet")
    assert model.mode == "EDIT"


def test_an_argument_out_of_range_is_refused_and_not_clamped():
    add_box()
    assert_refused("Reduce cannot be 50", reduce=50)
    assert_refused("Real Length cannot be -1", real_length=-1)


def test_nothing_selected_is_refused():
    with pytest.raises(RuntimeError, match="Select an object"):
        bpy.ops.fairform.optimize()


def test_with_no_server_installed_the_add_on_enables_and_says_what_to_do(addon, monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRFORM_HOME", str(tmp_path))
    addon.registration.unregister()
    addon.registration.register()
    add_box()
    assert "fairform setup" in addon.operators.obstacle(bpy.context)
    assert_refused("fairform setup")


@pytest.mark.timeout(60)
def test_a_server_that_never_answers_times_out(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRFORM_HOME", str(tmp_path))
    add_box()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        write_address(shared_address_file(), Address(silent.getsockname()[1], "token"))
        assert_refused("answer")
