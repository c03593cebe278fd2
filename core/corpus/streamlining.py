"""Close the loop: bodies as Less Drag leaves them, so that the next model learns where this one was fooled."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..optimization import optimize
from ..protocol.body import Body
from ..protocol.errors import RefusalError
from ..protocol.events import Result
from ..protocol.settings import OptimizeSettings
from ..tunnel.layout import Quality
from . import labelling
from .cases import STREAMLINED, Case
from .mirroring import nearly_symmetric
from .plan import Draw

CHANCES = {"road": 0.45, "air": 0.08, "other": 0.08}  # of a generated body; an artist's vehicle is always taken
CUTS = 0.2, 0.55
RESOLUTION = 40


def _lots(draw: Draw) -> np.ndarray:
    return np.random.default_rng(zlib.crc32(draw.name.encode())).random(2)


def paired(family: list[Draw]) -> list[Draw]:
    """Some of the bodies that face the wind squarely, each with a stand-in for its optimized self."""
    first = family[0]
    chance = 1 if first.group == "road" and first.base != first.name else CHANCES[first.group]
    if first.settings.yaw or _lots(first)[0] > chance or not nearly_symmetric(first.body):
        return []
    return [first, replace(first, name=first.name + STREAMLINED, warp=1)]


def label(family: list[Draw], quality: Quality, done: frozenset[str]) -> Iterator[tuple[str, Case | str]]:
    first, second = family
    if second.name not in done:
        cut = float(np.interp(_lots(first)[1], (0, 1), CUTS))
        settings = OptimizeSettings(**vars(first.settings), goal="drag", reduce=cut, resolution=RESOLUTION)
        try:
            result = next(event for event in optimize(first.body, settings) if isinstance(event, Result))
            family = [first, replace(second, body=Body(result.positions, result.faces))]
        except RefusalError as refusal:
            family = [first]
            yield second.name, str(refusal)
    yield from labelling.label(family, quality, done)
