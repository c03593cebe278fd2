"""Which surface of a solid stands in the air: found thoroughly for the mesher, or quickly for a prediction."""

from dataclasses import dataclass

from torch import Tensor

from ..geometry.casting import cast_skin
from ..geometry.field import fit_grid
from ..geometry.mesh import Mesh
from ..geometry.skin import Skin, exactly_outer, sample_skin
from ..geometry.solid import Solid
from ..protocol.errors import RefusalError
from .regions import hollows, shut_in

SKIN_POINTS = 70_000
PROBE = 3e-5  # of the length: faces nearer than this coincide
GAP = 0.003  # of the root of the surface: the voxel on which cracks are closed, up to about a quick cell wide
RAY_SQUARES = 28_000  # the surface over the square of the rays' spacing, as aimed at
FEWEST_RAY_SQUARES = 18_000  # and at least: enough for a prediction's samples, even with half of it on the ground
MOST_CASTS = 4
NARROW = 0.007  # of the root of the surface: quick cells seldom enter a gap that is narrower than they are
HARDLY_WETTED = "The air reaches too little of the surface: thicken the object, or close it."


@dataclass(frozen=True)
class Survey:
    skin: Skin
    faces: Tensor  # (S,) the solid's face under each point
    sealed: bool  # whether there are hollows that only cracks lead to
    plugs: Mesh | None = None  # fill those for the mesher


def thorough_survey(solid: Solid) -> Survey:
    """Its points stand for equal areas."""
    skin, faces = sample_skin(solid, fit_grid(solid.mesh, 64), SKIN_POINTS)
    skin, outer = exactly_outer(skin, solid.mesh, PROBE)
    gap = GAP * skin.area**0.5
    plugs, indoors = hollows(solid.mesh, skin.points + skin.normals * gap, gap)
    return Survey(skin[~indoors], faces[outer][~indoors], plugs is not None, plugs)


def quick_survey(solid: Solid) -> Survey:
    """Without the gaps that quick cells close. The rays are laid out from the box, so an interior moves none."""
    mesh = solid.mesh
    sides = mesh.bounds.diff(dim=0)[0]
    area, modelled = 2 * float(sides @ sides.roll(1)), mesh.area
    while area > 1.5 * modelled:  # a slender body, in whole halvings
        area /= 2
    for _ in range(MOST_CASTS):
        spacing = (area / RAY_SQUARES) ** 0.5
        cast = cast_skin(mesh, spacing, PROBE)
        indoors = shut_in(mesh, cast.skin, spacing)
        narrow = cast.gaps < NARROW * float(cast.skin.areas[~indoors].sum()) ** 0.5
        kept = (~indoors & ~narrow).nonzero()[:, 0]
        skin = cast.skin[kept]
        if skin.area >= FEWEST_RAY_SQUARES * spacing**2:
            return Survey(skin, cast.faces[kept], bool((indoors & ~narrow).any()))
        area = max(skin.area, area / 16)
    raise RefusalError(HARDLY_WETTED)
