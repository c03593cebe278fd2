import numpy as np
import pytest
from scipy.spatial import KDTree
from trimesh.graph import connected_component_labels

from fairform.core.shapes import examples
from fairform.core.shapes.catalogue import FAMILIES, generate
from fairform.core.shapes.parts import assemble, plate
from fairform.core.shapes.sections import rectangle


def assert_closed_parts_on_the_ground(mesh):
    assert mesh.is_watertight and mesh.is_winding_consistent
    part = connected_component_labels(mesh.edges, len(mesh.vertices))[mesh.faces[:, 0]]
    assert (np.bincount(part, np.linalg.det(mesh.triangles)) > 0).all()
    assert mesh.bounds[0, 2] == 0


@pytest.mark.parametrize("family", FAMILIES)
def test_every_part_is_closed_and_faces_outwards(family):
    for seed in range(6):
        assert_closed_parts_on_the_ground(generate(seed, family))


@pytest.mark.parametrize("family", [None, *FAMILIES])
def test_the_seed_decides_the_shape(family):
    assert np.array_equal(generate(1, family).triangles, generate(1, family).triangles)
    assert not np.array_equal(generate(1, family).vertices, generate(2, family).vertices)


def test_an_unknown_family_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="chair"):
        generate(0, "teapot")


def test_a_hole_removes_its_cylinder():
    drilled = assemble([plate(rectangle(2, 1), 0.1, [(0.4, 0, 0.3)], sides=64)])
    assert drilled.volume == pytest.approx(0.1 * (2 - np.pi * 0.3**2), rel=1e-3)


@pytest.mark.parametrize("make", [examples.chair, examples.table, examples.bracket])
def test_examples_are_closed_and_mirror_symmetric(make):
    mesh = make()
    assert_closed_parts_on_the_ground(mesh)
    assert KDTree(mesh.vertices).query(mesh.vertices * (1, -1, 1))[0].max() < 1e-9
