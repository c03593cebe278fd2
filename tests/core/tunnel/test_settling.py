import numpy as np
import pytest

from fairform.core.tunnel.cells import Cells
from fairform.core.tunnel.flow import Flow
from fairform.core.tunnel.layout import QUALITIES
from fairform.core.tunnel.settling import History

QUICK = QUALITIES["quick"]
ONE_FACE = Cells(np.zeros((1, 3)), np.ones(1), np.zeros((1, 3)), -np.eye(3)[:1], np.zeros(1, int), np.zeros((0, 3, 3)))


def run(drag):
    history = History(ONE_FACE, QUICK, area=1.0)
    while not history.finished:
        cp = np.array([drag(history.iterations + 5)])
        history.add(Flow(np.zeros((1, 3)), cp, np.zeros(1), cp, np.zeros((1, 3))))
    flow, spread = history.average()
    return history, flow.wall_cp[0], spread


def test_a_flow_that_comes_to_rest_ends_early_without_its_start_in_the_mean():
    history, drag, _ = run(lambda n: 0.3 + 5 * np.exp(-n / 8))
    assert history.steady and history.iterations < 90
    assert drag == pytest.approx(0.3, rel=0.005)


def test_a_swinging_flow_is_averaged():
    history, drag, spread = run(lambda n: 0.5 + 0.05 * np.sin(n * 2 * np.pi / 45) + 5 * np.exp(-n / 8))
    assert not history.steady and history.iterations == QUICK.most_iterations
    assert drag == pytest.approx(0.5, rel=0.01)
    assert spread == pytest.approx(0.05 / 2**0.5, rel=0.1)
