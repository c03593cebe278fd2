"""What the command line shows. Nothing is taken for markup, since names and paths are the user's text."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
import typer
from rich.console import Console
from rich.table import Table

from ..core.protocol.events import Frame, Progress
from ..core.protocol.report import Report

_FIGURES = {
    "volume": "Volume (m^3)",
    "mass": "Mass (kg)",
    "compliance": "Compliance (J)",
    "peak_displacement": "Peak displacement (m)",
    "peak_stress": "Peak stress (Pa)",
    "safety_factor": "Safety factor",
}


@contextmanager
def progress() -> Iterator[Callable[[Progress | Frame], None]]:
    console = Console(stderr=True)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Loading the optimizer", total=1)

        def show(event: Progress | Frame) -> None:
            if isinstance(event, Frame):
                bar.update(task, description=f"Cycle {event.cycle}: {event.ratio - 1:+.0%}", completed=event.fraction)
            else:
                bar.update(task, description=f"{event.stage} on {event.device}")

        yield show


def warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        typer.echo(f"Warning: {sentence}", err=True)


def summarize(report: Report, output: Path) -> None:
    table = Table("", "Before", "After", box=None, pad_edge=False)
    table.add_row("Size (m)", *(" x ".join(f"{x:.3g}" for x in of.size) for of in (report.original, report.optimized)))
    for name, label in _FIGURES.items():
        values = getattr(report.original, name), getattr(report.optimized, name)
        if values != (None, None):
            table.add_row(label, *("-" if value is None else f"{value:.4g}" for value in values))
    Console(markup=False, highlight=False).print(table)
    typer.echo("\n".join(("", *report.assumptions, "")))
    outcome = "target reached." if report.reached else f"target missed. {report.limit or ''}"
    typer.echo(f"{report.goal.capitalize()} {report.after / report.before - 1:+.1%}: {outcome}")
    typer.echo(f"Wrote {typer.format_filename(output)} ({report.material}, {report.seconds:.1f} s on {report.device}).")
