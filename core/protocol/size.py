"""Whether a size is believable, since meshes often arrive in the wrong unit."""

PLAUSIBLE_LENGTHS = (0.003, 20.0)  # m: from a watch part to a truck


def size_warning(length: float) -> str | None:
    """One sentence if an object whose longest side is `length` metres is probably in the wrong unit."""
    if PLAUSIBLE_LENGTHS[0] <= length <= PLAUSIBLE_LENGTHS[1]:
        return None
    return f"The object is taken to be {length:.3g} m long: if it is not, set its real length or its unit."
