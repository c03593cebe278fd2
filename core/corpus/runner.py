"""Label bodies in parallel, one core each, until the corpus is large enough."""

import multiprocessing
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from typing import cast

import torch

from ..children import follow_parent
from ..protocol.errors import ServerError
from ..tunnel.installation import InstallationError
from ..tunnel.layout import Quality
from .cases import Case
from .labelling import label
from .plan import Draw
from .store import Store


def _work(pipe: Connection, quality: Quality) -> None:
    follow_parent()
    torch.set_num_threads(1)
    while True:
        pipe.send(None)
        family, done = pipe.recv()
        try:
            for outcome in label(family, quality, done):
                pipe.send(outcome)
        except InstallationError as error:
            pipe.send(error)


def fill(
    store: Store, families: Iterable[list[Draw]], quality: Quality, jobs: int, enough: Callable[[], bool]
) -> Generator[tuple[str, Case | str], None, None]:
    """Yield each outcome once it is stored. What the store holds or has refused is skipped, so that a run resumes."""
    known = frozenset(store.names) | frozenset(store.refused)
    orders = ((family, known & names) for family in families if not (names := {draw.name for draw in family}) <= known)
    context, workers = multiprocessing.get_context("spawn"), {}
    try:
        for _ in range(jobs):
            pipe, far_end = context.Pipe()
            workers[pipe] = context.Process(target=_work, args=(far_end, quality), daemon=True)
            workers[pipe].start()
            far_end.close()
        busy = list(workers)
        while busy:
            for pipe in cast(list[Connection], wait(busy)):
                if isinstance(outcome := pipe.recv(), InstallationError):
                    raise outcome
                if outcome:
                    store.add(*outcome)
                    yield outcome
                elif not enough() and (order := next(orders, None)):
                    pipe.send(order)
                else:
                    busy.remove(pipe)
    except EOFError as error:
        raise ServerError("A worker has crashed or run out of memory: run the same command again to go on.") from error
    finally:
        for worker in workers.values():
            worker.kill()
            worker.join()
    store.pack()
