# Blender makes its API at run time, so the type checker is told to take any name in these modules.
from typing import Any

def __getattr__(name: str) -> Any: ...
