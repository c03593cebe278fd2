"""The driver: from the user's mesh and settings to a stream of events."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch

from .delivery.fitting import Fairness
from .delivery.handover import hand_over
from .delivery.holds import find_holds
from .delivery.warp import Warp
from .device import choose_device, device_name
from .elasticity.loading import find_loading
from .explanations import Ending, assumptions, explain_miss
from .geometry.subject import take_in
from .methods.catalogue import METHODS
from .methods.problem import Design, Problem
from .objectives.compliance import Compliance
from .objectives.volume import Volume
from .priors.local import load_prior
from .protocol.body import Body
from .protocol.events import Event, Frame, Progress, Result
from .protocol.materials import MATERIALS
from .protocol.report import Report
from .protocol.settings import OptimizeSettings
from .reporting import assess, needs_analysis

# Lightening keeps faces nearly parallel to themselves. Stiffening lets members taper, but hardly curve.
FAIRNESS = {
    "volume": Fairness(tilt=35, bend=7, uneven=1, stride=10, rim=0.3, shear=0.5),
    "compliance": Fairness(tilt=10, bend=5, uneven=0.03, stride=3, rim=0.6, shear=0.1),
}
MOST_CYCLES = 14
STALL = 0.02  # the least that three cycles together must gain
REACHED = 0.0025  # of the starting value: how close to the target counts


def warm_up() -> str:
    """Load the weights, so that the first job starts at once, and name the device."""
    device = choose_device("auto")
    load_prior(device)
    return device_name(device)


def optimize(body: Body, settings: OptimizeSettings, stop: Callable[[], bool] = lambda: False) -> Iterator[Event]:
    """Yield progress and frames, then the result. Once `stop()` is true, the shape so far is the result."""
    began, device = time.perf_counter(), choose_device(settings.device)
    where = device_name(device)
    yield Progress("Reading the shape", where)
    subject = take_in(body, settings.up, settings.resolution, device)
    loading = find_loading(subject, body.support, body.load, settings)
    structure = Compliance(loading, MATERIALS[settings.material], subject.grid.spacing)
    objective = {"volume": Volume(), "compliance": structure}[settings.goal]
    holds = find_holds(subject, loading, settings, needs_analysis(body, settings))

    yield Progress("Preparing the warp", where)
    warp = Warp(subject, holds, FAIRNESS[settings.goal], objective.keeps_mass, settings.keep_topology)

    yield Progress("Optimizing", where)
    design = Design(warp.start, objective.measure(warp.start))
    if needs_analysis(body, settings) and structure.first is None:
        structure.solve(warp.start)  # a load that nothing carries is refused now, and not after the run
    values = [before := design.measurement.value]
    target = before * (1 - settings.reduce)
    problem = Problem(load_prior(device), objective, warp, subject.grid, design, target)
    trials = METHODS[settings.method](problem, torch.Generator().manual_seed(settings.seed))

    def frame(cycle: int, positions: np.ndarray) -> Frame:
        fraction = min(math.log(before / values[-1]) / math.log(before / target), 1.0)
        return Frame(cycle, fraction, values[-1] / before, positions)

    ending = Ending.OUT_OF_CYCLES
    for cycle, trial in enumerate(islice(trials, MOST_CYCLES), 1):
        positions = subject.to_world(warp.positions(trial.shape))
        yield frame(cycle, positions)  # at once, with the last figure: solving for its own may take a second
        design = trial.outcome
        values.append(value := design.measurement.value)
        if design.shape is not trial.shape:  # the step was dropped
            positions = subject.to_world(warp.positions(design.shape))
        yield frame(cycle, positions)
        if value <= target or stop() or (cycle >= 3 and value > (1 - STALL) * values[-4]):
            ending = Ending.STOPPED if stop() else Ending.SETTLED
            break

    yield Progress("Measuring the result", where)
    exact = target if settings.goal == "volume" and values[-1] <= target else None
    delivered = hand_over(warp, design.shape, exact)
    outcome = assess(structure, warp.start, delivered, subject, body, settings)
    after = getattr(outcome.optimized, settings.goal)
    reached = after <= target + REACHED * before
    report = Report(
        goal=settings.goal,
        method=settings.method,
        before=before,
        after=after,
        target=target,
        reached=reached,
        limit=None if reached else explain_miss(warp, design.shape, after / before, settings, ending),
        seconds=time.perf_counter() - began,
        cycles=len(values) - 1,
        device=where,
        material=settings.material,
        original=outcome.original,
        optimized=outcome.optimized,
        assumptions=assumptions(subject, loading, holds, max(outcome.original.size), settings),
        warnings=outcome.warnings,
    )
    user = outcome.user
    splits, faces, origins = (part.cpu().numpy() for part in (user.splits, user.mesh.faces, user.origins))
    yield Result(subject.to_world(user.mesh.vertices), splits, faces, origins, outcome.fields, report)
