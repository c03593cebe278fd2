"""Buildings, boats, motorcycles and plain solids: other things that stand in the wind. Fronts face -X."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from .bodywork import Finish, shell
from .parts import Part, assemble, box, ellipsoid, hoop, lathe, loft, mirrored, slab, strut, sweep
from .sections import oval, pick, rectangle


def primitive(rng: Generator) -> Trimesh:
    """A box, ball, cylinder, cone, capsule, ring, prism or teardrop, along any axis and often stretched."""
    sides, t = pick(rng, (8, 16, 32, 32)), np.linspace(0.01, 0.99, 20)
    solids = (
        box((0, 0, 0), (1, 1, 1)),
        box((0, 0, 0), (1, 1, 1), rng.uniform(0.03, 0.25), pick(rng, (1, 4))),
        ellipsoid((0, 0, 0), 0.5, max(sides, 16)),
        slab(oval(1, 1, sides), -0.5, 0.5, pick(rng, (0, 0, 0.1, 0.3)), 5),
        lathe([(0.5, -0.5), (pick(rng, (0.01, 0.25)), 0.5)], pick(rng, (4, sides))),
        hoop(0.4, oval(1, 1, 12) * rng.uniform(0.15, 0.4), 32),
        slab(oval(1, 1, pick(rng, (3, 5, 6))), -0.5, 0.5).turned(np.pi / 2),
        lathe(np.stack([1.2 * t * (1 - t**2), 2 * t**2], axis=1), sides),
    )
    solid = pick(rng, solids)
    solid = pick(rng, (solid, solid.turned(np.pi / 2, 1), solid.turned(-np.pi / 2, 1), solid.turned(np.pi / 2, 0)))
    stretch = np.exp(rng.uniform(-0.7, 0.7, 3) * (rng.random() < 0.75))
    return assemble([solid.mapped(np.diag(stretch) * rng.uniform(0.3, 2))])


def _house(rng: Generator, x: float, y: float, z: float) -> list[Part]:
    """Walls under a gabled, hipped or barrel roof whose ridge runs along X."""
    eaves, rise = pick(rng, (0.0, 0.06, 0.1)) * y, y * rng.uniform(0.15, 0.55)
    across = pick(rng, (np.array([-1.0, 0, 1]), np.array([-1.0, 0, 1]), np.sin(np.linspace(-np.pi / 2, np.pi / 2, 11))))
    arc = 1 - abs(across) if len(across) == 3 else np.sqrt(1 - across**2)
    height, across = np.r_[arc * rise, -0.04 * y, -0.04 * y], np.r_[across, 1, -1]
    ends = x / 2 + eaves - pick(rng, (0.0, 0.0, 0.3)) * x * height.clip(0) / rise
    roof = loft([np.column_stack([end * ends, across * (y / 2 + eaves), z + height]) for end in (-1, 1)])
    chimney = [box((0.2 * x, 0, z + rise), (0.12 * y, 0.12 * y, 0.35 * y))] * (rng.random() < 0.4)
    return [box((0, 0, z / 2 - 0.005 * y), (x, y, z - 0.01 * y)), roof, *chimney]


def building(rng: Generator) -> Trimesh:
    """A house, a stepped tower, a pair of blocks or a domed silo."""
    kind, (x, y) = pick(rng, ("house", "house", "house", "tower", "tower", "pair", "silo")), rng.uniform(5, 14, 2)
    if kind == "house":
        z, turn = rng.uniform(2.5, 7), pick(rng, (0, np.pi / 2))
        parts = [part.turned(turn) for part in _house(rng, x, y, z)]
        if rng.random() < 0.5:
            parts += [
                part.moved(pick(rng, (-0.5, 0.5)) * min(x, y)) for part in _house(rng, x, min(x, y) / 2, 0.7 * z)[:1]
            ]
    elif kind == "tower":
        outline = pick(rng, (rectangle(x, y), rectangle(x, y, 1.5, pick(rng, (1, 4))), oval(x, y, 24)))
        tops = np.cumsum(rng.uniform(4, 12, rng.integers(1, 4)))
        shrink, shift = rng.uniform(0.6, 0.85), rng.uniform(-0.08, 0.08) * x
        parts = [slab(outline * shrink**i, 0, top).moved(i * shift) for i, top in enumerate(tops)]
    elif kind == "pair":
        z, gap = rng.uniform(6, 22, 2), rng.uniform(0.6, 1)
        abreast = mirrored(box((0, gap * y, z[0] / 2), (x, y, z[0])))
        in_line = [box((end * gap * x, 0, top / 2), (x, y, top)) for end, top in zip((-1, 1), z, strict=True)]
        parts = [*pick(rng, (abreast, in_line)), box((0, 0, 1.5), (0.9 * x, 0.9 * y, 3))]
    else:
        angle, z = np.linspace(0, 1.5, pick(rng, (2, 8))), x * rng.uniform(0.1, 2)
        dome = np.column_stack([x / 2 * np.cos(angle), z + x * rng.uniform(0.2, 0.5) * np.sin(angle)])
        parts = [lathe(np.vstack([(x / 2 * rng.uniform(1, 1.25), 0), dome]), pick(rng, (8, 28)))]
    return assemble(parts)


def boat(rng: Generator) -> Trimesh:
    """A hull with a pointed bow, under up to three decks."""
    beam, depth, finish = rng.uniform(0.2, 0.4), rng.uniform(0.1, 0.18), Finish.drawn(rng, 0.3)
    t, angle = np.linspace(0, 1, 15)[:, None] ** 1.5, np.linspace(0, np.pi, pick(rng, (5, 13)))
    full = 1 - 0.96 * np.clip(1 - t / rng.uniform(0.3, 0.6), 0, 1) ** 2 - rng.uniform(0, 0.35) * t**4
    down = np.sin(angle).clip(0) ** rng.uniform(0.4, 1)
    x = t + rng.uniform(0.03, 0.15) * down * (1 - t) ** 2
    z = depth * (1 - down) * (1 + rng.uniform(0, 0.4) * (1 - t) ** 3)
    parts = [loft(np.stack([x, beam / 2 * full * np.cos(angle), z], axis=-1))]
    front, back, deck, width = rng.uniform(0.3, 0.55), rng.uniform(0.75, 0.92), depth, 0.7 * beam
    for _ in range(rng.integers(1, 4)):
        top, rake = deck + rng.uniform(0.05, 0.1), (back - front) * rng.uniform(0.05, 0.35)
        rows = [(at, deck - 0.03, z, width) for at, z in ((front, deck), (front + rake, top), (back, top))]
        parts.append(shell(rows, Finish(finish.radius / 10, finish.steps, finish.curved), 0.1))
        front, back, deck, width = front + 1.2 * rake, back - 0.15 * (back - front), top, 0.75 * width
    size = np.eye(3) * rng.uniform(4, 20)
    return assemble(part.moved(-0.5).mapped(size) for part in parts)


def motorcycle(rng: Generator) -> Trimesh:
    """A naked or faired machine, mostly with a rider."""
    radius, reach, seat = rng.uniform(0.24, 0.36), rng.uniform(0.62, 0.8), rng.uniform(0.72, 0.88)
    wheel = slab(oval(2 * radius, 2 * radius, 24), -0.08, 0.08, 0.04, 2).facing("xzy")
    head, bar, finish = np.array([0.3 - reach, 0, seat + 0.22]), oval(0.07, 0.07, 8), Finish.drawn(rng, 0.4)
    parts = [wheel.moved(x, 0, radius) for x in (-reach, reach)]
    parts += mirrored(
        strut((-reach, 0.1, radius), head + np.array([0, 0.1, 0]), bar), strut((reach, 0.1, radius), (0, 0.1, 0.4), bar)
    )
    parts.append(strut(head - (0, 0.36, 0), head + np.array([0, 0.36, 0]), bar))
    parts.append(finish.block((0, 0, 0.45), (0.7, rng.uniform(0.28, 0.45), 0.5)))
    parts.append(finish.block((0.35, 0, seat - 0.1), (1.1, 0.3, 0.18)))
    parts.append(ellipsoid((-0.2, 0, seat), (0.32, 0.19, 0.17)))
    parts.append(ellipsoid(head - (0.08, 0, 0.15), pick(rng, ((0.14, 0.12, 0.12), (0.33, 0.26, 0.33)))))
    if rng.random() < 0.7:
        lean, hip = rng.uniform(0.1, 1), np.array([0.3, 0, seat + 0.05])
        neck = hip + 0.55 * np.array([-np.sin(lean), 0, np.cos(lean)])
        parts += [
            strut(hip - (0, 0, 0.08), neck, oval(0.38, 0.26, 12, 3)),
            ellipsoid(neck + np.array([-0.05, 0, 0.11]), 0.145),
        ]
        leg = sweep([(0.3, 0.1, seat + 0.05), (-0.08, 0.25, seat - 0.12), (0.12, 0.24, 0.28)], oval(0.15, 0.16, 8))
        parts += mirrored(
            leg, strut(neck + np.array([0, 0.16, -0.06]), head + np.array([0, 0.3, 0]), oval(0.11, 0.11, 8))
        )
    return assemble(parts)
