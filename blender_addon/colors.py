"""A result's fields as attributes and as colours, beside the user's own data and never over it."""

import bpy
import numpy as np

from ..core.protocol.colormap import to_linear
from . import arrays
from .fields import FIELDS

_COLOR = "Fairform"
_MATERIAL_STOPS = np.linspace(0, 1, 17)  # shaders blend in linear light, so they need stops between the scale's own


class FairformAttribute(bpy.types.PropertyGroup):
    """An attribute that Fairform added: `name` is the one it wanted, and `actual` the one that was free."""

    __annotations__ = {"actual": bpy.props.StringProperty(), "peak": bpy.props.FloatProperty()}


def _add_attribute(copy: bpy.types.Object, name: str, kind: str, peak: float = 0.0) -> bpy.types.Attribute:
    taken = {*copy.data.attributes.keys(), *copy.vertex_groups.keys()}
    numbered = [name, *(f"{name}.{number + 1:03}" for number in range(len(taken)))]
    entry = copy.fairform_result.attributes.add()
    entry.name, entry.peak = name, peak
    entry.actual = next(candidate for candidate in numbered if candidate not in taken)
    return copy.data.attributes.new(entry.actual, kind, "POINT")


def _attribute(copy: bpy.types.Object, name: str) -> bpy.types.Attribute | None:
    entry = copy.fairform_result.attributes.get(name)
    return copy.data.attributes.get(entry.actual) if entry else None


def store_fields(copy: bpy.types.Object, fields: dict[str, np.ndarray], peaks: dict[str, float]) -> None:
    """`fields` are this part's. `peaks` are the whole body's, so that all parts share one scale."""
    if not fields:
        return
    for name, values in fields.items():
        kind, item = ("FLOAT", "value") if values.ndim == 1 else ("FLOAT_VECTOR", "vector")
        arrays.write(_add_attribute(copy, name, kind, peaks[name]).data, item, values)
    if own_color := copy.data.color_attributes.active_color:
        copy.fairform_result.own_color = own_color.name
    _add_attribute(copy, _COLOR, "FLOAT_COLOR")
    _paint(copy, "cp" if "cp" in fields else "von_mises")


def strip(mesh: bpy.types.Mesh, record: bpy.types.PropertyGroup) -> None:
    """Take from a copy of a result's mesh what Fairform had added to it."""
    for entry in record.attributes:
        if entry.actual in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[entry.actual])
    _restore(mesh, record)


def _restore(mesh: bpy.types.Mesh, record: bpy.types.PropertyGroup) -> None:
    if record.own_color in mesh.color_attributes:
        mesh.color_attributes.active_color = mesh.color_attributes[record.own_color]
    if list(mesh.materials) == [None]:
        mesh.materials.clear()


def _paint(copy: bpy.types.Object, name: str) -> bpy.types.Attribute | None:
    attribute, color = _attribute(copy, name), _attribute(copy, _COLOR)
    if attribute is None or color is None:
        return None
    field, peak = FIELDS[name], copy.fairform_result.attributes[name].peak or 1.0
    if field.is_vector:
        values = np.linalg.norm(arrays.read(attribute.data, "vector", np.float32, 3), axis=1)
    else:
        values = arrays.read(attribute.data, "value", np.float32)
    arrays.write(color.data, "color_srgb", field.colors(np.interp(values, (field.low(peak), peak), (0, 1))))
    return color


def show(copy: bpy.types.Object, field: str) -> None:
    """Show a field, or the user's own materials for any other name. Those stay on the mesh; ours is on the object."""
    mesh = copy.data
    if color := _paint(copy, field):
        mesh.color_attributes.active_color = color
        if not mesh.materials:
            mesh.materials.append(None)
        for slot in copy.material_slots:
            slot.link = "OBJECT"
            slot.material = _material(copy.fairform_result.attributes[field])
    else:
        for slot in copy.material_slots:
            if is_ours(slot.material):
                slot.material = None
                slot.link = "DATA"
        _restore(mesh, copy.fairform_result)
    mesh.update()


def is_ours(material: bpy.types.Material | None) -> bool:
    return material is not None and "fairform" in material


def _material(entry: FairformAttribute) -> bpy.types.Material:
    """Maps the field itself. Between distant vertices, a blend of their colours would be no colour of the scale."""
    key = f"{entry.actual} up to {entry.peak:g}"
    for material in bpy.data.materials:
        if material.get("fairform") == key:
            return material
    field, peak = FIELDS[entry.name], entry.peak or 1.0
    material = new_material(f"Fairform {field.label}", roughness=0.6)
    material["fairform"] = key
    tree = material.node_tree
    source, fraction, scale = map(tree.nodes.new, ("ShaderNodeAttribute", "ShaderNodeMapRange", "ShaderNodeValToRGB"))
    source.attribute_name = entry.actual
    fraction.inputs[1].default_value, fraction.inputs[2].default_value = field.low(peak), peak
    stops = scale.color_ramp.elements
    for place in _MATERIAL_STOPS[1:-1]:
        stops.new(place)
    for stop, color in zip(stops, to_linear(field.colors(_MATERIAL_STOPS)), strict=True):
        stop.color = color
    source.location, fraction.location, scale.location = (-1100, 200), (-700, 200), (-500, 200)
    value = source.outputs[2]  # the float, which the versions name differently
    if field.is_vector:
        length = tree.nodes.new("ShaderNodeVectorMath")
        length.operation, length.location = "LENGTH", (-900, 200)
        tree.links.new(source.outputs[1], length.inputs[0])
        value = length.outputs[1]
    tree.links.new(value, fraction.inputs[0])
    tree.links.new(fraction.outputs[0], scale.inputs[0])
    tree.links.new(scale.outputs[0], first_node(material, "BSDF_PRINCIPLED").inputs["Base Color"])
    return material


def new_material(name: str, *, roughness: float, color: tuple[float, ...] = (0.8, 0.8, 0.8, 1.0)) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    shader = first_node(material, "BSDF_PRINCIPLED")
    shader.inputs["Roughness"].default_value = roughness
    shader.inputs["Base Color"].default_value = material.diffuse_color = color
    return material


def first_node(owner: bpy.types.Material | bpy.types.World, kind: str) -> bpy.types.Node:
    """Found by its kind, since its name depends on the language."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return next(node for node in owner.node_tree.nodes if node.type == kind)


def update_viewports() -> None:
    """Solid viewports show colour attributes for as long as a field is on show, and then what they showed before."""
    objects = [other for other in bpy.context.view_layer.objects if other and "fairform" in other]
    is_needed = any(other.visible_get() and is_ours(other.active_material) for other in objects)
    for screen in bpy.data.screens:
        shadings = [area.spaces.active.shading for area in screen.areas if area.type == "VIEW_3D"]
        for shading in shadings:
            if is_needed and shading.color_type != "VERTEX":
                screen.fairform_color_type, shading.color_type = shading.color_type, "VERTEX"
            elif not is_needed and shading.color_type == "VERTEX" and screen.fairform_color_type:
                shading.color_type = screen.fairform_color_type
        if not is_needed:
            screen.fairform_color_type = ""
