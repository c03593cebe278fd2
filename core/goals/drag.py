"""Less Drag, as far as the flow model can tell."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree

from ..aero.intake import Intake, take_in
from ..aero.model import Flow, load_model
from ..cores import keep_freed_memory
from ..delivery.handover import Delivered, hand_over
from ..delivery.outline_holds import find_outline_holds
from ..delivery.warp import Warp
from ..geometry.mesh import Mesh
from ..geometry.refinement import Refinement
from ..geometry.shape import Shape
from ..geometry.subject import Subject
from ..methods.problem import Design
from ..objectives.drag import Drag
from ..protocol.body import Body
from ..protocol.errors import RefusalError
from ..protocol.events import Progress
from ..protocol.report import Figures, FlowReport, sentences
from ..protocol.settings import OptimizeSettings
from ..tunnel.painting import paint
from ..tunnel.results import dynamic_pressure, flow_report
from ..tunnel.scene import Scene
from ..tunnel.wall import Wall
from .explanations import ENDINGS, folded_faces, held, kept_symmetry
from .goal import Ending, Outcome, Search, Telling, bulk

MOST_CYCLES = 12
MARGIN = 0.975  # of the target: the result is measured anew, with other samples
NOTABLE_LIFT = 0.1  # as a coefficient: less is an accident of the shape, and within the model's error
NEAR = 8  # dense points that give a vertex its colour during the run


@dataclass(frozen=True)
class Judged:
    """A body, and the air's action on it."""

    body: Body
    scene: Scene
    wall: Wall
    report: FlowReport


class DragGoal:
    def __init__(self, subject: Subject, body: Body, settings: OptimizeSettings, where: str) -> None:
        keep_freed_memory()
        self.subject, self.settings, self.where = subject, settings, where
        model = load_model(settings.model, subject.centre.device)
        if model.knows_mach:
            raise RefusalError(f"The model {settings.model!r} is for compressible air: choose another to cut drag.")
        intake = take_in(body, settings)
        self.objective = Drag(model, subject, intake, dynamic_pressure(settings), settings.seed)
        self.original, self.first_flow = self._predicted(body, intake)
        self.keep_lift(self.original.report)
        wind = subject.axes @ subject.centre.new_tensor(intake.scene.axes[0])
        self.holds = find_outline_holds(subject, wind, self.objective.wetted(subject.skin), settings)

    def keep_lift(self, report: FlowReport) -> None:
        """That of whatever flies, and the downforce of whatever stands."""
        flies = not self.settings.ground or self.settings.clearance > 0
        self.objective.lift_sign = -(report.cl < -NOTABLE_LIFT) + (flies and report.cl > NOTABLE_LIFT)

    def colours(self, vertices: np.ndarray) -> np.ndarray | None:
        if self.objective.latest is None:
            return None
        (wetted, response), intake = self.objective.latest, self.objective.intake
        points = intake.scene.from_world(vertices)
        points[:, 1] = np.abs(points[:, 1]) if intake.cloud.half else points[:, 1]
        tree = KDTree(wetted.points.numpy(), balanced_tree=False)
        return response.cp.numpy()[tree.query(points, NEAR, eps=1, workers=torch.get_num_threads())[1]].mean(1)

    def body_of(self, delivered: Delivered) -> Body:
        seen = self.subject.seen(delivered.user.mesh, delivered.user.origins)
        return Body(self.subject.to_world(seen.vertices), seen.faces.cpu().numpy())

    def _predicted(self, body: Body, intake: Intake) -> tuple[Judged, Flow]:
        """As Predict would find it."""
        flow = self.objective.model.solve(intake.cloud)
        cp, shear = (values.cpu().double().numpy() for values in (flow.cp, flow.shear))
        scene, floor = intake.scene, intake.cloud.ground
        report = flow_report(scene, intake.loads(cp, shear), floor, intake.cell, body, self.settings)
        return Judged(body, scene, intake.wall(shear, {"cp": cp}), report), flow

    def pursue(self, warp: Warp, search: Search) -> Telling[Outcome]:
        design = Design(warp.start, self.objective.measure(warp.start))
        target = MARGIN * (1 - self.settings.reduce) * design.measurement.value
        design, ending = yield from search(design, target, MOST_CYCLES)
        yield Progress("Measuring the result", self.where)
        body = self.body_of(delivered := hand_over(warp, design.shape, None))
        result, flow = self._predicted(body, take_in(body, self.settings, like=self.original.scene))
        if result.report.drag >= self.original.report.drag:
            delivered, result, flow = hand_over(warp, warp.start, None), self.original, self.first_flow
        outcome, drag = self.outcome(warp, delivered, self.original, result, ending), result.report.drag
        reach = abs(drag) * flow.uncertainty(self.settings.seed).drag
        estimate = "The gain is an estimate by a trained model, and no simulation: Verified checks it."
        return replace(
            outcome,
            assumptions=(estimate, *outcome.assumptions),
            warnings=(*outcome.warnings, *flow.doubts),
            after_range=(drag - reach, drag + reach),
        )

    def _figures(self, mesh: Mesh, shape: Shape, air: FlowReport) -> Figures:
        figures = bulk(mesh, shape, self.subject, self.settings)
        return replace(figures, drag=air.drag, lift=air.lift, cd=air.cd, frontal_area=air.frontal_area)

    def outcome(self, warp: Warp, delivered: Delivered, before: Judged, after: Judged, ending: Ending) -> Outcome:
        subject, settings, user = self.subject, self.settings, delivered.user
        whole = Body(subject.to_world(user.mesh.vertices), user.mesh.faces.cpu().numpy())
        painting = paint(after.scene, after.wall, whole, settings.keep_topology)
        shown, cp = painting.shown, painting.scalars["cp"]
        finer = Refinement(
            Mesh(subject.from_world(shown.mesh.vertices), shown.mesh.faces),
            torch.cat([user.splits.cpu(), shown.splits]),
            user.origins.cpu()[shown.origins],
            shown.twins,
        )
        lift = {1: "the lift", -1: "the downforce"}.get(self.objective.lift_sign, "")
        others = {"the wheels and the clearance": self.holds.keeps_wheels, lift: bool(lift), "95% of the volume": True}
        kept = held(self.holds, settings, others, "and")
        return Outcome(
            self._figures(Mesh(subject.vertices, subject.faces[subject.surface]), warp.start, before.report),
            self._figures(subject.seen(user.mesh, user.origins), delivered.shape, after.report),
            finer,
            {"cp": cp, "pressure": cp * dynamic_pressure(settings)},
            self._limit(ending, kept),
            sentences(*before.report.assumptions, f"It keeps {kept}.", kept_symmetry(self.holds)),
            sentences(*before.report.warnings, folded_faces(delivered, settings)),
        )

    def _limit(self, ending: Ending, kept: str) -> str:
        if ending == Ending.MET:
            return "a second measurement of the result found a little more drag, so ask for a little more"
        if ending == Ending.STOPPED:
            return ENDINGS[ending]
        if self.objective.refusals:
            return "more would make a shape of which the model knows too little"
        return ENDINGS.get(ending) or f"no more was found that has fair panels and keeps {kept}"
