"""The one training loop: AdamW with a warm-up and a cosine decay, resumable from its checkpoint."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

WARM_UP = 0.02  # of the steps
REPORT_EVERY = 50  # steps
CHECKPOINT_EVERY = 60.0  # seconds


@dataclass(frozen=True)
class Schedule:
    stage: str
    steps: int
    rate: float
    bfloat16: bool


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


def fit(
    model: nn.Module, loss: Callable[[Any], Tensor], draw: Callable[[], Any], schedule: Schedule, checkpoint: Path
) -> Iterator[Status]:
    """Minimize the loss over drawn batches. Each step is seeded, so a resumed run sees the same ones."""
    steps, rate = schedule.steps, schedule.rate
    device, seed = next(model.parameters()).device, torch.initial_seed()
    optimizer = torch.optim.AdamW(model.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    first = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        first = state["step"]
    model.train()
    saved, recent = time.monotonic(), []
    for step in range(first + 1, steps + 1):
        torch.manual_seed(seed + step)
        for group in optimizer.param_groups:
            group["lr"] = rate * min(step / (WARM_UP * steps), (1 + math.cos(math.pi * (step - 1) / steps)) / 2)
        with torch.autocast(device.type, torch.bfloat16, enabled=schedule.bfloat16):
            value = loss(draw())
        optimizer.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        recent.append(value.detach())
        if step == steps or time.monotonic() - saved > CHECKPOINT_EVERY:
            save_atomically(
                {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, checkpoint
            )
            saved = time.monotonic()
        if step == steps or step % REPORT_EVERY == 0:
            yield Status(schedule.stage, step, steps, float(torch.stack(recent).mean()))
            recent = []
    model.eval()
    torch.manual_seed(seed)
