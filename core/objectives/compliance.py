"""The work that the loads do on the object: the lower, the stiffer."""

from dataclasses import dataclass

from ..elasticity.analysis import Solution, analyse
from ..elasticity.loading import Loading
from ..geometry.shape import Shape
from ..protocol.materials import Material
from .objective import Measurement


@dataclass
class Compliance:
    loading: Loading
    material: Material
    spacing: float
    first: Solution | None = None  # of the original shape, which is the first to be solved
    keeps_mass = True
    noise = 0.0

    def solve(self, shape: Shape) -> Solution:
        held, forces = self.loading.support.points, self.loading.forces_on(shape.skin)
        solution = analyse(shape.mesh, shape.skin, held, forces, self.material, self.spacing, self.first)
        self.first = self.first or solution
        return solution

    def measure(self, shape: Shape) -> Measurement:
        solution = self.solve(shape)
        return Measurement(solution.compliance, solution.sensitivity)
