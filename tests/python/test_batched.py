"""Batched GEMM and the solvers, against NumPy and SciPy."""

import itertools
import signal
import time

import numpy as np
import pytest
import scipy.sparse as sp
from rowmill.batched import LineSolver, gemm, solve_tridiagonal

TYPES = [np.float32, np.float64, np.complex64, np.complex128]
rng = np.random.default_rng(7)


def random(shape, dtype=np.float64):
    values = rng.uniform(-1, 1, shape)
    return (values + 1j * rng.uniform(-1, 1, shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def assert_close(found, expected):
    assert found.shape == expected.shape and found.dtype == expected.dtype
    assert np.linalg.norm(found - expected) <= 300 * np.finfo(found.dtype).eps * np.linalg.norm(expected)


def grid(size=3, dtype=np.float64):
    """Four lines of six cells, with weak couplings across them."""
    along, across = (sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)) for n in (6, 4))
    pattern = sp.csr_array(sp.kronsum(along, 0.1 * across) + sp.eye_array(24))
    blocks = random((pattern.nnz, size, size), dtype) * pattern.data[:, None, None].astype(dtype)
    blocks[pattern.indices == pattern.tocoo().row] += 4 * size * np.eye(size, dtype=dtype)[::-1]
    return sp.bsr_array((blocks, pattern.indices, pattern.indptr)), np.arange(24).reshape(4, 6)


@pytest.mark.parametrize("dtype", TYPES)
def test_gemm_takes_every_transpose_and_conjugate(device, dtype):
    a, b = random((9, 3, 4), dtype), random((9, 4, 5), dtype)
    for flags in itertools.product([False, True], repeat=4):
        options = dict(zip(["transpose_a", "conjugate_a", "transpose_b", "conjugate_b"], flags, strict=True))
        left, right = (x.mT if flag else x for x, flag in zip((a, b), flags[::2], strict=True))
        left, right = (x.conj() if flag else x for x, flag in zip((left, right), flags[1::2], strict=True))
        assert_close(gemm(left, right, device=device, **options), a @ b)


def test_gemm_updates_c_in_place_with_any_strides(device):
    a, b, whole = random((8, 6, 4))[::-1, ::2], random((4, 2)), random((8, 3, 4))
    before = whole.copy()
    c = whole[:, :, ::2]
    assert gemm(a, b, c, alpha=2, beta=-1, device=device) is c
    assert_close(c, 2 * a @ b - before[:, :, ::2])
    assert (whole[:, :, 1::2] == before[:, :, 1::2]).all()
    assert_close(gemm(a, b, np.full((8, 3, 2), np.nan), device=device), a @ b)


BROADCASTS = [
    ((2, 3), (3, 4)),
    ((3,), (3,)),
    ((3,), (5, 3, 4)),
    ((6, 5, 2, 3), (3,)),
    ((1, 2, 3), (5, 3, 4)),
    ((6, 1, 2, 3), (5, 3, 4)),
    ((2, 6, 5, 2, 3), (6, 1, 3, 4)),
    ((0, 1, 2, 3), (5, 3, 4)),
    ((1, 2, 3), (0, 3, 4)),
    ((0, 5, 2, 3), (5, 3, 4)),
]


@pytest.mark.parametrize(("left", "right"), BROADCASTS)
def test_gemm_broadcasts_as_matmul_does(device, left, right):
    a, b = random(left, np.complex128), random(right)
    expected = np.asarray(a @ b)
    assert_close(gemm(a, b, device=device), expected)
    turned = [x.mT.conj() if x.ndim > 1 else x.conj() for x in (a, b)]
    flags = dict.fromkeys(["transpose_a", "transpose_b", "conjugate_a"], True)
    assert_close(gemm(*turned, device=device, **flags), expected)
    for order in "CF":
        c = np.ones(expected.shape, complex, order)
        assert gemm(a, b, c, beta=2, device=device) is c
        assert_close(c, np.asarray(expected + 2))


def test_solve_tridiagonal_broadcasts(device):
    beside, diagonal, rhs = np.full((1, 1), -1.0), 3 + random((1, 9)), random((40, 9))
    matrix = np.diag(diagonal[0]) - np.eye(9, k=1) - np.eye(9, k=-1)
    assert_close(
        solve_tridiagonal(beside, diagonal, beside, rhs, device=device), np.linalg.solve(matrix, rhs.T).T
    )
    blocks, zero, rhs = random((5, 1, 3, 3)) + 4 * np.eye(3), np.zeros((1, 1, 3, 3)), random((1, 4, 3, 2))
    assert_close(solve_tridiagonal(zero, blocks, zero, rhs, device=device), np.linalg.solve(blocks, rhs))


def test_gemm_promotes_and_takes_empty_extents(device):
    ones = np.ones((2, 2, 2), np.float32)
    assert_close(gemm(ones.astype(int), ones.astype(bool), device=device), np.full((2, 2, 2), 2.0))
    assert_close(gemm(ones.astype(">f4"), ones, alpha=1j, device=device), 2j * ones)
    for batch, m, k in [(0, 2, 2), (2, 0, 2), (2, 2, 0)]:
        assert_close(
            gemm(np.ones((batch, m, k)), np.ones((batch, k, 3)), device=device), np.zeros((batch, m, 3))
        )


def test_gemm_refuses_what_it_cannot_do():
    a = random((2, 3, 3))
    for arguments, options, kind, text in [
        (
            (np.ones((2, 7, 3, 4)), np.ones((7, 5, 5))),
            {},
            ValueError,
            r"\(2, 7, 3, 4\) by .* \(7, 5, 5\): a has 4",
        ),
        ((a, a[:, :, :2]), {"transpose_b": True}, ValueError, "b has 2 rows after the transposes"),
        ((a[0, 0], a[0, 0, :2]), {}, ValueError, "a has 3 columns and b has 2 rows"),
        ((a, np.ones((3, 3, 3))), {}, ValueError, "do not broadcast"),
        ((a, np.ones(())), {}, ValueError, r"must be \(..., m, k\)"),
        ((a, a, a), {}, ValueError, "c overlaps a"),
        ((a, a), {"beta": 1}, ValueError, "beta needs c"),
        ((a, a, a[:1].copy()), {}, ValueError, r"c has \(1, 3, 3\)"),
        ((a, a, a.astype(np.float32)), {}, TypeError, "c is float32"),
        ((a, a, np.broadcast_to(a, a.shape)), {}, ValueError, "read-only"),
        ((a.tolist(), a), {}, TypeError, "not list"),
        ((a, a), {"transpose_a": "False"}, TypeError, "transpose_a must be True or False"),
        ((a, a), {"alpha": [2]}, TypeError, "alpha must be a number"),
        ((a, a), {"threads": 2.5}, TypeError, "threads must be an integer"),
        ((a.astype(np.float16),) * 2, {}, TypeError, "float16"),
    ]:
        with pytest.raises(kind, match=text):
            gemm(*arguments, **options)


def check_overlaps(there):
    """Each of these operands or results reaches the library as a copy."""
    x, b = there(random((2, 3, 3, 3), np.complex128)), there(random((3, 3, 3), np.complex128))
    for arguments, options, text in [
        ((x[:, :1], b, x), {}, "c overlaps a"),
        ((b, x[:, :1], x), {}, "c overlaps b"),
        ((x, b, x), {"conjugate_a": True}, "c overlaps a"),
        ((x.imag, b, x), {}, "c overlaps a"),
        ((x[0, 0], b[:2, None][:, [0, 0]], x[:, :2]), {}, "c overlaps a"),
    ]:
        with pytest.raises(ValueError, match=text):
            gemm(*arguments, **options)
    expected = x[:, :1] @ b[:2]
    assert abs(gemm(x[:, :1], b[:2], x[:, 1:]) - expected).max() < 1e-14


def test_overlap_is_refused_even_where_a_copy_would_hide_it():
    check_overlaps(np.asarray)
    a = random((2, 3, 3, 3))
    with pytest.raises(ValueError, match="elements of c overlap"):
        gemm(a, a, np.lib.stride_tricks.as_strided(a.copy(), strides=(0, *a.strides[1:])))
    y = np.ones(72, complex)
    with pytest.raises(ValueError, match="y overlaps x"):
        LineSolver(*grid(dtype=np.complex128)).apply(y.real, y)


def test_solve_tridiagonal_takes_empty_extents(device):
    for lines, length, size, columns in itertools.product([0, 2], repeat=4):
        rhs = np.ones((lines, length, size, columns))
        for batch in [(lines, length), (1, length), (lines, 1), (1, 1)]:
            diagonal = np.tile(2 * np.eye(size), (*batch, 1, 1))
            assert_close(solve_tridiagonal(0 * diagonal, diagonal, 0 * diagonal, rhs, device=device), rhs / 2)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("columns", [(), (2,)])
def test_solve_tridiagonal(device, dtype, columns):
    lower, diagonal, upper = random((3, 7, 5, 4, 4), dtype)
    diagonal += 16 * np.eye(4, dtype=dtype)[::-1]
    lower[:, 0] = upper[:, -1] = np.nan
    rhs = random((7, 5, 4, *columns), dtype)
    y = solve_tridiagonal(lower, diagonal, upper, rhs, device=device).reshape(7, 5, 4, -1)
    product = diagonal @ y
    product[:, 1:] += lower[:, 1:] @ y[:, :-1]
    product[:, :-1] += upper[:, :-1] @ y[:, 1:]
    assert_close(product.reshape(rhs.shape), rhs)


def test_solve_tridiagonal_names_its_faults(device):
    zeros, diagonal = np.zeros((3, 4)), np.ones((3, 4))
    diagonal[2, 1] = 0
    with pytest.raises(ValueError, match="row 1 in line 2 is singular"):
        solve_tridiagonal(zeros, diagonal, zeros, zeros, device=device)
    with pytest.raises(ValueError, match=r"not \(3, 3\), \(3, 4\) and \(3, 4\)"):
        solve_tridiagonal(zeros[:, 1:], diagonal, zeros, zeros)
    with pytest.raises(ValueError, match=r"rhs must have shape \(3, 4\)"):
        solve_tridiagonal(zeros, diagonal, zeros, zeros.T)
    with pytest.raises(ValueError, match=r"\(5, 5\) hold scalars.* has shape \(1, 1, n, n\)"):
        solve_tridiagonal(np.eye(5), np.eye(5), np.eye(5), np.ones((8, 40, 5)))


@pytest.mark.parametrize("dtype", TYPES)
def test_the_line_solver_converges_and_factors_again(device, dtype):
    a, lines = grid(dtype=dtype)
    x, tolerance = random((72, 2), dtype), 100 * np.finfo(dtype).eps
    solver = LineSolver(a, lines, device=device)
    y, sweeps, converged, norms = solver.apply(x, sweeps=50, tolerance=tolerance)
    assert converged and norms.shape == (sweeps, 2) and (norms[-1] <= tolerance * norms[0]).all()
    assert_close(a @ y, x)
    assert LineSolver(a, device=device).apply(x, sweeps=50, tolerance=tolerance).sweeps > sweeps
    solver.factor(2 * a)
    assert_close(solver.apply(x[:, 0], sweeps=sweeps).y, y[:, 0] / 2)


def test_a_sweep_follows_the_formula_from_a_given_start(device):
    a, _ = grid(size=1)
    dense = a.toarray()
    d = np.diag(np.diag(dense))
    for i, j in [(2, 1), (1, 7), (10, 11)]:
        d[i, j], d[j, i] = dense[i, j], dense[j, i]
    x, y = random(24), random(48)[::2]
    change = np.linalg.solve(d, x - dense @ y)
    expected = y + 0.7 * change
    outcome = LineSolver(a.tocsr(), [[2, 1, 7], [], range(10, 12)], device=device).apply(x, y, omega=0.7)
    assert outcome.y is y
    assert_close(y, expected)
    assert_close(outcome.norms, np.linalg.norm([change], axis=1))


def test_the_line_solver_refuses_what_it_cannot_do():
    a, lines = grid()
    solver = LineSolver(a, lines)
    broken = a.copy()
    broken.indices[5] = 24
    for call, kind, text in [
        (lambda: LineSolver(a, [[0, 1], [1]]), ValueError, "row 1 is in line 0 and in line 1"),
        (lambda: LineSolver(a, [0, 1]), TypeError, "line 0 is"),
        (lambda: LineSolver(a, [[0.5]]), TypeError, "lists of integers"),
        (lambda: LineSolver(a, [np.array([2**64 - 1], np.uint64)]), ValueError, "row 18446744073709551615"),
        (lambda: LineSolver(a.tocoo()), TypeError, "BSR or CSR"),
        (lambda: LineSolver(a.tocsr()[:6]), ValueError, "square"),
        (lambda: LineSolver(a.tocsr().tobsr((2, 3))), ValueError, "blocks must be square"),
        (lambda: LineSolver(broken), ValueError, "outside the 24 columns"),
        (lambda: solver.factor(broken), ValueError, "not the plan's"),
        (lambda: solver.apply(np.ones(71)), ValueError, "72 rows"),
        (lambda: solver.apply(np.ones(72) * 1j), TypeError, "x is complex128"),
        (lambda: solver.apply(np.ones(72), sweeps=1.5), TypeError, "sweeps must be an integer"),
        (lambda: solver.factor(0 * a), ValueError, "row 0 in line 0 is singular"),
    ]:
        with pytest.raises(kind, match=text):
            call()


def pair(dtype=np.float64, **options):
    return LineSolver(sp.csr_array(np.array([[2, 1], [1, 2]], dtype)), **options)


@pytest.mark.parametrize("dtype", TYPES)
def test_norms_neither_underflow_nor_overflow(device, dtype):
    limits, solver = np.finfo(dtype), pair(dtype, device=device)
    tolerance = 64 * limits.eps
    for exponent in [*range(limits.minexp + limits.nmant, limits.maxexp, 13), limits.maxexp - 1]:
        scale = 2.0**exponent * (1j if np.dtype(dtype).kind == "c" else 1)
        y, _, converged, norms = solver.apply(np.full(2, scale, dtype), sweeps=99, tolerance=tolerance)
        assert converged and abs(y / (scale / 3) - 1).max() < 2 * tolerance, exponent
        assert norms[0] / abs(scale) == pytest.approx(0.5**0.5, rel=1e-14), exponent


def test_a_norm_past_the_largest_double_still_falls(device):
    a = sp.block_diag([[[1, 0.25], [0.25, 1]]] * 4, format="csr")
    y, _, converged, _ = LineSolver(a, device=device).apply(np.full(8, 1e308), sweeps=99, tolerance=1e-14)
    assert converged and abs(y / 0.8e308 - 1).max() < 1e-13


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("options", [{}, {"tolerance": 1e-9}, {"report_norms": False}])
def test_sweeps_stop_at_what_is_not_finite(device, bad, options):
    diverging = LineSolver(sp.csr_array([[1, 1e10], [1e10, 1]]), device=device)
    for solver, x, y in [
        (pair(device=device), np.array([bad, 1]), None),
        (pair(device=device), np.ones(2), np.array([bad, 1])),
        (diverging, np.ones(2), None),
    ]:
        _, sweeps, converged, _ = solver.apply(x, y, sweeps=10**5, **options)
        assert sweeps <= 257 and not converged


def test_a_nan_in_one_column_lets_the_others_finish(device):
    x = np.array([[np.nan, 3], [1, 3]])
    y, sweeps, converged, _ = pair(device=device).apply(x, sweeps=10**5, tolerance=1e-14)
    assert sweeps < 60 and not converged
    assert_close(y[:, 1], np.ones(2))


def test_a_solution_stays_under_any_omega(device):
    y, _, converged, _ = pair(device=device).apply(np.full(2, 3.0), np.ones(2), omega=1e30, tolerance=1e-9)
    assert converged and y.tolist() == [1, 1]


def test_a_float32_solver_refuses_what_it_cannot_hold():
    solver = pair(np.float32)
    for x in (np.full(2, 1e-50), np.array([1, 1e50]), np.array([[1, 1e-50], [1, 0]])):
        with pytest.raises(OverflowError, match="outside the range of float32"):
            solver.apply(x, tolerance=1e-3)
    with pytest.raises(OverflowError, match="largest value of a is 1e-42"):
        solver.factor(sp.csr_array(np.full((2, 2), 1e-42)))
    with pytest.raises((ValueError, OverflowError), match="omega"):
        solver.apply(np.ones(2), omega=1e50)
    assert solver.apply(np.array([2, 1e-50])).y.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integers_never_wrap(device, dtype):
    most = np.iinfo(dtype).max
    big, ones = np.full((1, 2, 2), most, dtype), np.ones((1, 2), dtype)
    assert_close(gemm(big, big, alpha=-3, device=device), np.full((1, 2, 2), -6 * float(most) ** 2))
    y = solve_tridiagonal(most * ones, ones, most * ones, most * ones, device=device)
    assert_close(y, np.full((1, 2), most / (most + 1)))
    repeated = LineSolver((np.full(2, most, dtype), np.zeros(2, int), np.array([0, 2])), device=device)
    assert_close(repeated.apply(np.array([most], dtype)).y, np.array([0.5]))


def test_ctrl_c_stops_calls_that_would_take_minutes():
    def repeated(*shape):
        return np.broadcast_to(np.ones(shape[-1]), shape)

    solver = pair()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for call in [
            lambda: solver.apply(np.ones(2), sweeps=10**9, report_norms=False),
            lambda: gemm(repeated(10**5, 8, 10**5), repeated(10**5, 10**5, 8)),
            lambda: gemm(repeated(1, 10**5, 10**6), repeated(1, 10**6, 8)),
        ]:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            started = time.monotonic()
            with pytest.raises(KeyboardInterrupt):
                call()
            assert time.monotonic() - started < 30
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert_close(solver.apply(np.full(2, 3.0), sweeps=60).y, np.ones(2))


def test_gemm_cuts_a_long_product_into_bands():
    a, b = random((2, 1300, 700), np.float32), random((2, 700, 700), np.float32)
    assert_close(gemm(a, b), a @ b)


def check_library(there, back, matrix_of):
    check_overlaps(there)
    """Every call, on another library's arrays."""
    a, b = random((6, 4, 4), np.complex64), random((6, 4, 4), np.complex64)
    assert_close(back(gemm(there(a).conj(), there(b)[0], transpose_a=True)), a.conj().mT @ b[0])
    c = there(b)
    gemm(there(a), there(a), c[:, :, :], beta=1)
    assert_close(back(c), a @ a + b)

    parts = [random((3, 5)), random((3, 5)) + 4, random((3, 5)), random((3, 5, 2))]
    assert_close(back(solve_tridiagonal(*map(there, parts))), solve_tridiagonal(*parts))

    matrix, lines = grid()
    x = random(72)
    solver = LineSolver(matrix_of(matrix), there(lines))
    solver.factor(matrix_of(matrix))
    assert_close(matrix @ back(solver.apply(there(x), sweeps=20, report_norms=False).y), x)
    for left, right in BROADCASTS:
        first, second = random(left), random(right)
        expected = np.asarray(first @ second)
        assert_close(back(gemm(there(first), there(second))), expected)
        if expected.ndim > 3:
            c = there(np.ones(expected.swapaxes(0, 1).shape)).swapaxes(0, 1)
            assert_close(back(gemm(there(first), there(second), c, beta=1)), expected + 1)
    ones = np.ones((1, 1))
    assert_close(
        back(solve_tridiagonal(*map(there, (ones, 3 * ones, ones, np.full((4, 2), 4.0))))), np.ones((4, 2))
    )
    return solver, matrix, x


def test_cupy(cupy):
    solver, a, x = check_library(
        cupy.array, cupy.asnumpy, lambda a: tuple(map(cupy.array, (a.data, a.indices, a.indptr)))
    )
    with cupy.cuda.Stream(non_blocking=True):
        assert_close(a @ solver.apply(cupy.array(x) * 2, sweeps=20, report_norms=False).y.get(), 2 * x)


@pytest.mark.filterwarnings("ignore:Sparse BSR")
def test_pytorch(torch, torch_device):
    def there(array):
        return torch.tensor(array, device=torch_device)

    check_library(
        there,
        lambda tensor: tensor.cpu().numpy(),
        lambda a: torch.sparse_bsr_tensor(there(a.indptr), there(a.indices), there(a.data), a.shape),
    )
