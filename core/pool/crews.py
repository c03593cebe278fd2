"""Who makes the calls: threads of this process, or those of a Dask cluster's workers. Each drives a child process."""

import importlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from ..protocol.errors import RefusalError, ServerError
from .processes import Processes

_on_this_worker: list[Processes] = []
_starting = threading.Lock()


@dataclass(frozen=True)
class Crew:
    submit: Callable[[bytes, float | None], Future[bytes]]  # with the arguments of `Processes.call`
    size: Callable[[], int]  # how many calls it can make at a time, now


@contextmanager
def local(count: int) -> Iterator[Crew]:
    processes, threads = Processes(count), ThreadPoolExecutor(count)
    try:
        yield Crew(partial(threads.submit, processes.call), lambda: count)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.close()


def _distributed() -> ModuleType:
    try:
        return importlib.import_module("distributed")
    except ImportError as error:
        raise RefusalError("--scheduler needs Dask: install Fairform with its extra, `fairform[cluster]`.") from error


def _call_on_worker(call: bytes, seconds: float | None) -> bytes:
    with _starting:
        if not _on_this_worker:
            _on_this_worker.append(Processes(_distributed().get_worker().state.nthreads))
    return _on_this_worker[0].call(call, seconds)


def _rest_on_worker() -> None:
    for processes in _on_this_worker:
        processes.end_idle()


@contextmanager
def cluster(scheduler: str) -> Iterator[Crew]:
    """`scheduler` is an address or a scheduler file. Dask gives the calls of a worker that dies to another."""
    is_file = Path(scheduler).is_file()
    if not is_file and ":" not in scheduler:
        raise RefusalError(f"There is no scheduler file {scheduler}: give one, or an address such as tcp://node:8786.")
    try:
        client = _distributed().Client(**{"scheduler_file" if is_file else "address": scheduler}, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RefusalError(f"No Dask scheduler answers at {scheduler}: start one, or correct the address.") from error

    def size() -> int:
        try:
            return sum(client.nthreads().values())
        except Exception as error:  # which kind depends on how far the client has got with closing
            raise ServerError("The Dask scheduler is gone: start it, and run the same command to go on.") from error

    with client:
        yield Crew(partial(client.get_executor(pure=False).submit, _call_on_worker), size)
        client.run(_rest_on_worker, on_error="ignore")
