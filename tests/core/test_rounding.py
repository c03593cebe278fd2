"""Rounding the edges that face the wind."""

import numpy as np
import pytest
import torch
import trimesh
from trimesh.creation import box

from fairform.core.delivery.outline_holds import find_outline_holds
from fairform.core.delivery.rounding import find_rounding
from fairform.core.geometry.subject import take_in
from fairform.core.protocol.settings import OptimizeSettings

from .test_drag import VAN, WHEELS, body_of

BLUR = 0.15
BLOCK = box((4, 2, 1.6))


def rounding_of(mesh):
    """As a map of points in the world."""
    subject = take_in(body_of(mesh), "+z", 32, torch.device("cpu"))
    wind, wetted = subject.axes[:, 0], torch.ones(len(subject.skin.points), dtype=torch.bool)
    rounding = find_rounding(subject, find_outline_holds(subject, wind, wetted, OptimizeSettings()), wind, BLUR)
    return rounding and (lambda points: subject.to_world(rounding(subject.from_world(torch.tensor(np.array(points))))))


def travel(move, *points):
    return np.linalg.norm(move(points) - points, axis=1)


def test_a_front_edge_moves_in_while_flat_faces_and_the_rear_edges_stay():
    move = rounding_of(BLOCK)
    x, _, z = move([(-2.0, 0, 0.8)])[0] - (-2, 0, 0.8)
    assert x == pytest.approx(-z, rel=0.1)
    assert 0.3 * BLUR < np.hypot(x, z) < 0.7 * BLUR
    front, edge, top = move([(-2.0, 0, 0.79), (-2, 0, 0.8), (-1.99, 0, 0.8)])
    assert np.degrees(trimesh.geometry.vector_angle([trimesh.unitize([edge - front, top - edge])])) < 45
    assert travel(move, (-2.0, 0, 0), (0, 0, 0.8), (2, 0, 0.8), (2, 1, 0.8)).max() < 0.05 * BLUR


def test_it_folds_nothing_and_is_as_symmetric_as_the_object():
    move, points = rounding_of(VAN), np.random.default_rng(0).uniform((-2.3, -1.1, 0), (-1, 1.1, 2), (20_000, 3))
    jacobians = np.stack([(move(points + nudge) - move(points)) / 1e-6 for nudge in 1e-6 * np.eye(3)], 2)
    assert np.linalg.eigvalsh(jacobians + jacobians.transpose(0, 2, 1)).min() / 2 > 0.1
    assert move(points * (1, -1, 1)) == pytest.approx(move(points) * (1, -1, 1), abs=1e-6)


def test_a_vans_wheels_stay_and_its_chin_does_not_rise():
    move = rounding_of(VAN)
    assert travel(move, *np.concatenate([wheel.vertices for wheel in WHEELS])).max() < 1e-3
    assert move([(-2.0, 0.3, 0.25)])[0, 2] == pytest.approx(0.25, abs=0.005)


def test_a_hollow_body_is_rounded_like_a_full_one_and_a_plate_not_at_all():
    cabin = box((3.8, 1.8, 1.4))
    cabin.invert()
    edge = [(-2.0, 0, 0.8)]
    hollow = trimesh.util.concatenate([BLOCK, cabin])
    assert rounding_of(hollow)(edge) == pytest.approx(rounding_of(BLOCK)(edge), abs=0.01)
    assert rounding_of(box((4, 2, 0.1))) is None
