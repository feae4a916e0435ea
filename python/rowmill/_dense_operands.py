"""Products with a dense operand, and the sampled product."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from . import _native
from ._arrays import HOST, NUMPY, Array, DType, Library, is_dense, library_for, usable
from ._calls import Call
from ._devices import executor_on, faster_device, name_of
from ._errors import Field, restate
from ._formats import MOST_INT32, Stored, adopted, result_format, sparse_like
from ._matrix import holding, operand_of
from ._native import Csr
from ._operands import Operand
from ._options import Sparse, read_options
from ._snapshots import guard
from ._values import INT32, INT64, arithmetic_of, holder_of

# Fewer terms than this are done before threads would have woken.
_MIN_SHARED_TERMS = 2**17

# The library's kernel for a dense operand takes these. Under others, it is stored as a sparse one.
_OF_THE_KERNEL = frozenset(
    (
        "transpose_a",
        "transpose_b",
        "conjugate_a",
        "conjugate_b",
        "alpha",
        "repeats",
        "dense",
        "device",
        "threads",
    )
)


def _plain(name: str, array: Array) -> Array:
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be a matrix or a vector, but has shape {tuple(array.shape)}")
    return np.asarray(array) if isinstance(array, np.matrix) else array


def full_arrays(array: Array, library: Library) -> Stored:
    """Of the matrix in CSR that stores every element. A vector is a row."""
    rows, cols = prod(array.shape[:-1]), array.shape[-1]
    device, index = library.device(array), INT64 if rows * cols > MOST_INT32 else INT32
    with library.on(device):
        offsets = library.from_host((np.arange(rows + 1) * cols).astype(index), device)
        columns = library.module.tile(library.from_host(np.arange(cols, dtype=index), device), (rows,))
        return Stored("csr", offsets, columns, array.reshape(-1))


class FullOperand(Operand):
    """A dense array, as a sparse one that stores every element."""

    read_arrays = staticmethod(lambda matrix, format, library: full_arrays(matrix, library))
    read_format = staticmethod(lambda matrix, library: "csr")


class MixedCall(Call):
    """Any operand but the mask may be dense."""

    @staticmethod
    def operand_of(name: str, matrix: Sparse) -> Operand:
        return FullOperand(name, _plain(name, matrix)) if is_dense(matrix) else operand_of(name, matrix)


class _Place:
    """Where a call on dense arrays and one sparse operand runs. `home` is where the arrays are."""

    def __init__(
        self, arrays: Mapping[str, Array], sparse: Operand, options: dict[str, Any], width: int
    ) -> None:
        (name, first), *others = arrays.items()
        self.library = library = library_for(first)
        self.sparse, home = sparse, library.device(first)
        places = [(other, library_for(array), library_for(array).device(array)) for other, array in others]
        if not sparse.resident:
            places.append((sparse.name, sparse.library, sparse.device))
        elif HOST not in (home, sparse.device):
            places.append((sparse.name, library, sparse.device))
        for other, its_library, its_device in places:
            if its_library is not library:
                raise TypeError(
                    f"{name} is from {library.name} and {other} from {its_library.name}: "
                    "convert one of them first"
                )
            if its_device != home:
                raise ValueError(f"{name} is on {name_of(home)} and {other} on {name_of(its_device)}")
        terms = (sparse.entries + sparse.shape[0]) * (width + 8)
        threads = options.pop("threads", 1 if terms < _MIN_SHARED_TERMS else 0)
        self.home = executor_on(home, library, threads)
        size = 12 * sparse.entries + first.itemsize * width * sum(sparse.shape)
        asked, here = options.pop("device", None), sparse.device if home == HOST else home
        device = faster_device(asked, here, self.home, sparse.entries * width, size)
        self.executor = self.home if device == home else executor_on(device, library, threads)

    def load(self, dtype: DType | None) -> Csr:
        """The sparse operand as it is stored."""
        if not self.sparse.resident:
            guard(self.sparse, self.home)
        return self.sparse.placed(self.executor, self.home, None if dtype is None else arithmetic_of(dtype))

    def lend(self, array: Array, dtype: DType) -> Any:
        stays = self.executor is self.home and usable(array, self.library, dtype)
        return self.library.lend(array if stays else self.library.cast(array, dtype))

    def finish(self) -> None:
        """A `Matrix` is freed on the stream that made it, which may not be this call's."""
        if self.sparse.resident and self.sparse.device != HOST and self.library is not NUMPY:
            self.executor.fence()


def multiply_mixed(factors: Mapping[str, Any], given: Mapping[str, Any]) -> Array:
    is_left = is_dense(factors["A"])
    dense_name, sparse_name = "AB" if is_left else "BA"
    if is_dense(factors[sparse_name]):
        raise TypeError(
            "A or B must be sparse, not both dense: rowmill.sampled gives some entries of such a product"
        )
    x, sparse = _plain(dense_name, factors[dense_name]), operand_of(sparse_name, factors[sparse_name])
    options, library = read_options(given), library_for(x)
    own_dtype = library.dtype(x)
    holder_of(own_dtype)
    holder_of(sparse.dtype)
    dtype = options.pop("type", None) or np.promote_types(own_dtype, sparse.dtype)
    is_exact = dtype.kind in "fc" and (own_dtype == dtype or np.can_cast(own_dtype, dtype))
    if not is_exact or sparse.is_vector or not options.keys() <= _OF_THE_KERNEL:
        return MixedCall(factors, {**given, "dense": True}).form()

    options.pop("dense", None)
    own_flag, sparse_flag = ("transpose_a", "transpose_b") if is_left else ("transpose_b", "transpose_a")
    if is_vector := x.ndim == 1:
        x = x[None, :] if is_left else x[:, None]
        options.pop(own_flag, None)
    left, right = (tuple(x.shape), sparse.shape) if is_left else (sparse.shape, tuple(x.shape))
    _native.require_shapes(left, right, "transpose_a" in options, "transpose_b" in options, None, None)
    width = x.shape[is_left == (own_flag in options)]
    if sparse.by_columns and not options.pop(sparse_flag, False):
        options[sparse_flag] = True
    place = _Place({dense_name: x}, sparse, options, width)
    sparse.repeats = options.get("repeats")
    try:
        made = _native.multiply_mixed(
            place.executor, place.load(dtype), place.home, place.lend(x, dtype), is_left, options
        )
    except Exception as failure:
        restate(failure, lambda field: _as_given(sparse, field))
        raise
    finally:
        place.finish()
    c = library.adopt(made, place.home.device)
    if is_vector:
        return library.shaped(c, (len(c),))
    return library.shaped(c.T, tuple(c.shape)[::-1]) if is_left else c


def _as_given(operand: Operand, field: Field) -> Field:
    return operand.as_given(field, operand.by_columns) if field.name == operand.name else field


def sample(arrays: Mapping[str, Any], given: Mapping[str, Any]) -> Sparse:
    """The arrays are x, y and the pattern."""
    x, y, pattern = arrays["x"], arrays["y"], operand_of("the pattern", arrays["pattern"])
    for name, array in ("x", x), ("y", y):
        if not is_dense(array) or array.ndim != 2:
            raise TypeError(f"{name} must be a dense array of two dimensions, of NumPy, CuPy or PyTorch")
    x, y, options = _plain("x", x), _plain("y", y), read_options(given)
    if x.shape[1] != y.shape[0]:
        hint = " (did you mean y.T?)" if x.shape[1] == y.shape[1] else ""
        raise ValueError(f"cannot multiply {x.shape[0]} x {x.shape[1]} by {y.shape[0]} x {y.shape[1]}{hint}")
    if pattern.is_vector or pattern.shape != (x.shape[0], y.shape[1]):
        shape = tuple(arrays["pattern"].shape)
        raise ValueError(f"the pattern has shape {shape}, but the product is {x.shape[0]} x {y.shape[1]}")
    place = _Place({"x": x, "y": y}, pattern, options, x.shape[1])
    library = place.library
    dtype = np.promote_types(library.dtype(x), library.dtype(y))
    holder_of(dtype)
    dtype = arithmetic_of(np.promote_types(dtype, INT64) if dtype.kind in "biu" else dtype).result
    if dtype is INT64 and not pattern.resident and library.name == "CuPy":
        raise TypeError("CuPy's sparse matrices hold no integers: convert x or y to floating point")
    if pattern.by_columns:
        x, y = y.T, x.T
    try:
        c = _native.sampled(
            place.executor, place.home, place.lend(x, dtype), place.lend(y, dtype), place.load(None)
        )
    except Exception as failure:
        restate(failure, lambda field: field.at(field.column, field.row) if pattern.by_columns else field)
        raise
    finally:
        place.finish()
    if pattern.resident:
        c = c.transposed(place.executor, None) if pattern.by_columns else c
        return holding(c, place.executor, dtype, pattern.wide, is_all_true=False)
    stored = adopted(c, place.executor, place.home, library, pattern.wide)
    return sparse_like(pattern.kind, library, result_format(pattern.format, library), pattern.shape, *stored)
