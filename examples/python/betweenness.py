"""Betweenness centrality by Brandes's algorithm, for a batch of sources at once."""

import sys

import numpy as np
import numpy.typing as npt
import rowmill
import scipy.sparse as sp


def betweenness(graph: rowmill.Matrix, sources: list[int]) -> npt.NDArray[np.float64]:
    """Each node's shares of the shortest paths from the sources. The graph is undirected, and stores ones."""
    count = len(sources)
    start = sp.csr_array((np.ones(count), sources, range(count + 1)), (count, graph.shape[0]))
    frontier = recent = rowmill.Matrix(start, device=graph.device)
    paths = []  # At each level, how many shortest paths reach each node.
    while frontier.nnz:
        reached = rowmill.multiply(frontier, graph, mask=recent, complement_mask=True)
        frontier, recent = reached, reached + frontier
        paths.append(reached)

    shares = [frontier]
    for counts in reversed(paths[:-1]):
        beyond = rowmill.multiply(frontier, graph, mask=counts)
        shares.append(beyond * counts)
        frontier = beyond + counts.power(-1)
    totals: npt.NDArray[np.float64] = rowmill.vstack(shares).sum(axis=0)
    return totals


if __name__ == "__main__":
    # On a path, node i lies between each of i nodes and each of the others, in both directions.
    nodes = np.arange(40)
    line = sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(40, 40))
    found = betweenness(
        rowmill.Matrix(line, device=sys.argv[1] if len(sys.argv) > 1 else "cpu"), list(range(40))
    )
    assert np.array_equal(found, 2 * nodes * (39 - nodes))
    print(f"node {found.argmax()} is the most central, with {found.max():.0f}")
