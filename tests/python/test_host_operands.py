"""SciPy's operands on a GPU: in tiles, under a limit, and by the choice of "auto"."""

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, in_order, run_script
from rowmill import _calls

A = sp.random_array((6000, 3000), density=0.004, format="csr", rng=1)
A.data -= 0.3
BAND = sp.diags_array([1.5, -2.1, 0.7], offsets=[-9, 0, 1], shape=(60_000, 60_000), format="csr")


@pytest.fixture
def capped(device, monkeypatch):
    """Options for a quarter of A·Aᵀ's operands. Where there is no GPU, the CPU stands in for one."""
    if device == "cpu":
        monkeypatch.setattr(_calls.Call, "_offload_to", lambda call, _: setattr(call, "gpu", call.home))
    return {"device": device, "gpu_memory": 450_000}


@pytest.mark.parametrize(("a", "b"), [(BAND, BAND), (A[:999], A.T.tocsr()), (A[:999].tocsc(), A.T)])
def test_a_capped_product_has_scipys_bits(a, b, capped):
    expected = in_order(a.tocsr() @ b.tocsr()).asformat(a.format)
    assert_same(rowmill.multiply(a, b, **capped), expected)
    blocks = [block for _, block in rowmill.multiply_in_blocks(a, b, **capped)]
    assert len(blocks) > 1
    assert_same(sp.vstack(blocks, "csr"), expected.tocsr())


@pytest.mark.parametrize("options", [{}, {"score": "cosine", "drop_diagonal": True}, {"smallest": True}])
def test_top_k_merges_across_panels(options, capped):
    found = rowmill.top_k(A[:700], A.T, 200, **options, **capped)
    assert np.array_equal(found, rowmill.top_k(A[:700], A.T, 200, **options))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation", "jaccard"])
def test_neighbours_merge_across_panels(metric, capped):
    points = A[:2500]
    found = rowmill.nearest(points, 4, metric=metric, **capped)
    assert np.array_equal(found, rowmill.nearest(points, 4, metric=metric))
    radius = float(np.quantile(found[1], 0.01))
    graph = rowmill.within(points[:200], A, radius, metric=metric, **capped)
    assert_same(graph, rowmill.within(points[:200], A, radius, metric=metric))


def test_other_results(capped):
    assert_same(rowmill.triple_product(BAND, BAND, BAND, **capped), in_order(BAND @ in_order(BAND @ BAND)))
    dense = rowmill.multiply(A[:50], A.T, dense=True, score="pearson", **capped)
    assert np.array_equal(dense, rowmill.multiply(A[:50], A.T, dense=True, score="pearson"))
    for narrow in (BAND.astype("i1"), BAND.astype("?"), BAND.tobsr((2, 2))):
        assert_same(rowmill.multiply(narrow, narrow, **capped), rowmill.multiply(narrow, narrow))


@pytest.mark.parametrize(("dtype", "value"), [("i1", 100), ("i8", 2**40)])
def test_an_overflow_names_its_place_in_the_whole_result(dtype, value, capped):
    a = sp.diags_array(np.where(np.arange(60_000) == 43_210, value, 1), dtype=dtype, format="csr")
    with pytest.raises(OverflowError, match="row 43210, column 43210"):
        rowmill.multiply(a, a, **capped)


def test_progress_and_a_limit_that_is_too_small(capped):
    heard = []
    rowmill.multiply(BAND, BAND, progress=heard.append, **capped)
    assert heard == sorted(heard) and (heard[0], heard[-1]) == (0, 1) and len(set(heard)) > 10
    with pytest.raises(MemoryError, match="even one row of A and one column of B do not fit"):
        rowmill.multiply(A, A.T, **{**capped, "gpu_memory": 100})


@pytest.mark.parametrize("place", [0, 1, 30_000, 60_000])
@pytest.mark.parametrize(("array", "value"), [("indptr", -7), ("indptr", 2**30), ("indices", 60_000)])
def test_a_broken_operand_gets_the_cpus_error(array, value, place, capped):
    broken, narrow = BAND.copy(), sp.eye_array(60_000, 3, format="csr")
    getattr(broken, array)[place] = value
    for a, b in ((broken, narrow), (broken, broken), (BAND, broken)):
        with pytest.raises(ValueError) as expected:
            rowmill.multiply(a, b)
        for limit in "2M", "5M":
            with pytest.raises(ValueError) as found:
                rowmill.multiply(a, b, **{**capped, "gpu_memory": limit})
            assert str(found.value) == str(expected.value)


def test_calls_that_cannot_be_cut_refuse_the_limit(gpu):
    with pytest.raises(ValueError, match="gpu_memory is for operands on the host"):
        rowmill.Plan(A, A.T, device="cuda", gpu_memory="1G")


def test_a_result_that_outgrows_its_first_tiles(gpu):
    """It is large enough for tiles with no limit, and its last rows have most of the entries."""
    a = sp.block_diag([sp.eye_array(4_000_000), sp.csr_array(np.ones((4500, 1)))], "csr")
    b = a.T.tocsr()
    assert_same(rowmill.multiply(a, b, device="cuda"), in_order(a @ b))


def test_auto_does_not_start_cuda_for_what_the_cpu_finishes_sooner():
    script = """
        import scipy.sparse as sp, numpy as np, rowmill
        a = sp.random_array((20_000, 20_000), density=5e-4, format="csr", rng=1)
        for call in rowmill.multiply, rowmill.triple_product, rowmill.estimate:
            call(a, a, device="auto")
        rowmill.top_k(a, a.T, 3, device="auto")
        rowmill.multiply(a, np.ones((20_000, 4)), device="auto")
        print("libcuda" in open("/proc/self/maps").read())
    """
    assert run_script(script) == "False"


def test_auto_weighs_work_against_bytes():
    """The first only moves its entries. The second is seconds of work on one thread for a small result."""
    script = """
        import scipy.sparse as sp, numpy as np, rowmill
        def is_worth_a_gpu(a, b, **options):
            return rowmill._calls.Call({"A": a, "B": b}, options).native.gpu_is_faster(False)
        x, line = sp.csr_array(np.ones((20_000, 20))), sp.eye_array(100_000, format="csr")
        print(is_worth_a_gpu(line, line, threads=64), is_worth_a_gpu(x, x.T, top_k=5, threads=1))
    """
    assert run_script(script) == "False True"


def test_auto_refuses_a_broken_matrix():
    broken = A.copy()
    broken.indptr[1:-1:2], broken.indices[::3] = 2**30, -5
    for options in ({"transpose_a": True}, {"transpose_b": True}):
        with pytest.raises(ValueError, match="A: "):
            rowmill.multiply(broken, broken, device="auto", **options)
    with pytest.raises(ValueError, match="A: "):
        rowmill.multiply(broken, A.T.tocsr(), device="auto")
