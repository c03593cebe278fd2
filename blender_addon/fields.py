"""The fields that a result can be coloured by, and the scale of each."""

from dataclasses import dataclass

import numpy as np

from ..core.protocol.colormap import CP_LIMIT, cp_colors
from ..core.protocol.events import Result
from ..core.protocol.report import FlowReport

# sRGB, evenly spaced from nothing to the peak. Most of an object is near the low end, so that is light enough to shade.
_RAMP = np.array([(62, 104, 204), (48, 182, 200), (140, 210, 110), (250, 196, 56), (222, 48, 40)]) / 255
_SHEAR_PERCENTILE = 98  # shear spikes on sharp edges, and a scale up to those would leave the rest one colour


def ramp(fractions: np.ndarray) -> np.ndarray:
    """(N, 4) sRGB colours of values from 0 to 1."""
    stops = np.linspace(0, 1, len(_RAMP))
    return np.stack([*(np.interp(fractions, stops, channel) for channel in _RAMP.T), np.ones(len(fractions))], 1)


@dataclass(frozen=True)
class Field:
    """Its scale ends at a peak. It starts at minus the peak if the field is signed, and otherwise at 0."""

    label: str
    unit: str
    is_signed: bool = False
    is_vector: bool = False  # and so coloured by its length

    def low(self, peak: float) -> float:
        return -peak if self.is_signed else 0.0

    def colors(self, fractions: np.ndarray) -> np.ndarray:
        """(N, 4) sRGB colours of places on the scale, from 0 to 1."""
        return cp_colors(2 * fractions - 1, limit=1.0) if self.is_signed else ramp(fractions)


STRUCTURE = {"displacement": Field("Displacement", "m"), "von_mises": Field("Stress", "Pa")}
FLOW = {
    "cp": Field("Cp", "", is_signed=True),
    "pressure": Field("Pressure", "Pa", is_signed=True),
    "wall_shear": Field("Wall Shear", "Pa", is_vector=True),
}
FIELDS = STRUCTURE | FLOW


def peaks(result: Result) -> dict[str, float]:
    """Where each scale ends. That of pressure is fixed by the air alone, so that two results can be compared."""
    found = {name: float(values.max()) for name, values in result.fields.items()}
    if isinstance(report := result.report, FlowReport):
        shear = np.linalg.norm(result.fields["wall_shear"], axis=1)
        found["cp"], found["pressure"] = CP_LIMIT, CP_LIMIT * report.density * report.speed**2 / 2
        found["wall_shear"] = float(np.percentile(shear[shear > 0], _SHEAR_PERCENTILE)) if shear.any() else 0.0
    return found
