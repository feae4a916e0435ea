"""A plan's runs are products."""

import numpy as np
import pytest
import rowmill
from matrices import arrays_of, assert_same, random_matrix, scrambled

A, B, D = random_matrix(12, 18), random_matrix(18, 6), random_matrix(12, 6)


def stored_as(matrix, format):
    if format == "unsorted":
        return scrambled(matrix)
    return matrix.tobsr((3, 3)) if format == "bsr" else matrix.asformat(format)


def revalued(matrix):
    other = matrix.copy()
    other.data = (other.data * 2 + 1).astype(matrix.dtype)
    return other


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "unsorted"])
@pytest.mark.parametrize("types", [("f8", "f8"), ("f4", "c16"), ("i2", "u1"), ("?", "?")])
def test_a_run_gives_the_product(format, types, device):
    a, b = (
        stored_as(random_matrix(12, 18, types[0]), format),
        stored_as(random_matrix(18, 6, types[1]), format),
    )
    for options in ({}, {"mask": D, "complement_mask": True}, {"semiring": "plus-pair"}, {"type": "c128"}):
        plan = rowmill.Plan(a, b, device=device, **options)
        first = plan.run(a, b)
        assert_same(first, rowmill.multiply(a, b, **options))
        expected = rowmill.multiply(revalued(a), revalued(b), **options)
        second = plan.run(revalued(a), revalued(b))
        assert_same(second, expected)
        assert not any(map(np.shares_memory, arrays_of(first), arrays_of(second)))
        values = first.data
        assert plan.run(revalued(a), revalued(b), out=first) is first and first.data is values
        assert_same(first, expected)


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_the_formula_belongs_to_the_run(format, device):
    a = A.T.asformat(format)
    plan = rowmill.Plan(a, B, add=D, transpose_a=True, device=device)
    for formula in ({"alpha": 2, "beta": -0.5, "add": revalued(D)}, {"add": D}):
        assert_same(plan.run(a, B, **formula), rowmill.multiply(a, B, transpose_a=True, **formula))
    assert_same(plan.run(a, B, beta=0), rowmill.multiply(a, B, transpose_a=True, add=D, beta=0))
    assert plan.size == rowmill.estimate(a, B, add=D, transpose_a=True)
    with pytest.raises(ValueError, match="pass add to each run, or beta=0"):
        plan.run(a, B)
    with_empty_d = rowmill.Plan(a, B, add=type(D)(D.shape), transpose_a=True, device=device)
    assert_same(with_empty_d.run(a, B), rowmill.multiply(a, B, transpose_a=True))
    assert plan.bytes > 0


def test_a_plan_with_a_type_takes_values_of_any():
    a = scrambled(A)
    plan = rowmill.Plan(a, B, type="f64")
    a.data = a.data.astype("f4")
    assert_same(plan.run(a, B), rowmill.multiply(a, B))


def test_a_plan_outlives_changes_to_its_operands_and_results():
    a = A.copy()
    plan = rowmill.Plan(a, B)
    a.indices[:] = -1
    plan.run(A, B).indices[:] = -1
    assert_same(plan.run(A, B), rowmill.multiply(A, B))


def test_what_a_plan_refuses():
    a = random_matrix(6, 6, density=1)
    plan, other = rowmill.Plan(a, a), random_matrix(6, 6)
    frozen, moved = plan.run(a, a), a.copy()
    frozen.data.flags.writeable = False
    moved.indices[:2] = 1, 0
    for call, error, message in (
        (lambda: rowmill.Plan(a, a, top_k=1), ValueError, "a plan cannot take top_k"),
        (lambda: rowmill.Plan(a, a, alpha=2), ValueError, "at each run"),
        (lambda: rowmill.Plan(a, a, semiring="pattern"), ValueError, "nothing to run"),
        (lambda: plan.run(a, moved), ValueError, "the pattern of B has changed"),
        (lambda: plan.run(other, a), ValueError, "the pattern of A has changed"),
        (lambda: plan.run(a.tocsc(), a), ValueError, "in CSC .* the plan's is .* in CSR"),
        (lambda: plan.run(a, a.astype("f4")), TypeError, "float64 values for B, not float32"),
        (lambda: plan.run(a, a, add=a), ValueError, "made with the pattern of D"),
        (lambda: plan.run(a, a, out=a), ValueError, "overlap"),
        (lambda: plan.run(a, a, out=other), ValueError, "the pattern of the result has changed"),
        (lambda: plan.run(a, a, out=a.tocsc()), ValueError, "pass a result of this plan"),
        (lambda: plan.run(a, a, out=a.astype("f4")), TypeError, "out has float32"),
        (lambda: plan.run(a, a, out=frozen), ValueError, "read-only"),
    ):
        with pytest.raises(error, match=message):
            call()


def test_an_overflow_leaves_out_as_it_was():
    a = random_matrix(6, 6, "i1")
    plan = rowmill.Plan(a, a)
    c = plan.run(a, a)
    with pytest.raises(OverflowError):
        plan.run(40 * a, 40 * a, out=c)
    assert_same(c, rowmill.multiply(a, a))
    with pytest.raises(ValueError, match="pattern of the result"):
        plan.run(a, a, out=a.copy())


@pytest.mark.parametrize("format", ["csr", "csc", "bsr"])
def test_triple_product_plans(format, device):
    a, p = stored_as(random_matrix(18, 18), format), stored_as(B, format)
    for factors in ((a, p), (p.T, a, p)):
        plan = rowmill.TripleProductPlan(*factors, device=device)
        c = plan.run(*factors)
        assert_same(c, rowmill.triple_product(*factors))
        later = [revalued(matrix) for matrix in factors]
        assert_same(plan.run(*later, alpha=3, out=c), rowmill.triple_product(*later, alpha=3))
    with pytest.raises(ValueError, match="made with R"):
        plan.run(a, p)
