"""What simpleFoam is asked to solve, and how: steady incompressible RANS with k-omega SST and wall functions."""

from pathlib import Path
from typing import Any

from .cells import BODY
from .foam_files import write_dictionary

SNAPSHOT = 5  # iterations between two looks at the fields
ENERGY = 1.5 * 0.01**2  # of the oncoming turbulence, at an intensity of 1%
EDDY_VISCOSITY = 2e-5  # of the oncoming air, over speed times length


def _schemes(cautious: bool) -> dict[str, Any]:
    correction = "limited corrected 0.33" if cautious else "corrected"
    return {
        "ddtSchemes": {"default": "steadyState"},
        "gradSchemes": {
            "default": "Gauss linear",
            "grad(U)": "cellLimited Gauss linear 1" if cautious else "Gauss linear",
        },
        "divSchemes": {
            # Plain linearUpwind ripples where the cell size changes, which adds half to the error of Cp.
            "div(phi,U)": "bounded Gauss linearUpwindV grad(U)",
            "div(phi,k)": "bounded Gauss upwind",
            "div(phi,omega)": "bounded Gauss upwind",
            "div((nuEff*dev2(T(grad(U)))))": "Gauss linear",
        },
        # Correcting the diffusion terms too would take a fifth longer, and move Cp by 0.002.
        "laplacianSchemes": {"default": "Gauss linear uncorrected", '"laplacian.*,p."': f"Gauss linear {correction}"},
        "interpolationSchemes": {"default": "linear"},
        "snGradSchemes": {"default": correction},
        "wallDist": {"method": "meshWave"},
    }


def _solvers(cautious: bool) -> dict[str, Any]:
    sweeps = {"solver": "smoothSolver", "smoother": "symGaussSeidel"}  # a negative count skips the residuals
    relaxation = {"U": 0.75, "k": 0.6, "omega": 0.6} if cautious else {"U": 0.9, "k": 0.9, "omega": 0.9}
    return {
        "solvers": {
            "p": {"solver": "GAMG", "smoother": "GaussSeidel", "tolerance": 1e-7, "relTol": 0.01 if cautious else 0.1},
            "U": sweeps | {"nSweeps": -2},
            '"k|omega"': sweeps | {"nSweeps": -1},
        },
        "SIMPLE": {"consistent": True, "nNonOrthogonalCorrectors": 0},
        "relaxationFactors": {"equations": relaxation},
        "cache": {"grad(U)": ""},
    }


def write_controls(case: Path, iterations: int, cautious: bool = False) -> None:
    control = {
        "startFrom": "startTime",
        "startTime": 0,
        "stopAt": "endTime",
        "endTime": iterations,
        "deltaT": 1,
        "writeControl": "timeStep",
        "writeInterval": SNAPSHOT,
        "writeFormat": "binary",
        "runTimeModifiable": False,
    }
    write_dictionary(case / "system" / "controlDict", control)
    write_dictionary(case / "system" / "fvSchemes", _schemes(cautious))
    write_dictionary(case / "system" / "fvSolution", _solvers(cautious))


def write_conditions(case: Path, reynolds: float, grounded: bool) -> None:
    write_dictionary(case / "constant" / "transportProperties", {"transportModel": "Newtonian", "nu": 1 / reynolds})
    turbulence = {"simulationType": "RAS", "RAS": {"RASModel": "kOmegaSST", "turbulence": True}}
    write_dictionary(case / "constant" / "turbulenceProperties", turbulence)
    for name, (metres, seconds), value, inlet, outlet, wall in (
        ("U", (1, -1), "(1 0 0)", "fixedValue", "inletOutlet", "noSlip"),
        ("p", (2, -2), 0, "zeroGradient", "fixedValue", "zeroGradient"),
        ("k", (2, -2), ENERGY, "fixedValue", "inletOutlet", "kqRWallFunction"),
        ("omega", (0, -1), ENERGY / EDDY_VISCOSITY, "fixedValue", "inletOutlet", "omegaWallFunction"),
        ("nut", (2, -1), EDDY_VISCOSITY, "calculated", "calculated", "nutUSpaldingWallFunction"),
    ):
        ground = "fixedValue" if name == "U" else wall  # it moves with the air
        kinds = {"inlet": inlet, "outlet": outlet, BODY: wall, '"left|right|roof"': "symmetryPlane"}
        kinds["floor"] = ground if grounded else "symmetryPlane"
        uniform = f"uniform {value}"
        field = {
            "dimensions": f"[0 {metres} {seconds} 0 0 0 0]",
            "internalField": uniform,
            "boundaryField": {
                patch: {"type": kind, "value": uniform, "inletValue": uniform} for patch, kind in kinds.items()
            },
        }
        write_dictionary(case / "0" / name, field, "volVectorField" if name == "U" else "volScalarField")
