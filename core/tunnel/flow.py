"""The flow at one iteration, or its mean over several."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from .cells import BODY, Cells
from .foam_files import BinaryFile


@dataclass(frozen=True)
class Flow:
    """Pressure and shear are over the dynamic pressure, and the rest is in the scene's units."""

    velocity: np.ndarray  # (N, 3)
    cp: np.ndarray  # (N,)
    eddy_viscosity: np.ndarray  # (N,)
    wall_cp: np.ndarray  # (W,)
    wall_shear: np.ndarray  # (W, 3) on the body

    @staticmethod
    def joined(pieces: list["Flow"]) -> "Flow":
        return Flow(*(np.concatenate([getattr(piece, entry.name) for piece in pieces]) for entry in fields(Flow)))

    @staticmethod
    def mean(flows: list["Flow"]) -> "Flow":
        return Flow(*(sum(getattr(flow, entry.name) / len(flows) for flow in flows) for entry in fields(Flow)))  # pyright: ignore[reportArgumentType]

    def wall_forces(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """(W, 3) of pressure, and of friction."""
        return -self.wall_cp[:, None] * cells.wall_vectors, self.wall_shear * cells.wall_areas[:, None]


def read_flow(folder: Path, cells: Cells, reynolds: float) -> Flow:
    count, wall, normals = len(cells.centres), cells.wall_cells, cells.wall_normals
    velocity, pressure = (BinaryFile(folder / name).field("internalField", count) for name in ("U", "p"))
    file = BinaryFile(folder / "nut")
    eddy_viscosity = file.field("internalField", count)
    # The wall function sets the eddy viscosity on a face so that this one-sided difference gives its shear.
    viscosity = 1 / reynolds + (file.field(BODY, len(wall)) if len(wall) else np.zeros(0))
    height = np.abs(((cells.centres[wall] - cells.wall_centres) * normals).sum(1))
    slip = velocity[wall] - (velocity[wall] * normals).sum(1, keepdims=True) * normals
    arrays = velocity, 2 * pressure, eddy_viscosity, 2 * pressure[wall], 2 * (viscosity / height)[:, None] * slip
    return Flow(*(array.astype(np.float32) for array in arrays))
