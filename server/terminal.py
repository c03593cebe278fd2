"""What the command line shows. Nothing is taken for markup, since names and paths are the user's text."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
import typer
from rich.console import Console
from rich.table import Table

from ..core.protocol.body import part_label, printable
from ..core.protocol.events import Frame, Progress, Snapshot
from ..core.protocol.report import FlowReport, Report

FIGURES = {
    "volume": "Volume (m^3)",
    "mass": "Mass (kg)",
    "compliance": "Compliance (J)",
    "peak_displacement": "Peak displacement (m)",
    "peak_stress": "Peak stress (Pa)",
    "safety_factor": "Safety factor",
    "drag": "Drag (N)",
    "lift": "Lift (N)",
    "cd": "Cd",
    "frontal_area": "Frontal area (m^2)",
}
FLOW_FIGURES = {
    "cd": "Cd",
    "cl": "Cl",
    "frontal_area": "Frontal area (m^2)",
    "drag": "Drag (N)",
    "friction_drag": "Friction drag (N)",
    "lift": "Lift (N)",
    "side_force": "Side force (N)",
    "pitching_moment": "Pitching moment (N m)",
    "reynolds": "Reynolds number",
}
_PART_FIGURES = ("cd", "drag", "lift", "side_force")
_MOST_PARTS = 12


@contextmanager
def progress() -> Iterator[Callable[[Progress | Snapshot], None]]:
    console = Console(stderr=True)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)

        def show(event: Progress | Snapshot) -> None:
            if isinstance(event, Frame):
                bar.update(task, description=f"Cycle {event.cycle}: {event.ratio - 1:+.0%}", completed=event.fraction)
            elif isinstance(event, Progress):
                bar.update(task, description=" on ".join(filter(None, (event.stage, event.device))))
            elif len(event.cd):
                figures = f"Iteration {len(event.cd)}: Cd {event.cd[-1]:.3f}, Cl {event.cl[-1]:.3f}"
                bar.update(task, description=figures, completed=event.fraction)

        yield show


@contextmanager
def tally(done: int, total: int) -> Iterator[Callable[[str], None]]:
    """Counts a job with each line that it is given. A terminal has a bar under the lines."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TimeRemainingColumn(),
    )
    shown = {"console": console, "transient": True, "disable": not console.is_terminal}
    with rich.progress.Progress(*columns, speed_estimate_period=3600, **shown) as bar:
        task = bar.add_task("", total=total, completed=done)

        def count(line: str) -> None:
            bar.advance(task)
            console.print(f"[{bar.tasks[0].completed:.0f}/{total}] {printable(line)}")

        yield count


def warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        typer.echo(f"Warning: {sentence}", err=True)


def offer_verify(command: list[str]) -> None:
    typer.echo(f"To check the estimate with OpenFOAM: {typer.format_filename(shlex.join(command))}", err=True)


def summarize(report: Report | FlowReport, output: Path) -> None:
    table, outcome, run = _flow_summary(report) if isinstance(report, FlowReport) else _optimization_summary(report)
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(table)
    if isinstance(report, FlowReport) and len(report.parts) > 1:
        console.print("", _parts(report))
    typer.echo("\n".join(("", *report.assumptions, "", outcome, f"Wrote {typer.format_filename(output)} ({run}).")))
    for sentence in report.doubts if isinstance(report, FlowReport) else ():
        typer.echo(f"Doubt: {sentence}", err=True)


def _optimization_summary(report: Report) -> tuple[Table, str, str]:
    table = Table("", "Before", "After", box=None, pad_edge=False)
    table.add_row("Size (m)", *(" x ".join(f"{x:.3g}" for x in of.size) for of in (report.original, report.optimized)))
    for name, label in FIGURES.items():
        values = getattr(report.original, name), getattr(report.optimized, name)
        if values != (None, None):
            table.add_row(label, *("-" if value is None else f"{value:.4g}" for value in values))
    verdict = "target reached." if report.reached else f"target missed. {report.limit or ''}"
    change = f"{report.after / report.before - 1:+.1%}"
    if report.after_range:
        change += ", as estimated ({:+.0%} to {:+.0%})".format(*(end / report.before - 1 for end in report.after_range))
    outcome = f"{report.goal.capitalize()} {change}: {verdict}"
    return table, outcome, f"{report.material}, {report.seconds:.1f} s on {report.device}"


def _flow_summary(report: FlowReport) -> tuple[Table, str, str]:
    table = Table(box=None, pad_edge=False, show_header=False)
    for name, label in FLOW_FIGURES.items():
        table.add_row(label, f"{getattr(report, name):.4g}")
    outcome = f"Cd {report.cd:.3f} at {report.speed:g} m/s"
    if report.estimate:
        interval = " (90% interval {:.3f} to {:.3f})".format(*report.cd_range) if report.cd_range else ""
        return table, f"Estimate: {outcome}{interval}.", f"{report.source}, {report.seconds:.2f} s"
    outcome += f", with a spread of {report.cd_spread:.2g} over the iterations."
    work = f"{report.cells:,} cells, {report.iterations} iterations"
    return table, outcome, f"{report.source}, {report.quality}, {work}, {report.seconds:.1f} s"


def _parts(report: FlowReport) -> Table:
    table = Table("Part", *(FLOW_FIGURES[name] for name in _PART_FIGURES), box=None, pad_edge=False)
    for part in sorted(report.parts, key=lambda part: -abs(part.drag))[:_MOST_PARTS]:
        table.add_row(part_label(part.name), *(f"{getattr(part, name):.4g}" for name in _PART_FIGURES))
    if len(report.parts) > _MOST_PARTS:
        table.add_row(f"{len(report.parts) - _MOST_PARTS} more in --report")
    return table
