"""Shortest paths from several sources at once: Bellman-Ford in the min-plus semiring, on a frontier."""

import sys

import numpy as np
import rowmill
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra


def distances(graph: rowmill.Matrix, sources: list[int]) -> rowmill.Matrix:
    """For each source, its distance to the nodes that it reaches. The weights are positive."""
    count = len(sources)

    def zeros_at(columns: list[int], width: int) -> rowmill.Matrix:
        stored = sp.csr_array((np.zeros(count, graph.dtype), columns, range(count + 1)), (count, width))
        return rowmill.Matrix(stored, device=graph.device)

    identity = zeros_at(list(range(count)), count)

    def lower(one: rowmill.Matrix, other: rowmill.Matrix) -> rowmill.Matrix:
        both: rowmill.Matrix = rowmill.multiply(identity, one, add=other, semiring="min-plus")
        return both

    # A Matrix never changes, so each step updates a small one, which joins the large one now and then.
    older = recent = frontier = zeros_at(sources, graph.shape[0])
    while frontier.nnz:
        reached = rowmill.multiply(frontier, graph, semiring="min-plus")
        known = lower(recent.select(mask=reached), older.select(mask=reached))
        changed = (lower(reached, known) - known).select(drop_zeros=True)
        frontier = reached.select(mask=changed)
        recent = lower(recent, frontier)
        if recent.nnz**2 > older.nnz * frontier.nnz:
            older, recent = lower(older, recent), frontier
    return older


if __name__ == "__main__":
    edges = sp.random_array((500, 500), density=0.01, rng=np.random.default_rng(1), format="csr")
    found = distances(rowmill.Matrix(edges, device=sys.argv[1] if len(sys.argv) > 1 else "cpu"), [0, 1, 2])
    expected = dijkstra(edges, indices=[0, 1, 2])
    assert found.nnz == np.isfinite(expected).sum()
    assert np.array_equal(found.toarray(), np.where(np.isinf(expected), 0, expected))
    print(f"{found.nnz} nodes reached, at up to {found.max():.3f}")
