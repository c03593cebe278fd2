import struct

import numpy as np
import pytest
import trimesh

from fairform.core.files.model import COLOUR, UV
from fairform.core.files.reading import read_model
from fairform.core.protocol.errors import RefusalError

CORNERS = [(0, 0, 0), (1.5, 0, 0), (0, 1, 0), (0, 0, 1)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
POINT_LINES = "".join(f"{x} {y} {z}\n" for x, y, z in CORNERS)
FACE_LINES = "".join(f"3 {a} {b} {c}\n" for a, b, c in FACES)
PLY_HEADER = """ply
format {} 1.0
element vertex {}
property float x
property float y
property float z
element face {}
property list uchar int vertex_indices
end_header
"""
FACETS = "".join(
    "facet normal 0 0 0\nouter loop\n"
    + "".join("vertex {} {} {}\n".format(*CORNERS[i]) for i in face)
    + "endloop\nendfacet\n"
    for face in FACES
)
TETRAHEDRON = {
    "obj": "".join(f"v {line}" for line in POINT_LINES.splitlines(True)) + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    "stl": f"solid tip\n{FACETS}endsolid tip\n",
    "off": f"OFF\n4 4 0\n{POINT_LINES}{FACE_LINES}",
    "ply": PLY_HEADER.format("ascii", 4, 4) + POINT_LINES + FACE_LINES,
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_model(tmp_path / name)

    return read


def mesh(model):
    return trimesh.Trimesh(model.vertices, model.faces, process=False)


@pytest.mark.parametrize("suffix", TETRAHEDRON)
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace("\n0", "\n  0").replace("\nv", "\n  v"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.rstrip(),
    ],
    ids=["plain", "CRLF", "CR", "tabs", "indented", "trailing spaces", "no last newline"],
)
def test_text_formats_give_the_same_solid_however_they_are_typed(read, suffix, retype):
    assert mesh(read(f"tip.{suffix.upper()}", retype(TETRAHEDRON[suffix]))).volume == pytest.approx(0.25)


@pytest.mark.parametrize("suffix", TETRAHEDRON)
def test_a_byte_order_mark_hides_no_vertex(read, suffix):
    assert mesh(read(f"tip.{suffix}", "\ufeff" + TETRAHEDRON[suffix])).volume == pytest.approx(0.25)


@pytest.mark.parametrize("suffix", TETRAHEDRON)
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("1.5", "1,5"),
        lambda text: text.replace("1.5", "nan"),
        lambda text: text.replace("1.5 0", "1.5"),
        lambda text: text[:-3].removesuffix("endsolid t"),
        lambda text: "",
    ],
    ids=["decimal comma", "NaN", "two coordinates", "truncated", "empty"],
)
def test_a_damaged_file_is_refused_in_one_line(read, suffix, damage):
    with pytest.raises(RefusalError, match=rf"^[^\n]*tip\.{suffix}[^\n]*\.$"):
        read(f"tip.{suffix}", damage(TETRAHEDRON[suffix]))


def test_missing_files_other_formats_and_point_clouds_are_refused(read, tmp_path):
    with pytest.raises(RefusalError, match="check the path"):
        read_model(tmp_path / "absent.stl")
    with pytest.raises(RefusalError, match=r"export it as \.glb"):
        read("part.step", "ISO-10303-21;")
    with pytest.raises(RefusalError, match="no faces"):
        read("cloud.obj", "v 0 0 0\n")
    with pytest.raises(RefusalError, match="vertex that does not exist"):
        read("short.obj", "v 0 0 0\nf 1 2 3\n")


def test_a_binary_stl_may_begin_with_solid_and_must_be_whole(read):
    data = b"solid" + trimesh.Trimesh(CORNERS, FACES).export(file_type="stl")[5:]
    assert mesh(read("tip.stl", data)).is_watertight
    with pytest.raises(RefusalError, match="truncated"):
        read("tip.stl", data[:-50])


def test_relative_obj_indices_count_back_from_their_own_line(read):
    model = read("two.obj", "".join(f"o {z}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (4, 7)))
    assert [(part.name, set(part.vertices[:, 2])) for part in model.parts] == [("4", {4}), ("7", {7})]


@pytest.mark.parametrize("side", [1, -1])
def test_a_concave_polygon_is_covered_once(read, side):
    outline = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)][::side]
    outline = outline[1:] + outline[:1] if side < 0 else outline[-1:] + outline[:-1]
    model = mesh(read("l.obj", "".join(f"v {x} 0 {z}\n" for x, z in outline) + "f 1 2 3 4 5 6\n"))
    assert model.area == pytest.approx(3)
    np.testing.assert_allclose(model.face_normals[model.area_faces > 0][:, 1], -side)


def test_a_binary_ply_may_mix_triangles_and_quads(read):
    points = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0, 0]]).tobytes()
    faces = struct.pack("<B3iB4i", 3, 1, 4, 2, 4, 0, 1, 2, 3)
    model = read("mixed.ply", PLY_HEADER.format("binary_little_endian", 5, 2).encode() + points + faces)
    assert mesh(model).area == pytest.approx(1.5)


def test_a_ply_may_name_its_texture_in_any_language(read, tmp_path, png):
    (tmp_path / "дуб é.png").write_bytes(png)
    model = read("tip.ply", TETRAHEDRON["ply"].replace("element", "comment TextureFile дуб é.png\nelement", 1))
    assert model.parts[0].appearance.maps["map_Kd"].data == png


def test_ply_faces_keep_their_own_uvs_and_colours(read):
    more = "property list uchar float texcoord\n" + "".join(f"property uchar {c}\n" for c in ("red", "green", "blue"))
    header = PLY_HEADER.format("ascii", 4, 2).replace("end_header", more + "end_header")
    (part,) = read(
        "two.ply", header + POINT_LINES + "3 0 1 2 6 0 0 1 0 0 1 255 0 0\n3 0 1 3 6 1 1 1 0 0 1 0 0 255\n"
    ).parts
    np.testing.assert_array_equal(part.attributes[UV][part.faces[:, 0]], [[0, 1], [1, 0]])
    np.testing.assert_allclose(part.attributes[COLOUR][part.faces].mean(1), [[1, 0, 0], [0, 0, 1]])


def test_gltf_instances_are_placed_and_a_mirrored_one_still_faces_out(read, scene):
    model = read("scene.glb", scene.to_glb())
    assert [part.name for part in model.parts] == ["Left", "Right"]
    np.testing.assert_allclose(mesh(model).bounds, [[-2, 0, 5], [1, 2, 5]])
    np.testing.assert_allclose(mesh(model).face_normals, [[0, 0, 1]] * 4)


def test_gltf_geometry_that_cannot_be_decoded_is_never_read_as_zeros(read, scene):
    with pytest.raises(RefusalError, match="truncated"):
        read("scene.glb", scene.to_glb()[:-40])
    del scene.tree["accessors"][0]["bufferView"]
    with pytest.raises(RefusalError, match="could not be decoded"):
        read("scene.glb", scene.to_glb())
    scene.tree["extensionsUsed"].append("EXT_meshopt_compression")
    with pytest.raises(RefusalError, match="EXT_meshopt_compression"):
        read("scene.glb", scene.to_glb())


def test_draco_compression_is_decoded(read):
    data = trimesh.creation.box((1, 2, 3)).export(file_type="glb", extension_draco=True)
    assert b"KHR_draco_mesh_compression" in data
    assert mesh(read("box.glb", data)).volume == pytest.approx(6, rel=1e-3)


def test_the_draco_bicycle_has_its_shape(data_folder):
    bicycle = mesh(read_model(data_folder / "objects/bicycle/pmndrs_bike.gltf"))
    assert len(bicycle.faces) > 270_000
    assert (bicycle.area_faces > 0).mean() > 0.9
