"""Material presets: isotropic, linear and fully dense, with typical handbook values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Material:
    label: str
    young: float  # Pa
    poisson: float
    density: float  # kg/m³
    strength: float  # Pa: the yield stress, or the breaking stress of a material that does not yield


MATERIALS = {
    "wood": Material("Wood (pine, along the grain)", 10e9, 0.30, 500, 40e6),
    "steel": Material("Steel (S235)", 210e9, 0.30, 7850, 235e6),
    "aluminium": Material("Aluminium (6061-T6)", 69e9, 0.33, 2700, 275e6),
    "titanium": Material("Titanium (Ti-6Al-4V)", 114e9, 0.34, 4430, 880e6),
    "abs": Material("ABS (solid)", 2.2e9, 0.35, 1050, 40e6),
    "pla": Material("PLA (solid)", 3.5e9, 0.36, 1240, 50e6),
    "petg": Material("PETG (solid)", 2.1e9, 0.38, 1270, 48e6),
}
