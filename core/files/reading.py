"""Reading a mesh file, whatever its format."""

import os
import warnings
from pathlib import Path

import numpy as np

from ..protocol.errors import RefusalError
from .bare import read_off, read_stl
from .gltf_reading import read_gltf
from .model import Model
from .obj_reading import read_obj
from .ply import read_ply

READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".off": read_off,
    ".ply": read_ply,
    ".stl": read_stl,
}


def mesh_files(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in READERS and path.name[0] != ".")
    if not files:
        raise RefusalError(f"{folder} holds no meshes: choose a folder with {', '.join(READERS)} files.")
    return files


def read_model(path: str | os.PathLike[str]) -> Model:
    path = Path(path)
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise RefusalError(f"{path.name} is not in a format that can be read: export it as {', '.join(READERS)}.")
    try:
        with warnings.catch_warnings():
            # On a malformed number, numpy 1 only warns, and returns the numbers before it.
            warnings.filterwarnings("error", "string or file could not be read")
            model = reader(path)
    except RefusalError:
        raise
    except OSError as error:
        raise RefusalError(f"{error.filename or path} cannot be read ({error.strerror}): check the path.") from error
    except MemoryError as error:
        raise RefusalError(f"{path.name} does not fit in memory: simplify the mesh, or export it again.") from error
    except Exception as error:  # the libraries raise whatever a damaged file happens to provoke
        cause = " ".join(str(error).split()).rstrip(".")[:120] or type(error).__name__
        kind = path.suffix[1:].upper()
        raise RefusalError(f"{path.name} cannot be read as {kind} ({cause}): export it again.") from error
    if not model.parts:
        raise RefusalError(f"{path.name} has no faces: export a surface, not points or lines.")
    if any(part.faces.min() < 0 or part.faces.max() >= len(part.vertices) for part in model.parts):
        raise RefusalError(f"A face in {path.name} refers to a vertex that does not exist: export it again.")
    if not np.isfinite(model.vertices).all():
        raise RefusalError(
            f"A vertex in {path.name} has a NaN or infinite coordinate: delete it or move it into place."
        )
    return model
