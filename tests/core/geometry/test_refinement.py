import numpy as np
import torch
import trimesh

from fairform.core.geometry.mesh import Mesh
from fairform.core.geometry.refinement import Refinement, refine_to_follow

BOX = trimesh.creation.box()


def bend(points):
    return points + 0.3 * points[:, :1] ** 2 * points.new_tensor([0, 0, 1])


def refined(vertices, faces, move=bend):
    return refine_to_follow(Refinement.of(Mesh(torch.tensor(vertices), torch.tensor(faces))), move, 2e-3)


def test_faces_follow_a_bend_to_the_tolerance():
    refinement, moved = refined(BOX.vertices, BOX.faces)
    top = refinement.mesh.faces[(refinement.mesh.triangles[..., 2] == 0.5).all(1)]
    error = moved[top].mean(1) - bend(refinement.mesh.vertices[top].mean(1))
    assert 0 < error.abs().max() < 3e-3


def test_a_warp_that_keeps_faces_flat_splits_nothing():
    assert len(refined(BOX.vertices, BOX.faces, lambda points: points + 0.2 * points**3)[0].splits) == 0


def test_seams_are_split_on_both_sides():
    refinement, moved = refined(BOX.triangles.reshape(-1, 3), np.arange(36).reshape(-1, 3))
    assert trimesh.Trimesh(moved.numpy(), refinement.mesh.faces.numpy()).is_watertight


def test_replaying_the_splits_gives_the_faces():
    refinement, _ = refined(BOX.vertices, BOX.faces)
    faces = [(origin, *face) for origin, face in enumerate(BOX.faces.tolist())]
    for middle, ends in enumerate(refinement.splits.tolist(), len(BOX.vertices)):
        faces = [
            half
            for origin, *face in faces
            for half in (
                [(origin, *(middle if corner == end else corner for corner in face)) for end in ends]
                if set(ends) <= set(face)
                else [(origin, *face)]
            )
        ]
    found = zip(refinement.origins.tolist(), refinement.mesh.faces.tolist(), strict=True)
    assert sorted((origin, sorted(face)) for origin, *face in faces) == sorted((o, sorted(f)) for o, f in found)
