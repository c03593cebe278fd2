from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from fairform.core.aero.channels import VECTOR, plate_friction, state
from fairform.core.aero.cloud import Cloud
from fairform.core.aero.model import SHIPPED_MODEL, FlowModel
from fairform.core.aero.network import Config, Network
from fairform.core.aero.scoring import rrmse, score
from fairform.core.corpus.shards import SUFFIX, read_shard
from fairform.core.protocol.errors import RefusalError
from fairform.core.training import trainer
from fairform.core.training.aero import teach, train_aero
from fairform.core.training.aero_examples import Example
from fairform.core.training.aero_losses import Weights, aero_loss
from fairform.core.training.aero_recipe import AeroRecipe

CORPUS, CPU = Path(__file__).parents[3] / "corpus", torch.device("cpu")
SMALL = Config(
    grid=(16, 8, 8), point_width=16, fine_width=8, coarse_width=16, token_width=16, surface_width=16, latent=4
)


@pytest.fixture(scope="module")
def cases():
    return [case for path in sorted(CORPUS.glob(f"*{SUFFIX}"))[22:27] for case in read_shard(path)]


@pytest.fixture(scope="module")
def wings():
    return read_shard(min((CORPUS / "transonic").glob(f"*{SUFFIX}")))


def test_every_parameter_learns(cases, wings):
    torch.manual_seed(0)
    whole = next(case for case in cases if not case.facts.half)
    network, examples = Network(SMALL), [Example.of(case, CPU) for case in (wings[0], whole)]
    for progress in (None, *[0.6] * 8):
        aero_loss(network, examples, Weights(), progress).backward()
    assert [name for name, p in network.named_parameters() if not p.grad.abs().max() > 0] == []


def test_an_overturned_body_keeps_its_drag_and_reverses_its_lift(cases):
    example = Example.of(next(case for case in cases if case.facts.ground is None and case.facts.force[2] > 0.2), CPU)

    def force(e):
        return (e.surface[:, VECTOR] * plate_friction(e.facts.reynolds) - e.surface[:, :1] * e.cloud.normals).mean(0)

    torch.manual_seed(0)
    ratios = torch.stack([force(example.varied(thorough=True)) / force(example) for _ in range(12)])
    assert ratios[:, ::2].abs().numpy() == pytest.approx(1, abs=0.25)
    assert ratios[:, ::2].abs().mean(0).tolist() == pytest.approx([1, 1], abs=0.06)
    assert set(ratios[:, 2].sign().tolist()) == {1, -1}


def test_the_channels_hold_a_wings_density_and_temperature(wings):
    pressure, density, temperature = state(Example.of(wings[0], CPU).surface, wings[0].facts.mach)
    np.testing.assert_allclose(density, wings[0].density, atol=1e-5)
    np.testing.assert_allclose(temperature, wings[0].temperature, atol=1e-5)
    assert (pressure - density * temperature).abs().mean() < 0.003


def test_rrmse_is_over_the_largest_true_value():
    true = np.array([1.0, -4.0, 2.0, 0.0])
    assert rrmse([(true + 0.4, true), (true, true)]) == pytest.approx(0.1 / 2**0.5)


def test_a_resumed_run_keeps_its_place_in_the_homotopy(cases, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(trainer, "REPORT_EVERY", 4)
    examples, recipe = [Example.of(case, CPU) for case in cases[:2]], AeroRecipe(steps=8, batch=1, bfloat16=False)

    def run(name):
        torch.manual_seed(0)
        network = Network(SMALL)
        return network, teach(network, examples, recipe, Weights(), True, tmp_path / name)

    whole, steps = run("whole.pt")
    list(steps)
    next(run("cut.pt")[1])
    resumed, steps = run("cut.pt")
    assert [status.done for status in steps] == [8]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_tuning_on_wings_gives_a_compressible_model_that_is_better_on_other_wings(wings, tmp_path):
    train, test = ([case for case in wings if case.facts.split == split] for split in ("train", "test"))
    path, recipe = tmp_path / "wings.safetensors", AeroRecipe(steps=25, batch=1, bfloat16=False, device="cpu")
    list(train_aero(path, [*train[:6], test[0]], tmp_path, recipe, SHIPPED_MODEL))
    tuned, shipped = FlowModel.load(path, CPU), FlowModel.load(SHIPPED_MODEL, CPU)
    after = score(tuned, test[1:4])
    assert after.cp_error < 0.8 * score(shipped, test[1:4]).cp_error
    assert set(after.rrmse) == {"pressure", "density", "temperature"}
    assert "Mach number is 0.30" in " ".join(tuned.solve(replace(Cloud.of(test[0]), mach=0.3)).doubts)


def test_compressible_cases_are_not_mixed_with_others(cases, wings, tmp_path):
    with pytest.raises(RefusalError, match="each kind"):
        list(train_aero(tmp_path / "out.safetensors", [*cases, *wings], tmp_path, AeroRecipe(), None))


def test_the_shipped_model_on_shapes_that_it_never_saw(cases):
    model, test = FlowModel.load(SHIPPED_MODEL, CPU), [case for case in cases if case.facts.split == "test"][:12]
    scores, flows = score(model, test), [model.solve(Cloud.of(case)) for case in test[:5]]
    inside = [
        (abs(f.cp.numpy() - c.cp) < f.uncertainty(0).cp.numpy()).mean() for f, c in zip(flows, test, strict=False)
    ]
    assert scores.cp_error < 0.08
    assert scores.drag_error < 0.1
    assert 0.8 < np.mean(inside) < 0.97


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_predicts_as_the_cpu_does_and_trains(cases, tmp_path):
    cuda, cloud = torch.device("cuda"), Cloud.of(cases[0])
    ours, theirs = (FlowModel.load(SHIPPED_MODEL, device).solve(cloud) for device in (cuda, CPU))
    assert (ours.cp.cpu() - theirs.cp).abs().mean() < 2e-3
    assert ours.uncertainty(0).drag == pytest.approx(theirs.uncertainty(0).drag, rel=0.3)
    list(
        train_aero(
            tmp_path / "out.safetensors", cases[:8], tmp_path, AeroRecipe(steps=20, device="cuda"), SHIPPED_MODEL
        )
    )
    assert score(FlowModel.load(tmp_path / "out.safetensors", cuda), cases[:8]).cp_error < 0.15
