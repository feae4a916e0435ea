"""Markov clustering of ca-AstroPh to convergence, with SciPy's products and pruning and with rowmill's."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import rowmill
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from jobs import Row, Settings, compared, require
from tables import milliseconds
from timer import best_after_warm_up

# The threshold, what it is relative to, and how many entries a column keeps at most.
PRUNINGS = [(0.01, "max", 50), (0.001, "sum", 200)]


def keep_largest(matrix: sp.csr_array | sp.csc_array, k: int) -> None:
    """Top-k of each row of CSR or column of CSC, with ties to the lower index. No value may be 0."""
    for line in np.flatnonzero(np.diff(matrix.indptr) > k):
        entries = slice(matrix.indptr[line], matrix.indptr[line + 1])
        values, indices = matrix.data[entries], matrix.indices[entries]
        last = np.partition(values, -k)[-k]
        values[values < last] = 0
        if surplus := np.count_nonzero(values) - k:
            tied = np.flatnonzero(values == last)
            values[tied[np.argsort(indices[tied])[-surplus:]]] = 0
    matrix.eliminate_zeros()
    matrix.sort_indices()


def scipy_step(flow: sp.csc_array, threshold: float, relative_to: str, top_k: int) -> sp.csc_array:
    square = flow @ flow
    measures = (np.maximum if relative_to == "max" else np.add).reduceat(square.data, square.indptr[:-1])
    square.data *= square.data > np.repeat(threshold * measures, np.diff(square.indptr))
    square.eliminate_zeros()
    keep_largest(square, top_k)
    return square


def rowmill_step(
    settings: Settings, flow: sp.csc_array, threshold: float, relative_to: str, top_k: int
) -> sp.csc_array:
    return rowmill.multiply(
        flow,
        flow,
        threshold=threshold,
        relative_to=relative_to,
        top_k=top_k,
        per="column",
        device=settings.device,
        threads=settings.threads,
    )


def cluster(
    graph: sp.csc_array,
    step: Callable[..., sp.csc_array],
    pruning: tuple[float, str, int],
    spent: list[float],
) -> tuple[int, NDArray[np.int32]]:
    """The number of steps and each node's cluster. The seconds of all steps are added to the list."""
    flow, steps, seconds = graph.copy(), 0, 0.0
    while True:
        starts = flow.indptr[:-1]
        flow.data /= np.repeat(np.add.reduceat(flow.data, starts), np.diff(flow.indptr))
        unevenness = np.maximum.reduceat(flow.data, starts) - np.add.reduceat(flow.data**2, starts)
        if steps > 0 and unevenness.max() < 1e-6:
            spent.append(seconds)
            return steps, connected_components(flow, directed=False)[1]
        start = time.perf_counter()
        flow = step(flow, *pruning)
        seconds += time.perf_counter() - start
        steps += 1
        flow.data **= 2


def rows(settings: Settings) -> Iterator[Row]:
    links = settings.matrix("ca-AstroPh").tocsc()
    if settings.small:
        links = links[:400, :400]
    graph = sp.csc_array((links + sp.eye_array(links.shape[0])).sign())
    for pruning in PRUNINGS:
        their_steps: list[float] = []
        our_steps: list[float] = []
        theirs, (_, expected) = settings.timed(partial(cluster, graph, scipy_step, pruning, their_steps))
        step = partial(rowmill_step, settings)
        ours, (steps, clusters) = settings.timed(partial(cluster, graph, step, pruning, our_steps))
        require(np.array_equal(clusters, expected), "the clusters are SciPy's")
        their_products, our_products = best_after_warm_up(their_steps), best_after_warm_up(our_steps)
        yield {
            "job": "over {} of the {}, top {}".format(*pruning),
            "steps": str(steps),
            "clusters": f"{clusters.max() + 1:,}",
            **compared("SciPy", theirs, ours),
            "products and pruning, SciPy (ms)": milliseconds(their_products),
            "the same, rowmill (ms)": milliseconds(our_products),
            "their speed-up": f"{their_products / our_products:.1f}",
        }
