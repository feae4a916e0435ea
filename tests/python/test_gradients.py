"""Gradients for PyTorch's tensors, against finite differences and against its dense operations."""

import gc
import weakref

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import random_matrix

LAYOUTS = ["csr", "coo", "csc"]


class Maker:
    """Sparse tensors as functions of their values."""

    def __init__(self, torch, device):
        self.torch, self.device = torch, device

    def dense(self, array):
        return self.torch.tensor(np.array(array), device=self.device, requires_grad=True)

    def sparse(self, matrix, layout="csr"):
        dense = self.torch.tensor(matrix.toarray(), device=self.device)
        return dense.to_sparse(layout=getattr(self.torch, f"sparse_{layout}"))

    def leaf(self, matrix, layout="csr"):
        return self.sparse(matrix, layout).requires_grad_()

    def check(self, function, *inputs, layout="coo"):
        """SciPy's matrices among the inputs become tensors, whose values are varied."""
        torch = self.torch
        leaves = [self.dense(one.tocoo().data if sp.issparse(one) else one) for one in inputs]

        def operand(given, values):
            if not sp.issparse(given):
                return values
            dense = values.new_zeros(given.shape).index_put(
                tuple(self.sparse(given, "coo").indices()), values
            )
            if dense.is_complex():  # PyTorch has no second derivative of any step that makes these sparse.
                eye = torch.eye(given.shape[1], dtype=dense.dtype, device=self.device)
                return rowmill.sampled(dense, eye, self.sparse(given, layout))
            return dense.to_sparse(layout=getattr(torch, f"sparse_{layout}"))

        def of_values(*values):
            c = function(*map(operand, inputs, values))
            if c.is_complex():  # Nor of any that makes these dense.
                eye = torch.eye(c.shape[1], dtype=c.dtype, device=self.device)
                return c if c.layout == torch.strided else rowmill.multiply(c, eye)
            return c.to_dense()

        assert torch.autograd.gradcheck(of_values, leaves, fast_mode=True)
        assert torch.autograd.gradgradcheck(of_values, leaves, fast_mode=True)


@pytest.fixture
def make(torch, torch_device):
    torch.manual_seed(1)
    return Maker(torch, torch_device)


A, B = random_matrix(6, 6, density=0.4), random_matrix(6, 6, seed=2, density=0.4)
D = random_matrix(6, 6, seed=3)
X = random_matrix(6, 6, seed=4, density=1).toarray()

OPTIONS = [
    {},
    {"transpose_a": True, "alpha": -2.5},
    {"transpose_b": True, "triangle": "upper"},
    {"mask": D},
    {"mask": D, "complement_mask": True, "drop_diagonal": True},
    {"threshold": 0.1},
    {"top_k": 2, "dense": True},
    {"top_k": 1, "per": "column", "smallest": True},
]


def placed(make, options):
    return {name: make.sparse(one) if sp.issparse(one) else one for name, one in options.items()}


@pytest.mark.parametrize("layout", ["csr", "coo"])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
def test_multiply(make, options, layout):
    options = placed(make, options)
    make.check(lambda a, b: rowmill.multiply(a, b, **options), A, B, layout=layout)


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_the_whole_formula(make, layout):
    def formula(a, b, d, alpha, beta):
        return rowmill.multiply(a, b, add=d, alpha=alpha, beta=beta, top_k=3)

    make.check(formula, A, B, D, 0.5, -2.0, layout=layout)
    make.check(lambda a: rowmill.multiply(a, a, transpose_b=True, add=a), A, layout=layout)


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_sparse_leaves(make, layout):
    leaves = make.leaf(A, layout), make.leaf(B, layout)
    assert make.torch.autograd.gradcheck(lambda a, b: rowmill.multiply(a, b).values(), leaves, masked=True)


def test_complex_values(make):
    a, b = (random_matrix(5, 5, np.complex128, seed, 0.5) for seed in (1, 2))
    make.check(lambda a, b: rowmill.multiply(a, b, transpose_a=True, conjugate_a=True, alpha=2j), a, b)
    make.check(lambda a, b: rowmill.multiply(a, b, add=a, beta=1j), a, abs(b))
    make.check(lambda a, x: rowmill.multiply(a, x, conjugate_a=True, alpha=1j), a, b.toarray())
    make.check(lambda x, y: rowmill.sampled(x, y, make.sparse(a, "coo")), a.toarray(), b.toarray())


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_triple_products_and_plans(make, layout):
    p = random_matrix(6, 3, density=0.5)
    make.check(rowmill.triple_product, A, p, layout=layout)
    make.check(lambda r, a, p: rowmill.triple_product(r, a, p, alpha=2, top_k=2), B, A, p, layout=layout)
    a, b, d, pool = (make.leaf(one, layout) for one in (A, B, D, p))
    plan = rowmill.Plan(a, b, transpose_a=True, add=d, mask=a)
    make.check(lambda a, b, d: plan.run(a, b, add=d, alpha=3, beta=2), A, B, D, layout=layout)
    make.check(rowmill.TripleProductPlan(a, pool).run, A, p, layout=layout)


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
def test_a_dense_operand(make, options):
    options = placed(make, options)
    make.check(lambda a, x: rowmill.multiply(a, x, **options), A, X, layout="csr")
    make.check(lambda x, b: rowmill.multiply(x, b, **options), X, B)


def test_vectors_and_a_matrix_that_is_held(make):
    held = rowmill.Matrix(A, device=make.device)
    make.check(rowmill.multiply, A, X[0])
    make.check(rowmill.multiply, X[0], B)
    make.check(lambda x: held @ x @ held, X)
    make.check(lambda b: rowmill.multiply(b, held, add=held), B)
    make.check(lambda a, x, d, alpha: rowmill.multiply(a, x, add=d, alpha=alpha), A, X, X.T.copy(), 2.0)


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_sampled(make, layout):
    pattern = make.sparse(A, layout)
    make.check(lambda x, y: rowmill.sampled(x, y, pattern), X[:, :4], X[:4])


def hubs(seed):
    random = np.random.default_rng(seed)
    weights = random.choice([0.05, 0.2, 4], 400, p=[0.7, 0.27, 0.03])
    return sp.csr_array(
        random.normal(size=(400, 400)) * (random.random((400, 400)) < np.outer(weights, weights))
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "options", [{}, {"mask": hubs(3)}, {"top_k": 2}], ids=lambda options: "-".join(options)
)
def test_a_gradient_has_its_operands_pattern_and_the_same_bits_everywhere(make, options, layout):
    torch = make.torch
    slopes = np.random.default_rng(1).normal(size=(400, 400))

    def gradients(maker, threads):
        a, b = maker.leaf(hubs(1), layout), maker.leaf(hubs(2), layout)
        c = rowmill.multiply(a, b, threads=threads, **placed(maker, options))
        assert c.layout == a.layout
        found = torch.autograd.grad(c, (a, b), torch.tensor(slopes, device=maker.device))
        assert [(one.layout, one._nnz()) for one in found] == [(one.layout, one._nnz()) for one in (a, b)]
        return [one.detach().to_dense().cpu().numpy() for one in (c, *found)]

    c, of_a, of_b = gradients(make, 3)
    a, b, g = hubs(1).toarray(), hubs(2).toarray(), slopes * (c != 0)
    assert np.allclose(of_a, g @ b.T * (a != 0))
    assert np.allclose(of_b, a.T @ g * (b != 0))
    assert np.array_equal([c, of_a, of_b], gradients(Maker(torch, "cpu"), 1))


def test_entries_that_were_dropped_pass_nothing_back(make):
    a, b = make.leaf(sp.csr_array([[2.0]]), "coo"), make.leaf(sp.csr_array([[3.0, -np.inf]]), "coo")
    rowmill.multiply(a, b, threshold=0).values().sum().backward()
    assert (a.grad.to_dense().tolist(), b.grad.to_dense().tolist()) == ([[3]], [[2, 0]])


def test_edges_in_any_order_and_twice(make):
    torch = make.torch
    edges = torch.tensor([[2, 0, 1, 0, 2], [1, 2, 0, 2, 2]], device=make.device)
    weights = make.dense(np.arange(1.0, 6))
    graph = torch.sparse_coo_tensor(edges, weights, (3, 3), check_invariants=True)
    (found,) = torch.autograd.grad(rowmill.multiply(graph, graph).values().square().sum(), weights)
    dense = weights.new_zeros(3, 3).index_put(tuple(edges), weights, accumulate=True)
    assert found.equal(torch.autograd.grad((dense @ dense).square().sum(), weights)[0])


def test_operands_of_other_types(make):
    a, b = make.leaf(A.astype(np.float32), "coo"), make.sparse(random_matrix(6, 6, np.int32), "coo")
    rowmill.multiply(a, b).values().sum().backward()
    assert a.grad.dtype == a.dtype
    assert np.array_equal(a.grad.to_dense().cpu(), (A.toarray() != 0) * b.to_dense().sum(1).cpu().numpy())


def test_under_no_grad_a_parameter_is_an_ordinary_operand(make):
    torch = make.torch
    a, x = torch.nn.Parameter(make.sparse(A)), torch.nn.Parameter(make.dense(X))
    assert rowmill.estimate(a, a).nnz == rowmill.multiply(A, A).nnz
    assert not rowmill.multiply(a.detach(), a.detach(), mask=a).requires_grad
    with torch.no_grad():
        assert not rowmill.multiply(a, a, semiring="min-plus").requires_grad
        assert np.allclose(rowmill.multiply(a, x).cpu(), A @ X)
        assert rowmill.top_k(a, x, 1)[0].shape == (6, 1)
        assert rowmill.Matrix(a).equals(A)


def test_a_change_in_place_is_noticed(make):
    x = make.dense(X) * 1
    c = rowmill.multiply(make.leaf(A), x)
    x += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        c.sum().backward()


def test_a_result_is_freed_without_the_garbage_collector(make):
    a = make.leaf(A, "coo")
    gc.disable()
    try:
        result = weakref.ref(rowmill.multiply(a, a))
        assert result() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: rowmill.multiply(a, a, semiring="min-plus"), "semiring='min-plus' has no gradient"),
        (lambda a: rowmill.multiply(a, a, score="cosine"), "score='cosine' has no gradient"),
        (lambda a: rowmill.multiply(a, a, repeats="max"), "repeats='max' has no gradient"),
        (lambda a: rowmill.triple_product(a, a, type="i64"), "type='i64' has no gradient"),
        (lambda a: rowmill.Plan(a, a, semiring="max-min").run(a, a), "semiring='max-min' has no gradient"),
        (lambda a: rowmill.Plan(a, a).run(a, a, out=a), "out has no gradient"),
        (lambda a: rowmill.top_k(a, a, 1), "this call has no gradient"),
        (lambda a: rowmill.Matrix(a), "this call has no gradient"),
        (lambda a: rowmill.Matrix(A) @ a, r"pass A.to_torch\(\)"),
    ],
)
def test_what_has_no_gradient_is_refused_by_name(make, call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call(make.leaf(A))
