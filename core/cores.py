"""Getting the most from a CPU."""

import ctypes
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
U = TypeVar("U")
_CORES: ContextVar[int] = ContextVar("cores")  # which a task may share out again
# By glibc's numbers: the bytes that it keeps when freed, fetches ahead, and pools in one array; and one pool for all
_MALLOC_OPTIONS = {-1: 1 << 28, -2: 1 << 24, -3: 1 << 25, -8: 1}


@cache
def keep_freed_memory() -> None:
    """glibc hands each large array back to the system, and fetching the pages again takes a tenth of a job."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)


@cache
def _openblas() -> Any:
    return ThreadpoolController().select(internal_api="openblas")


@contextmanager
def thin_products() -> Iterator[None]:
    """For work on long, thin arrays. numpy's threads gain nothing there, and spin on the cores that torch needs."""
    with _openblas().limit(limits=1):
        yield


def cores() -> int:
    return _CORES.get(torch.get_num_threads())


def side_by_side(tasks: Iterable[Callable[[], T]]) -> list[T]:
    """Run tasks on a core each. Chains of small operations gain more from that than from sharing each operation."""
    threads, count = torch.get_num_threads(), cores()
    if count == 1:
        return [task() for task in tasks]
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(count + 1, initializer=_CORES.set, initargs=(count,)) as pool:
            return list(pool.map(lambda task: task(), tasks))
    finally:
        torch.set_num_threads(threads)


def both(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    results: list[Any] = side_by_side([first, second])
    return results[0], results[1]
