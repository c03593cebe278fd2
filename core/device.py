"""Where tensors live."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .protocol.errors import RefusalError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise RefusalError("This torch sees no CUDA device: choose the CPU, or install a CUDA build of torch.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Random numbers that follow from the seed, and leave the caller's as they were."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
