"""scikit-learn's neighbour estimators, with rowmill's exact search. It needs scikit-learn 1.6 or later.

>>> from rowmill.sklearn import NearestNeighbors
>>> points = sp.csr_array([[3.0, 0.0], [0.0, 4.0], [3.0, 1.0]])
>>> NearestNeighbors(n_neighbors=2).fit(points).kneighbors(points[:1])
(array([[0., 1.]]), array([[0, 2]]))
"""

import numbers
from typing import Any

import numpy as np
import scipy.sparse as sp
from joblib import effective_n_jobs
from sklearn import neighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Array
from ._matrix import Matrix
from ._neighbours import METRICS, nearest, within
from ._ranked_rows import order_within_rows

__all__ = ["KNeighborsTransformer", "NearestNeighbors", "RadiusNeighborsTransformer"]

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MINKOWSKI = {1: "manhattan", 2: "euclidean"}


class _Search:
    """Replaces the fit of scikit-learn's class. Its graphs and transforms are made from our answers."""

    metric: Any
    p: Any
    metric_params: Any
    n_jobs: int | None
    device: str | None
    _validate_params: Any

    def fit(self, X: Any, y: Any = None) -> Any:
        """Keeps a copy of the points on the device. `y` is ignored.

        >>> points = sp.csr_array([[0.0], [1.0], [5.0]])
        >>> search = rowmill.sklearn.NearestNeighbors(n_neighbors=1, radius=2).fit(points)
        >>> search.n_samples_fit_
        3
        """
        self._validate_params()
        self.effective_metric_ = self._chosen_metric()
        self.effective_metric_params_: dict[str, Any] = {}
        self._points = Matrix(self._checked(X, reset=True), device=self.device)
        self.n_samples_fit_ = self._n_features_out = self._points.shape[0]
        return self

    def _chosen_metric(self) -> Any:
        parameters = dict(self.metric_params or {})
        metric = _ALIASES.get(self.metric, self.metric)
        if metric == "minkowski":
            p = parameters.pop("p", self.p)
            if p not in _MINKOWSKI:
                raise ValueError(f"The metric 'minkowski' needs p = 1 or p = 2 here. Got p = {p!r}.")
            metric = _MINKOWSKI[p]
        if metric not in METRICS:
            known = sorted((*METRICS, *_ALIASES, "minkowski"))
            raise ValueError(f"Metric {self.metric!r} not valid. Use one of {known}.")
        if unknown := [name for name, value in parameters.items() if value is not None]:
            raise ValueError(f"The metric {self.metric!r} takes no metric_params here. Got {unknown}.")
        return metric

    def _checked(self, X: Any, reset: bool) -> Any:
        return sp.csr_array(
            validate_data(self, X, accept_sparse="csr", dtype=(np.float64, np.float32), reset=reset)
        )

    def _options(self) -> dict[str, Any]:
        threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        return {"metric": self.effective_metric_, "threads": threads}


class _KSearch(_Search):
    n_neighbors: Any

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """`(distances, indices)`, nearest first. Without `X`, a fitted point is not its own neighbour.

        >>> points = sp.csr_array([[0.0], [1.0], [5.0]])
        >>> search = rowmill.sklearn.NearestNeighbors(n_neighbors=1, radius=2).fit(points)
        >>> search.kneighbors()[1].tolist()
        [[1], [0], [1]]
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if not isinstance(k, numbers.Integral):
            raise TypeError(f"n_neighbors does not take {type(k)} value, enter integer value")
        if k <= 0:
            raise ValueError(f"Expected n_neighbors > 0. Got {k}")
        queries, fitted = None if X is None else self._checked(X, reset=False), self.n_samples_fit_
        if int(k) > fitted - (queries is None):
            relation, asked = ("<", fitted) if queries is None else ("<=", queries.shape[0])
            raise ValueError(
                f"Expected n_neighbors {relation} n_samples_fit, but n_neighbors = {k}, "
                f"n_samples_fit = {fitted}, n_samples = {asked}"
            )
        indices, distances = nearest(queries, self._points, int(k), **self._options())
        return (distances, indices) if return_distance else indices


class _RadiusSearch(_Search):
    radius: Any

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """`(distances, indices)`, each with an array for each query: by index, or nearest first if sorted.

        >>> points = sp.csr_array([[0.0], [1.0], [5.0]])
        >>> search = rowmill.sklearn.NearestNeighbors(n_neighbors=1, radius=2).fit(points)
        >>> [found.tolist() for found in search.radius_neighbors()[1]]
        [[1], [0], []]
        """
        check_is_fitted(self)
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        queries = None if X is None else self._checked(X, reset=False)
        graph = within(queries, self._points, self.radius if radius is None else radius, **self._options())
        if queries is None:
            graph = graph.to_scipy()
        order = order_within_rows(graph.indptr, graph.data) if sort_results else slice(None)

        def by_rows(entries: Array) -> Array:
            return np.fromiter(np.split(entries[order], graph.indptr[1:-1]), object, graph.shape[0])

        indices = by_rows(graph.indices.astype(np.intp))
        return (by_rows(graph.data), indices) if return_distance else indices


class NearestNeighbors(_KSearch, _RadiusSearch, neighbors.NearestNeighbors):  # type: ignore[misc]
    """scikit-learn's class, for the metrics of `rowmill.nearest`, and "minkowski" with p = 1 or 2.

    `device` is that of `rowmill.multiply`. `n_jobs` is the number of threads, by default all. The search is
    always exact, so `algorithm` and `leaf_size` change nothing.

    >>> from rowmill.sklearn import NearestNeighbors
    >>> NearestNeighbors(n_neighbors=1).fit([[0.0], [1.0], [3.0]]).kneighbors(return_distance=False).tolist()
    [[1], [0], [1]]
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str | None = None,
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            radius=radius,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
        )
        self.device = device


class KNeighborsTransformer(_KSearch, neighbors.KNeighborsTransformer):  # type: ignore[misc]
    """scikit-learn's class of this name. Its arguments mean what they do for our `NearestNeighbors`.

    >>> from rowmill.sklearn import KNeighborsTransformer
    >>> KNeighborsTransformer(n_neighbors=1).fit_transform([[0.0], [1.0], [3.0]]).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 2., 0.]])
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str | None = None,
    ) -> None:
        super().__init__(
            mode=mode,
            n_neighbors=n_neighbors,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
        )
        self.device = device


class RadiusNeighborsTransformer(_RadiusSearch, neighbors.RadiusNeighborsTransformer):  # type: ignore[misc]
    """scikit-learn's class of this name. Its arguments mean what they do for our `NearestNeighbors`.

    >>> from rowmill.sklearn import RadiusNeighborsTransformer
    >>> RadiusNeighborsTransformer(mode="connectivity").fit_transform([[0.0], [1.0], [3.0]]).toarray()
    array([[1., 1., 0.],
           [1., 1., 0.],
           [0., 0., 1.]])
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str | None = None,
    ) -> None:
        super().__init__(
            mode=mode,
            radius=radius,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
        )
        self.device = device
