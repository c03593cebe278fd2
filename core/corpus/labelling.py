"""From a drawn body to a case: simulate it, and sample the solution."""

from collections.abc import Iterator

import numpy as np
import torch

from ..protocol.errors import RefusalError
from ..tunnel.installation import InstallationError
from ..tunnel.layout import Quality, lay_out
from ..tunnel.scene import set_scene
from ..tunnel.simulation import simulate
from ..tunnel.solution import Solution
from .cases import Case, Facts
from .plan import Draw

SURFACE_SAMPLES = {True: 4096, False: 6144}  # of a half-model, and of a whole one
NORMAL_WEIGHT = 0.3  # lengths: thinning by place alone picks sides at random, which adds 2.5% of noise to the drag
SUM_TOLERANCE = 0.1  # of the force, by which the samples may miss it
AIR_SAMPLES = 1024
AIR_REACH = (1.5, 4.0)  # roots of the frontal area, beside the body and behind it


def _spread(points: np.ndarray, count: int) -> np.ndarray:
    """An even thinning that lists neighbours together: cut into halves of halves, and take the median of each piece."""
    order, cuts = np.arange(len(points)), np.array([0, count])
    while True:
        starts = cuts * len(points) // count
        piece, here = np.repeat(np.arange(len(cuts) - 1), np.diff(starts)), points[order]
        sides = np.maximum.reduceat(here, starts[:-1]) - np.minimum.reduceat(here, starts[:-1])
        order = order[np.lexsort((points[order, sides.argmax(1)[piece]], piece))]
        if len(cuts) > count:
            return order[(starts[:-1] + starts[1:]) // 2]
        cuts = np.union1d(cuts, (cuts[:-1] + cuts[1:]) // 2)


def sample(draw: Draw, solution: Solution) -> Case:
    scene, half = solution.scene, solution.layout.half
    points, normals = scene.skin.points.numpy(), scene.skin.normals.numpy()
    wet = solution.wetted(points, normals)
    stored = np.flatnonzero(wet & ((points[:, 1] >= 0) | (not half)))
    if len(stored) < SURFACE_SAMPLES[half]:
        raise RefusalError("The air reaches too little of the surface: thicken the object, or close it.")
    stored = stored[_spread(np.c_[points, NORMAL_WEIGHT * normals][stored], SURFACE_SAMPLES[half])]
    cp, shear = solution.on_surface(points[stored], normals[stored])
    shear -= (shear * normals[stored]).sum(1, keepdims=True) * normals[stored]

    (low, high), (beside, behind) = scene.solid.mesh.bounds.numpy(), np.multiply(AIR_REACH, scene.frontal_area**0.5)
    centres, flow = solution.cells.centres, solution.flow
    near = np.flatnonzero(((centres > low - beside) & (centres < high + np.array([behind, beside, beside]))).all(1))
    near = near[_spread(centres[near], AIR_SAMPLES)]
    facts = Facts(
        name=draw.name,
        base=draw.base,
        family=draw.family,
        group=draw.group,
        warp=draw.warp,
        reference=draw.reference,
        length=scene.length,
        speed=draw.settings.speed,
        reynolds=scene.reynolds,
        yaw=draw.settings.yaw,
        pitch=draw.settings.pitch,
        ground=float(solution.layout.low[2]) if solution.layout.grounded else None,
        half=half,
        size=(high - low).tolist(),
        frontal_area=scene.frontal_area,
        wetted_area=float(scene.skin.areas[torch.tensor(wet)].sum()),
        force=solution.force.tolist(),
        friction=solution.friction.tolist(),
        moment=solution.moment.tolist(),
        cd_spread=solution.cd_spread,
        steady=solution.steady,
        iterations=solution.iterations,
        cell=solution.layout.cell,
        quality=solution.quality.name,
        solver=solution.solver,
    )
    air = centres[near], flow.velocity[near], flow.cp[near], flow.eddy_viscosity[near]
    case = Case(facts, points[stored], normals[stored], cp, shear, *air)
    if not abs(case.summed_drag - facts.force[0]) < SUM_TOLERANCE * np.linalg.norm(facts.force):
        raise RefusalError(f"The samples add up to Cd {case.summed_drag:.3f}, and the cells to {facts.force[0]:.3f}.")
    return case


def label(family: list[Draw], quality: Quality, done: frozenset[str]) -> Iterator[tuple[str, Case | str]]:
    """For a body and its warps, less those done: each name, with its case or the reason why there is none."""
    first = None
    for draw in family:
        if draw.name in done:
            continue
        try:
            first = first or set_scene(family[0].body, family[0].settings)
            scene = set_scene(draw.body, draw.settings, like=first) if draw.warp else first
            solution = simulate(
                scene, quality, like=lay_out(first, quality) if scene.symmetric == first.symmetric else None
            )
            if not solution.converged:
                raise RefusalError(f"{solution.unrest}.")
            yield draw.name, sample(draw, solution)
        except (InstallationError, OSError, MemoryError):
            raise  # no fault of this shape
        except RefusalError as refusal:
            yield draw.name, str(refusal)
        except Exception as error:  # one odd shape must not block every later run
            yield draw.name, f"Fairform failed on it ({type(error).__name__}: {error})."
