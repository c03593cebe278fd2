"""What road vehicles are built from: wheels, shells with arches, cabins and fittings. Noses point towards -X."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from .aircraft import panel
from .parts import Part, box, lathe, loft, mirrored, strut
from .sections import Array, aerofoil, oval, pick, rectangle


@dataclass(frozen=True)
class Finish:
    """How a modeller treats edges and panels, all over one vehicle."""

    radius: float  # of the edges, in metres
    steps: int  # facets round an edge: one is a chamfer
    curved: bool  # whether panels are crowned and flow into each other

    @staticmethod
    def drawn(rng: Generator, curved_share: float) -> "Finish":
        if rng.random() < curved_share:
            return Finish(rng.uniform(0.08, 0.28), 4, True)
        chamfered, rounded = Finish(rng.uniform(0.05, 0.18), 1, False), Finish(rng.uniform(0.05, 0.25), 3, False)
        return pick(rng, (Finish(0.004, 1, False), chamfered, chamfered, rounded))

    def block(self, centre: ArrayLike, size: ArrayLike) -> Part:
        return box(centre, size, min(self.radius, 0.25 * float(np.min(size))), min(self.steps, 3))


@dataclass(frozen=True)
class Axles:
    at: tuple[float, ...]  # x
    radius: float  # of the wheels
    tyre: float  # width
    track: float  # over the wheels' outer faces
    arch: float  # radius of the arches; 0 sinks the wheels into the body

    def ceiling(self, x: Array, margin: float = 0.0) -> Array:
        """The height of the arches, grown by a margin; 0 away from them."""
        square = (self.arch + margin) ** 2 - np.abs(x[:, None] - np.array(self.at)).min(axis=1) ** 2
        return np.where(square > 0, self.radius + np.sqrt(square.clip(0)), 0.0)


def wheels(rng: Generator, axles: Axles) -> list[Part]:
    """Plain, dished or domed wheels that stand on z = 0, and their axles."""
    rim, hub, shoulder = rng.uniform(0.55, 0.75), pick(rng, (1.0, 0.6, 0.4, 1.25)), rng.uniform(0.5, 0.95)
    side = np.array([(rim - 0.12, hub), (rim, 1), (0.8 + 0.2 * shoulder, 1), (1, shoulder)])
    profile = np.concatenate([side * (1, -1), side[::-1]]) * (axles.radius, axles.tyre / 2)
    wheel = lathe(profile, pick(rng, (12, 16, 24, 32))).facing("xzy")
    y, parts = (axles.track - axles.tyre) / 2, []
    for x in axles.at:
        parts += mirrored(wheel.moved(x, y, axles.radius))
        parts.append(strut((x, -y, axles.radius), (x, y, axles.radius), oval(0.45, 0.45, 8) * axles.radius))
    return parts


def shell(
    rows: ArrayLike,
    finish: Finish,
    tumblehome: float = 0.0,
    corners: tuple[float, float] | None = None,
    axles: Axles | None = None,
) -> Part:
    """Loft through (x, floor, roof, width) rows, narrowing towards the roof, with arches cut for the axles.

    `corners` are the radii of the nose and the tail seen from above; the finish's own if not given.
    """
    knots = np.asarray(rows, dtype=float)
    start, end = knots[[0, -1], 0]
    angle = np.linspace(0, np.pi / 2, finish.steps + 1)
    run, rise = 1 - np.cos(angle), 1 - np.sin(angle)
    plan = np.minimum(corners or (finish.radius, finish.radius), 0.4 * knots[[0, -1], 3]).clip(1e-3)
    edge = np.minimum(finish.radius, 0.35 * (knots[[0, -1], 2] - knots[[0, -1], 1]))
    stations = [knots[:, 0], start + plan[0] * run, end - plan[1] * run, start + edge[0] * run, end - edge[1] * run]
    stations += [np.linspace(start, end, 25)] * finish.curved
    if axles and axles.arch:
        across = np.r_[-1.02, 0.99 * np.cos(np.linspace(0, np.pi, 9 if finish.steps > 1 else 6)), 1.02, -1.5, 1.5]
        stations += [at + axles.arch * across for at in axles.at]
    x = np.unique(np.concatenate(stations).clip(start, end).round(4))

    def cut(radii: Array) -> Array:
        return radii[0] * np.interp((x - start) / radii[0], run, rise) + radii[1] * np.interp(
            (end - x) / radii[1], run, rise
        )

    straight = [np.interp(x, knots[:, 0], column) for column in knots.T[1:]]
    floor, roof, width = PchipInterpolator(knots[:, 0], knots[:, 1:])(x).T if finish.curved else straight
    floor, roof, half = floor + 0.6 * cut(edge), roof - cut(edge), width / 2 - cut(plan)
    if axles and axles.arch:
        floor = np.maximum(floor, axles.ceiling(x))
        roof = np.maximum(roof, axles.ceiling(x, 0.5 * axles.radius) - 0.1 * axles.radius)
    floor, roof, half = floor[:, None], roof[:, None], half[:, None]
    upper = np.minimum(finish.radius, np.minimum(0.55 * (roof - floor), 0.6 * half))
    lower = np.minimum(0.4 * upper, 0.2 * (roof - floor))
    waist, crown = (floor + lower + roof - upper) / 2, 0.05 * finish.curved * np.minimum(half, roof - floor)
    y = np.hstack([half - lower * rise, half, half - upper * run, (half - upper) * (0.66, 0.33)])
    z = np.hstack([floor + lower * run, waist, roof - upper * rise, roof + crown * (0.6, 0.95)])
    height = (z - knots[:, 1].min()) / (knots[:, 2].max() - knots[:, 1].min())
    y = y * (1 - tumblehome * height ** (2 if finish.curved else 1))
    y, z = np.hstack([y, -y[:, ::-1]]), np.hstack([z, z[:, ::-1]])
    return loft(np.stack([x[:, None] + 0 * y, y, z], axis=-1))


def underbody(axles: Axles, floor: float) -> list[Part]:
    """What fills the arches between the wheels."""
    top, width = axles.radius + axles.arch + 0.02, axles.track - 2 * axles.tyre - 0.5 * axles.radius
    size = (2.1 * axles.arch, width, top - floor)
    return [box((x, 0, (top + floor) / 2), size) for x in axles.at] if axles.arch else []


def flares(axles: Axles, y: float, width: float) -> list[Part]:
    """Mudguards over the wheels, centred on +-y."""
    angle, inner = np.linspace(0, np.pi, 7)[:, None], axles.arch or 1.15 * axles.radius
    section = rectangle(0.3 * axles.radius, width)
    reach = inner + 0.12 * axles.radius + section[:, 0]
    guard = loft(np.stack([reach * np.cos(angle), section[:, 1] + 0 * angle, reach * np.sin(angle)], axis=-1))
    return mirrored(*(guard.moved(x, y, axles.radius) for x in axles.at))


def cabin(rng: Generator, finish: Finish, x: ArrayLike, z: ArrayLike, width: float) -> list[Part]:
    """A glasshouse through the windscreen's foot, the roof's two ends and the rear window's foot."""
    x, z, lean = np.asarray(x, dtype=float), np.asarray(z, dtype=float), rng.uniform(0.03, 0.25)
    floor, inset = z.min() - 0.2, rng.uniform(0.04, 0.08) * (not finish.curved and rng.random() < 0.55)
    rows = np.column_stack([x, np.full(4, floor), z, np.full(4, width)])
    if finish.curved:
        rows[[0, 3], 3] *= rng.uniform(0.8, 0.98, 2)
        rows = np.insert(rows, 2, rows[1:3].mean(axis=0) + np.array([0, 0, rng.uniform(0.02, 0.07), 0]), axis=0)
    if not inset:
        return [shell(rows, finish, lean)]
    rows[:, 3] -= 2 * inset
    y = (width / 2 - inset) * (1 - lean * (z - floor) / (z.max() - floor))
    joints, post = np.column_stack([x, y, z]), rectangle(2 * inset, 2 * inset + 0.04, 0.02)
    joints[[0, 3], 2] -= 0.05
    frame = [strut(joints[i], joints[i + 1], post) for i in range(3)]
    for top in np.linspace(joints[1], joints[2], 2 + int((x[2] - x[1]) / 0.8))[1:-1]:
        frame.append(strut((top[0], width / 2 - inset, floor), top, post))
    roof = [
        (at, top - inset, top + inset, 2 * (out + inset))
        for at, out, top in joints[1:3] + np.outer((-1, 1), (inset, 0, 0))
    ]
    return [shell(rows, Finish(0.004, 1, False), lean), shell(roof, finish), *mirrored(*frame)]


def mirrors(rng: Generator, finish: Finish, x: float, y: float, z: float, height: float) -> list[Part]:
    reach = rng.uniform(0.15, 0.26)
    stalk = strut((x, y - 0.25, z - 0.12), (x, y + reach / 2, z), rectangle(0.08, 0.07))
    return mirrored(stalk, finish.block((x, y + 0.03 + reach / 2, z), (rng.uniform(0.09, 0.15), reach, height)))


def wing(rng: Generator, x: float, foot: float, z: float, span: float, posts: float) -> list[Part]:
    """A wing that presses down, with its nose at (x, z), on posts at y = +-`posts` that rise from `foot`."""
    chord = rng.uniform(0.35, 0.6)
    section = pick(rng, (aerofoil(0.2, -0.05, 6), rectangle(1, 0.18, 0.04) + np.array([0.5, 0])))
    blade = panel(section, [(0, y * span, 0, chord) for y in (-0.5, 0.5)]).turned(-rng.uniform(0, 0.35), 1)
    side = [box((x + 0.35 * chord, posts, (foot + z) / 2 + 0.02), (0.45 * chord, 0.08, z - foot))]
    side += [box((x + chord / 2, span / 2, z), (1.1 * chord, 0.07, 0.6 * chord))] * (rng.random() < 0.5)
    return [blade.moved(x, 0, z), *mirrored(*side)]


def roof_fittings(rng: Generator, finish: Finish, front: float, back: float, z: float, width: float) -> list[Part]:
    """A light bar, beacons, a sign, rails or a roof box."""
    middle, length, height = (front + back) / 2, back - front, rng.uniform(0.1, 0.22)
    x = front + rng.uniform(0.15, 0.5) * min(length, 1.5)
    bar = [finish.block((x, 0, z), (rng.uniform(0.18, 0.35), width * rng.uniform(0.55, 0.8), 2 * height))]
    beacons = mirrored(finish.block((x, 0.25 * width, z), (0.22, 0.22, 2.2 * height)))
    sign = [finish.block((middle, 0, z), (0.2, 0.45, 2.2 * height))]
    rails = mirrored(finish.block((middle, 0.3 * width, z), (0.85 * length, 0.09, 0.24)))
    luggage = [finish.block((middle, 0, z + height / 2), (0.75 * length, 0.55 * width, 3 * height))]
    return pick(rng, (bar, bar, beacons, sign, rails, rails, luggage))
