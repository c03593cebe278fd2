"""A stored report in words and rows. Reports outlive versions, so what one lacks is left out."""

from collections.abc import Mapping
from typing import Any

from .drawing import quantity

_OBJECTIVES = {"volume": "Volume", "compliance": "Compliance"}
_FIGURES = (
    ("mass", "Mass", "kg"),
    ("peak_displacement", "Peak Displacement", "m"),
    ("peak_stress", "Peak Stress", "Pa"),
    ("safety_factor", "Safety Factor", ""),
)


def change(goal: str, ratio: float) -> str:
    percent = f"{ratio - 1:+.0%}".replace("-", "\N{MINUS SIGN}")
    return f"{_OBJECTIVES.get(goal, goal.capitalize())} {percent}"


def outcome(report: Mapping[str, Any]) -> str:
    verdict = "target reached" if report["reached"] else "target missed"
    return f"{change(report['goal'], report['after'] / report['before'])}: {verdict}"


def figures(report: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Label, before and after."""
    rows = []
    for name, label, unit in _FIGURES:
        values = [report[shape].get(name) for shape in ("original", "optimized")]
        before, after = ("unknown" if value is None else quantity(value, unit) for value in values)
        if values != [None, None]:
            rows.append((label, before, after))
    return rows
