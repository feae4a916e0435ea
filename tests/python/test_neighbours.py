"""`nearest` and `within`, against SciPy's distances and against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from scipy.spatial.distance import cdist

METRICS = ["euclidean", "manhattan", "cosine", "correlation", "jaccard", "dice"]


def true_distances(queries, data, metric):
    queries, data = (np.asarray(x.toarray(), np.float64) for x in (queries, data))
    if metric in ("jaccard", "dice"):
        queries, data = queries != 0, data != 0
    with np.errstate(all="ignore"):
        found = cdist(queries, data, "cityblock" if metric == "manhattan" else metric)
    if metric == "correlation":  # SciPy's mean of a constant row may be rounded.
        found[np.ptp(queries, axis=1) == 0] = found[:, np.ptp(data, axis=1) == 0] = np.nan
    for row in np.flatnonzero(np.isnan(found).any(axis=1)):
        undefined = np.isnan(found[row])
        found[row, undefined] = (data[undefined] != queries[row]).any(axis=1)
    return found


def points(rows, cols, per_row, kind, dtype, seed):
    """A few columns are common. Some rows are empty, equal or constant."""
    random = np.random.default_rng(seed)
    lengths = random.integers(0, 2 * per_row, rows)
    odds = 1 / (np.arange(cols) + 2.0)
    pairs = np.repeat(np.arange(rows), lengths), random.choice(cols, lengths.sum(), p=odds / odds.sum())
    values = {
        "counts": random.integers(0, 3, lengths.sum()),
        "positive": random.lognormal(size=lengths.sum()),
        "signed": random.normal(size=lengths.sum()),
    }[kind]
    constant = sp.csr_array(np.repeat([[1.0], [2.0], [1.0]], cols, axis=1))
    x = sp.vstack([sp.csr_array((values, pairs), (rows, cols)), constant], format="csr")
    chosen = np.r_[np.arange(rows + 3), random.integers(0, rows, rows // 10)]
    return x[random.permutation(chosen)].astype(dtype)


def assert_nearest(found, truth, k):
    indices, distances = found
    tolerance = (
        {"rtol": 1e-6, "atol": 1e-7} if distances.dtype == np.float32 else {"rtol": 1e-10, "atol": 1e-13}
    )
    assert indices.shape == distances.shape == (len(truth), k)
    np.testing.assert_allclose(distances, np.sort(truth)[:, :k], **tolerance)
    np.testing.assert_allclose(distances, np.take_along_axis(truth, indices, 1), **tolerance)
    steps = np.diff(distances)
    assert (distances >= 0).all() and ((steps > 0) | ((steps == 0) & (np.diff(indices) > 0))).all()


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("shape", "kind", "dtype"),
    [
        ((300, 200, 3), "counts", np.float64),
        ((300, 200, 3), "signed", np.float32),
        ((200, 900, 400), "signed", np.float64),
        ((16000, 60, 6), "positive", np.float32),
        ((9000, 40, 5), "counts", np.float32),
    ],
)
def test_agrees_with_scipy(device, metric, shape, kind, dtype):
    data = points(*shape, kind, dtype, 1)
    queries = sp.vstack([points(20, *shape[1:], kind, dtype, 2), data[:10]], format="csr")
    truth = true_distances(queries, data, metric)
    held = rowmill.Matrix(data, device=device)
    for k in (1, 10, min(600, data.shape[0])):
        found = rowmill.nearest(queries, held, k, metric=metric)
        assert found[1].dtype == dtype
        assert_nearest(found, truth, k)
        assert_same(found, rowmill.nearest(queries, data, k, metric=metric, threads=1))

    allow = np.random.default_rng(3).random(data.shape[0]) < 0.2
    for given in (held, data):
        found = rowmill.nearest(queries, given, 7, metric=metric, allow=allow, device=device)
        assert_nearest(found, np.where(allow, truth, np.inf), 7)

    levels = np.unique(truth)
    gaps = np.flatnonzero(np.diff(levels) > 1e-5 * levels[1:] + 1e-6)
    for share in (0.002, 0.05, 0.9):
        radius = levels[gaps[int(share * len(gaps))] :][:2].mean()
        graph = rowmill.within(queries, held, radius, metric=metric)
        assert_same(graph.tocoo().coords, np.nonzero(truth <= radius))
        np.testing.assert_allclose(graph.data, truth[truth <= radius], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "jaccard", "dice"])
@pytest.mark.parametrize("rows", [400, 9000])
def test_ties_go_to_the_lower_index(device, metric, rows):
    data = points(rows, 300, 2, "counts", np.float64, 4)
    truth = true_distances(data[:100], data, metric)
    indices, _ = rowmill.nearest(data[:100], data, 25, metric=metric, device=device)
    np.testing.assert_array_equal(indices, np.argsort(truth.round(12), kind="stable")[:, :25])


@pytest.mark.parametrize("metric", METRICS)
def test_a_point_is_not_its_own_neighbour(device, metric):
    data = points(150, 50, 3, "counts", np.float64, 5)
    truth = true_distances(data, data, metric)
    np.fill_diagonal(truth, np.inf)
    everyone = data.shape[0] - 1
    assert_nearest(rowmill.nearest(data, everyone, metric=metric, device=device), truth, everyone)
    found = rowmill.nearest(data=data.tocsc(), k=4, metric=metric, device=device)
    assert_nearest(found, truth, 4)
    assert_same(found, rowmill.nearest(None, data.astype(np.int32).tocoo(), 4, metric=metric, device=device))
    graph = rowmill.within(data, 0, metric=metric, device=device)
    assert graph.nnz and not graph.data.any()
    assert_same(graph.tocoo().coords, np.nonzero(truth < 1e-14))


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-6), (np.float64, 1e-10)])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("exponent", [-1, 0, 1])
def test_nearly_equal_rows_stay_accurate(device, dtype, error, metric, exponent):
    random = np.random.default_rng(6)
    unit = 2.0 ** {np.float32: 80 * exponent, np.float64: 400 if exponent > 0 else 900 * exponent}[dtype]
    noise = random.integers(-3, 4, (40, 30)) * np.finfo(dtype).eps * 4.0 ** random.integers(0, 10, (40, 1))
    data = (random.uniform(1, 1000, 30) * (1 + noise) * unit).astype(dtype)
    data[7] = data[0]
    indices, distances = rowmill.nearest(data[:1], data, 30, metric=metric, device=device)

    def exact(row):
        apart = [
            (Fraction(float(x)) - Fraction(float(y))) / Fraction(unit)
            for x, y in zip(row, data[0], strict=True)
        ]
        return float(sum(map(abs, apart))) if metric == "manhattan" else math.sqrt(sum(x * x for x in apart))

    assert indices[0, :2].tolist() == [0, 7]
    np.testing.assert_allclose(distances[0] / unit, sorted(map(exact, data))[:30], rtol=error, atol=0)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_angles_ignore_scales_and_means(device, metric):
    data = points(100, 12, 8, "counts", np.float64, 7).toarray()
    truth = true_distances(sp.csr_array(data), sp.csr_array(data), metric)
    is_constant = np.ptp(data, axis=1, keepdims=True) == 0
    random = np.random.default_rng(8)
    moved = data + (2.0**40 * random.integers(-1, 2, (len(data), 1)) if metric == "correlation" else 0)
    moved = np.where(is_constant, data, moved * 2.0 ** random.integers(-1000, 900, (len(data), 1)))
    assert_nearest(rowmill.nearest(moved, moved, 9, metric=metric, device=device), truth, 9)


@pytest.mark.parametrize("metric", METRICS)
def test_nothing_stored(device, metric):
    nothing, some = sp.csr_array((3, 4)), sp.csr_array(np.eye(4))
    for queries, data in ((nothing, nothing), (nothing, some), (some, nothing), (some[:0], some)):
        found = rowmill.nearest(queries, data, 3, metric=metric, device=device)
        assert_nearest(found, true_distances(queries, data, metric), 3)
    assert rowmill.within(some, some[:0], 1, metric=metric, device=device).shape == (4, 0)
    assert rowmill.within(some, some, 9, metric=metric, allow=np.zeros(4, bool), device=device).nnz == 0


@pytest.mark.parametrize("metric", METRICS)
def test_points_that_share_nothing_are_not_all_visited(device, metric):
    count = 200_000
    data = sp.csr_array((np.ones(count), np.arange(count) * 2**20, np.arange(count + 1)), (count, 2**40))
    indices, distances = rowmill.nearest(data, 2, metric=metric, device=device)
    assert indices[:2].tolist() == [[1, 2], [0, 2]] and (indices[2:] == [0, 1]).all()
    np.testing.assert_allclose(distances, {"euclidean": math.sqrt(2), "manhattan": 2}.get(metric, 1))


def test_a_vector_is_one_query(device):
    indices, distances = rowmill.nearest(np.array([0, 4]), [[3, 0], [0, 5]], 2, device=device)
    assert (indices.tolist(), distances.tolist()) == ([1, 0], [1, 5])


def test_bad_input(device):
    x = sp.csr_array(np.eye(3))
    for bad in (np.nan, np.inf):
        with pytest.raises(ValueError, match="queries contain NaN or infinity"):
            rowmill.nearest(x * bad, x, 1, metric="jaccard", device=device)
        with pytest.raises(ValueError, match="data contains NaN or infinity"):
            rowmill.within(x, x * bad, 1, device=device)
    for arguments, options, message in [
        ((x, x, 4), {}, "k is 4, but the data has only 3 points"),
        ((x, 3), {}, "none is its own neighbour"),
        ((x, x, 2), {"allow": [True, False, False]}, "only 1 allowed point"),
        ((x, x, 1), {"allow": [True]}, "allow has 1 element"),
        ((x, x, 0), {}, "k must be at least 1"),
        ((x, x, 1), {"metric": "chebyshev"}, "metric must be one of"),
        ((x[:, :2], x, 1), {}, "2 features, but data has 3"),
        ((x * 1e200, 1), {}, "too large"),
    ]:
        with pytest.raises(ValueError, match=message):
            rowmill.nearest(*arguments, **options, device=device)
    for radius in (-1, np.nan):
        with pytest.raises(ValueError, match="radius must be at least 0"):
            rowmill.within(x, radius, device=device)
    for arguments, options in [((x, x, 1.5), {}), ((x, x), {}), ((x * 1j, 1), {}), ((x, 1), {"top_k": 1})]:
        with pytest.raises(TypeError):
            rowmill.nearest(*arguments, **options, device=device)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "correlation"])
def test_integers_that_would_be_rounded_are_refused(device, metric):
    points = np.array([[2**60, 0], [2**60 + 1, 0], [2**60 + 5, 1]])
    with pytest.raises(OverflowError, match="would be rounded"):
        rowmill.nearest(points, 1, metric=metric, device=device)
    assert rowmill.nearest(points, 1, metric=metric, type="f64", device=device)[0].shape == (3, 1)


def test_names_an_unknown_keyword_and_takes_half_precision():
    with pytest.raises(TypeError, match="no option 'n_neighbors'"):
        rowmill.nearest(np.eye(3), n_neighbors=2)
    assert rowmill.nearest(np.eye(2, dtype=np.float16), 1, metric="manhattan")[1].tolist() == [[2], [2]]
