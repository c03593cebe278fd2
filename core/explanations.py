"""The sentences of a report: what was assumed, and what stopped a run."""

from enum import Enum, auto

from .delivery.holds import Holds
from .delivery.limits import THINNEST
from .delivery.warp import MOST_TURNING, Warp
from .elasticity.loading import Loading
from .geometry.shape import Shape
from .geometry.solid import Kind
from .geometry.subject import Subject
from .protocol.materials import MATERIALS
from .protocol.settings import OptimizeSettings

NOTABLE_OPENINGS = 0.02  # of the skin


class Ending(Enum):
    SETTLED = auto()
    STOPPED = auto()
    OUT_OF_CYCLES = auto()


def assumptions(
    subject: Subject, loading: Loading, holds: Holds, length: float, settings: OptimizeSettings
) -> tuple[str, ...]:
    kinds = subject.solid.kinds[subject.skin_faces]
    sentences = [f"The object is {length:.3g} m long, solid, and made of {MATERIALS[settings.material].label}."]
    sentences += loading.assumptions
    if any(holds.mirrors):
        names = " and ".join(name for name, mirrored in zip("XYZ", holds.mirrors, strict=True) if mirrored)
        sentences.append(f"Mirror symmetry is kept along the object's {names}.")
    if (kinds == Kind.LID).double().mean() > NOTABLE_OPENINGS:
        sentences.append(
            "Openings are taken to be closed and the inside filled: if it is a shell, give it a thickness."
        )
    if (kinds == Kind.SHEET).any():
        sentences.append(f"Open sheets are taken to be {1000 * subject.solid.sheet_thickness:.3g} mm thick.")
    return tuple(sentences)


def _limit(warp: Warp, shape: Shape, settings: OptimizeSettings) -> str:
    kept = {
        "the outer size (Keep Size)": settings.keep_size,
        "the symmetry (Keep Symmetry)": any(warp.holds.mirrors),
        "the loaded face": warp.holds.keeps_load,
        "the supports": True,
    }
    held = " or ".join(", ".join(name for name, on in kept.items() if on).rsplit(", ", 1))
    sheets = float((shape.skin.areas * ~warp.modelled).sum()) / 2 * warp.subject.solid.sheet_thickness
    if sheets > shape.volume / 4:
        return "much of the object is open sheets, which have no thickness to change"
    if warp.turning(shape) > 0.97 * MOST_TURNING:
        return f"it would stop looking like the original, since it must keep {held.replace(' or ', ' and ')}"
    if settings.goal == "compliance":
        return f"more would add mass, distort faces or change {held}"
    if warp.limits.thinned_share(shape.state) > 0.1:
        return f"more would squash some of it below {THINNEST:.0%} of its thickness or change {held}"
    return f"more would distort faces or change {held}"


def explain_miss(warp: Warp, shape: Shape, ratio: float, settings: OptimizeSettings, ending: Ending) -> str:
    """One sentence on what kept a run from its target."""
    reasons = {
        Ending.STOPPED: "you stopped the run",
        Ending.OUT_OF_CYCLES: "it was still gaining slowly at the last cycle, so optimize the result again for more",
    }
    change = f"fell by {1 - ratio:.1%}" if ratio <= 1 else f"rose by {ratio - 1:.1%}"
    reason = reasons.get(ending) or _limit(warp, shape, settings)
    return f"The {settings.goal} {change}, short of the {100 * settings.reduce:.4g}% cut asked for: {reason}."
