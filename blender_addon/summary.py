"""A stored report in words and rows. Reports outlive versions, so what one lacks is left out."""

from collections.abc import Mapping
from typing import Any

from .drawing import quantity

_OBJECTIVES = {"volume": "Volume", "compliance": "Compliance"}
_FIGURES = (
    ("mass", "Mass", "kg"),
    ("peak_displacement", "Displacement", "m"),
    ("peak_stress", "Stress", "Pa"),
    ("safety_factor", "Safety Factor", ""),
)


def change(goal: str, ratio: float) -> str:
    return f"{_OBJECTIVES.get(goal, goal.capitalize())} {ratio - 1:+.0%}"


def outcome(report: Mapping[str, Any]) -> str:
    verdict = "target reached" if report["reached"] else "target missed"
    return f"{change(report['goal'], report['after'] / report['before'])}: {verdict}"


def figures(report: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Label, before and after. Displacement and stress are the peaks."""
    rows = []
    for name, label, unit in _FIGURES:
        values = [report[shape].get(name) for shape in ("original", "optimized")]
        before, after = ("unknown" if value is None else quantity(value, unit) for value in values)
        if values != [None, None]:
            rows.append((label, before, after))
    return rows
