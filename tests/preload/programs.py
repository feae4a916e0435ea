"""Programs that know nothing of rowmill, and hold their products to SciPy's. Runs those that are named."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import scipy.sparse as sp


def random(rows, cols, seed=0, dtype=np.float64):
    """Small whole numbers, so that every library's sums are exact."""
    rng = np.random.default_rng(seed)
    matrix = sp.random_array((rows, cols), density=8 / cols, format="csr", rng=rng, dtype=dtype)
    matrix.data[:] = rng.integers(1, 5, matrix.nnz)
    return matrix


def same(found, expected):
    expected = sp.csr_array(expected).sorted_indices()
    assert found.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


A, B, E = random(300, 200, 1), random(200, 400, 2), random(400, 100, 3)


def petsc():
    """Scalars on the device, and then new values, in each of its two styles."""
    from calls import Csr, Product

    product = Product(Csr.of(A), Csr.of(B), alpha=2.0, device_scalars=True)
    product.twice(product.plain, "SpGEMM_workEstimation")
    buffer = product.twice(product.plain, "SpGEMM_compute")
    same(product.finish().fetch(), 2 * A @ B)
    product.a.arrays[2] *= 3
    product.plain("SpGEMM_compute", *buffer)
    product.plain("SpGEMM_copy")
    same(product.c.fetch(), 6 * A @ B)

    product = Product(Csr.of(A), Csr.of(B), device_scalars=True)
    product.plan()
    product.copy_pattern()
    for scale in (2, 4):
        product.b.arrays[2] *= 2
        product.plain("SpGEMMreuse_compute")
        same(product.c.fetch(), scale * A @ B)


def hypre():
    """The default algorithm, and the one that estimates its memory."""
    from calls import ALG3, Csr, Product

    same(Product(Csr.of(A), Csr.of(B)).run().fetch(), A @ B)
    product = Product(Csr.of(A), Csr.of(B), algorithm=ALG3)
    product.twice(product.plain, "SpGEMM_workEstimation")
    product.plain("SpGEMM_compute", *product.estimate_memory())
    same(product.finish().fetch(), A @ B)


def kokkos_kernels(offsets_early=False):
    """The symbolic phase has no values. If it is asked for offsets, both phases copy the pattern."""
    from calls import Csr, Product, xp

    product = Product(Csr.of(A, values=False), Csr.of(B, values=False))
    product.plan()
    if offsets_early:
        product.copy_pattern()
    for operand, matrix in ((product.a, A), (product.b, B)):
        operand.point(*operand.arrays[:2], xp.array(matrix.data))
    product.copy_pattern()
    product.plain("SpGEMMreuse_compute")
    same(product.c.fetch(), A @ B)


def kokkos_kernels_with_offsets():
    kokkos_kernels(offsets_early=True)


def result_as_operand():
    """Of a product that is taken over, of one that is not, and of other calls."""
    from calls import ON_GPU, Csr, Product, spmv

    first = Product(Csr.of(A), Csr.of(B))
    c = first.run()
    same(Product(c, Csr.of(E)).run().fetch(), A @ B @ E)
    adding = Product(c, Csr.of(E), beta=1.0)
    adding.twice(adding.plain, "SpGEMM_workEstimation")
    adding.twice(adding.plain, "SpGEMM_compute")
    assert adding.c.nnz == (A @ B @ E).nnz
    if ON_GPU:
        x = np.arange(400.0)
        np.testing.assert_array_equal(spmv(first.handle, c, x), A @ B @ x)
    # A new descriptor may get the address of one that had a stand-in.
    del first, adding, c
    assert not any(matrix.nnz for matrix in [Csr((300, 400)) for _ in range(20)])


def threads():
    from calls import ON_GPU, Csr, Product, xp

    shared = Csr.of(B)

    def work(seed):
        a = random(300, 200, seed)
        with xp.cuda.Stream(non_blocking=True) if ON_GPU else nullcontext():
            for _ in range(5):
                same(Product(Csr.of(a), shared).run().fetch(), a @ B)

    if ON_GPU:
        xp.cuda.Device().synchronize()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def streams():
    """A's values are written late on the handle's stream; and a graph captures scalars on the device."""
    from calls import Csr, Product, xp

    late = xp.RawKernel(
        """extern "C" __global__ void late(double* values) {
          for (long long start = clock64(); clock64() - start < 50000000;) {}
          values[blockIdx.x] *= 2;
        }""",
        "late",
    )
    with xp.cuda.Stream(non_blocking=True) as stream:
        product = Product(Csr.of(A), Csr.of(B))
        late((A.nnz,), (1,), (product.a.arrays[2],))
        same(product.run().fetch(), 2 * A @ B)

        planned = Product(Csr.of(A), Csr.of(B), device_scalars=True)
        planned.plan()
        planned.copy_pattern()
        del product  # Its memory is returned during the capture.
        stream.begin_capture(xp.cuda.runtime.streamCaptureModeGlobal)
        planned.plain("SpGEMMreuse_compute")
        time.sleep(1)
        graph = stream.end_capture()
        for alpha, beta, total in ((1, 0, 1), (3, 2, 5)):
            planned.scalars[0][:], planned.scalars[1][:] = alpha, beta
            graph.launch(stream)
            same(planned.c.fetch(), total * A @ B)


def memory():
    import cupy as cp
    from cupyx.scipy.sparse import csr_matrix

    def free_after(work):
        work()
        cp.get_default_memory_pool().free_all_blocks()
        time.sleep(1.5)
        return cp.cuda.runtime.memGetInfo()[0]

    small, large = (csr_matrix(random(size, size)) for size in (1000, 500_000))
    before = free_after(lambda: small @ small)
    assert free_after(lambda: large @ large) >= before - (32 << 20)  # The result takes 380 MB.

    # With the GPU's memory in CuPy's cache, only cuSPARSE can form the product.
    cp.empty(cp.cuda.runtime.memGetInfo()[0] - (128 << 20), np.uint8)
    same((large @ large).get(), large.get() @ large.get())


def cupy():
    import cupy as cp
    from cupyx.scipy.sparse import csr_matrix

    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        a, b = (csr_matrix(matrix.astype(dtype)) for matrix in (A, B))
        same((a @ b).get(), A @ B)
    a, b, e = map(csr_matrix, (A, B, E))
    same((a.tocoo() @ b.tocsc()).tocsr().get(), A @ B)
    c = a @ b
    same((c @ e).get(), A @ B @ E)
    np.testing.assert_array_equal((c @ cp.ones(400)).get(), A @ B @ np.ones(400))


def pytorch():
    import torch

    def tensor(matrix, dtype=torch.float64):
        return torch.tensor(matrix.toarray(), dtype=dtype, device="cuda").to_sparse_csr()

    def check(found, expected):
        np.testing.assert_array_equal(found.to_dense().double().cpu().numpy(), expected.toarray())

    a, b, d = tensor(A), tensor(B), random(300, 400, 4)
    c = a @ b
    check(c, A @ B)
    check(torch.sparse.mm(a.to_sparse_coo(), b.to_sparse_coo()), A @ B)
    check(c @ tensor(E), A @ B @ E)
    np.testing.assert_array_equal((c @ torch.ones(400).double().cuda()).cpu(), A @ B @ np.ones(400))
    check(torch.addmm(tensor(d), a, b, beta=0, alpha=3), 3 * A @ B)
    check(torch.addmm(c.clone(), a, b, beta=2), 3 * A @ B)
    check(tensor(A, torch.float16) @ tensor(B, torch.float16), A @ B)
    # Whatever cuSPARSE makes of a D with another pattern.
    added = torch.addmm(tensor(d), a, b)
    print(added.crow_indices().tolist(), added.col_indices().tolist())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
