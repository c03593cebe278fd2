"""Smooth changes of a body, like those that a drag optimizer makes with a cubic B-spline lattice.

A change is a blend of moves that aerodynamicists try, forwards or backwards, and of random swellings. The lattice
is fitted to it while holding the wheels, or whatever else touches the ground.
"""

import numpy as np
import torch
from numpy.random import Generator
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import cho_factor, cho_solve

from ..geometry.mesh import Mesh
from ..geometry.refinement import Refinement, bisect
from ..protocol.body import Body
from .wheels import find_wheels

LATTICES = ((8, 4, 4), (10, 5, 5), (14, 6, 5))  # spans along X, Y and Z
LONGEST_EDGE = 1 / 36  # of the length, for a face to bend
MOST_FACES = 28_000
SAMPLES = 2500
HOLD = 3.0  # the weight in the fit of a point that should stay, against one that should move
STIFFNESS = 0.02  # the weight of the lattice's bending, which keeps bumpers from going wavy
STRENGTHS = (0.5, 1.6)  # from a few per cent of drag to as much as the limits below allow
VOLUMES = (0.9, 1.15)  # beside the body's own
OVERSHOOT = 0.04  # how much an outer dimension may change
LEAST_JACOBIAN = 0.2


def _subdivided(body: Body, marked: np.ndarray) -> tuple[Body, np.ndarray]:
    """The body with faces small enough to bend, and which of its vertices lie among the marked ones."""
    vertices = torch.tensor(np.column_stack([body.vertices, marked]))
    current = Refinement.of(Mesh(vertices, torch.tensor(body.faces.astype(np.int64))))
    limit = LONGEST_EDGE * float(np.ptp(body.vertices, axis=0).max())
    while True:
        corners = current.mesh.triangles[:, :, :3]
        longest = (corners.roll(1, 1) - corners).norm(dim=2).amax(1)
        wanted = longest > max(limit, 0.6 * float(longest.max()))
        if not wanted.any() or len((finer := bisect(current, wanted)).mesh.faces) > MOST_FACES:
            rows = current.mesh.vertices.numpy()
            return Body(rows[:, :3], current.mesh.faces.numpy()), rows[:, 3] == 1
        current = finer


def _moves(rng: Generator, points: np.ndarray, slenderness: float) -> np.ndarray:
    """(M, N, 3) moves of points in the unit box, each at full strength and in the way that usually cuts drag."""
    u, v, w = points[:, 0], 2 * points[:, 1] - 1, points[:, 2]
    zero, deep = np.zeros_like(u), min(1.0, 2.5 / slenderness)  # a long body's nose is a smaller share of it

    def ramp(t: np.ndarray, reach: float) -> np.ndarray:
        return np.clip(1 - t / reach, 0, None) ** 2

    def bell(t: np.ndarray, centre: float, width: float) -> np.ndarray:
        return np.exp(-(((t - centre) / width) ** 2))

    nose, edge = ramp(u, deep * rng.uniform(0.25, 0.5)), ramp(u, deep * rng.uniform(0.12, 0.25))
    tail, roof = ramp(1 - u, rng.uniform(0.25, 0.65)), ramp(1 - u, rng.uniform(0.3, 0.7))
    screen, waist = bell(u, deep * rng.uniform(0.2, 0.4), 0.25), rng.uniform(0.2, 0.4)
    moves = (
        (0.1 * deep * abs(v) ** rng.uniform(2, 4) * nose, -0.06 * v * nose, zero),  # round the nose in plan
        (0.25 * deep * (w - waist) ** 2 * nose, zero, -0.3 * (w - waist) * nose),  # and from the side
        (zero, -0.12 * v * edge, -0.3 * (w - waist) * edge),  # ease the front edges
        (zero, -0.19 * v * tail, zero),  # boat tail
        (zero, -0.16 * v * w * roof, zero),  # taper the cabin
        (zero, zero, -0.28 * w**2 * roof),  # drop the rear roof
        (zero, zero, 0.17 * (1 - w) ** 2 * ramp(1 - u, rng.uniform(0.2, 0.45))),  # diffuser
        (0.13 * deep * (w**2 - 0.3) * screen, zero, zero),  # rake the windscreen
        (0.08 * deep * v**2 * w * screen, zero, zero),  # and wrap it round
        (zero, zero, 0.13 * bell(w, 0.6, 0.35) * tail),  # raise the boot
        (0.1 * w**2 * bell(u, 0.75, 0.2), zero, zero),  # draw the roof backwards
        (zero, -0.1 * v * w**2, -0.07 * v**2 * w**2),  # round the roof's sides
        (zero, zero, -0.06 * (1 - w) ** 2 * ramp(u, 0.6)),  # lower the chin
    )
    return np.array(moves).transpose(0, 2, 1)


def _swellings(rng: Generator, points: np.ndarray) -> np.ndarray:
    """(N, 3) a random smooth move of points in the unit box, symmetric about its middle in Y."""
    move = np.zeros_like(points)
    for _ in range(rng.integers(4, 12)):
        centre, width = rng.random(3), rng.uniform(0.5, 1.3) * np.array([0.2, 0.35, 0.4])
        push = rng.normal(0, 0.18, 3) * width
        for side in (1, -1):
            at = np.array([centre[0], 0.5 + side * centre[1] / 2, centre[2]])
            move += np.exp(-(((points - at) / width) ** 2).sum(axis=1, keepdims=True)) * push * (1, side, 1) / 1.5
    return move


def _change(rng: Generator, points: np.ndarray, slenderness: float) -> np.ndarray:
    """(N, 3) a move of points in the unit box that keeps their own box."""
    moves, kind = _moves(rng, points, slenderness), rng.choice(4, p=(0.48, 0.22, 0.18, 0.12))
    streamlining = rng.uniform(0.3, 1.2, len(moves)) * (rng.random(len(moves)) < 0.65)
    single = np.eye(len(moves))[rng.integers(len(moves))] * rng.choice((1.7, 1.7, -1.3))
    mixed = rng.uniform(-0.8, 0.9, len(moves)) * (rng.random(len(moves)) < 0.5)
    weights, noise = ((streamlining, 0.12), (mixed, 0.2), (single, 0.08), (0 * mixed, 0.7))[kind]
    moved = points + rng.uniform(*STRENGTHS) * (np.tensordot(weights, moves, 1) + noise * _swellings(rng, points))
    stretch = np.ptp(points, axis=0) / np.ptp(moved, axis=0)
    return points.min(axis=0) + (moved - moved.min(axis=0)) * stretch - points


def _basis(points: np.ndarray, spans: tuple[int, ...]) -> sparse.csr_array:
    """(N, C) the control points' weights at points in the unit box."""
    weights, columns = np.ones((len(points), 1)), np.zeros((len(points), 1), dtype=np.int64)
    for t, count in zip(points.T, spans, strict=True):
        rows = BSpline.design_matrix(t.clip(0, 1), np.arange(-3, count + 4) / count, 3)
        weights = (weights[:, :, None] * rows.data.reshape(-1, 1, 4)).reshape(len(t), -1)
        columns = (columns[:, :, None] * (count + 3) + rows.indices.reshape(-1, 1, 4)).reshape(len(t), -1)
    starts, size = 64 * np.arange(len(points) + 1), int(np.prod(np.add(spans, 3)))
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(points), size))


def _bending(spans: tuple[int, ...]) -> np.ndarray:
    """(C, C) the quadratic form of the control points' second differences."""
    eyes = [np.eye(count + 3) for count in spans]
    x, y, z = (np.diff(eye, 2, axis=0).T @ np.diff(eye, 2, axis=0) for eye in eyes)
    return np.kron(x, np.kron(eyes[1], eyes[2])) + np.kron(eyes[0], np.kron(y, eyes[2]) + np.kron(eyes[1], z))


def _volume(vertices: np.ndarray, faces: np.ndarray) -> float:
    a, b, c = (vertices - vertices.mean(axis=0))[faces].transpose(1, 0, 2)
    return float(abs((np.cross(a, b) * c).sum()) / 6)


def warps(rng: Generator, body: Body, count: int, grounded: bool) -> list[Body]:
    """Warps of a body that stands on z = 0 with its nose towards -X. They are symmetric about its middle in Y."""
    fine, rigid = _subdivided(body, find_wheels(body)[1] & grounded)
    low, size = fine.vertices.min(axis=0), np.ptp(fine.vertices, axis=0).clip(1e-9)
    unit = (fine.vertices - low) / size
    held = rigid if rigid.any() else grounded & (unit[:, 2] < 0.01)
    corners = fine.vertices[fine.faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    chosen = fine.faces[rng.choice(len(areas), SAMPLES // 2, p=areas / areas.sum()), rng.integers(3, size=SAMPLES // 2)]
    points, stay = np.vstack([unit[chosen], unit[chosen] * (1, -1, 1) + (0, 1, 0)]), np.tile(held[chosen], 2)
    spans = LATTICES[rng.integers(len(LATTICES))]
    sampled, basis = _basis(points, spans), _basis(unit, spans)
    form = (sampled.T @ (sampled * np.where(stay, HOLD, 1.0)[:, None])).toarray() + STIFFNESS * _bending(spans)
    factor = cho_factor(form + 1e-6 * np.eye(len(form)))
    inner, step = points.clip(0, 0.99), 0.01
    slopes = [(_basis(inner + step * axis, spans) - _basis(inner, spans)) / step for axis in np.eye(3)]
    volume, slenderness = _volume(unit, fine.faces), size[0] / size[1:].max()

    def fitted(move: np.ndarray) -> np.ndarray:
        return cho_solve(factor, sampled.T @ (move * ~stay[:, None]))

    def moved(controls: np.ndarray) -> np.ndarray:
        move = basis @ controls * ~rigid[:, None]
        if grounded:  # the feet stay down, and nothing else loses more than half its height
            move[:, 2] = np.maximum(move[:, 2] * ~held, -unit[:, 2] / 2)
        return unit + move

    def allowed(controls: np.ndarray) -> bool:
        result, jacobians = moved(controls), np.eye(3) + np.stack([slope @ controls for slope in slopes], axis=2)
        boxed = abs(np.ptp(result, axis=0) - np.ptp(unit, axis=0)).max() < OVERSHOOT
        full = VOLUMES[0] * volume <= _volume(result, fine.faces) <= VOLUMES[1] * volume
        return bool(boxed and full and np.linalg.det(jacobians).min() > LEAST_JACOBIAN)

    # An optimizer pays for what it cuts away by filling the body out towards its box.
    filling = fitted(-0.05 * np.sin(2 * np.pi * points) * (0.5, 1, 0) + 0.1 * np.sin(np.pi * points) * (0, 0, 1))
    gain = _volume(moved(filling), fine.faces) - volume
    results = []
    for _ in range(count):
        move = np.zeros_like(points)
        move[~stay] = _change(rng, points[~stay], slenderness)
        controls = fitted(move)
        lack = rng.uniform(0.92, 0.98) * volume - _volume(moved(controls), fine.faces)
        controls += filling * (np.clip(lack / gain, 0, 1) if gain > 0 else 0)
        strength = next((0.85**i for i in range(20) if allowed(0.85**i * controls)), 0.85**20)
        results.append(Body(low + size * moved(strength * controls), fine.faces))
    return results
