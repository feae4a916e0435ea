"""The operators and methods of a Matrix, against SciPy's and exact arithmetic."""

import math
import operator
import pickle

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, in_order, random_matrix, where

TYPES = [np.float32, np.float64, np.complex64, np.complex128, np.int64, np.int8]
REALS = [np.float32, np.float64, np.int64]


@pytest.fixture
def held(device):
    return lambda matrix: rowmill.Matrix(sp.csr_array(matrix), device=device)


def assert_values(actual, expected, exact=True):
    dense = expected.toarray() if sp.issparse(expected) else expected
    assert isinstance(actual, rowmill.Matrix)
    assert (actual.shape, actual.dtype) == (dense.shape, dense.dtype)
    assert actual.to_scipy().has_canonical_format
    tolerance = 0 if exact else 8 * np.finfo(dense.dtype).eps
    np.testing.assert_allclose(actual.toarray(), dense, rtol=tolerance)


def pattern(matrix):
    marks = matrix.to_scipy() if isinstance(matrix, rowmill.Matrix) else matrix.copy()
    marks.data = np.ones(marks.nnz, bool)
    return marks.toarray()


def skewed(seed, dtype=np.float64):
    """Long enough for several threads, with rows of very different lengths."""
    random = np.random.default_rng(seed)
    kept = random.random((120, 4000)) < random.choice([0, 0.001, 0.05, 0.9], (120, 1))
    return sp.csr_array((random.integers(1, 99, kept.shape) * kept).astype(dtype))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul])
def test_two_matrices(held, op, dtype):
    a, b = random_matrix(23, 17, dtype), random_matrix(23, 17, dtype, seed=2)
    c = op(held(a), held(b))
    assert_values(c, op(a, b), exact=np.dtype(dtype).kind != "c")
    assert np.array_equal(
        pattern(c), (operator.and_ if op is operator.mul else operator.or_)(pattern(a), pattern(b))
    )
    assert c.device == held(a).device
    assert op(held(a), b).equals(c)
    assert op(a, held(b)).equals(c) or op is operator.mul


@pytest.mark.parametrize("name", ["__add__", "__sub__", "multiply", "minimum", "maximum"])
def test_long_and_uneven_rows(held, name):
    a, b = skewed(1), -skewed(2)
    for left, right in (a, b), (b, a), (a, a), (a, sp.csr_array(a.shape)):
        assert_values(getattr(held(left), name)(held(right)), getattr(left, name)(right))


def test_columns_of_either_width(held):
    narrow = sp.csr_array(([1.0, 2.0], [0, 5], [0, 2]), (1, 2**40))
    wide = sp.csr_array(([4.0, 8.0], [5, 2**39], [0, 2]), (1, 2**40))
    total = (held(narrow) + held(wide)).to_scipy()
    assert (total.indices.tolist(), total.data.tolist()) == ([0, 5, 2**39], [1, 6, 8])
    assert held(wide).select(mask=narrow).to_scipy().data.tolist() == [4]
    assert rowmill.hstack([held(wide), held(narrow)]).to_scipy().indices.tolist()[2:] == [2**40, 2**40 + 5]


def test_entries_that_cancel_stay(held):
    a = held(random_matrix(9, 9))
    assert (a - a).nnz == (0 * a).nnz == a.maximum(0).nnz == a.nnz
    assert (a - a).select(drop_zeros=True).nnz == 0


def test_products(held):
    a, b, x = random_matrix(8, 9), random_matrix(9, 7), np.arange(9.0)
    assert_same((held(a) @ held(b)).to_scipy(), in_order(a @ b))
    assert_same(a @ held(b), in_order(a @ b))
    assert np.array_equal(held(a) @ x, a @ x)
    assert np.array_equal(x @ held(b), x @ b)
    with pytest.raises(TypeError):
        held(a) @ 2


@pytest.mark.parametrize("dtype", TYPES)
def test_numbers_and_vectors(held, dtype):
    a = random_matrix(6, 5, dtype)
    row, column = np.arange(1, 6, dtype=dtype), np.arange(1, 7, dtype=dtype)[:, None]
    for other in 3, 2.5, 1j, np.float64(2), row, row[None, :], column, column * row, row.tolist():
        for op in operator.mul, operator.truediv:
            expected = op(a.toarray(), other)
            if op is operator.truediv and dtype == np.int8 and not np.iscomplexobj(other):
                expected = expected.astype(np.float64)
            found = op(held(a), other)
            assert found.nnz == a.nnz
            assert_values(found, expected, exact=expected.dtype.kind != "c")
        assert (other * held(a)).equals(held(a) * other)
    assert_values(held(a) * held(column), a.toarray() * column)
    assert_values(held(row[None, :]) * held(a), a.toarray() * row)
    assert_values(held(column) * held(row[None, :]), column * row)
    assert_values(-held(a), -a)
    assert_values(abs(held(a)), abs(a), exact=np.dtype(dtype).kind != "c")
    assert sum([held(a), held(a)]).equals(2 * held(a))
    for op in operator.add, operator.sub:
        assert np.array_equal(op(held(a), row), op(a.toarray(), row))
        assert np.array_equal(op(column, held(a)), op(column, a.toarray()))


def test_arrays_of_other_libraries_broadcast(user, held):
    a, row = random_matrix(6, 5), np.arange(1.0, 6)
    assert_values(held(a) / user.dense(row), a.toarray() / row)


@pytest.mark.parametrize("dtype", REALS)
def test_minimum_and_maximum(held, dtype):
    a, b = random_matrix(12, 9, dtype) - random_matrix(12, 9, dtype, 3), random_matrix(12, 9, dtype, 2)
    for other in b, 0, 1, -1, b.toarray()[0]:
        dense = other.toarray() if sp.issparse(other) else other
        assert_values(held(a).minimum(other), np.minimum(a.toarray(), dense))
        assert_values(held(a).maximum(other), np.maximum(a.toarray(), dense))


def test_explicit_minimum_and_maximum_leave_out_what_is_not_stored(held):
    a, b = held([[1, 0, -3, 5]]), held([[0, 2, 0, 4]])
    assert a.minimum(b, explicit=True).toarray().tolist() == [[1, 2, -3, 4]]
    assert a.maximum(b, explicit=True).toarray().tolist() == [[1, 2, -3, 5]]


def test_a_nan_wins_under_minimum_and_maximum(held):
    a, b = held([[np.nan, 1, np.nan]]), held([[1, np.nan, 0]])
    assert np.isnan([a.minimum(b).toarray(), a.maximum(b).toarray()]).all()
    assert np.isnan([a.max(), a.min(), a.sum()]).all()


@pytest.mark.parametrize(
    "exponent", [2, -1, 0.5, 3, -7, 1.5, 1 / 3, 123.456, -0.01, 1e-20, 1e20, np.inf, -np.inf]
)
def test_power_is_within_a_unit_of_the_c_librarys(held, exponent):
    random = np.random.default_rng(1)
    specials = [0.0, -0.0, 1, -1, 2, -2, 4, 9, np.inf, -np.inf, np.nan, 5e-324, 1 + 2**-52, 1 - 2**-53]
    values = np.concatenate([specials, random.normal(size=2000), np.exp(random.uniform(-700, 700, 2000))])
    line = sp.csr_array((values, np.arange(values.size), [0, values.size]))
    found = held(line).power(exponent).to_scipy().data

    def power(value):
        with np.errstate(all="ignore"):
            return (
                np.float64(value) ** np.float64(exponent) if np.isfinite(value) else math.pow(value, exponent)
            )

    expected = np.array(list(map(power, values)))
    ordinary = np.isfinite(expected)
    assert np.array_equal(found[~ordinary], expected[~ordinary], equal_nan=True)
    assert np.all(abs(found[ordinary] - expected[ordinary]) <= np.spacing(abs(expected[ordinary])))
    assert np.array_equal(found, rowmill.Matrix(line).power(exponent).to_scipy().data, equal_nan=True)


def test_exact_powers(held):
    assert held([[4.0, 9.0, 16.0]]).power(1.5).toarray().tolist() == [[8, 27, 64]]
    assert (held([[3, -2, 1]]) ** 39).toarray().tolist() == [[3**39, -(2**39), 1]]
    assert held([[-2]]).power(63).toarray().tolist() == [[-(2**63)]]
    assert held([[1 + 1j]]).power(-2).toarray().tolist() == [[-0.5j]]
    assert_values(held(np.int8([[4]])).power(0.5), np.array([[2.0]]))
    assert abs(held([[3e200 + 4e200j, 3e-200j]])).toarray().tolist() == [[pytest.approx(5e200), 3e-200]]


@pytest.mark.parametrize(
    "step",
    [
        lambda m: m + m,
        lambda m: m - (-m),
        lambda m: m * m,
        lambda m: m * 2,
        lambda m: m * np.array([1, 2], m.dtype),
        lambda m: m + np.array([1, 1], m.dtype),
        lambda m: m**2,
        lambda m: -(-m - m.minimum(1)),
        lambda m: abs(-m - m.minimum(1)),
    ],
)
@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_overflow_raises(held, step, dtype):
    with pytest.raises(OverflowError, match=r"fit|hold"):
        step(held(np.array([[0, 1], [0, np.iinfo(dtype).max]], dtype)))


def test_overflow_names_its_entry_among_many(held):
    a = skewed(1, np.int64)
    a.data[-5] = 2**62
    with pytest.raises(OverflowError, match=rf"entry {a.nnz - 5} \(row \d+, column {a.indices[-5]}\)"):
        held(a) + held(a)


def test_unsigned_values(held):
    a = held(np.uint8([[1, 2]]))
    with pytest.raises(OverflowError):
        a - 2 * a
    huge = held(np.array([[2**64 - 1, 0]], np.uint64))
    assert rowmill.vstack([huge, huge])[1:].toarray().tolist() == [[2**64 - 1, 0]]
    with pytest.raises(OverflowError):
        huge + huge


def test_truths(held):
    a, b = random_matrix(9, 9) > 0, random_matrix(9, 9, seed=2) > 0
    assert_values(held(a) + held(b), a + b)
    assert_values(held(a) * held(b), a * b)
    assert_values(held(a).minimum(held(b)) @ held(b), a.minimum(b) @ b)
    assert np.array_equal(held(a).sum(axis=0), a.sum(axis=0))
    with pytest.raises(TypeError, match="astype"):
        held(a) - held(b)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_sums_go_by_rising_index(held, axis, dtype):
    a = random_matrix(70, 300, dtype)
    expected = np.cumsum(a.toarray(), axis=axis).take(-1, axis)
    found = held(a).sum(axis=axis)
    assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())
    assert_values(held(a).sum(axis=axis, keepdims=True), np.expand_dims(expected, axis))
    assert held(a).sum() == pytest.approx(a.toarray().sum(), rel=1e-4)


def test_integer_sums_are_exact(held):
    big = 2**62
    assert held([[big, big, -big]]).sum(axis=1).tolist() == [big]
    for axis in 0, None:
        with pytest.raises(OverflowError):
            held([[big], [big]]).sum(axis=axis)


@pytest.mark.parametrize("explicit", [False, True])
@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.parametrize("name", ["min", "max"])
def test_extremes(held, name, axis, explicit):
    dense = np.array([[-1, -2, -3, -4], [0, 0, 0, 0], [-5, 0, -6, 0], [-7, -8, -9, -1]], np.int16)
    for a in sp.csr_array(dense), sp.csr_array(-dense), sp.csr_array(dense[[0, 3]]):
        found, expected = (getattr(one, name)(axis=axis, explicit=explicit) for one in (held(a), a))
        if axis is not None:
            found, expected = found.toarray(), expected.toarray()
        elif explicit:
            expected = getattr(a.data, name)()
        assert found.dtype == expected.dtype
        assert np.array_equal(found, expected)


def test_normalising_stays_on_the_device(held):
    a = abs(random_matrix(20, 20))
    m = held(a)
    assert_values(m / m.sum(axis=0, keepdims=True), a.toarray() / m.sum(axis=0))
    assert (m / m.max(axis=0)).equals(m / m.max(axis=0, keepdims=True))


@pytest.mark.parametrize("k", [0, 2, -3, 20, -20])
def test_diagonal(held, k):
    a = random_matrix(7, 9, np.int16, density=0.7)
    found = held(a).diagonal(k)
    assert (found.dtype, found.tolist()) == (a.dtype, a.diagonal(k).tolist())


@pytest.mark.parametrize(
    "key",
    [
        np.s_[2:5],
        np.s_[5:2],
        np.s_[::-2],
        np.s_[-3:, :],
        np.s_[[6, 0, 0, -1]],
        np.s_[[]],
        np.s_[np.arange(7) % 2 == 0],
        np.s_[:, 1:4],
        np.s_[1:, [8, 2]],
        np.s_[3],
        np.s_[:, -1],
        np.s_[2, 3],
    ],
    ids=str,
)
def test_indexing(held, key):
    a = random_matrix(7, 9, density=0.6)
    found = held(a)[key]
    assert np.array_equal(found.toarray() if np.ndim(a[key]) else found, a.toarray()[key])
    assert isinstance(found, rowmill.Matrix) == (a.toarray()[key].ndim == 2)


@pytest.mark.parametrize("key", [7, [-8], [0.5], [[1]], [True], (1, 2, 3), ([1], [2]), np.s_[:, 9]], ids=str)
def test_bad_indices(held, key):
    with pytest.raises(IndexError):
        held(random_matrix(7, 9))[key]


def test_stacking(held):
    parts = [skewed(1), sp.csr_array((0, 4000)), skewed(2, np.int8), sp.csr_array((3, 4000))]
    assert_values(rowmill.vstack([held(part) for part in parts]), sp.vstack(parts))
    columns = [part.T for part in parts]
    assert_values(rowmill.hstack([held(columns[0]), *columns[1:]]), sp.hstack(columns))
    with pytest.raises(ValueError, match="cannot put a 4000 x 120 matrix below a 120 x 4000"):
        rowmill.vstack([parts[0], columns[0]])
    with pytest.raises(ValueError, match="no matrix"):
        rowmill.hstack([])


def test_astype(held):
    a = sp.csr_array([[2.9, -2.9, 0.25, 0]])
    for dtype in np.int8, np.int64, np.float32, np.complex64, bool:
        assert_values(held(a).astype(dtype), a.astype(dtype))
    assert held(a).astype(int).astype(bool).toarray().tolist() == [[True, True, False, False]]
    for values, dtype in (
        ([[300]], np.int8),
        ([[-1]], np.uint64),
        ([[1e300]], "f32"),
        ([[np.nan]], int),
        ([[1j]], float),
    ):
        with pytest.raises((OverflowError, ValueError, TypeError), match=r"fit|hold"):
            held(values).astype(dtype)


def test_equals(held):
    a = sp.csr_array([[1, 0, np.nan], [0, 2, 0]])
    assert held(a).equals(a.tocsc())
    assert held(a).equals(pickle.loads(pickle.dumps(held(a))).astype(np.float32))
    for other in 2 * a, a[::-1], a[:1], sp.csr_array([[0, 1, np.nan], [0, 2, 0]]):
        assert not held(a).equals(other)
    assert not held([[1, 2], [0, 0]]).equals(held([[1, 0], [0, 2]]))
    assert not held([[2**53 + 1]]).equals(held([[2.0**53]]))
    assert held([[-(2**53)]]).equals(held([[-(2.0**53)]]))


def test_nbytes(held):
    a = random_matrix(10, 10, np.float32)
    assert held(a).nbytes == 8 * 11 + 8 * a.nnz


MASK = random_matrix(40, 30, seed=5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mask": MASK},
        {"mask": MASK.tocsc(), "complement_mask": True},
        {"mask": rowmill.Matrix(MASK), "top_k": 2},
        {"triangle": "lower", "drop_diagonal": True},
        {"threshold": 0.5, "relative_to": "max", "per": "column"},
        {"top_k": 3, "smallest": True, "memory_limit": "2M"},
        {"top_k": 3, "per": "column", "threshold": 0},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_select_is_the_products_selection(held, options, dtype):
    a = random_matrix(40, 30, dtype)
    expected = rowmill.multiply(sp.eye_array(40, dtype=dtype, format="csr"), a, **options)
    assert_same(held(a).select(**options).to_scipy(), expected)


def test_select_by_numpy(held):
    a = random_matrix(40, 30)
    assert_same(
        held(a).select(mask=MASK, threshold=0.1).to_scipy(), where(a, pattern(MASK) & (a.toarray() > 0.1))
    )


@pytest.mark.parametrize(
    ("step", "kind", "words"),
    [
        (lambda m: m + m.T, ValueError, "a 3 x 4 matrix and a 4 x 3"),
        (lambda m: m * np.ones(3), ValueError, "cannot broadcast 1 x 3"),
        (lambda m: m / m, ValueError, "power -1"),
        (lambda m: m + 1, NotImplementedError, "fill"),
        (lambda m: m + "one", TypeError, "unsupported|concatenate"),
        (lambda m: m.maximum(None), TypeError, "not NoneType"),
        (lambda m: m**0, NotImplementedError, "fill"),
        (lambda m: m.astype(int) ** -1, ValueError, "negative power.*astype"),
        (lambda m: (1j * m) ** 0.5, ValueError, "whole exponent"),
        (lambda m: (1j * m).max(), TypeError, "no order"),
        (lambda m: m != 0, TypeError, "equals, or select"),
        (lambda m: m == m.T.T.to_scipy(), TypeError, "equals, or select"),
        (bool, ValueError, "nnz"),
        (rowmill.vstack, TypeError, "a list"),
        (lambda m: m[np.ix_([0], [1])], IndexError, "one axis at a time"),
        (
            lambda m: (0 * m).maximum(100).astype("i1") + (0 * m).maximum(100).astype("i1"),
            OverflowError,
            "astype",
        ),
        (lambda m: (0 * m).maximum(2**60).astype("i8").sum(), OverflowError, "cannot hold the sum"),
        (lambda m: m.sum(axis=2), ValueError, "axis"),
        (lambda m: m[:0].max(axis=0), ValueError, "no element"),
        (lambda m: m.astype(np.float16), TypeError, "float16"),
        (lambda m: m.select(score="cosine"), ValueError, "cannot take score"),
        (lambda m: m.select(alpha=2), ValueError, "cannot take alpha"),
        (lambda m: m.select(mask=m.T), ValueError, "the mask is 4 x 3, but the matrix is 3 x 4"),
    ],
)
def test_refusals(held, step, kind, words):
    with pytest.raises(kind, match=words):
        step(held(random_matrix(3, 4, density=1)))
