"""The dense operands of one batched call: where it runs, in which type, and how arrays get there."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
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
        self._first = first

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

    def _address(self, array: Array) -> int:
        if isinstance(self.library, PyTorch):
            return int(array.data_ptr())
        return int(array.ctypes.data if self.library is NUMPY else array.data.ptr)
