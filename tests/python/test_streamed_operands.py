"""A first operand that is read in blocks of rows, and the kinds of operand that are refused."""

from itertools import pairwise

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, in_order, random_matrix, run_script, scrambled
from rowmill import _sources, _streamed

X = random_matrix(61, 23)
B = random_matrix(23, 40, seed=2)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that rowmill cuts and gathers these operands as it would large ones."""
    for module in (_sources, _streamed):
        monkeypatch.setattr(module, "BLOCK_ENTRIES", 100)
    monkeypatch.setattr(_sources, "_FIRST_BLOCK_ROWS", 5)


def blocks(matrix, cuts=(1, 1, 20, 47)):
    ends = [0, *cuts, matrix.shape[0]]
    return (matrix[first:end] for first, end in pairwise(ends))


def mapped(matrix, folder):
    arrays = []
    for name in ("data", "indices", "indptr"):
        np.save(folder / name, getattr(matrix, name))
        arrays.append(np.load(folder / f"{name}.npy", mmap_mode="r"))
    return sp.csr_array(tuple(arrays), matrix.shape)


@pytest.fixture(params=["iterator", "mapped", "backed"])
def source(request, tmp_path):
    if request.param == "iterator":
        return blocks(X)
    if request.param == "mapped":
        matrix = mapped(X, tmp_path)
        assert _sources.is_mapped(matrix)
        return matrix
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(X).write_h5ad(tmp_path / "x.h5ad")
    return anndata.read_h5ad(tmp_path / "x.h5ad", backed="r").X


def test_blocks_are_scipys_rows(source, device):
    firsts, rows = zip(*rowmill.multiply_in_blocks(source, B, device=device), strict=True)
    assert len(rows) > 2
    assert list(firsts) == np.cumsum([0, *(block.shape[0] for block in rows[:-1])]).tolist()
    assert_same(sp.vstack(rows, "csr"), in_order(X @ B))


def test_the_gram_matrix_has_scipys_bits(source, device):
    expected = in_order(X.T.tocsr() @ X)
    assert_same(rowmill.multiply(source, source, transpose_a=True, device=device), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"triangle": "upper", "drop_diagonal": True},
        {"mask": random_matrix(61, 40, seed=3), "add": random_matrix(61, 40, seed=4), "beta": 2},
        {"score": "cosine", "row_scale": np.arange(61.0), "allow": np.arange(40) % 3 > 0},
        {"score": "pearson", "threshold": 0.5, "relative_to": "max", "drop_diagonal": True},
    ],
)
def test_options_follow_the_rows(options, device):
    assert_same(rowmill.multiply(blocks(X), B, device=device, **options), rowmill.multiply(X, B, **options))
    found = rowmill.top_k(blocks(X), B, 3, device=device, **options)
    assert np.array_equal(found, rowmill.top_k(X, B, 3, **options))


@pytest.mark.parametrize("shape", [(23,), (23, 2)])
def test_a_dense_b(source, shape, device):
    b = np.random.default_rng(1).normal(size=shape)
    assert np.array_equal(rowmill.multiply(source, b, device=device), X @ b)


def test_options_follow_the_rows_of_a_dense_result():
    b, mask = B.toarray(), random_matrix(61, 40, seed=3)
    for options in {"mask": mask, "row_scale": np.arange(61)}, {"add": mask.toarray()}, {"score": "cosine"}:
        assert np.array_equal(rowmill.multiply(blocks(X), b, **options), rowmill.multiply(X, b, **options))
    assert np.array_equal(rowmill.multiply(blocks(X), B.T, transpose_b=True, dense=True), (X @ B).toarray())
    found = rowmill.top_k(blocks(X), b, 3, drop_diagonal=True)
    assert np.array_equal(found, rowmill.top_k(X, b, 3, drop_diagonal=True))


def test_which_calls_read_a_mapped_matrix_in_blocks(tmp_path, monkeypatch):
    y, narrow, reads, cut = mapped(X, tmp_path), B[:, :2], [], _sources._cut
    monkeypatch.setattr(_sources, "_cut", lambda matrix: reads.append(matrix) or cut(matrix))
    for count, call in (
        (1, lambda x: rowmill.multiply(x, narrow)),
        (1, lambda x: rowmill.multiply(x, narrow.toarray())),
        (1, lambda x: rowmill.multiply(x.T, x)),
        (1, lambda x: rowmill.multiply(x.T, x, top_k=2, triangle="upper")),
        (1, lambda x: rowmill.multiply(x.T, narrow, transpose_a=True)),
        (1, lambda x: rowmill.top_k(x.T, x, 2)),
        (0, lambda x: rowmill.multiply(x, x.T)),
        (0, lambda x: rowmill.multiply(x, narrow.toarray(), triangle="upper")),
        (0, lambda x: rowmill.multiply(x, narrow, progress=lambda done: True)),
        (0, lambda x: rowmill.multiply(x, narrow, top_k=1, per="column")),
        (0, lambda x: rowmill.multiply(x.T, x, score="cosine")),
        (0, lambda x: rowmill.multiply(x.T, sp.coo_array(np.ones(61)))),
    ):
        reads.clear()
        found, expected = call(y), call(X)
        assert (len(reads), type(found)) == (count, type(expected))
        if sp.issparse(found):
            found, expected = found.toarray(), expected.toarray()
        assert np.array_equal(found, expected)


def test_queries_in_blocks(source):
    data = random_matrix(30, 23, seed=5)
    assert np.array_equal(rowmill.nearest(source, data, 4), rowmill.nearest(X, data, 4))


SEMIRINGS = [
    f"{addition}-{multiplication}"
    for addition in ("plus", "min", "max")
    for multiplication in ("times", "plus", "min", "max", "first", "second", "pair")
]


@pytest.mark.parametrize("dtype", ["f4", "i2"])
@pytest.mark.parametrize("semiring", [*SEMIRINGS, "pattern"])
def test_sums_resume_under_every_semiring(semiring, dtype):
    x, y = random_matrix(61, 23, dtype), random_matrix(61, 9, dtype, seed=7)
    found = rowmill.multiply(blocks(x), blocks(y, (30, 31)), transpose_a=True, semiring=semiring)
    assert_same(found, rowmill.multiply(x, y, transpose_a=True, semiring=semiring))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("c16", {"conjugate_a": True, "alpha": 1j}),
        ("c8", {"conjugate_b": True}),
        ("?", {"drop_diagonal": True}),
        ("u8", {"triangle": "lower"}),
        ("i1", {"type": "f32", "alpha": 0.3}),
        ("i4", {"row_scale": np.arange(23) / 7}),
        ("f8", {"add": random_matrix(23, 23, seed=3), "beta": 3, "top_k": 4, "per": "column"}),
        ("f8", {"mask": random_matrix(23, 23, seed=3), "semiring": "min-plus", "threshold": -2}),
    ],
)
def test_options_apply_to_the_finished_sums(dtype, options):
    x = random_matrix(61, 23, dtype)
    rows = blocks(x)
    expected = rowmill.multiply(x, x, transpose_a=True, **options)
    assert_same(rowmill.multiply(rows, rows, transpose_a=True, **options), expected)
    assert_same(rowmill.multiply(blocks(x), x, transpose_a=True, **options), expected)


def test_dense_and_ranked_sums():
    found = rowmill.multiply(blocks(X), X, transpose_a=True, dense=True)
    assert np.array_equal(found, (X.T.tocsr() @ X).toarray())
    found = rowmill.top_k(blocks(X), X, 3, transpose_a=True)
    assert np.array_equal(found, rowmill.top_k(X, X, 3, transpose_a=True))


def test_one_product_feeds_the_next():
    found = rowmill.multiply(rowmill.multiply_in_blocks(blocks(X), B), B.T)
    assert_same(found, in_order(in_order(X @ B) @ B.T.tocsr()))


INFINITE = sp.csr_array(np.full((61, 2), 1e200 + 0j))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rowmill.multiply(iter([]), B), "A gave no blocks"),
        (lambda: rowmill.multiply(iter([X, X[:, :5]]), B), "from row 61 on: A has 5 columns"),
        (lambda: rowmill.multiply(iter([X, X.toarray()]), B), r"61 on: each block of A .*csr_array\(block\)"),
        (lambda: rowmill.multiply(blocks(X), B, mask=sp.eye_array(70, 40)), "the mask has 70 rows, but"),
        (lambda: rowmill.multiply(blocks(X), B, row_scale=np.ones(30)), "row_scale has 30 rows, but"),
        (lambda: rowmill.multiply(blocks(X), B, top_k=1, per="column"), "needs all of A"),
        (lambda: rowmill.multiply(blocks(X), blocks(X)), "B must .* stack its blocks with"),
        (lambda: rowmill.within(blocks(X), X, 1.0), "queries must .* stack its blocks with"),
        (lambda: rowmill.estimate(blocks(X), B), "A must .* only the first operand of multiply"),
        (lambda: rowmill.multiply(iter([X, X.astype("f4")]), B), r'block.astype\("float64"\)'),
        (lambda: rowmill.multiply(iter([(20, X[20:]), (0, X[:20])]), B), "at row 20, but row 0 is next"),
        (lambda: rowmill.top_k(iter([(X[:9], 0, 9), (X[20:], 20, 61)]), B, 1), "20, but row 9 is next"),
        (
            lambda: rowmill.multiply(blocks(X), iter([(0, X[:9])] * 2), transpose_a=True),
            "of B starts at row 0",
        ),
        (lambda: rowmill.multiply(blocks(X), B.toarray(), triangle="upper"), "takes no triangle: ask for"),
        (lambda: rowmill.multiply(blocks(X), B, dense=True, drop_diagonal=True), "takes no drop_diagonal"),
        (
            lambda: rowmill.multiply(blocks(X), X.T, transpose_a=True, transpose_b=True),
            "no transpose_b: pass",
        ),
        (lambda: rowmill.multiply(blocks(X), X, transpose_a=True, gpu_memory="1G"), "no gpu_memory: leave"),
        (lambda: rowmill.multiply(blocks(X), X, transpose_a=True, progress=print), "no progress: count"),
        (lambda: rowmill.nearest(blocks(X), X, 0), "^k must be at least 1"),
        (lambda: rowmill.multiply(blocks(X), X[:60], transpose_a=True), "more columns than B has rows"),
        (lambda: rowmill.multiply(blocks(X[:60]), X, transpose_a=True), "fewer columns than B has rows"),
        (lambda: rowmill.multiply(blocks(X), X, transpose_a=True, score="cosine"), "takes no score: load A"),
        (lambda: rowmill.multiply(blocks(INFINITE), INFINITE, transpose_a=True), "must stay finite"),
        (lambda: rowmill.nearest(blocks(X), X[:3], 4), "k is 4, but the data has only 3"),
        (
            lambda: rowmill.multiply(
                iter([X[:50], scrambled(X[50:])]), X, transpose_a=True, semiring="min-plus"
            ),
            "ambiguous",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_broken_offsets_in_a_mapped_file(tmp_path):
    matrix = mapped(X, tmp_path)
    for row, offset in ((0, 1), (30, 10**6), (30, -4)):
        matrix.indptr = X.indptr.copy()
        matrix.indptr[row] = offset
        with pytest.raises(ValueError, match="offset"):
            list(rowmill.multiply_in_blocks(matrix, B))


@pytest.mark.parametrize("kind", ["iterator", "mapped"])
def test_ten_times_the_rows_leave_the_peak_flat(kind, tmp_path):
    script = f"""
        import re, numpy as np, scipy.sparse as sp, rowmill
        rowmill._sources.BLOCK_ENTRIES = rowmill._streamed.BLOCK_ENTRIES = 2**17
        block = sp.random_array((20_000, 500), density=0.01, format="csr", rng=1)
        b = sp.random_array((500, 500), density=0.004, format="csr", rng=2)
        def source(count):
            if "{kind}" == "iterator":
                return (block.copy() for _ in range(count))
            arrays = []
            for name in ("data", "indices", "indptr"):
                array, path = getattr(block, name), f"{tmp_path}/{{name}}{{count}}"
                with open(path, "wb") as file:
                    for at in range(count):
                        (array[min(at, 1):] + at * block.nnz if name == "indptr" else array).tofile(file)
                arrays.append(np.memmap(path, array.dtype, "r"))
            return sp.csr_array(tuple(arrays), (count * 20_000, 500))
        for count in (5, 50):
            results = rowmill.multiply_in_blocks(source(count), b)
            assert sum(rows.shape[0] for _, rows in results) == count * 20_000
            x = source(count)
            rowmill.multiply(x, x, transpose_a=True)
            if "{kind}" == "mapped":
                rowmill.multiply(x.T, x)
            print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    small, large = map(int, run_script(script).split())
    assert large - small < 12_000  # Kilobytes, of the 57,000 that the rows have grown by.


@pytest.mark.parametrize(
    ("package", "name", "advice"),
    [
        (
            "dask.array.core",
            "Array",
            r"Array from dask: give it to rowmill.dask, or load it with b.compute\(\)",
        ),
        ("sparse", "GCXS", r"GCXS from sparse: convert it with b.to_scipy_sparse\(\)"),
        (
            "graphblas.core.matrix",
            "Matrix",
            r"Matrix from graphblas: convert it with graphblas.io.to_scipy_sparse",
        ),
        (
            "anndata._core.sparse_dataset",
            "_CSCDataset",
            r"CSCDataset from anndata: load it with b.to_memory\(\)",
        ),
        ("other.module", "Thing", "Thing from other$"),
    ],
)
def test_other_packages_matrices_are_named_with_their_conversion(package, name, advice):
    foreign = type(name, (), {"__module__": package, "shape": (23, 40)})()
    with pytest.raises(TypeError, match=f"B must be a sparse .*, not {advice}"):
        rowmill.multiply(X, foreign)


def test_anndatas_own_objects_are_named(tmp_path):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(X.tocsc()).write_h5ad(tmp_path / "x.h5ad")
    cells = anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")
    with pytest.raises(TypeError, match=r"not AnnData from anndata: pass its matrix, a\.X"):
        rowmill.multiply(cells, B)
    with pytest.raises(TypeError, match=r"not CSCDataset from anndata: load it with a\.to_memory"):
        rowmill.multiply(cells.X, B)
    with pytest.raises(TypeError, match=r"B must .* load it with b\.to_memory"):
        rowmill.multiply(blocks(X), cells.X, transpose_b=True)
    assert_same(rowmill.multiply(cells.X.to_memory(), B).tocsr(), in_order(X @ B))
