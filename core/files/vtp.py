"""VTK's XML format for surfaces, which ParaView and pyvista open."""

import base64
import struct
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

_TYPES = {"<f8": "Float64", "<f4": "Float32", "<i8": "Int64"}


def vtp_bytes(vertices: np.ndarray, faces: np.ndarray, fields: dict[str, np.ndarray]) -> bytes:
    """`fields` are (V,) or (V, 3) values at the vertices. A viewer shows the first when it opens the file."""
    root = Element("VTKFile", type="PolyData", version="1.0", byte_order="LittleEndian", header_type="UInt64")
    counts = {"NumberOfPoints": str(len(vertices)), "NumberOfPolys": str(len(faces))}
    piece = SubElement(SubElement(root, "PolyData"), "Piece", counts)
    SubElement(piece, "PointData", Scalars=next(iter(fields), "")).extend(
        _array(name, values.astype("<f4")) for name, values in fields.items()
    )
    SubElement(piece, "Points").append(_array("Points", vertices.astype("<f8")))
    polygons = {"connectivity": faces.reshape(-1), "offsets": 3 * np.arange(1, len(faces) + 1)}
    SubElement(piece, "Polys").extend(_array(name, values.astype("<i8")) for name, values in polygons.items())
    return tostring(root, "utf-8", xml_declaration=True)


def _array(name: str, values: np.ndarray) -> Element:
    width = 1 if values.ndim == 1 else values.shape[1]
    array = Element(
        "DataArray", type=_TYPES[values.dtype.str], Name=name, NumberOfComponents=str(width), format="binary"
    )
    array.text = base64.b64encode(struct.pack("<Q", values.nbytes) + values.tobytes()).decode()
    return array
