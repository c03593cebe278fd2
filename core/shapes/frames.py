"""Structures of bars and tubes."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.spatial import Delaunay
from trimesh import Trimesh

from .parts import around, assemble, bent, box, ellipsoid, mirrored, strut, sweep
from .sections import pick, stock


def truss(rng: Generator) -> Trimesh:
    """A Warren, Pratt or cross-braced girder: flat, triangular or boxed, under a level, arched or tapering chord."""
    bays, bay = int(rng.integers(3, 8)), rng.uniform(0.3, 1.5)
    t = np.linspace(0, 1, bays + 1)
    height = bay * rng.uniform(0.8, 1.5) * pick(rng, (1 + 0 * t, 0.4 + 3 * t * (1 - t), 1.3 - t, 1.4 - abs(2 * t - 1)))
    chord = stock(rng) * bay * rng.uniform(0.07, 0.2)
    web, y = chord * rng.uniform(0.55, 0.9), pick(rng, (0.0, 0.4, 0.6)) * bay
    low = np.stack([(t - 0.5) * bays * bay, y + 0 * t, 0 * t], axis=1)
    high = np.stack([low[:, 0], low[:, 1] * pick(rng, (0, 1)), height], axis=1)
    pattern = pick(rng, ("warren", "pratt", "cross"))
    parts = [strut(low[0], low[-1], chord), sweep(high, chord)]
    for i in range(bays):
        rising = i % 2 == 0 if pattern == "warren" else i >= bays / 2
        if rising or pattern == "cross":
            parts.append(strut(low[i], high[i + 1], web))
        if not rising or pattern == "cross":
            parts.append(strut(high[i], low[i + 1], web))
    parts += [strut(low[i], high[i], web) for i in ((0, bays) if pattern == "warren" else range(bays + 1))]
    if y:
        parts = mirrored(*parts) + [strut(node, node * (1, -1, 1), web) for node in (*low, *high) if node[1]]
    return assemble(parts)


def tower(rng: Generator) -> Trimesh:
    sides, storeys, radius = pick(rng, (3, 4)), int(rng.integers(2, 5)), rng.uniform(0.3, 1.5)
    section, crossed = stock(rng) * radius * rng.uniform(0.08, 0.2), rng.random() < 0.5
    radii = radius * np.linspace(1, rng.uniform(0.35, 1), storeys + 1)
    z = np.arange(storeys + 1) * radius * rng.uniform(0.8, 1.4)
    here, there = (np.stack([radii * np.cos(a), radii * np.sin(a), z], axis=1) for a in (0, 2 * np.pi / sides))
    face = [strut(here[0], here[-1], section)]
    for i in range(storeys):
        ties = [(here[i + 1], there[i + 1]), (here[i], there[i + 1])] + [(there[i], here[i + 1])] * crossed
        face += [strut(start, end, section * 0.6) for start, end in ties]
    return assemble(around(sides, *face))


def ladder(rng: Generator) -> Trimesh:
    rungs, y, gauge = int(rng.integers(3, 8)), rng.uniform(0.18, 0.3), rng.uniform(0.035, 0.08)
    height, folding = 0.28 * (rungs + 1), rng.random() < 0.6
    foot, head = np.array([-height * rng.uniform(0.2, 0.35), y * rng.uniform(1, 1.4), 0]), np.array([0, y, height])
    rung = stock(rng) * gauge * 0.7 * (pick(rng, (1, 2.5)), 1)
    parts = mirrored(strut(foot, head, stock(rng) * gauge))
    parts += [strut(at, at * (1, -1, 1), rung) for at in np.linspace(foot, head, rungs + 2)[1:-1]]
    if folding:
        middle = (foot + head) / 2
        parts = mirrored(*parts, axis=0) + mirrored(strut(middle, middle * (-1, 1, 1), stock(rng) * gauge / 2))
        parts.append(box((0, 0, height), (0.22, 2 * y + 2 * gauge, gauge), gauge / 6))
    return assemble(parts)


def tube_frame(rng: Generator) -> Trimesh:
    """Bent hoops joined by rails, like a roll cage, a rack or a trolley."""
    y, height = rng.uniform(0.25, 0.7), rng.uniform(0.5, 1.2)
    gauge, lean = height * rng.uniform(0.035, 0.08), rng.uniform(0.6, 1)
    section, braced = stock(rng) * gauge, rng.random() < 0.6
    hoops = [
        np.array([(x, -y, 0), (x, -y * lean, z), (x, y * lean, z), (x, y, 0)])
        for x, z in np.stack([np.arange(4) * rng.uniform(0.35, 0.7), height * rng.uniform(0.7, 1, 4)], axis=1)
    ][: rng.integers(2, 5)]
    parts = [sweep(bent(corners, min(3 * gauge, 0.25 * height)), section) for corners in hoops]
    for one, other in pairwise(hoops):
        a, b = (np.linspace(corners[0], corners[1], 11) for corners in (one, other))
        rails = [(a[1], b[1]), (a[6], b[6])] + [(a[1], b[6])] * braced
        parts += mirrored(*(strut(start, end, section * 0.8) for start, end in rails))
    return assemble(parts)


def space_frame(rng: Generator) -> Trimesh:
    """Bars at every angle, meeting in ball joints."""
    size = rng.uniform(0.3, 2)
    cells = np.argwhere(np.ones((3, 2, 2)))[rng.permutation(12)[: rng.integers(7, 11)]]
    nodes = (cells + rng.uniform(-0.25, 0.25, cells.shape)) * size / 2
    pairs = Delaunay(nodes).simplices[:, [0, 1, 1, 2, 2, 3, 3, 0]].reshape(-1, 2)
    gauge, section = size * rng.uniform(0.025, 0.07), stock(rng)
    bars = [strut(nodes[a], nodes[b], section * gauge) for a, b in np.unique(np.sort(pairs), axis=0)]
    return assemble(bars + [ellipsoid(node, gauge, 10) for node in nodes])
