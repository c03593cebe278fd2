"""The one training loop: Muon and AdamW with a warm-up and a cosine decay, resumable from its checkpoint."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from .ranks import average_gradients, from_first_rank, is_first_rank, mean_over_ranks, rank, share_weights

WARM_UP = 0.02  # of the steps
WIDE = 32  # channels
REPORT_EVERY = 50  # steps
CHECKPOINT_EVERY = 60.0  # seconds


@dataclass(frozen=True)
class Schedule:
    stage: str
    steps: int
    rate: float
    bfloat16: bool
    decay: float = 0.02  # of the wide weights, over the rate
    brief: bool = False  # and so reported at every step


@dataclass(frozen=True)
class Status:
    stage: str
    done: int
    total: int
    loss: float | None = None


def save_atomically(contents: dict, path: Path) -> None:
    partial = path.with_name(path.name + ".partial")
    torch.save(contents, partial)
    partial.replace(path)


class Optimizer:
    """Muon for the wide matrices and convolutions, which it trains in fewer steps, and AdamW for the rest."""

    def __init__(self, model: nn.Module, decay: float) -> None:
        wide = [p for p in model.parameters() if p.ndim > 1 and min(p.shape[:2]) >= WIDE]
        rest = [p for p in model.parameters() if not any(p is other for other in wide)]
        self.matrices = {p: p.detach().view(len(p), -1) for p in wide}  # Muon takes two axes; these share storage
        self.parts = (
            torch.optim.Muon(self.matrices.values(), weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        )

    def step(self, rate: float) -> None:
        for parameter, matrix in self.matrices.items():
            matrix.grad = None if parameter.grad is None else parameter.grad.flatten(1)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def fit(
    model: nn.Module, loss: Callable[[float], Tensor], schedule: Schedule, checkpoint: Path | None
) -> Iterator[Status]:
    """Minimize a loss that is told the progress, up to 1, and draws its own batch.

    Each step is seeded, so a resumed run sees the same batches. Under torchrun each rank draws its own, and the first
    alone reads and writes the checkpoint.
    """
    steps, rate = schedule.steps, schedule.rate
    device, seed = next(model.parameters()).device, torch.initial_seed()
    optimizer = Optimizer(model, schedule.decay)
    first = 0
    share_weights(model)
    checkpoint = checkpoint if is_first_rank() else None
    state = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint and checkpoint.exists() else None
    if state := from_first_rank(state):
        model.load_state_dict(state["model"])
        for part, saved_part in zip(optimizer.parts, state["optimizer"], strict=True):
            part.load_state_dict(saved_part)
        first = state["step"]
    model.train()
    saved, recent = time.monotonic(), []
    for step in range(first + 1, steps + 1):
        torch.manual_seed(seed + step + rank() * steps)
        with torch.autocast(device.type, torch.bfloat16, enabled=schedule.bfloat16):
            value = loss(step / steps)
        model.zero_grad()
        value.backward()
        average_gradients(model)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step(rate * min(step / (WARM_UP * steps), (1 + math.cos(math.pi * (step - 1) / steps)) / 2))
        recent.append(value.detach())
        if checkpoint and (step == steps or time.monotonic() - saved > CHECKPOINT_EVERY):
            save_atomically(
                {
                    "model": model.state_dict(),
                    "optimizer": [part.state_dict() for part in optimizer.parts],
                    "step": step,
                },
                checkpoint,
            )
            saved = time.monotonic()
        if schedule.brief or step == steps or step % REPORT_EVERY == 0:
            yield Status(schedule.stage, step, steps, float(mean_over_ranks(torch.stack(recent).mean())))
            recent = []
    model.eval()
    torch.manual_seed(seed)
