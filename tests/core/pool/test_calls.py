"""Orders are Python expressions, which `eval` works out in the child."""

import os
import sys

import pytest

from fairform.core.pool.calls import completed
from fairform.core.pool.processes import CrashError
from fairform.core.protocol.errors import RefusalError

PID = "__import__('os').getpid()"


def answers(*orders, jobs=1, **options):
    return [answer for _, answer in completed(eval, orders, jobs, **options)]


def test_a_crash_or_a_want_of_memory_ends_one_call_and_a_sound_process_is_used_again():
    first, again, crash, fresh, exhausted, last = answers(
        PID, f"print('noise') or {PID}", "__import__('os')._exit(70)", PID, "bytearray(2**62)", PID
    )
    assert first == again and len({first, fresh, last, os.getpid()}) == 4
    assert isinstance(crash, CrashError) and crash.args == (70,)
    assert isinstance(exhausted, MemoryError)


def test_a_call_that_never_ends_is_timed_out():
    (late,) = answers("__import__('threading').Event().wait()", seconds=0.1)
    assert isinstance(late, TimeoutError)


def test_an_order_is_drawn_only_after_the_answers_so_far_are_seen():
    seen = []
    for _, answer in completed(eval, iter(lambda: f"{sum(seen)} + 1", "7 + 1"), 1):
        seen.append(answer)
    assert seen == [1, 2, 4]


@pytest.mark.skipif(sys.platform != "linux", reason="affinity is Linux's")
def test_jobs_keep_to_the_allowed_cores_and_share_out_the_visible_gpus(monkeypatch, tmp_path):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    os.mkfifo(meeting := tmp_path / "meeting")  # neither end opens until both jobs run
    facts = "(lambda os: (os.environ['CUDA_VISIBLE_DEVICES'], os.environ['OMP_NUM_THREADS'], os.sched_getaffinity(0)))"
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, one := {max(allowed)})
    try:
        found = answers(*(f"open('{meeting}', '{mode}') and {facts}(__import__('os'))" for mode in "rw"), jobs=2)
    finally:
        os.sched_setaffinity(0, allowed)
    assert sorted(found) == [("3", "1", one), ("5", "1", one)]


def test_a_missing_scheduler_file_is_refused_rather_than_waited_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RefusalError, match=r"no scheduler file dask\.json"):
        answers("1", scheduler="dask.json")
