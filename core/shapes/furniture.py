"""Seats, tables and storage. Seats face -X."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from .parts import Part, around, assemble, bent, box, ellipsoid, hoop, lathe, mirrored, slab, spline, strut, sweep
from .sections import oval, pick, rectangle, stock


def _board(rng: Generator, x: float, y: float, z: float, thickness: float) -> Part:
    outline = rectangle(x, y, pick(rng, (0.0, 0.02, 0.06)), pick(rng, (1, 4)))
    return slab(outline, z - thickness / 2, z + thickness / 2, pick(rng, (0, 0.2, 0.45)) * thickness, pick(rng, (1, 3)))


def _legs(rng: Generator, x: float, y: float, z: float, gauge: float) -> list[Part]:
    """Four legs whose tops are at (+-x, +-y, z), with or without an apron and stretchers."""
    section, splay = stock(rng) * gauge, pick(rng, (0.0, 0.0, rng.uniform(0.03, 0.2))) * z
    path = np.linspace((x, y, z), (x + splay, y + splay / 2, 0), 16)
    if rng.random() < 0.2:
        corner = [sweep(path, oval(gauge, gauge, 12), spline(rng.uniform(0.7, 1.3, 7), 16))]
    else:
        corner = [strut(path[0], path[-1], section, pick(rng, (1.0, rng.uniform(0.5, 0.9))))]
    parts = mirrored(*mirrored(*corner), axis=0)
    if rng.random() < 0.6:
        depth = z * rng.uniform(0.08, 0.18)
        parts += mirrored(box((0, y, z - depth / 2), (2 * x, gauge / 2, depth)))
        parts += mirrored(box((x, 0, z - depth / 2), (gauge / 2, 2 * y, depth)), axis=0)
    bracing, rail = pick(rng, ("none", "none", "h", "box", "cross")), section * rng.uniform(0.5, 0.8)
    a, b, c = path[rng.integers(8, 13)]
    if bracing != "none":
        parts += mirrored(strut((-a, -b if bracing == "cross" else b, c), (a, b, c), rail))
    if bracing in ("h", "box"):
        parts += [strut((at, -b, c), (at, b, c), rail) for at in ((0,) if bracing == "h" else (-a, a))]
    return parts


def _ends(rng: Generator, x: float, y: float, z: float, gauge: float) -> list[Part]:
    """Two end frames at +-y, tied by a beam: panels, sleds, crosses, A-frames or trestles."""
    section, tie = stock(rng) * gauge, z - gauge / 2
    head = strut((-x, y, z - gauge / 3), (x, y, z - gauge / 3), section)
    match pick(rng, ("panel", "sled", "cross", "a", "trestle")):
        case "panel":
            foot = x * rng.uniform(0.7, 1.15)
            end = [slab(np.array([(-foot, 0), (foot, 0), (x, z), (-x, z)]), y - gauge / 2, y + gauge / 2).facing("xzy")]
        case "sled":
            end = [head, sweep(bent([(-x, y, z), (-x, y, 0), (x, y, 0), (x, y, z)], 2 * gauge), section)]
        case "cross":
            end, tie = [head, *mirrored(strut((-x, y, 0), (0.9 * x, y, tie), section), axis=0)], tie / 1.9
        case "a":
            legs = mirrored(strut((x, y, 0), (0.3 * x, y, tie), section), axis=0)
            end = [head, *legs, strut((-0.65 * x, y, tie / 2), (0.65 * x, y, tie / 2), section * 0.8)]
        case _:
            post = box((0, y, z / 2), (gauge * rng.uniform(1, 3), 0.9 * gauge, z))
            end, tie = [head, post, box((0, y, 0), (2 * x, 1.2 * gauge, gauge), gauge / 6)], z * rng.uniform(0.3, 0.8)
    return [*mirrored(*end), strut((0, -y, tie), (0, y, tie), section * 0.8)]


def _pedestal(rng: Generator, reach: float, z: float, gauge: float, castors: bool = False) -> list[Part]:
    sides = pick(rng, (4, 8, 20, 20))
    if not castors and rng.random() < 0.5:
        t = np.linspace(0, 1, 14)
        radius = gauge * 0.6 + reach * (1 - t) ** rng.uniform(4, 14) + reach * 0.5 * t**10
        return [lathe([(radius[0], -0.015), *zip(radius, t * z, strict=True)], sides)]
    hub = z * rng.uniform(0.18, 0.35)
    arch = spline([(0, 0, hub), (reach * 0.55, 0, hub * rng.uniform(0.7, 1)), (reach, 0, 0.04)], 6)
    foot = [sweep(arch, stock(rng) * gauge * 0.8, np.linspace(1, 0.7, 6))]
    if castors:
        foot.append(slab(oval(0.06, 0.06, 12), -0.02, 0.02, 0.006).facing("xzy").moved(reach, 0, 0.02))
    column = lathe(np.array([(0.8, hub - gauge), (0.8, 0.6 * z), (0.5, 0.63 * z), (0.5, z)]) * (gauge, 1), sides)
    return [column, *around(5 if castors else pick(rng, (3, 4)), *foot)]


def _back(rng: Generator, x: float, y: float, z: float, gauge: float) -> list[Part]:
    """A raked back, and perhaps arms, rising from the seat's rear corners at (x, +-y, z)."""
    height, rake, bow = rng.uniform(0.3, 0.6), rng.uniform(0, 0.25), pick(rng, (0.0, rng.uniform(0.02, 0.06)))
    section = stock(rng) * gauge

    def at(across: float, up: float) -> tuple[float, float, float]:
        return x + up * (rake * height + bow * (1 - across**2)), across * y, z + up * height

    def rail(up: float, depth: float) -> Part:
        return sweep([at(across, up) for across in np.linspace(-1, 1, 7)], rectangle(0.6 * gauge, depth, gauge / 8))

    style = pick(rng, ("ladder", "spindles", "slats", "panel", "cross", "hoop"))
    if style == "hoop":
        parts = [sweep(bent([at(-1, 0), at(-1, 0.95), at(1, 0.95), at(1, 0)], 0.13), section), rail(0.5, 0.08)]
    else:
        parts = [*mirrored(strut(at(1, -0.02), at(1, 1), section)), rail(0.92, rng.uniform(0.04, 0.1))]
    if style == "ladder":
        parts += [rail(up, rng.uniform(0.03, 0.05)) for up in np.linspace(0.3, 0.92, rng.integers(2, 5))[:-1]]
    elif style == "panel":
        parts.append(rail(0.6, height * 0.65))
    elif style == "cross":
        parts += mirrored(strut(at(-1, 0.1), at(1, 0.85), section * 0.6))
    elif style != "hoop":
        bar = oval(gauge / 2, gauge / 2, 8) if style == "spindles" else rectangle(0.045, gauge * 0.4)
        spots = np.linspace(-1, 1, min(int(y * rng.uniform(24, 36)), 14))[1:-1]
        parts += [strut(at(across, 0), at(across, 0.92), bar) for across in spots]
    if rng.random() < 0.35:
        elbow = at(1, 0.2 / height)
        parts += mirrored(sweep(bent([elbow, (-0.8 * x, y, elbow[2]), (-0.8 * x, y, z)], 0.07), section * 0.8))
    return parts


def _seat(rng: Generator, width: float, backed: bool) -> Trimesh:
    depth, z, gauge = rng.uniform(0.38, 0.52), rng.uniform(0.38, 0.5), rng.uniform(0.022, 0.07)
    x, y = depth / 2 - 0.6 * gauge - 0.01, width / 2 - 0.6 * gauge - 0.01
    thickness = rng.uniform(0.02, 0.07)
    if rng.random() < 0.25:
        count = int(rng.integers(4, 8))
        parts = [box((at, 0, z), (1.6 * x / count, width, thickness), 0.003) for at in np.linspace(-x, x, count)]
        parts += mirrored(box((0, y, z - thickness / 2), (2 * x, gauge, thickness)))
    else:
        parts = [_board(rng, depth, width, z, thickness)]
        if rng.random() < 0.3:
            parts.append(box((-0.01, 0, z + thickness / 2 + 0.015), (1.8 * x, 1.9 * y, 0.06), 0.025, 3))
    parts += pick(rng, (_legs, _legs, _ends))(rng, x, y, z, gauge)
    return assemble(parts + (_back(rng, x, y, z, gauge) if backed else []))


def chair(rng: Generator) -> Trimesh:
    return _seat(rng, rng.uniform(0.4, 0.58), backed=True)


def bench(rng: Generator) -> Trimesh:
    return _seat(rng, rng.uniform(0.9, 1.8), backed=rng.random() < 0.5)


def office_chair(rng: Generator) -> Trimesh:
    z, size, pad = rng.uniform(0.42, 0.55), rng.uniform(0.42, 0.54), rng.uniform(0.04, 0.11)
    height, rake, x = rng.uniform(0.28, 0.65), rng.uniform(0.03, 0.25), size / 2 + 0.03
    parts = _pedestal(rng, rng.uniform(0.27, 0.35), z, rng.uniform(0.04, 0.065), castors=rng.random() < 0.8)
    parts.append(box((0, 0, z), (size, size, pad), pad * 0.4, pick(rng, (1, 3))))
    if rng.random() < 0.3:
        shell = bent([(-size / 2, 0, z), (x, 0, z), (x + rake * height, 0, z + height)], 0.14)
        parts.append(sweep(shell, rectangle(size * 1.05, pad / 2, pad / 5, 2)))
    else:
        rest = slab(oval(size, height, 24, rng.uniform(2.5, 6)), -pad / 2, pad / 2, pad * 0.4, 3)
        centre = z + 0.1 + height / 2
        parts.append(rest.facing("yzx").turned(rake, 1).moved(x, 0, centre))
        parts.append(sweep(bent([(0, 0, z - pad / 2), (x, 0, z - pad / 2), (x, 0, centre)], 0.08), oval(0.08, 0.03, 8)))
    if rng.random() < 0.65:
        arm = bent([(0, 0, z - pad / 2), (0, x, z - pad / 2), (0, x, z + 0.22)], 0.06)
        parts += mirrored(sweep(arm, stock(rng) * 0.032), box((-0.02, x, z + 0.22), (0.26, 0.06, 0.03), 0.01, 2))
    return assemble(parts)


def stool(rng: Generator) -> Trimesh:
    radius, z, gauge = rng.uniform(0.14, 0.22), rng.uniform(0.3, 0.8), rng.uniform(0.022, 0.06)
    style = pick(rng, ("square", "radial", "radial", "pedestal"))
    if style == "square":
        seat = _board(rng, 2 * radius, 2 * radius, z, gauge)
        return assemble([seat, *_legs(rng, 0.7 * radius, 0.7 * radius, z, gauge)])
    parts = [slab(oval(2 * radius, 2 * radius, pick(rng, (6, 8, 28, 28))), z - 0.015, z + gauge, gauge / 3, 2)]
    if style == "pedestal":
        return assemble(parts + _pedestal(rng, 1.2 * radius, z, 1.3 * gauge))
    top, foot = 0.65 * radius, radius * rng.uniform(0.9, 1.5)
    parts += around(pick(rng, (3, 4, 5)), strut((top, 0, z), (foot, 0, 0), stock(rng) * gauge, rng.uniform(0.6, 1)))
    if rng.random() < 0.6:
        parts.append(hoop(0.35 * top + 0.65 * foot, oval(0.7 * gauge, 0.7 * gauge, 8)).moved(z=0.35 * z))
    return assemble(parts)


def sofa(rng: Generator) -> Trimesh:
    seats, depth, lift = int(rng.integers(1, 4)), rng.uniform(0.7, 0.95), rng.uniform(0.04, 0.2)
    pitch, arm, height = rng.uniform(0.52, 0.7), rng.uniform(0.07, 0.24), rng.uniform(0.45, 0.75)
    y, soft, steps = (seats * pitch + arm) / 2, rng.uniform(0.01, 0.06), pick(rng, (1, 3))
    parts = [box((0, 0, 0.1), (depth, 2 * y, 0.2), 0.01)]
    parts.append(box((depth / 2 - 0.05, 0, height / 2), (0.16, 2 * y, height), soft, steps))
    foot = strut((depth / 2 - 0.08, y - 0.05, 0.03), (depth / 2 - 0.07, y - 0.04, -lift), stock(rng) * 0.06, 0.7)
    parts += mirrored(*mirrored(foot), axis=0)
    if rng.random() < 0.8:
        rise = rng.uniform(0.38, height)
        parts += mirrored(box((0, y, rise / 2), (depth + 0.02, arm, rise), soft, steps))
        if rng.random() < 0.3:
            parts += mirrored(ellipsoid((0, y, rise - 0.02), (depth * 0.52, arm * 0.7, 0.07)))
    cushion = box((0, 0, 0), (0.16, pitch, height - 0.2), soft, steps).turned(0.2, 1)
    for at in (np.arange(seats) - (seats - 1) / 2) * pitch:
        parts.append(box((-0.05, at, 0.25), (depth - 0.06, pitch, 0.14), soft, steps))
        parts.append(cushion.moved(depth / 2 - 0.18, at, height / 2 + 0.17))
    return assemble(parts)


def table(rng: Generator) -> Trimesh:
    width, z, gauge = rng.uniform(0.45, 1.0), pick(rng, (0.42, 0.74, 0.74)), rng.uniform(0.03, 0.11)
    thickness, length = rng.uniform(0.02, 0.08), width * rng.uniform(1, 2.2)
    if rng.random() < 0.25:
        top = slab(oval(width, width, pick(rng, (6, 8, 32, 32))), z - thickness / 2, z + thickness / 2, thickness / 4)
        return assemble([top, *_pedestal(rng, 0.35 * width, z, gauge + 0.02)])
    inset = 0.6 * gauge + rng.uniform(0.015, 0.08)
    base = pick(rng, (_legs, _legs, _ends))(rng, width / 2 - inset, length / 2 - inset, z, gauge)
    return assemble([_board(rng, width, length, z, thickness), *base])


def desk(rng: Generator) -> Trimesh:
    x, y, z, gauge = rng.uniform(0.25, 0.38), rng.uniform(0.5, 0.8), 0.73, rng.uniform(0.025, 0.06)
    drawers, pitch = int(rng.integers(1, 5)), rng.uniform(0.12, 0.18)
    cabinet = [box((0, y - 0.18, z - drawers * pitch / 2), (1.9 * x, 0.38, drawers * pitch))]
    for at in z - (np.arange(drawers) + 0.55) * pitch:
        cabinet += [box((-0.95 * x, y - 0.18, at), (0.03, 0.34, 0.85 * pitch), 0.004)]
        cabinet += [box((-0.95 * x - 0.02, y - 0.18, at), (0.03, 0.12, 0.02))]
    parts = [_board(rng, 2 * x + 0.12, 2 * y + 0.12, z, gauge), *pick(rng, (_legs, _ends))(rng, x, y, z, gauge)]
    if rng.random() < 0.3:
        parts += mirrored(box((x - 0.1, y, z + 0.2), (0.2, gauge, 0.4)))
        parts.append(box((x - 0.1, 0, z + 0.35), (0.19, 2 * y, gauge)))
    return assemble(parts + (mirrored(*cabinet) if rng.random() < 0.4 else cabinet))


def shelves(rng: Generator) -> Trimesh:
    x, y, height, gauge = rng.uniform(0.12, 0.25), rng.uniform(0.3, 0.7), rng.uniform(0.6, 2), rng.uniform(0.018, 0.05)
    levels = np.linspace(0.08, height - gauge, int(height / rng.uniform(0.28, 0.45)) + 2)
    parts = [box((0, 0, z), (2 * x, 2 * y, gauge)) for z in levels]
    if rng.random() < 0.5:
        uprights = np.linspace(-y, y, rng.integers(2, 5))
        parts += [box((0, at, height / 2), (2 * x + 0.01, gauge, height)) for at in uprights]
        if rng.random() < 0.5:
            parts.append(box((x, 0, height / 2), (gauge / 2, 2 * y, height)))
    else:
        section = stock(rng) * gauge * 1.4
        parts += mirrored(*mirrored(strut((x, y, 0), (x, y, height), section)), axis=0)
        if rng.random() < 0.5:
            parts += mirrored(strut((x, -y, 0.08), (x, y, height - gauge), section / 2))
    return assemble(parts)
