"""Road vehicles on their wheels, nose towards -X."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from trimesh import Trimesh

from .aircraft import panel
from .parts import Part, assemble, box, ellipsoid, lathe, loft, mirrored, slab, strut
from .sections import aerofoil, oval, pick, rectangle


def _shell(rng: Generator, stations: ArrayLike, smooth: bool, tumblehome: float) -> Part:
    """Loft through (x, floor, roof, width) rows, narrowing towards the roof."""
    rows = np.asarray(stations, dtype=float)
    section = pick(rng, (rectangle(1, 1), rectangle(1, 1, 0.12)))
    if smooth:
        rows = PchipInterpolator(np.arange(len(rows)), rows)(np.linspace(0, len(rows) - 1, 4 * len(rows) - 3))
        section = oval(1, 1, 24, rng.uniform(3, 8))
    x, floor, roof, width = rows.T[:, :, None]
    up = section[:, 1] + 0.5
    y = width * section[:, 0] * (1 - tumblehome * up**2)
    return loft(np.stack([x + 0 * y, y, floor + (roof - floor) * up], axis=-1))


def _wheels(rng: Generator, axles: ArrayLike, y: float, radius: float) -> list[Part]:
    profile = np.array([(0.55, -0.7), (0.65, -1), (0.9, -1), (1, -0.6), (1, 0.6), (0.9, 1), (0.65, 1), (0.55, 0.7)])
    half = radius * rng.uniform(0.3, 0.48)
    wheel = lathe(profile * (radius, half), pick(rng, (10, 16, 24))).facing("xzy")
    parts = []
    for x in np.asarray(axles, dtype=float):
        parts += mirrored(wheel.moved(x, y - 0.7 * half, radius))
        parts.append(strut((x, half - y, radius), (x, y - half, radius), oval(0.12, 0.12, 8)))
    return parts


def car(rng: Generator) -> Trimesh:
    """A saloon, fastback, estate, pickup, van or open-wheeled racer."""
    # Shares of the length at the windscreen's foot, the roof's two ends and the rear window's foot.
    style, cabin = pick(
        rng,
        (
            ("saloon", (0.27, 0.43, 0.68, 0.84)),
            ("fastback", (0.28, 0.45, 0.6, 0.97)),
            ("estate", (0.25, 0.4, 0.88, 0.98)),
            ("pickup", (0.23, 0.35, 0.55, 0.59)),
            ("van", (0.1, 0.25, 0.95, 0.99)),
            ("racer", (0.38, 0.48, 0.58, 0.85)),
        ),
    )
    length, track, radius = rng.uniform(3.5, 5.2), rng.uniform(1.6, 2), rng.uniform(0.29, 0.4)
    floor, smooth = radius * rng.uniform(0.4, 0.9), rng.random() < 0.65
    belt = floor + rng.uniform(0.55, 0.8) * (0.7 if style == "racer" else 1)
    roof = belt + rng.uniform(0.38, 0.6) * {"van": 2.0, "racer": 0.6}.get(style, 1.0)
    width, tail = track * (0.5 if style == "racer" else 1), belt - rng.uniform(0, 0.15)
    body = [
        (0, floor + 0.1, floor + (belt - floor) * rng.uniform(0.5, 0.8), width * rng.uniform(0.55, 0.9)),
        (0.07 * length, floor, belt - rng.uniform(0.03, 0.13), width * 0.95),
        (0.3 * length, floor, belt, width),
        (0.8 * length, floor, belt, width),
        (length, floor + rng.uniform(0, 0.2), tail, width * rng.uniform(0.75, 0.98)),
    ]
    tops = (belt - 0.12, roof, roof - rng.uniform(0, 0.07), tail - 0.03)
    glass = [(at * length, belt - 0.3, top, 0.94 * width) for at, top in zip(cabin, tops, strict=True)]
    parts = [_shell(rng, body, smooth, 0.06), _shell(rng, glass, smooth, rng.uniform(0.05, 0.28))]
    parts += _wheels(rng, length * np.array([rng.uniform(0.16, 0.21), rng.uniform(0.77, 0.83)]), track / 2, radius)
    if style == "pickup":
        parts += mirrored(box((0.77 * length, 0.38 * width, belt - 0.03), (0.42 * length, 0.08, 0.4), 0.02))
    elif style == "racer" or (style in ("saloon", "fastback") and rng.random() < 0.4):
        z = belt + rng.uniform(0.15, 0.35)
        foil = panel(aerofoil(0.15, -0.05), [(0.92 * length, y * track, z, 0.36) for y in (-0.45, 0.45)])
        post = box((0.92 * length + 0.12, 0.25 * width, z - 0.25), (0.14, 0.04, 0.5))
        parts += [foil, *mirrored(post)]
    if style != "racer" and rng.random() < 0.5:
        x, y = (cabin[0] + 0.07) * length, width / 2 + 0.08
        stalk = strut((x, 0.3 * width, belt - 0.15), (x, y, belt + 0.05), oval(0.05, 0.05, 6))
        parts += mirrored(stalk, ellipsoid((x, y, belt + 0.05), (0.05, 0.1, 0.07), 8))
    return assemble(part.moved(-length / 2) for part in parts)


def truck(rng: Generator) -> Trimesh:
    """A cab and chassis under a box, a tank or a flat bed; or a bus."""
    length, width, radius = rng.uniform(5.5, 11), rng.uniform(2.1, 2.55), rng.uniform(0.42, 0.55)
    load, roof, nose = pick(rng, ("box", "box", "tank", "bed", "bus")), rng.uniform(2.4, 3.2), pick(rng, (0.1, 1.0))
    back, deck = length if load == "bus" else nose + 1.9, 2 * radius + 0.05
    cab = [(0, 1.4, 0.85), (nose, 1.65, 0.97), (nose + rng.uniform(0.2, 0.7), roof, 1), (back, roof, 1)]
    parts = [_shell(rng, [(x, 0.8 * radius, z, w * width) for x, z, w in cab], rng.random() < 0.5, 0.08)]
    parts.append(box((length / 2, 0, 1.5 * radius), (length - 0.6, 0.45 * width, 1.3 * radius)))
    axles = [1.1, 0.82 * length] + [0.82 * length - 2.2 * radius] * (length > 8)
    parts += _wheels(rng, axles, width / 2, radius)
    if load == "tank":
        tank = slab(oval(width, 0.8 * width, 24), back + 0.15, length, 0.3, 3)
        parts.append(tank.facing("yzx").moved(z=deck + 0.37 * width))
    elif load != "bus":
        height, size = rng.uniform(1.7, 2.7) if load == "box" else rng.uniform(0.15, 0.7), length - back - 0.15
        parts.append(box((length - size / 2, 0, deck + height / 2), (size, width, height), pick(rng, (0, 0.1)), 2))
    return assemble(part.moved(-length / 2) for part in parts)
