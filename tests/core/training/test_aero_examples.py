import numpy as np
import pytest
import torch
from trimesh.creation import box, icosphere

from fairform.core.aero.graph import Neighbours
from fairform.core.aero.intake import take_in
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings
from fairform.core.training.aero_examples import blunted, stretched


def cloud_of(mesh, **air):
    return take_in(Body(np.array(mesh.vertices), np.array(mesh.faces)), FlowSettings(wind="+x", **air)).cloud


def volume(cloud):
    return float(((cloud.points * cloud.normals).sum(1) * cloud.sizes).mean()) * cloud.area / 3


def test_a_stretched_ball_is_an_ellipsoid_over_the_same_ground():
    factors, ball = torch.tensor([1.5, 1.0, 0.7]), icosphere(5, 0.5)
    cloud = stretched(cloud_of(ball, clearance=0.1), factors)
    assert (cloud.normals - torch.nn.functional.normalize(cloud.points / factors**2)).abs().max() < 0.05
    ball.apply_scale(factors.numpy())
    assert (cloud.area, volume(cloud), cloud.ground) == pytest.approx((ball.area, ball.volume, -0.42), rel=0.01)


def test_blunting_turns_only_the_normals_along_a_cubes_edges_and_keeps_its_volume():
    cube = cloud_of(box(), ground=False)
    cloud, inset = blunted(cube, Neighbours.of(cube), 0.02), 0.5 - cube.points.abs().median(1).values
    turned = (cloud.normals * cube.normals).sum(1) < 0.999
    assert turned[inset < 0.01].float().mean() > 0.9 and not turned[inset > 0.02].any()
    assert volume(cloud) == pytest.approx(1, abs=0.01)
