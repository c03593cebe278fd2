"""The material libraries of OBJ files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .model import Appearance, Texture

# Names in any other encoding pass through unharmed, since the statements themselves are ASCII.
UNKNOWN_BYTES = "surrogateescape"
_MAP = re.compile(
    r"((?:map_\w+|bump|disp|decal|norm|refl)(?:\s+-(?:(?:type|imfchan)\s+\w+|[a-z]+(?:\s+(?:[-+.\d]+|on|off))+))*)\s+(.+)",
    re.IGNORECASE,
)


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """The line number, keyword and remainder of each statement of an OBJ or MTL file."""
    text = path.read_text("utf-8-sig", UNKNOWN_BYTES)
    for number, line in enumerate(text.replace("\\\n", " ").split("\n"), 1):
        words = line.split(None, 1)
        if words and words[0][0] != "#":
            yield number, words[0], words[1].rstrip() if len(words) > 1 else ""


def read_mtl(path: Path) -> tuple[dict[str, Appearance], list[Path]]:
    """The materials by name, and the image files that they refer to. Missing images are left out of the materials."""
    appearances: dict[str, Appearance] = {}
    current, images = Appearance(""), []
    for _, keyword, rest in statements(path):
        if keyword == "newmtl":
            current = appearances[rest] = Appearance(rest)
        elif found := _MAP.fullmatch(f"{keyword} {rest}"):
            image = path.parent / found[2].strip('"').replace("\\", "/")
            images.append(image)
            if image.is_file():
                current.maps[found[1]] = Texture(image.name, image.read_bytes())
        else:
            current.values[keyword] = rest
    return appearances, images


def mtl_files(appearances: Iterable[Appearance], path: Path) -> dict[Path, bytes]:
    """The library, and beside it a copy of each texture."""
    images: dict[Texture, Path] = {}
    lines = []
    for appearance in appearances:
        lines += [f"newmtl {appearance.name}", *(f"{keyword} {rest}" for keyword, rest in appearance.values.items())]
        for statement, texture in appearance.maps.items():
            image = images.setdefault(texture, path.with_name(f"{path.stem}-{len(images) + 1}-{texture.name}"))
            lines.append(f"{statement} {image.name}")
        lines.append("")
    library = "\n".join(lines).encode(errors=UNKNOWN_BYTES)
    return {image: texture.data for texture, image in images.items()} | {path: library}
