"""How the predicted forces change as the surface moves: the network's gradient, as a density over the surface."""

from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial.transform import Rotation
from torch import Tensor

from ..device import seeded
from ..geometry.grid import affordable
from ..geometry.skin import Skin
from ..tunnel.regions import blurred
from ..tunnel.wall import thin_wall
from .batch import assemble
from .channels import CP, VECTOR, expected_error, plate_friction
from .cloud import Cloud
from .familiarity import traits
from .graph import SPACING, Neighbours
from .halves import sides
from .network import Network

DRAG, LIFT = 0, 2  # the axes of the forces
ASKEW = 0.1  # radians by which the cuts that choose the samples are turned, so that each draw has other ones
VOXEL = 1.5  # sample spacings: each sample's own gradient is mostly noise
MOST_VOXELS = 400_000
DAMPING = 0.01  # keeps a pull along the surface from passing for one across it


@dataclass(frozen=True)
class Response:
    """Means over draws of the samples, each on a shaken grid. In the cloud's units, over the dynamic pressure."""

    forces: Tensor  # (F,)
    slopes: Tensor  # (F, P) the force that a unit of volume adds at each point
    doubt: float  # the drag of a pressure that errs everywhere by as much as the network expects
    traits: Tensor  # (H, TRAITS)
    cp: Tensor  # (N,) at the dense points


def _draw(cloud: Cloud, wetted: Skin) -> tuple[Cloud, Tensor]:
    """Other samples of the dense points, and (N,) the sample that stands for each of those."""
    turn = Rotation.from_rotvec(ASKEW * torch.randn(3).numpy()).as_matrix()
    points, normals = wetted.points.numpy() @ turn, wetted.normals.numpy() @ turn
    chosen, samples = map(torch.from_numpy, thin_wall(points, normals, cloud.half, wetted.areas.numpy()))
    some = wetted[chosen]
    return replace(cloud, points=some.points.to(cloud.points), normals=some.normals.to(cloud.points)), samples


def _pulls(force: Tensor, points: Tensor, vectors: Tensor) -> Tensor:
    """(S, 3, 4) a force's derivatives by each sample's displacement, and then by the gradient of that."""
    by_point, by_vector = torch.autograd.grad(force, (points, vectors), retain_graph=True)
    normals = vectors.detach()
    # Under a displacement V, an area vector a changes by (div V) a - (grad V)ᵀ a.
    swelling = (by_vector * normals).sum(1)[:, None, None] * torch.eye(3).to(normals)
    return torch.cat([by_point[..., None], swelling - normals[..., None] * by_vector[:, None]], 2)


def _densities(cloud: Cloud, points: Tensor, normals: Tensor, pulls: Tensor, at: Skin) -> Tensor:
    """(F, P) the outward pull on each unit of area, from the pulls (S, F, 3, 4) on the samples.

    A motion of the surface along its normals extends to the voxels around it by least squares. This is the transpose of
    that, so the large and opposite pulls along an edge still cancel.
    """
    if cloud.half:
        mirror = points.new_tensor([1, -1, 1])
        points, normals = (torch.cat([values, values * mirror]) for values in (points, normals))
        pulls = torch.cat([pulls, pulls * mirror[:, None] * F.pad(mirror, (1, 0), value=1)]) / 2
    bounds = torch.stack(points.double().aminmax(dim=0))
    grid = affordable(bounds, VOXEL * SPACING * cloud.area**0.5, margin=5, most=MOST_VOXELS)
    sums = grid.splat(pulls.flatten(1), points).unflatten(0, (-1, 4))
    slopes = (torch.gradient(sums[:, axis], spacing=grid.spacing, dim=axis)[0] for axis in (1, 2, 3))
    forces = (sums[:, 0] - sum(slopes)).view(pulls.shape[1], 3, -1).permute(2, 1, 0)
    spread = grid.splat((normals[..., None] * normals[:, None]).flatten(1) * (cloud.area / len(points)), points)
    pulled = forces.flatten(1).any(1)
    spread = blurred(blurred(spread)).flatten(1).T[pulled].view(-1, 3, 3)
    damping = DAMPING * spread.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] * torch.eye(3)
    forces[pulled] = torch.linalg.solve(spread + damping, forces[pulled])
    field = blurred(blurred(forces.permute(2, 1, 0).reshape(-1, *grid.shape)))
    return (grid.interpolate(field, at.points).unflatten(0, (-1, 3)) * at.normals.T).sum(1)


@torch.enable_grad()
def respond(
    network: Network, cloud: Cloud, wetted: Skin, at: Skin, axes: tuple[int, ...], draws: int, seed: int
) -> Response:
    """The forces along these axes, and their slopes `at` some points. Samples are drawn anew from `wetted`."""
    with seeded(cloud.points.device, seed):
        clouds, samples = zip(*(_draw(cloud, wetted) for _ in range(draws)), strict=True)
        points, vectors = (torch.cat([getattr(c, name) for c in clouds]) for name in ("points", "normals"))
        sizes = vectors.requires_grad_().norm(dim=1)
        parts = (values.chunk(draws) for values in (points.requires_grad_(), vectors / sizes[:, None], sizes))
        moved = [replace(cloud, points=p, normals=n, sizes=s) for p, n, s in zip(*parts, strict=True)]
        batch = assemble(moved, [Neighbours.of(each) for each in clouds], network.config.grid, jitter=True)
    geometry = network.geometry(batch)
    fields = network.sato.surface(geometry, network.decoder(geometry, network.mean_latent(geometry)))
    cp, shear = fields[:, CP, None], fields[:, VECTOR] * sides(points.detach()) * plate_friction(cloud.reynolds)
    pushes = (shear * sizes[:, None] - cp * vectors).mean(0) * cloud.area
    pulls = torch.stack([_pulls(pushes[axis], points, vectors) for axis in axes], 1).cpu()

    # As in a prediction, the values act on the dense points, so that the samples' own normals add no noise.
    values = torch.cat([cp, shear, expected_error(fields)[:, None]], 1).detach().cpu().chunk(draws)
    dense = torch.stack([each[sample] for each, sample in zip(values, samples, strict=True)]).mean(0).double()
    areas = wetted.areas * (1 + cloud.half)
    return Response(
        (areas @ (dense[:, 1:4] - dense[:, :1] * wetted.normals))[np.array(axes)],
        _densities(cloud, points.detach().cpu(), vectors.detach().cpu(), pulls, at),
        float(areas @ (dense[:, 4] * wetted.normals[:, 0].abs())),
        traits(batch).detach()[: cloud.halves],
        dense[:, 0],
    )
