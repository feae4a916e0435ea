"""The sparse formats of SciPy, CuPy and PyTorch, as compressed arrays or triplets, and back.

SciPy's own conversions trust the structure that they are given, so none runs before that is checked.
"""

from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ._arrays import HOST, NUMPY, Array, DType, Library, PyTorch
from ._devices import executor_on
from ._native import Csr, Executor
from ._options import Sparse
from ._values import INT32, INT64, holder_of

MOST_INT32 = 2**31 - 1


class Stored(NamedTuple):
    """A matrix's arrays. Under "csc" they are those of its transpose in CSR."""

    layout: str  # "csr", "csc" or "coo"; or "bsr", from `stored_blocks`.
    first: Array  # Offsets, or the triplets' rows.
    second: Array
    values: Array


def indices(array: Array, library: Library, wide: bool = False) -> Array:
    """Contiguous, in int32 or int64."""
    dtype = library.dtype(array)
    if dtype is INT32 and not wide:
        return library.cast(array, INT32)
    if dtype.kind not in "iu":
        raise TypeError(f"indices must be integers, not {dtype}")
    return library.cast(array, INT64 if wide or dtype.itemsize > 4 or dtype == np.uint32 else INT32)


def format_of(matrix: Sparse, library: Library) -> str:
    """SciPy's name for it; "" for anything that is not sparse."""
    if isinstance(library, PyTorch):
        layout = str(getattr(matrix, "layout", ""))
        return layout.removeprefix("torch.sparse_") if layout.startswith("torch.sparse_") else ""
    return str(matrix.format) if _is_from_scipy_or_cupy(matrix.__class__) else ""


@cache
def _is_from_scipy_or_cupy(kind: type) -> bool:
    """Other packages' arrays have the same methods, but may mean something else by what they do not store."""
    packages = "scipy.sparse", "cupyx.scipy.sparse"
    return hasattr(kind, "tocsr") and any(base.__module__.startswith(packages) for base in kind.__mro__)


def stored_arrays(matrix: Sparse, format: str, library: Library) -> Stored:
    if isinstance(library, PyTorch):
        library.device(matrix)  # Its values may not say that it requires grad.
        return _of_tensor(matrix, format)
    if format == "csr" or format == "csc":
        return Stored(format, matrix.indptr, matrix.indices, matrix.data)
    if format == "bsr":
        return _of_blocks(matrix)
    if format == "dia":
        return _of_diagonals(matrix, library)
    if format == "lil":
        return _of_lists(matrix)
    triplets = matrix if format == "coo" else matrix.tocoo()
    return Stored("coo", triplets.row, triplets.col, triplets.data)


def _of_tensor(tensor: Sparse, format: str) -> Stored:
    if tensor.dim() != 2 or tensor.dense_dim() != 0:
        raise ValueError(f"a tensor must have two sparse dimensions and no other, not shape {tensor.shape}")
    if format == "csr":
        return Stored(format, tensor.crow_indices(), tensor.col_indices(), tensor.values())
    if format == "csc":
        return Stored(format, tensor.ccol_indices(), tensor.row_indices(), tensor.values())
    if format == "coo":
        # The public accessors insist on coalescing, which adds repeats in an order of its own.
        rows, columns = tensor._indices()
        return Stored(format, rows, columns, tensor._values())
    raise TypeError(f"a tensor must be in CSR, CSC or COO, not {format.upper()}")


def stored_blocks(matrix: Sparse) -> Stored:
    """The arrays of a matrix in BSR, whose structure is not checked yet."""
    (rows, cols), blocks = matrix.shape, matrix.data
    if blocks.ndim != 3 or 0 in blocks.shape[1:] or rows % blocks.shape[1] or cols % blocks.shape[2]:
        raise ValueError(f"data of shape {blocks.shape} is not blocks of a {rows} x {cols} matrix")
    if blocks.shape[1:] != (1, 1):
        holder_of(NUMPY.dtype(blocks))  # SciPy would widen half.
    return Stored("bsr", indices(matrix.indptr, NUMPY), indices(matrix.indices, NUMPY), blocks)


def block_graph(shape: tuple[int, int], stored: Stored) -> Csr:
    count, height, width = stored.values.shape
    return Csr.borrow(shape[0] // height, shape[1] // width, stored.first, stored.second[:count], None)


def _of_blocks(matrix: Sparse) -> Stored:
    stored = stored_blocks(matrix)
    # Copies, since another thread could change the matrix's own once they are checked.
    _, offsets, columns, blocks = stored = stored._replace(
        first=stored.first.copy(), second=stored.second.copy()
    )
    block_graph(matrix.shape, stored).check_sorted(executor_on(HOST, NUMPY))
    if blocks.shape[1:] == (1, 1):
        return Stored("csr", offsets, columns, blocks.reshape(-1))
    values = NUMPY.cast(blocks, NUMPY.dtype(blocks))
    scalar = _assemble("scipy.sparse", "bsr_array", False, matrix.shape, offsets, columns, values).tocsr()
    return Stored("csr", scalar.indptr, scalar.indices, scalar.data)


def _of_diagonals(matrix: Sparse, library: Library) -> Stored:
    """As in SciPy, a diagonal's zeros are not entries."""
    (rows, cols), module = matrix.shape, library.module
    if matrix.data.ndim != 2 or matrix.offsets.shape != matrix.data.shape[:1]:
        raise ValueError(f"data of shape {matrix.data.shape} does not match {matrix.offsets.size} diagonals")
    with library.on(library.device(matrix.data)):
        values = matrix.data[:, :cols]
        row_of = module.arange(values.shape[1]) - indices(matrix.offsets, library, wide=True)[:, None]
        stored = (row_of >= 0) & (row_of < rows) & (values != 0)
        index = INT64 if max(rows, cols) > MOST_INT32 else INT32
        return Stored("coo", row_of[stored].astype(index), stored.nonzero()[1].astype(index), values[stored])


def _of_lists(matrix: Sparse) -> Stored:
    lengths = list(map(len, matrix.rows))
    if lengths != list(map(len, matrix.data)):
        raise ValueError("the lists of columns and of values differ in length")
    count = sum(lengths)
    index = INT64 if max(count, *matrix.shape) > MOST_INT32 else INT32
    try:
        columns = np.fromiter(chain.from_iterable(matrix.rows), index, count)
    except OverflowError:
        raise ValueError(f"a column is outside the {matrix.shape[1]} columns") from None
    values = np.fromiter(chain.from_iterable(matrix.data), matrix.dtype, count)
    return Stored("csr", np.cumsum([0, *lengths], dtype=index), columns, values)


def index_type(library: Library, wide: bool, largest: int) -> DType:
    """Of a result's offsets and indices. `largest` is the most of its extents and its count of entries."""
    if largest <= MOST_INT32:
        return INT64 if wide and library.has_wide_indices else INT32
    if not library.has_wide_indices:
        raise OverflowError(
            f"the result needs indices up to {largest}, but CuPy has int64 ones only from 14.1 on"
        )
    return INT64


def adopted(
    c: Csr, made_on: Executor, home: Executor, library: Library, wide: bool
) -> tuple[Array, Array, Array]:
    """Takes a matrix's offsets, columns and values, as arrays on the device of `home`. A graph's are None."""
    device, index = home.device, index_type(library, wide, max(c.rows, c.cols, c.nnz))
    # On a GPU the array library narrows the offsets, since it does not wait to see that they fit.
    offsets, columns, values = c.release(made_on, home, index == INT64 or device != HOST)
    offsets, columns = library.adopt(offsets, device), library.adopt(columns, device)
    return (
        offsets if offsets.itemsize == index.itemsize else library.cast(offsets, index),
        columns if columns.itemsize == index.itemsize else library.cast(columns, index),
        None if values is None else library.adopt(values, device),
    )


@cache
def _blank(package: str, name: str, is_sorted: bool) -> tuple[Any, dict[str, Any]]:
    kind = getattr(import_module(package), name)
    blank = kind((1, 1))
    if is_sorted:
        blank.has_canonical_format = True
    return kind, {**vars(blank), "indptr": None, "indices": None, "data": None}


def _assemble(package: str, name: str, is_sorted: bool, shape: tuple[int, ...], *arrays: Array) -> Sparse:
    """Goes round the constructor, which would scan the indices, narrow them and wait for the GPU."""
    kind, attributes = _blank(package, name, is_sorted)
    matrix = kind.__new__(kind)
    vars(matrix).update(attributes, _shape=shape)
    matrix.indptr, matrix.indices, matrix.data = arrays
    return matrix


@cache
def _is_matrix(kind: type) -> bool:
    return any(base.__name__ == "spmatrix" for base in kind.__mro__)


def result_format(format: str, library: Library) -> str:
    """What an operand in a format other than BSR leads to."""
    return format if format == "csc" or (format == "coo" and isinstance(library, PyTorch)) else "csr"


def sparse_like(kind: type, library: Library, format: str, shape: tuple[int, ...], *arrays: Array) -> Sparse:
    """Sorted offsets, indices and values, as an array, a matrix or a tensor, whichever `kind` is."""
    if format == "coo":
        torch, (offsets, columns, values) = library.module, arrays
        rows = torch.repeat_interleave(offsets.diff(), output_size=len(columns))
        positions = torch.stack([rows.long(), columns.long()])
        return torch.sparse_coo_tensor(
            positions, values, shape, device=values.device, check_invariants=False, is_coalesced=True
        )
    if isinstance(library, PyTorch):
        make = library.module.sparse_csc_tensor if format == "csc" else library.module.sparse_csr_tensor
        return make(*arrays, shape, device=arrays[2].device, check_invariants=False)
    if library is NUMPY:
        suffix = "_matrix" if _is_matrix(kind) and len(shape) == 2 else "_array"
        return _assemble("scipy.sparse", format + suffix, True, shape, *arrays)
    # CuPy has sparse arrays from 14.2 on, so only an operand that is one gives one.
    is_array = len(shape) == 1 or (_is_from_scipy_or_cupy(kind) and not _is_matrix(kind))
    with arrays[2].device:
        return _assemble(
            "cupyx.scipy.sparse", format + ("_array" if is_array else "_matrix"), True, shape, *arrays
        )


def triplets_like(library: Library, device: int, listed: Sparse) -> Sparse:
    """SciPy's sorted `coo_array` in another library, on that device."""
    index = index_type(library, True, max(listed.shape))
    positions = library.from_host(np.array(listed.coords, index), device)
    values = library.from_host(listed.data, device)
    if isinstance(library, PyTorch):
        make = library.module.sparse_coo_tensor
        return make(positions, values, listed.shape, check_invariants=False, is_coalesced=True)
    with library.on(device):
        return import_module("cupyx.scipy.sparse").coo_matrix((values, tuple(positions)), listed.shape)


def in_blocks(block: tuple[int, int], shape: tuple[int, ...], *arrays: Array) -> tuple[Array, ...]:
    """The BSR arrays of sorted CSR arrays."""
    offsets, columns, values = arrays
    if block == (1, 1):
        return offsets, columns, values.reshape(-1, 1, 1)
    # SciPy adds values into zeroed blocks, which would lose the sign of a zero, so it places their numbers.
    numbers = np.arange(1, len(values) + 1, dtype=offsets.dtype)
    placed = _assemble("scipy.sparse", "csr_array", False, shape, offsets, columns, numbers).tobsr(block)
    placed.sort_indices()
    blocks = np.concatenate([np.zeros(1, values.dtype), values])[placed.data]
    return NUMPY.cast(placed.indptr, offsets.dtype), NUMPY.cast(placed.indices, offsets.dtype), blocks
