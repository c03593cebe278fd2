"""The server's bisections, replayed on the user's polygons."""

import bpy
import numpy as np
import pytest

from .scenes import BOX_FACES, add_box, add_mesh, box_corners, optimize, select, values

L_SHAPE = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]


def at_random():
    generator = np.random.default_rng(0)
    return lambda vertices, edges: generator.integers(len(edges))


def in_order(triangles):
    """Whichever corner comes first."""
    return sorted(min(triangle[n:] + triangle[:n] for n in range(3)) for triangle in np.array(triangles).tolist())


@pytest.mark.parametrize("shape", ["concave polygon", "double-sided", "fin", "cylinder", "two parts"])
def test_the_delivered_triangles_are_exactly_the_servers(mock, shape):
    match shape:
        case "concave polygon":
            add_mesh(L_SHAPE, [range(6)])
        case "double-sided":
            add_mesh(box_corners(), [*BOX_FACES, *(face[::-1] for face in BOX_FACES)])
        case "fin":
            add_mesh([*box_corners(), (1, 1, 1)], [*BOX_FACES, (0, 3, 8), (6, 7, 8)])
        case "cylinder":
            bpy.ops.mesh.primitive_cylinder_add(vertices=8)
        case "two parts":
            select(add_box(), add_box((1, 0, 0), (2, 1, 1)))
    mock.splits, mock.choose = 150, at_random()
    optimize()

    def numbers(points):
        """Of the server's vertices, by their places."""
        distances = np.linalg.norm(points[:, None] - mock.result.positions, axis=2)
        assert distances.min(1).max() < 1e-6
        return (distances < 1e-6).argmax(1)

    delivered = []
    for part in bpy.context.selected_objects:
        optimum = values(part.data.shape_keys.key_blocks["Optimized"].data, "co")
        delivered += list(numbers(optimum)[values(part.data.loop_triangles, "vertices")])
    assert in_order(delivered) == in_order(numbers(mock.result.positions)[mock.result.faces])


def test_new_vertices_start_at_midpoints_and_untouched_polygons_stay(mock):
    add_box()
    mock.splits = 1  # a diagonal
    mesh = optimize().data
    assert sorted(len(polygon.vertices) for polygon in mesh.polygons) == [3] * 4 + [4] * 5
    np.testing.assert_allclose(values(mesh.shape_keys.reference_key.data, "co"), mock.basis, atol=1e-6)


def test_uvs_weights_colours_and_materials_are_interpolated(mock):
    model = add_box()
    mesh, group = model.data, model.vertex_groups.new(name="Height")
    corners = values(mesh.vertices, "co")[values(mesh.loops, "vertex_index")]
    mesh.polygons[0].material_index = 1
    mesh.uv_layers.new().data.foreach_set("uv", (corners[:, 1:] + (np.arange(24) < 4)[:, None]).ravel())
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    for vertex in mesh.vertices:
        paint.data[vertex.index].color = (vertex.co.z, 0, 0, 1)
    for vertex in mesh.vertices:
        group.add([vertex.index], vertex.co.z + 0.1, "REPLACE")
    mock.splits = 100
    mesh = optimize().data
    points = values(mesh.vertices, "co")
    island = values(mesh.polygons, "material_index").repeat(3)[:, None]
    expected = points[values(mesh.loops, "vertex_index"), 1:] + island
    np.testing.assert_allclose(values(mesh.uv_layers[0].data, "uv"), expected, atol=1e-5)
    np.testing.assert_allclose(values(mesh.color_attributes["Paint"].data, "color")[:, 0], points[:, 2], atol=1e-5)
    np.testing.assert_allclose([vertex.groups[0].weight for vertex in mesh.vertices], points[:, 2] + 0.1, atol=1e-5)


def test_custom_normals_are_interpolated(mock):
    mesh = add_mesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [range(4)]).data
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices([(-0.6, 0, 0.8), (0.6, 0, 0.8), (0.6, 0, 0.8), (-0.6, 0, 0.8)])
    mock.splits = 30
    mesh = optimize().data
    x = values(mesh.vertices, "co")[values(mesh.loops, "vertex_index"), 0]
    normals = values(mesh.corner_normals, "vector")
    np.testing.assert_allclose(normals[:, 0] / normals[:, 2], (1.2 * x - 0.6) / 0.8, atol=0.01)


@pytest.mark.parametrize("triangulated", [False, True])
def test_a_flat_face_shades_as_one_panel_with_a_sharp_outline(mock, triangulated):
    model = add_box()
    if triangulated:
        model.modifiers.new("Triangulate", "TRIANGULATE")
    mock.splits = 100
    mesh = optimize().data
    middles = values(mesh.vertices, "co")[values(mesh.edges, "vertices")].mean(1)
    is_outline = np.isclose(abs(middles - (0, 0, 0.25)), (0.2, 0.15, 0.25)).sum(1) == 2
    assert values(mesh.polygons, "use_smooth").all()
    assert (values(mesh.edges, "use_edge_sharp") == is_outline).all()
