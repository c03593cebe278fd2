"""What a batch is asked for, beyond the settings of its jobs."""

from dataclasses import dataclass

from ...core.protocol.settings import Settings, Spec, setting


@dataclass(frozen=True)
class Look(Settings):
    render: bool = setting(True, Spec("Render", "Make pictures, which takes Blender"))
    width: int = setting(800, Spec("Width", "Of each picture, whose height is three quarters", None, (32, 8192), "px"))
    samples: int = setting(16, Spec("Samples", "For each pixel, before it is denoised", limits=(1, 4096)))
    turntable: int = setting(0, Spec("Turntable", "Frames in one turn round the result; 0 makes none", None, (0, 720)))
    azimuth: float = setting(
        45.0,
        Spec("Azimuth", "Of the camera, anticlockwise from the front, which faces any wind", None, (-360, 360), "°"),
    )
    elevation: float = setting(22.0, Spec("Elevation", "Of the camera, over the ground", None, (0, 89), "°"))


@dataclass(frozen=True)
class Pace(Settings):
    jobs: int = setting(1, Spec("Jobs", "Jobs at a time on this machine, which share its cores", limits=(1, 1024)))
    timeout: float = setting(0.0, Spec("Timeout", "Fail a job that takes longer; 0 never does", None, (0, 1e6), "s"))
