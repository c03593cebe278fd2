"""From what the server sends to the copies in the scene. Positions here are in the scene's units."""

import json
import time
from dataclasses import asdict

import bpy
import numpy as np

from ..core.protocol.events import Result
from ..core.protocol.report import FlowReport
from . import arrays, colors, fields, pending, results
from .scene_in import Part
from .subdivision import subdivide


def preview(copies: list[bpy.types.Object], parts: list[Part], positions: np.ndarray) -> None:
    ends = np.cumsum([len(part.basis) for part in parts])
    for copy, part, world in zip(copies, parts, np.split(positions, ends[:-1]), strict=True):
        arrays.set_positions(copy.data, part.to_local(world))


def deliver(copies: list[bpy.types.Object], parts: list[Part], result: Result) -> None:
    """Give each copy its share of the result, then make the pending copies a result."""
    owners = np.repeat(np.arange(len(parts)), [len(part.basis) for part in parts]).tolist()
    for a in result.splits[:, 0].tolist():
        owners.append(owners[a])
    vertex_owner = np.array(owners)
    split_owner = vertex_owner[len(owners) - len(result.splits) :]
    triangle_counts = [len(part.triangles) for part in parts]
    is_split = np.split(np.bincount(result.origins, minlength=sum(triangle_counts)) > 1, np.cumsum(triangle_counts))
    peaks = fields.peaks(result)

    for index, (copy, part) in enumerate(zip(copies, parts, strict=True)):
        own = np.flatnonzero(vertex_owner == index)
        splits = np.searchsorted(own, result.splits[split_owner == index])
        arrays.set_positions(copy.data, part.basis)
        if len(splits):
            subdivide(copy.data, part, splits, np.unique(part.polygons[is_split[index]]))
        if not isinstance(result.report, FlowReport):
            _add_shape_keys(copy, part.to_local(result.positions[own]))
        colors.store_fields(copy, {name: values[own] for name, values in result.fields.items()}, peaks)
    _record(result)


def _add_shape_keys(copy: bpy.types.Object, optimum: np.ndarray) -> None:
    copy.shape_key_add(name="Basis", from_mix=False)
    key = copy.shape_key_add(name=results.SHAPE_KEY, from_mix=False)
    arrays.write(key.points, "co", optimum)
    key.value = 1.0  # a new key starts at 0 or at 1, depending on the version
    copy.active_shape_key_index = 1


def _record(result: Result) -> None:
    report = json.loads(json.dumps(asdict(result.report)))
    stamp = f"{time.time_ns():020d}"
    swaps = pending.swaps()
    for swap in swaps:
        swap.copy["fairform"] = report
        record = swap.copy.fairform_result
        record.stamp, record.original = stamp, swap.original
        if swap.original:
            swap.original.hide_render = True
    lead = swaps[0].copy
    pending.commit()
    lead.fairform_result.color = _first_color(result)


def _first_color(result: Result) -> str:
    if isinstance(result.report, FlowReport):
        return "CP"
    return "VON_MISES" if result.report.goal == "compliance" and "von_mises" in result.fields else "OWN"
