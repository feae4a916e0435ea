"""Each name's ten nearest above 0.8, by the TF-IDF of character 3-grams."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import rowmill
import scipy.sparse as sp

import names
from jobs import Row, Settings, compared, peer, require
from tables import milliseconds

K = 10
THRESHOLD = 0.8
CHECKED_ROWS = 300

Best = tuple[np.ndarray, np.ndarray]


def best_of(c: sp.csr_array) -> Best:
    """What `top_k` gives, from the rows of a product."""
    passing = c.data.astype(float) > THRESHOLD
    rows = np.repeat(np.arange(c.shape[0]), np.diff(c.indptr))[passing]
    columns, values = c.indices[passing], c.data[passing]
    order = np.lexsort((columns, -values, rows))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept = ranks < K
    indices, scores = np.full((c.shape[0], K), -1), np.full((c.shape[0], K), -np.inf, c.dtype)
    indices[rows[kept], ranks[kept]], scores[rows[kept], ranks[kept]] = (
        columns[order][kept],
        values[order][kept],
    )
    return indices, scores


def agree(ours: Best, theirs: Best) -> bool:
    return all(np.array_equal(one, other) for one, other in zip(ours, theirs, strict=True))


def more_cells(prepared: float, unpruned: float, matches: int) -> Row:
    times = {"with a `Matrix`": milliseconds(prepared), "that at threshold 0": milliseconds(unpruned)}
    return {**times, "matches": f"{matches:,}"}


def search_row(settings: Settings, job: str, queries: sp.csr_array, b: sp.csr_array, with_peer: bool) -> Row:
    """Both tools start from SciPy's matrices and end on the host. A `Matrix` is then timed beside them."""

    def search(index: Any, threshold: float) -> Best:
        options: Any = {"device": settings.device, "threads": settings.threads, "threshold": threshold}
        return rowmill.top_k(queries, index, K, **options)

    held = rowmill.Matrix(b, device=settings.device)
    ours, found = settings.timed(lambda: search(b, THRESHOLD))
    prepared, found_again = settings.timed(lambda: search(held, THRESHOLD))
    unpruned, (indices, scores) = settings.timed(lambda: search(held, 0))
    require(agree(found, found_again), "a Matrix gives the same")
    passing = scores.astype(float) > THRESHOLD
    kept = np.where(passing, indices, -1), np.where(passing, scores, -np.inf)
    require(agree(found, kept), "pruning is exact")
    top = found[0][:CHECKED_ROWS], found[1][:CHECKED_ROWS]
    require(agree(top, best_of(queries[:CHECKED_ROWS] @ b)), "the matches are SciPy's")
    cells = {"rowmill (ms)": milliseconds(ours)}
    if with_peer:
        top_n = peer("sparse_dot_topn").sp_matmul_topn
        pair = sp.csr_matrix(queries), sp.csr_matrix(b)
        theirs, c = settings.timed(lambda: top_n(*pair, K, THRESHOLD, sort=True, n_threads=settings.threads))
        require(np.array_equal(found[1], best_of(c)[1]), "the scores are sparse_dot_topn's")
        cells = compared("sparse_dot_topn", theirs, ours)
    return {"job": job, **cells, **more_cells(prepared, unpruned, int(passing.sum()))}


def pairs_row(settings: Settings, job: str, queries: sp.csr_array, b: sp.csr_array) -> Row:
    """Every pair above the threshold, by `multiply`. SciPy is timed for its product alone."""

    def product(index: Any, threshold: float) -> sp.csr_array:
        return rowmill.multiply(
            queries, index, threshold=threshold, device=settings.device, threads=settings.threads
        )

    held = rowmill.Matrix(b, device=settings.device)
    theirs, whole = settings.timed(lambda: queries @ b)
    ours, c = settings.timed(lambda: product(b, THRESHOLD))
    require(agree(best_of(c), best_of(whole)), "the pairs are SciPy's")
    prepared, unpruned = (settings.timed(partial(product, held, bar))[0] for bar in (THRESHOLD, 0))
    return {"job": job, **compared("SciPy", theirs, ours), **more_cells(prepared, unpruned, c.nnz)}


def query_row(settings: Settings, x: sp.csr_array, b: sp.csr_array) -> Row:
    """The mean over many single queries. SciPy is timed for its product alone."""
    index = rowmill.Matrix(b, device=settings.device)
    queries = [x[[row]] for row in range(20 if settings.small else 200)]
    ours, found = settings.timed(lambda: [rowmill.top_k(q, index, K, threshold=THRESHOLD) for q in queries])
    theirs, products = settings.timed(lambda: [q @ b for q in queries])
    require(all(map(agree, found, map(best_of, products))), "single queries match SciPy's")
    return {"job": f"1 in {b.shape[1]:,}", **compared("SciPy", theirs / len(queries), ours / len(queries))}


def rows(settings: Settings) -> Iterator[Row]:
    count, queries = (3000, 300) if settings.small else (100_000, 3000)
    x = names.tf_idf(names.generate(count))
    b = sp.csr_array(x.T)
    on_cpu = settings.device == "cpu"
    yield query_row(settings, x, b)
    yield pairs_row(settings, f"{queries:,} in {count:,}, all pairs", x[:queries], b)
    yield search_row(settings, f"{queries:,} in {count:,}", x[:queries], b, on_cpu)
    yield search_row(settings, f"{count:,} in themselves", x, b, on_cpu)
    if not settings.small:
        million = names.tf_idf(names.generate(10**6))
        job, some = ("3,000 in 1,000,000", million[:3000]) if on_cpu else ("1,000,000 in themselves", million)
        yield search_row(settings, job, some, sp.csr_array(million.T), on_cpu)
