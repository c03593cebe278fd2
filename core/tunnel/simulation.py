"""The driver: mesh, inspect and refine; then solve, and again if that fails."""

from collections.abc import Callable, Generator
from dataclasses import replace

from ..protocol.errors import RefusalError
from ..protocol.events import Convergence, Progress
from .cells import Cells, read_cells
from .inspection import inspect
from .installation import find_openfoam
from .layout import LEVELS, Layout, Quality, lay_out
from .meshing import make_mesh
from .physics import write_controls
from .regions import around
from .scene import Scene
from .solution import Solution
from .solving import DivergenceError, solve
from .workspace import ProgramError, Workspace

REFINEMENTS = 2
CELLS_PER_CORE = 10_000  # with fewer, cores wait for each other

News = Progress | Convergence


def device(cores: int = 1) -> str:
    return "CPU" if cores == 1 else f"CPU, {cores} cores"


def _mesh(workspace: Workspace, scene: Scene, layout: Layout) -> Generator[News, None, tuple[Layout, Cells]]:
    """Mesh until the mesh is true to the object: finer where the outlines differ, or else with other cells."""
    fault = None
    for attempt in range(REFINEMENTS + 1):
        yield Progress("Refining the mesh" if attempt else "Meshing", device())
        try:
            make_mesh(workspace, scene, layout)
        except ProgramError as error:
            fault, inspection = f"the mesher failed ({error}): try the other quality", None
        else:
            cells = read_cells(workspace.folder)
            inspection = inspect(scene, layout, cells)
            if (fault := inspection.fault) is None:
                return layout, cells
        if attempt == REFINEMENTS:
            break
        if inspection and inspection.only_coarse:
            small = layout.cell / 2**attempt
            spots = around(inspection.astray, small, small)
            layout = replace(layout, regions=(*layout.regions, (spots, LEVELS + 1 + attempt)))
        else:
            layout = replace(layout, cell=layout.cell * 0.87)
    raise RefusalError(f"No true mesh could be made, since {fault}.")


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
        cautious, trouble = False, None
        while True:
            yield Progress("Simulating again, more gently" if cautious else "Simulating", device(cores))
            try:
                solution = yield from solve(workspace, scene, layout, quality, cells, cores, cautious)
                return replace(solution, parallel_trouble=trouble)
            except DivergenceError as error:
                if cautious:
                    raise RefusalError("The flow diverged, even in gentler steps: try the other quality.") from error
                cautious = True
            except ProgramError as error:
                if cores == 1:
                    raise error.blame_installation() from error
                cores, trouble = 1, str(error)


def simulate(scene: Scene, quality: Quality, cores: int = 1, like: Layout | None = None) -> Solution:
    run = simulating(scene, quality, cores, like=like)
    while True:
        try:
            next(run)
        except StopIteration as end:
            return end.value
