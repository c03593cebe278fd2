"""`fairform verify` with a scripted engine, whose Cp falls from 1 to -1 along x. Other libraries read the files."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from plyfile import PlyData

from fairform.core.protocol.colormap import cp_colors, to_linear
from fairform.core.protocol.report import FlowReport
from fairform.core.protocol.settings import VerifySettings

from . import scripted_engine

SCRIPTED_COMMAND = """
import signal
import scripted_engine
from fairform.server import cli, engine
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits it ignored
signal.signal(signal.SIGHUP, signal.SIG_DFL)
engine.verify = scripted_engine.verify
cli.main()
"""
BOX = trimesh.creation.box(bounds=[[0, 0.1, 0.7], [400, 123.4, 77.7]])


@pytest.fixture(autouse=True)
def calls(monkeypatch, tmp_path):
    """The body and the settings of each simulation."""
    calls = []
    monkeypatch.setattr(
        "fairform.server.engine.verify", lambda *given: calls.append(given[:2]) or scripted_engine.verify(*given)
    )
    BOX.export(tmp_path / "in.off", digits=17)
    return calls


def assert_is_the_box(vertices, faces, cp, pressure, wall_shear):
    np.testing.assert_array_equal(vertices[:8], BOX.vertices)
    assert len(vertices) == 9
    assert trimesh.Trimesh(vertices, faces, process=False).volume == pytest.approx(BOX.volume)
    np.testing.assert_allclose(cp, 1 - vertices[:, 0] / 200, atol=1e-6)
    np.testing.assert_allclose(pressure, cp * 1.225 * 30**2 / 2, rtol=1e-6)
    np.testing.assert_allclose(wall_shear, np.outer(cp, (1, 2, 3)), rtol=1e-6)


def test_npz_has_the_surface_and_the_air_in_the_inputs_unit(fairform, calls):
    assert fairform("verify", "in.off", "-o", "out.npz", "--unit", "mm")[0] == 0
    np.testing.assert_allclose(calls[0][0].vertices, BOX.vertices / 1000)
    with np.load("out.npz") as flow:
        assert_is_the_box(*(flow[name] for name in ("vertices", "faces", "cp", "pressure", "wall_shear")))
        np.testing.assert_allclose(flow["air_points"], 2 * BOX.vertices[:3])
        np.testing.assert_array_equal(flow["air_velocity"], 30 * np.eye(3))
        np.testing.assert_array_equal(flow["air_pressure"], [0, 1, 2])


def test_vtp_opens_in_pyvista_showing_cp(fairform):
    pyvista = pytest.importorskip("pyvista")
    assert fairform("verify", "in.off", "-o", "out.vtp", "--length", "0.3")[0] == 0
    mesh = pyvista.read("out.vtp")
    assert_is_the_box(mesh.points, mesh.regular_faces, mesh["cp"], mesh["pressure"], mesh["wall_shear"])
    assert mesh.active_scalars_name == "cp"


def test_ply_has_the_fields_and_their_colours(fairform):
    assert fairform("verify", "in.off", "-o", "out.PLY", "--unit", "in", "--cp-limit", "2")[0] == 0
    points, mesh = PlyData.read("out.PLY")["vertex"], trimesh.load_mesh("out.PLY", process=False)
    wall_shear = np.column_stack([points[f"wall_shear_{axis}"] for axis in "xyz"])
    assert_is_the_box(mesh.vertices, mesh.faces, points["cp"], points["pressure"], wall_shear)
    np.testing.assert_allclose(mesh.visual.vertex_colors, 255 * cp_colors(points["cp"] / 2), atol=0.51)


@pytest.mark.parametrize(("source", "output"), [("in.glb", "out.glb"), ("in.glb", "out.gltf"), ("in.obj", "out.glb")])
def test_gltf_keeps_its_parts_and_shows_cp_on_a_white_material(fairform, source, output):
    scene = trimesh.Scene()
    for name, shift in (("nose", 0), ("tail", 400)):
        black = trimesh.visual.material.PBRMaterial("Tar", baseColorTexture=Image.new("RGB", (2, 2)))
        part = trimesh.Trimesh(BOX.vertices, BOX.faces, visual=trimesh.visual.TextureVisuals(np.eye(8, 2), black))
        part.vertex_attributes["_OWN"] = np.float32(BOX.vertices)
        placing = trimesh.transformations.translation_matrix([shift, 0, 0])
        scene.add_geometry(part, node_name=name, geom_name=name, transform=placing)
    scene.export(source)
    assert fairform("verify", source, "-o", output, "--unit", "mm")[0] == 0
    painted = trimesh.load_scene(output, process=False)
    for name, shift in (("nose", 0), ("tail", 400)):
        matrix, geometry = painted.graph[name]
        mesh = painted.geometry[geometry]
        vertices = trimesh.transform_points(mesh.vertices, matrix)
        np.testing.assert_allclose(vertices[:8] - (shift, 0, 0), BOX.vertices, atol=1e-4)
        cp = 1 - vertices[:, 0] / 400
        np.testing.assert_allclose(mesh.vertex_attributes["_CP"].ravel(), cp, atol=1e-6)
        np.testing.assert_allclose(mesh.vertex_attributes["_WALL_SHEAR_Y"].ravel(), 2 * cp, atol=1e-6)
        assert {values.size for values in mesh.vertex_attributes.values()} == {len(cp)}, "Blender wants one width"
        np.testing.assert_allclose(mesh.visual.vertex_attributes["color"], to_linear(cp_colors(cp)), atol=1e-6)
        material = mesh.visual.material
        assert (material.baseColorTexture, material.baseColorFactor, material.metallicFactor) == (None, None, 0)


SEAMED = {
    "in.obj": "v 9 9 9\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 1\no A\nf 5/1 3/1 4/1\no B\nf 2/1 4/2 3/2\n",
    "in.ply": "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
    "9 9 9\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 4 2 3 6 0 0 0 0 0 0\n3 1 3 2 6 0 0 1 1 1 1\n",
}


@pytest.mark.parametrize("source", SEAMED)
def test_vertices_keep_the_files_numbers_despite_seams_parts_and_strays(fairform, source):
    Path(source).write_text(SEAMED[source])
    assert fairform("verify", source, "-o", "out.npz", "--keep-topology")[0] == 0
    with np.load("out.npz") as flow:
        assert flow["vertices"].tolist() == [[9, 9, 9], [0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
        assert flow["faces"].tolist() == [[4, 2, 3], [1, 3, 2]]


def test_the_summary_and_the_report_give_figures_assumptions_and_warnings(fairform):
    status, out, err = fairform("verify", "in.off", "-o", "out.npz", "--report", "r.json")
    report = json.loads(Path("r.json").read_text())
    assert status == 0
    assert list(report) == [entry.name for entry in fields(FlowReport)]
    assert (report["cd"], report["drag"]) == (0.3, 330)
    assert all(words in out for words in ("Cd 0.300", "330", "Up is +z.", "Wrote out.npz"))
    assert "400 m long" in report["warnings"][0]
    assert err.splitlines() == [f"Warning: {sentence}" for sentence in report["warnings"]]
    assert len(report["warnings"]) == 2


def test_a_terminal_shows_cd_as_it_converges(fairform, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "100"}.items():
        monkeypatch.setenv(name, value)
    err = fairform("verify", "in.off", "-o", "out.npz", "--yaw", str(scripted_engine.FLOOD))[2]
    assert "Iteration 200: Cd 0.300" in err


def test_options_become_settings_and_gltf_is_y_up(fairform, calls):
    BOX.export("in.glb")
    for arguments in ("in.glb --wind +x", "in.glb --up -z --flip", "in.off --wind -y --no-ground --pitch -5"):
        assert fairform("verify", *arguments.split(), "-o", "out.npz")[0] == 0
    assert [settings for _, settings in calls] == [
        VerifySettings(wind="+x", up="+y"),
        VerifySettings(up="-z", flip=True),
        VerifySettings(wind="-y", ground=False, pitch=-5),
    ]


@pytest.mark.parametrize(
    ("arguments", "words", "simulations"),
    [
        ("-o out.stl", "end it with .npz", 0),
        ("-o absent/out.npz", "folder that exists", 0),
        ("-o out.npz --report absent/r.json", "folder that exists", 0),
        ("-o out.npz --report in.off", "never overwritten", 0),
        ("-o out.npz --wind north", "choose one of auto, +x", 0),
        ("-o out.npz --speed nan", "from 0.1 to 120", 0),
        ("-o out.npz --cp-limit 0", "positive number", 0),
        (f"-o out.npz --report r.json --yaw {scripted_engine.REFUSE}", "Nothing is supported", 1),
    ],
)
def test_a_refusal_is_one_sentence_with_status_2_and_writes_nothing(fairform, calls, arguments, words, simulations):
    status, out, err = fairform("verify", "in.off", "--unit", "mm", *arguments.split())
    assert (status, out, err.count("\n"), len(calls)) == (2, "", 1, simulations)
    assert words in err
    assert [path.name for path in Path().iterdir()] == ["in.off"]


@pytest.mark.skipif(sys.platform == "win32", reason="no signal can be sent to one process")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_cleans_up_and_leaves_the_old_output(tmp_path, until, name):
    (tmp_path / "out.npz").write_text("old")
    arguments = f"verify in.off -o out.npz --unit mm --yaw {scripted_engine.ENDLESS}".split()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", SCRIPTED_COMMAND, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as process:
        try:
            until(lambda: any(tmp_path.glob("scripted-*/case")))
            process.send_signal(signal.Signals[name])
            assert process.communicate(timeout=30)[1] == b""
        finally:
            process.kill()
    assert process.returncode == 128 + signal.Signals[name]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.off", "out.npz"]
    assert (tmp_path / "out.npz").read_text() == "old"


def test_a_signal_while_writing_leaves_no_file(fairform, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    assert fairform("verify", "in.off", "-o", "out.npz", "--report", "r.json")[0] == 128 + signal.SIGTERM
    assert [path.name for path in Path().iterdir()] == ["in.off"]
