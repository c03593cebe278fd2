"""The figures of a finished job: in SI units, and measured on the delivered mesh."""

from dataclasses import dataclass

REPORT_FORMAT = 2
FLOW_REPORT_FORMAT = 2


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
    drag: float | None = None  # N; these four only when drag is the goal
    lift: float | None = None
    cd: float | None = None
    frontal_area: float | None = None  # m²


@dataclass(frozen=True)
class Report:
    goal: str
    method: str
    before: float  # m³, J or N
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
    after_range: tuple[float, float] | None = None  # the 90% interval, if `before` and `after` are estimates
    format: int = REPORT_FORMAT


@dataclass(frozen=True)
class PartForces:
    """One part's share of a `FlowReport`'s figures. Each adds up to the whole's."""

    name: str
    cd: float  # over the whole's frontal area
    frontal_area: float  # m², where the wind meets this part first
    drag: float  # N
    lift: float
    side_force: float
    pitching_moment: float  # N m about the centre of the whole's box


@dataclass(frozen=True)
class FlowReport:
    """Drag is along the wind, lift is square to it and upwards, and the side force is along lift x drag."""

    cd: float  # the three coefficients are over the dynamic pressure and the frontal area
    cl: float
    frontal_area: float  # m², seen along the wind
    drag: float  # N
    lift: float
    side_force: float
    friction_drag: float  # N, the part of the drag that is not pressure
    pitching_moment: float  # N m about the centre of the object's box, nose up
    cd_spread: float | None  # the standard deviation of Cd over the iterations that were averaged; None if predicted
    wind: tuple[float, float, float]  # the unit vector along which the air moves, in the object's coordinates
    speed: float  # m/s
    density: float  # kg/m³
    reynolds: float  # over the object's longest side
    source: str  # the solver and its version, or the model
    quality: str | None  # these three are None for a prediction
    cells: int | None
    iterations: int | None
    seconds: float
    assumptions: tuple[str, ...]  # sentences: wind, ground, symmetry, the thickness given to sheets
    warnings: tuple[str, ...]  # sentences: an implausible size, a flow that never settled
    estimate: bool = False  # predicted, and not simulated
    parts: tuple[PartForces, ...] = ()
    doubts: tuple[str, ...] = ()  # sentences: an unfamiliar shape or condition, parts too small to resolve
    cd_range: tuple[float, float] | None = None  # the 90% interval of an estimate
    format: int = FLOW_REPORT_FORMAT


def sentences(*candidates: str | bool | None) -> tuple[str, ...]:
    return tuple(sentence for sentence in candidates if isinstance(sentence, str) and sentence)
