"""Times neighbour searches beside their peers.

Every peer must find the values that rowmill finds. One that is not installed is left out.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import rowmill
import scipy.sparse as sp

import neighbour_inputs
import timer
from checks import require
from tables import Table, rows_of

Row = dict[str, str]


def timed(call: Callable[[], Any], rounds: int = 2) -> tuple[float, Any]:
    """The least of so many runs, or of up to twenty that take a tenth of a second together."""
    times: list[float] = []
    while len(times) < rounds or (sum(times) < 0.1 and len(times) < 20):
        seconds, result = timer.time_calls(0, call)
        times.append(seconds)
    return min(times), result


def spread(x: sp.csr_matrix, most: int) -> sp.csr_matrix:
    return x[:: -(-x.shape[0] // most)]


def race(
    case: str,
    ours: Callable[[], Any],
    theirs: Callable[[], Any],
    values: Callable[[Any], Any],
    error: float = 1e-4,
) -> Row:
    (own, found), (other, expected) = timed(ours), timed(theirs, 1)
    require(np.allclose(values(found), values(expected), rtol=1e-3, atol=error), case)
    return {
        "case": case,
        "rowmill (ms)": f"{own * 1e3:.4g}",
        "peer (ms)": f"{other * 1e3:.4g}",
        "speed-up": f"{other / own:.1f}",
    }


def row_sums(c: Any) -> Any:
    """They do not depend on how ties are broken."""
    return np.asarray(c.sum(axis=1)).ravel()


def against_top_n(x: sp.csr_matrix, given: argparse.Namespace) -> Iterator[Row]:
    peer, queries, b = import_module("sp_matmul_rs"), spread(x, given.queries), x.T.tocsr()
    for threshold in (0, 0.5, 0.8):
        yield race(
            f"top 10 above {threshold}",
            partial(rowmill.multiply, queries, b, top_k=10, threshold=threshold, threads=given.threads),
            partial(peer.sp_matmul_topn, queries, b, 10, threshold, n_threads=given.threads),
            lambda c, least=threshold: row_sums(
                sp.csr_matrix((c.data - least, c.indices, c.indptr), c.shape)
            ),  # type: ignore[misc]
        )


def against_similaripy(x: sp.csr_matrix, given: argparse.Namespace) -> Iterator[Row]:
    peer, queries, b = import_module("similaripy"), spread(x, given.queries), x.T.tocsr()
    ours = partial(rowmill.multiply, queries, b, top_k=100, shrink=10, threads=given.threads)
    theirs = {"k": 100, "shrink": 10, "num_threads": given.threads, "verbose": False, "format_output": "csr"}

    def asymmetric() -> Any:
        with np.errstate(divide="ignore"):
            return ours(
                row_scale=row_sums(queries.power(2)) ** -0.3, column_scale=row_sums(x.power(2)) ** -0.7
            )

    yield race("cosine", partial(ours, score="cosine"), partial(peer.cosine, queries, b, **theirs), row_sums)
    yield race(
        "asymmetric cosine", asymmetric, partial(peer.asymmetric_cosine, queries, b, 0.3, **theirs), row_sums
    )
    tversky = partial(ours, score="tversky", tversky_alpha=0.3, tversky_beta=0.7)
    yield race("Tversky", tversky, partial(peer.tversky, queries, b, 0.3, 0.7, **theirs), row_sums)


def against_sklearn(x: sp.csr_matrix, given: argparse.Namespace) -> Iterator[Row]:
    """Its brute force visits all pairs, so it gets a tenth of the queries."""
    queries = spread(x, given.queries // 10)

    def search(module: str, metric: str) -> Any:
        estimator = import_module(module).NearestNeighbors(
            n_neighbors=10, metric=metric, n_jobs=given.threads
        )
        return estimator.fit(x).kneighbors(queries)[0]

    for metric in ("cosine", "euclidean"):
        yield race(
            metric,
            partial(search, "rowmill.sklearn", metric),
            partial(search, "sklearn.neighbors", metric),
            np.square,
        )


def against_torch(x: sp.csr_matrix, given: argparse.Namespace) -> Iterator[Row]:
    """Both start from data that is ready on the GPU: a `Matrix`, and a dense tensor with its norms."""
    torch = import_module("torch")
    if 4 * x.shape[1] * (x.shape[0] + given.queries) > 0.7 * torch.cuda.mem_get_info()[0]:
        return

    def on_gpu(matrix: sp.csr_matrix) -> Any:
        return torch.sparse_csr_tensor(
            matrix.indptr, matrix.indices, matrix.data, matrix.shape, device="cuda"
        )

    queries, held, dense = (
        on_gpu(spread(x, given.queries)),
        rowmill.Matrix(x, device="cuda"),
        on_gpu(x).to_dense(),
    )
    norms = torch.linalg.vector_norm(dense, dim=1)

    def ours(metric: str, k: int) -> Any:
        distances = rowmill.nearest(queries, held, k, metric=metric)[1]  # type: ignore[arg-type]
        torch.cuda.synchronize()
        return distances

    def theirs(metric: str, k: int) -> Any:
        parts = []
        for some in queries.to_dense().split(max(1, 2**29 // len(dense))):
            own = torch.linalg.vector_norm(some, dim=1, keepdim=True)
            if metric == "cosine":
                best = (some @ dense.T).div_(norms.clamp(min=1e-30)).topk(k).values
                parts.append((1 - best / own).nan_to_num(0))
            else:
                best = torch.addmm(norms**2, some, dense.T, alpha=-2).topk(k, largest=False).values
                parts.append((best + own**2).clamp(min=0).sqrt())
        distances = torch.cat(parts)
        torch.cuda.synchronize()
        return distances

    theirs("cosine", 1)  # PyTorch's first calls load their kernels.
    has_entries = np.diff(spread(x, given.queries).indptr) > 0

    def squares(unit: float, distances: Any) -> Any:
        return (distances.cpu().numpy()[has_entries] / unit) ** 2

    for metric in ("cosine", "euclidean"):
        values = partial(squares, 1 if metric == "cosine" else float(norms.max()))
        for k in (10, 100):
            row = race(f"{metric} top {k}", partial(ours, metric, k), partial(theirs, metric, k), values)
            yield {"full": f"{x.nnz / x.shape[0] / x.shape[1]:.2%}", **row}


def own_times(x: sp.csr_matrix, given: argparse.Namespace) -> Iterator[Row]:
    """All points against themselves, from the host's arrays; then some queries of a `Matrix`."""
    options = {"metric": "cosine", "device": given.device, "threads": given.threads}
    held = rowmill.Matrix(x, device=given.device)
    some = spread(x, given.queries)
    random = np.random.default_rng(0).random(x.shape[0])
    for case, queries, data, more in (
        ("all, cosine", None, x, {}),
        ("all, Euclidean", None, x, {"metric": "euclidean"}),
        (f"{some[::10].shape[0]} queries", some[::10], held, {}),
        (f"{some.shape[0]} queries", some, held, {}),
        ("those, 90% allowed", some, held, {"allow": random < 0.9}),
        ("those, 10% allowed", some, held, {"allow": random < 0.1}),
    ):
        seconds, _ = timed(
            partial(rowmill.nearest, queries, data, 10, **{**options, **more}), 1 if queries is None else 3
        )
        yield {"case": case, "rowmill (ms)": f"{seconds * 1e3:.4g}"}


TABLES = {
    "sp_matmul_rs": against_top_n,
    "similaripy": against_similaripy,
    "sklearn": against_sklearn,
    "torch": against_torch,
    "rowmill": own_times,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=["dictionary", "places", "names", "documents", "items"],
        help=neighbour_inputs.make.__doc__,
    )
    parser.add_argument("--tables", default="sp_matmul_rs,similaripy,sklearn,rowmill", help=", ".join(TABLES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="cpu", help="for the table rowmill")
    parser.add_argument("--queries", type=int, default=100_000, help="the most rows that are queries")
    parser.add_argument("--gcide", type=Path, default=Path("/usr/share/dictd"))
    parser.add_argument("--cpu-time", action="store_true", help="for one thread of a busy machine")


def run(given: argparse.Namespace) -> Iterator[Table]:
    if given.cpu_time:
        timer.clock = time.process_time
    inputs = {name: neighbour_inputs.make(name, given.gcide) for name in given.inputs}
    for table in filter(find_spec, given.tables.split(",")):
        rows = (
            {table: Path(name).name.partition(".")[0], **row}
            for name, x in inputs.items()
            for row in TABLES[table](x, given)
        )
        if len(found := rows_of(rows)) > 1:
            yield Table("Searches" if table == "rowmill" else f"Searches beside {table}", found)
