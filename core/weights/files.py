"""Weight files: safetensors in half precision, whose metadata give the format, the kind and the configuration."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ..protocol.errors import RefusalError
from .migrations import MIGRATIONS

FORMAT = "2"
SHIPPED = Path(__file__).parent

Model = TypeVar("Model", bound=nn.Module)


def _is_finite(tensors: dict[str, Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors.values())


def save_weights(path: Path, kind: str, config: dict[str, Any], training: dict[str, int], model: nn.Module) -> None:
    tensors = {name: tensor.half().contiguous().cpu() for name, tensor in model.state_dict().items()}
    if not _is_finite(tensors):
        raise RefusalError("The training diverged, so no weights were written: try another --seed, or --no-bfloat16.")
    metadata = {"format": FORMAT, "kind": kind, "config": json.dumps(config), "training": json.dumps(training)}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, metadata))
    partial.replace(path)


def load_weights(path: Path, kind: str, build: Callable[[dict[str, Any]], Model]) -> Model:
    """Build a model from the stored configuration and fill every one of its tensors."""
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("kind") != kind or (version := metadata.get("format")) not in (*MIGRATIONS, FORMAT):
                raise RefusalError(f"{path.name} is not a {kind} in a known format: choose another file, or update.")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            for step in range(int(version), int(FORMAT)):
                tensors = MIGRATIONS[str(step)](tensors)
            model = build(json.loads(metadata["config"]))
            model.load_state_dict(tensors)
            if not _is_finite(model.state_dict()):
                raise ValueError("some are not finite")
    except (OSError, SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise RefusalError(
            f"The weights in {path.name} are missing or damaged: install or train them again."
        ) from error
    return model
