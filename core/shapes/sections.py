"""Flat outlines, as (n, 2) arrays running anticlockwise, from which parts are swept, lofted and extruded."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
T = TypeVar("T")


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    """One of the options, with its Python type intact."""
    return options[rng.integers(len(options))]


def oval(width: float, height: float, sides: int = 16, power: float = 2.0) -> Array:
    """A superellipse with a flat side at the bottom; higher powers are squarer."""
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides - np.pi / 2
    points = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    points = np.sign(points) * np.abs(points).round(12) ** (2 / power)
    return points / np.ptp(points, axis=0) * (width, height)


def rectangle(width: float, height: float, radius: float = 0.0, steps: int = 1) -> Array:
    """A centred rectangle, whose corners are cut in `steps` facets: one is a chamfer."""
    corners = np.array([(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)])
    half = np.array([width, height]) / 2
    if radius <= 0:
        return corners * half
    radius = min(radius, 0.45 * min(width, height))
    angle = (np.arange(4)[:, None] + np.linspace(0, 1, steps + 1)) * np.pi / 2
    arcs = radius * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    return (corners[:, None] * (half - radius) + arcs).reshape(-1, 2)


def aerofoil(thickness: float, camber: float = 0.0, steps: int = 10) -> Array:
    """A NACA four-digit thickness form on a parabolic camber line, with unit chord and its nose at the origin."""
    x = (1 - np.cos(np.linspace(0, np.pi, steps + 1))) / 2
    half = 5 * thickness * (0.2969 * np.sqrt(x) - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1015 * x**4)
    line = 4 * camber * x * (1 - x)
    return np.concatenate([np.stack([x, line + half], axis=1)[::-1], np.stack([x, line - half], axis=1)[1:]])


def stock(rng: np.random.Generator) -> Array:
    """The section of a random bar of unit width: square, flat, chamfered, rounded, polygonal or round."""
    depth = pick(rng, (1.0, 1.0, rng.uniform(0.6, 1.5)))
    square, smooth = rectangle(1, depth), oval(1, 1, 16)
    eased = rectangle(1, depth, rng.uniform(0.08, 0.25), pick(rng, (1, 3)))
    return pick(rng, (square, square, eased, eased, oval(1, depth, pick(rng, (6, 8))), smooth, smooth))
