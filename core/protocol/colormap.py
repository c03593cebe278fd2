"""The colours of the pressure coefficient, which are the same in Blender and in files."""

import numpy as np

CP_LIMIT = 1.0  # stagnation: no slow flow presses harder
# sRGB, evenly spaced from suction through ambient pressure to stagnation. Stops that are equally far from the middle
# are equally light, so that neither sign looks stronger, and the ends are light enough to show shading.
CP_STOPS = np.array([(30, 90, 190), (122, 172, 232), (255, 255, 255), (242, 144, 118), (184, 28, 40)]) / 255


def cp_colors(cp: np.ndarray, limit: float = CP_LIMIT) -> np.ndarray:
    """(N, 4) opaque sRGB colours: blue at -limit and below, white at 0, red at +limit and above."""
    places = np.linspace(-limit, limit, len(CP_STOPS))
    return np.stack([*(np.interp(cp, places, channel) for channel in CP_STOPS.T), np.ones(len(cp))], 1)


def to_linear(colors: np.ndarray) -> np.ndarray:
    """sRGB colours as linear light, which glTF and shader nodes expect. An opaque alpha stays 1."""
    return np.where(colors <= 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4)
