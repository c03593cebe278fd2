"""The real button in a real window. The screenshots stay in the test's temporary folder."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fairform.core.shapes.examples import chair


@pytest.mark.skipif(not (shutil.which("blender") and shutil.which("xvfb-run")), reason="needs blender and xvfb-run")
def test_clicking_optimize_then_esc_stop_and_keep_and_undo(extension_zip, tmp_path):
    with zipfile.ZipFile(extension_zip) as archive:
        archive.extractall(tmp_path / "extension")
    model = chair()
    np.savez(tmp_path / "chair.npz", vertices=model.vertices, faces=model.faces)
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x1000x24", "timeout", "240"]
    # Debian's Blender takes the libraries of the first Python on the path.
    blender = ["env", "PATH=/usr/bin:/bin", shutil.which("blender"), "--factory-startup", "--enable-event-simulate"]
    script = ["--window-geometry", "0", "0", "1280", "1000", "--python", Path(__file__).with_name("window_rig.py")]
    output = subprocess.run(
        [*screen, *blender, *script, "--", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout
    assert "Traceback" not in output, output  # also of a panel that failed to draw

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["running"]["shown"] == ["Chair (Lighter)"]
    assert seen["running"]["moved"] > 0
    assert seen["running"]["device"]
    assert seen["after Esc"] == {"shown": ["Chair"], "objects": 1, "running": False}
    kept = seen["after Stop and Keep"]
    assert (kept["shown"], kept["reached"]) == (["Chair (Lighter)"], False)
    assert kept["after"] < kept["before"]
    assert "stop" in kept["limit"].lower()
    assert seen["after one undo"] == {"shown": ["Chair"], "objects": 1}
    assert seen["finished"] == {"shown": ["Chair (Stiffer)"], "color": "VERTEX"}
    assert (tmp_path / "result.png").exists()
