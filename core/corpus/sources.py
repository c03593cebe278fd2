"""Artists' models as bodies: a folder of Y-up files in any unit, listed with their kind in `index.csv`."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ..files.reading import read_model
from ..protocol.body import Body
from ..protocol.settings import AXES
from .wheels import find_wheels

STRETCH = 0.18  # the most by which the logarithm of a dimension is varied

# Model-labelled from side views of the CC0 kits by Kenney and Quaternius. The first match in a file's name counts.
_NOSES = (
    ("kenney_(car|pirate|space)", "-z"),
    ("Tank_June|Train_April", "-x"),
    ("Car_Mar_2016_(SimpleCar|Truck)", "+x"),
    ("", "+z"),
)
_TRUCKS = "ambulance|delivery|firetruck|tractor|truck"
# Variants of one model, which must not fall on both sides of a split. The match names them all.
_VARIANTS = (
    r"kenney_car_(tractor|wheel|delivery)|Basic_Car|Car_Mar_2016|Tank_June|CargoTrain|HighSpeed|Locomotive|Military"
    r"|pirate_(boat|ship)|watercraft|kenney_furn_[a-z]+|kaykit_[a-z]+|Furniture_\w+_\d{4}_[A-Z][a-z]+"
)
_SAME_AS = {"quaternius_Public_Transport_Feb_2017_Taxi": "Basic_Car", "kenney_car_ambulance": "kenney_car_delivery"}
# A plausible longest side in metres, by kind.
_LENGTHS = {"car": 4.2, "truck": 5.5, "tank": 8.0, "train": 14.0, "aircraft": 9.0, "boat": 9.0, "organic": 2.0}
_HOUSEHOLD = 1.3


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str
    base: str


@cache
def sources(folder: Path, kinds: tuple[str, ...]) -> tuple[Source, ...]:
    """The folder's models of these kinds. Lorries and tractors are listed as cars, but returned as trucks."""
    found = []
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        for row in csv.DictReader(index):
            if row["kind"] in kinds:
                path = folder / row["file"]
                variant = re.search(_VARIANTS, path.stem)
                heavy = row["kind"] == "car" and re.search(_TRUCKS, path.stem, re.IGNORECASE)
                base = _SAME_AS.get(path.stem, variant[0] if variant else path.stem)
                found.append(Source(path, "truck" if heavy else row["kind"], base))
    return tuple(found)


def standing(body: Body) -> Body:
    """The body centred over the origin, on z = 0, without stray vertices."""
    used, faces = np.unique(body.faces, return_inverse=True)
    low, high = body.vertices[used].min(axis=0), body.vertices[used].max(axis=0)
    return Body(body.vertices[used] - (*(low + high)[:2] / 2, low[2]), faces.reshape(-1, 3))


def upright(path: Path, up: str, nose: str) -> Body:
    """A file's mesh, turned so that these two of its axes become +Z and -X."""
    model, x, z = read_model(path), -np.array(AXES[nose]), np.array(AXES[up])
    return standing(Body(model.vertices @ np.array([x, np.cross(z, x), z]).T, model.faces))


def _stretched(rng: Generator, body: Body, wheeled: bool) -> Body:
    """Scale each axis by its own factor, but along X and Z only where there is no wheel, so that those stay round."""
    vertices, factors = body.vertices.copy(), np.exp(rng.uniform(-STRETCH, STRETCH, 3))
    boxes = find_wheels(body)[0] if wheeled else np.zeros((0, 2, 3))
    if wheeled and len(boxes) < 4:  # some are of a piece with the body
        factors[2], boxes = factors[0], boxes[:0]
    vertices[:, 1] *= factors[1]
    for axis in (0, 2):
        knots = np.unique(np.r_[vertices[:, axis].min(), boxes[:, :, axis].ravel(), vertices[:, axis].max()])
        middles = (knots[1:, None] + knots[:-1, None]) / 2
        kept = ((boxes[:, 0, axis] < middles) & (middles < boxes[:, 1, axis])).any(axis=1)
        steps = np.diff(knots) * np.where(kept, 1, factors[axis] ** (1.5 if len(boxes) else 1))
        vertices[:, axis] = np.interp(vertices[:, axis], knots, np.r_[0, np.cumsum(steps)])
    return standing(Body(vertices, body.faces))


def varied(rng: Generator, source: Source) -> Body:
    """The model in new proportions and at a plausible size."""
    nose = next(axis for pattern, axis in _NOSES if re.search(pattern, source.path.stem))
    if source.kind not in _LENGTHS:
        nose = str(rng.choice(("+z", "-z")))
    body = upright(source.path, "+y", nose)
    if source.kind == "boat" and np.ptp(body.vertices[:, 1]) > 1.5 * np.ptp(body.vertices[:, 0]):
        body = upright(source.path, "+y", nose[0] + "x")
    body = _stretched(rng, body, source.kind in ("car", "truck"))
    length = _LENGTHS.get(source.kind, _HOUSEHOLD) * rng.uniform(0.85, 1.15)
    return Body(body.vertices * length / np.ptp(body.vertices, axis=0).max(), body.faces)
