"""Many small dense products at once, and block-tridiagonal solvers, for NumPy, CuPy and PyTorch.

Values are float32, float64 or their complex; integers count as float64. Every call takes `device` and
`threads` as `rowmill.multiply` does, and gives arrays of the kind and on the device that it was given.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import NUMPY, Array, DType, PyTorch, library_for
from ._dense import Operands
from ._devices import name_of
from ._forks import TakesTurns
from ._formats import format_of, indices
from ._fp_mode import in_default_fp_mode
from ._options import Sparse, read_count, read_flag, read_scalar
from ._snapshots import other_code_may_run
from ._values import MOST_INT64

__all__ = ["LineSolver", "Sweeps", "gemm", "solve_tridiagonal"]


def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None


def _as_batch(operands: Operands, array: Array, batch: tuple[int, ...]) -> Array:
    """Matrices under one index, broadcast to `batch`. A copy only if no one stride steps through them."""
    matrix = tuple(array.shape[-2:])
    array = operands.usable(array)
    if math.prod(array.shape[:-2]) == 1:  # The library broadcasts a single one.
        return array.reshape(1, *matrix)
    return operands.library.module.broadcast_to(array, batch + matrix).reshape(math.prod(batch), *matrix)


@in_default_fp_mode
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    transpose_a: bool = False,
    transpose_b: bool = False,
    conjugate_a: bool = False,
    conjugate_b: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """alpha * a @ b + beta * c, for each matrix of a batch.

    `a` has shape (..., m, k) and `b` has (..., k, n), after any transposes, with any strides. They broadcast
    as in `numpy.matmul`, and a vector is a row on the left and a column on the right. A given `c` is
    overwritten and returned, and must not overlap `a` or `b`; with a `beta` of 0 its values are never read.

    >>> a = np.arange(8.0).reshape(2, 2, 2)
    >>> rowmill.batched.gemm(a, a, transpose_b=True)[1]
    array([[41., 59.],
           [59., 85.]])
    >>> rowmill.batched.gemm(np.ones((7, 1, 2, 3)), np.ones((5, 3, 4))).shape
    (7, 5, 2, 4)
    """
    operands = Operands(device, threads, a=a, b=b, **({} if c is None else {"c": c}))
    alpha, beta = complex(read_scalar("alpha", alpha)), complex(read_scalar("beta", beta))
    transpose_a, transpose_b = read_flag("transpose_a", transpose_a), read_flag("transpose_b", transpose_b)
    conjugate_a, conjugate_b = read_flag("conjugate_a", conjugate_a), read_flag("conjugate_b", conjugate_b)
    if alpha.imag or beta.imag:
        operands.dtype = np.promote_types(operands.dtype, np.complex64)
    shapes = f"a of shape {tuple(a.shape)} by b of shape {tuple(b.shape)}"
    if 0 in (a.ndim, b.ndim):
        raise ValueError(f"cannot multiply {shapes}: they must be (..., m, k) and (..., k, n)")
    batch = _broadcast(tuple(a.shape[:-2]), tuple(b.shape[:-2]))
    if batch is None:
        raise ValueError(f"cannot multiply {shapes}: their leading dimensions do not broadcast")
    a_cols = a.shape[-2 if transpose_a and a.ndim > 1 else -1]
    b_rows = b.shape[-1 if transpose_b or b.ndim == 1 else -2]
    if a_cols != b_rows:
        after = " after the transposes" if transpose_a or transpose_b else ""
        raise ValueError(f"cannot multiply {shapes}: a has {a_cols} columns and b has {b_rows} rows{after}")
    rows = [a.shape[-1 if transpose_a else -2]] if a.ndim > 1 else []
    cols = [b.shape[-2 if transpose_b else -1]] if b.ndim > 1 else []
    shape = (*batch, *rows, *cols)
    if c is None:
        if beta != 0:
            raise ValueError("beta needs c")
        c = operands.empty(shape)
    elif tuple(c.shape) != shape:
        raise ValueError(f"the product of {shapes} has shape {shape}, but c has {tuple(c.shape)}")

    def prepared(array: Array, is_left: bool, transpose: bool, conjugate: bool) -> tuple[int, Any]:
        if array.ndim == 1:
            array = array[None, :] if is_left != transpose else array[:, None]
        with operands.library.on(operands.home):
            matrices = _as_batch(operands, array.conj() if conjugate and not transpose else array, batch)
        return (2 if conjugate else 1) if transpose else 0, operands.lend(matrices)

    op_a, left = prepared(a, True, transpose_a, conjugate_a)
    op_b, right = prepared(b, False, transpose_b, conjugate_b)
    with operands.writing("c", c, (math.prod(batch), math.prod(rows), math.prod(cols))) as result:
        _native.batched_gemm(operands.executor, op_a, op_b, alpha, left, right, beta, result)
    return c


@in_default_fp_mode
def solve_tridiagonal(
    lower: Array,
    diagonal: Array,
    upper: Array,
    rhs: Array,
    *,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """Solves lower[l, i] @ y[l, i - 1] + diagonal[l, i] @ y[l, i] + upper[l, i] @ y[l, i + 1] = rhs[l, i].

    The blocks have shape (lines, length, n, n), and `rhs` has (lines, length, n), or (lines, length, n, k)
    for k right-hand sides. Scalar systems may leave out n. `lower[:, 0]` and `upper[:, -1]` are never read.
    A 1 in place of lines or length broadcasts, as for constant coefficients.
    Lines that need it are solved with pivoting between their rows. A line that is singular to working
    precision is a ValueError that names it.

    >>> beside, diagonal = np.full((1, 3), -1.0), np.full((1, 3), 2.0)
    >>> rowmill.batched.solve_tridiagonal(beside, diagonal, beside, np.array([[0.0, 0.0, 4.0]]))
    array([[1., 2., 3.]])
    """
    operands = Operands(device, threads, lower=lower, diagonal=diagonal, upper=upper, rhs=rhs)
    shapes, given = [tuple(part.shape) for part in (lower, diagonal, upper)], tuple(rhs.shape)
    block = shapes[1][2:]
    alike = all(len(shape) in (2, 4) and shape[2:] == block == block[::-1] for shape in shapes)
    common = _broadcast(*(shape[:2] for shape in shapes)) if alike else None
    if common is None:
        raise ValueError(
            "lower, diagonal and upper must broadcast to one shape, (lines, length, n, n), "
            f"not {shapes[0]}, {shapes[1]} and {shapes[2]}"
        )
    leading = common + block[:1]
    fits = len(given) - len(leading) in (0, 1) and given[2 : len(leading)] == block[:1]
    batch = _broadcast(common, given[:2]) if fits else None
    if batch is None:
        kind = "blocks, (lines, length, n, n)" if block else "scalars, (lines, length)"
        hint = "" if block or len(given) < 3 else "; one block for all rows has shape (1, 1, n, n)"
        raise ValueError(
            f"lower, diagonal and upper of shape {common + block} hold {kind}, so rhs must have shape "
            f"{leading}, or one more dimension after it, not {given}{hint}"
        )
    size, columns, length = math.prod(block[:1]), math.prod(given[len(leading) :]), batch[1]
    solution = operands.empty(batch + given[2:])
    with operands.library.on(operands.home):
        blocks = [
            operands.lend(_as_batch(operands, part.reshape(*part.shape[:2], size, size), batch))
            for part in (lower, diagonal, upper)
        ]
        vectors = [
            operands.lend(part.reshape(math.prod(batch), size, columns))
            for part in (operands.library.module.broadcast_to(rhs, solution.shape), solution)
        ]
    _native.solve_tridiagonal(operands.executor, length, *blocks, *vectors)
    return solution


class Sweeps(NamedTuple):
    """What `LineSolver.apply` did."""

    y: Array
    sweeps: int
    converged: bool  # Whether a tolerance was given and met.
    norms: Array  # Of D⁻¹(x - A y) before each sweep, in NumPy, with a column for each of x's.


class _Blocks:
    """A user's block matrix on its way to the native layer."""

    def __init__(self, a: Sparse, device: object, threads: int | None) -> None:
        library = library_for(a)
        if isinstance(a, tuple) and len(a) == 3:
            values, columns, offsets = a
        elif format_of(a, library) not in ("bsr", "csr"):
            raise TypeError(f"a must be in BSR or CSR, or be (data, indices, indptr), not {type(a).__name__}")
        elif isinstance(library, PyTorch):
            library.device(a)  # Its values may not say that it requires grad.
            values, columns, offsets = a.values(), a.col_indices(), a.crow_indices()
        else:
            values, columns, offsets = a.data, a.indices, a.indptr
        Operands(None, None, data=values, indices=columns, indptr=offsets)  # Refuses a mix.
        self.operands = operands = Operands(device, threads, a=values)
        self.values = values.reshape(-1, 1, 1) if values.ndim == 1 else values
        if self.values.ndim != 3 or columns.ndim != 1 or offsets.ndim != 1:
            raise ValueError(f"a's values must have shape (blocks, n, n), not {tuple(values.shape)}")
        rows = len(offsets) - 1
        if not isinstance(a, tuple) and tuple(a.shape) != (rows * self.values.shape[1],) * 2:
            raise ValueError(f"a must be square, but has shape {tuple(a.shape)}")
        library = operands.library
        offsets, columns = indices(offsets, library), indices(columns[: len(values)], library)
        if other_code_may_run():
            offsets, columns = library.copy(offsets, None), library.copy(columns, None)
        self.graph = _native.Csr.borrow(rows, rows, library.lend(offsets), library.lend(columns), None)

    def lend(self, dtype: DType) -> Any:
        return self.operands.library.lend(self.operands.library.cast(self.values, dtype))


def _listed(lines: Iterable[Iterable[int]] | None) -> tuple[Array, Array]:
    """Offsets and rows."""

    def on_host(numbers: Any) -> Any:
        return numbers if library_for(numbers) is NUMPY else numbers.tolist()

    members = [] if lines is None else [np.asarray(on_host(line)) for line in on_host(lines)]
    for number, line in enumerate(members):
        if line.ndim != 1 or (line.size and line.dtype.kind not in "iu"):
            raise TypeError(f"lines must be lists of integers, but line {number} is {line!r}")
        if line.dtype == np.uint64 and line.max(initial=0) > MOST_INT64:
            raise ValueError(f"line {number} names block row {line.max()}, which no matrix has")
    rows = np.concatenate([np.empty(0, np.int64), *members], dtype=np.int64, casting="unsafe")
    return np.cumsum([0, *map(len, members)], dtype=np.int64), rows


class LineSolver(TakesTurns):
    """Splits A = D + R, where D is block-tridiagonal along lines of block rows, and factors D.

    `a` is a square BSR matrix of SciPy or PyTorch, a CSR matrix (whose blocks are 1 x 1), or the dense
    arrays `(data, indices, indptr)` of one, since CuPy has no BSR. `lines` has a list of block rows for each
    line; a row in none is a line by itself, so no lines means block Jacobi. The solver keeps neither.

    >>> a = sp.bsr_array(np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]]), blocksize=(1, 1))
    >>> rowmill.batched.LineSolver(a, [[0, 1, 2]]).apply(np.array([0.0, 0.0, 4.0])).y
    array([1., 2., 3.])
    """

    @in_default_fp_mode
    def __init__(
        self,
        a: Sparse,
        lines: Iterable[Iterable[int]] | None = None,
        *,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        blocks = _Blocks(a, device, threads)
        operands = blocks.operands
        self._dtype = operands.dtype
        self._device = name_of(operands.device)
        super().__init__()
        self._solver = _native.LineSolver(
            operands.executor, blocks.graph, blocks.lend(self._dtype), *_listed(lines)
        )

    def _require_castable(self, name: str, values: Array, operands: Operands) -> None:
        """Refuses a vector, or a column, that would lose more than rounding in the solver's type."""
        dtype = operands.library.dtype(values)
        if not np.can_cast(dtype, self._dtype, "same_kind"):
            raise TypeError(f"{name} is {dtype}, but the solver's matrix is {self._dtype}")
        if dtype.kind not in "fc" or np.can_cast(dtype, self._dtype) or not len(values):
            return
        limits = np.finfo(self._dtype)
        with operands.library.on(operands.home):
            columns = operands.library.module.amax(abs(values), 0).reshape(-1).tolist()
        for size in columns:
            if 0 < size < float(limits.tiny) or float(limits.max) < size < np.inf:
                raise OverflowError(
                    f"the largest value of {name} is {size:g}, outside the range of {self._dtype}"
                )

    @in_default_fp_mode
    def factor(self, a: Sparse) -> None:
        """Factors new values on the same pattern. A singular line is a ValueError.

        >>> a = sp.csr_array([[2.0, -1.0], [-1.0, 2.0]])
        >>> solver = rowmill.batched.LineSolver(a, [[0, 1]])
        >>> solver.factor(2 * a)
        >>> solver.apply(np.array([1.0, 1.0])).y.round(6)
        array([0.5, 0.5])
        """
        blocks = _Blocks(a, self._device, None)
        self._require_castable("a", blocks.values.reshape(-1), blocks.operands)
        with self._turn:
            self._solver.factor(blocks.operands.executor, blocks.graph, blocks.lend(self._dtype))

    @in_default_fp_mode
    def apply(
        self,
        x: Array,
        y: Array | None = None,
        *,
        sweeps: int = 1,
        omega: float = 1.0,
        tolerance: float | None = None,
        report_norms: bool = True,
    ) -> Sweeps:
        """Sweeps y = (1 - omega) y + omega D⁻¹(x - R y), in the type of the solver's matrix.

        `x` is a vector, or has one in each column. A given `y` is the start, and is overwritten; without one
        the start is zero. With a `tolerance`, it stops once the norm of D⁻¹(x - A y) has fallen to that share
        of its first value in every column, and that of x - A y to 100 times that share of x's; or after
        `sweeps`. A column whose norm is not finite stops counting, and the result is then not converged.

        >>> a = sp.csr_array([[2.0, -1.0], [-1.0, 2.0]])
        >>> solver = rowmill.batched.LineSolver(a, [[0, 1]])
        >>> solver.apply(np.array([1.0, 1.0])).y.round(6)
        array([1., 1.])
        """
        operands = Operands(self._device, None, x=x, **({} if y is None else {"y": y}))
        operands.dtype = self._dtype
        if x.ndim not in (1, 2) or (y is not None and y.shape != x.shape):
            raise ValueError(f"x must be a vector or a matrix, and y must have its shape, {tuple(x.shape)}")
        self._require_castable("x", x, operands)
        sweeps, omega = read_count("sweeps", sweeps), float(omega)
        report_norms = read_flag("report_norms", report_norms)
        tolerance = None if tolerance is None else float(tolerance)
        result = operands.empty(tuple(x.shape)) if y is None else y
        with self._turn, operands.writing("y", result) as iterate:
            done, converged, norms = self._solver.apply(
                operands.executor,
                operands.lend(x),
                iterate,
                sweeps,
                omega,
                y is None,
                tolerance,
                report_norms,
            )
        return Sweeps(result, done, converged, np.array(norms, float).reshape(len(norms), *x.shape[1:]))
