"""Stands in for the optimizer where a test needs it to hang, crash or flood. The seed picks the behaviour."""

import itertools
import os
import time

import numpy as np

from fairform.core.protocol.errors import RefusalError
from fairform.core.protocol.events import Frame, Progress, Result
from fairform.core.protocol.report import Figures, Report

FINISH, ENDLESS, HANG, CRASH, EXHAUST, RAISE, REFUSE, FLOOD = range(8)


def warm_up():
    if cause := os.environ.get("BROKEN_WEIGHTS"):
        raise ValueError(cause)
    return "test"


def optimize(body, settings, stop):
    """Names its process as the device, so that a test can tell one worker from the next."""
    script = settings.seed
    yield Progress("Working", str(os.getpid()))
    if script == HANG:
        time.sleep(600)
    if script == CRASH:
        os._exit(70)
    if script == EXHAUST:
        np.empty(2**62, np.uint8)
    if script == RAISE:
        raise ZeroDivisionError("a bug")
    if script == REFUSE:
        raise RefusalError("Nothing is supported: [bold]Füße[/bold] is empty.")
    for cycle in itertools.count(1) if script == ENDLESS else range(1, 201 if script == FLOOD else 2):
        yield Frame(cycle, 0.5, 0.75, body.vertices + cycle)
        if script == ENDLESS:
            time.sleep(0.01)
        if stop():
            break
    figures = Figures((1, 1, 1), 1, 1)
    report = Report("volume", "fcso", 1, 0.5, 0.5, True, None, 0, cycle, str(os.getpid()), "", figures, figures, (), ())
    yield Result(body.vertices / 2, np.empty((0, 2), int), body.faces, np.arange(len(body.faces)), {}, report)
