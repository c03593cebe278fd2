"""Calls in child processes, so that a crash or a want of memory ends one call and no more.

They are plain subprocesses, since a Dask worker may not use `multiprocessing`.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.child import serve; serve()"


class CrashError(Exception):
    """The process died before it answered. The argument is its exit status."""


def allowed_cores() -> int:
    """Those to which a scheduler or `taskset` has confined this process."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _environment(number: int, count: int) -> dict[str, str]:
    """For one of `count` processes: its share of the cores, and one of the GPUs that are listed."""
    environment = {"OMP_NUM_THREADS": str(max(1, allowed_cores() // count)), "OMP_WAIT_POLICY": "PASSIVE", **os.environ}
    if devices := os.environ.get("CUDA_VISIBLE_DEVICES"):
        listed = devices.split(",")
        environment["CUDA_VISIBLE_DEVICES"] = listed[number % len(listed)]
    return environment


class _Seat:
    """Holds one process, which is started when it is needed and kept for as long as its calls go well."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None
        self.is_closed = False

    def call(self, call: bytes, seconds: float | None) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,  # Ctrl+C is the parent's to handle
            )
        process, is_late = self._process, threading.Event()
        assert process.stdin and process.stdout
        if self.is_closed:  # while the process was starting
            process.kill()
        alarm = threading.Timer(seconds or threading.TIMEOUT_MAX, lambda: (is_late.set(), process.kill()))
        alarm.daemon = True
        alarm.start()
        try:
            pickle.dump(call, process.stdin)
            process.stdin.flush()
            has_raised, answer = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.end()
            return pickle.dumps(TimeoutError() if is_late.is_set() else CrashError(process.returncode))
        finally:
            alarm.cancel()
        if has_raised:  # CUDA, for one, is of no use after an error
            self.end()
        return answer

    def end(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:
                pass  # leaving closes its pipes and waits for it


class Processes:
    """For up to `count` threads at a time."""

    def __init__(self, count: int) -> None:
        self._seats = [_Seat(_environment(number, count)) for number in range(count)]
        self._free: queue.LifoQueue[_Seat] = queue.LifoQueue()
        for seat in reversed(self._seats):
            self._free.put(seat)

    def call(self, call: bytes, seconds: float | None) -> bytes:
        """From a pickled callable to what it returned or raised, pickled. Only the child imports what they need."""
        seat = self._free.get()
        try:
            return seat.call(call, seconds)
        finally:
            self._free.put(seat)

    def end_idle(self) -> None:
        """Frees their memory. Later calls start new ones."""
        with self._free.mutex:
            for seat in self._free.queue:
                seat.end()

    def close(self) -> None:
        for seat in self._seats:
            seat.is_closed = True
            seat.end()
