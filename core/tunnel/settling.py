"""When a run has gone on long enough, and what to average."""

from collections import deque

import numpy as np

from ..protocol.events import Convergence
from .cells import Cells
from .flow import Flow
from .layout import Quality
from .physics import SNAPSHOT

STEADY_FORCE = 0.012  # the range of the drag over the window, as a share of it
STEADY_CP = 0.01  # the mean change over the window
RESTLESS = 0.06  # the standard deviation of the drag, as a share of it, beyond which a mean is not to be trusted


class History:
    """The snapshots of a run. The wake of a blunt body often never comes to rest, and is then averaged."""

    def __init__(self, cells: Cells, quality: Quality, area: float) -> None:
        self._cells, self._quality, self._area = cells, quality, area
        self._window = quality.fewest_iterations // SNAPSHOT // 3 + 1
        swinging = (quality.most_iterations - quality.fewest_iterations) // SNAPSHOT + 1
        self._flows: deque[Flow] = deque(maxlen=max(swinging, self._window))
        self.coefficients = np.zeros((0, 3))  # of the force, at each snapshot

    def add(self, flow: Flow) -> None:
        self._flows.append(flow)
        self.coefficients = np.r_[self.coefficients, [np.sum(flow.wall_forces(self._cells), (0, 1)) / self._area]]

    @property
    def iterations(self) -> int:
        return len(self.coefficients) * SNAPSHOT

    @property
    def steady(self) -> bool:
        if self.iterations < self._quality.fewest_iterations:
            return False
        drag = self.coefficients[-self._window :, 0]
        change = np.abs(self._flows[-1].wall_cp - self._flows[-self._window].wall_cp)
        return bool(
            np.ptp(drag) < STEADY_FORCE * abs(drag[-1])
            and np.average(change, weights=self._cells.wall_areas) < STEADY_CP
        )

    @property
    def finished(self) -> bool:
        return self.steady or self.iterations >= self._quality.most_iterations

    def convergence(self) -> Convergence:
        steps = np.arange(self.iterations) + 1
        cd, _, cl = (np.interp(steps, steps[SNAPSHOT - 1 :: SNAPSHOT], known) for known in self.coefficients.T)
        return Convergence(1.0 if self.finished else self.iterations / self._quality.most_iterations, cd, cl)

    def average(self) -> tuple[Flow, float]:
        """The mean flow, and the standard deviation of Cd among the snapshots that went into it."""
        count = self._window // 2 + 1 if self.steady else max(min(len(self._flows), len(self.coefficients) * 3 // 5), 1)
        return Flow.mean(list(self._flows)[-count:]), float(self.coefficients[-count:, 0].std())
