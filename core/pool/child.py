"""A process that answers pickled calls from the one that started it, and ends when that one does."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def _listen(questions: BinaryIO, calls: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            calls.put(pickle.load(questions))
    finally:
        os._exit(0)  # every system closes the pipe of a parent that dies


def serve() -> None:
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # so that nothing a library prints is taken for an answer
    if sys.platform == "linux":
        with suppress(OSError):  # when memory runs out, the system then ends a job rather than the whole run
            Path("/proc/self/oom_score_adj").write_text("1000")
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, calls), daemon=True).start()
    while True:
        try:
            has_raised, answer = False, pickle.loads(calls.get())()
        except Exception as error:
            has_raised, answer = True, error
        pickle.dump((has_raised, pickle.dumps(answer)), answers)
        answers.flush()
        del answer
