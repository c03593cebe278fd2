"""Which end of an object is its nose, from how it looks from above, from the side and from either end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

STATIONS = 32  # cells along the length
STRIPS = 24  # cells across the width and up the height
END_CELLS = 16  # cells each way in the view of an end
SQUARE = 0.97  # the least cosine with the wind of a face that counts as flat to it
SLOPED = (0.35, 0.95)  # the range of that cosine on a windscreen or a leading edge

# What each cue adds to the log-odds that the nose is at the low end, less the same cue read from the other end.
# The weights are round numbers near logistic fits to generated shapes and the training models.
VEHICLE = {"flat": -7.0, "height": -6.0, "windscreen": 5.0, "bow": 11.0, "cab": 8.0, "head": -4.5}
AIRCRAFT = {"flat": -7.0, "round": 7.0, "spread": -4.0, "teardrop": 14.0, "fin": -2.0}
CREATURE = {"flat": -10.0, "teardrop": 25.0, "head": 6.0, "spread": 6.0}  # also bicycles, fish and airships

WINGED = 0.15  # the greatest mean thickness of an aircraft, as a share of its length or span, whichever is less
LOW = 0.5  # the greatest height of an aircraft, as a share of its span
TAPERED = 0.9  # a creature has an end narrower than this share of its width...
LEGGY = 0.3  # ...and fills less than this share of the lowest third of its box
EVEN = 0.85  # the side view of an airship matches this share of itself upside down...
SPINDLE = 0.7  # ...and its top and bottom are narrower than this share of its width: it has no wheels and no deck
AEROFOIL = 0.04  # the least lead of a wing's thickness over its mid-chord, in chords; a NACA section has 0.08


@dataclass(frozen=True)
class Views:
    """Samples of a surface, seen from outside, so that seats, engines and buried faces count for nothing."""

    points: np.ndarray  # (3, N) from 0 to 1 in the bounding box: along, across, up
    normals: np.ndarray  # (3, N) absolute values of the unit normals' components
    size: np.ndarray  # (3,) of the box

    def reversed(self) -> "Views":
        return Views(np.vstack([1 - self.points[0], self.points[1:]]), self.normals, self.size)

    def _look(self, along: int, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The least and greatest coordinate behind each pixel, 1 and 0 where there is none, and each sample's pixel."""
        rows, columns = (
            np.minimum(x * count, count - 1).astype(int)
            for x, count in zip(np.delete(self.points, along, axis=0), shape, strict=True)
        )
        pixel = rows * shape[1] + columns
        least, greatest = np.ones(shape), np.zeros(shape)
        np.minimum.at(least.reshape(-1), pixel, self.points[along])
        np.maximum.at(greatest.reshape(-1), pixel, self.points[along])
        return least, greatest, pixel

    @cached_property
    def plan(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(STATIONS, STRIPS) where the object is, its thickness and its top, from above."""
        bottom, top, _ = self._look(2, (STATIONS, STRIPS))
        return top >= bottom, np.maximum(top - bottom, 0), top

    @cached_property
    def side(self) -> tuple[np.ndarray, np.ndarray]:
        """(STATIONS, STRIPS) where the object is and its width, from the side."""
        left, right, _ = self._look(1, (STATIONS, STRIPS))
        return right >= left, np.maximum(right - left, 0)

    @cached_property
    def exposure(self) -> np.ndarray:
        """(N,) each sample's share of the view from the low end."""
        nearest, _, pixel = self._look(0, (END_CELLS, END_CELLS))
        seen = self.normals[0] * (self.points[0] < nearest.reshape(-1)[pixel] + 0.02)
        seen = seen / (np.bincount(pixel, seen)[pixel] + 1e-9)
        return seen / (seen.sum() + 1e-9)


def nose_odds(views: Views) -> float:
    """The log-odds that the nose is at the low end. Near 0, the object has no evident front."""
    ahead, astern = _cues(views), _cues(views.reversed())
    return float(sum(weight * (ahead[cue] - astern[cue]) for cue, weight in _weights(views).items()))


def is_aerofoil(views: Views) -> bool:
    """Whether the object is a thin sheet, thicker towards one end all along its span."""
    return _weights(views) is AIRCRAFT and abs(_teardrop(views)) > AEROFOIL


def _weights(views: Views) -> dict[str, float]:
    """The same cue means opposite things in different kinds: a car is low at the front, and a horse is high."""
    (covered, thickness, _), (outline, width) = views.plan, views.side
    length, span, height = views.size
    if thickness[covered].mean() * height < WINGED * min(length, span) and height < LOW * span:
        return AIRCRAFT
    end = STATIONS // 4
    tapered = min(width[:end].max(), width[-end:].max()) < TAPERED
    leggy = width[:, : STRIPS // 3].mean() < LEGGY
    even = (outline & outline[:, ::-1]).sum() > EVEN * outline.sum()
    spindle = even and width[:, [0, 1, -2, -1]].max() < SPINDLE
    return CREATURE if (tapered and leggy) or spindle else VEHICLE


def _cues(views: Views) -> dict[str, float]:
    """How the low end looks. Each is a share of the view, or of the box."""
    (covered, _, top), (_, width), seen = views.plan, views.side, views.exposure
    (along, _, up), (facing, sideways, _) = views.points, views.normals
    sloped = (facing > SLOPED[0]) & (facing < SLOPED[1])
    roof = top.max(axis=1)
    bed = roof[STATIONS * 5 // 8 : STATIONS * 9 // 10]
    crown = (width[:, STRIPS * 2 // 3 :] ** 2).sum(axis=1)
    return {
        "flat": seen @ (facing > SQUARE),  # a tailgate, a transom or a jet pipe
        "height": roof[: STATIONS // 4].mean(),  # a bonnet is lower than a boot
        "windscreen": seen @ (sloped & (up > 0.55)),
        "bow": seen @ sideways**2,  # it parts the flow sideways
        "cab": max(roof[: STATIONS // 2].max() - bed.max(), 0) * np.clip(2 - np.ptp(bed) / 0.04, 0, 1),  # over a bed
        "round": seen @ (sloped & (along < 0.12)),
        "spread": covered[: STATIONS // 8].mean(),  # swept tips and a tailplane are aft; a creature's tail is thin
        "fin": roof[: STATIONS // 6].max(),
        "teardrop": _teardrop(views),
        "head": -crown @ np.linspace(0, 1, STATIONS) / (crown.sum() + 1e-9),  # or a handlebar: high and wide
    }


def _teardrop(views: Views) -> float:
    """How far the thickness of the lengthwise strips lies ahead of their middles, as a share of their length."""
    covered, thickness, _ = views.plan
    station = np.arange(STATIONS)
    middle = station @ covered / np.maximum(covered.sum(axis=0), 1)
    lead = ((middle - station[:, None]) * thickness).sum(axis=0) / (thickness.sum(axis=0) + 1e-9)
    return float(lead.sum() / covered.sum())
