"""The driver: mesh, inspect, refine, solve and average."""

import re
import shutil
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

import numpy as np

from ..protocol.errors import RefusalError
from ..protocol.events import Convergence, Progress
from .cells import Cells, read_cells
from .flow import Flow, read_flow
from .foam_files import write_dictionary
from .inspection import inspect
from .installation import find_openfoam
from .layout import LEVELS, Layout, Quality, lay_out
from .meshing import make_mesh
from .physics import SNAPSHOT, write_conditions, write_controls
from .regions import around
from .scene import Scene
from .settling import History
from .solution import Solution
from .workspace import ProgramError, Workspace

DEVICE = "OpenFOAM"
REFINEMENTS = 2
CELLS_PER_CORE = 10_000  # with fewer, cores wait for each other
RUNAWAY = 8.0  # times the wind's speed

News = Progress | Convergence


class _DivergenceError(Exception):
    pass


def _mesh(workspace: Workspace, scene: Scene, layout: Layout) -> Generator[News, None, tuple[Layout, Cells]]:
    """Mesh until the mesh is true to the object: finer where the outlines differ, or else with other cells."""
    fault = None
    for attempt in range(REFINEMENTS + 1):
        yield Progress("Refining the mesh" if attempt else "Meshing", DEVICE)
        try:
            make_mesh(workspace, scene, layout)
        except ProgramError as error:
            fault, inspection = f"the mesher failed ({error})", None
        else:
            cells = read_cells(workspace.folder)
            inspection = inspect(scene, layout, cells)
            if (fault := inspection.fault) is None:
                return layout, cells
        if inspection and inspection.only_coarse:
            small = layout.cell / 2**attempt
            spots = around(inspection.astray, small, small)
            layout = replace(layout, regions=(*layout.regions, (spots, LEVELS + 1 + attempt)))
        else:
            layout = replace(layout, cell=layout.cell * 0.87)
    raise RefusalError(f"No true mesh could be made, since {fault}: thicken or remove the thinnest parts.")


def _solve(
    workspace: Workspace, scene: Scene, layout: Layout, quality: Quality, cells: Cells, cores: int, cautious: bool
) -> Generator[News, None, Solution]:
    case, folders, pieces = workspace.folder, [workspace.folder], [cells]
    for stale in (*case.glob("[0-9]*"), *case.glob("processor*")):
        shutil.rmtree(stale)
    write_controls(case, quality.most_iterations + 1, cautious)
    write_conditions(case, scene.reynolds, layout.grounded)
    if cores > 1:
        slices = {"numberOfSubdomains": cores, "method": "simple", "simpleCoeffs": {"n": (cores, 1, 1)}}
        write_dictionary(case / "system" / "decomposeParDict", slices)
        workspace.run("decomposePar")
        folders = [case / f"processor{rank}" for rank in range(cores)]
        pieces = [read_cells(folder) for folder in folders]
        cells = Cells.joined(pieces)

    yield Progress("Simulating again, more gently" if cautious else "Simulating", DEVICE)
    history, solver, iteration = History(cells, quality, scene.frontal_area / (1 + layout.half)), DEVICE, 0
    with closing(workspace.watch("simpleFoam", cores=cores)) as lines:
        for line in lines:
            if version := re.search(r"Version:\s+(\S+)", line):
                solver = f"OpenFOAM {version[1]}"
            iteration += line.startswith("ExecutionTime")
            if iteration <= history.iterations + SNAPSHOT:  # one more iteration shows that every core has written
                continue
            written = [folder / str(history.iterations + SNAPSHOT) for folder in folders]
            flow = Flow.joined([read_flow(*pair, scene.reynolds) for pair in zip(written, pieces, strict=True)])
            for folder in written:
                shutil.rmtree(folder)
            history.add(flow)
            if history.iterations >= 4 * SNAPSHOT and not np.abs(flow.velocity).max() < RUNAWAY:
                raise _DivergenceError(f"at iteration {history.iterations}")
            steps, known = np.arange(history.iterations) + 1, history.coefficients
            cd, cl = (np.interp(steps, steps[SNAPSHOT - 1 :: SNAPSHOT], known[:, axis]) for axis in (0, 2))
            yield Convergence(1.0 if history.finished else history.iterations / quality.most_iterations, cd, cl)
            if history.finished or workspace.stop():
                break
    flow, spread = history.average()
    return Solution(
        scene, layout, quality, cells, flow, spread, history.iterations, history.steady, history.finished, solver
    )


def simulating(
    scene: Scene, quality: Quality, cores: int = 1, stop: Callable[[], bool] = lambda: False, like: Layout | None = None
) -> Generator[News, None, Solution]:
    """Yield news, and return the solution. Once `stop()` is true, that is the flow so far.

    To compare shapes on identical cells, give the later ones the layout of the first as `like`.
    """
    installation = find_openfoam()
    with Workspace(installation, stop) as workspace:
        write_controls(workspace.folder, 1)
        layout, cells = yield from _mesh(workspace, scene, like or lay_out(scene, quality))
        cores = max(min(cores, len(cells.centres) // CELLS_PER_CORE), 1) if installation.mpi else 1
        try:
            return (yield from _solve(workspace, scene, layout, quality, cells, cores, cautious=False))
        except (_DivergenceError, ProgramError):
            pass
        try:
            return (yield from _solve(workspace, scene, layout, quality, cells, 1, cautious=True))
        except _DivergenceError as error:
            message = f"The simulation diverged {error}, also with gentler steps: try the other quality."
            raise RefusalError(message) from error
        except ProgramError as error:
            raise RefusalError(f"The solver failed ({error}): try the other quality.") from error


def simulate(scene: Scene, quality: Quality, cores: int = 1, like: Layout | None = None) -> Solution:
    run = simulating(scene, quality, cores, like=like)
    while True:
        try:
            next(run)
        except StopIteration as end:
            return end.value
