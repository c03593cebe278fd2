"""Train the flow model: the autoencoder's warm-up, then the flow with all but the field's encoder."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ..aero.familiarity import Experience
from ..aero.model import FlowModel
from ..aero.network import Config, Network
from ..cores import keep_freed_memory
from ..corpus.cases import Case, Facts
from ..device import choose_device
from ..protocol.errors import RefusalError
from ..weights.files import FORMAT
from .aero_examples import Example
from .aero_losses import Weights, aero_loss
from .aero_recipe import AeroRecipe
from .calibration import FEWEST, calibrate, remember
from .ranks import is_first_rank
from .trainer import Schedule, Status, fit

LEARNING_RATE, FINE_TUNING_RATE = 2.2e-3, 1e-3
DECAY = 0.06
WARM_UP = 0.05  # of the steps
LONG = 3000  # steps, from which tuning varies the shapes too
# Beside another case's. A warp is nearly a copy of its body; a streamlined one shows where a model was fooled.
WARP_CHANCE, STREAMLINED_CHANCE = 0.5, 2.0


def _chance(facts: Facts) -> float:
    return STREAMLINED_CHANCE if facts.streamlined else WARP_CHANCE if facts.warp else 1.0


def teach(
    network: Network, examples: list[Example], recipe: AeroRecipe, weights: Weights, fresh: bool, checkpoint: Path
) -> Iterator[Status]:
    """Weights that are not `fresh` need no warm-up, and take smaller steps."""
    thorough = fresh or recipe.steps >= LONG
    chances = torch.tensor([_chance(example.facts) for example in examples])

    def loss(stage: str, progress: float) -> Tensor:
        drawn = [examples[index] for index in chances.multinomial(recipe.batch, replacement=True).tolist()]
        drawn = [example.varied(thorough) for example in drawn]
        return aero_loss(network, drawn, weights, progress if stage == "flow" else None)

    warm = round(WARM_UP * recipe.steps) if fresh and weights.flow else 0
    for stage, steps in (("autoencoder", warm), ("flow", recipe.steps - warm)):
        if steps:
            schedule = Schedule(stage, steps, LEARNING_RATE if fresh else FINE_TUNING_RATE, recipe.bfloat16, DECAY)
            yield from fit(network, partial(loss, stage), schedule, checkpoint.with_stem(f"{stage}.{checkpoint.stem}"))


def train_aero(
    output: Path, cases: list[Case], workspace: Path, recipe: AeroRecipe, start: Path | None
) -> Iterator[Status]:
    """Write weights to `output`. Each stage resumes from `workspace`, if that holds one with the same inputs."""
    if any(case.facts.reference for case in cases):
        raise RefusalError("Reference cases are for evaluation only: train on another folder.")
    train, test = ([case for case in cases if case.facts.split == split] for split in ("train", "test"))
    if not train:
        raise RefusalError("There is no case to train on: simulate some first.")
    compressible = train[0].density is not None
    if any((case.density is not None) != compressible for case in cases):
        raise RefusalError("Some cases are compressible and some are not: train a model on each kind.")
    keep_freed_memory()
    device = choose_device(recipe.device)
    torch.manual_seed(recipe.seed)
    blank = Experience((0, 0), (0, 0), 0)
    model = FlowModel.load(start, device) if start else FlowModel(Config(), compressible, blank, 0).to(device)
    inherit, model.compressible = start is not None and model.compressible == compressible, compressible

    numbers = {name: value for name, value in asdict(recipe).items() if name != "device"}
    inputs = hashlib.sha256(
        repr((FORMAT, numbers, [case.facts for case in train])).encode() + (start.read_bytes() if start else b"")
    )
    workspace.mkdir(parents=True, exist_ok=True)
    examples = [Example.of(case, device) for case in train]
    yield from teach(
        model.network, examples, recipe, Weights(), start is None, workspace / f"{inputs.hexdigest()[:12]}.pt"
    )
    if not is_first_rank():
        return
    remember(model, examples, inherit)
    if len(test) >= FEWEST or not inherit:
        yield from calibrate(model, test or train)
    model.save(output, {**numbers, "cases": len(train)})
