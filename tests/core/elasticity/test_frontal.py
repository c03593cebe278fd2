import torch
import trimesh

from fairform.core.elasticity import frontal
from fairform.core.elasticity.elements import discretize
from fairform.core.geometry.mesh import Mesh
from fairform.core.geometry.skin import Skin


def test_elimination_by_fronts_equals_a_dense_solve():
    ring = trimesh.creation.torus(1, 0.2)
    skin = Skin(*(torch.tensor(array) for array in (ring.triangles_center, ring.face_normals, ring.area_faces)))
    elements = next(discretize(Mesh(torch.tensor(ring.vertices), torch.tensor(ring.faces)), skin, 0.15, [0.08]))
    rows = (3 * elements.nodes[..., None] + torch.arange(3)).flatten(1)
    count, width = rows.shape
    assert count > 100

    generator = torch.Generator().manual_seed(0)
    roots = torch.randn(count, width, 2 * width, generator=generator, dtype=torch.float64)
    loads = torch.randn(int(rows.max()) + 1, 2, generator=generator, dtype=torch.float64)
    dense = loads.new_zeros(len(loads), len(loads))
    dense.index_put_((rows[:, :, None], rows[:, None]), roots @ roots.mT, accumulate=True)

    found = frontal.solve(roots @ roots.mT, elements.nodes, elements.cells, elements.links, loads)
    torch.testing.assert_close(dense @ found, loads)
