"""A solution on the user's own mesh."""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.mesh import Mesh
from ..geometry.refinement import Refinement, refine_to_show
from ..geometry.topology import area_vectors, sum_by
from ..protocol.body import Body
from .solution import Solution

CP_TOLERANCE = 0.03  # by which the values at a face's corners may miss those within it
SHORTEST_EDGE = 1.5  # cells
WINDWARD = np.array([-0.01, 0.001, 0.003])  # the side shown of a sheet that faces both ways


def paint(solution: Solution, body: Body, keep_topology: bool) -> tuple[Refinement, np.ndarray, np.ndarray]:
    """The mesh, subdivided until it shows the pressure, with Cp (V,) and the shear (V, 3) along the scene's axes.

    The mesh may face any way, so normals come from the skin. A sheet has one value for two sides: its front's.
    """
    scene = solution.scene
    skin, outwards = scene.skin.points.numpy(), scene.skin.normals.numpy()
    tree = KDTree(skin, balanced_tree=False)

    def nearest(vertices: Tensor) -> np.ndarray:
        return np.asarray(tree.query(scene.from_world(vertices[:, :3].numpy()), eps=1)[1])

    vectors = area_vectors(body.vertices, body.faces).repeat(3, axis=0)
    sums = sum_by(body.faces.ravel(), np.c_[vectors, np.linalg.norm(vectors, axis=1)], len(body.vertices))
    fronts = sums[:, :3] / sums[:, 3:].clip(1e-300) @ scene.axes.T + WINDWARD
    shown = Refinement.of(Mesh(torch.tensor(np.c_[body.vertices, fronts]), torch.tensor(body.faces).long()))
    if not keep_topology:
        rough = torch.tensor(solution.on_surface(skin, outwards, across_edges=True)[0])
        shortest = SHORTEST_EDGE * solution.layout.cell * scene.length
        shown, _ = refine_to_show(shown, lambda vertices: rough[nearest(vertices)], CP_TOLERANCE, shortest)

    vertices, beside = shown.mesh.vertices.numpy(), nearest(shown.mesh.vertices)
    points, normals = scene.from_world(vertices[:, :3]), outwards[beside]
    within = ((skin[beside] - points) * normals).sum(1) > 0.3 * scene.solid.sheet_thickness
    normals[within & ((normals * vertices[:, 3:]).sum(1) < 0)] *= -1
    return shown, *solution.on_surface(points, normals, across_edges=True)
