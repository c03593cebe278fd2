"""One training run, with its progress on the terminal."""

from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

from ..core.files.reading import mesh_files, read_model
from ..core.files.writing import check_destinations
from ..core.protocol.errors import RefusalError
from ..core.training.prior import train_prior
from ..core.training.recipe import Recipe


def train_to_file(output: Path, meshes: Path | None, workspace: Path, recipe: Recipe) -> None:
    if output.suffix != ".safetensors":
        raise RefusalError(f"Weights cannot be written to {output.name}: give a name that ends in .safetensors.")
    check_destinations([output], [])
    files = [] if meshes is None else mesh_files(meshes)
    for file in files:
        read_model(file)  # a damaged file is named now, and not minutes into the run
    tasks: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        try:
            for status in train_prior(output, files, workspace, recipe):
                if status.stage not in tasks:
                    tasks[status.stage] = progress.add_task(status.stage, total=status.total)
                loss = "" if status.loss is None else f", loss {status.loss:.4f}"
                progress.update(tasks[status.stage], completed=status.done, description=status.stage + loss)
        except OSError as error:
            raise RefusalError(f"{error.filename} cannot be written ({error.strerror}): choose another.") from error
    print(f"Wrote {output}.")
