"""CuPy's matrices and PyTorch's tensors: formats and streams."""

import gc

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from libraries import cupy_user, torch_user
from matrices import assert_same, in_order, random_matrix, scrambled, summed

A, B, D = random_matrix(40, 50), random_matrix(50, 30), random_matrix(40, 30)
C = in_order(A @ B)


@pytest.mark.parametrize("left", ["csr", "csc", "coo", "dia"])
def test_formats(user, left):
    for right in ("csr", "csc", "coo"):
        c = rowmill.multiply(user.put(A.asformat(left)), user.put(B.asformat(right)))
        assert_same(user.get(c), C.asformat("csc" if left == "csc" else "csr"))


@pytest.mark.parametrize("types", [("f4", "f4"), ("f4", "f8"), ("c8", "f8"), ("?", "?"), ("?", "c8")])
def test_types(user, types):
    a, b = random_matrix(9, 11, types[0]), random_matrix(11, 7, types[1])
    assert_same(user.get(rowmill.multiply(user.put(a), user.put(b))), in_order(a @ b))


def test_repeats_transposes_and_nothing(user):
    a = scrambled(A).tocoo()
    assert_same(user.get(rowmill.multiply(user.put(a), user.put(B))), in_order(summed(a) @ B))
    a = user.put(A)
    assert_same(user.get(rowmill.multiply(a, user.transposed(a))), in_order(A @ A.T))
    assert_same(user.get(rowmill.multiply(user.transposed(a), a)), in_order(A.T @ A))
    assert_same(user.get(rowmill.multiply(a, user.put(sp.csr_array((50, 3))))), sp.csr_array((40, 3)))


def test_every_call_and_option(user, device):
    a, b, d = map(user.put, (A, B, D))
    for options in ({"top_k": 2}, {"semiring": "pattern"}, {"alpha": 2, "threshold": 0}):
        assert_same(
            user.get(rowmill.multiply(a, b, device=device, **options)), rowmill.multiply(A, B, **options)
        )
    counts = user.get(rowmill.multiply(a, b, mask=d, semiring="plus-pair", device=device))
    assert (counts != rowmill.multiply(A, B, mask=D, semiring="plus-pair")).nnz == 0
    assert rowmill.estimate(a, b, device=device).nnz == C.nnz
    coarse = rowmill.triple_product(user.transposed(a), a, b, device=device)
    assert_same(user.get(coarse), rowmill.triple_product(A.T, A, B))
    assert_same(
        sp.vstack([user.get(block) for _, block in rowmill.multiply_in_blocks(a, b, device=device)]), C
    )
    plan = rowmill.Plan(a, b, add=d, device=device)
    c = plan.run(a, b, add=d)
    assert_same(user.get(c), in_order(C + D))
    assert plan.run(a, b, add=d, beta=3, out=c) is c
    assert_same(user.get(c), in_order(C + 3 * D))


def test_a_result_serves_its_own_library(user):
    c = rowmill.multiply(user.put(A), user.put(B))
    user.values(c)[:] *= 2
    ones = user.values(c)[:30] * 0 + 1
    assert np.allclose((c @ ones).tolist(), 2 * C.sum(axis=1))


def test_corrupt_indices_and_mixed_libraries(user):
    a = user.put(A)
    with pytest.raises(TypeError, match=r"A is from \w+ and B from SciPy"):
        rowmill.multiply(a, B)
    user.indices(a)[3] = 10**9
    with pytest.raises(ValueError, match=r"A: .* outside the 50 columns"):
        rowmill.multiply(a, user.put(B))


@pytest.mark.parametrize("call", ["multiply", "blocks", "plan", "plan into"])
def test_work_is_ordered_on_the_current_stream(gpu_user, call):
    user = gpu_user
    a, b = user.put(A), user.put(B)
    plan = rowmill.Plan(a, b)
    earlier = plan.run(a, b)
    user.values(a)[:] *= 1  # Loading a kernel would wait for every stream.
    user.delay()
    user.get(earlier)
    with user.on_new_stream():
        user.delay()
        user.values(a)[:] *= 2
        if call == "multiply":
            c = rowmill.multiply(a, b)
        elif call == "blocks":
            [(_, c)] = rowmill.multiply_in_blocks(a, b)
        else:
            c = plan.run(a, b, out=earlier if call == "plan into" else None)
        assert_same(user.get(c), 2 * C)


def test_results_and_plans_outlive_their_stream(gpu_user):
    user = gpu_user
    with user.on_new_stream():
        a, b = user.put(A), user.put(B)
        plan, c = rowmill.Plan(a, b), rowmill.multiply(a, b)
        user.get(c)
    gc.collect()
    assert_same(user.get(plan.run(a, b)), user.get(c))
    del plan, c
    rowmill.release_memory()


def test_cupy_holds_no_integers(cupy):
    a = cupy_user(cupy).put(random_matrix(5, 5, bool))
    assert rowmill.multiply(a, a, semiring="plus-pair").dtype == np.float64
    with pytest.raises(TypeError, match="hold no integers"):
        rowmill.multiply(a, a, type="i64")


def test_what_only_tensors_have(torch, torch_device):
    user = torch_user(torch, torch_device)
    a = user.put(random_matrix(9, 9, "i1"))
    assert rowmill.multiply(a, a).dtype == torch.int8
    assert rowmill.multiply(a, a).col_indices().dtype == torch.int32
    assert rowmill.multiply(a, a.to_sparse_coo()).col_indices().dtype == torch.int64
    with pytest.raises(OverflowError, match='type="i64"'):
        rowmill.multiply(a, a, alpha=torch.tensor(100))

    z = random_matrix(9, 9, complex)
    plain = user.put(z)
    values = torch.tensor(z.data, device=torch_device).conj()
    lazy = torch.sparse_csr_tensor(plain.crow_indices(), plain.col_indices(), values, z.shape)
    assert_same(user.get(rowmill.multiply(lazy, plain)), in_order(z.conj() @ z))

    dense = torch.eye(4, device=torch_device)
    for tensor, error, message in (
        (dense.half().to_sparse_csr(), TypeError, "float16"),
        (dense.bfloat16().to_sparse_csr(), TypeError, "bfloat16"),
        (dense, TypeError, "not both dense"),
        (dense.to_sparse(1), ValueError, "two sparse dimensions"),
        (dense[None].to_sparse_csr(), ValueError, "must be a matrix"),
    ):
        with pytest.raises(error, match=message):
            rowmill.multiply(tensor, tensor)
