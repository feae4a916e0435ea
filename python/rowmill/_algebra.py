"""What the operators and methods of `Matrix` do: NumPy's types and SciPy's rules, over the library."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _matrix, _native
from ._arrays import HOST, NUMPY, Array, DType, Library, is_dense, library_for, name_of_type
from ._devices import executor_on, name_of
from ._errors import Field, restate
from ._formats import format_of
from ._fp_mode import in_default_fp_mode
from ._native import Csr, Executor, Op
from ._options import Scalar, Sparse, read_options, read_scalar
from ._snapshots import guard
from ._values import BOOL, INT64, NAMES, TYPES, UINT64, arithmetic_of, holder_of

if TYPE_CHECKING:
    from ._matrix import Matrix

# Smaller matrices are done before threads would have woken.
_MIN_SHARED_SIZE = 2**15

SELECTIONS = frozenset(
    (
        *("mask", "complement_mask", "triangle", "drop_diagonal"),
        *("threshold", "relative_to", "drop_zeros", "top_k", "smallest", "per"),
    )
)
"""The options that only choose among entries."""

_OF_TRUTHS = {Op.plus: Op.max, Op.times: Op.times, Op.min: Op.min, Op.max: Op.max}
_arithmetic_of = cache(arithmetic_of)


@contextmanager
def _advising_astype() -> Iterator[None]:
    """These calls have no option `type`."""
    try:
        yield
    except (ValueError, TypeError, OverflowError) as failure:
        advice = Field("", "convert the matrix with astype")
        restate(failure, lambda field: advice if field.kind == "conversion" else field)
        raise


class _Step:
    """One operation on some matrices: where it runs, and the type that they are brought to."""

    def __init__(
        self, matrices: Iterable[Matrix], dtype: DType, device: int = HOST, library: Library = NUMPY
    ) -> None:
        self.wide, size = False, 0
        for matrix in matrices:
            if matrix._rows:
                raise ValueError(
                    f"a Matrix of {matrix.shape[0]} rows, most of them empty, takes part only in products"
                )
            if matrix._device != HOST:
                if device not in (HOST, matrix._device):
                    raise ValueError(f"the operands are on {name_of(device)} and on {matrix.device}")
                device = matrix._device
            self.wide |= matrix._wide
            size += matrix._csr.nnz + matrix._csr.rows
        self.dtype, self.device = _arithmetic_of(dtype).result, device
        self.executor = executor_on(device, NUMPY, 1 if size < _MIN_SHARED_SIZE else 0)
        if library is not NUMPY and device != HOST:
            executor_on(device, library).fence()  # Its arrays are made on another stream.

    def load(self, matrix: Matrix, computes: bool = True) -> Csr:
        """Only values that are merely moved may be the bits of uint64."""
        if matrix._dtype is self.dtype and matrix._device == self.device and self.dtype.kind != "u":
            return matrix._csr
        with _advising_astype():
            return _matrix.Resident("the matrix", matrix).load(
                self.executor, _arithmetic_of(self.dtype, computes)
            )

    def result(self, csr: Csr, is_all_true: bool = False, computed: bool = True) -> Matrix:
        dtype = self.dtype
        if computed and dtype.kind in "iu" and dtype is not INT64:
            with _advising_astype():
                csr.require_fit(self.executor, name_of_type(dtype), "the result", 0)
        return _matrix.holding(csr, self.executor, dtype, self.wide, is_all_true and dtype is BOOL)

    def array(self, make: Callable[[Executor], Any]) -> Array:
        """`make` takes the host's executor, and gives values in the type that holds this step's."""
        return NUMPY.cast(NUMPY.adopt(make(executor_on(HOST, NUMPY)), HOST), self.dtype)


def as_matrix(other: object) -> Matrix | None:
    """Of a sparse matrix of any library."""
    if isinstance(other, _matrix.Matrix):
        return other
    return _matrix.Matrix(other) if format_of(other, library_for(other)) else None


def is_factor(other: object) -> bool:
    return isinstance(other, _matrix.Matrix) or is_dense(other) or bool(format_of(other, library_for(other)))


def _type_of(op: Op, dtype: DType) -> tuple[Op, DType]:
    if op is Op.divide and dtype.kind in "biu":
        return op, TYPES["f64"]
    if dtype != BOOL:
        return op, dtype
    if op not in _OF_TRUTHS:
        raise TypeError("bool values cannot be subtracted: convert them with astype")
    return _OF_TRUTHS[op], dtype


def _is_line_of(line: Matrix, matrix: Matrix) -> bool:
    return all(own in (1, whole) for own, whole in zip(line.shape, matrix.shape, strict=True))


def _with_matrix(op: Op, a: Matrix, b: Matrix, explicit: bool = False) -> Matrix:
    op, dtype = _type_of(op, np.promote_types(a._dtype, b._dtype))
    step = _Step((a, b), dtype)
    if (
        op in (Op.times, Op.divide)
        and _is_line_of(b, a)
        and (a.shape != b.shape or (op is Op.divide and 1 in b.shape))
    ):
        return step.result(_native.combine_with_line(step.executor, op, step.load(a), step.load(b)))
    if op is Op.times and a.shape != b.shape:
        if _is_line_of(a, b):
            return _with_matrix(op, b, a)
        column, row = (a, b) if a.shape[1] == 1 else (b, a)
        if column.shape[1] == row.shape[0] == 1:
            outer: Matrix = column @ row
            return outer
    csr = _native.combine(step.executor, op, step.load(a), step.load(b), explicit)
    return step.result(csr, a._is_all_true and b._is_all_true and (explicit or op is not Op.min))


def _with_number(op: Op, matrix: Matrix, number: Scalar) -> Any:
    op, dtype = _type_of(op, np.result_type(matrix._dtype, number))
    step = _Step((matrix,), dtype)
    value = read_scalar("the number", number.item() if isinstance(number, np.generic) else number)
    with _advising_astype():
        return step.result(_native.combine_with_number(step.executor, op, step.load(matrix), value))


def _with_dense(op: Op, matrix: Matrix, dense: Array, fills: bool) -> Matrix:
    """If it `fills`, all of `dense` takes part, and otherwise only its elements at the matrix's entries."""
    library = library_for(dense)
    device = library.device(dense)
    if dense.ndim > 2:
        raise ValueError(f"cannot broadcast shape {tuple(dense.shape)} over a matrix")
    op, dtype = _type_of(op, np.promote_types(matrix._dtype, library.dtype(dense)))
    with library.on(device):
        if dtype == UINT64 and (library.cast(dense, INT64) < 0).any():
            raise OverflowError("no uint64 value may reach 2⁶³ here: convert the matrix with astype")
        dense = dense.reshape((1,) * (2 - dense.ndim) + tuple(dense.shape))
        if fills:
            dense = library.module.broadcast_to(dense, matrix.shape)
        dense = library.cast(dense, holder_of(dtype))
    step = _Step((matrix,), dtype, device, library)
    home, lent = executor_on(device, NUMPY), library.lend(dense)
    if fills:
        other = _native.from_dense(step.executor, home, lent)
        return step.result(_native.combine(step.executor, op, step.load(matrix), other, False))
    return step.result(_native.combine_with_dense(step.executor, op, step.load(matrix), home, lent))


def _as_number(other: Any) -> Any:
    """None, if it is none."""
    if isinstance(other, np.ndarray) and other.ndim == 0:
        other = other[()]
    return other if isinstance(other, numbers.Complex | np.bool_) else None


def _as_dense(other: Any) -> Array | None:
    if isinstance(other, list | tuple | np.matrix):
        return np.asarray(other)
    if is_dense(other):
        return other
    return other.toarray() if getattr(other, "ndim", 2) == 1 and hasattr(other, "nnz") else None


@in_default_fp_mode
def combined(op: Op, matrix: Matrix, other: Any, reflected: bool = False) -> Any:
    """NotImplemented, if `other` is no number, array or sparse matrix."""
    if not isinstance(other, _matrix.Matrix):
        if (number := _as_number(other)) is not None:
            return _combined_with_number(op, matrix, number, reflected)
        if (dense := _as_dense(other)) is not None:
            if op not in (Op.plus, Op.minus):
                return _with_dense(op, matrix, dense, fills=op in (Op.min, Op.max))
            return _dense_sum(op, matrix, dense, reflected)
        if (other := as_matrix(other)) is None:
            return NotImplemented
    return _with_matrix(op, other, matrix) if reflected else _with_matrix(op, matrix, other)


def required(op: Op, matrix: Matrix, other: Any, explicit: bool = False) -> Matrix:
    """What `combined` gives, for a method."""
    if explicit:
        if (sparse := as_matrix(other)) is None:
            raise TypeError(f"explicit needs a sparse matrix, not {type(other).__name__}")
        return _with_matrix(op, matrix, sparse, explicit)
    result: Matrix = combined(op, matrix, other)
    if result is NotImplemented:
        raise TypeError(
            f"the operand must be a number, an array or a sparse matrix, not {type(other).__name__}"
        )
    return result


def _combined_with_number(op: Op, matrix: Matrix, number: Any, reflected: bool) -> Any:
    if op in (Op.plus, Op.minus):
        if number != 0:
            raise NotImplementedError("adding a number other than 0 would fill the matrix: use toarray()")
        return negated(matrix) if reflected and op is Op.minus else matrix
    if op in (Op.min, Op.max) and not (number.real >= 0 if op is Op.min else number.real <= 0):
        return _with_dense(op, matrix, np.asarray(number, np.result_type(matrix._dtype, number)), fills=True)
    return _with_number(op, matrix, number)


def _dense_sum(op: Op, matrix: Matrix, dense: Array, reflected: bool) -> Array:
    """In the dense array's library, and on its device."""
    library = library_for(dense)
    device = library.device(dense)
    with library.on(device):
        dense = library.module.broadcast_to(dense, matrix.shape)
    if library.dtype(dense).kind in "fc" or matrix._dtype.kind in "fc":
        step = _Step((matrix,), np.promote_types(matrix._dtype, library.dtype(dense)), device)
        csr, executor = step.load(matrix), executor_on(step.executor.device, library)
        own = library.adopt(_native.to_dense(executor, csr, executor_on(device, library)), device)
        executor.fence()
        with library.on(device):
            return own + dense if op is Op.plus else dense - own if reflected else own - dense
    # The array libraries would let integers wrap.
    other = _matrix.Matrix(import_module("scipy.sparse").csr_array(library.to_host(dense)))
    return library.from_host(to_array(combined(op, matrix, other, reflected)), device)


def negated(matrix: Matrix) -> Matrix:
    if matrix._dtype is BOOL:
        raise TypeError("bool values cannot be negated: convert them with astype")
    step = _Step((matrix,), matrix._dtype)
    return step.result(_native.negate(step.executor, step.load(matrix)))


def magnitudes(matrix: Matrix) -> Matrix:
    if matrix._dtype.kind in "bu":
        return matrix
    step = _Step((matrix,), matrix._dtype)
    csr = _native.absolute(step.executor, step.load(matrix))
    step.dtype = _arithmetic_of(np.empty(0, matrix._dtype).real.dtype).result
    return step.result(csr)


@in_default_fp_mode
def raised(matrix: Matrix, exponent: Any, dtype: Any) -> Matrix:
    if (number := _as_number(exponent)) is None:
        raise TypeError(f"the exponent must be a number, not {type(exponent).__name__}")
    if number == 0:
        raise NotImplementedError("the power 0 would fill the matrix with ones")
    if dtype is not None:
        matrix = converted(matrix, dtype)
    step = _Step((matrix,), np.result_type(matrix._dtype, number))
    with _advising_astype():
        return step.result(
            _native.power(step.executor, step.load(matrix), read_scalar("the exponent", number))
        )


@in_default_fp_mode
def converted(matrix: Matrix, wanted: Any) -> Matrix:
    dtype = TYPES[wanted] if isinstance(wanted, str) and wanted in TYPES else np.dtype(wanted)
    step = _Step((matrix,), dtype)
    if matrix._dtype == dtype:
        return matrix
    executor, holder = step.executor, holder_of(dtype)
    if dtype == BOOL:
        return step.result(_native.truths(executor, matrix._csr))
    with _advising_astype():
        if matrix._dtype == UINT64:
            return step.result(step.load(matrix).copied(executor))
        is_cut = holder is INT64 and matrix._dtype.kind == "f"
        csr = _native.truncate(executor, matrix._csr) if is_cut else matrix._csr
        return step.result(csr.converted(executor, NAMES[holder]))


def _by_columns(axis: Any) -> bool:
    if isinstance(axis, tuple) or (number := operator.index(axis)) not in (-2, -1, 0, 1):
        raise ValueError(f"axis must be 0, 1, -1, -2 or None, not {axis}")
    return number % 2 == 0


@in_default_fp_mode
def reduced(op: Op, matrix: Matrix, axis: int | None, keepdims: bool, explicit: bool = False) -> Any:
    dtype = matrix._dtype
    if op is Op.plus and dtype.kind in "biu":
        dtype = UINT64 if dtype.kind == "u" else INT64
    by_columns = axis is not None and _by_columns(axis)
    if op is not Op.plus and 0 in (matrix.shape if axis is None else [matrix.shape[not by_columns]]):
        raise ValueError(f"a matrix of shape {matrix.shape} has no element to take a {op.name}imum of")
    step = _Step((matrix,), dtype)
    executor, csr, how = step.executor, step.load(matrix), _native.Reduce(op, by_columns, explicit)
    if explicit and axis is None and matrix.nnz:
        # An empty row has no say.
        marks = _native.combine_with_number(executor, Op.plus, _native.truths(executor, csr), 1)
        counts = _native.reduce(
            executor, marks, _native.Reduce(Op.max, False, True), executor_on(HOST, NUMPY)
        )
        csr = _native.take_rows(executor, csr, np.flatnonzero(NUMPY.adopt(counts, HOST)))
    if keepdims:
        if axis is None:
            raise ValueError("keepdims needs an axis")
        return step.result(_native.reduce_to_line(executor, csr, how))
    lines = step.array(lambda host: _native.reduce(executor, csr, how, host))
    if axis is not None:
        return lines if op is Op.plus else import_module("scipy.sparse").coo_array(lines)
    if op is not Op.plus:
        return lines.min() if op is Op.min else lines.max()
    if dtype.kind in "iu":
        if not np.iinfo(dtype).min <= (total := sum(lines.tolist())) <= np.iinfo(dtype).max:
            raise OverflowError(f"{dtype} cannot hold the sum {total}: convert the matrix with astype")
        return dtype.type(total)
    with np.errstate(all="ignore"):
        return dtype.type(
            np.cumsum(lines, dtype=np.promote_types(dtype, np.float64))[-1] if len(lines) else 0
        )


def diagonal_of(matrix: Matrix, offset: int) -> Array:
    offset = operator.index(offset)
    if offset < 0:
        matrix = indexed(matrix, slice(-offset, None))
    elif offset > 0:
        matrix = indexed(matrix.T, slice(offset, None))
    step = _Step((matrix,), matrix._dtype)
    return step.array(lambda host: _native.diagonal(step.executor, matrix._csr, host))


def to_array(matrix: Matrix) -> Array:
    step = _Step((matrix,), matrix._dtype)
    return step.array(lambda host: _native.to_dense(step.executor, matrix._csr, host))


def _is_everything(key: object) -> bool:
    return key is Ellipsis or (isinstance(key, slice) and key == slice(None))


def _listed(key: Any, count: int, lines: str) -> Array:
    """The numbers of the lines that an index names."""
    if isinstance(key, slice):
        return np.arange(*key.indices(count))
    listed = np.asarray(library_for(key).to_host(key))
    if listed.dtype == BOOL and listed.shape == (count,):
        return np.flatnonzero(listed)
    if listed.ndim > 1 or (listed.size and listed.dtype.kind not in "iu"):
        raise IndexError(f"an index must be a slice, integers, or a bool for each of the {count} {lines}s")
    if len(outside := listed[(listed < -count) | (listed >= count)]):
        raise IndexError(f"{lines} {outside[0]} is outside the {count} {lines}s")
    return listed.astype(INT64).reshape(-1) % max(count, 1)


def _rows_of(matrix: Matrix, key: Any, lines: str) -> Matrix:
    if _is_everything(key):
        return matrix
    step, count = _Step((matrix,), matrix._dtype), matrix.shape[0]
    if isinstance(key, slice) and key.step in (None, 1):
        first, last, _ = key.indices(count)
        csr = _native.slice_rows(step.executor, matrix._csr, first, max(first, last))
    else:
        csr = _native.take_rows(step.executor, matrix._csr, _listed(key, count, lines))
    return step.result(csr, matrix._is_all_true, computed=False)


def indexed(matrix: Matrix, key: Any) -> Any:
    keys = key if isinstance(key, tuple) else (key,)
    if not 1 <= len(keys) <= 2:
        raise IndexError(f"a matrix takes one index or two, not {len(keys)}")
    rows, columns = (*keys, Ellipsis)[:2]
    ranks = [None if one is Ellipsis or isinstance(one, slice) else np.ndim(one) for one in (rows, columns)]
    if all(ranks):
        raise IndexError("a Matrix takes a list for one axis at a time, as in m[rows][:, columns]")
    part = _rows_of(matrix, rows, "row")
    if not _is_everything(columns):
        part = _rows_of(part.T, columns, "column").T
    if ranks == [0, 0]:
        return to_array(part)[0, 0]
    return part.to_scipy().reshape(-1) if 0 in ranks else part


def stacked(blocks: Iterable[Sparse], is_vertical: bool) -> Matrix:
    if is_factor(blocks):
        raise TypeError("the blocks must be a list of sparse matrices, not one matrix")
    matrices = []
    for block in blocks:
        if (matrix := as_matrix(block)) is None:
            raise TypeError(f"only sparse matrices can be stacked, not {type(block).__name__}")
        matrices.append(matrix)
    if not matrices:
        raise ValueError("there is no matrix to stack")
    step = _Step(matrices, reduce(np.promote_types, {matrix._dtype for matrix in matrices}))
    csr = _native.stack(
        step.executor, [step.load(matrix, computes=False) for matrix in matrices], is_vertical
    )
    return step.result(csr, all(matrix._is_all_true for matrix in matrices), computed=False)


def are_equal(matrix: Matrix, given: object) -> bool:
    if (other := as_matrix(given)) is None:
        raise TypeError(f"a Matrix can be compared with a sparse matrix, not {type(given).__name__}")
    if (matrix.shape, matrix.nnz) != (other.shape, other.nnz):
        return False
    pair = matrix, other
    step = _Step(pair, np.promote_types(matrix._dtype, other._dtype))
    if not _native.equal(step.executor, *(step.load(one, computes=False) for one in pair)):
        return False
    rounded = [one._dtype for one in pair if one._dtype in (INT64, UINT64) and one._dtype != step.dtype]
    if not rounded:
        return True
    try:  # Large integers may have been equal only as reals.
        return are_equal(*(converted(one, rounded[0]) for one in pair))
    except OverflowError:
        return False


@in_default_fp_mode
def selected(matrix: Matrix, given: Mapping[str, Any]) -> Matrix:
    options = read_options(given)
    if refused := options.keys() - SELECTIONS - {"memory_limit", "threads"}:
        raise ValueError(f"select cannot take {min(refused)}")
    mask = _matrix.operand_of("the mask", options["mask"]) if "mask" in options else None
    if mask and not mask.resident:
        guard(mask, executor_on(mask.device, mask.library))
    step = _Step((matrix,), matrix._dtype, *((mask.device, mask.library) if mask else ()))
    if "threads" in options:
        step.executor = executor_on(step.executor.device, NUMPY, options.pop("threads"))
    if mask:
        options["mask"] = mask.by_rows(step.executor, None)
    computes = "threshold" in options or "top_k" in options
    csr = _native.select(step.executor, step.load(matrix, computes), options)
    return step.result(csr, matrix._is_all_true, computed=False)


def vstack(blocks: Iterable[Sparse]) -> Matrix:
    """A `Matrix` of the blocks, each below the last. They are `Matrix` objects, or other sparse matrices.

    >>> a = rowmill.Matrix(sp.csr_array([[1, 2]]))
    >>> rowmill.vstack([a, 3 * a]).toarray()
    array([[1, 2],
           [3, 6]])
    """
    return stacked(blocks, is_vertical=True)


def hstack(blocks: Iterable[Sparse]) -> Matrix:
    """A `Matrix` of the blocks, each to the right of the last.

    >>> a = rowmill.Matrix(sp.csr_array([[1, 2]]))
    >>> rowmill.hstack([a, 3 * a]).toarray()
    array([[1, 2, 3, 6]])
    """
    return stacked(blocks, is_vertical=False)
