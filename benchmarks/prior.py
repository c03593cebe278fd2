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
from fairform.core.priors.local import LocalPrior, load_prior
from fairform.core.weights.files import SHIPPED

CPU = torch.device("cpu")
NOISES = (0.2, 0.3, 0.5)
FLOW_STEPS = 3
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


def error_removed(prior: LocalPrior, subject: Subject, latent: torch.Tensor, tau: float) -> float:
    """The share of a noised latent's mean distance error, on the true surface, that the flow takes away."""

    def error(z: torch.Tensor) -> float:
        return float(subject.grid.interpolate(prior.field(z), subject.skin.points).abs().mean())

    x_t = (1 - tau) * latent + tau * torch.randn_like(latent)
    before = error(x_t / (1 - tau))
    for step in range(FLOW_STEPS):
        x_t = x_t + tau / FLOW_STEPS * prior.velocity(x_t, torch.tensor([1 - tau + tau * step / FLOW_STEPS]))
    return 1 - error(x_t) / before


def measure(prior: LocalPrior, entry: Entry) -> dict[str, float]:
    torch.manual_seed(0)
    subject = take_in(entry.body(), entry.up, 64, CPU)
    latent = prior.encode(distance_field(subject.solid.mesh, subject.skin, subject.grid)[None])
    removed = {f"removed at {tau}": error_removed(prior, subject, latent, tau) for tau in NOISES}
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
