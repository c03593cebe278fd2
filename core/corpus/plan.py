"""What the corpus is made of: which bodies, which warps of them, and in what air."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..files.reading import read_model
from ..protocol.body import Body
from ..protocol.settings import AXES, FlowSettings
from ..shapes.catalogue import generate
from .mirroring import nearly_symmetric, symmetrised
from .mixes import MIXES, Kind
from .sources import sources, standing, upright, varied
from .warps import warps
from .wheels import find_wheels

VISCOSITY = 1.5e-5  # m²/s
USUAL_SPEEDS, SPEEDS = (10.0, 50.0), (3.0, 80.0)  # m/s
ANY_REYNOLDS = 0.2  # the share of bodies whose Reynolds number owes nothing to their real size
ROAD_YAW, PITCHES = 20.0, (-10.0, 20.0)  # degrees


@dataclass(frozen=True)
class Draw:
    """One case to simulate."""

    name: str  # unique and stable
    base: str  # shared by all warps, conditions and near-copies of a body: split by this
    family: str
    group: str  # "road", "air" or "other"
    warp: int  # 0 for the body itself; its warps share its settings
    body: Body  # metres, Z up, nose towards -X, mirror plane (if any) y = 0
    settings: FlowSettings
    reference: bool = False  # for evaluation only


_ON_THE_GROUND = ("building", "motorcycle", "tank", "train")
_FAMILY_OF_MODELS = {"aircraft": "aeroplane", "organic": "fish", "other": "household", "part": "wheel"}


def _body(rng: Generator, seed: int, kind: Kind, turn: int, models: Path | None) -> tuple[Body, str, str | None]:
    """The kind's body of this turn, its family, and its base if it shares one."""
    if models and (files := sources(models, kind.models)):
        lap, place = divmod(turn, len(files))
        source = files[np.random.default_rng([seed, lap]).permutation(len(files))[place]]
        return varied(rng, source), _FAMILY_OF_MODELS.get(source.kind) or source.kind, source.base
    family = kind.families[turn % len(kind.families)]
    mesh = generate(int(rng.integers(2**63)), family)
    return standing(Body(np.array(mesh.vertices), np.array(mesh.faces))), family, None


def _posed(rng: Generator, body: Body, kind: Kind) -> Body:
    if kind.pose == "as made":
        return body
    turns = Rotation.create_group("C4" if kind.pose == "turned" else "O").as_matrix().round()
    return standing(Body(body.vertices @ rng.choice(turns), body.faces))


def _log_uniform(rng: Generator, limits: tuple[float, float]) -> float:
    return float(np.exp(rng.uniform(*np.log(limits))))


def _speed_and_scale(rng: Generator, length: float, limits: tuple[float, float]) -> tuple[float, float]:
    """A speed, and the factor on the body's size that the Reynolds number then needs: mostly 1."""
    reynolds = _log_uniform(rng, USUAL_SPEEDS) * length / VISCOSITY
    if rng.random() < ANY_REYNOLDS or not limits[0] < reynolds < limits[1]:
        reynolds = _log_uniform(rng, limits)
    speed = float(np.clip(reynolds * VISCOSITY / length, *SPEEDS))
    return speed, reynolds * VISCOSITY / (speed * length)


def _air(rng: Generator, group: str, family: str, size: np.ndarray, speed: float, yawed: bool) -> FlowSettings:
    slight = group == "road" or rng.random() < (0.75 if group == "air" and family != "drone" else 0.25)
    yaw = round(float(rng.choice((-1, 1)) * rng.uniform(2, ROAD_YAW if slight else 180)), 1) if yawed else 0.0
    settings, place = FlowSettings(wind="+x", up="+z", speed=speed, yaw=yaw), rng.random()
    if group == "road" or family in _ON_THE_GROUND:
        return settings
    if group == "air":  # half of them near cruise, where most questions will be asked
        pitch = rng.uniform(*PITCHES) if place < 0.55 else rng.uniform(-2, 8)
        return replace(settings, ground=False, pitch=round(pitch, 1))
    if family == "fish" or place < (0.45 if family in ("primitive", "blob") else 0.15):
        return replace(settings, ground=False, pitch=round(rng.uniform(*PITCHES), 1) if rng.random() < 0.4 else 0.0)
    return replace(settings, clearance=float(size.max() * rng.uniform(0.04, 0.3))) if place > 0.82 else settings


def _with_warps(rng: Generator, first: Draw, count: int, symmetric: bool) -> list[Draw]:
    grounded = first.settings.ground and first.settings.clearance == 0
    bodies = warps(rng, first.body, count, grounded) if count else []
    return [first] + [
        replace(first, name=f"{first.name}-w{number}", warp=number, body=symmetrised(body) if symmetric else body)
        for number, body in enumerate(bodies, 1)
    ]


def draws(seed: int, index: int, models: Path | None, mix_name: str = "general") -> list[Draw]:
    """The cases of one body: itself, then any warps. `models` is a folder of artists' models with an `index.csv`."""
    mix = MIXES[mix_name]
    rng, (number, turn) = np.random.default_rng([seed, index, *mix.tag.encode()]), mix.slot(index)
    kind = mix.kinds[number]
    body, family, base = _body(rng, seed, kind, turn, models)
    body = _posed(rng, body, kind)
    symmetric = nearly_symmetric(body) or (mix.halved > 0 and rng.random() < mix.halved)
    body = standing(symmetrised(body)) if symmetric else body
    size = np.ptp(body.vertices, axis=0)

    # Irrational steps spread the warped and the yawed bodies evenly over each kind.
    lot = (turn * 0.618034 + number * 0.414214 + seed * 0.732051) % 1
    warped = lot < mix.warped[kind.group] and symmetric and (kind.group != "road" or len(find_wheels(body)[0]) >= 4)
    yawed = lot > 1 - mix.yawed * (1 - mix.warped[kind.group])
    speed, scale = _speed_and_scale(rng, float(size.max()), mix.reynolds)
    settings = _air(rng, kind.group, family, size * scale, speed, yawed)
    name = f"{family}-{seed}-{mix.tag}{index}"
    first = Draw(name, base or name, family, kind.group, 0, Body(body.vertices * scale, body.faces), settings)
    return _with_warps(rng, first, int(rng.integers(2, 5)) if warped else 0, symmetric)


def own_draws(seed: int, path: Path, metres_per_unit: float, settings: FlowSettings, warp_count: int = 0) -> list[Draw]:
    """The cases of a user's mesh file at its real size: itself in the given air, then its warps.

    The wind is named in the file's axes. The automatic one is left for the tunnel to find, and the warps then take
    the longer level side for the length.
    """
    up = settings.up
    level = [axis for axis in AXES if axis[1] != up[1]]
    along = settings.wind in level
    nose = {"+": "-", "-": "+"}[settings.wind[0]] + settings.wind[1] if along else level[1]
    body = upright(path, up, nose)
    if settings.wind == "auto" and np.ptp(body.vertices[:, 1]) > np.ptp(body.vertices[:, 0]):
        body = upright(path, up, level[3])
    wind = "auto" if settings.wind == "auto" else "+x" if along else "+z" if settings.wind == up else "-z"
    # Files of one name in different folders are told apart by their shape.
    digest = zlib.crc32(read_model(path).vertices.tobytes())
    base = f"{path.stem}-{digest:08x}"
    body, settings = Body(body.vertices * metres_per_unit, body.faces), replace(settings, wind=wind, up="+z")
    conditions = zlib.crc32(repr((seed, metres_per_unit, nose, settings)).encode())  # in other air it is a new case
    first = Draw(f"{base}-{conditions:08x}", base, "own", "other", 0, body, settings)
    return _with_warps(np.random.default_rng([seed, digest]), first, warp_count, symmetric=False)
