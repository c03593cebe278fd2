"""What a corpus run is asked for."""

from dataclasses import dataclass

from ..protocol.settings import FlowSettings, Spec, VerifySettings, setting, specs
from .mixes import MIXES


@dataclass(frozen=True)
class Order(FlowSettings):
    """The air is that around the user's own meshes: generated shapes come with theirs."""

    quality: str = setting(VerifySettings.quality, specs(VerifySettings)["quality"])
    mix: str = setting("general", Spec("Mix", "What kinds of body to generate", {name: name.title() for name in MIXES}))
    transonic: bool = setting(False, Spec("Transonic", "Generate wings with shocks, at Mach 0.78 to 0.9, instead"))
    streamline: bool = setting(False, Spec("Streamline", "Add generated bodies as Less Drag leaves them, instead"))
    cases: int = setting(100, Spec("Cases", "Generate until the folder holds this many", limits=(1, 1_000_000)))
    warps: int = setting(0, Spec("Warps", "Smooth variants of each of your own meshes", limits=(0, 100)))
    jobs: int = setting(0, Spec("Jobs", "Simulations at a time; 0 runs one on each core", limits=(0, 1024)))
    seed: int = setting(0, Spec("Seed", "Seeds the shapes, their warps and their air", limits=(0, 2**31 - 1)))
