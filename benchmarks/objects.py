"""The evaluation objects: a folder whose `index.csv` gives each file's kind, author, axes and metres per unit."""

import csv
from dataclasses import dataclass
from pathlib import Path

from fairform.core.files.reading import read_model
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import FlowSettings

FURNITURE = ("chair", "table")


@dataclass(frozen=True)
class Entry:
    path: Path
    kind: str
    author: str
    up: str
    metres_per_unit: float
    nose: str  # the axis that it faces; empty where it has no front

    @property
    def name(self) -> str:
        return self.path.stem

    def body(self) -> Body:
        model = read_model(self.path)
        return Body(model.vertices * self.metres_per_unit, model.faces)

    def air(self) -> FlowSettings:
        """Head-on at the default speed: in free air for what flies, and on the ground for all else."""
        wind = {"+": "-", "-": "+"}[self.nose[0]] + self.nose[1] if self.nose else "auto"
        return FlowSettings(wind=wind, up=self.up, ground=self.kind not in ("aircraft", "drone"))


def entries(folder: Path, kinds: tuple[str, ...] = ()) -> list[Entry]:
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not kinds or row["kind"] in kinds]
    return [
        Entry(
            folder / row["file"],
            row["kind"],
            row["author"],
            row["up"] or "+z",
            float(row["metres_per_unit"] or 1),
            row["nose"],
        )
        for row in rows
    ]
