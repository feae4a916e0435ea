"""The functions of sparse_dot_topn 1.2, with its arguments, defaults and results.

Where that package leaves the choice open, a tie goes to the lower column, and an unsorted row rises by
column. An integer that does not fit raises `OverflowError`. SciPy's sparse arrays are taken too.

>>> from rowmill.compat.sparse_dot_topn import sp_matmul_topn
>>> a = sp.csr_matrix([[1.0, 2.0], [0.0, 3.0]])
>>> sp_matmul_topn(a, a, top_n=1).toarray()
array([[0., 8.],
       [0., 9.]])
"""

import operator
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._options import Sparse
from .._products import multiply
from .._ranked_rows import order_within_rows

__all__ = ["awesome_cossim_topn", "sp_matmul", "sp_matmul_topn", "zip_sp_matmul_topn"]

_INDEX_TYPES = np.dtype(np.int32), np.dtype(np.int64)
_VALUE_TYPES = (*_INDEX_TYPES, np.dtype(np.float32), np.dtype(np.float64))


def _require_matrix(name: str, matrix: Sparse) -> None:
    if not sp.issparse(matrix) or matrix.format not in ("csr", "csc", "coo") or matrix.ndim != 2:
        raise TypeError(f"{name} must be a SciPy matrix in CSR, CSC or COO, not {type(matrix).__name__}")
    if matrix.dtype not in _VALUE_TYPES:
        raise TypeError(f"{name} must hold integers or floats of 32 or 64 bits, not {matrix.dtype}")


def _factors(a: Sparse, b: Sparse) -> tuple[Sparse, Sparse]:
    """The shapes tell which are given as their transposes."""
    _require_matrix("A", a)
    _require_matrix("B", b)
    if a.shape[1] != b.shape[0]:
        if a.format == b.format == "csc" and a.shape[0] == b.shape[1]:
            a = a.T
        elif a.shape[1] != b.shape[1]:
            raise ValueError(f"A and B have incompatible shapes: {a.shape} and {b.shape}")
        b = b.T
    if a.dtype.kind != b.dtype.kind:
        raise TypeError(f"A holds {a.dtype} and B holds {b.dtype}: both must be integers, or both floats")
    return a.tocsr(), b


def _product(a: Sparse, b: Sparse, n_threads: int | None, idx_dtype: Any, **options: Any) -> Sparse:
    if idx_dtype is not None and idx_dtype not in _INDEX_TYPES:
        raise TypeError(f"idx_dtype must be an integer type of 32 or 64 bits, not {idx_dtype}")
    threads = n_threads or 1
    if threads < 0:
        threads = max(len(os.sched_getaffinity(0)) - 1, 1)
    c = sp.csr_matrix(multiply(a, b, drop_zeros=True, threads=threads, **options))
    # SciPy gives that package's results the narrowest indices that hold them, whatever it asks for.
    return sp.csr_matrix((c.data, c.indices, c.indptr), c.shape)


def _best_first(c: Sparse) -> Sparse:
    order = order_within_rows(c.indptr, ~c.data if c.dtype.kind == "i" else -c.data)
    return sp.csr_matrix((c.data[order], c.indices[order], c.indptr), c.shape)


def sp_matmul(A: Sparse, B: Sparse, n_threads: int | None = None, idx_dtype: Any = None) -> Sparse:
    """A·B without its zeros, as a `csr_matrix`; or A·Bᵀ, if only that is defined.

    `n_threads` is 1 by default, and −1 takes all cores but one.

    >>> from rowmill.compat.sparse_dot_topn import sp_matmul
    >>> sp_matmul(sp.csr_matrix([[1.0, 2.0]]), sp.csr_matrix([[3.0, 4.0]])).toarray()
    array([[11.]])
    """
    return _product(*_factors(A, B), n_threads, idx_dtype)


def sp_matmul_topn(
    A: Sparse,
    B: Sparse,
    top_n: int,
    threshold: float | None = None,
    sort: bool = False,
    density: float | None = None,
    n_threads: int | None = None,
    idx_dtype: Any = None,
) -> Sparse:
    """Each row's `top_n` largest values of `sp_matmul(A, B)` that exceed `threshold`.

    With `sort`, a row's entries are stored from the largest down. `density` changes nothing.

    >>> from rowmill.compat.sparse_dot_topn import sp_matmul_topn
    >>> sp_matmul_topn(sp.csr_matrix([[1.0]]), sp.csr_matrix([[2.0, 1.0, 3.0]]), 2, sort=True).indices
    array([2, 0], dtype=int32)
    """
    a, b = _factors(A, B)
    if operator.index(top_n) == 0:
        return sp.csr_matrix((a.shape[0], b.shape[1]), dtype=np.promote_types(a.dtype, b.dtype))
    if threshold is not None:
        # That package compares in the values' type.
        dtype = np.promote_types(a.dtype, b.dtype)
        threshold = int(np.rint(threshold)) if dtype.kind == "i" else float(dtype.type(threshold))
    c = _product(a, b, n_threads, idx_dtype, top_k=top_n, threshold=threshold)
    return _best_first(c) if sort else c


def zip_sp_matmul_topn(top_n: int, C_mats: Sequence[Sparse]) -> Sparse:
    """Each row's `top_n` largest values, from the largest down, of some results that lie side by side.

    >>> from rowmill.compat.sparse_dot_topn import zip_sp_matmul_topn
    >>> zip_sp_matmul_topn(2, [sp.csr_matrix([[2.0, 1.0]]), sp.csr_matrix([[3.0]])]).toarray()
    array([[2., 0., 3.]])
    """
    if len(C_mats) == 0:
        raise ValueError("C_mats must hold at least one matrix")
    for part in C_mats:
        _require_matrix("each of C_mats", part)
    if len({part.shape[0] for part in C_mats}) > 1:
        raise ValueError("each of C_mats must have the same number of rows")
    whole = sp.hstack([part.tocsr() for part in C_mats], format="csr")
    identity = sp.identity(whole.shape[0], whole.dtype, format="csr")
    return sp_matmul_topn(identity, whole, top_n, sort=True)


def awesome_cossim_topn(
    A: Sparse,
    B: Sparse,
    ntop: int,
    lower_bound: float = 0,
    use_threads: bool = False,
    n_jobs: int = 1,
    return_best_ntop: bool | None = None,
    test_nnz_max: None = None,
) -> Any:
    """The deprecated form of `sp_matmul_topn`, always sorted. It may also return the longest row's length.

    >>> import warnings
    >>> from rowmill.compat.sparse_dot_topn import awesome_cossim_topn
    >>> with warnings.catch_warnings(record=True):
    ...     warnings.simplefilter("always")
    ...     awesome_cossim_topn(sp.csr_matrix([[1.0]]), sp.csr_matrix([[2.0, -1.0]]), 2).toarray()
    array([[2., 0.]])
    """
    if test_nnz_max is not None:
        raise TypeError("test_nnz_max is no longer supported: leave it out")
    warnings.warn("awesome_cossim_topn is deprecated: call sp_matmul_topn", DeprecationWarning, stacklevel=2)
    c = sp_matmul_topn(A, B, ntop, lower_bound, sort=True, n_threads=n_jobs if use_threads is True else None)
    return (c, np.diff(c.indptr).max()) if return_best_ntop else c
