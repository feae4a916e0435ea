"""Breadth-first search from several sources at once: each row of the frontier is one search."""

import sys

import numpy as np
import rowmill
import scipy.sparse as sp
from scipy.sparse.csgraph import shortest_path


def levels(graph: rowmill.Matrix, sources: list[int]) -> rowmill.Matrix:
    """For each source of an undirected graph, the nodes that it reaches: itself at level 1, and so on."""
    count = len(sources)
    start = sp.csr_array(([True] * count, sources, range(count + 1)), (count, graph.shape[0]))
    frontier = recent = rowmill.Matrix(start, device=graph.device)
    frontiers = []
    while frontier.nnz:
        frontiers.append(frontier)
        # An undirected edge never leads back by more than one level.
        reached = rowmill.multiply(frontier, graph, semiring="pattern", mask=recent, complement_mask=True)
        frontier, recent = reached, reached + frontier
    rows = np.arange(count * len(frontiers))
    numbers = sp.csc_array((rows // count + 1.0, rows % count, np.arange(rows.size + 1)))
    found: rowmill.Matrix = rowmill.Matrix(numbers) @ rowmill.vstack(frontiers)
    return found


if __name__ == "__main__":
    edges = sp.random_array((500, 500), density=0.003, rng=np.random.default_rng(1), format="csr")
    edges += edges.T
    found = levels(rowmill.Matrix(edges, device=sys.argv[1] if len(sys.argv) > 1 else "cpu"), [0, 1, 2])
    hops = shortest_path(edges, unweighted=True, indices=[0, 1, 2])
    assert np.array_equal(found.toarray(), np.where(np.isinf(hops), 0, hops + 1))
    print(f"{found.nnz} nodes reached, at up to {found.max() - 1:.0f} hops")
