"""The wind tunnel against measurements, theory and itself.

python benchmarks/tunnel.py refinement | wing | noise | speed | ahmedml FOLDER
"""

import csv
import sys
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import trimesh

from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import VerifySettings
from fairform.core.shapes.catalogue import generate
from fairform.core.tunnel.layout import QUALITIES, lay_out
from fairform.core.tunnel.scene import set_scene
from fairform.core.tunnel.simulation import simulate
from fairform.core.verification import verify

QUICK, FINE = QUALITIES["quick"], QUALITIES["fine"]
HEAD_ON = VerifySettings(wind="+x")
AHMED_AIR = replace(HEAD_ON, speed=60, clearance=0.05)


def as_body(mesh: trimesh.Trimesh) -> Body:
    return Body(np.array(mesh.vertices), np.array(mesh.faces))


def ahmed() -> Body:
    """Ahmed, Ramm and Faltin's body (1984), with a slant of 25 degrees and without its stilts."""
    length, width, height, radius, slant, angle = 1.044, 0.389, 0.288, 0.1, 0.222, np.radians(25)
    stations = [(radius * (1 - np.cos(t)), radius * (1 - np.sin(t)), 0) for t in np.linspace(0, np.pi / 2, 17)]
    stations += [(length - slant * np.cos(angle), 0, 0), (length, 0, slant * np.sin(angle))]
    corners = [
        (x, side * (width / 2 - inset), z)
        for x, inset, drop in stations
        for side in (-1, 1)
        for z in (inset, height - inset - drop)
    ]
    return as_body(trimesh.convex.convex_hull(np.array(corners)))


def naca_0012(span: float) -> Body:
    """A rectangular wing with a chord of 1 m."""
    turn = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    x = (1 + np.cos(turn)) / 2
    z = np.sign(np.sin(turn)) * 0.6 * (0.2969 * x**0.5 + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x))
    return as_body(trimesh.convex.convex_hull(np.vstack([np.c_[x, 0 * x + y, z] for y in (-span / 2, span / 2)])))


def lattice_slope(span: float, strips: int = 60, panels: int = 12) -> float:
    """Lifting-surface theory for that wing without its thickness, per radian, by horseshoe vortices."""
    edges = -span / 2 * np.cos(np.linspace(0, np.pi, strips + 1))
    middles = -span / 2 * np.cos((np.arange(strips) + 0.5) * np.pi / strips)
    chordwise, strip = (index.ravel() for index in np.mgrid[:panels, :strips])
    aft = (chordwise[:, None] + 0.5 - chordwise) / panels

    def leg(y: np.ndarray) -> np.ndarray:
        aside = middles[strip][:, None] - y
        return (1 + np.hypot(aft, aside) / aft) / (4 * np.pi * aside)

    strengths = np.linalg.solve(leg(edges[strip]) - leg(edges[strip + 1]), np.ones(len(strip)))
    return float(2 * strengths @ np.diff(edges)[strip] / span)


def refinement() -> None:
    ladder = [replace(QUICK, wall_faces=4500), replace(QUICK, wall_faces=9000), QUICK, FINE]
    for name, body, air, qualities in (
        ("Ahmed", ahmed(), AHMED_AIR, [*ladder, replace(FINE, wall_faces=92_000)]),
        ("car", as_body(generate(3, "car")), HEAD_ON, ladder),
    ):
        scene = set_scene(body, air)
        solutions = [simulate(scene, quality) for quality in qualities]
        points, normals = scene.skin.points.numpy(), scene.skin.normals.numpy()
        finest, wet = solutions[-1].on_surface(points, normals)[0], solutions[-1].wetted(points, normals)
        for each in solutions:
            change = np.abs(each.on_surface(points, normals)[0] - finest)[wet].mean()
            print(
                f"{name}: L/{1 / each.layout.cell:.0f}, {len(each.cells.centres)} cells, {each.iterations} iterations, "
                f"Cd {each.force[0]:.3f}, Cl {each.force[2]:.3f}, Cp differs from the finest by {change:.3f}",
                flush=True,
            )


def wing(span: float = 4.0, angles: tuple[float, ...] = (2, 4, 6)) -> None:
    scenes = [set_scene(naca_0012(span), replace(HEAD_ON, ground=False, pitch=angle)) for angle in angles]
    forces = np.array([simulate(each, QUICK).force * each.frontal_area * each.length**2 / span for each in scenes])
    slope = np.polyfit(np.radians(angles), forces[:, 2], 1)[0]
    print(f"CL {forces[:, 2].round(3)} and CD {forces[:, 0].round(4)} at {angles} degrees; slope {slope:.2f}")
    print(f"Lifting surface {lattice_slope(span):.2f}, Helmbold {2 * np.pi * span / (2 + np.hypot(2, span)):.2f}")


def noise(cars: int = 6) -> None:
    """The same cars, on cells that are 1% larger and shifted."""
    for seed in range(cars):
        scene = set_scene(as_body(generate(seed, "car")), HEAD_ON)
        layout, points, normals = lay_out(scene, QUICK), scene.skin.points.numpy(), scene.skin.normals.numpy()
        moved = replace(layout, low=layout.low + np.array([0.4 * layout.cell, 0, 0]), cell=layout.cell * 1.01)
        one, other = (simulate(scene, QUICK, like=each) for each in (layout, moved))
        change = np.abs(one.on_surface(points, normals)[0] - other.on_surface(points, normals)[0])
        drag = other.force[0] / one.force[0] - 1
        print(f"car {seed}: drag {drag:+.1%}, Cp {change[one.wetted(points, normals)].mean():.3f}", flush=True)


def ahmedml(folder: str) -> None:
    with (Path(folder) / "forces.csv").open(encoding="utf-8") as file:
        drags = {row["run"]: float(row["cd"]) * 0.112 for row in csv.DictReader(file, skipinitialspace=True)}
    for run, drag_area in drags.items():
        data = np.load(Path(folder) / f"boundary_{run}.npz")
        mesh = trimesh.Trimesh(data["vertices"], data["faces"], process=False)
        air = replace(HEAD_ON, speed=40, clearance=0.05, keep_topology=True)
        result = deque(verify(as_body(mesh), air), maxlen=1)[0]
        truth, errors = data["cp"][mesh.faces].mean(1), (result.fields["cp"] - data["cp"])[mesh.faces]
        mean, corners = (np.average(e, weights=mesh.area_faces) for e in (abs(errors.mean(1)), abs(errors).mean(1)))
        l2 = np.sqrt(errors.mean(1) ** 2 @ mesh.area_faces / (truth**2 @ mesh.area_faces))
        print(
            f"body {run}: Cp error {mean:.4f} ({corners:.4f} at the vertices), relative L2 {l2:.3f}, "
            f"Cd {result.report.cd:.3f} against {drag_area / result.report.frontal_area:.3f}",
            flush=True,
        )


def speed() -> None:
    """Whole Verify jobs, with the painting."""
    car = as_body(generate(3, "car"))
    for name, body, air in (
        ("Ahmed", ahmed(), AHMED_AIR),
        ("car", car, HEAD_ON),
        ("car, yawed", car, replace(HEAD_ON, yaw=10)),
    ):
        for cores in (1, 2):
            torch.set_num_threads(cores)
            began = time.perf_counter()
            report = deque(verify(body, air), maxlen=1)[0].report
            seconds = time.perf_counter() - began
            print(
                f"{name}, {cores} cores: {seconds:.1f} s, {report.iterations} iterations, Cd {report.cd:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    {run.__name__: run for run in (refinement, wing, noise, ahmedml, speed)}[sys.argv[1]](*sys.argv[2:])
