"""Every family of made things, and the seeded draw from them.

A shape is a concatenation of closed, outward-facing parts that overlap to form one object: in metres, Z up, on z = 0.
"""

from collections.abc import Callable

import numpy as np
from trimesh import Trimesh

from . import aircraft, cars, clusters, frames, furniture, hollows, machine_parts, organic, outdoors, trucks

Family = Callable[[np.random.Generator], Trimesh]

# Percentages of the draws. Load-bearing things take a little over half, since they are what people make lighter.
_SHARES: dict[Family, int] = {
    furniture.chair: 9,
    furniture.office_chair: 3,
    furniture.stool: 2,
    furniture.bench: 2,
    furniture.sofa: 2,
    furniture.table: 6,
    furniture.desk: 2,
    furniture.shelves: 2,
    frames.truss: 3,
    frames.tower: 1,
    frames.ladder: 2,
    frames.tube_frame: 2,
    frames.space_frame: 2,
    machine_parts.angle_bracket: 7,
    machine_parts.bearing_block: 2,
    machine_parts.flange: 2,
    machine_parts.link: 2,
    machine_parts.pulley: 1,
    machine_parts.ribbed_beam: 2,
    cars.car: 9,
    cars.racer: 1,
    cars.buggy: 1,
    trucks.truck: 4,
    trucks.bus: 1,
    aircraft.wing: 2,
    aircraft.blended_wing: 1,
    aircraft.aeroplane: 5,
    aircraft.drone: 3,
    outdoors.primitive: 1,
    outdoors.building: 1,
    outdoors.boat: 1,
    outdoors.motorcycle: 1,
    organic.creature: 5,
    organic.branch: 3,
    organic.blob: 3,
    organic.vase: 4,
    # Drawn only by name, for the wind tunnel
    hollows.carcass: 0,
    hollows.vessel: 0,
    hollows.open_van: 0,
    clusters.cluster: 0,
}

FAMILIES: dict[str, Family] = {make.__name__: make for make in _SHARES}


def generate(seed: int, family: str | None = None) -> Trimesh:
    """The shape of this seed, with its family's name in `metadata["family"]`. The seed picks the family if need be."""
    choice, form = np.random.default_rng(seed).spawn(2)
    if family is None:
        shares = np.array(list(_SHARES.values()))
        family = str(choice.choice(list(FAMILIES), p=shares / shares.sum()))
    if family not in FAMILIES:
        raise ValueError(f"There is no shape family '{family}'. Choose one of: {', '.join(FAMILIES)}.")
    mesh = FAMILIES[family](form)
    mesh.metadata["family"] = family
    return mesh
