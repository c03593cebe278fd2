"""The figures of a report, and warnings about them."""

from dataclasses import dataclass

import numpy as np

from .delivery.handover import Delivered
from .elasticity.analysis import Solution
from .geometry.mesh import Mesh
from .geometry.refinement import Refinement, refine_to_show
from .geometry.shape import Shape
from .geometry.solid import Kind
from .geometry.subject import Subject
from .objectives.compliance import Compliance
from .protocol.body import Body
from .protocol.errors import RefusalError
from .protocol.materials import MATERIALS
from .protocol.report import Figures
from .protocol.settings import OptimizeSettings
from .protocol.size import size_warning

# Colours live on vertices. Faces are subdivided until they show the stress to within this share of its peak,
STRESS_SHOWN = 0.08
SHORTEST_SHOWN = 4.0  # or until their edges are this many cells long.
SMALL_DISPLACEMENT = 0.05  # of the object's length: beyond this, linear elasticity is no guide


@dataclass(frozen=True)
class Outcome:
    original: Figures
    optimized: Figures
    user: Refinement  # the delivered mesh, with the further vertices that its colours need
    fields: dict[str, np.ndarray]
    warnings: tuple[str, ...]


def _figures(
    mesh: Mesh, shape: Shape, solution: Solution | None, subject: Subject, settings: OptimizeSettings
) -> Figures:
    material = MATERIALS[settings.material]
    x, y, z = np.ptp(subject.to_world(mesh.vertices[mesh.faces.unique()]), axis=0).tolist()
    bulk = (x, y, z), shape.volume, shape.volume * material.density
    if solution is None:
        return Figures(*bulk)
    safety = material.strength / solution.peak_stress if settings.force else None
    return Figures(*bulk, solution.compliance, solution.peak_displacement, solution.peak_stress, safety)


def assess(
    structure: Compliance, start: Shape, delivered: Delivered, subject: Subject, body: Body, settings: OptimizeSettings
) -> Outcome:
    """Analyse both shapes. Lightening goes on without an analysis, unless the user asked for one by giving a load."""
    warnings, fields, user = [size_warning(subject.length)], {}, delivered.user
    try:
        before, after = structure.first or structure.solve(start), structure.solve(delivered.shape)
    except RefusalError as refusal:
        if needs_analysis(body, settings):
            raise
        before = after = None
        warnings.append(f"Stiffness was not analysed. {refusal}")
    optimized = _figures(subject.seen(user.mesh, user.origins), delivered.shape, after, subject, settings)
    if after is not None:
        if needs_analysis(body, settings) and not settings.keep_topology:
            tolerance, shortest = STRESS_SHOWN * after.peak_stress, SHORTEST_SHOWN * subject.grid.spacing
            user = refine_to_show(user, lambda points: after.von_mises(points).amax(0), tolerance, shortest)[0]
        points = user.mesh.vertices
        fields["displacement"] = after.displacement(points).norm(dim=2).amax(0).cpu().numpy()
        fields["von_mises"] = after.von_mises(points).amax(0).cpu().numpy()
        if after.peak_displacement > SMALL_DISPLACEMENT * subject.length:
            warnings.append("The result bends too far for a linear analysis: its displacement is a rough estimate.")
    loaded = structure.loading.load.points
    if after is not None and (wasted := float(structure.loading.support.points[loaded].double().mean())) > 0.1:
        warnings.append(f"{wasted:.0%} of the load lies on the supports, and so strains nothing.")
    if after is not None and (subject.solid.kinds[subject.skin_faces[loaded]] == Kind.LID).double().mean() > 0.5:
        warnings.append("The load lies on an opening, which is taken to be closed: give the walls a thickness.")
    if delivered.folded:
        remedy = "turn off Keep Topology" if settings.keep_topology else "ask for less"
        warnings.append(f"{delivered.folded} thin faces of the result are folded over: {remedy}.")
    if optimized.safety_factor is not None and optimized.safety_factor < 1:
        warnings.append(
            f"The result would fail under this load: its estimated safety factor is {optimized.safety_factor:.2f}."
        )
    original = _figures(Mesh(subject.vertices, subject.faces[subject.surface]), start, before, subject, settings)
    return Outcome(original, optimized, user, fields, tuple(filter(None, warnings)))


def needs_analysis(body: Body, settings: OptimizeSettings) -> bool:
    return settings.goal == "compliance" or settings.force > 0 or body.support is not None or body.load is not None
