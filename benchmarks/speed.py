"""Times and memory of chairs and tables through a warm server, as the add-on sees them. Run it on an idle machine.

python benchmarks/speed.py OBJECTS_FOLDER
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from objects import FURNITURE, entries

from fairform.core.protocol.body import Body
from fairform.core.protocol.client import Session, record_server
from fairform.core.protocol.events import Frame
from fairform.core.protocol.settings import OptimizeSettings
from fairform.core.shapes import examples


def timed(session: Session, body: Body, settings: OptimizeSettings) -> tuple[float, float, float]:
    """Seconds to the first changed shape and to the result, and the most GB that the server's processes held."""
    start, first, peak = time.perf_counter(), None, 0
    job, processes = session.submit(body, settings), psutil.Process().children(recursive=True)
    while not job.done:
        if any(isinstance(event, Frame) and not np.allclose(event.positions, body.vertices) for event in job.poll()):
            first = first or time.perf_counter() - start
        peak = max(peak, sum(process.memory_info().rss for process in processes))
        time.sleep(0.03)
    total = time.perf_counter() - start
    return first or total, total, peak / 1e9


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAIRFORM_HOME"] = home
        record_server(Path(sys.executable))
        session, table = Session(), examples.table()
        try:
            print("Device:", session.submit(Body(table.vertices, table.faces), OptimizeSettings()).wait().report.device)
            for goal in ("volume", "compliance"):
                rows = []
                for entry in entries(folder, FURNITURE):
                    rows.append(timed(session, entry.body(), OptimizeSettings(goal=goal, up=entry.up)))
                    print(f"{entry.name:36}", np.round(rows[-1], 2), flush=True)
                for name, summary in (("median", np.median), ("worst", np.max)):
                    first, total, memory = summary(rows, axis=0)
                    print(f"{goal}, {name}: first update {first:.2f} s, result {total:.1f} s, {memory:.2f} GB")
        finally:
            session.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
