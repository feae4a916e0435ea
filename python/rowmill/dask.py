"""Lazy products of Dask arrays whose chunks are sparse matrices of SciPy or CuPy. See docs/dask.md.

Each has the bits of the same call in one process, however the operands are chunked.

>>> import dask.array as da, rowmill.dask
>>> x = da.from_array(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]), chunks=(1, 2))
>>> rowmill.dask.multiply(x, x, transpose_b=True).compute().toarray()
array([[5., 6.],
       [6., 9.]])
"""

from __future__ import annotations

from collections.abc import Mapping
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
import scipy.sparse as sp

from . import _neighbours, _products
from ._arrays import Array
from ._dask_graph import Chunks, Graph, Product
from ._neighbours import METRICS, Metric, SearchOptions
from ._options import Options, Sparse, read_k, read_options
from ._vectors import VECTORS

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["multiply", "nearest", "top_k"]

_REFUSED = {
    "dense": "convert the result with c.map_blocks(lambda chunk: chunk.toarray(), dtype=c.dtype)",
    "progress": "Dask reports its own",
    "gpu_memory": "choose smaller chunks",
}


def _sample_of(array: Chunks) -> Sparse:
    ones = np.ones((1, 1), array.dtype)
    return ones if array.is_dense else sp.csr_array(ones)


def _sample_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """For operands of 1 x 1. A call on those refuses what has no meaning, and tells the result's type."""
    sample = {name: value for name, value in options.items() if value is not None and name != "device"}
    for name in sample.keys() & {"add", "mask"}:
        sample[name] = _sample_of(Chunks(name, sample[name]))
    for name in sample.keys() & VECTORS:
        sample[name] = np.ones(1, getattr(sample[name], "dtype", bool if name == "allow" else float))
    read = read_options(sample)
    for name in read.keys() & _REFUSED:
        raise ValueError(f"rowmill.dask cannot take {name}: {_REFUSED[name]}")
    if "per" in read and ("top_k" in read or "relative_to" in read):
        raise ValueError('rowmill.dask cannot take per="column": pass the transposes of B and A')
    return sample


def _ranks(product: Product, k: int, scores: Any) -> tuple[da.Array, da.Array]:
    graph, ranked = product.graph, product.ranked_rows()

    def array(which: int, dtype: Any) -> da.Array:
        keys = [[graph.add("column", itemgetter(which), rows)] for rows in ranked]
        return graph.array(f"ranks-{which}", keys, (product.row_chunks, (k,)), product.dense_meta(dtype))

    return array(0, np.int64), array(1, scores.dtype)


def multiply(a: da.Array, b: da.Array | Array, **options: Unpack[Options]) -> da.Array:
    """`rowmill.multiply` as a Dask array, with chunks in CSR of the library that those of `a` are from.

    Either operand, `add`, `mask` and the vectors may be Dask arrays with any known chunks, or in memory. The
    result has the row chunks of op(a) and the column chunks of op(b); under `top_k` or `relative_to`, whole
    rows. A task has one thread, unless `threads` says otherwise. It takes all options but `dense`,
    `gpu_memory`, `progress` and `per="column"`.

    If `b` is a NumPy matrix or vector, the result is a dense Dask array with chunks of whole rows.

    >>> import dask.array as da, rowmill.dask
    >>> x = da.from_array(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]), chunks=(1, 2))
    >>> rowmill.dask.multiply(x, x, transpose_a=True).compute().toarray()
    array([[ 1.,  2.],
           [ 2., 13.]])
    """
    if isinstance(b, np.ndarray) and b.ndim == 1:
        options.pop("transpose_b", None)
        column: da.Array = multiply(a, b[:, None], **options)[:, 0]
        return column
    left, right = Chunks("A", a), Chunks("B", b, may_be_dense=True)
    if right.is_dense:
        options.pop("dense", None)
    dtype = _products.multiply(_sample_of(left), _sample_of(right), **_sample_options(options)).dtype
    product = Product(Graph("multiply", a, b, options), left, right, options)
    if right.is_dense:
        return product.graph.array("result", *product.dense_blocks(), np.empty((0, 0), dtype))
    keys, chunks = product.blocks(dtype)
    return product.graph.array("result", keys, chunks, product.sparse_meta(dtype))


def top_k(a: da.Array, b: da.Array, k: int, **options: Unpack[Options]) -> tuple[da.Array, da.Array]:
    """`rowmill.top_k` as two dense Dask arrays, with the row chunks of op(a). Compute them in one call.

    >>> import dask, dask.array as da, rowmill.dask
    >>> x = da.from_array(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]), chunks=(1, 2))
    >>> indices, scores = dask.compute(*rowmill.dask.top_k(x, x, 1, transpose_b=True))
    >>> indices.tolist(), scores.tolist()
    ([[1], [1]], [[6.0], [9.0]])
    """
    left, right = Chunks("A", a), Chunks("B", b)
    _, scores = _products.top_k(_sample_of(left), _sample_of(right), k, **_sample_options(options))
    given: dict[str, Any] = {**options, "top_k": read_k(k)}
    return _ranks(Product(Graph("top-k", a, b, given), left, right, given), given["top_k"], scores)


def nearest(
    queries: da.Array | None = None,
    data: da.Array | None = None,
    k: int | None = None,
    *,
    metric: Metric = "euclidean",
    **options: Unpack[SearchOptions],
) -> tuple[da.Array, da.Array]:
    """`rowmill.nearest` as two dense Dask arrays, with the row chunks of the queries.

    `nearest(data, k)` gives each point its neighbours among the others. `allow` is computed at once.

    >>> import dask, dask.array as da, rowmill.dask
    >>> points = da.from_array(sp.csr_array([[3.0, 0.0], [0.0, 4.0], [3.0, 1.0]]), chunks=(2, 2))
    >>> rowmill.dask.nearest(points, 1, metric="manhattan")[0].compute().tolist()
    [[2], [2], [0]]
    """
    queries, data, k = _neighbours.search_arguments("k", queries, data, k, options)
    count, points = read_k(k), Chunks("the data", data)
    asked = Chunks("queries", data if queries is None else queries)
    samples = _sample_of(asked), _sample_of(points)
    _, distances = _neighbours.nearest(*samples, 1, metric=metric, **_sample_options(options))
    if asked.shape[1] != points.shape[1]:
        raise ValueError(f"queries has {asked.shape[1]} features, but data has {points.shape[1]} features")
    given = {**options, **_neighbours.loaded_for(metric), "top_k": count, "drop_diagonal": queries is None}
    product = Product(
        Graph("nearest", queries, data, metric, given), asked, points, given, METRICS.index(metric)
    )
    allow = options.get("allow")
    _neighbours.require_points(count, points.shape[0] if allow is None else int(allow.sum()), queries is None)
    return _ranks(product, count, distances)
