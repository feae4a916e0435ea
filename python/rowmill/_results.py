"""From what the native layer has computed to the user's result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._arrays import Array
from ._errors import restate
from ._formats import adopted, in_blocks, sparse_like
from ._matrix import Matrix, holding
from ._native import Csr, truths
from ._options import Sparse
from ._values import BOOL, NAMES, PATTERN, holder_of

if TYPE_CHECKING:
    from ._calls import Call


def sparse(call: Call, c: Csr, first_row: int = 0) -> Sparse:
    """It takes the arrays of `c`, which has the result's rows from that one on."""
    layout, arithmetic = call.layout, call.arithmetic
    if layout.by_columns != layout.swapped:
        c = c.transposed(call.executor, None)
    if layout.stays:
        return _as_matrix(call, c, first_row)
    if arithmetic.narrowed_to:
        narrow(call, c, first_row)
    return _in_library(call, c)


def narrow(call: Call, c: Csr, first_row: int, keep: bool = True) -> None:
    """Gives the values the result's type; or, unless they are to be kept, only checks that they fit it."""
    try:
        if narrowed_to := call.arithmetic.narrowed_to:
            (c.narrow if keep else c.require_fit)(call.executor, narrowed_to, "the product", first_row)
    except OverflowError as failure:
        restate(failure, lambda field: field.at(field.column, field.row) if call.layout.by_columns else field)
        raise


def _as_matrix(call: Call, c: Csr, first_row: int) -> Matrix:
    """A `Matrix` holds its values in a type to compute in."""
    dtype, is_pattern = call.arithmetic.result, call.arithmetic is PATTERN
    if is_pattern:
        c = c.converted(call.executor, NAMES[holder_of(BOOL)])
    elif dtype == BOOL:
        c = truths(call.executor, c)
    else:
        narrow(call, c, first_row, keep=False)
    return holding(c, call.executor, dtype, call.is_wide(), is_all_true=is_pattern)


def _in_library(call: Call, c: Csr) -> Sparse:
    layout, library, rows, cols = call.layout, call.library, c.rows, c.cols
    offsets, columns, values = adopted(c, call.executor, call.home, library, call.is_wide())
    if call.arithmetic.unsigned:
        values = library.cast(values, call.arithmetic.result)
    if layout.dimensions == 0:
        with library.on(call.home.device):
            return values.reshape(()) if len(values) else library.module.zeros((), values.dtype)
    if layout.block:
        offsets, columns, values = in_blocks(layout.block, (rows, cols), offsets, columns, values)
    shape = (cols,) if layout.dimensions == 1 else (cols, rows) if layout.by_columns else (rows, cols)
    return sparse_like(layout.leader.kind, library, layout.format, shape, offsets, columns, values)


def dense(call: Call) -> Array:
    library, device = call.library, call.home.device
    elements, rows, cols = call.run(call.native.form_dense, call.home, call.arithmetic.narrowed_to)
    with library.on(device):
        values = library.cast(library.adopt(elements, device), call.arithmetic.result)
        return library.shaped(values, (rows, cols)[2 - call.layout.dimensions :])


def ranked(call: Call) -> tuple[Array, Array]:
    library, device = call.library, call.home.device
    indices, scores = call.run(call.native.rank, call.home)
    indices, scores = library.adopt(indices, device), library.adopt(scores, device)
    return (indices[0], scores[0]) if call.layout.ranks_vector else (indices, scores)
