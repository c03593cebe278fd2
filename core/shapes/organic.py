"""Sculpted and turned forms."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from trimesh import Trimesh

from .parts import Part, assemble, ellipsoid, lathe, mirrored, spline, sweep
from .sections import Array, oval, pick


def _limb(knots: ArrayLike, start: float, end: float, sides: int) -> Part:
    return sweep(spline(knots, 7), oval(2, 2, sides), np.linspace(start, end, 7))


def creature(rng: Generator) -> Trimesh:
    """A figurine on two, four or six legs."""
    sides, girth, z, pairs = (
        pick(rng, (6, 10, 14)),
        rng.uniform(0.16, 0.32),
        rng.uniform(0.4, 0.8),
        pick(rng, (1, 2, 2, 3)),
    )
    leg, head = girth * rng.uniform(0.25, 0.45), girth * rng.uniform(0.5, 0.8)
    x, top = -rng.uniform(0.55, 0.8), z + rng.uniform(0.1, 0.6)
    parts = [ellipsoid((0, 0, z), (0.55, girth, girth * rng.uniform(0.9, 1.2)), sides + 2)]
    parts.append(_limb([(-0.25, 0, z), (0.75 * x, 0, 0.6 * z + 0.4 * top), (x, 0, top)], 0.7 * girth, head / 2, sides))
    parts.append(ellipsoid((x - head / 2, 0, top), (head * rng.uniform(1.1, 1.7), 0.85 * head, head), sides))
    tail = [(0.35, 0, z), (0.65, 0, z + rng.uniform(-0.1, 0.1)), (rng.uniform(0.8, 1.2), 0, z * rng.uniform(0.5, 1.5))]
    parts.append(_limb(tail, leg, 0.02, sides))
    horn = [(x, 0.3 * head, top), (x, 0.7 * head, top + head), (x + 0.05, head, top + head * rng.uniform(1.5, 2.4))]
    parts += mirrored(_limb(horn, 0.35 * head, 0.015, sides))
    y = girth * rng.uniform(0.6, 1.2) * (2 if pairs == 3 else 1)
    for at in np.linspace(-0.3, 0.3, pairs) * (pairs > 1):
        knots = [(at, 0.4 * girth, z), (at + rng.uniform(-0.08, 0.08), y, 0.55 * z), (1.1 * at, y, 0)]
        foot = ellipsoid((1.1 * at - 0.3 * leg, y, 0), (1.3 * leg, 0.85 * leg, 0.5 * leg), 8)
        parts += mirrored(_limb(knots, 1.3 * leg, 0.6 * leg, sides), foot)
    size = np.eye(3) * rng.uniform(0.1, 1.5)
    return assemble(part.mapped(size) for part in parts)


def branch(rng: Generator) -> Trimesh:
    sides, height = pick(rng, (6, 10)), rng.uniform(0.15, 1.5)

    def grow(start: Array, step: Array, radius: float, depth: int) -> list[Part]:
        length = float(np.linalg.norm(step))
        path = spline([start, start + step / 2 + rng.normal(0, 0.05 * length, 3), start + step], 5)
        parts = [sweep(path, oval(2, 2, sides), radius * np.linspace(1, 0.72, 5)), ellipsoid(path[-1], 0.8 * radius, 6)]
        forks, phase = pick(rng, (2, 2, 3)) if depth else 0, rng.uniform(0, 2 * np.pi)
        for fork in range(forks):
            angle = phase + 2 * np.pi * fork / forks
            way = step / length + 0.75 * np.array([np.cos(angle), np.sin(angle), 0.2])
            parts += grow(path[-1], way / np.linalg.norm(way) * length * rng.uniform(0.6, 0.9), 0.7 * radius, depth - 1)
        return parts

    return assemble(grow(np.zeros(3), np.array([0, 0, height]), height * rng.uniform(0.08, 0.2), pick(rng, (2, 3))))


def blob(rng: Generator) -> Trimesh:
    """A pebble or a faceted rock."""
    ball = ellipsoid((0, 0, 0), 1.0, pick(rng, (8, 12, 36, 36)))
    waves = np.sin(ball.vertices @ rng.normal(0, rng.uniform(1, 2.5), (3, 6)) + rng.uniform(0, 2 * np.pi, 6))
    vertices = ball.vertices * np.exp(0.11 * waves.sum(axis=1, keepdims=True)) * rng.uniform(0.5, 1, 3)
    return assemble([Part(vertices * rng.uniform(0.05, 0.6), ball.faces)])


def vase(rng: Generator) -> Trimesh:
    """A solid turning or a hollow vessel, with up to two handles."""
    height, rows = rng.uniform(0.1, 0.6), pick(rng, (9, 21))
    radius = height * np.exp(spline(rng.uniform(-2, -0.9, rng.integers(3, 7)), rows))
    profile = np.stack([radius, np.linspace(0, height, rows)], axis=1)
    wall = radius.min() * rng.uniform(0.2, 0.45)
    inside = profile[:0:-1] - (wall, 0) if rng.random() < 0.7 else profile[:0]
    parts = [lathe(np.concatenate([profile, inside]), pick(rng, (6, 8, 28, 28)))]
    (r0, z0), (r1, z1) = profile[[rows // 3, rows - 2]]
    reach = radius[rows // 3 :].max() + 0.15 * height
    grip = spline([(0, r0 - wall / 2, z0), (0, reach, z0 + 0.1 * height), (0, reach, z1), (0, r1 - wall / 2, z1)], 14)
    handle = sweep(grip, oval(0.07 * height, 0.05 * height, 8))
    return assemble(parts + mirrored(handle)[: rng.integers(3)])
