"""The k-truss: the largest subgraph in which every edge lies in at least k − 2 triangles."""

import sys

import numpy as np
import rowmill
import scipy.sparse as sp


def truss(graph: rowmill.Matrix, k: int) -> rowmill.Matrix:
    """The edges of an undirected graph without loops that stay, each with its number of triangles."""
    while True:
        kept: rowmill.Matrix = rowmill.multiply(
            graph, graph, semiring="plus-pair", mask=graph, threshold=k - 3
        )
        if kept.nnz == graph.nnz:
            return kept
        graph = kept


if __name__ == "__main__":
    # Sparse noise, and a clique of twelve nodes.
    edges = np.random.default_rng(1).random((400, 400)) < 0.02
    edges[:12, :12] = True
    upper = sp.csr_array(np.triu(edges, 1))
    found = truss(rowmill.Matrix(upper + upper.T, device=sys.argv[1] if len(sys.argv) > 1 else "cpu"), 5)
    assert found.nnz == 12 * 11
    assert np.array_equal(found[:12, :12].toarray(), 10 - 10 * np.eye(12))
    print(f"the 5-truss has {found.nnz // 2} of {upper.nnz} edges")
