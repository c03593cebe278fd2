"""Whatever way a thing is modelled, its solid is the one that a person would see."""

import numpy as np
import pytest
import torch
import trimesh

from fairform.core.geometry.rays import volume, winding
from fairform.core.geometry.solid import Kind, solidify
from fairform.core.protocol.body import Body
from fairform.core.protocol.errors import RefusalError


def box(size=(1.0, 0.8, 0.6), at=(0.0, 0.0, 0.0)):
    mesh = trimesh.creation.box(size)
    return mesh.vertices + at, np.array(mesh.faces)


def joined(*parts):
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    return np.vstack([v for v, _ in parts]), np.vstack([f + s for (_, f), s in zip(parts, starts, strict=False)])


def quads(corners, diagonal=0):
    """Loose quads (N, 4, 3), cut along either diagonal."""
    first = 4 * np.arange(len(corners))[:, None, None]
    return np.reshape(corners, (-1, 3)), (first + (np.array([[0, 1, 2], [0, 2, 3]]) + diagonal) % 4).reshape(-1, 3)


def cube_sides(shrink=1.0):
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * shrink / 2
    tops = [np.c_[square[::side], np.full(4, side / 2)] for side in (1, -1)]
    return np.array([np.roll(top, turn, axis=1) for top in tops for turn in range(3)], dtype=float)


def volume_of(vertices, faces):
    return volume(solidify(Body(np.array(vertices, dtype=float), np.array(faces))).mesh)


def winding_numbers(solid):
    """The winding numbers that occur in the solid's box."""
    low, high = solid.mesh.bounds
    points = low + (high - low) * torch.tensor(np.random.default_rng(0).random((5000, 3)))
    return set(winding(solid.mesh, points).tolist())


def fans(polygons):
    """Loose polygons, each cut around its centre."""
    return quads([[np.mean(p, axis=0), p[k - 1], p[k], p[k]] for p in polygons for k in range(len(p))])


def hull_with_wing(apart, gap, way):
    """A unit cube, and half of one that stands open on the cube's wall.

    Hull, wall and wing meet along four edges. Two of them share a vertex in the middle of each, and `apart` names
    the third, which passes that vertex at the distance `gap`.
    """
    ring = np.array([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]], dtype=float)
    back, tip = ring - np.array([1, 0, 0]), ring + np.array([0.5, 0, 0])
    hull, wall, wing = [list(back[::-1])], [], [list(tip)]
    for k, third in enumerate(apart):
        a, b = ring[k - 1], ring[k]
        middle = [(a + b) / 2 + gap * (np.array([0, 0.5, 0.5]) - (a + b) / 2) * 2]
        hull.append([back[k - 1], back[k], b, *middle * (third != "hull"), a])
        wall += [a, *middle * (third != "wall")]
        wing.append([a, *middle * (third != "wing"), b, tip[k], tip[k - 1]])
    return fans([*hull, wall, *(polygon[::way] for polygon in wing)])


V, F = box()
SAME_BOX = {
    "clean": (V, F),
    "missing triangle": (V, F[1:]),
    "missing side": (V, F[V[F][:, :, 2].max(1) > 0]),
    "inside out": (V, F[:, ::-1]),
    "some normals flipped": (V, np.r_[F[:5, ::-1], F[5:]]),
    "double-sided": (V, np.r_[F, F[:, ::-1]]),
    "duplicated": joined((V, F), (V, F)),
    "unwelded": (V[F].reshape(-1, 3), np.arange(36).reshape(-1, 3)),
    "hairline cracks": (
        V[F].reshape(-1, 3) + np.random.default_rng(0).normal(0, 2e-5, (36, 3)),
        np.arange(36).reshape(-1, 3),
    ),
    "stray vertex far away": (np.r_[V, [[1e6, 0, 0]]], F),
    "zero-area faces": (np.r_[V, [[50, 0, 0], [60, 0, 0], [70, 0, 0]]], np.r_[F, [[0, 0, 1], [8, 9, 10]]]),
    "overlapping halves": joined(box((0.7, 0.8, 0.6), (-0.15, 0, 0)), box((0.7, 0.8, 0.6), (0.15, 0, 0))),
    "halves that share a face": joined(box((0.5, 0.8, 0.6), (-0.25, 0, 0)), box((0.5, 0.8, 0.6), (0.25, 0, 0))),
    "a part hidden inside": joined((V, F), box((0.3, 0.3, 0.3))),
    "a decal": joined((V, F), quads([[[0, 0, 0.301], [0.3, 0, 0.301], [0.3, 0.3, 0.301], [0, 0.3, 0.301]]])),
    "far from the origin": (V + 1e4, F),
}


@pytest.mark.parametrize("name", SAME_BOX)
def test_a_box_is_the_same_solid_however_it_is_modelled(name):
    assert volume_of(*SAME_BOX[name]) == pytest.approx(0.48, rel=2e-3)


def test_back_faces_may_be_triangulated_differently():
    front, (vertices, faces) = quads(cube_sides()), quads(cube_sides(), diagonal=1)
    assert volume_of(*joined(front, (vertices, faces[:, ::-1]))) == pytest.approx(1, rel=2e-3)


def test_t_junctions_are_closed():
    def halves(side):
        a, b, c, d = side
        return [[a, a + 0.3 * (b - a), d + 0.3 * (c - d), d], [a + 0.3 * (b - a), b, c, d + 0.3 * (c - d)]]

    solid = solidify(Body(*quads(np.concatenate([halves(side) for side in cube_sides()]))))
    assert volume(solid.mesh) == pytest.approx(1, rel=2e-3)
    assert (solid.kinds == Kind.MODELLED).all()


def test_panels_with_gaps_between_them_enclose_a_solid():
    assert volume_of(*quads(cube_sides(shrink=0.97))) == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("way", [1, -1])
def test_a_sealed_hollow_stays_empty(way):
    inner, faces = box((0.5, 0.4, 0.3))
    vertices, faces = joined((V, F), (inner, faces[:, ::-1]))
    assert volume_of(vertices, faces[:, ::way]) == pytest.approx(0.48 - 0.06, rel=2e-3)


@pytest.mark.parametrize("way", [1, -1])
def test_a_part_that_lies_loose_in_a_hollow_is_solid(way):
    vertices, faces = joined(box((0.4, 0.3, 0.2)), (V, F), (0.8 * V, F[:, ::-1]))
    solid = solidify(Body(vertices, faces[:, ::way]))
    assert winding_numbers(solid) == {0, 1}
    assert volume(solid.mesh) == pytest.approx(0.48 * (1 - 0.8**3) + 0.024, rel=2e-3)


@pytest.mark.parametrize("way", [1, -1], ids=["outwards", "mirrored"])
@pytest.mark.parametrize("gap", [0, 0.002], ids=["t-junctions", "slits"])
@pytest.mark.parametrize("apart", ["wing hull hull hull", "wing hull wall hull"])
def test_a_wing_that_stands_on_a_wall_is_not_inside_out(apart, gap, way):
    solid = solidify(Body(*hull_with_wing(apart.split(), gap, way)))
    assert min(winding_numbers(solid)) >= 0
    assert volume(solid.mesh) == pytest.approx(1.5, rel=5e-3)


@pytest.mark.parametrize("sections", [12, 60])
def test_the_lid_of_a_warped_and_concave_hole_follows_its_rim(sections):
    """Three quarters of a ring, whose missing top climbs like a stair."""
    angle = np.linspace(0, 1.5 * np.pi, sections + 1)
    inner, outer = (np.c_[radius * np.cos(angle), radius * np.sin(angle), 0 * angle] for radius in (0.8, 1))
    rise = np.c_[0 * angle, 0 * angle, np.linspace(0.5, 1.5, sections + 1)]
    profile = np.stack([inner + rise, inner, outer, outer + rise], axis=1)
    sides = np.stack([profile[:-1, :-1], profile[1:, :-1], profile[1:, 1:], profile[:-1, 1:]], axis=2)
    solid = solidify(Body(*quads([*sides.reshape(-1, 4, 3), profile[0], profile[-1, ::-1]])))
    assert winding_numbers(solid) == {0, 1}
    assert volume(solid.mesh) == pytest.approx(sections * np.sin(angle[1]) * (1 - 0.8**2) / 2, rel=0.01)


def test_an_open_sheet_gets_a_thickness_and_is_not_filled():
    solid = solidify(Body(*quads(cube_sides()[:2])))  # two sides of a cube, as an L
    assert solid.sheet_thickness == pytest.approx(0.01)
    assert volume(solid.mesh) == pytest.approx(2 * 0.01, rel=0.01)


def test_a_tube_is_closed_at_both_ends():
    tube = trimesh.creation.cylinder(0.2, 1.0, sections=24)
    assert volume_of(tube.vertices, tube.faces[abs(tube.face_normals[:, 2]) < 0.5]) == pytest.approx(
        tube.volume, rel=2e-3
    )


def test_faces_without_area_are_refused():
    with pytest.raises(RefusalError, match="any area"):
        volume_of(V * [1, 0, 0], F)


def test_a_fine_open_wire_does_not_collapse():
    wire = trimesh.creation.cylinder(0.002, 1.0, sections=64)
    assert volume_of(wire.vertices, wire.faces[abs(wire.face_normals[:, 2]) < 0.5]) == pytest.approx(
        wire.volume, rel=0.01
    )


@pytest.mark.parametrize("cut", [-0.3, -0.05, 0.05, 0.3])
def test_a_ball_cut_open_is_solid_however_jagged_the_cut(cut):
    ball = trimesh.creation.icosphere(3)
    cap = np.pi * (1 + cut) ** 2 * (2 - cut) / 3
    assert volume_of(ball.vertices, ball.faces[ball.triangles_center[:, 2] < cut]) == pytest.approx(cap, rel=0.06)


def test_a_sheet_with_a_needle_stays_within_its_thickness():
    vertices = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1e-5, 0, 0], [0, -3e-9, 4e-6]], dtype=float)
    solid = solidify(Body(vertices, np.array([[0, 3, 2], [3, 1, 2], [3, 0, 4]])))
    assert solid.offsets.norm(dim=1).max() <= solid.sheet_thickness * 1.001
