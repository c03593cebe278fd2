"""The figures of a finished optimization: in SI units, and measured on the delivered mesh."""

from dataclasses import dataclass

REPORT_FORMAT = 1


@dataclass(frozen=True)
class Figures:
    """One shape's measurements. Those from elasticity are None where the object could not be analysed."""

    size: tuple[float, float, float]  # m
    volume: float  # m³
    mass: float  # kg
    compliance: float | None = None  # J, summed over the load cases
    peak_displacement: float | None = None  # m, in the worst load case
    peak_stress: float | None = None  # Pa, von Mises, in the worst load case
    safety_factor: float | None = None  # only when the user gave the force


@dataclass(frozen=True)
class Report:
    goal: str
    method: str
    before: float  # m³ or J
    after: float
    target: float
    reached: bool
    limit: str | None  # one sentence on what stopped a run that missed its target
    seconds: float
    cycles: int
    device: str
    material: str
    original: Figures
    optimized: Figures
    assumptions: tuple[str, ...]  # sentences: supports, load, symmetry, the thickness given to sheets
    warnings: tuple[str, ...]  # sentences: an implausible size, an analysis that could not be made
    format: int = REPORT_FORMAT
