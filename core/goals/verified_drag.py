"""Less Drag, with a simulation after every few cycles. Each corrects the model, and only real gains are kept."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch

from ..corpus.labelling import sample
from ..corpus.plan import Draw
from ..delivery.handover import hand_over
from ..delivery.warp import Warp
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
from .goal import Ending, Outcome, Search, Telling

ROUNDS, CYCLES = 6, 4  # simulations after the original's, and the most cycles before each
FAILURES = 3  # rounds without a gain, which end the run
LIFT_SLACK = 0.03  # of the lift and the drag together: simulations of like shapes differ by so much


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
        layout = layout if layout and layout.half <= scene.symmetric else None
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
            cause = solution.unrest if solution.finished else "The simulation was stopped"
            raise RefusalError(f"{cause}, so no gain can be verified: turn Verified off.")
        self.first = self.first or (scene, solution.layout)
        with suppress(RefusalError):  # the forces count, even if the samples do not
            case = sample(Draw("", "", "verified", "other", 0, body, self.settings), solution)
            self.examples.append(Example.of(case, self.subject.centre.device))
        report = flow_report(scene, solution.loads, solution.layout.floor, solution.layout.cell, body, self.settings)
        return Judged(body, scene, solution.wall, replace(report, source=solution.solver))

    def _keeps_lift(self, before: Judged, after: Judged) -> bool:
        lift, drag = before.report.lift, before.report.drag
        return self.objective.lift_sign * (after.report.lift - lift) >= -LIFT_SLACK * (abs(lift) + drag)

    def pursue(self, warp: Warp, search: Search) -> Telling[Outcome]:
        before = best = yield from self._simulate(self.original.body, "Simulating the original")
        self.keep_lift(before.report)
        target, shape, delivered = before.report.drag * (1 - self.settings.reduce), warp.start, None
        ending, failures, simulations = Ending.OUT_OF_CYCLES, 0, 1
        for number in range(1, ROUNDS + 1):
            yield Progress("Correcting the model", self.where)
            correct(self.objective.model.network, self.examples, self.settings.seed + number)
            self.objective.first = None
            measurement = self.objective.measure(warp.start)
            measurement = measurement if shape is warp.start else self.objective.measure(shape)
            yield Progress("Optimizing", self.where)
            aim = MARGIN * measurement.value * target / best.report.drag
            design, _ = yield from search(Design(shape, measurement, 0.5**failures), aim, CYCLES)
            trial, result = hand_over(warp, design.shape, None), None
            try:
                if design.shape is not shape and not self.stop():
                    stage = f"Simulating shape {number}; {1 - best.report.drag / before.report.drag:.0%} is verified"
                    result, simulations = (yield from self._simulate(self.body_of(trial), stage)), simulations + 1
            except InstallationError:
                raise
            except RefusalError:  # a shape that cannot be simulated is no gain
                pass
            if result and result.report.drag < best.report.drag and self._keeps_lift(before, result):
                best, shape, delivered = result, design.shape, trial
            else:
                failures += 1
            if best.report.drag <= target or self.stop() or failures == FAILURES:
                ending = Ending.STOPPED if self.stop() else Ending.SETTLED
                break
        yield Progress("Measuring the result", self.where)
        outcome = self.outcome(warp, delivered or hand_over(warp, warp.start, None), before, best, ending)
        source = f"Both drags were simulated by {before.report.source} at Quick, in a run of {simulations} simulations."
        return replace(outcome, assumptions=(source, *outcome.assumptions))
