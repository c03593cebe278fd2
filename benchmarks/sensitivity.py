"""Whether the sensitivity map foretells how OpenFOAM's drag changes between held-out bodies and their warps.

python benchmarks/sensitivity.py corpus MODELS_FOLDER
"""

import sys
from pathlib import Path

import igl
import numpy as np
import torch

from fairform.core.aero.intake import take_in
from fairform.core.aero.model import load_model
from fairform.core.corpus.plan import draws
from fairform.core.corpus.shards import read_corpus


def main(corpus: Path, models: Path) -> None:
    facts = {case.facts.name: case.facts for case in read_corpus(corpus) if case.facts.split == "test"}
    model, rows = load_model("shipped", torch.device("cpu")), []
    for name in (name for name, each in facts.items() if each.group == "road" and f"{name}-w1" in facts):
        seed, index = map(int, name.split("-")[-2:])
        first, *warps = draws(seed, index, models)
        intake, drag = take_in(first.body, first.settings), facts[name].force[0] * facts[name].frontal_area
        cloud, scene = intake.cloud, intake.scene
        slopes, points = model.solve(cloud).sensitivity(intake.wetted, seed=0).numpy(), cloud.points.double().numpy()
        for warp in (warp for warp in warps if warp.name in facts):
            vertices = scene.from_world(warp.body.vertices)
            nearest = igl.point_mesh_squared_distance(points, vertices, warp.body.faces.astype(np.int64))[2]
            moves = ((nearest - points) * cloud.normals.numpy()).sum(1)
            real = facts[warp.name].force[0] * facts[warp.name].frontal_area / drag - 1
            rows.append((np.mean(slopes * moves) * cloud.area / drag, real))
    foretold, real = np.array(rows).T
    clear = np.abs(real) > 0.05
    print(f"{len(real)} warps, whose drag changes by {np.abs(real).mean():.1%} on average")
    print(f"Correlation of the foretold and the real change: {np.corrcoef(foretold, real)[0, 1]:.2f}")
    print(f"Right sign for {(foretold * real > 0)[clear].sum()} of the {clear.sum()} changes over 5%")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
