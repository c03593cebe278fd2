"""Simulate the evaluation objects at the corpus's setting, and keep the solutions in `benchmarks/references`.

python benchmarks/references.py OBJECTS_FOLDER [JOBS]
"""

import sys
from pathlib import Path

from objects import entries

from fairform.core.corpus.plan import Draw
from fairform.core.corpus.runner import fill
from fairform.core.corpus.shards import read_corpus
from fairform.core.corpus.store import open_store
from fairform.core.tunnel.installation import find_openfoam
from fairform.core.tunnel.layout import QUALITIES

FOLDER = Path(__file__).with_name("references")
GROUPS = {"car": "road", "truck": "road", "aircraft": "air", "drone": "air"}


def main(objects: Path, jobs: int) -> None:
    find_openfoam()
    listed = entries(objects)
    draws = (
        [Draw(entry.name, entry.name, entry.kind, GROUPS.get(entry.kind, "other"), 0, entry.body(), entry.air(), True)]
        for entry in listed
    )
    with open_store(FOLDER, "quick") as store:
        for name, _ in fill(store, draws, QUALITIES["quick"], jobs, enough=lambda: False):
            print(name, file=sys.stderr)
    for facts in (case.facts for case in read_corpus(FOLDER)):
        kind = f"{'half' if facts.half else 'whole'}, {'steady' if facts.steady else 'averaged'}"
        print(f"{facts.name:40} Cd {facts.force[0]:.3f} ± {facts.cd_spread:.3f}  Cl {facts.force[2]:6.3f}  {kind}")
    for name, reason in store.refused.items():
        print(f"{name:40} {reason}")
    print(f"{len(store.names)} of {len(listed)} objects simulated.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
