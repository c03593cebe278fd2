"""The one loop that hands out work and collects it, whoever does it."""

import itertools
import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any, TypeVar

from ..protocol.errors import ServerError
from . import crews

Order = TypeVar("Order")
Answer = TypeVar("Answer")
_LOOK_SECONDS = 2.0  # between two looks for workers that have joined


def completed(
    function: Callable[[Order], Answer],
    orders: Iterable[Order],
    jobs: int,
    scheduler: str | None = None,
    seconds: float | None = None,
) -> Generator[tuple[Order, Answer | Exception], None, None]:
    """Each order as it ends, with what the function returned or raised, or else a `CrashError` or `TimeoutError`.

    An order is drawn only when there is room for it, so the orders may be endless and depend on the answers so far.
    """
    orders = iter(orders)
    running: dict[Future[bytes], Order] = {}
    with crews.cluster(scheduler) if scheduler else crews.local(jobs) as crew:
        while True:
            for order in itertools.islice(orders, max(0, max(1, crew.size()) - len(running))):
                running[crew.submit(pickle.dumps(partial(function, order)), seconds)] = order
            if not running:
                return
            for future in wait(running, _LOOK_SECONDS, FIRST_COMPLETED).done:
                yield running.pop(future), _answer(future)


def _answer(future: Future[bytes]) -> Any:
    try:
        return pickle.loads(future.result())
    except Exception as error:  # of the crew, since the function's own come back as answers
        cause = f"{type(error).__name__}: {str(error).partition('. ')[0][:160]}"
        return ServerError(f"No worker could do it ({cause}): see the workers' logs.")
