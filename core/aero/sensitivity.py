"""How the predicted drag changes as the surface moves: the network's gradient, as a density over the surface."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry.grid import Grid
from ..geometry.skin import Skin
from ..tunnel.regions import affordable, blurred
from ..tunnel.wall import sample_wall
from .batch import assemble
from .channels import CP, VECTOR, plate_friction
from .cloud import Cloud
from .graph import SPACING, Neighbours
from .network import Network

DRAWS, DRAWN = 4, 0.75  # choices of samples, each on a shaken grid; and the share of the surface that each is from
VOXEL = 1.5  # sample spacings: each sample's own gradient is mostly noise
MOST_VOXELS = 400_000
DAMPING = 0.01  # keeps a pull along the surface from passing for one across it


def _pulls(network: Network, cloud: Cloud) -> Tensor:
    """(S, 3, 4) the drag's derivatives by each sample's displacement, and then by the gradient of that."""
    points, vectors = (values.clone().requires_grad_() for values in (cloud.points, cloud.normals))
    sizes = vectors.norm(dim=1)
    moved = replace(cloud, points=points, normals=vectors / sizes[:, None], sizes=sizes)
    batch = assemble([moved], [Neighbours.of(cloud)], network.config.grid, jitter=True)
    geometry = network.geometry(batch)
    fields = network.sato.surface(geometry, network.decoder(geometry, network.mean_latent(geometry)))
    push = fields[:, VECTOR][:, 0] * plate_friction(cloud.reynolds) * sizes - fields[:, CP] * vectors[:, 0]
    by_point, by_vector = torch.autograd.grad(push.mean() * cloud.area, (points, vectors))
    # Under a displacement V, an area vector a changes by (div V) a - (grad V)ᵀ a.
    swelling = (by_vector * cloud.normals).sum(1)[:, None, None] * torch.eye(3).to(points)
    return torch.cat([by_point[..., None], swelling - cloud.normals[..., None] * by_vector[:, None]], 2)


def _density(grid: Grid, points: Tensor, normals: Tensor, pulls: Tensor, area: float, at: Skin) -> Tensor:
    """The outward pull on each unit of area.

    A motion of the surface along its normals extends to the voxels around it by least squares. This is the transpose of
    that, so the large and opposite pulls along an edge still cancel.
    """
    spread = normals[..., None] * normals[:, None] * (area / len(points))
    sums = grid.splat(torch.cat([pulls, spread], 2).flatten(1), points).unflatten(0, (3, 7))
    slopes = (torch.gradient(sums[:, axis], spacing=grid.spacing, dim=axis)[0] for axis in (1, 2, 3))
    force, spread = (sums[:, 0] - sum(slopes)).flatten(1).T, blurred(blurred(sums[:, 4:].flatten(0, 1))).flatten(1).T
    pulled = force.any(1)
    spread = spread[pulled].view(-1, 3, 3)
    damping = DAMPING * spread.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] * torch.eye(3)
    force[pulled] = torch.linalg.solve(spread + damping, force[pulled])
    return (grid.interpolate(blurred(blurred(force.T.unflatten(1, grid.shape))), at.points).T * at.normals).sum(1)


@torch.enable_grad()
def drag_sensitivity(network: Network, cloud: Cloud, wetted: Skin, seed: int) -> Tensor:
    """(S,) the drag that a unit of volume adds at each point, in the cloud's units and over the dynamic pressure.

    `wetted` has the dense points from which the cloud was chosen.
    """
    device, rows = cloud.points.device, []
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        for _ in range(DRAWS):
            count = max(int(DRAWN * len(wetted.points)), len(cloud.points))
            some = wetted[torch.randperm(len(wetted.points))[:count]]
            some = some[torch.from_numpy(sample_wall(some, cloud.half)[0])]
            drawn = replace(cloud, points=some.points.float(), normals=some.normals.float())
            rows.append((drawn.points, drawn.normals, _pulls(network, drawn.to(device)).cpu() / DRAWS))
    points, normals, pulls = map(torch.cat, zip(*rows, strict=True))
    if cloud.half:
        mirror = points.new_tensor([1, -1, 1])
        points, normals = (torch.cat([values, values * mirror]) for values in (points, normals))
        pulls = torch.cat([pulls, pulls * mirror[:, None] * F.pad(mirror, (1, 0), value=1)]) / 2
    bounds = torch.stack(points.double().aminmax(dim=0))
    grid = affordable(bounds, VOXEL * SPACING * cloud.area**0.5, margin=5, most=MOST_VOXELS)
    at = Skin(cloud.points.cpu().double(), cloud.normals.cpu(), torch.ones(len(cloud.points)))
    return _density(grid, points, normals, pulls, cloud.area, at)
