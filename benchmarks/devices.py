"""The example objects on the CPU and on CUDA: times once warm, and how far the results agree.

python benchmarks/devices.py
"""

import numpy as np
import torch

from fairform.core.optimization import optimize
from fairform.core.protocol.body import Body
from fairform.core.protocol.events import Result
from fairform.core.protocol.settings import OptimizeSettings
from fairform.core.shapes import examples


def main() -> None:
    for make in (examples.chair, examples.table):
        mesh = make()
        body = Body(np.array(mesh.vertices), np.array(mesh.faces))
        for goal in ("volume", "compliance"):
            for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
                for _ in range(2):
                    *_, result = optimize(body, OptimizeSettings(goal=goal, device=device))
                assert isinstance(result, Result)
                report = result.report
                figures = f"{report.before:.5g} to {report.after:.5g} in {report.cycles} cycles"
                print(f"{make.__name__}, {goal}, {report.device}: {figures}, {report.seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
