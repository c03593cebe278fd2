"""Real OpenFOAM runs, on very coarse meshes."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from trimesh.creation import box, icosphere

from fairform.core.geometry.mesh import Mesh
from fairform.core.protocol.body import Body
from fairform.core.protocol.errors import RefusalError
from fairform.core.protocol.events import Convergence, Progress
from fairform.core.protocol.settings import FlowSettings
from fairform.core.tunnel import physics, simulation
from fairform.core.tunnel.cells import read_cells
from fairform.core.tunnel.flow import read_flow
from fairform.core.tunnel.foam_files import write_dictionary
from fairform.core.tunnel.inspection import inspect
from fairform.core.tunnel.installation import find_openfoam
from fairform.core.tunnel.layout import lay_out
from fairform.core.tunnel.meshing import make_mesh
from fairform.core.tunnel.scene import set_scene
from fairform.core.tunnel.simulation import simulate, simulating
from fairform.core.tunnel.workspace import Workspace


def scene_of(*meshes, **settings):
    mesh = trimesh.util.concatenate(meshes)
    return set_scene(Body(np.array(mesh.vertices), np.array(mesh.faces)), FlowSettings(**{"wind": "+x"} | settings))


def stages(run):
    return [event.stage for event in run if isinstance(event, Progress)]


@pytest.fixture(scope="module")
def spheroid():
    return scene_of(icosphere(4).apply_scale((3, 1, 1)), ground=False)


@pytest.fixture(scope="module")
def solved(spheroid, tiny):
    return simulate(spheroid, tiny)


def test_the_front_of_a_spheroid_has_the_pressure_of_potential_flow(solved):
    normals = solved.cells.wall_normals
    fore = (solved.cells.wall_centres[:, 0] < 0) & (normals[:, 0] > -0.3)
    # Lamb: the speed on an ellipsoid is (1 + k) times the wind's part along the surface, with k = 0.122 at 3:1.
    exact = 1 - 1.122**2 * (1 - normals[fore, 0] ** 2)
    assert np.abs(solved.flow.wall_cp[fore] - exact).mean() < 0.05
    assert solved.flow.wall_cp.max() == pytest.approx(1, abs=0.2)
    assert (solved.flow.wall_shear[fore, 0] > 0).all()


def test_a_half_model_gives_the_whole_body(spheroid, solved, tiny):
    whole = simulate(replace(spheroid, symmetric=False), tiny)
    assert solved.layout.half and len(whole.cells.centres) > 1.8 * len(solved.cells.centres)
    assert solved.force == pytest.approx(whole.force, abs=0.01)
    points, normals = spheroid.skin.points.numpy(), spheroid.skin.normals.numpy()
    (cp, shear), (whole_cp, whole_shear) = (each.on_surface(points, normals) for each in (solved, whole))
    assert np.abs(cp - whole_cp).mean() < 0.015
    assert np.abs(shear - whole_shear).mean() < 0.1 * np.abs(shear).mean()


def test_two_cores_give_the_result_of_one(spheroid, solved, tiny, monkeypatch, scratch, working_in):
    monkeypatch.setattr(simulation, "CELLS_PER_CORE", 100)
    run, ranks = simulating(spheroid, tiny, cores=2), 0
    with pytest.raises(StopIteration) as end:
        while True:
            if isinstance(next(run), Convergence) and not ranks:
                ranks = len(list(scratch.glob("*/processor*")))
    assert ranks == 2
    assert end.value.value.force == pytest.approx(solved.force, abs=0.003)
    assert not working_in(scratch) and not list(scratch.iterdir())


def test_a_broken_launcher_costs_only_time_and_is_reported(spheroid, solved, tiny, monkeypatch):
    monkeypatch.setattr(simulation, "CELLS_PER_CORE", 100)
    monkeypatch.setattr(simulation, "find_openfoam", lambda: replace(find_openfoam(), mpi=("false",)))
    alone = simulate(spheroid, tiny, cores=2)
    assert alone.parallel_trouble and alone.force == pytest.approx(solved.force)


def test_the_forces_are_those_that_openfoam_integrates(tiny):
    scene = scene_of(box((3, 1, 1)), yaw=15, pitch=10, clearance=0.2)
    layout = lay_out(scene, tiny)
    with Workspace(find_openfoam(), lambda: False) as workspace:
        case = workspace.folder
        physics.write_controls(case, 20)
        make_mesh(workspace, scene, layout)
        physics.write_conditions(case, scene.reynolds, layout.grounded)
        workspace.run("simpleFoam")
        forces = {"type": "forces", "libs": ["forces"], "patches": ["body"], "rho": "rhoInf", "rhoInf": 2}
        write_dictionary(case / "forces", {"functions": {"forces": forces | {"CofR": (0, 0, 0)}}})
        workspace.run("simpleFoam", "-postProcess", "-latestTime", "-dict", "forces")
        _, pressure, friction = np.loadtxt(next(case.glob("postProcessing/forces/*/force.dat")))[1:].reshape(3, 3)
        cells = read_cells(case)
        ours = np.sum(read_flow(case / "20", cells, scene.reynolds).wall_forces(cells), axis=1)
    assert ours[0] == pytest.approx(pressure, rel=1e-3)
    assert ours[1] == pytest.approx(friction, abs=0.05 * np.linalg.norm(friction))
    assert cells.volumes.sum() == pytest.approx(np.prod(layout.high - layout.low) - 3 / scene.length**3, abs=0.005)


def test_air_inside_the_body_is_seen_as_a_leak(spheroid, solved):
    assert inspect(spheroid, solved.layout, solved.cells).fault is None
    mesh = spheroid.solid.mesh
    longer = replace(spheroid.solid, mesh=Mesh(mesh.vertices * mesh.vertices.new_tensor([2, 1, 1]), mesh.faces))
    assert "leaks" in inspect(replace(spheroid, solid=longer), solved.layout, solved.cells).fault


def masts(thickness):
    rods = [box((thickness, thickness, 1.5)).apply_translation((0, y, 1)) for y in np.linspace(-0.4, 0.4, 6)]
    return scene_of(box((2, 1, 0.6)), *rods)


def test_parts_lost_in_meshing_get_finer_cells(tiny):
    run = simulating(masts(0.05), tiny, stop=lambda: True)
    assert stages(run)[:2] == ["Meshing", "Refining the mesh"]


def test_parts_that_stay_lost_are_refused(tiny, scratch):
    with pytest.raises(RefusalError, match=r"frontal area is off by -\d"):
        simulate(masts(0.004), tiny)
    assert not list(scratch.iterdir())


def test_a_run_that_diverges_is_tried_more_gently_and_then_refused(spheroid, tiny, monkeypatch):
    solvers = physics._solvers

    def reckless(cautious):
        return solvers(cautious) | {"SIMPLE": {"consistent": False}, "relaxationFactors": {"fields": {"p": 3}}}

    monkeypatch.setattr(physics, "_solvers", lambda cautious: solvers(cautious) if cautious else reckless(cautious))
    assert stages(simulating(spheroid, tiny)) == ["Meshing", "Simulating", "Simulating again, more gently"]
    monkeypatch.setattr(physics, "_solvers", reckless)
    with pytest.raises(RefusalError, match="diverged"):
        simulate(spheroid, tiny)


@pytest.mark.parametrize("program", ["snappyHexMesh", "simpleFoam"])
def test_cancelling_leaves_nothing(spheroid, tiny, scratch, working_in, program):
    def stop():
        if any(process.name() == program for process in working_in(scratch)):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(simulating(spheroid, replace(tiny, fewest_iterations=900, most_iterations=900), stop=stop))
    assert not working_in(scratch) and not list(scratch.iterdir())


ENDLESS = """
import numpy as np, trimesh
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings
from fairform.core.tunnel import layout, scene, simulation
simulation.CELLS_PER_CORE = 100
cube = trimesh.creation.box()
cube = scene.set_scene(Body(np.array(cube.vertices), np.array(cube.faces)), FlowSettings())
simulation.simulate(cube, layout.Quality("quick", 1000, 10**6, 10**6), cores=2)
"""


def test_a_killed_owner_leaves_nothing(openfoam, scratch, working_in, until):
    with subprocess.Popen([sys.executable, "-c", ENDLESS]) as owner:
        try:
            until(lambda: owner.poll() or list(scratch.glob("*/processor1/[1-9]*")), seconds=40)
            assert owner.poll() is None
        finally:
            owner.kill()
    assert until(lambda: not working_in(scratch) and not list(scratch.iterdir()), seconds=10)
