from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
import trimesh

from fairform.core.elasticity.analysis import analyse
from fairform.core.geometry.mesh import Mesh
from fairform.core.geometry.sampling import scatter
from fairform.core.geometry.skin import Skin
from fairform.core.protocol.errors import RefusalError
from fairform.core.protocol.materials import MATERIALS

STEEL = MATERIALS["steel"]


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


@dataclass(frozen=True)
class Problem:
    mesh: Mesh
    skin: Skin
    held: torch.Tensor
    forces: torch.Tensor
    spacing: float

    def solve(self, previous=None):
        return analyse(self.mesh, self.skin, self.held, self.forces, STEEL, self.spacing, previous)

    def turned(self, degrees, axis=(0, 1, 0)):
        turn = torch.tensor(trimesh.transformations.rotation_matrix(np.radians(degrees), axis)[:3, :3]).T
        skin = Skin(self.skin.points @ turn, self.skin.normals @ turn, self.skin.areas)
        return replace(
            self, mesh=Mesh(self.mesh.vertices @ turn, self.mesh.faces), skin=skin, forces=self.forces @ turn
        )


def cantilever(parts, spacing, forces=((0, 0, 1),), loaded=lambda points: True, count=12_000):
    """The parts, clamped on the plane x = 0 and loaded evenly on their faces in the plane x = 1."""
    joined = trimesh.util.concatenate(parts)
    mesh = Mesh(torch.tensor(joined.vertices), torch.tensor(joined.faces))
    face, points = scatter(mesh, count)
    vectors = mesh.area_vectors[face]
    skin = Skin(points, torch.nn.functional.normalize(vectors), vectors.norm(dim=1) / face.bincount()[face])
    shares = skin.areas * ((points[:, 0] > 1 - 1e-9) & loaded(points))
    forces = torch.tensor(forces).double()[:, None] * (shares / shares.sum())[:, None]
    return Problem(mesh, skin, points[:, 0] < 1e-9, forces, spacing)


def beam(width, height, start=0, end=1, y=0):
    return box([start, y - width / 2, -height / 2], [end, y + width / 2, height / 2])


def tip_deflection(width, height):
    return 4 / (STEEL.young * width * height**3)


def test_a_slender_cantilever_follows_beam_theory():
    solution = cantilever([beam(0.04, 0.03)], 0.008, forces=[(0, 0, 1), (0, 1, 0), (1, 0, 0)]).solve()
    expected = [tip_deflection(0.04, 0.03), tip_deflection(0.03, 0.04), 1 / (STEEL.young * 0.04 * 0.03)]
    tip = solution.displacement(torch.tensor([[1.0, 0, 0]]).double())[:, 0]
    assert [tip[0, 2], tip[1, 1], tip[2, 0]] == pytest.approx(expected, rel=0.01)
    assert solution.compliance == pytest.approx(sum(expected), rel=0.01)
    assert solution.peak_displacement == pytest.approx(expected[0], rel=0.01)

    root_stress = 6 / (0.04 * 0.03**2)
    assert solution.peak_stress == pytest.approx(root_stress, rel=0.05)
    top, axis = solution.von_mises(torch.tensor([[0.5, 0, 0.015], [0.5, 0, 0]]).double())[0]
    assert top == pytest.approx(root_stress / 2, rel=0.03)
    assert axis < 0.05 * top


@pytest.mark.parametrize("cells", [2, 0.5])
@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 2, 3)])
def test_a_thin_turned_beam_follows_beam_theory(cells, axis):
    side = 0.015 * cells
    solution = cantilever([beam(side, side)], 0.015).turned(30, axis).solve()
    assert solution.compliance == pytest.approx(tip_deflection(side, side), rel=0.03)


def test_a_wire_far_thinner_than_a_cell_holds_together():
    solution = cantilever([beam(0.002, 0.002)], 0.02).turned(40, (1, 2, 3)).solve()
    assert solution.compliance == pytest.approx(tip_deflection(0.002, 0.002), rel=0.1)


def test_a_tube_is_hollow():
    lining = beam(0.052, 0.052, 0.004, 0.996)
    lining.invert()
    solution = cantilever([beam(0.06, 0.06), lining], 0.016).solve()
    assert solution.compliance == pytest.approx(4 / (STEEL.young * (0.06**4 - 0.052**4)), rel=0.03)


def test_overlapping_parts_count_once():
    solution = cantilever([beam(0.04, 0.04, 0, 0.7), beam(0.04, 0.04, 0.2, 1)], 0.015).solve()
    assert solution.compliance == pytest.approx(tip_deflection(0.04, 0.04), rel=0.01)


def test_neighbours_with_a_clear_gap_move_apart():
    parts = [beam(0.02, 0.02), beam(0.02, 0.02, y=0.032)]
    solution = cantilever(parts, 0.01, loaded=lambda points: points[:, 1] < 0.016).turned(30, (0, 0, 1)).solve()
    assert solution.compliance == pytest.approx(tip_deflection(0.02, 0.02), rel=0.03)


@pytest.mark.parametrize("degrees", [0, 25, 45])
def test_parts_that_miss_by_a_hair_are_joined(degrees):
    parts = [beam(0.04, 0.04, 0, 0.5), beam(0.04, 0.04, 0.5 + 0.45 * 0.015, 1)]
    solution = cantilever(parts, 0.015).turned(degrees, (0, 1, 1)).solve()
    assert solution.compliance == pytest.approx(tip_deflection(0.04, 0.04), rel=0.1)


def test_a_shape_that_held_together_still_does_when_a_gap_grows():
    def split(gap):
        return cantilever([beam(0.04, 0.04, 0, 0.5), beam(0.04, 0.04, 0.5 + gap * 0.015, 1)], 0.015)

    with pytest.raises(RefusalError):
        split(1.4).solve()
    assert split(1.4).solve(split(0.4).solve()).compliance == pytest.approx(tip_deflection(0.04, 0.04), rel=0.5)


@pytest.mark.parametrize("degrees", [0, 30])
@pytest.mark.parametrize(
    "motion",
    [
        pytest.param(lambda p: p * p.new_tensor([0, 0, 1]), id="deepen"),
        pytest.param(lambda p: p * p.new_tensor([0, 1, 0]), id="widen"),
        pytest.param(lambda p: p * p.new_tensor([0, 0, 1]) * (0.6 - p[:, :1]), id="taper"),
    ],
)
def test_the_sensitivity_agrees_with_finite_differences(motion, degrees):
    def moved(step):
        part = beam(0.05, 0.04).subdivide().subdivide()
        part.vertices = part.vertices + step * motion(torch.tensor(part.vertices)).numpy()
        return cantilever([part], 0.02)

    start = moved(0)
    outwards = (motion(start.skin.points) * start.skin.normals).sum(1)
    predicted = (start.turned(degrees).solve().sensitivity * start.skin.areas * outwards).sum()
    less, more = (moved(step).turned(degrees).solve().compliance for step in (-0.05, 0.05))
    assert predicted == pytest.approx((more - less) / 0.1, rel=0.05)


def test_the_sensitivity_is_the_energy_density_point_by_point():
    problem = cantilever([beam(0.04, 0.04)], 0.015)
    x, _, z = problem.skin.points.T
    expected = -((12 * (1 - x) * z / 0.04**4) ** 2) / STEEL.young
    error = (problem.turned(30, (1, 2, 3)).solve().sensitivity - expected)[x > 0.05]
    assert error.norm() < 0.05 * expected[x > 0.05].norm()


def test_compliance_varies_smoothly_as_a_shoulder_crosses_the_cells():
    def ratio(shoulder):
        parts = [beam(0.06, 0.06, 0, shoulder), beam(0.03, 0.03, 0.1, 1)]
        outer = (1 - shoulder) ** 3
        theory = tip_deflection(0.06, 0.06) * (1 - outer) + tip_deflection(0.03, 0.03) * outer
        return cantilever(parts, 0.015).turned(20).solve().compliance / theory

    ratios = [ratio(shoulder) for shoulder in np.linspace(0.3, 0.33, 6)]
    assert ratios == pytest.approx([1] * 6, rel=0.04)
    assert np.ptp(ratios) < 0.02


def test_fields_are_sensible_at_hidden_sliver_and_outside_points():
    needle = box([0.5, 0, 0], [0.5003, 0.0003, 0.06])
    problem = cantilever([beam(0.04, 0.04), beam(0.01, 0.01, 0.2, 0.3), needle], 0.015).turned(30, (1, 2, 3))
    solution = problem.solve()
    points = torch.cat([problem.mesh.vertices, problem.mesh.vertices + 0.05, problem.mesh.vertices * 9 - 3])
    assert solution.displacement(points).norm(dim=2).max() < 1.02 * tip_deflection(0.04, 0.04)
    assert solution.von_mises(points).max() < 1.5 * 6 / 0.04**3


@pytest.mark.parametrize(
    ("parts", "change", "message"),
    [
        ([beam(0.04, 0.04)], lambda p: replace(p, held=p.held & False), "Nothing is supported"),
        ([beam(0.04, 0.04)], lambda p: replace(p, held=p.held | True), "No load reaches"),
        ([beam(0.04, 0.04)], lambda p: replace(p, forces=p.forces * torch.nan), "did not converge"),
        ([beam(0.04, 0.04, 0, 0.45), beam(0.04, 0.04, 0.5, 1)], lambda p: p, "no support holds"),
        ([beam(0.04, 0.04), beam(0.04, 0.04, 0.4, 0.6, y=0.1)], lambda p: p, "floats free"),
    ],
)
def test_an_unsolvable_problem_is_refused(parts, change, message):
    with pytest.raises(RefusalError, match=message):
        change(cantilever(parts, 0.02)).solve()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("degrees", [0, 30])
def test_cuda_agrees_with_the_cpu(degrees):
    parts = [beam(0.1, 0.08, 0, 0.4), beam(0.04, 0.03, 0.3, 1)]
    problem = cantilever(parts, 0.01, forces=[(0, 0, 1), (0, 1, 0)]).turned(degrees, (1, 2, 3))
    mesh = Mesh(problem.mesh.vertices.cuda(), problem.mesh.faces.cuda())
    skin = Skin(problem.skin.points.cuda(), problem.skin.normals.cuda(), problem.skin.areas.cuda())
    cpu, cuda = problem.solve(), Problem(mesh, skin, problem.held.cuda(), problem.forces.cuda(), 0.01).solve()

    for name in ("compliance", "peak_displacement", "peak_stress"):
        assert getattr(cuda, name) == pytest.approx(getattr(cpu, name), rel=1e-3)
    points = torch.cat([problem.mesh.vertices, problem.mesh.vertices + 0.5])
    for found, expected in (
        (cuda.sensitivity, cpu.sensitivity),
        (cuda.displacement(points.cuda()), cpu.displacement(points)),
        (cuda.von_mises(points.cuda()), cpu.von_mises(points)),
    ):
        assert found.is_cuda
        assert (found.cpu() - expected).norm() < 1e-2 * expected.norm()
