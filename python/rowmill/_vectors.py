"""The options that are dense vectors, on their way to the native layer."""

from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, Library, library_of
from ._values import BOOL, TYPES

VECTORS = frozenset(("allow", "row_scale", "column_scale"))


def _library_for(array: Any) -> Library:
    kind: type = array.__class__
    return library_of(kind)


def read_vector(name: str, value: Any) -> Array:
    """Contiguous, of bool for `allow` and of floats otherwise. One row or one column is a vector too."""
    library = _library_for(value)
    if hasattr(value, "nnz") or getattr(value, "is_sparse", False):
        raise TypeError(f"{name} must be a dense vector, not a sparse {type(value).__name__}")
    array = np.asarray(value) if library is NUMPY else value
    shape, dtype = tuple(array.shape), library.dtype(array)
    if not (len(shape) == 1 or (len(shape) == 2 and 1 in shape)):
        raise ValueError(f"{name} must be a vector, but has shape {shape}")
    if name == "allow":
        if dtype != BOOL:
            raise TypeError(f"allow must hold a bool for each column, not {dtype}")
    elif dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {dtype}")
    elif dtype != TYPES["f32"]:
        dtype = TYPES["f64"]
    return library.cast(array.reshape(-1), dtype)


def lend_vectors(options: dict[str, Any], library: Library, device: int, copied: bool) -> None:
    """For a call on that library's stream of that device. Any other array goes by way of the host."""
    for name in VECTORS.intersection(options):
        array = options[name]
        own = _library_for(array)
        if own is not NUMPY and (own is not library or own.device(array) != device):
            array, own = own.to_host(array), NUMPY
        elif copied:
            array = own.copy(array, None)
        options[name] = own.lend(array)
