import copy
import math
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save

from fairform.core.aero.batch import assemble
from fairform.core.aero.cloud import Cloud
from fairform.core.aero.graph import Neighbours
from fairform.core.aero.layers import Convolution
from fairform.core.aero.model import FlowModel, load_model
from fairform.core.aero.sparse import Pattern, Sparse
from fairform.core.protocol.errors import RefusalError

CPU, MIRROR = torch.device("cpu"), torch.tensor([1.0, -1.0, 1.0])


def ball(half=True):
    height = (torch.arange(4096) + 0.5) / 4096
    angle, radius = torch.arange(4096) * math.pi * (3 - 5**0.5), (1 - height**2).sqrt()
    normals = torch.stack([radius * angle.cos(), height, radius * angle.sin()], 1)
    normals = normals if half else torch.cat([normals, normals * MIRROR])
    return Cloud(normals / 2, normals, math.pi, half, None, 2e6)


@pytest.fixture(scope="module")
def model():
    return load_model("shipped", CPU)


def test_sparse_products_and_their_gradients_match_dense_ones():
    columns, weights = torch.randint(7, (11, 3), dtype=torch.int32), torch.rand(11, 3).double()
    matrix, dense = (
        Sparse(Pattern(columns, 7), weights),
        torch.zeros(11, 7).double().scatter_add(1, columns.long(), weights),
    )
    cells, points = (torch.rand(count, 2).double().requires_grad_() for count in (7, 11))
    torch.testing.assert_close(matrix.gather(cells), dense @ cells)
    torch.testing.assert_close(matrix.spread(points), dense.T @ points)
    for product, table in ((Sparse.gather, cells), (Sparse.spread, points)):
        inputs = weights.requires_grad_(), table
        assert torch.autograd.gradcheck(lambda w, t, product=product: product(Sparse(matrix.pattern, w), t), inputs)


def test_a_convolution_reaches_across_the_middle_plane():
    layer, partner = Convolution(2, 2).double(), torch.tensor([1, 0, 2])
    grid = torch.zeros(3, 3, 3, 3, 2).double()
    grid[0, 1, 0, 1] = 1
    assert (layer(grid, partner).abs().sum((1, 3, 4)) > 0).tolist() == [[1, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert torch.autograd.gradcheck(lambda grid: layer(grid, partner), torch.rand_like(grid).requires_grad_())


def test_the_phase_field_is_zero_in_the_body_and_the_ground(model):
    flow = model.solve(replace(ball(), ground=-0.5))
    points = torch.tensor([[0, 0.1, 0], [0.3, -0.2, 0], [0.4, 0.4, -0.6], [0.45, 0.45, 0.45], [2, 0, 0], [-1, 0, 0]])
    assert flow.air(points)[2].tolist() == pytest.approx([0, 0, 0, 1, 1, 1], abs=0.05)


def test_the_projection_does_not_depend_on_the_density_of_points():
    cloud, means = ball(), []
    for share in (1, 0.5):
        batch = assemble([cloud], [Neighbours.of(cloud)], (16, 8, 8), share=share)
        means.append(batch.project(batch.normals)[batch.cells[..., 3] > 0.5])
    assert (means[0] - means[1]).abs().mean() < 0.04


def test_a_half_has_the_flow_of_the_whole(model):
    half, whole = model.solve(ball()), model.solve(ball(half=False))
    torch.testing.assert_close(whole.cp, half.cp.repeat(2), atol=2e-3, rtol=0)


def test_a_mirrored_body_has_the_mirrored_flow(model):
    cloud = ball(half=False)
    shear = torch.tensor([[1, 0.5, 0], [0, 1, 0], [0, 0, 1]])
    cloud = replace(
        cloud, points=cloud.points @ shear, normals=torch.nn.functional.normalize(cloud.normals @ shear.inverse().T)
    )
    flow, image = (
        model.solve(cloud),
        model.solve(replace(cloud, points=cloud.points * MIRROR, normals=cloud.normals * MIRROR)),
    )
    torch.testing.assert_close(image.cp, flow.cp, atol=2e-3, rtol=0)
    torch.testing.assert_close(image.shear, flow.shear * MIRROR, atol=1e-4, rtol=0)


def test_a_ball_has_a_stagnation_point_a_belt_of_suction_and_a_wake(model):
    cloud = ball()
    flow, along = model.solve(cloud), cloud.normals[:, 0]
    assert flow.cp[along < -0.98].mean() == pytest.approx(1, abs=0.15)
    assert -1.4 < flow.cp[along.abs() < 0.15].mean() < -0.6
    assert (flow.shear * cloud.normals).sum(1).abs().max() < 1e-6
    assert flow.shear[along < 0, 0].mean() > 0
    far, ahead, beside, behind = flow.air(torch.tensor([[-2, 0, 0], [-0.6, 0, 0], [0, -0.6, 0], [0.6, 0, 0]]))[0][:, 0]
    assert far == pytest.approx(1, abs=0.1)
    assert max(ahead, behind) < 0.7 < 1.05 < beside


def test_uncertainty_is_seeded_and_least_where_the_air_first_meets_a_body(model):
    cloud = ball()
    flow, state = model.solve(cloud), torch.get_rng_state()
    first, again, other = (flow.uncertainty(seed).cp for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)
    assert first[cloud.normals[:, 0] < -0.8].mean() < first[cloud.normals[:, 0] > 0].mean()


def test_stray_samples_far_from_all_others_keep_a_possible_pressure(model):
    cloud, stray = ball(), torch.arange(0, 4096, 256)
    cloud.points[stray] *= torch.linspace(1.05, 1.5, len(stray))[:, None]
    cloud.points[1:7] = torch.tensor([[0.03 * step, 0.1, 0.0] for step in range(6)])  # and a row of them within
    cp = model.solve(cloud).cp
    assert -4 < cp.min() < cp.max() < 1.5


def test_strange_air_is_doubted(model):
    assert "Reynolds number is 5e+03" in " ".join(model.solve(replace(ball(), reynolds=5e3)).doubts)
    assert "Mach number is 0.80" in " ".join(model.solve(replace(ball(), mach=0.8)).doubts)
    assert "number" not in " ".join(model.solve(ball()).doubts)


def test_a_saved_model_gives_the_same_flow_and_a_damaged_one_is_refused(model, tmp_path):
    path = tmp_path / "copy.safetensors"
    model.save(path, {})
    again = FlowModel.load(path, CPU)
    assert torch.equal(again.solve(ball()).cp, model.solve(ball()).cp)
    assert again.calibration == model.calibration
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(RefusalError, match="damaged"):
        FlowModel.load(path, CPU)


@pytest.mark.parametrize(("mouth", "cupped"), [(-1, True), (1, False)])
def test_the_air_in_a_bowl_is_cupped_only_if_its_mouth_faces_the_wind(mouth, cupped):
    whole = ball()
    rear = whole.normals[whole.normals[:, 0] * mouth < 0]
    bowl = replace(whole, points=torch.cat([rear / 2, 0.45 * rear]), normals=torch.cat([rear, -rear]))
    batch = assemble([bowl], [Neighbours.of(bowl)], (24, 12, 20))
    stencil, _ = batch.in_air(torch.tensor([[-0.25 * mouth, 0.1, 0], [0, 0.1, 0.7]]), torch.zeros(2).long())
    (duct, cup), outside = stencil.gather(batch.cells.flatten(0, 3))[:, -2:]
    assert duct > 0.7 and outside.max() < 0.05
    assert cup > 0.6 if cupped else cup < 0.1


def test_a_model_in_format_1_opens_and_gives_the_same_flow(model, tmp_path):
    path, name = tmp_path / "old.safetensors", "network.geometry.cells.weight"
    model.save(path, {})
    with safe_open(path, "pt") as file:
        metadata = file.metadata() | {"format": "1"}
    tensors = load_file(path)
    path.write_bytes(save(tensors | {name: tensors[name][:, :12].contiguous()}, metadata))
    blind = copy.deepcopy(model)
    blind.get_parameter(name).data[:, 12:] = 0
    assert torch.equal(FlowModel.load(path, CPU).solve(ball()).cp, blind.solve(ball()).cp)
