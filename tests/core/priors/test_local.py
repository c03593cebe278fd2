from copy import deepcopy

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from fairform.core.geometry.field import distance_field
from fairform.core.geometry.subject import take_in
from fairform.core.priors.local import load_prior
from fairform.core.protocol.body import Body
from fairform.core.protocol.errors import RefusalError
from fairform.core.shapes import examples
from fairform.core.weights.files import SHIPPED

CPU = torch.device("cpu")


@pytest.fixture(scope="module", params=[examples.chair, examples.bracket])
def field(request):
    """The examples are not among the generator's shapes, so the prior has not seen them."""
    mesh = request.param()
    subject = take_in(Body(np.array(mesh.vertices), np.array(mesh.faces)), "+z", 64, CPU)
    return distance_field(subject.solid.mesh, subject.skin, subject.grid)[None]


def test_the_shipped_autoencoder_reconstructs_unseen_objects(field):
    prior = load_prior(CPU)
    assert (prior.field(prior.encode(field)) - field)[field.abs() < 1].abs().mean() < 0.1


def test_the_shipped_flow_removes_noise(field):
    prior, t = load_prior(CPU), torch.tensor([0.6])
    latent = prior.encode(field)
    x_t = t * latent + (1 - t) * torch.randn(latent.shape, generator=torch.Generator().manual_seed(0))
    noisy, denoised = (
        (prior.field(z) - prior.field(latent))[field.abs() < 1].abs().mean()
        for z in (x_t / t, x_t + (1 - t) * prior.velocity(x_t, t))
    )
    assert denoised < noisy / 2


def test_saved_weights_load_unchanged(tmp_path):
    load_prior(CPU).save(tmp_path / "copy.safetensors", {})
    torch.testing.assert_close(
        load_prior(CPU, tmp_path / "copy.safetensors").state_dict(), load_prior(CPU).state_dict()
    )


def test_weights_that_are_not_finite_neither_replace_a_file_nor_load(tmp_path):
    path, prior = tmp_path / "mine.safetensors", deepcopy(load_prior(CPU))
    prior.save(path, {})
    sound = path.read_bytes()
    next(prior.parameters()).detach().fill_(1e6)  # beyond half precision
    with pytest.raises(RefusalError, match="diverged"):
        prior.save(path, {})
    assert path.read_bytes() == sound
    path.write_bytes(sound[:-2] + b"\xff\xff")
    with pytest.raises(RefusalError, match="damaged"):
        load_prior(CPU, path)


def test_damaged_and_foreign_weights_are_refused(tmp_path):
    shipped = SHIPPED / "prior.safetensors"
    (tmp_path / "cut.safetensors").write_bytes(shipped.read_bytes()[:100_000])
    save_file(load_file(shipped), tmp_path / "later.safetensors", {"kind": "local-prior", "format": "99"})
    with pytest.raises(RefusalError, match="damaged"):
        load_prior(CPU, tmp_path / "cut.safetensors")
    with pytest.raises(RefusalError, match="known format"):
        load_prior(CPU, tmp_path / "later.safetensors")
