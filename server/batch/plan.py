"""From what was typed to the jobs. Whatever is wrong with it is refused here, before any time is spent."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.files.reading import READERS
from ...core.protocol.errors import RefusalError
from ...core.protocol.kinds import KINDS
from ...core.protocol.settings import refuse_idle
from ..file_job import Placement
from ..options import declared
from .folder import LOCK, RECORD
from .job import SCENE_FORMATS, Handling, Job
from .job_list import Entry, Layer, read_job_list
from .settings import Look

_FORMATS = (*SCENE_FORMATS, *READERS)
_RIVALS = ({"unit", "length"}, {"goal", "predict"})  # naming one of a pair sets aside an earlier layer's other


def plan(inputs: list[Path], output: Path, given: dict[str, Any]) -> list[Job]:
    command_line, entries = Layer("the command line", given), []
    for path in inputs:
        is_list = path.suffix.lower() == ".toml"
        entries += read_job_list(path, command_line) if is_list else [Entry(path, None, (command_line,))]
    jobs: dict[str, Job] = {}
    unused = {(layer, name): None for entry in entries for layer in entry.layers for name in layer.values}
    for entry in entries:
        for source, name in _sources(entry, output):
            job, heeded = _job(source, name, entry.layers)
            if jobs.setdefault(job.folder, job) != job:
                raise RefusalError(f"{name} is in two jobs with different settings: give each a name of its own.")
            for key in [(layer, name) for layer in entry.layers for name in heeded]:
                unused.pop(key, None)
    for layer, name in unused:
        raise RefusalError(f"No job depends on {name!r}, which is set in {layer.place}: leave that out.")
    homes = {(output / folder).resolve() for folder in jobs}
    for job in jobs.values():
        if job.source.resolve().parent in homes:
            raise RefusalError(f"{job.source} is an input, and also a result of this batch: choose another folder.")
    return list(jobs.values())


def _sources(entry: Entry, output: Path) -> list[tuple[Path, str]]:
    """Each file with its job's name. One that is missing is a job too, which fails."""
    path = Path(os.path.abspath(entry.path))  # noqa: PTH100 - a link keeps its own name, and its own neighbours
    if not path.is_dir():
        return [(path, entry.name or path.name)]
    if not (files := sorted(_walk(path, output.resolve()))):
        raise RefusalError(f"{entry.path} holds no meshes: choose a folder with {', '.join(_FORMATS)} files.")
    return [(file, f"{entry.name} {file.name}" if entry.name else file.name) for file in files]


def _walk(root: Path, output: Path) -> Iterator[Path]:
    """Hidden files are passed over, and so are a batch's results unless `root` is another batch's folder."""
    for name, folders, files in os.walk(root):
        folder = Path(name)
        if RECORD in files:
            home = folder.parent
            if home.resolve() == output or (root not in (folder, home) and (home / LOCK).exists()):
                continue
        folders[:] = [inner for inner in folders if inner[0] != "."]
        yield from (folder / file for file in files if file[0] != "." and Path(file).suffix.lower() in _FORMATS)


def _job(source: Path, name: str, layers: tuple[Layer, ...]) -> tuple[Job, set[str]]:
    """The job, and the names of the settings on which it depends."""
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.values.get("predict") and "goal" in layer.values:
            raise RefusalError(f"Both a goal and predict are set in {layer.place}: give only one.")
        aside = {other for pair in _RIVALS if any(map(layer.values.get, pair)) for other in pair}
        values = {key: value for key, value in values.items() if key not in aside} | layer.values
    if not values.get("predict") and "goal" not in values:
        raise RefusalError(
            f"Nothing says what to do with {name}: give --goal volume, compliance or drag, or --predict."
        )
    kind, goal = ("predict", "drag") if values.get("predict") else ("optimize", values["goal"])
    is_scene = source.suffix.lower() in SCENE_FORMATS
    idle = {"format", "support_box", "load_box"} if is_scene else {"objects", "support", "load"}
    idle |= set() if goal == "drag" else {"cp_limit"}
    heeded = {key for key in declared(KINDS[kind], Placement, Handling, Look) if _counts(goal, key)} - idle

    def part(settings: type) -> dict[str, Any]:
        return {key: values[key] for key in declared(settings) if key in values and key in heeded}

    try:
        parts = Placement(**part(Placement)), Handling(**part(Handling)), Look(**part(Look))
        return Job(source, name, kind, part(KINDS[kind]), *parts), heeded | {"goal", "predict"}
    except RefusalError as refusal:
        raise RefusalError(f"For {layers[-1].place}: {refusal}" if len(layers) > 1 else str(refusal)) from refusal


def _counts(goal: str, name: str) -> bool:
    try:
        refuse_idle(goal, [name])
    except RefusalError:
        return False
    return True
