"""The methods, by the names that users type."""

from collections.abc import Callable, Iterator

import torch

from .descent import DescentSettings, gradient_descent
from .fcso import FcsoSettings, fcso
from .problem import Problem, Trial

METHODS: dict[str, Callable[[Problem, torch.Generator], Iterator[Trial]]] = {
    "fcso": lambda problem, random: fcso(problem, FcsoSettings(), random),
    "gd": lambda problem, _: gradient_descent(problem, DescentSettings()),
}
