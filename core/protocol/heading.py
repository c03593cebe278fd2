"""Guess which way an object faces."""

import numpy as np

from .body import Body


def guess_wind(body: Body, up: np.ndarray) -> np.ndarray:
    """(3,) the level unit vector from the object's nose to its tail."""
    points = body.vertices[body.faces[body.surface]].reshape(-1, 3)
    return np.eye(3)[np.argmax(np.ptp(points, axis=0) * (up == 0))]
