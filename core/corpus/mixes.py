"""The kinds of body that a corpus is drawn from, and how often."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Kind:
    group: str
    share: int  # of its mix's bodies
    families: tuple[str, ...]  # generated in turn
    models: tuple[str, ...] = ()  # kinds of artists' models that take their place, if there are any
    pose: Literal["as made", "turned", "tumbled"] = "as made"  # by right angles: about Z, or about any axis


@dataclass(frozen=True)
class Mix:
    kinds: tuple[Kind, ...]
    tag: str  # in its cases' names
    reynolds: tuple[float, float]  # over the longest side
    warped: dict[str, float]  # shares of the bodies, by group
    yawed: float  # of the bodies without warps: a yawed case costs double, so families of warps face the wind
    halved: float = 0.0  # the share of lopsided bodies of which one side is mirrored, which halves their cost

    @cached_property
    def _round(self) -> list[tuple[float, int, int]]:
        return sorted(
            ((turn + number * 0.618034 % 1) / kind.share, number, turn)
            for number, kind in enumerate(self.kinds)
            for turn in range(kind.share)
        )

    def slot(self, index: int) -> tuple[int, int]:
        """The kind's number, and how many of it came before. Kinds recur evenly, so any run has the whole's mix."""
        rounds, slot = divmod(index, len(self._round))
        _, number, turn = self._round[slot]
        return number, turn + rounds * self.kinds[number].share


_SEATS_AND_TABLES = ("chair", "sofa", "table", "desk", "shelves", "bench", "stool", "office_chair")
_MACHINE_PARTS = ("angle_bracket", "bearing_block", "flange", "pulley", "ribbed_beam", "link")
_GENERAL = (  # Road vehicles have more warps, and so make up half of the cases.
    Kind("road", 42, ("car",)),
    Kind("road", 14, ("truck",)),
    Kind("road", 14, ("car", "car", "truck"), ("car",)),
    Kind("road", 5, ("racer",)),
    Kind("road", 5, ("buggy",)),
    Kind("road", 4, ("bus",)),
    Kind("air", 17, ("wing",)),
    Kind("air", 12, ("blended_wing",)),
    Kind("air", 18, ("aeroplane",)),
    Kind("air", 7, ("drone",)),
    Kind("air", 4, ("aeroplane",), ("aircraft",)),
    Kind("other", 11, ("primitive",)),
    Kind("other", 7, ("building",)),
    Kind("other", 4, _SEATS_AND_TABLES),
    Kind("other", 6, ("creature", "blob", "creature", "vase", "creature", "branch")),
    Kind("other", 3, _MACHINE_PARTS),
    Kind("other", 3, ("motorcycle",)),
    Kind("other", 2, ("boat",)),
    Kind("other", 8, ("boat",), ("boat",)),
    Kind("other", 4, ("primitive",), ("tank", "train")),
    Kind("other", 2, ("creature",), ("organic",)),
    Kind("other", 8, _SEATS_AND_TABLES, ("chair", "sofa", "table", "furniture", "part", "other")),
)
_EVERYDAY = (
    Kind("road", 10, ("open_van",)),
    Kind("road", 8, ("car", "car", "truck"), ("car",)),
    Kind("other", 11, ("chair", "office_chair", "chair", "stool", "chair")),
    Kind("other", 9, ("table", "desk", "table", "bench", "table", "shelves"), pose="turned"),
    Kind("other", 14, _SEATS_AND_TABLES, ("chair", "table"), "turned"),
    Kind("other", 12, _SEATS_AND_TABLES, ("sofa", "furniture", "other"), "turned"),
    Kind("other", 13, ("carcass", "carcass", "vessel", "carcass")),
    Kind("other", 10, ("cluster",)),
    Kind("other", 7, _MACHINE_PARTS, pose="tumbled"),
    Kind("other", 3, ("creature",)),
    Kind("other", 3, ("tube_frame", "space_frame", "ladder"), pose="turned"),
)
MIXES = {
    "general": Mix(_GENERAL, "", (2e5, 5e7), {"road": 0.21, "air": 0.05, "other": 0.06}, yawed=0.18),
    "everyday": Mix(_EVERYDAY, "e", (1e5, 2e7), {"road": 0, "other": 0}, yawed=0.03, halved=0.6),
}
