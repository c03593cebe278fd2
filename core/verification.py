"""The Verify job: from the user's mesh and settings to a stream of events."""

import time
from collections.abc import Callable, Generator

import numpy as np
import torch

from .protocol.body import Body
from .protocol.events import Event, Progress, Result
from .protocol.report import FlowReport
from .protocol.settings import VerifySettings
from .protocol.size import size_warning
from .protocol.wind import describe_wind
from .tunnel.installation import find_openfoam
from .tunnel.layout import QUALITIES
from .tunnel.painting import paint
from .tunnel.scene import MIRROR, set_scene
from .tunnel.simulation import device, simulating
from .tunnel.solution import Solution

TURBULENT = 1e5  # the Reynolds number below which turbulent boundary layers are far from the truth
INCOMPRESSIBLE = 100.0  # m/s


def _assumptions(solution: Solution, body: Body, settings: VerifySettings) -> tuple[str, ...]:
    scene, layout = solution.scene, solution.layout
    gap = (float(scene.solid.mesh.bounds[0, 2]) - layout.low[2]) * scene.length
    if not layout.grounded:
        ground = "The ground is too far away to matter." if settings.ground else "The object is in free air."
    elif gap < 0:
        ground = f"The ground moves with the air, and the object is pressed {-gap:.2g} m into it; wheels do not turn."
    else:
        ground = f"The ground moves with the air, {gap:.3g} m under the object."
    sentences = (
        describe_wind(body, settings),
        ground,
        f"The cells on the surface are {layout.cell * scene.length:.2g} m wide: smaller details are not resolved, "
        "and edges rounded that finely can put the drag off by a tenth.",
        layout.half and "The object is symmetric, so one half was simulated.",
        scene.plugs is not None and "Hollows that only cracks lead to are sealed.",
        bool(scene.solid.offsets.any())
        and f"Sheets are {scene.solid.sheet_thickness * scene.length:.2g} m thick, and show their front's pressure.",
        solution.finished and not solution.steady and "The wake keeps moving, so the result is a mean over iterations.",
    )
    return tuple(sentence for sentence in sentences if sentence)


def _warnings(solution: Solution, settings: VerifySettings) -> tuple[str, ...]:
    scene = solution.scene
    sentences = (
        size_warning(scene.length),
        not solution.finished and "The simulation was stopped before it had settled, so the figures are rough.",
        solution.finished and not solution.converged and f"{solution.unrest}, so the figures are rough.",
        solution.parallel_trouble and f"Only one core could be used ({solution.parallel_trouble}).",
        scene.reynolds < TURBULENT
        and f"At a Reynolds number of {scene.reynolds:.2g} real air is largely laminar, and this model is turbulent.",
        settings.speed > INCOMPRESSIBLE and f"Above {INCOMPRESSIBLE:g} m/s air compresses, which is not simulated.",
    )
    return tuple(sentence for sentence in sentences if sentence)


def _air(solution: Solution, speed: float, dynamic_pressure: float) -> dict[str, np.ndarray]:
    points, velocity, cp = solution.cells.centres, solution.flow.velocity, solution.flow.cp
    if solution.layout.half:
        points, velocity, cp = np.r_[points, points * MIRROR], np.r_[velocity, velocity * MIRROR], np.r_[cp, cp]
    velocity = (velocity @ solution.scene.axes * speed).astype(np.float32)
    return {"points": solution.scene.to_world(points), "velocity": velocity, "pressure": cp * dynamic_pressure}


def verify(
    body: Body, settings: VerifySettings, stop: Callable[[], bool] = lambda: False
) -> Generator[Event, None, None]:
    """Yield progress and convergence, then the result. Once `stop()` is true, the flow so far is the result."""
    began = time.perf_counter()
    find_openfoam()
    yield Progress("Reading the shape", device())
    scene = set_scene(body, settings)
    solution = yield from simulating(scene, QUALITIES[settings.quality], torch.get_num_threads(), stop)

    yield Progress("Painting", device())
    shown, cp, shear = paint(solution, body, settings.keep_topology)
    dynamic_pressure = settings.density * settings.speed**2 / 2
    fields = {"cp": cp, "pressure": cp * dynamic_pressure, "wall_shear": shear @ scene.axes * dynamic_pressure}
    area = scene.frontal_area * scene.length**2
    newtons = dynamic_pressure * area
    (cd, side, cl), (x, y, z) = solution.force.tolist(), scene.axes[0].tolist()
    report = FlowReport(
        cd=cd,
        cl=cl,
        frontal_area=area,
        drag=cd * newtons,
        lift=cl * newtons,
        side_force=side * newtons,
        friction_drag=float(solution.friction[0]) * newtons,
        pitching_moment=float(solution.moment[1]) * newtons * scene.length,
        cd_spread=solution.cd_spread,
        wind=(x, y, z),
        speed=settings.speed,
        density=settings.density,
        reynolds=scene.reynolds,
        source=solution.solver,
        quality=settings.quality,
        cells=len(solution.cells.centres),
        iterations=solution.iterations,
        seconds=time.perf_counter() - began,
        assumptions=_assumptions(solution, body, settings),
        warnings=_warnings(solution, settings),
    )
    mesh = (part.numpy() for part in (shown.mesh.vertices[:, :3], shown.splits, shown.mesh.faces, shown.origins))
    yield Result(*mesh, fields=fields, report=report, air=_air(solution, settings.speed, dynamic_pressure))
