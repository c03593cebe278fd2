"""Where OpenFOAM is, and how to get it."""

import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..protocol.discovery import home
from ..protocol.errors import RefusalError

PROGRAMS = ("blockMesh", "snappyHexMesh", "renumberMesh", "decomposePar", "simpleFoam")
# The programs free and take memory all the time, and glibc would hand it back to the system each time.
_MALLOC = ("mmap_threshold=33000000", "top_pad=67108864", "hugetlb=1", "tcache_count=65535", "mxfast=0")
_KEEP_MEMORY = ":".join(f"glibc.malloc.{option}" for option in _MALLOC)


class InstallationError(RefusalError):
    """OpenFOAM is missing or broken, whatever the shape."""


@dataclass(frozen=True)
class Installation:
    folder: Path  # of the programs
    environment: dict[str, str]
    mpi: tuple[str, ...]  # the launcher and its options, or nothing if the programs can use only one core

    def command(self, program: str, cores: int = 1) -> list[str]:
        alone = [str(self.folder / program)]
        return alone if cores == 1 else [self.mpi[0], "-n", str(cores), *self.mpi[1:], *alone, "-parallel"]


def advice(system: str, machine: str) -> str:
    """One sentence on how to get OpenFOAM."""
    if system == "Windows":
        how = "install openfoam.com's Windows build and start Blender from its terminal, or run Fairform under WSL"
    elif system == "Darwin":
        how = "run `brew install gerlero/openfoam/openfoam`, then start Blender or Fairform from the `openfoam` shell"
    elif machine == "x86_64":
        how = f"run `micromamba create -p '{home() / 'openfoam'}' -c conda-forge openfoam`, or put its programs on PATH"
    else:
        how = "install openfoam.com's package for your distribution, then start Blender or Fairform from its shell"
    return f"OpenFOAM is not installed: {how}."


def find_openfoam() -> Installation:
    """The OpenFOAM on PATH, or else the one in Fairform's home folder. A conda environment need not be active."""
    search = os.pathsep.join([os.environ.get("PATH", ""), str(home() / "openfoam" / "bin")])
    solver = shutil.which("simpleFoam", path=search)
    if solver is None:
        raise InstallationError(advice(platform.system(), platform.machine()))
    folder = Path(solver).resolve().parent
    prefix, environment = folder.parent, {"GLIBC_TUNABLES": _KEEP_MEMORY, **os.environ, "OMP_NUM_THREADS": "1"}
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=folder)]:
        raise InstallationError(f"The OpenFOAM in {folder} lacks {missing[0]}: install it again.")
    # Where conda-forge keeps the settings, where Debian does, and where a build from source does.
    for project in (prefix, prefix / "share" / "openfoam", prefix.parent.parent):
        if (settings := project / "etc" / "controlDict").exists():
            environment["WM_PROJECT_DIR"] = str(project)
            environment["FOAM_CONTROLDICT"] = settings.read_text("utf-8") + "\nInfoSwitches {allowSpaceInFileName 1;}"
            break

    launcher = shutil.which("mpiexec", path=os.pathsep.join([str(folder), search]))
    mpi = (launcher,) if launcher else ()
    if launcher and (library := next(prefix.glob("lib/mpich-*/libPstream.so"), None)):
        # conda-forge links the programs to the one-core stand-in for this library. Ranks share memory, and no network.
        preload = f"$ORIGIN/../{library.relative_to(prefix)}"  # the loader would split a path at its spaces
        mpi += ("-launcher", "fork", "-genv", "LD_PRELOAD", preload, "-genv", "UCX_TLS", "self,sm")
    return Installation(folder, environment, mpi)
