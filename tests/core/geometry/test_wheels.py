import numpy as np
import pytest
import torch
import trimesh
from trimesh.creation import box, cylinder

from fairform.core.geometry.subject import take_in
from fairform.core.geometry.wheels import find_wheels
from fairform.core.protocol.body import Body
from fairform.core.shapes import examples

AXLES = {-1.45: 0.3, -0.75: 0.3, 1.2: 0.42}  # their places and the radii of their wheels


def found(mesh):
    subject = take_in(Body(np.array(mesh.vertices), np.array(mesh.faces)), "+z", 48, torch.device("cpu"))
    along = subject.axes @ subject.up.new_tensor([1, 0, 0])
    wheels = find_wheels(subject.skin, along, subject.up)
    return subject.to_world(subject.skin.points), wheels.hold(subject.skin.points).numpy()


@pytest.mark.parametrize("sides", [8, 32])
def test_wheels_of_two_sizes_are_found_where_they_are_sunk_in_a_body(sides):
    parts = [box(bounds=[(-2, -0.8, 0.22), (2, 0.8, 1.3)])]
    for x, radius in AXLES.items():
        for y in (-0.8, 0.8):
            parts.append(cylinder(radius, segment=[(x, y - 0.12, radius), (x, y + 0.12, radius)], sections=sides))
    points, wheels = found(trimesh.util.concatenate(parts))
    radii = np.min([np.hypot(points[:, 0] - x, points[:, 2] - radius) / radius for x, radius in AXLES.items()], 0)
    assert wheels[np.abs(points[:, 1]) > 0.81].mean() > 0.95
    assert not wheels[(radii > 1.35) | (np.abs(points[:, 1]) < 0.4)].any()


@pytest.mark.parametrize("mesh", [box((4, 2, 1.5)), box((1, 1, 3)), examples.chair(), examples.table()])
def test_a_block_and_square_legs_are_no_wheels(mesh):
    assert not found(mesh)[1].any()
