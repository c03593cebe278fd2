"""How a worker process behaves towards the process that started it."""

import multiprocessing
import os
import signal
import threading


def follow_parent() -> None:
    """Leave Ctrl+C to the parent, which then ends this process; and end at once if the parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
