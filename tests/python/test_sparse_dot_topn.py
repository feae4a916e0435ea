"""`rowmill.compat.sparse_dot_topn` beside the package itself, and under string_grouper."""

import inspect
import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from rowmill.compat import sparse_dot_topn as ours

theirs = pytest.importorskip("sparse_dot_topn", "1.2")


def matrix(rows, cols, seed, dtype=np.float64):
    x = sp.csr_matrix(sp.random_array((rows, cols), density=0.2, rng=seed))
    x.data = (x.data - 0.3) * (20_000 if np.dtype(dtype).kind == "i" else 1)
    x = x.astype(dtype)
    x.eliminate_zeros()  # For a sum of 0, that package's `sp_matmul` stores an entry that it never writes.
    return x


def assert_same(found, expected, is_sorted):
    assert (type(found), found.dtype, found.indices.dtype) == (
        type(expected),
        expected.dtype,
        expected.indices.dtype,
    )
    assert found.shape == expected.shape
    if not is_sorted:
        expected = expected.sorted_indices()
    np.testing.assert_array_equal(found.indptr, expected.indptr)
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", ours.__all__)
def test_has_the_same_arguments(name):
    def listed(module):
        return [
            (one.name, one.default) for one in inspect.signature(getattr(module, name)).parameters.values()
        ]

    assert listed(ours) == listed(theirs)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_gives_the_same_results(dtype):
    a, b = matrix(30, 20, 0, dtype), matrix(20, 50, 1, dtype)
    assert_same(ours.sp_matmul(a, b), theirs.sp_matmul(a, b), False)
    for top_n, threshold, sort in itertools.product((1, 7, 99), (None, 0, 0.1, -0.05), (False, True)):
        for more in ({}, {"n_threads": -1, "idx_dtype": np.int64, "density": 0.5}):
            found = ours.sp_matmul_topn(a, b, top_n, threshold, sort, **more)
            assert_same(found, theirs.sp_matmul_topn(a, b, top_n, threshold, sort, **more), sort)
    parts = [ours.sp_matmul_topn(a, b[:, first : first + 20], 5, 0, True) for first in (0, 20, 40)]
    assert_same(ours.zip_sp_matmul_topn(4, parts), theirs.zip_sp_matmul_topn(4, parts), True)


def test_infers_transposes_and_types():
    a, b = matrix(30, 20, 0), matrix(20, 50, 1)
    for pair in ((a, b.T), (a.tocoo(), b.tocsc()), (a.T, b.T), (a.astype(np.float32), b), (a[:20], a[:20].T)):
        assert_same(ours.sp_matmul_topn(*pair, 3), theirs.sp_matmul_topn(*pair, 3), False)


@pytest.mark.parametrize("module", [ours, theirs])
def test_zeros_errors_and_the_old_call(module):
    a, b = sp.csr_matrix([[1.0, 1.0]]), sp.csr_matrix([[1.0, -2.0, 5.0], [-1.0, 0.0, 0.0]])
    assert module.sp_matmul_topn(a, b, 2, sort=True).data.tolist() == [5, -2]
    assert module.sp_matmul_topn(sp.csr_matrix((4, 2)), b, 2).nnz == 0
    with pytest.warns(DeprecationWarning):
        c, longest = module.awesome_cossim_topn(a, b, 2, return_best_ntop=True)
    assert (c.data.tolist(), longest) == ([5], 1)
    for error, call in [
        (ValueError, lambda: module.sp_matmul(b, a)),
        (TypeError, lambda: module.sp_matmul(a.toarray(), b)),
        (TypeError, lambda: module.sp_matmul(a.astype(np.int32), b)),
        (TypeError, lambda: module.sp_matmul(a, b, idx_dtype=np.int16)),
        (ValueError, lambda: module.zip_sp_matmul_topn(1, [a, b])),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize("n_blocks", [(1, 1), (2, 3)])
def test_string_grouper_runs_on_it(monkeypatch, n_blocks):
    grouper = pytest.importorskip("string_grouper.string_grouper")
    parts = ["Acme", "Acmee", "Borealis", "Boreal", "Cobalt"], ["Mining", "Foods", "Food"], ["Inc", "Ltd", ""]
    names = pytest.importorskip("pandas").Series([" ".join(name) for name in itertools.product(*parts)])

    def matches():
        found = grouper.match_strings(names, min_similarity=0.6, n_blocks=n_blocks, use_sp_matmul_rs=False)
        return found.sort_values(["left_index", "right_index"]).reset_index(drop=True)

    expected = matches()
    for name in ("sp_matmul_topn", "zip_sp_matmul_topn"):
        monkeypatch.setattr(grouper, name, getattr(ours, name))
    assert len(expected) > 2 * len(names)
    pytest.importorskip("pandas.testing").assert_frame_equal(matches(), expected)
