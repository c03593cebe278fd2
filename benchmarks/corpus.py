"""What a corpus holds.

python benchmarks/corpus.py FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from fairform.core.corpus.shards import SUFFIX, read_corpus


def main(folder: Path) -> None:
    cases = list(read_corpus(folder))
    facts = [case.facts for case in cases]
    size = sum(path.stat().st_size for path in folder.rglob(f"*{SUFFIX}"))
    print(f"{len(facts)} cases of {len({each.base for each in facts})} base shapes, {size / 1e6:.1f} MB")
    for name in ("group", "split", "half", "steady", "family"):
        print(name, Counter(getattr(each, name) for each in facts).most_common())
    streamlined = {each.name for each in facts if each.name.endswith("-o1")}
    warped = [each for each in facts if each.warp and each.name not in streamlined]
    print(f"{len(warped)} warps of {len({each.name.rpartition('-w')[0] for each in warped})} bodies")
    print(f"{len(streamlined)} streamlined")
    print(f"{sum(each.yaw != 0 for each in facts)} yawed")
    for name, values in {
        "Reynolds number": [each.reynolds for each in facts],
        "pitch in the air": [each.pitch for each in facts if each.group == "air"],
        "Cd on the road": [each.force[0] for each in facts if each.group == "road"],
        "spread of an averaged Cd": [each.cd_spread / each.force[0] for each in facts if not each.steady],
        "error of the drag summed over the samples": [
            abs(case.summed_drag / case.facts.force[0] - 1) for case in cases
        ],
    }.items():
        print(f"{name}, at 0, 10, 50, 90 and 100%:", *(f"{x:.3g}" for x in np.percentile(values, [0, 10, 50, 90, 100])))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
