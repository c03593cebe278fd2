"""Plain solids joined at random, as in parts, sculptures and blocked-out models."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from .parts import assemble, boss, box, ellipsoid, mirrored, slab
from .sections import oval, pick


def cluster(rng: Generator) -> Trimesh:
    """Three to seven blocks, plates, bars, drums and rings, each on one before it, with their mirror images."""
    parts, boxes, bevel = [], [(np.zeros(3), np.zeros(3))], pick(rng, (0, 0, 0.15, 0.35))
    for _ in range(rng.integers(3, 8)):
        proportions = pick(rng, ((1, 1, 1), (1.6, 1.6, 0.2), (1.6, 1.6, 0.2), (0.3, 0.3, 2)))
        x, y, z = size = 0.3 * np.array(proportions) * np.exp(rng.uniform(-0.45, 0.45, 3))
        block = box((0, 0, 0), size, bevel * size.min(), pick(rng, (1, 3)))
        rounded = (
            slab(oval(x, y, 16), -z / 2, z / 2),
            boss(x / 2, x / 3.2, -z / 2, z / 2),
            ellipsoid((0, 0, 0), size / 1.6),
        )
        part = pick(rng, (block, block, block, block, *rounded)).facing(pick(rng, ("xyz", "yzx", "zxy")))
        part = part.turned(rng.uniform(-0.7, 0.7) * (rng.random() < 0.25), pick(rng, (0, 1, 1, 2)))
        (centre, reach), own = pick(rng, boxes[-3:]), np.ptp(part.vertices, axis=0) / 2
        centre = centre + rng.choice((-0.8, 0, 0.8), 3) * reach + rng.choice((-0.75, 0, 0.75), 3) * own
        boxes.append((centre, own))
        parts += mirrored(part.moved(*centre).moved(y=0.01 * own[1]))  # never exactly on its image
    return assemble(parts)
