"""The products, and their size."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any

from ._arrays import Array, is_dense
from ._bsr import with_call
from ._calls import Call, where_it_fits
from ._dense_operands import MixedCall, multiply_mixed, sample
from ._fp_mode import in_default_fp_mode
from ._gradients import differentiable, differentiable_sample, wants_gradient, without_gradients
from ._options import Options, Sparse, read_k, with_options_help
from ._results import ranked
from ._streamed import (
    by_rows,
    is_streamed,
    is_worth_stacking,
    row_results,
    stacked_ranks,
    streamed_product,
    transposed_product,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Size:
    """The size of a product."""

    rows: int
    cols: int
    nnz: int
    products: int
    """The scalar multiplications, even those that a mask skips."""
    bytes: int
    """Of the result as it is computed: 64-bit offsets, and narrow integers in int64."""
    upper_bound: bool
    """Whether `nnz` and `bytes` may be less, because an option looks at values."""


def size_from(fields: tuple[int, int, int, int, int, bool], swapped: bool) -> Size:
    rows, cols, nnz, products, size, upper_bound = fields
    if swapped:
        rows, cols, size = cols, rows, size + 8 * (cols - rows)
    return Size(rows, cols, nnz, products, size, upper_bound)


def triple_factors(r: Sparse, a: Sparse, p: Sparse | None) -> dict[str, Sparse]:
    """Two matrices are A and P."""
    return {"A": r, "P": a} if p is None else {"A": a, "P": p} if r is None else {"R": r, "A": a, "P": p}


_form = partial(with_call, "result", methodcaller("form"))


def _rank(factors: Mapping[str, Sparse], options: Mapping[str, Any]) -> tuple[Array, Array]:
    kind = MixedCall if any(map(is_dense, factors.values())) else Call
    return ranked(kind(factors, options, "ranks"))


def _compute(factors: Mapping[str, Sparse], options: Mapping[str, Any]) -> Sparse:
    is_mixed = "B" in factors and (is_dense(factors["B"]) or is_dense(factors["A"]))
    return where_it_fits(multiply_mixed if is_mixed else _form, factors, options)


def _product(factors: Mapping[str, Sparse], options: Mapping[str, Any]) -> Sparse:
    if wants_gradient(factors.values(), options):
        return differentiable(_compute, factors, options)
    return _compute(factors, options)


@with_options_help
def multiply(a: Sparse, b: Sparse, **options: Unpack[Options]) -> Sparse:
    """The product α·op(a)·op(b) + β·add, thinned by the options, with sorted indices.

    The operands are sparse arrays or matrices of SciPy or CuPy, or sparse tensors of PyTorch, and never
    change. The result is of the same kind and on the same device: in CSC or BSR if `a` is, in COO if `a` is
    such a tensor, and otherwise in CSR. Its type is NumPy's promotion of theirs. An entry that cancels stays,
    as a stored zero. Any operand may be a `Matrix`, and the result is one if `a` is.

    If `a` or `b` is a dense array or vector, so is the result. Tensors that require grad get their gradients,
    and a sparse one's has its pattern.

    `a` may be an iterator of blocks of rows, or a backed matrix of anndata. With `transpose_a=True`, `b` may
    then be another, or the same: only the sums and one block are held, as for a memory-mapped `a`.

    Raises
    ------
    ValueError
        Shapes do not match, a matrix is corrupt, options have no meaning, repeats are ambiguous, or the
        device is not there.
    TypeError
        Both operands are dense, or one has a type such as half.
    OverflowError
        An exact value does not fit the result's integer type.
    MemoryError
        The result does not fit, or the limit is too small.

    Examples
    --------
    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> rowmill.multiply(a, a).toarray()
    array([[1., 8.],
           [0., 9.]])
    >>> rowmill.multiply(a, a.T, top_k=1).toarray()
    array([[0., 6.],
           [0., 9.]])
    >>> rowmill.multiply(a, np.array([1.0, 10.0]))
    array([21., 30.])
    """
    rows, given = by_rows(a, options)
    if is_streamed(rows, b, given) and is_worth_stacking(rows, b, given):
        c = streamed_product(rows, b, given)
        return c if rows is a or is_dense(c) else c.tocsc()
    return _product({"A": a, "B": b}, options)


def top_k(a: Sparse, b: Sparse, k: int, **options: Unpack[Options]) -> tuple[Array, Array]:
    """`(indices, scores)`: the columns and values of each row's k largest entries of a·b, best first.

    Both are dense arrays of rows x k, and a vector `a` gives one row. A row with fewer entries is padded
    with the index −1 and a score that ranks last: −∞, or int64's least value. A tie goes to the lower column,
    and NaN ranks last. It takes the options of `multiply`, and goes by row. With `smallest=True` the best
    are the least, and the padding is +∞ or int64's greatest value.

    The arrays are NumPy's, or those of the operands' library, on their device. Indices are int64, and so are
    scores that are integers or truths. For many searches of one `b`, make it a `Matrix`. Either operand, or
    both, may be dense: with `mask=seen, complement_mask=True` it ranks the items that a user has not seen.
    `a` may come in blocks of rows, as for `multiply_in_blocks`.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> indices, scores = rowmill.top_k(a, rowmill.Matrix(a), 2)
    >>> indices.tolist(), scores.tolist()
    ([[1, 0], [1, -1]], [[8.0, 1.0], [9.0, -inf]])
    """
    k = read_k(k)
    if options.get("top_k") not in (None, k):
        raise TypeError(f"k is {k}, but the option top_k is {options['top_k']}")
    options["top_k"] = k
    rows, given = by_rows(a, options)
    if not is_streamed(rows, b, given):
        return where_it_fits(_rank, {"A": a, "B": b}, options)
    if given.get("per") == "column":
        raise ValueError("top_k goes by row: for each column's best, pass the transposes of B and A")
    if given.get("transpose_a"):
        ranks: tuple[Array, Array] = transposed_product(rows, b, given, ranks=True)
        return ranks
    kind = MixedCall if is_dense(b) else Call
    return stacked_ranks(row_results(rows, b, given, lambda call: iter([(0, ranked(call))]), "ranks", kind))


def sampled(
    x: Array, y: Array, pattern: Sparse, *, device: str | None = None, threads: int | None = None
) -> Sparse:
    """The product of two dense matrices, x·y, only at the entries that `pattern` stores (SDDMM).

    The result is of the pattern's kind, with sorted indices, and has the bits that `multiply` would give
    there. Its type is NumPy's promotion of those of x and y, with integers and bool as int64. It is fastest
    if x and `y.T` are in C's order. Tensors that require grad get their gradients.

    >>> x = np.array([[1.0, 2.0], [3.0, 4.0]])
    >>> rowmill.sampled(x, x.T, sp.csr_array([[0, 1], [0, 1]])).toarray()
    array([[ 0., 11.],
           [ 0., 25.]])
    """
    arrays = {"x": x, "y": y, "pattern": pattern}
    compute = partial(where_it_fits, sample, arrays, {"device": device, "threads": threads})
    if wants_gradient(arrays.values(), {}):
        return differentiable_sample(compute, x, y, pattern, threads)
    return compute()


def triple_product(r: Sparse, a: Sparse, p: Sparse | None = None, **options: Unpack[Options]) -> Sparse:
    """The product r·(a·p), with the bits of two calls of `multiply`. `triple_product(a, p)` is pᵀ·(a·p).

    It takes the options of `multiply`, but for transposes, conjugates, `score`, `per="column"`, "plus-pair"
    and "pattern". The semiring serves both products, and the other options apply to the second.

    >>> a = sp.csr_array([[2.0, -1.0], [-1.0, 2.0]])
    >>> p = sp.csr_array([[1.0], [1.0]])
    >>> rowmill.triple_product(p.T, a, p).toarray()
    array([[2.]])
    """
    return _product(triple_factors(r, a, p), options)


@in_default_fp_mode
def estimate(a: Sparse, b: Sparse, **options: Unpack[Options]) -> Size:
    """The size of what `multiply` would return, without forming it. Exact, unless it is marked as a bound.

    An option that looks at values makes it one. With a score, `top_k` counts every pair that could be kept.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> rowmill.estimate(a, a)
    Size(rows=2, cols=2, nnz=3, products=4, bytes=60, upper_bound=False)
    """
    with without_gradients((a, b), options):
        call = Call({"A": a, "B": b}, options, "size")
    size = size_from(call.run(call.native.estimate), call.layout.swapped)
    if not call.dense:
        return size
    elements = size.rows * size.cols
    return replace(size, nnz=elements, bytes=elements * call.arithmetic.computed.itemsize, upper_bound=False)
