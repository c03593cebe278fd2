"""Triangle meshes as tensors."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Mesh:
    """When closed and facing outwards, a mesh bounds the solid in which its winding number is positive."""

    vertices: Tensor  # (V, 3) float64
    faces: Tensor  # (F, 3) int64

    @property
    def triangles(self) -> Tensor:
        """(F, 3 corners, 3)"""
        return self.vertices[self.faces]

    @property
    def area_vectors(self) -> Tensor:
        """(F, 3) normals whose lengths are the faces' areas."""
        a, b, c = self.triangles.unbind(1)
        return torch.linalg.cross(b - a, c - a) / 2

    @property
    def bounds(self) -> Tensor:
        """(2, 3) lowest and highest corner."""
        return torch.stack(self.vertices.aminmax(dim=0))
