"""Exact neighbours of sparse points."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, get_args

import numpy as np

from ._arrays import Array, DType
from ._calls import Call, where_it_fits
from ._options import Sparse, read_k, read_options
from ._results import ranked
from ._streamed import is_streamed, row_results, stacked_ranks

if TYPE_CHECKING:
    from typing_extensions import Unpack

Metric: TypeAlias = Literal["euclidean", "manhattan", "cosine", "correlation", "jaccard", "dice"]

METRICS: tuple[str, ...] = get_args(Metric)  # In the library's order.


class SearchOptions(TypedDict, total=False):
    """The keywords that `nearest` and `within` share with `multiply`."""

    allow: Array | None
    device: str | None
    gpu_memory: int | str | None
    threads: int | None
    type: str | DType | type[Any] | None
    repeats: Literal["sum", "min", "max"] | None
    progress: Callable[[float], object] | None


class _DifferencesCall(Call):
    takes_differences = True


def _number_of(metric: str) -> int:
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    return METRICS.index(metric)


def call_for(metric: int) -> type[Call]:
    return _DifferencesCall if METRICS[metric] in ("euclidean", "manhattan") else Call


def loaded_for(metric: str) -> dict[str, Any]:
    """Points are loaded as for a score: integers become doubles, and a correlation keeps all their zeros."""
    return {"transpose_b": True, "score": "pearson" if metric == "correlation" else "cosine"}


def require_points(k: int, points: int, among_themselves: bool) -> None:
    """For a search in parts, none of which can tell."""
    if k > points - among_themselves:
        but = ", and none is its own neighbour" if among_themselves else ""
        raise ValueError(f"k is {k}, but the data has only {points} points to choose from{but}")


def _as_points(given: Any) -> Sparse:
    if not isinstance(given, np.ndarray | list | tuple):
        return given
    from scipy.sparse import csr_array

    dense = np.asarray(given)
    if dense.ndim not in (1, 2):
        raise ValueError(f"points must be the rows of a matrix, but have shape {dense.shape}")
    return csr_array(dense.astype(np.float32) if dense.dtype == np.float16 else dense)


def _search(
    queries: Sparse | None,
    data: Sparse,
    metric: str,
    options: Mapping[str, Any],
    finish: Callable[[Call, int, bool], Any],
) -> Any:
    number, data = _number_of(metric), _as_points(data)
    asked = data if queries is None else _as_points(queries)
    shapes: list[tuple[int, ...]] = [getattr(points, "shape", ()) for points in (asked, data)]
    if len(shapes[1]) == 1:
        raise ValueError("data must be a matrix with a row for each point, not a vector")
    if all(shapes) and shapes[0][-1] != shapes[1][-1]:
        raise ValueError(f"queries has {shapes[0][-1]} features, but data has {shapes[1][-1]} features")

    def compute(factors: Mapping[str, Sparse], given: Mapping[str, Any]) -> Any:
        return finish(call_for(number)(factors, given, "ranks"), number, queries is None)

    factors = {"data" if queries is None else "queries": asked, "the data": data}
    return where_it_fits(compute, factors, {**options, **loaded_for(metric)})


def _nearest_in_blocks(
    queries: Any, data: Sparse, k: int, metric: str, options: Mapping[str, Any]
) -> tuple[Array, Array]:
    number, given = _number_of(metric), {**options, **loaded_for(metric), "top_k": k}
    data = _as_points(data)
    blocks = row_results(
        queries, data, given, lambda call: iter([(0, ranked(call))]), "ranks", call_for(number), number
    )
    allow = read_options(options).get("allow")
    require_points(k, data.shape[0] if allow is None else int(allow.sum()), among_themselves=False)
    return stacked_ranks(blocks)


def search_arguments(
    name: str, queries: Any, data: Any, last: Any, options: Mapping[str, Any]
) -> tuple[Any, Any, Any]:
    """Without queries, the others may have moved up."""
    if unknown := options.keys() - SearchOptions.__annotations__.keys():
        known = ", ".join(SearchOptions.__annotations__)
        raise TypeError(f"there is no option {min(unknown)!r}; there are {name}, metric, {known}")
    if data is None:
        queries, data = None, queries
    elif last is None and isinstance(data, numbers.Number):
        queries, data, last = None, queries, data
    if data is None or last is None:
        raise TypeError(f"the data must be given, and {name} as one number")
    return queries, data, last


def nearest(
    queries: Sparse | None = None,
    data: Sparse | None = None,
    k: int | None = None,
    *,
    metric: Metric = "euclidean",
    **options: Unpack[SearchOptions],
) -> tuple[Array, Array]:
    """`(indices, distances)` of each query's k nearest rows of `data`, nearest first. The search is exact.

    `nearest(data, k)` gives each point its neighbours among the others. A tie goes to the lower index. Both
    results are dense arrays of queries x k, in the operands' library; distances are float32 if the points
    are, and otherwise float64. For many searches of the same data, make it a `Matrix`, which keeps its index.

    Parameters
    ----------
    queries, data : sparse, Matrix or NumPy array
        A row for each point. The queries may come in blocks of rows, as for `multiply_in_blocks`.
    metric : "euclidean", "manhattan", "cosine", "correlation", "jaccard" or "dice"
        As `scipy.spatial.distance` defines it. The last two take every nonzero as true. A distance that is
        not defined is 1, or 0 between equal rows.
    allow : array of bool
        The rows of `data` that may be neighbours.
    device, gpu_memory, threads, type, repeats, progress
        As for `multiply`.

    Raises
    ------
    ValueError
        A value is NaN or infinite, there are fewer than k points to choose from, the metric is unknown, or
        the widths differ.

    Examples
    --------
    >>> points = sp.csr_array([[3.0, 0.0], [0.0, 4.0], [3.0, 1.0]])
    >>> indices, distances = rowmill.nearest(points[:1], points, 3)
    >>> indices.tolist(), distances.tolist()
    ([[0, 2, 1]], [[0.0, 1.0, 5.0]])
    >>> rowmill.nearest(points, 1, metric="manhattan")[0].tolist()
    [[2], [2], [0]]
    """
    queries, data, k = search_arguments("k", queries, data, k, options)
    count = read_k(k)
    if is_streamed(queries, data, options):
        return _nearest_in_blocks(queries, data, count, metric, options)

    def finish(call: Call, number: int, among_themselves: bool) -> tuple[Array, Array]:
        found = call.run(call.native.nearest, call.home, number, among_themselves, count)
        indices, distances = (call.library.adopt(array, call.home.device) for array in found)
        return (indices[0], distances[0]) if call.layout.ranks_vector else (indices, distances)

    result: tuple[Array, Array] = _search(queries, data, metric, options, finish)
    return result


def within(
    queries: Sparse | None = None,
    data: Sparse | None = None,
    radius: float | None = None,
    *,
    metric: Metric = "euclidean",
    **options: Unpack[SearchOptions],
) -> Sparse:
    """The graph of all pairs that are at most `radius` apart: CSR of queries x points, with their distances.

    `within(data, radius)` pairs each point with the others. A distance of 0 is stored, so read the graph's
    indices, and not its nonzeros. The other arguments and the errors are those of `nearest`.

    >>> points = sp.csr_array([[3.0, 0.0], [0.0, 4.0], [3.0, 1.0]])
    >>> graph = rowmill.within(points[:1], points, 1.0)
    >>> graph.indices.tolist(), graph.data.tolist()
    ([0, 2], [0.0, 1.0])
    """
    queries, data, radius = search_arguments("radius", queries, data, radius, options)
    if not isinstance(radius, numbers.Real):
        raise TypeError(f"radius must be a number, not {radius!r}")
    limit = float(radius)

    def finish(call: Call, number: int, among_themselves: bool) -> Sparse:
        return call.wrap(call.run(call.native.within, number, among_themselves, limit))

    return _search(queries, data, metric, options, finish)
