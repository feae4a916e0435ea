"""Every addition with every multiplication, against NumPy's functions on dense arrays."""

import itertools

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, random_matrix

ADDITIONS = {"plus": (np.add, 0), "min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}
MULTIPLICATIONS = {
    "times": np.multiply,
    "plus": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "first": lambda a, b: a + 0 * b,
    "second": lambda a, b: 0 * a + b,
    "pair": lambda a, b: 0 * a * b + 1,
}
SEMIRINGS = ["-".join(names) for names in itertools.product(ADDITIONS, MULTIPLICATIONS)]


def by_numpy(semiring, a, b, d=None):
    """The dense result, and where it has entries. No stored value is 0."""
    addition, multiplication = semiring.split("-")
    add, zero = ADDITIONS[addition]
    x, y = a.toarray().astype(float), b.toarray().astype(float)
    sums, reached = np.full((len(x), y.shape[1]), float(zero)), np.zeros((len(x), y.shape[1]), bool)
    terms = [
        (MULTIPLICATIONS[multiplication](x[:, [k]], y[[k]]), np.outer(x[:, k], y[k]) != 0)
        for k in range(len(y))
    ]
    for term, is_there in terms + ([] if d is None else [(d.toarray(), d.toarray() != 0)]):
        sums, reached = np.where(is_there, add(sums, term), sums), reached | is_there
    return sums, reached


def assert_entries(found, sums, reached):
    listed = found.tocsr().tocoo()
    assert np.array_equal(np.array(listed.coords), np.nonzero(reached))
    assert np.array_equal(listed.data, sums[reached])


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_every_call(semiring, device):
    a, b = random_matrix(40, 30, density=0.2), random_matrix(30, 50, density=0.2)
    d = random_matrix(40, 50, np.int64)
    options = {"semiring": semiring, "device": device}
    sums, reached = by_numpy(semiring, a, b)
    c = rowmill.multiply(a, b, **options)
    assert_entries(c, sums, reached)
    assert_entries(rowmill.multiply(a.tocsc(), b.tocsc(), **options), sums, reached)
    assert_entries(rowmill.multiply(a, b, mask=d, **options), sums, reached & (d.toarray() != 0))
    assert_entries(rowmill.multiply(a, b, add=d, **options), *by_numpy(semiring, a, b, d))
    assert_entries(rowmill.Plan(a, b, add=d, **options).run(a, b, add=d), *by_numpy(semiring, a, b, d))
    assert np.array_equal(rowmill.multiply(a, b, dense=True, **options), sums)
    assert np.array_equal(rowmill.multiply(a, a.T, dense=True, **options), by_numpy(semiring, a, a.T)[0])
    for per in "row", "column":
        expected = rowmill.Matrix(c).select(top_k=3, per=per).to_scipy()
        assert_same(rowmill.multiply(a, b, top_k=3, per=per, **options), expected)


@pytest.mark.parametrize("semiring", ["max-min", "min-second", "plus-first", "min-plus"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_rows_of_every_length(semiring, dtype, device):
    random = np.random.default_rng(1)

    def matrix(rows, cols):
        kept = random.random((rows, cols)) < random.choice(
            [0.003, 0.02, 0.1, 1], (rows, 1), p=[0.5, 0.3, 0.15, 0.05]
        )
        return sp.csr_array(
            (random.integers(1, 100, kept.shape) * random.choice([-1, 1], kept.shape) * kept).astype(dtype)
        )

    a, b = matrix(100, 300), matrix(300, 900)
    assert_entries(rowmill.multiply(a, b, semiring=semiring, device=device), *by_numpy(semiring, a, b))


def test_plans_of_different_semirings_take_turns(device):
    a = random_matrix(30, 30)
    plans = {
        name: rowmill.Plan(a, a, mask=a, semiring=name, device=device) for name in ("max-min", "min-first")
    }
    for name, plan in 2 * list(plans.items()):
        sums, reached = by_numpy(name, a, a)
        assert_entries(plan.run(a, a), sums, reached & (a.toarray() != 0))


def test_integers_are_exact(device):
    big = 2**62

    def entry(semiring, a, b, d=None):
        add = d and sp.csr_array([[d]])
        return rowmill.multiply(
            sp.csr_array([a]), sp.csr_array([b]).T.tocsr(), semiring=semiring, add=add, device=device
        )[0, 0]

    assert entry("min-times", [big, 3], [4, 5]) == 15
    assert entry("max-plus", [-big, 1], [-big - 1, 2]) == 3
    assert entry("plus-max", [big, big, -big], [1, 1, -big]) == big
    assert entry("min-plus", [big], [big], d=7) == 7
    assert entry("max-min", [2 * (big - 1)], [big + 1], d=big) == big + 1
    assert entry("plus-pair", [1, 1], [1, 1], d=2**63 - 3) == 2**63 - 1
    for semiring, *operands in [
        ("plus-first", [big, big], [1, 1]),
        ("plus-plus", [big, 1], [1, big]),
        ("max-plus", [big], [big], 7),
        ("plus-pair", [1, 1], [1, 1], 2**63 - 2),
    ]:
        with pytest.raises(OverflowError):
            entry(semiring, *operands)


def test_truths(device):
    a = random_matrix(20, 20, density=0.1) != 0
    for semiring in "max-min", "min-second", "plus-first":
        assert_same(rowmill.multiply(a, a, semiring=semiring, device=device), rowmill.multiply(a, a))
    with pytest.raises(ValueError, match='"max-plus" needs numbers'):
        rowmill.multiply(a, a, semiring="max-plus")


def test_without_beta_an_entry_of_d_is_the_semirings_zero(device):
    empty, d = sp.csr_array((1, 1)), sp.csr_array([[5.0]])
    assert rowmill.multiply(empty, empty, add=d, beta=0, semiring="min-plus", device=device)[0, 0] == np.inf


def test_refusals():
    a = sp.csr_array([[1.0]])
    repeated = sp.coo_array(([5.0, 3.0], ([0, 0], [0, 0])))
    with pytest.raises(ValueError, match=r'D was given more than one value.*"max-min"'):
        rowmill.multiply(a, a, add=repeated, semiring="max-min")
    assert rowmill.multiply(a, a, add=repeated, semiring="max-min", repeats="max")[0, 0] == 5
    with pytest.raises(ValueError, match="beta needs"):
        rowmill.multiply(a, a, add=a, beta=2, semiring="min-plus")
    with pytest.raises(ValueError, match="beta needs"):
        rowmill.Plan(a, a, add=a, semiring="min-plus").run(a, a, add=a, beta=2)
    with pytest.raises(ValueError, match="order"):
        rowmill.multiply(1j * a, a, semiring="plus-first")
