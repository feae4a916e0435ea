"""rowmill.dask: the bits of one process at any chunking, and on a cluster that loses a worker."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
import rowmill
import scipy
import scipy.sparse as sp
from matrices import assert_same, in_order, random_matrix, scrambled

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

A, B = random_matrix(31, 19, density=0.15), random_matrix(19, 37, seed=2, density=0.15)
CHUNKINGS = {
    "whole": (-1, -1),
    "rows": ((7, -1), (4, -1)),
    "rows and columns": ((7, -1), (-1, 2)),
    "grids": ((9, 5), (8, 11)),
    "inner": ((-1, 6), (4, -1)),
    "empty chunks": (((0, 30, 0, 1), (19, 0)), ((0, 19), (5, 0, 32))),
}


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def chunked(matrix, chunks, put=lambda chunk: chunk):
    sizes = da.core.normalize_chunks(chunks, matrix.shape)
    rows, columns = (
        [slice(end - size, end) for size, end in zip(s, np.cumsum(s), strict=True)] for s in sizes
    )
    name = f"chunked-{dask.base.tokenize(matrix, sizes, put)}"
    tasks = {(name, i, j): put(matrix[r, c]) for i, r in enumerate(rows) for j, c in enumerate(columns)}
    return da.Array(tasks, name, sizes, meta=put(matrix[:1, :1]))


def computed(array, get=lambda block: block):
    """Block by block, so that each is seen as it was made."""
    (blocks,) = dask.compute(array.to_delayed().tolist())
    blocks = [[get(block) for block in row] for row in blocks]
    assert [[one.shape for one in row] for row in blocks] == [
        [(height, width) for width in array.chunks[1]] for height in array.chunks[0]
    ]
    assert {(one.format, one.dtype) for row in blocks for one in row} == {("csr", array.dtype)}
    return sp.block_array(blocks, format="csr")


def assert_same_ranks(lazy, expected, get=lambda array: array):
    for array, found, wanted in zip(lazy, dask.compute(*lazy), expected, strict=True):
        assert (array.dtype, array.shape) == (wanted.dtype, wanted.shape)
        assert get(found).tobytes() == wanted.tobytes()


@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_the_product_has_scipys_bits(chunking):
    a, b = map(chunked, (A, B), CHUNKINGS[chunking])
    assert_same(computed(rowmill.dask.multiply(a, b)), in_order(A @ B))
    found = rowmill.dask.multiply(b, a, transpose_a=True, transpose_b=True)
    assert_same(computed(found), in_order(B.T.tocsr() @ A.T.tocsr()))


@pytest.mark.parametrize("chunking", ["rows and columns", "grids", "inner"])
@pytest.mark.parametrize(
    "options",
    [
        {"triangle": "lower", "drop_diagonal": True, "alpha": 3},
        {"mask": random_matrix(31, 37, seed=3), "add": random_matrix(31, 37, seed=4), "beta": 0.5},
        {"semiring": "min-plus", "smallest": True},
        {"score": "cosine"},  # Zeros of other panels push negative scores out.
        {"score": "cosine", "smallest": True, "allow": np.arange(37) % 3 > 0, "type": "f32"},
        {"score": "pearson", "threshold": 0.1, "relative_to": "sum"},
        {"score": "jaccard", "threshold": -0.5, "relative_to": "max", "type": "f32"},
        {"threshold": 0.2, "relative_to": "sum", "row_scale": np.arange(31), "column_scale": np.arange(37)},
    ],
)
def test_options(options, chunking):
    a, b = map(chunked, (A, B), CHUNKINGS[chunking])
    lazy = {
        name: chunked(value, (13, 20)) if sp.issparse(value) else value for name, value in options.items()
    }
    if "row_scale" in options:
        lazy["row_scale"] = da.from_array(options["row_scale"], 4)
    more = {"top_k": 12} if "smallest" in options else {}
    assert_same(
        computed(rowmill.dask.multiply(a, b, **lazy, **more)), rowmill.multiply(A, B, **options, **more)
    )
    assert_same_ranks(rowmill.dask.top_k(a, b, 12, **lazy), rowmill.top_k(A, B, 12, **options))


@pytest.mark.parametrize("chunking", ["grids", "inner"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4", "c16"])
def test_types(dtype, chunking):
    x, y = random_matrix(31, 19, dtype), random_matrix(19, 37, dtype)
    a, b = map(chunked, (x, y), CHUNKINGS[chunking])
    for options in [{}, {"semiring": "pattern"}, {"semiring": "plus-pair"}] + [{"top_k": 3}] * (
        dtype != "c16"
    ):
        assert_same(computed(rowmill.dask.multiply(a, b, **options)), rowmill.multiply(x, y, **options))
    if dtype != "c16":
        assert_same_ranks(rowmill.dask.top_k(a, b, 3), rowmill.top_k(x, y, 3))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation", "jaccard", "dice"])
def test_nearest(metric):
    points, allow = chunked(A, (4, 10)), np.arange(31) % 4 > 0
    assert_same_ranks(rowmill.dask.nearest(points, 6, metric=metric), rowmill.nearest(A, 6, metric=metric))
    found = rowmill.dask.nearest(B.T, points, 6, metric=metric, allow=allow)
    assert_same_ranks(found, rowmill.nearest(B.T, A, 6, metric=metric, allow=allow))


def test_arrays_as_scanpy_holds_them():
    x = da.from_array(sp.csr_matrix(A), chunks=(8, -1))
    found = rowmill.dask.multiply(x, x.T).compute()
    assert isinstance(found, sp.spmatrix)
    assert np.array_equal(found.toarray(), (A @ A.T.tocsr()).toarray())
    assert_same(computed(rowmill.dask.multiply(x.T, rowmill.Matrix(A))), in_order(A.T.tocsr() @ A))


def test_cupys_chunks(cupy):
    import cupyx.scipy.sparse

    for chunking in "grids", "inner":
        a, b = (
            chunked(*pair, cupyx.scipy.sparse.csr_matrix)
            for pair in zip((A, B), CHUNKINGS[chunking], strict=True)
        )
        assert_same(computed(rowmill.dask.multiply(a, b), lambda block: block.get()), in_order(A @ B))
        found = rowmill.dask.top_k(a, b, 12, score="cosine")
        assert_same_ranks(found, rowmill.top_k(A, B, 12, score="cosine"), cupy.ndarray.get)
    assert_same_ranks(rowmill.dask.nearest(a, 3), rowmill.nearest(A, 3), cupy.ndarray.get)


def test_scipys_chunks_on_a_device(device):
    a, b = map(chunked, (A, B), CHUNKINGS["grids"])
    assert_same(computed(rowmill.dask.multiply(a, b, device=device)), in_order(A @ B))
    assert_same_ranks(rowmill.dask.nearest(a, 3, device=device), rowmill.nearest(A, 3))


def test_refusals_come_before_any_work():
    a, b = chunked(A, 9), chunked(B, 9)
    for call, message in (
        (lambda: rowmill.dask.multiply(a, a), "cannot multiply 31 x 19 by 31 x 19"),
        (lambda: rowmill.dask.multiply(a, b, mask=a), "the mask is 31 x 19"),
        (lambda: rowmill.dask.multiply(a, b, allow=np.ones(5, bool)), "allow has 5 elements"),
        (lambda: rowmill.dask.multiply(a, b, top_k=1, per="column"), "pass the transposes"),
        (lambda: rowmill.dask.multiply(a, b, dense=True), "cannot take dense"),
        (lambda: rowmill.dask.multiply(a, b, score="cosine", alpha=2), "score cannot take alpha"),
        (lambda: rowmill.dask.top_k(a, b, 0), "^k must be at least 1"),
        (lambda: rowmill.dask.multiply(a, B.toarray(), triangle="upper"), "takes no triangle"),
        (
            lambda: rowmill.dask.multiply(a, b, row_scale=da.ones(40)[da.arange(40) < 31]),
            "compute_chunk_sizes",
        ),
        (lambda: rowmill.dask.nearest(a, 31), "k is 31, but"),
        (lambda: rowmill.dask.nearest(a, b, 1), "19 features, but data has 37"),
        (lambda: rowmill.multiply(a, b), "give it to rowmill.dask"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def with_last_chunk(array, change):
    """Dask goes on declaring what it did."""
    last = tuple(count - 1 for count in array.numblocks)
    return array.map_blocks(
        lambda chunk, block_id=None: change(chunk) if block_id == last else chunk, meta=array._meta
    )


@pytest.mark.parametrize("chunks", [(9, 11), (-1, -1)])
@pytest.mark.parametrize("name", ["a", "b", "mask", "add", "row_scale", "column_scale", "allow"])
def test_chunks_must_be_as_declared(name, chunks):
    other = chunked(random_matrix(31, 37, seed=3), 20)
    arrays = {"a": chunked(A, (chunks[0], 10)), "b": chunked(B, (10, chunks[1])), "mask": other, "add": other}
    arrays |= {"row_scale": da.ones(31, chunks=20), "column_scale": da.ones((1, 37), chunks=20)}
    arrays["allow"] = da.ones(37, chunks=20, dtype=bool)
    for change, error, remedy in (
        (lambda chunk: chunk.astype("f4"), TypeError, "holds float32, but Dask declares .* meta= or dtype="),
        (lambda chunk: chunk[..., 1:], ValueError, "has shape .* compute_chunk_sizes"),
    ):
        given = {"a": arrays["a"], "b": arrays["b"], name: with_last_chunk(arrays[name], change)}
        with pytest.raises(error, match=rf"^chunk \(\d,.*\) of (?i:(the )?{name}|D) {remedy}"):
            computed(rowmill.dask.multiply(**given))


def test_a_chunk_that_is_declared_empty_is_checked():
    x = with_last_chunk(chunked(A, ((31, 0), -1)), lambda chunk: A)
    for lazy in rowmill.dask.multiply(x.T, x), rowmill.dask.nearest(A, x, 1)[0]:
        with pytest.raises(ValueError, match=r"but Dask declares \((0, 19|19, 0)\)"):
            lazy.compute()


@pytest.mark.parametrize("chunking", ["rows", "grids", "inner", "empty chunks"])
def test_a_dense_b(chunking):
    a, b = chunked(A, CHUNKINGS[chunking][0]), np.random.default_rng(1).normal(size=(19, 3))
    options = {"mask": random_matrix(31, 3, seed=3), "row_scale": np.arange(31)}
    for lazy, expected in (
        (rowmill.dask.multiply(a, b), A @ b),
        (rowmill.dask.multiply(a, b[:, 0]), A @ b[:, 0]),
        (rowmill.dask.multiply(a.T, b.T, transpose_a=True, transpose_b=True), A @ b),
        (rowmill.dask.multiply(a, b, **options), rowmill.multiply(A, b, **options)),
    ):
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        assert np.array_equal(lazy.compute(), expected)


def test_the_advice_in_errors_can_be_followed():
    def followed(call, **names):
        with pytest.raises((TypeError, ValueError)) as refused:
            call().compute()
        return eval(str(refused.value).partition(" with ")[2], {"scipy": scipy, **names})

    x, expected = chunked(A, 9), (A @ B).toarray()
    dense = followed(lambda: rowmill.dask.multiply(x, B, dense=True), c=rowmill.dask.multiply(x, B))
    assert np.array_equal(dense.compute(), expected)
    pydata = type("COO", (list,), {"__module__": "sparse", "to_scipy_sparse": lambda self: self[0].tocoo()})
    for a in da.from_array(A.toarray(), 9), x.map_blocks(lambda chunk: pydata([chunk]), meta=x._meta):
        converted = followed(partial(rowmill.dask.multiply, a, B), a=a)
        assert np.array_equal(computed(rowmill.dask.multiply(converted, B)).toarray(), expected)


def test_an_overflow_names_its_chunk():
    a, b = chunked(sp.csr_array(np.int8([[1]] * 31 + [[100]])), 10), np.int8([[2]])
    for other, options in (b, {}), (sp.csr_array(b), {}), (sp.csr_array(b), {"top_k": 1}):
        with pytest.raises(OverflowError, match=r"chunk from row 30 and column 0 on: .* row 1, column 0"):
            rowmill.dask.multiply(a, other, **options).compute()


def test_repeats_in_a_chunk_that_is_cut():
    x = scrambled(A)
    a, b = da.from_array(x, chunks=-1), chunked(B, (4, -1))
    with pytest.raises(ValueError, match="ambiguous"):
        computed(rowmill.dask.multiply(a, b, semiring="max-plus"))
    options = {"semiring": "max-plus", "repeats": "min"}
    assert_same(computed(rowmill.dask.multiply(a, b, **options)), rowmill.multiply(x, B, **options))


def test_a_matrix_reports_what_it_keeps():
    from dask.sizeof import sizeof

    held = rowmill.Matrix(random_matrix(300, 300))
    assert held.nbytes < sizeof(held) == sys.getsizeof(held) < held.nbytes + 1000
    rowmill.nearest(held, 1)
    assert sizeof(held) > 2 * held.nbytes


def test_a_cluster_that_loses_a_worker():
    """In a process of its own, since `distributed` leaves threads, beside which calls copy more."""
    pytest.importorskip("distributed")
    done = subprocess.run([sys.executable, __file__], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "the same\n"), done.stderr


def lose_a_worker():
    import distributed

    x = sp.random_array((3000, 800), density=0.01, format="csr", rng=1)

    def slowly(chunk):
        time.sleep(0.2)
        return chunk

    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        processes = client.run(os.getpid)
        lazy = chunked(x, (375, -1)).map_blocks(slowly, meta=x[:0, :0])
        futures = client.compute(rowmill.dask.top_k(lazy, lazy, 5, transpose_b=True, score="cosine"))

        def with_finished_blocks():
            held = client.has_what().items()
            return next((worker for worker, keys in held if any("-block-" in str(key) for key in keys)), None)

        while not (victim := with_finished_blocks()):
            assert not futures[0].done()
        os.kill(processes[victim], signal.SIGKILL)
        assert not futures[0].done()
        found = client.gather(futures)
        assert victim not in client.nthreads()
    print("the same" if np.array_equal(found, rowmill.top_k(x, x.T, 5, score="cosine")) else "different")


if __name__ == "__main__":
    lose_a_worker()
