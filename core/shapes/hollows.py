"""Things that the air gets into: carcasses, vessels, and vans with their glass out. Fronts face -X."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from . import bodywork
from .bodywork import Axles, Finish, shell
from .parts import Part, assemble, box, lathe, mirrored, strut
from .sections import Array, pick, rectangle, stock


def _wall(low: Array, high: Array, axis: int, at: float, gauge: float) -> Part:
    """A panel across the box between these corners."""
    centre, size = (low + high) / 2, high - low + gauge
    centre[axis], size[axis] = at, gauge
    return box(centre, size)


def _side(rng: Generator, low: Array, high: Array, axis: int, at: float, gauge: float, shut: float) -> list[Part]:
    """One side of a carcass: whole with the chance `shut`, and otherwise missing, a rail, or with a slot."""
    if rng.random() < shut:
        return [_wall(low, high, axis, at, gauge)]
    along, parts = 0 if axis == 2 else 2, []
    for start, end in pick(rng, ((), (), (), ((0, 0.3),), ((0.7, 1),), ((0, 0.45), (0.8, 1)))):
        first, last = low.copy(), high.copy()
        first[along], last[along] = low[along] + (high - low)[along] * np.array([start, end])
        parts.append(_wall(first, last, axis, at, gauge))
    return parts


def carcass(rng: Generator) -> Trimesh:
    """Panels around a room: a cabinet, crate, hood, tunnel, shelter or bracket, often with shelves or on legs."""
    high = np.exp(rng.uniform(-1.4, -0.3, 3))
    low, gauge, shut = -high, high.max() * rng.uniform(0.04, 0.13), rng.uniform(0.5, 0.9)
    gauge, parts = min(gauge, 0.4 * high.min()), []
    mouth = pick(rng, ((0, -1), (0, -1), (0, -1), (0, 1), (2, 1), (2, -1), (1, 1)))
    for axis, sign in ((0, -1), (0, 1), (1, 1), (2, -1), (2, 1)):
        side = _side(rng, low, high, axis, sign * high[axis], gauge, shut * ((axis, sign) != mouth))
        parts += mirrored(*side) if axis == 1 else side
    axis = pick(rng, (2, 2, 1, 0))
    for at in np.linspace(low[axis], high[axis], pick(rng, (2, 2, 3, 3, 4)))[1:-1]:
        parts.append(_wall(0.97 * low, 0.97 * high, axis, at, gauge))
    lift = pick(rng, (0, 0, rng.uniform(0.05, 0.6)))
    post = strut((high[0], high[1], high[2]), (high[0], high[1], low[2] - lift), stock(rng) * 1.3 * gauge)
    ring = [strut((-high[0], high[1], high[2]), high, rectangle(0.9, 0.9) * gauge)]
    ring += [
        strut((x, -high[1], high[2]), (x, high[1], high[2]), rectangle(0.9, 0.9) * gauge) for x in (low[0], high[0])
    ]
    return assemble([*parts, *mirrored(*mirrored(post, axis=0), ring[0]), *ring[1:]])


def vessel(rng: Generator) -> Trimesh:
    """A cup, bowl, funnel or duct, along any axis."""
    depth, gauge = np.exp(rng.uniform(-1.2, 0.8)), rng.uniform(0.04, 0.1)
    t = np.linspace(0, 1, pick(rng, (2, 7)))
    foot, belly = rng.uniform(0.15, 0.6), rng.uniform(0, 0.2)
    radius = foot + (0.5 - foot) * t + belly * np.sin(np.pi * t)
    outer, inner = np.c_[radius, depth * t], np.c_[radius - gauge, gauge + (depth - gauge) * t]
    cup = lathe(np.r_[outer, inner[::-1]], pick(rng, (4, 8, 24, 24)), loop=rng.random() < 0.35)
    turned = (cup, cup.turned(np.pi, 1), cup.turned(np.pi / 2, 1), *[cup.turned(-np.pi / 2, 1)] * 2)
    return assemble([pick(rng, turned)])


def open_van(rng: Generator) -> Trimesh:
    """A van, pick-up or cart with seats in its cabin, of whose windscreen, doors and back any may be missing."""
    finish, length, width = Finish.drawn(rng, 0.25), rng.uniform(3, 5.2), rng.uniform(1.5, 2.1)
    radius, gauge = rng.uniform(0.3, 0.44), rng.uniform(0.06, 0.11)
    axles = Axles((0.2 * length, 0.8 * length), radius, 0.7 * radius, width + rng.uniform(-0.05, 0.15), 1.2 * radius)
    floor, deck = radius * rng.uniform(0.6, 1), 2.3 * radius
    belt, roof = deck + rng.uniform(0.15, 0.45), deck + rng.uniform(0.95, 1.4)
    scuttle, rake, y = rng.uniform(0.35, 1.1), rng.uniform(0.1, 0.5), width / 2 - gauge / 2
    back = min(scuttle + rake + rng.uniform(0.8, 1.8), length - 0.5)
    nose = [(0, floor, belt - rng.uniform(0.05, 0.3), width * rng.uniform(0.7, 1)), (scuttle + 0.1, floor, belt, width)]
    parts = [*bodywork.wheels(rng, axles), *bodywork.underbody(axles, floor), shell(nose, finish, 0, None, axles)]
    parts.append(shell([(x, floor, deck, width - 0.02) for x in (0.5 * scuttle, length)], finish, 0, None, axles))
    load = pick(rng, ("box", "box", "bed", "none"))
    if load == "box":
        parts.append(shell([(x, deck - 0.1, roof + 0.03, width + 0.02) for x in (back, length)], finish))
    elif load == "bed":
        low, high = np.array([back, -y, deck - 0.1]), np.array([length - gauge, y, belt])
        parts += [*mirrored(_wall(low, high, 1, y, gauge)), _wall(low, high, 0, high[0], gauge)]

    foot, head, post = (
        np.array([scuttle, y, belt - 0.05]),
        np.array([scuttle + rake, y, roof]),
        stock(rng) * 1.3 * gauge,
    )
    parts += mirrored(strut(foot, head, post), strut((back, y, deck - 0.1), (back, y, roof), post))
    parts.append(finish.block(((head[0] + back) / 2, 0, roof), (back - head[0] + 0.2, width + 0.04, 1.4 * gauge)))
    if rng.random() < 0.45:
        parts.append(strut(foot * (1, 0, 1), head * (1, 0, 1), rectangle(2 * y, gauge)))
    low, high = np.array([scuttle, -y, deck - 0.1]), np.array([back, y, roof])
    if rng.random() < 0.6:
        parts.append(_wall(low, high, 0, back, gauge))
    doors = pick(rng, ("none", "low", "low", "glazed"))
    if doors != "none":
        parts += mirrored(_wall(low, np.array([back, y, belt]), 1, y, gauge))
    if doors == "glazed":
        parts += mirrored(_wall(np.array([head[0] - 0.3 * rake, -y, deck]), high, 1, y, 0.9 * gauge))
    seat = (back - 0.4, 0.45 * y, deck + 0.1), (0.55, y * rng.uniform(0.6, 1), 0.3)
    rest = (back - 0.2, 0.45 * y, deck + 0.35), (0.16, seat[1][1], 0.75)
    parts += mirrored(finish.block(*seat), finish.block(*rest))
    if rng.random() < 0.5:
        parts.append(finish.block((0.1, 0, floor + 0.15), (0.45, 0.95 * width, 0.2)))
    return assemble(part.moved(-length / 2) for part in parts)
