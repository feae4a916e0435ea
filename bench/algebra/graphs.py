"""The four graph algorithms of examples/python, beside python-graphblas's.

GraphBLAS updates its results in place, as LAGraph's algorithms do, and needs none of the examples' detours.
"""

import runpy
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import rowmill

from algebra import GRAPHS, graph_named
from jobs import Row, Settings, compared, peer, require

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
SOURCES = 8
TRUSS = 4


def start_of(gb: Any, graph: Any, sources: list[int], value: object) -> Any:
    return gb.Matrix.from_coo(range(len(sources)), sources, value, nrows=len(sources), ncols=graph.ncols)


def levels(gb: Any, graph: Any, sources: list[int]) -> Any:
    frontier = start_of(gb, graph, sources, True)
    found = gb.Matrix(int, *frontier.shape)
    step = gb.semiring.any_pair[bool]
    level = 0
    while frontier.nvals:
        level += 1
        found(frontier.S)[:, :] << level
        frontier(~found.S, replace=True) << frontier.mxm(graph, step)
    return found


def distances(gb: Any, graph: Any, sources: list[int]) -> Any:
    frontier, found = (start_of(gb, graph, sources, 0.0) for _ in range(2))
    while frontier.nvals:
        frontier << frontier.mxm(graph, gb.semiring.min_plus)
        no_better = frontier.ewise_mult(found, gb.binary.ge).new()
        frontier(~no_better.V, replace=True) << frontier
        found(gb.binary.min) << frontier
    return found


def truss(gb: Any, graph: Any, k: int) -> Any:
    while True:
        kept = graph.mxm(graph.T, gb.semiring.plus_pair[int]).new(mask=graph.S)
        kept << kept.select(">=", k - 2)
        if kept.nvals == graph.nvals:
            return kept
        graph = kept


def betweenness(gb: Any, graph: Any, sources: list[int]) -> Any:
    frontier, paths = (start_of(gb, graph, sources, 1.0) for _ in range(2))
    frontiers = []
    while (frontier := frontier.mxm(graph, gb.semiring.plus_first).new(mask=~paths.S)).nvals:
        paths(gb.binary.plus) << frontier
        frontiers.append(frontier)
    shares = gb.Matrix.from_scalar(1.0, *paths.shape)
    for nearer, farther in reversed(list(pairwise(frontiers))):
        weights = shares.ewise_mult(farther, gb.binary.truediv).new()
        weights(nearer.S, replace=True) << weights.mxm(graph, gb.semiring.plus_first)
        shares(gb.binary.plus) << weights.ewise_mult(nearer, gb.binary.times)
    return shares.reduce_columnwise().new().to_dense() - len(sources)


def completed(algorithm: Callable[[], Any]) -> Any:
    found = algorithm()
    return found if isinstance(found, np.ndarray) else found.wait()


def rows(settings: Settings) -> Iterator[Row]:
    """On the CPU rowmill takes all the cores that it may use, so give GraphBLAS as many threads."""
    gb = peer("graphblas")
    gb.ss.config["nthreads"] = settings.threads
    ratios = []
    for name in GRAPHS[: 1 if settings.small else None]:
        weighted = graph_named(name, settings)
        sources = (
            np.random.default_rng(1)
            .choice(np.flatnonzero(np.diff(weighted.indptr)), SOURCES, replace=False)
            .tolist()
        )
        cases: list[tuple[str, Callable[..., Any], Any, object]] = [
            ("breadth_first_search", levels, weighted.astype(bool), sources),
            ("shortest_paths", distances, weighted, sources),
            ("k_truss", truss, weighted.sign().astype(np.int64), TRUSS),
            ("betweenness", betweenness, weighted.sign(), sources),
        ]
        for example, theirs, graph, argument in cases:
            ours = runpy.run_path(str(EXAMPLES / f"{example}.py"))[theirs.__name__]
            own_time, found = settings.timed(
                partial(ours, rowmill.Matrix(graph, device=settings.device), argument)
            )
            their_graph = gb.io.from_scipy_sparse(graph)
            their_time, expected = settings.timed(
                partial(completed, partial(theirs, gb, their_graph, argument))
            )
            if isinstance(found, np.ndarray):
                require(np.allclose(found, expected), f"{example} on {name}")
            else:
                require(found.equals(gb.io.to_scipy_sparse(expected)), f"{example} on {name}")
            ratios.append(their_time / own_time)
            yield {
                "algorithm": example.replace("_", " "),
                "graph": name,
                **compared("GraphBLAS", their_time, own_time),
            }
    yield {"algorithm": "geometric mean", "speed-up": f"{statistics.geometric_mean(ratios):.1f}"}
