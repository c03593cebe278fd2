"""One labelled case, which stands alone: it needs neither the generator nor the mesh that it came from."""

import zlib
from dataclasses import dataclass

import numpy as np

HELD_OUT = 10  # one base shape in this many
STREAMLINED = "-o1"  # ends the name of a body as Less Drag left it


def held_out(base: str) -> bool:
    return zlib.crc32(base.encode()) % HELD_OUT == 0


@dataclass(frozen=True)
class Facts:
    """Lengths are in units of the longest side, from the centre of the box, with the air along +X and Z up."""

    name: str
    base: str  # shared by all warps and near-copies of a body
    family: str
    group: str  # "road", "air" or "other"
    warp: int  # 0 for the body itself; its warps have its conditions, its frame and its cell size
    length: float  # m
    speed: float  # m/s
    reynolds: float
    yaw: float  # degrees; like the pitch, it is already in the coordinates
    pitch: float
    ground: float | None  # its height, or None in free air
    half: bool  # only the side where y is positive is stored, and the other is its mirror image
    size: list[float]
    frontal_area: float  # like all that follows, of the whole body
    wetted_area: float
    force: list[float]  # over the dynamic pressure and the frontal area: drag, side force and lift
    friction: list[float]  # its part that is not pressure
    moment: list[float]  # likewise, about the centre
    cd_spread: float  # the standard deviation of Cd over the iterations that were averaged
    steady: bool
    iterations: int
    cell: float
    quality: str
    solver: str
    reference: bool = False  # for evaluation only
    mach: float = 0.0  # 0 for air that does not compress
    back_pressure: float = 0.0  # of a flow through a machine: the outlet's pressure over the inlet's, less one

    @property
    def streamlined(self) -> bool:
        return self.warp > 0 and self.name.endswith(STREAMLINED)

    @property
    def split(self) -> str:
        if self.reference:
            return "reference"
        return "test" if held_out(self.base) else "train"


@dataclass(frozen=True)
class Case:
    facts: Facts
    # S samples of the wetted surface, which stand for equal areas
    points: np.ndarray  # (S, 3)
    normals: np.ndarray  # (S, 3) outwards
    cp: np.ndarray  # (S,)
    shear: np.ndarray  # (S, 3) over the dynamic pressure
    # A samples of the air, densest near the body and in its wake
    air_points: np.ndarray  # (A, 3)
    air_velocity: np.ndarray  # (A, 3) over the wind's speed
    air_cp: np.ndarray  # (A,)
    air_viscosity: np.ndarray  # (A,) the eddy viscosity, over speed times length
    # Where the air compresses, as ratios to the oncoming air's
    density: np.ndarray | None = None  # (S,)
    temperature: np.ndarray | None = None  # (S,)
    air_density: np.ndarray | None = None  # (A,)
    air_temperature: np.ndarray | None = None  # (A,)

    @property
    def summed_drag(self) -> float:
        """Cd from the surface samples alone."""
        push = self.shear[:, 0] - self.cp * self.normals[:, 0]
        return float(push.mean()) * self.facts.wetted_area / self.facts.frontal_area
