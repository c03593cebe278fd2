"""The sentences that the goals share: what was assumed, and what stopped a run."""

from ..delivery.handover import Delivered
from ..delivery.holds import Holds
from ..protocol.settings import OptimizeSettings
from .goal import Ending

ENDINGS = {
    Ending.STOPPED: "you stopped the run",
    Ending.OUT_OF_CYCLES: "it was still gaining slowly at the last cycle, so optimize the result again for more",
}


def kept_symmetry(holds: Holds) -> str | None:
    names = " and ".join(name for name, mirrored in zip("XYZ", holds.mirrors, strict=True) if mirrored)
    return f"Mirror symmetry is kept along the object's {names}." if names else None


def folded_faces(delivered: Delivered, settings: OptimizeSettings) -> str | None:
    remedy = "turn off Keep Topology" if settings.keep_topology else "ask for less"
    return f"{delivered.folded} thin faces of the result are folded over: {remedy}." if delivered.folded else None


def held(holds: Holds, settings: OptimizeSettings, others: dict[str, bool], conjunction: str = "or") -> str:
    """A list of what may not change."""
    kept = {"the outer size (Keep Size)": settings.keep_size, "the symmetry (Keep Symmetry)": any(holds.mirrors)}
    return f" {conjunction} ".join(", ".join(name for name, on in (kept | others).items() if on).rsplit(", ", 1))


def explain_miss(ratio: float, limit: str, settings: OptimizeSettings) -> str:
    """One sentence on what kept a run from its target."""
    change = f"fell by {1 - ratio:.1%}" if ratio <= 1 else f"rose by {ratio - 1:.1%}"
    return f"The {settings.goal} {change}, short of the {100 * settings.reduce:.4g}% cut asked for: {limit}."
