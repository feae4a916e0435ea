"""Products with a dense operand, and the sampled product."""

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, random_matrix, scrambled, summed

FLOATS = [np.float32, np.float64, np.complex64, np.complex128]


def dense(rows, cols, dtype=np.float64, seed=3):
    return random_matrix(rows, cols, dtype, seed, density=1).toarray()


def in_contract_order(a, x):
    """Terms by rising index, each rounded before it is added, whatever this machine's SciPy fuses."""
    c = np.zeros((a.shape[0], x.shape[1]), np.result_type(a.dtype, x.dtype))
    lengths = np.diff(a.indptr)
    for step in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > step)
        left, right = a.data[a.indptr[rows] + step, None], x[a.indices[a.indptr[rows] + step]]
        if c.dtype.kind == "c":
            c.real[rows] += left.real * right.real - left.imag * right.imag
            c.imag[rows] += left.real * right.imag + left.imag * right.real
        else:
            c[rows] += left * right
    return c


def assert_bits(actual, expected):
    assert (type(actual), actual.shape, actual.dtype) == (np.ndarray, expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


def uneven(dtype, densities):
    kept = np.random.default_rng(1).random((150, 1300)) < np.resize(densities, (150, 1))
    return sp.csr_array(dense(150, 1300, dtype) * kept)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "densities", [[0.002], [0, 0.001, 0.02, 0.02, 1, 1, 0.3, 0]], ids=["short", "uneven"]
)
def test_every_width(densities, dtype, device):
    a = uneven(dtype, densities)
    held, x = rowmill.Matrix(a, device=device), dense(1300, 200, dtype)
    expected = in_contract_order(a, x)
    for width in 0, 1, 2, 3, 4, 5, 8, 12, 16, 31, 64, 72, 200:
        assert_bits(held @ x[:, :width], expected[:, :width])
    assert_bits(rowmill.multiply(a, x, device=device), expected)
    assert_bits(rowmill.multiply(x.T, a.T, device=device), expected.T)
    assert np.allclose(expected, a @ x, atol=1e-3)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "lil"])
def test_formats_strides_and_vectors(format, device):
    a, x, y = random_matrix(30, 20), dense(20, 6), dense(5, 30)
    given = a.asformat(format)
    for view in (
        x,
        np.asfortranarray(x),
        x[::-1].copy()[::-1],
        np.repeat(x, 2, 1)[:, ::2],
        sp.csr_matrix(x).todense(),
    ):
        assert_bits(rowmill.multiply(given, view, device=device), in_contract_order(a, x))
    assert_bits(rowmill.multiply(y, given, device=device), in_contract_order(a.T.tocsr(), y.T).T)
    assert_bits(rowmill.multiply(given, x[:, 0], device=device), in_contract_order(a, x)[:, 0])
    assert_bits(rowmill.multiply(y[0], given, device=device), in_contract_order(a.T.tocsr(), y.T)[:, 0])


def test_repeats_are_merged_first(device):
    a, x = scrambled(random_matrix(30, 20)), dense(20, 6)
    assert_bits(rowmill.multiply(a, x, device=device), in_contract_order(summed(a), x))


@pytest.mark.parametrize(
    "options",
    [
        {"transpose_a": True},
        {"transpose_b": True, "alpha": -2},
        {"transpose_a": True, "transpose_b": True, "conjugate_b": True},
        {"add": random_matrix(12, 12, seed=4), "beta": 3},
        {"mask": random_matrix(12, 12, seed=4), "complement_mask": True},
        {"semiring": "min-second"},
        {"semiring": "plus-pair"},
        {"score": "cosine"},
        {"top_k": 2, "per": "column"},
        {"threshold": 0.5, "memory_limit": "8M"},
        {"type": "f32"},
    ],
    ids=lambda options: "-".join(options),
)
def test_it_acts_as_a_sparse_operand_that_stores_every_element(options, device):
    a, x = random_matrix(12, 12, density=0.15), dense(12, 12)
    for held in a, a.tocsc(), rowmill.Matrix(a, device=device):
        for pair, full in ((held, x), (a, sp.csr_array(x))), ((x, held), (sp.csr_array(x), a)):
            expected = rowmill.multiply(*full, dense=True, **options)
            assert_bits(rowmill.multiply(*pair, device=device, **options), expected)


def test_a_vector_is_one_line(device):
    a, x = sp.csr_array(np.diag([1.0, 3, 2])), np.ones(3)
    for matrix in a, a.astype(int):
        for pair in (matrix, x.astype(matrix.dtype)), (x.astype(matrix.dtype), matrix):
            assert rowmill.multiply(*pair, top_k=1, device=device).tolist() == [0, 3, 0]


def test_only_stored_entries_make_terms(device):
    a = sp.csr_array([[1.0, 0], [0, np.inf]])
    c = rowmill.multiply(a, np.array([[1, 2], [np.inf, 0]]), device=device)
    assert np.array_equal(c, [[1, 2], [np.inf, np.nan]], equal_nan=True)


def test_types(device):
    a, x = random_matrix(9, 8, np.int8), dense(8, 3, np.int8)
    for left, right in (np.int8, np.int8), (np.int8, np.float32), (np.float32, np.int64), (bool, bool):
        found = rowmill.multiply(a.astype(left), x.astype(right), device=device)
        assert_bits(found, a.toarray().astype(left) @ x.astype(right))
    with pytest.raises(OverflowError):
        rowmill.multiply(a, 40 * x, device=device)


def test_top_k_scores_the_items_that_a_user_has_not_seen(device):
    seen, weights = abs(random_matrix(20, 50)), dense(50, 50)
    users, items = dense(20, 7), dense(7, 50)
    for a, b in (seen, weights), (rowmill.Matrix(seen), weights), (users, items):
        indices, scores = rowmill.top_k(a, b, 5, mask=seen, complement_mask=True, device=device)
        expected = np.where(seen.toarray() != 0, -np.inf, a @ b)
        assert np.array_equal(indices, np.argsort(-expected)[:, :5])
        assert np.allclose(scores, np.take_along_axis(expected, indices, 1))


@pytest.mark.parametrize("dtype", [*FLOATS, np.int64])
@pytest.mark.parametrize("inner", [0, 1, 7, 16, 44])
def test_sampled(inner, dtype, device):
    x, y, pattern = dense(37, inner, dtype), dense(inner, 90, dtype), random_matrix(37, 90, seed=5)
    expected = pattern.astype(dtype)
    expected.data = in_contract_order(sp.csr_array(x), y)[pattern.nonzero()]
    assert_same(rowmill.sampled(x, y, pattern, device=device), expected)
    assert_same(
        rowmill.sampled(np.asfortranarray(x), np.asfortranarray(y), pattern.tocsc(), device=device),
        expected.tocsc(),
    )
    assert_same(rowmill.sampled(x, y, scrambled(pattern), device=device), expected)
    assert_same(rowmill.sampled(x, y, rowmill.Matrix(pattern, device=device)).to_scipy(), expected)


def test_other_libraries(user):
    a, x, y = random_matrix(30, 20), dense(20, 8), dense(30, 8)
    expected = in_contract_order(a, x)
    for matrix in user.put(a), rowmill.Matrix(a):
        assert_bits(user.host(rowmill.multiply(matrix, user.dense(x))), expected)
        assert_bits(user.host(rowmill.multiply(user.dense(x).T, matrix, transpose_b=True)), expected.T)
    c = rowmill.sampled(user.dense(y), user.dense(x).T, user.put(a))
    assert np.array_equal(user.get(c).toarray(), rowmill.sampled(y, x.T, a).toarray())
    indices, _ = rowmill.top_k(user.put(a), user.dense(x), 1)
    assert np.array_equal(user.host(indices)[:, 0], expected.argmax(axis=1))
    with pytest.raises(TypeError, match="convert one of them"):
        rowmill.multiply(a, user.dense(x))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (
            lambda a, x: rowmill.multiply(a, x.T),
            ValueError,
            "A has 4 columns, B has 2 rows.*transpose_b=True",
        ),
        (lambda a, x: rowmill.multiply(x, x.T), TypeError, "not both dense"),
        (lambda a, x: rowmill.multiply(a, x[None]), ValueError, "B must be a matrix or a vector"),
        (lambda a, x: rowmill.multiply(a, x.astype(np.float16)), TypeError, "float16"),
        (lambda a, x: rowmill.multiply(a, np.ma.array(x)), TypeError, "must be a sparse"),
        (lambda a, x: rowmill.multiply(a, x, alpha=1j), ValueError, "alpha"),
        (lambda a, x: rowmill.sampled(x, x, a), ValueError, r"4 x 2 by 4 x 2 \(did you mean y.T"),
        (lambda a, x: rowmill.sampled(x, x.T, a), ValueError, r"shape \(3, 4\), but the product is 4 x 4"),
        (lambda a, x: rowmill.sampled(a, x, a), TypeError, "x must be a dense"),
    ],
)
def test_refusals(call, kind, words):
    with pytest.raises(kind, match=words):
        call(random_matrix(3, 4), dense(4, 2))
