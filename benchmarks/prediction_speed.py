"""Times of whole warm predictions, from the mesh to the painted result. Run it on an idle machine.

OMP_WAIT_POLICY=PASSIVE python benchmarks/prediction_speed.py [--verify] [--peers]

The variable is set as the `fairform` command sets it. For the packages of the peers, see peers.py.
Their time does not depend on their weights, so they are not trained.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from invariance import car, furnished, predicted, with_faces
from trimesh.creation import box

from fairform.core.aero.intake import take_in
from fairform.core.aero.model import load_model
from fairform.core.corpus.shards import read_corpus
from fairform.core.prediction import warm_up
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import PredictSettings, VerifySettings
from fairform.core.verification import verify

RUNS = 7


def seconds(run: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def afresh(body: Body, settings: PredictSettings) -> None:
    """On a new `Body`, as from a client, so that nothing is remembered of the mesh."""
    predicted(Body(body.vertices, body.faces, parts=body.parts, part_names=body.part_names), settings)


def main(with_verify: bool, with_peers: bool) -> None:
    warm_up()
    small, cube = car(0), box()
    large, model = with_faces(small, 100_000), load_model("shipped", torch.device("cpu"))
    cases = {
        "A cube": (Body(np.array(cube.vertices), np.array(cube.faces)), {}),
        "A car": (small, {}),
        "The car, subdivided": (large, {}),
        "Yawed by 10°, so not halved": (large, {"wind": "+x", "yaw": 10}),
        "With streamlines": (large, {"streamlines": True}),
        "With uncertainty": (large, {"uncertainty": True}),
        "40 objects, with an interior": (furnished(small), {}),
    }
    print(f"{torch.get_num_threads()} threads, median of {RUNS} runs\n")
    print("| Object | Faces | Whole prediction | The network's mean flow |\n|---|---|---|---|")
    for name, (body, options) in cases.items():
        settings = PredictSettings(device="cpu", **options)
        network = seconds(partial(model.solve, take_in(body, settings).cloud))
        print(f"| {name} | {len(body.faces):,} | {seconds(partial(afresh, body, settings)):.2f} s | {network:.2f} s |")
    if with_peers:
        from peers import RECIPES, Peer

        facts = next(read_corpus(Path(__file__).parents[1] / "corpus")).facts
        vertices = take_in(large, PredictSettings()).scene.from_world(large.vertices)
        for name in RECIPES:
            taken = seconds(partial(Peer(name).on_mesh, vertices, large.faces, facts))
            print(f"| The subdivided car's vertices alone, by {name} | {len(large.faces):,} | {taken:.2f} s | |")
    if with_verify:
        taken = seconds(lambda: list(verify(large, VerifySettings())), runs=1)
        print(f"| The subdivided car, by Verify | {len(large.faces):,} | {taken:.1f} s | |")


if __name__ == "__main__":
    main("--verify" in sys.argv, "--peers" in sys.argv)
