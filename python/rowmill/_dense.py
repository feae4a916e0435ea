"""The dense operands of one batched call: where it runs, in which type, and how arrays get there."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._arrays import HOST, NUMPY, Array, DType, PyTorch, library_for, usable
from ._devices import chosen_device, executor_on
from ._options import read_options
from ._values import TYPES, holder_of


def floating_type(*dtypes: DType) -> DType:
    """NumPy's promotion, with integers and bool as float64."""
    dtype = reduce(np.promote_types, dtypes)
    return TYPES["f64"] if dtype.kind in "biu" else holder_of(dtype)


# Strides that interleave in no order could take very long. The search then gives up, and trusts the caller.
_MAX_OVERLAP_WORK: Any = 1 << 16  # NumPy documents any limit, but its stubs allow only two.


def _share_memory(one: Array, other: Array) -> bool:
    try:
        return bool(np.shares_memory(one, other, _MAX_OVERLAP_WORK))
    except RuntimeError:
        return False


def _repeats_an_element(array: Array) -> bool:
    """If two elements are one, so are two whose indices start with zeros and then differ by as much."""
    if array.flags.forc:
        return False
    tails = (array[(0,) * axis] for axis in range(array.ndim))
    return any(_share_memory(tail[:1], tail[1:]) for tail in tails)


class Operands:
    """Arrays of one library and one device, under the names that errors use."""

    def __init__(self, device: object, threads: int | None, **arrays: Array) -> None:
        (first_name, first), *_ = arrays.items()
        self.library = library = library_for(first)
        for name, array in arrays.items():
            if not isinstance(
                array, library.module.Tensor if isinstance(library, PyTorch) else library.module.ndarray
            ):
                wanted = (
                    "a dense array of NumPy, CuPy or PyTorch" if array is first else f"of {first_name}'s kind"
                )
                raise TypeError(f"{name} must be {wanted}, not {type(array).__name__}")
            if isinstance(array, np.ma.MaskedArray) or "sparse" in str(getattr(array, "layout", "")):
                raise TypeError(f"{name} must be a plain dense array")
            if library.device(array) != library.device(first):
                raise ValueError(f"{first_name} and {name} are on different devices")
        self.home = library.device(first)
        self.device = chosen_device(device, self.home)
        if self.device == HOST != self.home:
            raise ValueError(f"{first_name} is on cuda:{self.home}: move it to the CPU first")
        count = read_options({"threads": threads}).get("threads", 0)
        self.executor = executor_on(self.device, library if self.home != HOST else NUMPY, count)
        self.dtype = floating_type(*map(library.dtype, arrays.values()))
        self._first, self._arrays = first, arrays

    def usable(self, array: Array) -> Array:
        """The array itself, with its strides, if the library can work on it; or else a copy."""
        plain = usable(array, self.library, self.dtype)
        return array if plain and self.device == self.home else self.library.cast(array, self.dtype)

    def lend(self, array: Array) -> Any:
        return self.library.lend(self.usable(array))

    def empty(self, shape: tuple[int, ...]) -> Array:
        if isinstance(self.library, PyTorch):
            return self.library.cast(self._first.new_empty(0), self.dtype).new_empty(shape)
        with self.library.on(self.home):
            return self.library.module.empty(shape, self.dtype)

    @contextmanager
    def writing(self, name: str, array: Array, shape: tuple[int, ...] | None = None) -> Iterator[Any]:
        """Lends an array that the library changes, in another shape if one is given."""
        if self.library.dtype(array) != self.dtype:
            raise TypeError(f"{name} is {self.library.dtype(array)}, but the result is {self.dtype}")
        if self.library is NUMPY and not array.flags.writeable:
            raise ValueError(f"{name} is read-only")
        if name in self._arrays and (overlap := self._overlap_of(name)):
            raise ValueError(overlap)
        written = self.usable(array)
        is_copy = written is not array
        if shape is not None and shape != tuple(array.shape):
            with self.library.on(self.home):
                written = written.reshape(shape)
            is_copy = self._address(written) != self._address(array)
        self.library.note_write(written)
        yield self.library.lend(written)
        if is_copy:
            with self.library.on(self.home):
                array[...] = written.reshape(array.shape)

    def _overlap_of(self, name: str) -> str | None:
        """How a result overlaps, if it does. The library cannot tell, since it may be lent copies."""
        result = self._footprint(self._arrays[name])
        if _repeats_an_element(result):
            return f"elements of {name} overlap"
        for other, array in self._arrays.items():
            if other != name and _share_memory(result, self._footprint(array)):
                return f"{name} overlaps {other}: it cannot be formed in place"
        return None

    def _footprint(self, array: Array) -> Array:
        """A NumPy array at the same addresses. They may be a GPU's, so it must never be read."""
        if self.library is NUMPY:
            return array
        if 0 in array.shape:
            return np.empty(0)
        size = self.library.dtype(array).itemsize
        is_tensor = isinstance(self.library, PyTorch)
        interface = {
            "version": 3,
            "data": (self._address(array), True),
            "typestr": f"|V{size}",
            "shape": tuple(array.shape),
            "strides": tuple(step * size for step in array.stride()) if is_tensor else array.strides,
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))

    def _address(self, array: Array) -> int:
        if isinstance(self.library, PyTorch):
            return int(array.data_ptr())
        return int(array.ctypes.data if self.library is NUMPY else array.data.ptr)
