"""One sentence for each way in which a computation can fail."""

_MEMORY_ADVICE = "lower the resolution, simplify the mesh or close other programs"


def is_out_of_memory(error: Exception) -> bool:
    # torch has a class of its own for a GPU, and raises a plain RuntimeError for the CPU.
    return "MemoryError" in type(error).__name__ or "DefaultCPUAllocator" in str(error)


def describe_error(error: Exception) -> str:
    if is_out_of_memory(error):
        return f"The computation ran out of memory: {_MEMORY_ADVICE}."
    cause = str(error).strip().partition("\n")[0].rstrip(".")[:200]
    return f"The computation failed ({type(error).__name__}: {cause}): please report this with the mesh."


def describe_exit(status: int | None) -> str:
    return f"The worker process died (status {status}), perhaps for want of memory: {_MEMORY_ADVICE}."
