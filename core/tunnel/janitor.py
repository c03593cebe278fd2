"""A program that removes a scratch folder once its input closes, which happens even if the owner is killed.

Each line of input is the id of the process that now works in the folder, or is empty when there is none.
"""

import contextlib
import os
import shutil
import signal
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    folder, process = Path(sys.argv[1]), ["", *sys.stdin][-1].strip()
    if process:
        with contextlib.suppress(OSError):
            os.kill(int(process), signal.SIGTERM)
        time.sleep(0.5)  # it may be writing
    shutil.rmtree(folder, ignore_errors=True)
