"""Pooling, SᵀAS, and the graph of two hops, A·A: forward and backward, beside torch.sparse.mm.

Both get COO tensors of float32, the one layout in which PyTorch differentiates a sparse product. Every
operand requires grad, and the backward pass is given the result's gradient.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import rowmill
import scipy.sparse as sp

import workloads
from algebra import GRAPHS, graph_named
from jobs import Row, Settings, Unavailable, peer, require
from tables import milliseconds

NODES_PER_CLUSTER = 10
CLUSTERS_PER_NODE = 2


def timed_passes(
    settings: Settings, forward: Callable[..., Any], matrices: list[sp.csr_array]
) -> tuple[float, float, list[Any]]:
    """The seconds of each pass, and the gradients at the operands' entries."""
    torch = peer("torch")
    leaves = [
        torch.sparse_coo_tensor(
            np.array(one.tocoo().coords),
            one.data.astype(np.float32),
            one.shape,
            device=settings.device,
            check_invariants=True,
        )
        .coalesce()
        .requires_grad_()
        for one in matrices
    ]

    def finished(result: Any) -> Any:
        if settings.device == "cuda":
            torch.cuda.synchronize()
        return result

    forward_time, c = settings.timed(lambda: finished(forward(*leaves)))
    slopes = c.detach().coalesce()
    backward_time, found = settings.timed(
        lambda: finished(torch.autograd.grad(c, leaves, slopes, retain_graph=True))
    )
    return (
        forward_time,
        backward_time,
        [one.coalesce().sparse_mask(leaf.detach()).values() for one, leaf in zip(found, leaves, strict=True)],
    )


def rows(settings: Settings) -> Iterator[Row]:
    torch = peer("torch")
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise Unavailable("this PyTorch has no CUDA")
    torch.set_num_threads(settings.threads)
    mm = torch.sparse.mm
    for name in GRAPHS[: 1 if settings.small else 2]:
        a = graph_named(name, settings)
        nodes, clusters = np.tile(np.arange(a.shape[0]), CLUSTERS_PER_NODE), a.shape[0] // NODES_PER_CLUSTER
        s = workloads.from_pairs(
            nodes, np.random.default_rng(1).integers(clusters, size=nodes.size), (a.shape[0], clusters), 1
        )
        cases: list[tuple[str, Callable[..., Any], Callable[..., Any], list[sp.csr_array]]] = [
            ("pooling", rowmill.triple_product, lambda a, s: mm(s.t(), mm(a, s)), [a, s]),
            ("two hops", lambda a: rowmill.multiply(a, a), lambda a: mm(a, a), [a]),
        ]
        for task, ours, theirs, matrices in cases:
            forward, backward, found = timed_passes(settings, ours, matrices)
            *their_times, expected = timed_passes(settings, theirs, matrices)
            require(
                all(torch.allclose(*pair, rtol=1e-3) for pair in zip(found, expected, strict=True)),
                f"{task} on {name}",
            )
            yield {
                "task": task,
                "graph": name,
                "forward (ms)": milliseconds(forward),
                "backward (ms)": milliseconds(backward),
                "backward over forward": f"{backward / forward:.1f}",
                "PyTorch, both (ms)": milliseconds(sum(their_times)),
                "speed-up": f"{sum(their_times) / (forward + backward):.1f}",
            }
