"""The process that computes, and the server's handle on it. Only that process imports torch."""

import importlib
import multiprocessing
import traceback
from contextlib import closing
from enum import Enum, auto
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from ..core.children import follow_parent
from ..core.protocol.errors import RefusalError
from ..core.protocol.events import Result, Snapshot
from ..core.protocol.kinds import kind_of
from ..core.protocol.settings import Settings
from ..core.protocol.wire import decode_body, encode_event
from .failures import describe_error, describe_exit

ENGINE = "fairform.server.engine"  # a module with `warm_up`, and a function named for each kind of job


class Order(Enum):
    """From the server."""

    RUN = auto()  # with the settings and the encoded body
    STOP = auto()
    CANCEL = auto()


class News(Enum):
    """From the worker. Each job ends with exactly one of the last four."""

    READY = auto()  # with the device's name
    PROGRESS = auto()  # with the encoded event, like the next two
    SNAPSHOT = auto()
    RESULT = auto()
    REFUSED = auto()  # with a sentence
    FAILED = auto()  # with a sentence; the process is then of no more use
    CANCELLED = auto()


class Worker:
    def __init__(self, engine: str) -> None:
        self._engine = engine
        self.device: str | None = None  # known once the process is warm
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end, self._engine), daemon=True)
        self._process.start()
        far_end.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def send(self, order: Order, content: object = None) -> None:
        try:
            self._pipe.send((order, content))
        except OSError:
            self.kill()  # `receive` will say so

    def receive(self, timeout: float) -> tuple[News | None, Any]:
        try:
            news, content = self._pipe.recv() if self._pipe.poll(timeout) else (None, None)
        except (EOFError, OSError):
            self.kill()
            return News.FAILED, describe_exit(self._process.exitcode)
        if news is News.READY:
            self.device = content
        return news, content

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def restart(self) -> None:
        self.kill()
        self._pipe.close()
        self.device = None
        self._start()


class _Cancelled(BaseException):
    """Unwinds the engine from wherever it asks whether to stop."""


def _work(pipe: Connection, engine_name: str) -> None:
    follow_parent()
    try:
        engine = importlib.import_module(engine_name)
        pipe.send((News.READY, engine.warm_up()))
        while True:
            order, content = pipe.recv()
            if order is Order.RUN:  # any other order came too late for its job
                pipe.send(_run(pipe, engine, *content))
            del content
    except (EOFError, BrokenPipeError):
        return
    except RefusalError as refusal:
        pipe.send((News.FAILED, str(refusal)))
    except Exception as error:
        traceback.print_exc()
        pipe.send((News.FAILED, describe_error(error)))


def _run(pipe: Connection, engine: ModuleType, settings: Settings, upload: bytearray) -> tuple[News, object]:
    stopped = False

    def stop() -> bool:
        nonlocal stopped
        while pipe.poll():
            if pipe.recv()[0] is Order.CANCEL:
                raise _Cancelled
            stopped = True
        return stopped

    try:
        # Closed before the job is said to have ended, so that its processes and scratch files are gone by then.
        with closing(getattr(engine, kind_of(settings))(decode_body(upload), settings, stop)) as events:
            for event in events:
                if isinstance(event, Result):
                    return News.RESULT, encode_event(event)
                pipe.send((News.SNAPSHOT if isinstance(event, Snapshot) else News.PROGRESS, encode_event(event)))
                stop()
    except _Cancelled:
        return News.CANCELLED, None
    except RefusalError as refusal:
        return News.REFUSED, str(refusal)
    raise RuntimeError("the engine ended without a result")
