"""One job of a batch, and what comes of it."""

import hashlib
import json
import os
import re
import unicodedata
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...core.files.flow_writing import FLOW_FORMATS
from ...core.files.writing import WRITERS
from ...core.protocol.errors import RefusalError
from ...core.protocol.kinds import KINDS
from ...core.protocol.settings import Settings
from ..file_job import Placement, colour_limit
from ..options import typed
from .settings import Look

SCENE_FORMATS = (".blend", ".fbx")  # which only Blender reads and writes
_LONGEST_STEM = 48  # letters, of up to four bytes each


@dataclass(frozen=True)
class Handling:
    """How a file is taken apart and written."""

    format: str | None = None
    cp_limit: float | None = None
    objects: tuple[str, ...] = ()  # of a scene; none means all that are seen
    support: str | None = None  # vertex groups of a scene
    load: str | None = None


@dataclass(frozen=True)
class Job:
    source: Path  # absolute
    name: str
    kind: str  # "optimize" or "predict"
    given: dict[str, Any]  # the settings that were named; a .blend has the others in its panel
    placement: Placement
    handling: Handling
    look: Look

    def __post_init__(self) -> None:
        self.settings()
        colour_limit(self.handling.cp_limit)
        formats = FLOW_FORMATS if self.kind == "predict" else WRITERS
        if self.handling.format is not None and self.suffix not in formats:
            choices = ", ".join(suffix[1:] for suffix in formats)
            raise RefusalError(f"The format cannot be {self.handling.format!r}: choose one of {choices}.")

    def settings(self) -> Settings:
        return KINDS[self.kind](**typed(self.given, self.source))

    @property
    def is_scene(self) -> bool:
        return self.source.suffix.lower() in SCENE_FORMATS

    @property
    def suffix(self) -> str:
        """Of the result."""
        if self.handling.format is not None:
            return f".{self.handling.format.lower().lstrip('.')}"
        return ".glb" if self.kind == "predict" and not self.is_scene else self.source.suffix.lower()

    @property
    def folder(self) -> str:
        """The same in every run, whatever else is in the batch, and another for a namesake from elsewhere."""
        stem = unicodedata.normalize("NFC", self.name.removesuffix(self.source.suffix))
        plain = re.sub(r"[^\w-]+", "_", stem)[:_LONGEST_STEM].lstrip("-") or "_"
        return f"{os.fsdecode(plain.encode())}-{_digest([self.source, self.name])[:8]}"

    @property
    def mesh(self) -> str:
        return self.folder + self.suffix

    @property
    def key(self) -> str:
        """Changes with anything that is asked of the job."""
        return _digest([version("fairform"), asdict(self)])


@dataclass(frozen=True)
class Product:
    inputs: dict[str, str | None]  # from `fingerprints`, taken before the work
    files: dict[str, bytes]  # by name


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def fingerprints(*paths: str | os.PathLike[str]) -> dict[str, str | None]:
    """A digest of each file. One that cannot be read has None, so that its arrival counts as a change."""
    found: dict[str, str | None] = dict.fromkeys(map(str, paths))
    for path in filter(os.path.isfile, found):
        try:
            with Path(path).open("rb") as stream:
                found[path] = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            continue
    return found
