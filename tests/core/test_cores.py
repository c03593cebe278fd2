import threading

import pytest
import torch

from fairform.core.cores import both, cores, side_by_side


@pytest.fixture
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_tasks_run_at_once_on_a_thread_each_and_may_share_out_again(two_cores):
    meeting = threading.Barrier(3, timeout=20)

    def task():
        meeting.wait()
        return torch.get_num_threads(), cores()

    assert both(task, lambda: side_by_side([task, task])) == ((1, 2), [(1, 2)] * 2)
    assert torch.get_num_threads() == 2


def test_a_task_that_fails_leaves_the_threads_as_they_were(two_cores):
    with pytest.raises(ZeroDivisionError):
        both(lambda: 1, lambda: 1 / 0)
    assert torch.get_num_threads() == 2
