import pytest
import torch

from fairform.core.delivery.lattice import Grain, Lattice

LATTICE = Lattice.over([1.0, 0.6, 0.8], (False, True, False), 900, Grain())
RANDOM = torch.Generator().manual_seed(0)
COEFFICIENTS = torch.randn(LATTICE.size, generator=RANDOM).double() * 0.01
POINTS = (torch.rand(200, 3, generator=RANDOM).double() - 0.5) * 0.59
DIRECTIONS = torch.nn.functional.normalize(torch.randn(200, 3, generator=RANDOM).double())


def test_the_gradient_agrees_with_finite_differences():
    step = 1e-6 * DIRECTIONS
    change = LATTICE.move(POINTS + step, COEFFICIENTS) - LATTICE.move(POINTS - step, COEFFICIENTS)
    gradient = LATTICE.probe(POINTS).deform(COEFFICIENTS)[1]
    torch.testing.assert_close(
        change / 2e-6 - DIRECTIONS, (gradient @ DIRECTIONS[..., None])[..., 0], atol=1e-5, rtol=0
    )


def test_any_coefficients_keep_a_mirror_plane():
    mirror = torch.tensor([1, -1, 1])
    torch.testing.assert_close(LATTICE.move(POINTS * mirror, COEFFICIENTS), LATTICE.move(POINTS, COEFFICIENTS) * mirror)


def test_rows_and_pull_backs_measure_the_same_motion():
    probe = LATTICE.probe(POINTS)
    displacement, gradient = probe.deform(COEFFICIENTS)
    along = (displacement * DIRECTIONS).sum(1)
    strain = torch.einsum("pi,pij,pj->p", DIRECTIONS, gradient, DIRECTIONS)
    torch.testing.assert_close(LATTICE.rows(POINTS, DIRECTIONS, stretch=False) @ COEFFICIENTS, along)
    torch.testing.assert_close(LATTICE.rows(POINTS, DIRECTIONS, stretch=True) @ COEFFICIENTS, strain)
    assert float(probe.pull_back(DIRECTIONS) @ COEFFICIENTS) == pytest.approx(float(along.sum()))
