"""Brackets, flanges, links and beams. Each is drawn about one unit long and then given its size."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from .parts import Part, around, assemble, bent, boss, box, lathe, mirrored, plate, slab, strut, sweep
from .sections import oval, pick, rectangle, stock


def _sized(rng: Generator, parts: list[Part]) -> Trimesh:
    matrix = np.eye(3)[list(pick(rng, ((0, 1, 2), (0, 1, 2), (2, 1, 0), (0, 2, 1))))] * rng.uniform(0.05, 0.3)
    return assemble(part.mapped(matrix) for part in parts)


def _drilled(rng: Generator, length: float, width: float, thickness: float) -> Part:
    """A plate from x = 0 to `length`, centred in y, with a grid of holes."""
    rows, columns = pick(rng, (1, 2)), int(rng.integers(1, 4))
    radius = min(width / rows, 0.8 * length / columns) * rng.uniform(0.12, 0.27)
    xs, ys = ((np.arange(columns) + 0.5) / columns * 0.8 - 0.3) * length, (np.arange(rows) + 0.5) / rows - 0.5
    outline = rectangle(length, width, pick(rng, (0, 0.08, 0.16)) * min(length, width), pick(rng, (1, 4)))
    return plate(outline, thickness, [(x, y * width, radius) for x in xs for y in ys]).moved(length / 2)


def _gusset(rng: Generator, x: float, z: float, root: float, thickness: float) -> Part:
    """A solid, pierced or open brace across the corner between +X and +Z."""
    style = pick(rng, ("solid", "solid", "pierced", "bar", "arch"))
    if style in ("bar", "arch"):
        corners = np.array([(x, 0, root), (0.3 * x, 0, 0.3 * z), (root, 0, z)])
        return sweep(bent(corners, 1) if style == "arch" else corners[::2], rectangle(thickness, 1.8 * root))
    inradius = (x + z - 2 * root - np.hypot(x - root, z - root)) / 2
    holes = [(root + inradius, root + inradius, 0.55 * inradius)] if style == "pierced" else []
    web = plate(np.array([(root, root), (x, root), (root, z)]), thickness, holes)
    return web.moved(z=-thickness / 2).facing("xzy")


def angle_bracket(rng: Generator) -> Trimesh:
    """An L, U, Z or T of drilled plates."""
    height, width, t = rng.uniform(0.5, 1.2), rng.uniform(0.3, 0.9), rng.uniform(0.04, 0.16)
    base, wall = _drilled(rng, 1, width, t), _drilled(rng, height, width, t).facing("zyx")
    form = pick(rng, "LLLUZT")
    reach = rng.uniform(0.6, 0.92) * (0.5 if form == "U" else 1)
    gusset = _gusset(rng, reach, height * rng.uniform(0.6, 0.92), t / 2, min(t, width / 5) * rng.uniform(0.6, 1))
    braces = pick(rng, ([], [gusset], mirrored(gusset.moved(y=0.32 * width)), mirrored(gusset.moved(y=0.32 * width))))
    parts = [base, wall, *braces]
    if form == "U":
        parts = [base.moved(-0.5), *mirrored(*(part.moved(-0.5) for part in parts[1:]), axis=0)]
    elif form == "Z":
        parts.append(_drilled(rng, 0.6, width, t).turned(np.pi).moved(t, 0, height - t))
    elif form == "T":
        parts = [*mirrored(*(part.moved(-t / 2) for part in (base, *braces)), axis=0), wall.moved(-t / 2)]
    return _sized(rng, [part.turned(np.pi, 0) for part in parts] if rng.random() < 0.5 else parts)


def bearing_block(rng: Generator) -> Trimesh:
    """One bored lug, or a clevis of two, on a bolted foot."""
    width, t, z, radius = (
        rng.uniform(0.35, 0.7),
        rng.uniform(0.05, 0.14),
        rng.uniform(0.35, 0.8),
        rng.uniform(0.12, 0.22),
    )
    holes = [(x, y * width, 0.04) for x in (-0.41, 0.41) for y in pick(rng, ((0,), (-0.28, 0.28)))]
    bore, arc = radius * rng.uniform(0.4, 0.7), np.linspace(0.3, np.pi - 0.3, 9)
    crown = np.stack([radius * np.cos(arc), z + radius * np.sin(arc)], axis=1)
    lug = [plate(np.vstack([crown, (-0.32, t / 2), (0.32, t / 2)]), t, [(0, z, bore)]).moved(z=-t / 2)]
    if rng.random() < 0.7:
        lug.append(boss(1.05 * radius, 0.97 * bore, -0.8 * t, 0.8 * t, 20).moved(y=z))
    lug = [part.facing("xzy") for part in lug]
    if rng.random() < 0.5:
        lug = mirrored(*(part.moved(y=(width - t) * 0.45) for part in lug))
    else:
        lug += mirrored(_gusset(rng, 0.48 * width, z - radius / 2, t / 4, 0.7 * t).turned(np.pi / 2))
    return _sized(rng, [plate(rectangle(1, width, 0.05, 3), t, holes), *lug])


def flange(rng: Generator) -> Trimesh:
    """A bolted flange with a ribbed hub or a pipe."""
    t, radius, height, bolts = (
        rng.uniform(0.05, 0.14),
        rng.uniform(0.14, 0.28),
        rng.uniform(0.25, 0.9),
        pick(rng, (4, 6, 8)),
    )
    bore, angles = radius * rng.uniform(0.5, 0.8), (np.arange(bolts) + 0.5) * 2 * np.pi / bolts
    holes = [(0.0, 0.0, bore)] + [(0.39 * np.cos(a), 0.39 * np.sin(a), 0.04) for a in angles]
    disc = plate(pick(rng, (oval(1, 1, 32), oval(1, 1, 8), rectangle(1, 1, 0.12, 4))), t, holes)
    parts = [disc, boss(radius, 0.98 * bore, t / 2, height, 24)]
    if rng.random() < 0.6:
        rib = np.array([(0.9 * radius, t / 2), (0.48, t / 2), (0.48, t), (0.9 * radius, 0.9 * height)])
        parts += around(bolts, slab(rib, -0.3 * t, 0.3 * t).facing("xzy"))
    if rng.random() < 0.3:
        parts.append(disc.moved(z=height - t / 2))
    return _sized(rng, parts)


def link(rng: Generator) -> Trimesh:
    """A connecting rod, bell crank or spider: eyes joined to a hub by solid or I-section arms."""
    hub, t = rng.uniform(0.13, 0.24), rng.uniform(0.06, 0.14)
    parts = [boss(hub, 0.55 * hub, -t, t, 24)]
    for angle in pick(rng, ((0,), (0,), (0, rng.uniform(1.2, np.pi)), (0, 2.1, 4.2))):
        length, eye = rng.uniform(0.6, 1), hub * rng.uniform(0.5, 0.8)
        start, end = np.array([0.65 * hub, 0, 0]), np.array([length - 0.65 * eye, 0, 0])
        arm = [boss(eye, 0.55 * eye, -0.8 * t, 0.8 * t).moved(length)]
        if rng.random() < 0.5:
            arm.append(strut(start, end, stock(rng) * (hub, t), eye / hub))
        else:
            arm.append(strut(start, end, rectangle(1.1 * hub, 0.5 * t), eye / hub))
            arm += mirrored(
                strut(start + np.eye(3)[1] * hub / 2, end + np.eye(3)[1] * eye / 2, rectangle(0.04, 1.4 * t))
            )
        parts += [part.turned(angle) for part in arm]
    return _sized(rng, parts)


def pulley(rng: Generator) -> Trimesh:
    """A spoked pulley or gear, perhaps on a stepped shaft."""
    t, rim = rng.uniform(0.04, 0.12), rng.uniform(0.36, 0.44)
    spoke = strut((0.08, 0, 0), (rim + 0.02, pick(rng, (0, 0.1)), 0), stock(rng) * (0.09, t), rng.uniform(0.6, 1))
    parts = [boss(0.5, rim, -t, t, 32), boss(0.14, 0.06, -1.4 * t, 1.4 * t), *around(int(rng.integers(3, 8)), spoke)]
    if rng.random() < 0.4:
        parts += around(int(rng.integers(12, 25)), strut((0.48, 0, 0), (0.56, 0, 0), rectangle(0.08, 1.9 * t), 0.6))
    if rng.random() < 0.4:
        parts.append(lathe([(0.05, -0.4), (0.05, -0.25), (0.08, -0.24), (0.08, 0.3), (0.06, 0.32)]))
    return _sized(rng, parts)


def ribbed_beam(rng: Generator) -> Trimesh:
    """An I-beam, channel, tee or tray with cross ribs."""
    width, height, t = rng.uniform(0.15, 0.7), rng.uniform(0.12, 0.35), rng.uniform(0.02, 0.06)
    web = _drilled(rng, 1, height, t).moved(-0.5, height / 2, -t / 2).facing("xzy")
    parts = [box((0, 0, 0), (1, width, t)), *pick(rng, ([web], mirrored(web.moved(y=(width - t) / 2))))]
    if rng.random() < 0.4:
        parts.append(box((0, 0, height), (1, width, t)))
    ribs = np.linspace(-0.45, 0.45, pick(rng, (0, 2, 3, 5)))
    return _sized(rng, parts + [box((x, 0, 0.45 * height), (t, width - t, 0.9 * height)) for x in ribs])
