"""Wings, blended wing bodies, aeroplanes and drones, nose towards -X."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from trimesh import Trimesh

from .parts import Part, around, assemble, box, ellipsoid, hoop, lathe, level, loft, mirrored, strut
from .sections import Array, aerofoil, oval, pick, rectangle, stock

STOUTNESS = 0.05  # a wing's least root thickness over its half-span, so that a grid fitted to the span resolves it


def panel(section: Array, stations: ArrayLike) -> Part:
    """A lifting surface through rows of (leading edge x, y, z, chord)."""
    ring = level(section, 0)[:, [0, 2, 1]]
    return loft([row[:3] + row[3] * ring for row in np.asarray(stations, dtype=float)])


def _wing(rng: Generator, chord: float, reach: float, both: bool = True) -> Part:
    """A straight, tapered, swept, elliptic or delta wing with its root's leading edge at the origin."""
    y = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 13) if both else np.linspace(0, np.pi / 2, 7))
    chords = chord * pick(
        rng, (1 + 0 * y, 1 - abs(y) * rng.uniform(0.1, 0.7), 1 - abs(y) / 2, np.sqrt(1 - 0.88 * y**2))
    )
    x = (chord - chords) / 3 + abs(y) * reach * pick(rng, (0, rng.uniform(0.1, 0.7)))
    z = abs(y) * reach * rng.uniform(-0.02, 0.12) * both
    thinnest = np.clip(STOUTNESS * reach / chord, 0.1, 0.16)
    section = aerofoil(
        rng.uniform(thinnest, 0.22), pick(rng, (0, 0.02, rng.uniform(0, 0.06))) * both, pick(rng, (5, 16, 16, 16))
    )
    return panel(section, np.stack([x, y * reach, z, chords], axis=1))


def _pod(rng: Generator, length: float, radius: float) -> Part:
    """A streamlined body from x = 0 to `length`."""
    t = (1 - np.cos(np.linspace(0.1, np.pi, pick(rng, (8, 20))))) / 2
    nose = np.sqrt(1 - np.clip(1 - t / rng.uniform(0.12, 0.35), 0, 1) ** 2)
    tail = 1 - 0.75 * np.clip(1 - (1 - t) / rng.uniform(0.3, 0.6), 0, 1) ** 1.5
    return lathe(np.stack([radius * nose * tail, length * t], axis=1), pick(rng, (8, 16, 20))).facing("yzx")


def wing(rng: Generator) -> Trimesh:
    """A wing of aspect ratio 2 to 8, sometimes with a pod or tip plates."""
    chord = rng.uniform(0.3, 2)
    parts = [_wing(rng, chord, chord * np.exp(rng.uniform(0, 0.95)))]
    if rng.random() < 0.15:
        points = parts[0].vertices
        tip = points[points[:, 1] > points[:, 1].max() - 1e-9]
        size = np.array([1.1 * np.ptp(tip[:, 0]), 0.045 * tip[0, 1], rng.uniform(0.3, 0.5) * chord])
        parts += mirrored(box(tip.mean(axis=0), size, 0.015 * chord, 2))
    if rng.random() < 0.2:
        parts.append(_pod(rng, 1.5 * chord, 0.16 * chord).moved(-0.3 * chord))
    return assemble(parts)


def blended_wing(rng: Generator) -> Trimesh:
    """A thick centre body that flows into swept wings."""
    reach, kink, outer = rng.uniform(0.55, 1), rng.uniform(0.3, 0.5), rng.uniform(0.3, 0.45)
    knots, tip = np.array([0, 0.35 * kink, kink, 1]), outer * rng.uniform(0.45, 0.7)
    root = rng.uniform(0.35, 0.55)
    nose = (0, root * rng.uniform(0.2, 0.4), root, root + reach * (1 - kink) * rng.uniform(0.35, 0.85))
    chords = (1, 1 - nose[1] - rng.uniform(0, 0.08), outer, tip)
    thickness = rng.uniform(0.13, 0.2) * np.array([1, 1, 0.9, 0.85])
    rise = reach * rng.uniform(0, 0.12) * knots**2
    table = np.column_stack([nose, rise, chords, thickness])
    y = np.linspace(-1, 1, 33)
    rows = PchipInterpolator(np.r_[-knots[:0:-1], knots], np.vstack([table[:0:-1], table]))(y)
    camber, washout, rings = rng.uniform(0, 0.03), rng.uniform(0, 0.08), []
    for at, (x, z, chord, thick) in zip(y, rows, strict=True):
        along, up = chord * aerofoil(thick, camber, 16).T
        rings.append(np.column_stack([x + along, at * reach + 0 * up, z + up + washout * abs(at) * along]))
    parts = [loft(rings)]
    if rng.random() < 0.3:
        parts += mirrored(_pod(rng, 0.25, 0.04).moved(0.66, 0.08, 0.05))
    if rng.random() < 0.3:
        fin = _wing(rng, tip, rng.uniform(0.08, 0.15), both=False).turned(rng.uniform(1.1, 1.57), 0)
        parts += mirrored(fin.moved(nose[3], reach - 0.01, rise[3]))
    size = np.eye(3) * np.exp(rng.uniform(0, 3))
    return assemble(part.moved(-0.5).mapped(size) for part in parts)


def aeroplane(rng: Generator) -> Trimesh:
    """An airliner, a light aircraft, a biplane or a delta."""
    radius, delta = rng.uniform(0.055, 0.13), rng.random() < 0.2
    chord, reach, x = rng.uniform(0.22, 0.36), rng.uniform(0.35, 0.58), rng.uniform(0.22, 0.36)
    z = radius * rng.uniform(-0.6, 0.7)
    main = _wing(rng, chord, reach).moved(x, 0, z)
    if delta:
        stations = [(x + 0.45 * abs(y), 0.75 * y * reach, z / 2, 0.6 - 0.44 * abs(y)) for y in (-1, 0, 1)]
        main = panel(aerofoil(rng.uniform(0.09, 0.13)), stations)
    parts = [_pod(rng, 1, radius).mapped(np.diag([1, rng.uniform(0.8, 1.1), 1])), main]
    fin = _wing(rng, 0.21, rng.uniform(0.15, 0.24), both=False).moved(0.77)
    if rng.random() < 0.25:
        parts += mirrored(fin.turned(0.7, 0))
    else:
        parts += [fin.turned(np.pi / 2, 0)] + [_wing(rng, 0.17, rng.uniform(0.15, 0.22)).moved(0.81)] * (not delta)
    if rng.random() < 0.5:
        parts.append(ellipsoid((0.26, 0, 0.7 * radius), (0.12, 0.6 * radius, 0.7 * radius)))
    inboard = main.vertices[abs(main.vertices[:, 1] - reach / 2) < 1e-9]
    if not delta and rng.random() < 0.45:
        parts += mirrored(_pod(rng, 0.24, rng.uniform(0.03, 0.05)).moved(*(inboard.mean(axis=0) - (0.2, 0, 0.02))))
    elif not delta and z < 0 and rng.random() < 0.4:
        foot, gap = inboard.mean(axis=0), radius - z + 0.07
        parts += [main.moved(z=gap), *mirrored(strut(foot, foot + np.array([0, 0, gap]), oval(0.025, 0.06, 8)))]
    size = np.eye(3) * np.exp(rng.uniform(0.3, 3))
    return assemble(part.moved(-0.5).mapped(size) for part in parts)


def drone(rng: Generator) -> Trimesh:
    count, gauge, body = pick(rng, (3, 4, 4, 6)), rng.uniform(0.1, 0.2), rng.uniform(0.3, 0.55)
    z, rotor = rng.uniform(0, 0.15), min(0.5, 2.4 / count)
    arm = [strut((0, 0, 0), (1, 0, z), stock(rng) * gauge * 1.2, rng.uniform(0.6, 1))]
    arm.append(lathe([(0.12, -0.1), (0.13, 0.1), (0.05, 0.12), (0.05, 0.22)], 12).moved(1, 0, z))
    if rng.random() < 0.6:
        blade = box((0, 0, 0), (1.7 * rotor, 0.13, 0.055), 0.015)
        arm.append(blade.turned(pick(rng, (0, np.pi / 2))).moved(1, 0, z + 0.18))
    if rng.random() < 0.35:
        arm.append(hoop(rotor, rectangle(0.08, 0.22), 20).moved(1, 0, z * (1 - rotor) + 0.05))
    if rng.random() < 0.7:
        at = rng.uniform(0.25, 0.9)
        arm.append(strut((at, 0, at * z), (at + 0.12, 0, -0.45), oval(gauge, gauge, 8), 0.6))
    size = (2.6 * body, 1.8 * body, body)
    hull = pick(rng, (box((0, 0, 0), size, 0.06, 2), ellipsoid((0, 0, 0), 0.6 * np.array(size), 16)))
    arms = [part.turned(np.pi / count) for part in around(count, *arm)]
    scale = np.eye(3) * rng.uniform(0.12, 0.6)
    return assemble(part.mapped(scale) for part in (hull, *arms))
