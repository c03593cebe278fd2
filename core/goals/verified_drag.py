"""Less Drag, with a simulation after every few cycles. Each corrects the model, and only real gains are kept."""

import copy
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch

from ..corpus.labelling import sample
from ..corpus.plan import Draw
from ..delivery.handover import hand_over
from ..delivery.warp import Warp
from ..geometry.shape import Shape
from ..geometry.subject import Subject
from ..methods.problem import Design
from ..protocol.body import Body
from ..protocol.errors import RefusalError
from ..protocol.events import Progress
from ..protocol.settings import OptimizeSettings
from ..training.aero_examples import Example
from ..training.correction import correct
from ..tunnel.installation import InstallationError, find_openfoam
from ..tunnel.layout import QUALITIES, Layout
from ..tunnel.results import flow_report
from ..tunnel.scene import Scene, set_scene
from ..tunnel.simulation import simulating
from .drag import MARGIN, DragGoal, Judged
from .explanations import ENDINGS
from .goal import Ending, Outcome, Search, Telling

ROUNDS, CYCLES = 6, 4  # simulations after the original's, and the most cycles before each
FAILURES = 3  # rounds without a gain, which end the run
LEAST_GAIN = 0.01  # less may be the chance of the mesh, or of a wake that keeps moving


class VerifiedDragGoal(DragGoal):
    def __init__(
        self, subject: Subject, body: Body, settings: OptimizeSettings, where: str, stop: Callable[[], bool]
    ) -> None:
        find_openfoam()
        super().__init__(subject, body, settings, where)
        self.objective.model = copy.deepcopy(self.objective.model)
        self.stop, self.examples = stop, list[Example]()
        self.first: tuple[Scene, Layout] | None = None

    def _simulate(self, body: Body, stage: str) -> Telling[Judged]:
        """On the original's cells. A flow that has not settled is refused, since it proves nothing."""
        first, layout = self.first or (None, None)
        scene = set_scene(body, self.settings, first)
        scene = replace(scene, symmetric=first.symmetric) if first else scene  # the model mirrors its steps
        yield Progress(stage, self.where)
        run = simulating(scene, QUALITIES["quick"], torch.get_num_threads(), self.stop, layout)
        while True:
            try:
                next(run)
                yield Progress(stage, self.where)
            except StopIteration as end:
                solution = end.value
                break
        if not solution.converged:
            raise RefusalError(f"{solution.unrest}, so no gain can be verified: turn Verified off.")
        self.first = self.first or (scene, solution.layout)
        with suppress(RefusalError):  # the forces count, even if the samples do not
            case = sample(Draw("", "", "verified", "other", 0, body, self.settings), solution)
            self.examples.append(Example.of(case, self.subject.centre.device))
        report = flow_report(scene, solution.loads, solution.layout.floor, solution.layout.cell, body, self.settings)
        return Judged(body, scene, solution.wall, replace(report, source=solution.solver))

    def _cycles(self, warp: Warp, search: Search, shape: Shape, left: float, trust: float) -> Telling[Shape]:
        """Go on from a shape, until the corrected model thinks that only this share of its drag is left."""
        yield Progress("Correcting the model", self.where)
        correct(self.objective.model.network, self.examples, self.objective.seed, self.stop)
        self.objective.first = None
        start = self.objective.measure(warp.start)
        measurement = start if shape is warp.start else self.objective.measure(shape)
        if self.stop() or measurement.value == math.inf:
            return shape
        yield Progress("Optimizing", self.where)
        design, _ = yield from search(Design(shape, measurement, trust), MARGIN * left * measurement.value, CYCLES)
        return design.shape

    def _fault(self, before: Judged, best: Judged, result: Judged) -> str | None:
        if self.objective.lacks_lift(before.report.lift, result.report.lift):
            return f"the simulation found that more would cost {self.objective.kept_lift}"
        if result.report.drag > (1 - LEAST_GAIN) * best.report.drag:
            return "the simulation found no gain in the further changes that the model proposed"
        return None

    def pursue(self, warp: Warp, search: Search) -> Telling[Outcome]:
        try:
            before = best = yield from self._simulate(self.original.body, "Simulating the original")
        except RefusalError:
            if not self.stop():
                raise
            return (yield from super().pursue(warp, search))
        self.keep_lift(before.report)
        target, shape, delivered = before.report.drag * (1 - self.settings.reduce), warp.start, None
        fault, failures = None, 0
        for number in range(1, ROUNDS + 1):
            reached = yield from self._cycles(warp, search, shape, target / best.report.drag, 0.5**failures)
            trial, fault = hand_over(warp, reached, None), self.limit(Ending.SETTLED)
            if reached is not shape and self.keeps_bulk(warp, trial) and not self.stop():
                stage = f"Simulating shape {number}; {1 - best.report.drag / before.report.drag:.0%} is verified"
                try:
                    result = yield from self._simulate(self.body_of(trial), stage)
                    if not (fault := self._fault(before, best, result)):
                        best, shape, delivered = result, reached, trial
                except InstallationError:
                    raise
                except RefusalError:
                    fault = "the further shapes could not be simulated, or their flow did not settle"
            failures += fault is not None
            if best.report.drag <= target or self.stop() or failures == FAILURES:
                break
        yield Progress("Measuring the result", self.where)
        limit = ENDINGS[Ending.STOPPED] if self.stop() else fault or ENDINGS[Ending.OUT_OF_CYCLES]
        outcome = self.outcome(warp, delivered or hand_over(warp, warp.start, None), before, best, limit)
        source = f"The drag was simulated before and after, by {before.report.source} at Quick."
        return replace(outcome, assumptions=(source, *outcome.assumptions))
