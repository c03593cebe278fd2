"""One run of simpleFoam, watched as it goes."""

import re
import shutil
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from ..protocol.events import Convergence
from .cells import Cells, read_cells
from .flow import Flow, read_flow
from .foam_files import write_dictionary
from .layout import Layout, Quality
from .physics import SNAPSHOT, write_conditions, write_controls
from .scene import Scene
from .settling import History
from .solution import Solution
from .workspace import ProgramError, Workspace

RUNAWAY = 8.0  # times the wind's speed, or its dynamic pressure
IMPULSIVE_START = 20  # iterations in which the air may do that and recover


class DivergenceError(Exception):
    pass


def _divide(workspace: Workspace, cells: Cells, cores: int) -> dict[Path, Cells]:
    """The folder and the cells of each core."""
    case = workspace.folder
    if cores == 1:
        return {case: cells}
    slices = {"numberOfSubdomains": cores, "method": "simple", "simpleCoeffs": {"n": (cores, 1, 1)}}
    write_dictionary(case / "system" / "decomposeParDict", slices)
    workspace.run("decomposePar")
    return {folder: read_cells(folder) for folder in (case / f"processor{rank}" for rank in range(cores))}


def _take_snapshot(pieces: dict[Path, Cells], iteration: int, reynolds: float) -> Flow:
    flow = Flow.joined([read_flow(folder / str(iteration), cells, reynolds) for folder, cells in pieces.items()])
    for folder in pieces:
        shutil.rmtree(folder / str(iteration))
    if iteration >= IMPULSIVE_START and not (np.abs(flow.velocity).max() < RUNAWAY and flow.cp.max() < RUNAWAY):
        raise DivergenceError
    return flow


def solve(
    workspace: Workspace, scene: Scene, layout: Layout, quality: Quality, cells: Cells, cores: int, cautious: bool
) -> Generator[Convergence, None, Solution]:
    """A `ProgramError` means that the solver could not start."""
    case = workspace.folder
    for stale in (*case.glob("[0-9]*"), *case.glob("processor*")):
        shutil.rmtree(stale)
    write_controls(case, quality.most_iterations + 1, cautious)
    write_conditions(case, scene.reynolds, layout.grounded)
    pieces = _divide(workspace, cells, cores)
    cells = Cells.joined(list(pieces.values()))

    history, solver, iteration = History(cells, quality, scene.frontal_area / (1 + layout.half)), "OpenFOAM", 0
    try:
        with closing(workspace.watch("simpleFoam", cores=cores)) as lines:
            for line in lines:
                if version := re.search(r"OPENFOAM=(\d+)", line):
                    solver = f"OpenFOAM {version[1]}"
                iteration += line.startswith("ExecutionTime")
                if iteration > history.iterations + SNAPSHOT:  # one more shows that every core has written
                    history.add(_take_snapshot(pieces, history.iterations + SNAPSHOT, scene.reynolds))
                    yield history.convergence()
                    if history.finished or workspace.stop():
                        break
    except ProgramError as error:
        if iteration:  # it traps an overflow
            raise DivergenceError from error
        raise
    flow, spread = history.average()
    return Solution(
        scene, layout, quality, cells, flow, spread, history.iterations, history.steady, history.finished, solver
    )
