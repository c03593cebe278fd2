"""Lorries and buses on their wheels, nose towards -X: true to life, or as chunky as toys."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from . import bodywork
from .bodywork import Axles, Finish, shell
from .cars import TOY_SHARE
from .parts import Part, assemble, box, mirrored, slab, strut
from .sections import oval, pick, rectangle


def _axles(rng: Generator, length: float, width: float, toy: bool) -> Axles:
    radius = rng.uniform(0.48, 0.66) if toy else rng.uniform(0.42, 0.54)
    rear = length - max(length * rng.uniform(0.14, 0.25), 1.6 * radius)
    at = (1.3 * radius + rng.uniform(0.3, 0.6), rear) + (rear - 2.6 * radius,) * (length > 7 and rng.random() < 0.6)
    proud = rng.uniform(0, 0.25) if toy else rng.uniform(-0.08, 0.04)
    return Axles(at, radius, radius * rng.uniform(0.65, 0.95), width + proud, radius * rng.uniform(1.12, 1.25))


def _clutter(
    rng: Generator, finish: Finish, front: float, back: float, deck: float, top: float, width: float
) -> list[Part]:
    """A fire engine's ladder, lockers and reels."""
    gauge, parts = 0.02 * back, []
    foot, head = (
        np.array([back - 0.3, 0.35, top + 0.3]),
        np.array([front * rng.uniform(0.1, 0.8), 0.35, top + rng.uniform(0.4, 0.8)]),
    )
    parts += mirrored(strut(foot, head, rectangle(gauge, 1.5 * gauge)))
    parts += [strut(at, at * (1, -1, 1), rectangle(gauge, gauge)) for at in np.linspace(foot, head, 8)]
    parts.append(finish.block((back - 0.7, 0, top + 0.1), (0.9, 0.95, 0.5)))
    for x in np.linspace(front, back, 2 * rng.integers(2, 5) + 1)[1::2]:
        size = ((back - front) * rng.uniform(0.12, 0.2), 0.3, (top - deck) * rng.uniform(0.4, 0.75))
        parts += mirrored(finish.block((x, width / 2 - 0.02, (deck + top) / 2), size))
        if rng.random() < 0.5:
            parts += mirrored(finish.block((x, 0.35 * width, top), rng.uniform(0.25, 0.55, 3)))
    return [*parts, finish.block((back, 0, deck - 0.1), (0.6, 0.9 * width, 0.18))]


def _load(
    rng: Generator, finish: Finish, kind: str, front: float, back: float, deck: float, top: float, width: float
) -> list[Part]:
    middle, length = (front + back) / 2, back - front
    bed = finish.block((middle, 0, deck), (length, width, 0.22))
    if kind == "tank":
        tank = slab(oval(width, top - deck, pick(rng, (8, 12, 24))), front, back, rng.uniform(0.1, 0.5), finish.steps)
        hatches = [finish.block((x, 0, top), (0.5, 0.5, 0.35)) for x in np.linspace(front, back, 4)[1:3]]
        return [bed, tank.facing("yzx").moved(z=(deck + top) / 2), *hatches]
    if kind == "tipper":
        height, wall = (top - deck) * rng.uniform(0.3, 0.8), 0.024 * back
        sides = mirrored(box((middle, (width - wall) / 2, deck + height / 2), (length, wall, height)))
        ends = [
            box((x, 0, deck + height / 2), (wall, width - wall, height - 0.02)) for x in (front + wall, back - wall)
        ]
        return [bed, *sides, *ends]
    if kind == "flat":
        sizes = rng.uniform((0.2 * length, 0.5 * width, 0.5), (0.4 * length, 0.95 * width, 1.5), (rng.integers(3), 3))
        return [
            bed,
            *(
                finish.block((front + (0.25 + i / 2) * length, 0, deck + size[2] / 2), size)
                for i, size in enumerate(sizes)
            ),
        ]
    body = shell([(x, deck - 0.1, top, width) for x in (front, back)], pick(rng, (finish, Finish.drawn(rng, 0))))
    return [body, *(_clutter(rng, finish, front, back, deck, top, width) if kind == "fire" else [])]


def truck(rng: Generator) -> Trimesh:
    """A flat or bonneted cab before a box, a tank, a tipper, a flat bed or a fire engine's lockers."""
    toy, finish = rng.random() < TOY_SHARE, Finish.drawn(rng, 0.2)
    length, width = rng.uniform(5.2, 7) if toy else rng.uniform(5.8, 10.5), rng.uniform(2.1, 2.55)
    kind, axles = (
        pick(rng, ("box", "box", "box", "fire", "fire", "tank", "tipper", "flat")),
        _axles(rng, length, width, toy),
    )
    floor, deck = axles.radius * rng.uniform(0.6, 0.95), 2.2 * axles.radius + 0.1
    belt, bonnet = deck + rng.uniform(0.3, 0.55), pick(rng, (0.06, rng.uniform(0.6, 1.3)))
    roof, rake, cab = belt + rng.uniform(0.75, 1.15), rng.uniform(0.08, 0.65), width * rng.uniform(0.88, 1)
    back = max(bonnet + rake + rng.uniform(0.8, 1.4), axles.at[0] + axles.arch + 0.2)
    snout = (belt - rng.uniform(0.05, 0.35), cab * rng.uniform(0.75, 1)) if bonnet > 0.5 else (belt, cab)
    rows = [(0, floor, *snout), (bonnet + 0.2, floor, belt, cab), (back, floor, belt, cab)]
    parts = [*bodywork.wheels(rng, axles), *bodywork.underbody(axles, floor + 0.05)]
    if bonnet < 0.5 and rng.random() < 0.6:
        rows = [(0, floor, belt, cab), (rake + 0.1, floor, roof, cab), (back, floor, roof, cab)]
    else:
        parts += bodywork.cabin(
            rng,
            finish,
            (bonnet, bonnet + rake, back - 0.1, back - 0.02),
            (belt - 0.05, roof, roof, belt - 0.05),
            0.97 * cab,
        )
    parts.append(shell(rows, finish, 0.04, None, axles))
    parts.append(box((length / 2, 0, (floor + 0.15 + deck) / 2), (length - 0.5, 0.42 * width, deck - floor - 0.15)))

    front = back + pick(rng, (-0.15, rng.uniform(0.15, 0.45)))
    top = roof + (rng.uniform(-0.1, 1.1) if kind == "box" else rng.uniform(-0.35, 0.15))
    parts += _load(rng, finish, kind, front, length, deck, top, width)
    if rng.random() < (0.9 if kind == "fire" else 0.35):  # skirts down to the floor
        skirt = [(x, floor, deck + 0.1, width - 0.02) for x in (front, length - 0.02)]
        parts.append(shell(skirt, Finish(0.004, 1, False), 0, None, axles))
    elif (room := min(axles.at[1:]) - axles.arch - back) > 0.8:
        parts += mirrored(finish.block((back + room / 2, 0.32 * width, floor + 0.35), (0.7 * room, 0.3 * width, 0.55)))
    if top > roof + 0.4 and rng.random() < 0.5:
        deflector = [(bonnet + rake + 0.1, roof - 0.2, roof, 0.75 * cab), (back, roof - 0.2, top - 0.05, 0.92 * cab)]
        parts.append(shell(deflector, finish, 0.05))
    elif kind == "fire" or rng.random() < 0.4:
        parts += bodywork.roof_fittings(rng, finish, bonnet + rake + 0.1, back, roof + 0.04, cab)
    if rng.random() < 0.75:
        parts.append(
            finish.block((0.15, 0, floor + 0.15), (rng.uniform(0.5, 0.75), cab * rng.uniform(0.9, 1.05), 0.32))
        )
    if rng.random() < 0.6:
        parts += bodywork.mirrors(rng, finish, bonnet + rake + 0.1, cab / 2, belt + 0.25, 0.42)
    if rng.random() < 0.2:
        parts += mirrored(strut((back, 0.45 * cab, deck - 0.2), (back, 0.45 * cab, roof + 0.3), oval(0.2, 0.2, 8)))
    if rng.random() < 0.35:
        parts += bodywork.flares(axles, axles.track / 2 - 0.25, 0.55)
    return assemble(part.moved(-length / 2) for part in parts)


def bus(rng: Generator) -> Trimesh:
    """A coach, a double-decker, a bonneted school bus or a camper."""
    toy, finish = rng.random() < TOY_SHARE, Finish.drawn(rng, 0.35)
    length, width = rng.uniform(5.8, 8) if toy else rng.uniform(7, 12), rng.uniform(2.2, 2.55)
    axles, roof = _axles(rng, length, width, toy), pick(rng, (2.7, 3.0, 3.3, 4.0)) * rng.uniform(0.93, 1.07)
    floor, belt = axles.radius * rng.uniform(0.55, 0.9), 2.4 * axles.radius + rng.uniform(0.2, 0.5)
    bonnet, rake, slope = pick(rng, (0.05, 0.05, rng.uniform(0.6, 1.4))), rng.uniform(0.1, 0.9), rng.uniform(0.08, 0.4)
    parts = [*bodywork.wheels(rng, axles), *bodywork.underbody(axles, floor)]
    x = (bonnet, bonnet + rake, length - slope, length)
    if rng.random() < 0.55:
        tops = (belt, roof, roof, roof - rng.uniform(0.05, 0.8))
        rows = [(0, floor, belt - 0.15, 0.92 * width)] * (bonnet > 0.5) + [
            (at, floor, z, width) for at, z in zip(x, tops, strict=True)
        ]
        parts.append(
            shell(rows, finish, rng.uniform(0, 0.1), (rng.uniform(1, 2.5) * finish.radius, finish.radius), axles)
        )
    else:
        parts.append(shell([(at, floor, belt, width) for at in (0, length + 0.03)], finish, 0, None, axles))
        parts += bodywork.cabin(rng, finish, x, (belt - 0.05, roof, roof, belt - 0.05), 0.99 * width)
    for at in rng.uniform(0.35, 0.8, rng.integers(3)):
        parts.append(finish.block((at * length, 0, roof), rng.uniform((0.7, 0.9, 0.4), (2, 1.7, 0.7))))
    if rng.random() < 0.5:
        parts += [finish.block((at, 0, floor + 0.18), (0.6, width, 0.3)) for at in (0.15, length - 0.15)]
    if rng.random() < 0.6:
        parts += bodywork.mirrors(rng, finish, bonnet + rake, 0.49 * width, belt + 0.4, 0.45)
    return assemble(part.moved(-length / 2) for part in parts)
