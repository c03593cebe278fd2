"""Cars on their wheels, nose towards -X: true to life, or as chunky as toys."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from . import bodywork
from .bodywork import Axles, Finish, shell
from .parts import Part, assemble, bent, box, ellipsoid, lathe, mirrored, strut, sweep
from .sections import oval, pick, rectangle

TOY_SHARE = 0.42


@dataclass(frozen=True)
class Style:
    name: str
    # Shares of the length at the windscreen's foot, the roof's two ends and the rear window's foot.
    cabin: tuple[float, float, float, float]
    floor: float  # metres, like the rest
    belt: float
    roof: float
    wheel: float  # radius
    winged: float  # the share that has a wing or a spoiler


_STYLES = (
    *[Style("saloon", (0.27, 0.43, 0.69, 0.84), 0.19, 0.93, 1.43, 0.32, 0.4)] * 3,
    *[Style("hatchback", (0.24, 0.42, 0.82, 0.96), 0.19, 0.95, 1.48, 0.31, 0.4)] * 2,
    *[Style("sports", (0.3, 0.46, 0.62, 0.88), 0.14, 0.82, 1.2, 0.33, 0.7)] * 3,
    *[Style("suv", (0.26, 0.37, 0.91, 0.975), 0.3, 1.12, 1.76, 0.39, 0.25)] * 2,
    *[Style("pickup", (0.24, 0.34, 0.55, 0.585), 0.32, 1.12, 1.76, 0.39, 0.0)] * 2,
    *[Style("van", (0.12, 0.25, 0.96, 0.99), 0.24, 1.15, 2.1, 0.34, 0.1)] * 2,
    Style("estate", (0.26, 0.41, 0.88, 0.975), 0.19, 0.93, 1.46, 0.32, 0.3),
    Style("fastback", (0.26, 0.43, 0.62, 0.95), 0.17, 0.92, 1.38, 0.33, 0.5),
    Style("roadster", (0.33, 0.42, 0.435, 0.44), 0.16, 0.85, 1.22, 0.32, 0.4),
)


def _well(finish: Finish, front: float, back: float, floor: float, top: float, width: float) -> list[Part]:
    """The sides and rear wall of an open bed or cockpit."""
    z, height, wall = (floor + top) / 2 - 0.1, top - floor + 0.2, 0.13
    sides = mirrored(finish.block(((front + back) / 2, (width - wall) / 2, z), (back - front, wall, height)))
    return [*sides, finish.block((back - wall / 2 - 0.005, 0, z - 0.005), (wall, width - 0.02, height))]


def _end_fittings(rng: Generator, finish: Finish, length: float, width: float, floor: float, nose: float) -> list[Part]:
    """Bumpers, a splitter, lamps and a grille."""
    parts, stand_off, height = [], rng.uniform(0.05, 0.16), rng.uniform(0.13, 0.26)
    if rng.random() < (0.3 if finish.curved else 0.75):
        size = (0.5, width * rng.uniform(0.8, 1.04), height)
        parts += [
            finish.block((x, 0, floor + height / 2 + 0.03), size) for x in (0.25 - stand_off, length - 0.25 + stand_off)
        ]
    elif rng.random() < 0.35:
        parts.append(finish.block((0.2, 0, floor + 0.03), (0.55, 0.85 * width, 0.08)))
    if not finish.curved and rng.random() < 0.5:
        z = (floor + 2 * nose) / 3
        parts += mirrored(finish.block((0.1, 0.3 * width, z), (0.32, 0.17 * width, 0.17)))
        parts += [finish.block((0.1, 0, z - 0.04), (0.3, 0.3 * width, 0.24))] * (rng.random() < 0.5)
    return parts


def car(rng: Generator) -> Trimesh:
    """A saloon, hatchback, estate, fastback, sports car, roadster, SUV, pickup or van."""
    style, toy = pick(rng, _STYLES), rng.random() < TOY_SHARE
    finish = Finish.drawn(rng, 0.15 if toy else 0.62)
    length = rng.uniform(3.2, 4.3) if toy else rng.uniform(4.0, 5.0) * (0.9 if style.name == "hatchback" else 1)
    width = rng.uniform(1.7, 2.25) if toy else rng.uniform(1.68, 2.0)
    radius = min(style.wheel * (rng.uniform(1.05, 1.5) if toy else rng.uniform(0.93, 1.1)), 0.125 * length)
    floor = style.floor * rng.uniform(0.85, 1.3) + 0.4 * (radius - style.wheel)
    belt = max(style.belt * rng.uniform(0.93, 1.08), 2.55 * radius)
    roof = belt + (style.roof - style.belt) * (rng.uniform(1, 1.45) if toy else rng.uniform(0.88, 1.1))
    arch = radius * rng.uniform(1.12, 1.28) * (rng.random() < 0.8)
    proud = rng.uniform(0.05, 0.3) if not arch or (toy and rng.random() < 0.5) else rng.uniform(-0.08, 0.02)
    front, rear = np.maximum(length * rng.uniform((0.16, 0.17), (0.21, 0.24)), 1.3 * radius + 0.2)
    axles = Axles((front, length - rear), radius, radius * rng.uniform(0.65, 0.95), width + proud, arch)

    x = length * (
        np.array(style.cabin) + rng.uniform(-1, 1) * np.array([0.035, 0.035, 0, 0]) * (style.name != "roadster")
    )
    x[1] = x[0] + (x[1] - x[0]) * (rng.uniform(0.35, 1) if toy else rng.uniform(0.8, 1.15))
    x[2] = max(x[3] - (x[3] - x[2]) * rng.uniform(0.5 if toy else 0.8, 1.25), x[1] + 0.07)
    x[3] = max(x[3], x[2] + 0.02)
    nose = floor + (belt - floor) * (rng.uniform(0.45, 0.7) if style.name == "sports" else rng.uniform(0.62, 0.95))
    tail, taper = (
        belt + rng.uniform(-0.12, 0.05),
        rng.uniform(0.8, 0.97, 2) if finish.curved or rng.random() < 0.4 else (1, 1),
    )
    rows = [
        (0, floor + rng.uniform(0, 0.1), nose, width * taper[0]),
        (min(front, 0.8 * x[0]), floor, nose + (belt - nose) * rng.uniform(0.55, 0.9), width),
        (x[0] + 0.1, floor, belt, width),
    ]
    underside, parts = floor + rng.uniform(0, 0.22), []
    if style.name == "pickup":
        bed, tail = max(belt - 0.45, underside + 0.25), belt
        rows += [(x[3], floor, belt, width), (x[3] + 0.03, floor, bed, width), (length, underside, bed, width)]
        parts += _well(finish, x[3] - 0.2, length, bed, belt, 0.99 * width)
    elif style.name == "roadster":
        seat, back = floor + 0.3, min(0.68 * length, length - rear - 0.3)
        dip = ((x[3], belt), (x[3] + 0.05, seat), (back - 0.05, seat), (back, belt))
        rows += [*((at, floor, z, width) for at, z in dip), (length, underside, tail, width * taper[1])]
        parts += _well(finish, x[3] - 0.25, back + 0.25, seat, belt, 0.99 * width)
        parts += mirrored(finish.block((back - 0.1, 0.2 * width, belt - 0.15), (0.2, 0.25 * width, 0.8)))
    else:
        rows += [
            (length - rear, floor, belt + rng.uniform(0, 0.04), width),
            (length, underside, tail, width * taper[1]),
        ]
    corners = (rng.uniform(0.2, 0.55), rng.uniform(0.1, 0.4)) if finish.curved else None
    parts += [shell(rows, finish, rng.uniform(0, 0.08), corners, axles), *bodywork.underbody(axles, floor)]
    parts += bodywork.wheels(rng, axles)
    heights = (belt - 0.06, roof, roof - rng.uniform(0, 0.06) * (x[2] - x[1]), min(tail, belt) - 0.05)
    glass = width * rng.uniform(0.86, 0.97) * (taper[1] ** 0.6 if style.cabin[3] > 0.9 else 1)
    if style.name == "roadster":
        parts.append(strut((x[0], 0, belt - 0.1), (x[1], 0, roof), rectangle(0.85 * glass, 0.09)))
    else:
        parts += bodywork.cabin(rng, finish, x, heights, glass)
        if rng.random() < 0.33:
            parts += bodywork.roof_fittings(rng, finish, x[1], x[2], heights[2] + 0.02, 0.9 * glass)

    parts += _end_fittings(rng, finish, length, width * min(taper), floor, nose)
    if rng.random() < (0.65 if proud > 0.05 else 0.15):
        parts += bodywork.flares(axles, axles.track / 2 - 0.13, 0.32)
    if rng.random() < 0.55:
        parts += bodywork.mirrors(rng, finish, x[0] + 0.55 * (x[1] - x[0]), 0.48 * width, belt + 0.08, 0.14)
    if rng.random() < 0.15 and x[0] > 1:
        parts.append(finish.block((0.65 * x[0], 0, belt - 0.08), (0.45 * x[0], 0.3 * width, rng.uniform(0.3, 0.5))))
    if style.name == "suv" and rng.random() < 0.35:
        parts.append(lathe([(0.9 * radius, -0.2), (0.9 * radius, 0.22)]).facing("yzx").moved(length, 0, belt - 0.15))
    if rng.random() < style.winged:
        at, deck, span = (
            (x[2], heights[2], 0.75 * glass) if style.cabin[2] > 0.8 else (length - 0.15, tail, 0.85 * width)
        )
        if rng.random() < (0.3 if style.cabin[2] > 0.8 else 0.7):
            top = deck + rng.uniform(0.17, 0.42)
            parts += bodywork.wing(rng, at - 0.3, deck - 0.25, top, span * rng.uniform(0.95, 1.15), 0.3 * span)
        else:
            lip = (at + 0.17, 0, deck + rng.uniform(0, 0.14))
            parts.append(strut((at - 0.3, 0, deck - 0.08), lip, rectangle(span * taper[1], 0.09)))
    return assemble(part.moved(-length / 2) for part in parts)


def racer(rng: Generator) -> Trimesh:
    """An open-wheeled single-seater, old or modern."""
    toy, finish = rng.random() < TOY_SHARE, Finish.drawn(rng, 0.5)
    length, track = rng.uniform(3.2, 4) if toy else rng.uniform(4, 5.2), rng.uniform(1.7, 2.1)
    radius, floor = rng.uniform(0.36, 0.5) if toy else rng.uniform(0.3, 0.37), rng.uniform(0.1, 0.2)
    width, deck = rng.uniform(0.6, 1.0), floor + rng.uniform(0.5, 0.7) + 0.15 * toy
    axles = Axles(
        (rng.uniform(0.2, 0.26) * length, rng.uniform(0.8, 0.86) * length),
        radius,
        radius * rng.uniform(0.8, 1.2),
        track,
        0,
    )
    rows = [
        (0.02 * length, floor + 0.03, floor + rng.uniform(0.18, 0.4), width * rng.uniform(0.35, 0.8)),
        (0.36 * length, floor, deck, width),
        (0.7 * length, floor, deck, width),
        (0.97 * length, floor + 0.1, deck - rng.uniform(0.05, 0.25), width * rng.uniform(0.45, 0.9)),
    ]
    hump = deck + rng.uniform(0.2, 0.45)
    cowl = [
        (at * length, deck - 0.3, z, 0.6 * width) for at, z in ((0.56, hump - 0.05), (0.63, hump), (0.92, deck - 0.15))
    ]
    parts = [shell(rows, finish, 0.15), shell(cowl, finish, 0.4), *bodywork.wheels(rng, axles)]
    parts.append(ellipsoid((0.51 * length, 0, deck), pick(rng, ((0.17, 0.16, 0.22), (0.6, 0.3 * width, 0.28)))))
    if rng.random() < 0.75:
        span, top = track * rng.uniform(0.65, 0.85), deck - rng.uniform(0.08, 0.2)
        pods = ((0.4, top - 0.05, span), (0.52, top, span), (0.74, top - 0.15, width))
        parts.append(shell([(at * length, floor + 0.01, z, across) for at, z, across in pods], finish))
    if rng.random() < 0.85:
        parts += bodywork.wing(
            rng,
            0.88 * length,
            deck - 0.35,
            deck + rng.uniform(0.15, 0.45),
            track * rng.uniform(0.55, 0.9),
            0.18 * width,
        )
        parts += bodywork.wing(rng, 0, floor + 0.04, floor + 0.1, track * rng.uniform(0.7, 0.95), 0.1 * width)
    return assemble(part.moved(-length / 2) for part in parts)


def buggy(rng: Generator) -> Trimesh:
    """An open tub on big wheels, with seats and an engine under a roll cage."""
    finish, length, width = Finish.drawn(rng, 0.15), rng.uniform(2.8, 3.9), rng.uniform(1.1, 1.5)
    radius, gauge = length * rng.uniform(0.1, 0.15), length * rng.uniform(0.025, 0.035)
    tyre, floor = radius * rng.uniform(0.7, 1), radius * rng.uniform(0.65, 1.1)
    axles = Axles((0.15 * length, 0.85 * length), radius, tyre, width + 2 * tyre + rng.uniform(0, 0.3), 0)
    belt, seat = floor + rng.uniform(0.45, 0.65), floor + 0.2
    profile = (
        (0, floor + rng.uniform(0.2, 0.4), rng.uniform(0.55, 0.95)),
        (0.32, belt, 1),
        (0.35, seat, 1),
        (0.97, seat, 1),
    )
    parts = [shell([(at * length, floor, z, share * width) for at, z, share in profile], finish)]
    parts += [
        *bodywork.wheels(rng, axles),
        *_well(finish, 0.28 * length, 0.72 * length, seat, belt - 0.08, 0.99 * width),
    ]
    parts.append(
        finish.block(
            (0.83 * length, 0, seat + 0.2), (0.24 * length, width * rng.uniform(0.5, 0.9), rng.uniform(0.5, 0.9))
        )
    )
    parts += mirrored(finish.block((0.62 * length, 0.21 * width, seat + 0.3), (0.18, 0.33 * width, 0.85)))
    top, y, tube = belt + rng.uniform(0.55, 0.85), width / 2 - gauge, oval(gauge, gauge, 8)
    hoop = np.array(
        [(0.27, y, belt - 0.2), (rng.uniform(0.36, 0.46), 0.85 * y, top), (0.7, 0.85 * y, top), (0.93, y, seat - 0.1)]
    )
    hoop[:, 0] *= length
    parts += mirrored(sweep(bent(hoop, 0.12, 3), tube), strut(hoop[2], (0.68 * length, y, seat), tube))
    parts += [strut(at, at * (1, -1, 1), tube) for at in hoop[1:3] - (0, 0, 0.02)]
    if rng.random() < 0.45:
        parts.append(box(hoop[1:3].mean(axis=0) * (1, 0, 1), (hoop[2, 0] - hoop[1, 0], 1.7 * y, 0.8 * gauge)))
    if rng.random() < 0.4:
        parts.append(finish.block((hoop[1, 0], 0, top + 0.08), (0.16, 1.3 * y, 0.2)))
    if rng.random() < 0.35:
        parts += bodywork.wing(rng, 0.87 * length, seat, top - rng.uniform(0, 0.3), 1.1 * width, 0.22 * width)
    if rng.random() < 0.4:
        parts += bodywork.flares(axles, axles.track / 4 + width / 4 - 0.05, (axles.track - width) / 2 + 0.1)
    return assemble(part.moved(-length / 2) for part in parts)
