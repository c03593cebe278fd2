"""Wings, aeroplanes and drones, nose towards -X."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from trimesh import Trimesh

from .parts import Part, around, assemble, box, ellipsoid, hoop, lathe, level, loft, mirrored, strut
from .sections import Array, aerofoil, oval, pick, rectangle, stock


def panel(section: Array, stations: ArrayLike) -> Part:
    """A lifting surface through rows of (leading edge x, y, z, chord)."""
    ring = level(section, 0)[:, [0, 2, 1]]
    return loft([row[:3] + row[3] * ring for row in np.asarray(stations, dtype=float)])


def _wing(rng: Generator, chord: float, reach: float, both: bool = True) -> Part:
    """A tapered, swept or elliptic wing with its root's leading edge at the origin."""
    y = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 13) if both else np.linspace(0, np.pi / 2, 7))
    chords = chord * pick(rng, (1 - abs(y) * rng.uniform(0, 0.75), 1 - 0.6 * abs(y), np.sqrt(1 - 0.93 * y**2)))
    x = (chord - chords) / 3 + abs(y) * reach * pick(rng, (0, rng.uniform(0.1, 0.6)))
    z = abs(y) * reach * rng.uniform(0, 0.1) * both
    section = aerofoil(rng.uniform(0.1, 0.22), rng.uniform(0, 0.05) * both, pick(rng, (4, 10, 10)))
    return panel(section, np.stack([x, y * reach, z, chords], axis=1))


def _pod(rng: Generator, length: float, radius: float) -> Part:
    """A streamlined body from x = 0 to `length`."""
    t = (1 - np.cos(np.linspace(0.1, np.pi, pick(rng, (8, 20))))) / 2
    nose = np.sqrt(1 - np.clip(1 - t / rng.uniform(0.12, 0.35), 0, 1) ** 2)
    tail = 1 - 0.75 * np.clip(1 - (1 - t) / rng.uniform(0.3, 0.6), 0, 1) ** 1.5
    return lathe(np.stack([radius * nose * tail, length * t], axis=1), pick(rng, (8, 16, 20))).facing("yzx")


def wing(rng: Generator) -> Trimesh:
    chord = rng.uniform(0.2, 2)
    parts = [_wing(rng, chord, chord * rng.uniform(0.8, 3), both=rng.random() < 0.7)]
    if rng.random() < 0.3:
        parts.append(_pod(rng, 1.5 * chord, 0.16 * chord).moved(-0.3 * chord))
    return assemble(parts)


def aeroplane(rng: Generator) -> Trimesh:
    radius, chord, x = rng.uniform(0.05, 0.1), rng.uniform(0.16, 0.38), rng.uniform(0.25, 0.38)
    main = _wing(rng, chord, rng.uniform(0.35, 0.65)).moved(x, 0, radius * rng.uniform(-0.5, 0.6))
    parts = [_pod(rng, 1, radius), main]
    fin = _wing(rng, 0.16, rng.uniform(0.14, 0.22), both=False).moved(0.82)
    if rng.random() < 0.25:
        parts += mirrored(fin.turned(0.7, 0))
    else:
        parts += [fin.turned(np.pi / 2, 0), _wing(rng, 0.12, rng.uniform(0.14, 0.22)).moved(0.86)]
    if rng.random() < 0.5:
        parts.append(ellipsoid((0.26, 0, 0.7 * radius), (0.12, 0.6 * radius, 0.7 * radius)))
    if rng.random() < 0.5:
        ring = main.vertices[np.isclose(main.vertices[:, 1], np.unique(main.vertices[:, 1].round(9))[7])]
        parts += mirrored(_pod(rng, 0.22, 0.035).moved(*(ring.mean(axis=0) - (0.17, 0, 0.02))))
    size = np.eye(3) * rng.uniform(2, 30)
    return assemble(part.moved(-0.5).mapped(size) for part in parts)


def drone(rng: Generator) -> Trimesh:
    count, gauge, body = pick(rng, (3, 4, 4, 6)), rng.uniform(0.06, 0.15), rng.uniform(0.25, 0.42)
    z, rotor = rng.uniform(0, 0.15), min(0.5, 2.4 / count)
    arm = [strut((0, 0, 0), (1, 0, z), stock(rng) * gauge * 1.2, rng.uniform(0.6, 1))]
    arm.append(lathe([(0.09, -0.08), (0.1, 0.1), (0.03, 0.12), (0.03, 0.2)], 12).moved(1, 0, z))
    arm.append(ellipsoid((0, 0, 0), (0.9 * rotor, 0.06, 0.02), 8).turned(rng.uniform(0, 3)).moved(1, 0, z + 0.17))
    if rng.random() < 0.35:
        arm.append(hoop(rotor, rectangle(0.04, 0.16), 20).moved(1, 0, z * (1 - rotor) + 0.05))
    if rng.random() < 0.7:
        at = rng.uniform(0.25, 0.9)
        arm.append(strut((at, 0, at * z), (at + 0.12, 0, -0.45), oval(gauge, gauge, 8), 0.6))
    size = (2.6 * body, 1.8 * body, body)
    hull = pick(rng, (box((0, 0, 0), size, 0.06, 2), ellipsoid((0, 0, 0), 0.6 * np.array(size), 16)))
    arms = [part.turned(np.pi / count) for part in around(count, *arm)]
    scale = np.eye(3) * rng.uniform(0.12, 0.6)
    return assemble(part.mapped(scale) for part in (hull, *arms))
