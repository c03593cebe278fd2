"""How well the shipped prior reconstructs and denoises unseen objects.

python benchmarks/prior.py OBJECTS_FOLDER [--weights FILE]
"""

import argparse
from pathlib import Path

import igl
import numpy as np
import torch
from objects import Entry, entries

from fairform.core.geometry import rays
from fairform.core.geometry.field import distance_field
from fairform.core.geometry.subject import Subject, take_in
from fairform.core.methods.fcso import CorrectionSettings
from fairform.core.priors.local import LocalPrior, load_prior
from fairform.core.weights.files import SHIPPED

CPU = torch.device("cpu")
NOISES = (0.3, 0.5, 0.7)
SAME_STYLE = ("Kenney", "Quaternius", "Kay Lousberg")  # authors who also made the training meshes


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    return float((a & b).sum() / (a | b).sum())


def reconstruction(subject: Subject, field: torch.Tensor) -> dict[str, float]:
    """IoU at points of a grid four times finer: with the solid, and with the raw mesh's winding number from libigl."""
    fine = subject.grid.refined(4)
    cells = torch.stack([torch.randint(side, (400_000,)) for side in fine.shape], 1)
    points = fine.origin + (cells + 0.5).double() * fine.spacing
    decoded = (subject.grid.interpolate(field, points)[0] < 0).numpy()
    solid = fine.lookup(rays.inside(subject.solid.mesh, fine), points).numpy()
    winding = igl.fast_winding_number(subject.vertices.numpy(), subject.faces.numpy(), points.numpy())
    return {"IoU solid": overlap(decoded, solid), "IoU raw": overlap(decoded, abs(winding) > 0.5)}


def error_removed(prior: LocalPrior, subject: Subject, latent: torch.Tensor, tau: float) -> dict[str, float]:
    """The share of a noised latent's surface error that the flow removes: to the clean decoding, and the mesh."""
    x_t = (1 - tau) * latent + tau * torch.randn_like(latent)
    noisy, steps = x_t / (1 - tau), CorrectionSettings.steps
    for step in range(steps):
        x_t = x_t + tau / steps * prior.velocity(x_t, torch.tensor([1 - tau + tau * step / steps]))
    clean, before, after = subject.grid.interpolate(prior.field(torch.cat([latent, noisy, x_t])), subject.skin.points)
    return {
        f"error at {tau}": float((before - clean).abs().mean()),
        f"removed at {tau}": float(1 - (after - clean).abs().mean() / (before - clean).abs().mean()),
        f"to mesh at {tau}": float(1 - after.abs().mean() / before.abs().mean()),
    }


def measure(prior: LocalPrior, entry: Entry) -> dict[str, float]:
    torch.manual_seed(0)
    subject = take_in(entry.body(), entry.up, 64, CPU)
    latent = prior.encode(distance_field(subject.solid.mesh, subject.skin, subject.grid)[None])
    removed = {key: value for tau in NOISES for key, value in error_removed(prior, subject, latent, tau).items()}
    return reconstruction(subject, prior.field(latent)) | removed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path)
    parser.add_argument("--weights", type=Path, default=SHIPPED / "prior.safetensors")
    arguments = parser.parse_args()
    prior, rows = load_prior(CPU, arguments.weights), {}
    for entry in entries(arguments.objects):
        rows[entry] = measure(prior, entry)
        print(f"{entry.name:36}", *(f"{key} {value:.3f} " for key, value in rows[entry].items()), flush=True)
    others = [row for entry, row in rows.items() if entry.author not in SAME_STYLE]
    for name, group in (("all", list(rows.values())), ("other authors", others)):
        print(
            f"Median of {len(group)}, {name}:", *(f"{k} {np.median([row[k] for row in group]):.3f} " for k in group[0])
        )


if __name__ == "__main__":
    main()
