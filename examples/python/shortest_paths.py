"""Shortest paths from several sources at once: Bellman-Ford in the min-plus semiring, on a frontier."""

import sys

import numpy as np
import rowmill
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra


def distances(graph: rowmill.Matrix, sources: list[int]) -> rowmill.Matrix:
    """For each source, its distance to the nodes that it reaches. The weights are positive."""
    count = len(sources)
    start = sp.csr_array((np.zeros(count, graph.dtype), sources, range(count + 1)), (count, graph.shape[0]))
    # A Matrix never changes, so each step updates a small one, which joins the large one now and then.
    older = recent = frontier = rowmill.Matrix(start, device=graph.device)
    while frontier.nnz:
        reached = rowmill.multiply(frontier, graph, semiring="min-plus")
        known = recent.select(mask=reached).minimum(older.select(mask=reached), explicit=True)
        changed = (reached.minimum(known, explicit=True) - known).select(drop_zeros=True)
        frontier = reached.select(mask=changed)
        recent = recent.minimum(frontier, explicit=True)
        if recent.nnz**2 > older.nnz * frontier.nnz:
            older, recent = older.minimum(recent, explicit=True), frontier
    return older


if __name__ == "__main__":
    edges = sp.random_array((500, 500), density=0.01, rng=np.random.default_rng(1), format="csr")
    found = distances(rowmill.Matrix(edges, device=sys.argv[1] if len(sys.argv) > 1 else "cpu"), [0, 1, 2])
    expected = dijkstra(edges, indices=[0, 1, 2])
    assert found.nnz == np.isfinite(expected).sum()
    assert np.array_equal(found.toarray(), np.where(np.isinf(expected), 0, expected))
    print(f"{found.nnz} nodes reached, at up to {found.max():.3f}")
