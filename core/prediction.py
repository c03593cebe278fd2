"""The Predict job: from the user's mesh and settings to a stream of events."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .aero.intake import take_in
from .aero.model import load_model
from .aero.streamlines import streamlines
from .air import speed_of_sound
from .cores import keep_freed_memory, thin_products
from .device import choose_device, device_name
from .protocol.body import Body
from .protocol.errors import RefusalError
from .protocol.events import Event, Progress
from .protocol.report import sentences
from .protocol.settings import PredictSettings
from .tunnel.painting import paint
from .tunnel.results import INCOMPRESSIBLE, dynamic_pressure, flow_report, flow_result


def _array(values: Tensor) -> np.ndarray:
    return values.detach().cpu().double().numpy()


def predict(
    body: Body, settings: PredictSettings, stop: Callable[[], bool] = lambda: False
) -> Generator[Event, None, None]:
    """Yield progress, then the result. Once `stop()` is true, the optional maps and the streamlines are left out."""
    keep_freed_memory()
    with thin_products():
        yield from _predict(body, settings, stop)


def _predict(body: Body, settings: PredictSettings, stop: Callable[[], bool]) -> Generator[Event, None, None]:
    began, device = time.perf_counter(), choose_device(settings.device)
    yield Progress("Predicting", device_name(device))
    model = load_model(settings.model, device)
    mach = settings.speed / speed_of_sound(settings.temperature) if model.knows_mach else 0.0
    intake = take_in(body, settings, mach)
    scene, cloud = intake.scene, intake.cloud
    flow = model.solve(replace(cloud, back_pressure=settings.back_pressure))

    scalars, shear = {"cp": _array(flow.cp)}, _array(flow.shear)
    if flow.density is not None and flow.temperature is not None:
        scalars["density"] = _array(flow.density) * settings.density
        scalars["temperature"] = _array(flow.temperature) * settings.temperature
    report = flow_report(scene, intake.loads(scalars["cp"], shear), cloud.ground, intake.cell, body, settings)
    if settings.uncertainty and not stop():
        yield Progress("Sampling the uncertainty", device_name(device))
        uncertainty = flow.uncertainty(settings.seed)
        scalars["cp_uncertainty"], reach = _array(uncertainty.cp), abs(report.cd) * float(uncertainty.drag)
        report = replace(report, cd_range=(report.cd - reach, report.cd + reach))
    if settings.sensitivity and not stop():
        yield Progress("Mapping the drag's sensitivity", device_name(device))
        slopes = _array(flow.sensitivity(intake.wetted, settings.seed))
        scalars["drag_sensitivity"] = slopes * dynamic_pressure(settings) / scene.length
    air = {}
    if settings.streamlines and not stop():
        yield Progress("Tracing streamlines", device_name(device))

        def velocity(points: np.ndarray) -> np.ndarray:
            return _array(flow.air(torch.tensor(points, dtype=torch.float32, device=device))[0])

        air = streamlines(scene, velocity, cloud.ground, settings.speed)

    painting = paint(scene, intake.wall(shear, scalars), body, settings.keep_topology)
    too_fast = settings.speed > INCOMPRESSIBLE and not model.knows_mach
    report = replace(
        report,
        estimate=True,
        source=f"GeoFunFlow-3D ({settings.model})",
        seconds=time.perf_counter() - began,
        assumptions=sentences(
            "This is an estimate by a trained model, and no simulation: Verify checks it.",
            *report.assumptions,
            cloud.half and "The object is symmetric, so the flow is taken to be so too.",
            model.knows_mach and f"The air is at {settings.temperature:g} K, so its Mach number is {mach:.2f}.",
        ),
        doubts=sentences(
            *flow.doubts,
            too_fast and f"Above {INCOMPRESSIBLE:g} m/s air compresses, which this model has not learnt.",
            *report.doubts,
        ),
    )
    yield flow_result(scene, painting, report, air, settings)


def warm_up() -> None:
    """Load the shipped model and run each step once, so that the user's first prediction is as quick as the next."""
    corners = np.array([(0, 0, 0), (2, -0.5, 0), (2, 0.5, 0), (2, 0, 0.7)], dtype=float)
    wedge = Body(corners, np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]))
    with suppress(RefusalError):  # a damaged model is for Predict to report, and must stop no other kind of job
        for _ in predict(wedge, PredictSettings()):
            pass
