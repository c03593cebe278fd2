"""Writing a mesh file, whatever its format, without harm to any other file."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..protocol.errors import RefusalError
from .bare import off_bytes, stl_bytes
from .gltf_writing import gltf_document
from .model import Model
from .obj_writing import obj_files
from .ply import ply_files

Fields = dict[str, np.ndarray]
DRAFT = ".fairform-"  # how the name of a file starts until it is whole

WRITERS: dict[str, Callable[[Model, Path, Fields], dict[Path, bytes]]] = {
    ".glb": lambda model, path, _: {path: gltf_document(model).to_glb()},
    ".gltf": lambda model, path, _: {path: gltf_document(model).to_gltf()},
    ".obj": lambda model, path, _: obj_files(model, path),
    ".off": lambda model, path, _: {path: off_bytes(model)},
    ".ply": ply_files,
    ".stl": lambda model, path, _: {path: stl_bytes(model)},
}


def model_files(model: Model, path: Path, fields: Fields | None = None) -> dict[Path, bytes]:
    """The content of `path` and of the files that go with it, those first."""
    writer = WRITERS.get(path.suffix.lower())
    if writer is None:
        raise RefusalError(f"{path.name} is not in a format that can be written: end it with {', '.join(WRITERS)}.")
    try:
        return writer(model, path, fields or {})
    except OSError as error:  # from Pillow, since no file is touched here
        raise RefusalError(f"A texture cannot be converted for {path.name}: save it as PNG or JPEG.") from error


def check_destinations(paths: Iterable[Path], sources: Iterable[Path]) -> None:
    """Refuse paths that cannot be written, or that are among the input's files."""
    inputs, seen = [source for source in sources if source.is_file()], set()
    for path in paths:
        try:
            if path.is_dir():
                raise RefusalError(f"{path} is a folder: give the name of a file.")
            if path.exists() and any(map(path.samefile, inputs)):
                raise RefusalError(f"{path} belongs to the input, which is never overwritten: choose another name.")
            if path.resolve() in seen:
                raise RefusalError(f"{path} would be written twice: give the report another name.")
            seen.add(path.resolve())
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise _unwritable(path, error) from error


def write_files(files: dict[Path, bytes]) -> None:
    """No file is replaced until all have been written in full."""
    drafts = {path: path.with_name(f"{DRAFT}{uuid.uuid4().hex}") for path in files}
    path = Path()
    try:
        for path, draft in drafts.items():
            with draft.open("xb") as stream:
                stream.write(files[path])
                stream.flush()
                os.fsync(stream.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _unwritable(path: Path, error: OSError) -> RefusalError:
    return RefusalError(f"{path} cannot be written ({error.strerror}): choose a folder that exists and is writable.")
