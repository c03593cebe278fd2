"""One corpus run, with a line on the terminal for each case."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import torch
import typer

from ..core.corpus import streamlining
from ..core.corpus.order import Order
from ..core.corpus.plan import Draw, draws, own_draws
from ..core.corpus.runner import fill
from ..core.corpus.store import open_store
from ..core.files.reading import mesh_files
from ..core.protocol.errors import RefusalError
from ..core.protocol.settings import FlowSettings
from ..core.transonic import grid, sampling
from ..core.transonic.flights import flight
from ..core.tunnel.installation import find_openfoam
from ..core.tunnel.layout import QUALITIES
from . import terminal
from .file_job import METRES, Placement
from .options import refuse_jobs_on_cluster, typed
from .signals import unwinding


def _own(files: list[Path], metres_per_unit: float, air: dict[str, Any], order: Order) -> Iterator[list[Draw]]:
    for file in files:
        try:
            settings = FlowSettings(**typed(air, file))
            yield own_draws(order.seed, file, metres_per_unit, settings, order.warps)
        except RefusalError as refusal:
            terminal.warn([f"{typer.format_filename(file)} is skipped. {refusal}"])


def fill_folder(
    output: Path,
    meshes: Path | None,
    models: Path | None,
    unit: str | None,
    given: dict[str, Any],
    scheduler: str | None = None,
) -> None:
    order, placement = Order(**given), Placement(unit)
    refuse_jobs_on_cluster(order.jobs, scheduler)
    air = {entry.name: given[entry.name] for entry in fields(FlowSettings) if entry.name in given}
    if order.transonic and (meshes or models or given.keys() & {"quality", "mix"}):
        raise RefusalError("--transonic has its own wings and grid: leave out --meshes, --models, --mix and --quality.")
    if order.streamline and (meshes or order.transonic):
        raise RefusalError("--streamline is for generated bodies: leave out --meshes and --transonic.")
    if meshes is None:
        if misplaced := [*air, *given.keys() & {"warps"}, *["unit"] * bool(unit)]:
            raise RefusalError(f"--{misplaced[0].replace('_', '-')} is for your own meshes: give --meshes too.")
        if models and not (models / "index.csv").is_file():
            raise RefusalError(f"{models} has no index.csv: give a folder of your own meshes as --meshes.")
        families = (draws(order.seed, index, models, order.mix) for index in itertools.count())
    elif models or given.keys() & {"cases", "mix"}:
        raise RefusalError("--meshes labels each mesh in the folder: leave out --cases, --mix and --models.")
    else:
        families = _own(mesh_files(meshes), METRES[placement.unit or "m"], air, order)

    if order.transonic:
        flights = ([flight(order.seed, index)] for index in itertools.count())
        run = partial(fill, families=flights, label=sampling.label, quality=grid.RESOLUTION)
    elif order.streamline:
        pairs = filter(None, map(streamlining.paired, families))
        run = partial(fill, families=pairs, label=streamlining.label, quality=QUALITIES[order.quality])
    else:
        run = partial(fill, families=families, quality=QUALITIES[order.quality])

    if scheduler is None:  # on a cluster, only the workers need it
        find_openfoam()
    with unwinding(), open_store(output, sampling.QUALITY if order.transonic else order.quality) as store:
        outcomes = run(
            store,
            jobs=order.jobs or torch.get_num_threads(),
            enough=lambda: meshes is None and len(store.names) >= order.cases,
            scheduler=scheduler,
        )
        with closing(outcomes):
            for name, outcome in outcomes:
                news = f"left out. {outcome}" if isinstance(outcome, str) else f"Cd {outcome.facts.force[0]:.3f}"
                typer.echo(f"{len(store.names):5}  {typer.format_filename(name)}: {news}", err=True)
    typer.echo(f"{typer.format_filename(output)} holds {len(store.names)} cases; {len(store.refused)} were left out.")
