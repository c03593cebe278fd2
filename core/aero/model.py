"""A trained flow model, and what it says of one body."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..device import seeded
from ..geometry.skin import Skin
from ..protocol.models import find_model
from ..weights.files import SHIPPED, load_weights, save_weights
from .batch import Batch, assemble
from .channels import CP, VECTOR, expected_error, plate_friction, state
from .cloud import Cloud
from .familiarity import TRAITS, Experience, distance, traits
from .graph import Neighbours
from .halves import half_of, sides
from .network import Config, Network
from .sensitivity import DRAG, respond

KIND = "flow model"
SHIPPED_MODEL = SHIPPED / "flow.safetensors"
SAMPLES, FLOW_STEPS = 6, 4
DRAWS = 4  # of the samples, for a sensitivity map
CALM = 4.0  # cells beyond the grid, where the corpus has no samples and the air becomes the wind
NEAREST = 0.2  # strangeness: even a shape that was trained on is not known exactly


@dataclass(frozen=True)
class Calibration:
    """Factors that make intervals hold 90% of the values on cases that were not trained on."""

    spread: float = 1.0  # on the standard deviation of the samples
    expected: float = 1.0  # on the error that the network expects
    strangeness: float = 0.0  # the power of it by which both grow
    drag: float = 0.5  # on the drag of a pressure that errs by the whole margin everywhere


@dataclass(frozen=True)
class Uncertainty:
    """Half-widths of 90% intervals."""

    cp: Tensor  # (S,)
    drag: float  # as a share of the drag


class FlowModel(nn.Module):
    def __init__(self, config: Config, compressible: bool, experience: Experience, known: int) -> None:
        super().__init__()
        self.network, self.compressible = Network(config), compressible
        self.experience, self.calibration = experience, Calibration()
        self.known: Tensor
        self.register_buffer("known", torch.zeros(known, TRAITS))  # the traits of what it learned from

    @classmethod
    def _build(cls, stored: dict[str, Any]) -> "FlowModel":
        config = Config(**stored["network"] | {"grid": tuple(stored["network"]["grid"])})
        model = cls(config, stored["compressible"], Experience(**stored["experience"]), stored["known"])
        model.calibration = Calibration(**stored["calibration"])
        return model

    @classmethod
    def load(cls, path: Path, device: torch.device) -> "FlowModel":
        return load_weights(path, KIND, cls._build).to(device).eval()

    def save(self, path: Path, training: dict[str, int]) -> None:
        records = {"network": self.network.config, "experience": self.experience, "calibration": self.calibration}
        stored = {name: asdict(record) for name, record in records.items()}
        save_weights(path, KIND, stored | {"compressible": self.compressible, "known": len(self.known)}, training, self)

    @property
    def knows_mach(self) -> bool:
        return self.experience.mach[1] > 0

    def solve(self, cloud: Cloud) -> "Flow":
        if not any(self.experience.back_pressure):  # its weights for that condition were never trained
            cloud = replace(cloud, back_pressure=0.0)
        return Flow(self, cloud.to(self.known.device))


@lru_cache(maxsize=4)
def _loaded(path: Path, device: torch.device, _changed: int | None) -> FlowModel:
    return FlowModel.load(path, device)


def load_model(name: str, device: torch.device) -> FlowModel:
    """The shipped model, or one of the user's. It is read again only when its file has changed."""
    path = find_model(name) or SHIPPED_MODEL
    return _loaded(path, device, path.stat().st_mtime_ns if path.exists() else None)


class Flow:
    """The mean of the flows that the model finds likely. Values are at the cloud's points."""

    @torch.no_grad()
    def __init__(self, model: FlowModel, cloud: Cloud) -> None:
        self._model, self._cloud, self._near, network = model, cloud, Neighbours.of(cloud), model.network
        self._batch = self._assemble(jitter=False)
        geometry = network.geometry(self._batch)
        self._volume = network.decoder(geometry, network.mean_latent(geometry))
        self._fields = network.sato.surface(geometry, self._volume)
        self.cp = self._fields[:, CP]
        self.shear = self._fields[:, VECTOR] * sides(cloud.points) * plate_friction(cloud.reynolds)
        self.density, self.temperature = state(self._fields, cloud.mach)[1:] if model.compressible else (None, None)

    def _assemble(self, jitter: bool) -> Batch:
        return assemble([self._cloud], [self._near], self._model.network.config.grid, jitter)

    @cached_property
    def strangeness(self) -> float:
        return distance(traits(self._batch), self._model.known)

    @property
    def doubts(self) -> tuple[str, ...]:
        return self._model.experience.doubts(self._cloud, self.strangeness)

    @property
    def drag(self) -> float:
        """Over the dynamic pressure and the wetted area."""
        return float((self.shear[:, 0] - self.cp * self._cloud.normals[:, 0]).mean())

    @torch.no_grad()
    def air(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Velocity (P, 3) over the wind's speed, Cp (P,), and the phase field (P,), which is 0 in the solid."""
        points = points.to(self.cp)
        signs = sides(points)
        folded = points * signs, half_of(points, self._cloud.half)
        fields, fluid = self._model.network.sato.air(self._batch, self._volume, *self._batch.in_air(*folded))
        fields = fields * (-((self._batch.lattice.beyond(*folded) / CALM) ** 2)).exp()[:, None]
        return fields[:, VECTOR] * signs + fields.new_tensor([1, 0, 0]), fields[:, CP], fluid

    @torch.no_grad()
    def unrest(self, seed: int) -> tuple[Tensor, Tensor]:
        """(S,) each: how far samples of the flow, on shaken grids, lie from this Cp; and the error that is expected."""
        network, samples = self._model.network, []
        with seeded(self.cp.device, seed):
            for _ in range(SAMPLES):
                geometry = network.geometry(self._assemble(jitter=True))
                volume = network.decoder(geometry, network.sample_latent(geometry, FLOW_STEPS))
                samples.append(network.sato.surface(geometry, volume)[:, CP])
        variance = (torch.stack(samples) - self.cp).square().mean(0)[:, None]
        nearby = self._batch.kernels[0].gather(variance)  # so few samples would make a speckled map
        return ((variance + nearby) / 2)[:, 0].sqrt(), expected_error(self._fields)

    def sensitivity(self, wetted: Skin, seed: int) -> Tensor:
        """(S,) the drag that a unit of volume adds. `wetted` has the dense points from which the cloud was chosen."""
        cloud = self._cloud
        at = Skin(cloud.points.cpu().double(), cloud.normals.cpu(), torch.ones(len(cloud.points)))
        return respond(self._model.network, cloud, wetted, at, (DRAG,), DRAWS, seed).slopes[0]

    def widen(self, spread: Tensor, expected: Tensor, factors: Calibration) -> Uncertainty:
        margin = (factors.spread * spread + factors.expected * expected) * max(
            self.strangeness, NEAREST
        ) ** factors.strangeness
        drag = float((margin * self._cloud.normals[:, 0].abs()).mean()) / max(abs(self.drag), 1e-6)
        return Uncertainty(margin, factors.drag * drag)

    def uncertainty(self, seed: int) -> Uncertainty:
        return self.widen(*self.unrest(seed), self._model.calibration)
