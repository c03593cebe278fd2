"""The method on a prior with a known flow: a Gaussian that is wide along one axis and narrow along the other."""

import torch

from fairform.core.methods.descent import DescentSettings, descend
from fairform.core.methods.fcso import CorrectionSettings, correct

SPREAD = torch.tensor([3.0, 0.01])
ANCHOR, NOISE = torch.tensor([[2.0, 0.0]]), torch.tensor([[0.7, -1.2]])
SETTINGS = CorrectionSettings(noise=0.4, steps=8)


def velocity(x_t, t):
    t = t[:, None]
    return (t * SPREAD**2 - (1 - t)) / (t**2 * SPREAD**2 + (1 - t) ** 2) * x_t


def indifferent(latent):
    return 0 * latent.sum()


def test_descent_finds_the_bottom_of_a_bowl():
    bottom = torch.tensor([[0.3, -0.2]])
    latent, loss = descend(lambda z: (z - bottom).square().sum(), torch.zeros(1, 2), DescentSettings(60, 0.05))
    torch.testing.assert_close(latent, bottom, atol=0.01, rtol=0)
    assert loss < 1e-3


def test_an_unchanged_shape_stays_unchanged():
    torch.testing.assert_close(
        correct(velocity, indifferent, ANCHOR, ANCHOR, torch.tensor(0.0), NOISE, SETTINGS), ANCHOR
    )


def test_the_flow_removes_an_implausible_change_and_keeps_a_plausible_one():
    change = correct(velocity, indifferent, ANCHOR + 0.5, ANCHOR, torch.tensor(0.0), NOISE, SETTINGS) - ANCHOR
    assert change[0, 0] > 0.45
    assert abs(change[0, 1]) < 0.01


def test_guidance_wins_back_the_objective():
    def loss(latent):
        return -latent[0, 0] - 0.3 * latent[0, 1]

    proposal = ANCHOR + 0.5
    guided = correct(velocity, loss, proposal, ANCHOR, loss(proposal), NOISE, SETTINGS)
    unguided = correct(velocity, indifferent, proposal, ANCHOR, torch.tensor(0.0), NOISE, SETTINGS)
    assert loss(guided) <= loss(proposal) < loss(unguided)
    assert guided[0, 0] > proposal[0, 0]
    assert guided[0, 1] < 0.1
