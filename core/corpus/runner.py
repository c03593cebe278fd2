"""Label bodies in parallel, one core each, until the corpus is large enough."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Protocol, TypeVar

import torch

from ..pool.calls import completed
from ..pool.processes import CrashError
from ..protocol.errors import ServerError
from . import labelling
from .cases import Case
from .store import Store


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_Named)
Setting = TypeVar("Setting")
Outcome = tuple[str, Case | str]
# From a family, how finely to simulate, and the names that are done, to each other name's case or refusal
Label = Callable[[list[Named], Setting, frozenset[str]], Iterator[Outcome]]


def _label_one(label: Label[Named, Setting], quality: Setting, order: tuple[list[Named], str]) -> list[Outcome]:
    torch.set_num_threads(1)
    family, name = order
    try:
        return list(label(family, quality, frozenset(draw.name for draw in family) - {name}))
    except OSError as error:
        cause = f"{error.strerror or error}: {error.filename}" if error.filename else error.strerror or error
        raise ServerError(f"A simulation failed ({cause}): put that right, and run the same command again.") from error


def fill(
    store: Store,
    families: Iterable[list[Named]],
    quality: Setting,
    jobs: int,
    enough: Callable[[], bool],
    label: Label[Named, Setting] = labelling.label,
    scheduler: str | None = None,
) -> Generator[Outcome, None, None]:
    """Yield each outcome once it is stored. What the store holds or has refused is skipped, so that a run resumes."""
    known = frozenset(store.names) | frozenset(store.refused)
    wanted = itertools.takewhile(lambda _: not enough(), families)
    orders = ((family, draw.name) for family in wanted for draw in family if draw.name not in known)
    with closing(completed(partial(_label_one, label, quality), orders, jobs, scheduler)) as answers:
        for _, answer in answers:
            if isinstance(answer, CrashError | MemoryError):
                raise ServerError("A worker has crashed or run out of memory: run the same command again to go on.")
            if isinstance(answer, Exception):
                raise answer
            for outcome in answer:
                store.add(*outcome)
                yield outcome
    store.pack()
