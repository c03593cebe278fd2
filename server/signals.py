"""Ending a command in good order."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding() -> Iterator[None]:
    """Turn a request to end into `SystemExit`, so that clean-up runs. A second request does not cut that short."""
    ending = False

    def end(number: int, _: object) -> None:
        nonlocal ending
        if not ending:
            ending = True
            raise SystemExit(128 + number)  # as a shell reports a death by that signal

    heeded = [number for number in _ENDINGS if signal.getsignal(number) is not signal.SIG_IGN]  # nohup ignores one
    previous = {number: signal.signal(number, end) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
