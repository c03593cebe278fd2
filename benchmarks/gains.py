"""Whether predicted and real gains agree, on the corpus's held-out bodies and their streamlined selves.

python benchmarks/gains.py CORPUS [WEIGHTS]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from fairform.core.aero.cloud import Cloud
from fairform.core.aero.model import SHIPPED_MODEL, FlowModel
from fairform.core.aero.scoring import drag_coefficient
from fairform.core.corpus.cases import STREAMLINED, Case
from fairform.core.corpus.shards import read_corpus
from fairform.core.goals.drag import GAIN_DOUBTS


def drags(model: FlowModel, case: Case) -> tuple[float, float, float]:
    """The real and the predicted drag area, and the half-width of the latter's interval as a share of it."""
    flow, area = model.solve(Cloud.of(case)), case.facts.frontal_area
    predicted = drag_coefficient(case, flow.cp.numpy(), flow.shear.numpy())
    return case.facts.force[0] * area, predicted * area, flow.uncertainty(0).drag if case.facts.streamlined else 0


def main(corpus: Path, weights: Path = SHIPPED_MODEL) -> None:
    model = FlowModel.load(weights, torch.device("cpu"))
    cases = {case.facts.name: case for case in read_corpus(corpus) if case.facts.split == "test"}
    pairs = [(case, cases[name + STREAMLINED]) for name, case in cases.items() if name + STREAMLINED in cases]
    before, after = np.array([[drags(model, case) for case in pair] for pair in pairs]).transpose(1, 2, 0)
    real, told = after[:2] / before[:2]
    misses, hope = (real - told) / (told * after[2]), 100 * np.median(real - told)
    print(f"{len(pairs)} pairs. The median real cut is {1 - np.median(real):.0%}, and the estimate {hope:+.1f} points.")
    print(f"The estimate is off by {100 * np.median(abs(real - told)):.1f} points (median).")
    print(
        "Nine in ten real drags lie from {:+.2f} to {:+.2f} intervals off.".format(*np.quantile(misses, (0.05, 0.95)))
    )
    print(f"A report's range holds {np.mean((-GAIN_DOUBTS[0] <= misses) & (misses <= GAIN_DOUBTS[1])):.0%}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
