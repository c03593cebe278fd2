"""OpenFOAM's file formats: dictionaries out, and binary lists in."""

import re
from pathlib import Path
from typing import Any

import numpy as np

_COUNT = re.compile(rb"(\d+)\s*\(")
_WIDTHS = {b"scalar": 1, b"vector": 3}


def _text(value: Any) -> str:
    match value:
        case dict():
            entries = (f"{key} {_text(item)}{'' if isinstance(item, dict) else ';'}\n" for key, item in value.items())
            return "{\n" + "".join(entries) + "}"
        case list() | tuple() | np.ndarray():
            return "(" + " ".join(map(_text, value)) + ")"
        case bool():
            return str(value).lower()
        case _:
            return str(value)


def write_dictionary(path: Path, entries: dict[str, Any], kind: str = "dictionary") -> None:
    header = {"version": 2.0, "format": "ascii", "class": kind, "object": path.name}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_text({"FoamFile": header, **entries})[2:-1], encoding="ascii")


class BinaryFile:
    """Reads a file from front to back, so that no search runs over the bytes of a list."""

    def __init__(self, path: Path) -> None:
        self._data = path.read_bytes()
        self._place = self._data.index(b"}")
        label, scalar = re.findall(rb"(?:label|scalar)=(\d+)", self._data[: self._place])
        self._label, self._scalar = f"<i{int(label) // 8}", f"<f{int(scalar) // 8}"

    def _next(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        match = pattern.search(self._data, self._place)
        if match is None:
            raise ValueError(f"OpenFOAM wrote no {pattern.pattern!r}")
        self._place = match.end()
        return match

    def _list(self, dtype: str, width: int) -> np.ndarray:
        values = np.frombuffer(self._data, dtype, int(self._next(_COUNT)[1]) * width, self._place)
        self._place += values.nbytes
        return values.reshape(-1, width) if width > 1 else values

    def labels(self) -> np.ndarray:
        return self._list(self._label, 1)

    def vectors(self) -> np.ndarray:
        return self._list(self._scalar, 3)

    def field(self, entry: str, count: int) -> np.ndarray:
        """The next values under the name of a patch, or under "internalField", which are `count` long."""
        self._next(re.compile(rb"\n\s*" + entry.encode() + rb"\s"))
        match = self._next(re.compile(rb"nonuniform +(?:List<(\w+)>)?|uniform +\(?([^;)]+)"))
        if match[2]:
            value = np.array(match[2].split(), dtype=float).squeeze()
            return np.broadcast_to(value, (count, *value.shape))
        return self._list(self._scalar, _WIDTHS[match[1]]) if count else np.zeros(0)


def read_patches(path: Path) -> dict[str, slice]:
    """The faces of each patch in a `boundary` file."""
    found = re.findall(r"(\w+)\s*\{[^}]*?nFaces\s+(\d+);\s*startFace\s+(\d+);", path.read_text("ascii"))
    return {name: slice(int(start), int(start) + int(count)) for name, count, start in found}
