"""Matrices that are read a block of rows at a time: iterators, anndata's backed ones, and mapped files."""

import mmap
from collections.abc import Iterator
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array
from ._formats import format_of, sparse_like
from ._options import Sparse
from ._refusals import packages_of

BLOCK_ENTRIES = 2**22
"""Blocks that rowmill cuts itself have about so many entries and rows together: some 50 MB."""

_FIRST_BLOCK_ROWS = 256
_MAX_GROWTH = 8


@cache
def _is_iterator(kind: type) -> bool:
    return issubclass(kind, Iterator)


@cache
def _is_backed(kind: type) -> bool:
    return (
        kind.__module__.startswith("anndata")
        and getattr(kind, "format", None) == "csr"
        and hasattr(kind, "to_memory")
    )


def must_be_read(matrix: Any) -> bool:
    """Whether it can be used only by `blocks_of`."""
    kind: type = matrix.__class__
    return _is_iterator(kind) or _is_backed(kind)


def _mapped_file(array: Any) -> Any:
    """The `numpy.memmap` that it is a view of, or None."""
    while array is not None and not isinstance(getattr(array, "base", None), mmap.mmap):
        array = getattr(array, "base", None)
    return array


def is_mapped(matrix: Any, format: str = "csr") -> bool:
    """Whether it is SciPy's, in mapped files, and more than a block."""
    columns = getattr(matrix, "indices", None)
    return (
        isinstance(columns, np.ndarray)
        and columns.size > BLOCK_ENTRIES
        and format_of(matrix, NUMPY) == format
        and len(matrix.shape) == 2
        and any(_mapped_file(array) is not None for array in (columns, matrix.data))
    )


def transposed_view(matrix: Sparse) -> Sparse:
    """The CSR over the arrays of a CSC. SciPy's `.T` may read them."""
    arrays = matrix.indptr, matrix.indices, matrix.data
    return sparse_like(type(matrix), NUMPY, "csr", matrix.shape[::-1], *arrays)


def are_same(one: Any, other: Any) -> bool:
    """Whether they are one source, so that it is read once."""
    if one is other or not (is_mapped(one) and is_mapped(other)):
        return one is other
    return one.shape == other.shape and all(
        getattr(one, name).__array_interface__ == getattr(other, name).__array_interface__
        for name in ("indptr", "indices", "data")
    )


def _read(array: Array, first: int, end: int) -> Array:
    """A copy. The pages that held it leave the process, unless they are private and may have been changed."""
    copy, file = np.array(array[first:end]), _mapped_file(array)
    if getattr(file, "mode", "c") != "c":
        file.base.madvise(mmap.MADV_DONTNEED)
    return copy


def _mapped_rows(matrix: Sparse, first: int, end: int) -> Sparse:
    """SciPy's slicing would trust the offsets. These are checked when the block is multiplied."""
    offsets = _read(matrix.indptr, first, end + 1)
    start = int(offsets[0]) if first else 0
    columns, values = (
        _read(array, start, max(int(offsets[-1]), 0)) for array in (matrix.indices, matrix.data)
    )
    shape = end - first, matrix.shape[1]
    return sparse_like(type(matrix), NUMPY, "csr", shape, offsets - start, columns, values)


def _cut(matrix: Sparse) -> Iterator[Sparse]:
    first, count, rows = 0, _FIRST_BLOCK_ROWS, matrix.shape[0]
    while True:
        end = min(first + count, rows)
        block = matrix[first:end] if "anndata" in packages_of(matrix) else _mapped_rows(matrix, first, end)
        count = max(min(count * BLOCK_ENTRIES // (len(block.data) + count), _MAX_GROWTH * count), 1)
        yield block
        if (first := end) == rows:
            return


def _unpacked(item: Any) -> tuple[int | None, Sparse]:
    """`multiply_in_blocks` gives `(first_row, block)`; anndata's `chunked_X` `(block, first_row, end)`."""
    found = [one for one in item if getattr(one, "ndim", 0) == 2] if isinstance(item, tuple) else []
    if len(found) != 1:
        return None, item
    return next((int(one) for one in item if isinstance(one, Integral)), None), found[0]


def blocks_of(matrix: Any) -> Iterator[tuple[int | None, Sparse]]:
    """Each with the first row that it claims, if any. For one that `must_be_read`, or `is_mapped`."""
    kind: type = matrix.__class__
    return map(_unpacked, matrix if _is_iterator(kind) else _cut(matrix))
