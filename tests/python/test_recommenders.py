"""Dice's and Tversky's scores, `shrink`, the scales and `allow`; and top-k where a search prunes it."""

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp


def ratings(rows, cols, per_row, seed, dtype=np.float64, signed=False):
    random = np.random.default_rng(seed)
    odds = 1 / (np.arange(cols) + 3.0)
    pairs = random.integers(0, rows, rows * per_row), random.choice(cols, rows * per_row, p=odds / odds.sum())
    x = sp.csr_array((np.ones(rows * per_row), pairs), (rows, cols))
    x.data = random.uniform(-1 if signed else 0.5, 2, x.nnz)
    return x.astype(dtype)


def formula(a, b, score=None, shrink=0, tversky_alpha=1, tversky_beta=1, row_scale=None, column_scale=None):
    """Of the rows of both."""
    a, b = a.toarray().astype(float), b.toarray().astype(float)
    s, x, y = a @ b.T, (a * a).sum(1)[:, None], (b * b).sum(1)
    scales = np.outer(
        np.ones(len(a)) if row_scale is None else row_scale,
        np.ones(len(b)) if column_scale is None else column_scale,
    )
    if score is None:
        return s / (1 / scales + shrink)
    divisor = {
        "cosine": np.sqrt(x * y),
        "jaccard": x + y - s,
        "dice": (x + y) / 2,
        "tversky": tversky_alpha * (x - s) + tversky_beta * (y - s) + s,
    }[score] + shrink
    return scales * np.divide(s, divisor, out=np.zeros_like(s), where=divisor != 0)


def choices(rows, cols):
    random = np.random.default_rng(0)
    by_row, by_column = random.uniform(0.5, 2, rows), random.uniform(0.1, 3, cols).astype(np.float32)
    return [
        {"score": "cosine", "shrink": 3},
        {"score": "jaccard", "shrink": 0.5, "row_scale": by_row},
        {"score": "dice"},
        {"score": "tversky", "tversky_alpha": 0.3, "tversky_beta": 0.9, "shrink": 2},
        {"score": "tversky", "tversky_alpha": 1, "tversky_beta": 0},
        {"score": "cosine", "shrink": 1, "row_scale": by_row, "column_scale": by_column},
        {"row_scale": by_row, "column_scale": by_column},
        {"column_scale": by_column, "shrink": 4},
        {"score": "tversky", "tversky_alpha": 4, "tversky_beta": 0.1, "shrink": 90},
        {"score": "dice", "column_scale": by_column - 1},
    ]


@pytest.mark.parametrize("case", range(10))
@pytest.mark.parametrize(
    ("dtype", "signed", "format"), [(np.float64, True, "csr"), (np.float32, False, "csc")]
)
def test_scores_follow_their_formulas(device, case, dtype, signed, format):
    a, b = ratings(60, 40, 3, 1, dtype, signed).asformat(format), ratings(90, 40, 3, 2, dtype, signed)
    options = choices(60, 90)[case]
    truth = formula(a, b, **options)
    close = {"rtol": 1e-5 if dtype == np.float32 else 1e-10, "atol": 1e-12}

    def product(**more):
        return rowmill.multiply(a, b.T, **options, **more, device=device)

    np.testing.assert_allclose(product().toarray(), truth, **close)
    np.testing.assert_allclose(product(dense=True), truth, **close)
    allow = np.arange(90) % 3 > 0
    np.testing.assert_allclose(
        product(allow=allow, threshold=0.05).toarray(), truth * allow * (truth > 0.05), **close
    )
    for per, axis in (("row", 1), ("column", 0)):
        for allowed in (None, allow):
            best = product(top_k=5, per=per, allow=allowed, threshold=0).toarray()
            expected = np.maximum(truth if allowed is None else truth * allowed, 0)
            top = [np.sort(one, axis).take(range(-5, 0), axis) for one in (best, expected)]
            np.testing.assert_allclose(*top, **close)
            np.testing.assert_allclose(best[best != 0], expected[best != 0], **close)


@pytest.mark.parametrize(
    "options", [{"score": "dice"}, {"score": "tversky", "tversky_alpha": 0.3, "tversky_beta": 1.1}]
)
def test_equal_lines_score_one_at_any_scale(device, options):
    x = sp.csr_array(ratings(50, 40, 9, 3).toarray() * 2.0 ** np.linspace(-900, 900, 50)[:, None])
    assert (rowmill.multiply(x, x.T, **options, device=device).diagonal() == 1).all()


def test_shrink_keeps_its_size_beside_huge_lines(device):
    x = sp.csr_array([[3 * 2.0**200, 4 * 2.0**200], [0, 2.0**-200]])
    found = rowmill.multiply(x, x.T, score="cosine", shrink=3, device=device)
    np.testing.assert_allclose(found.toarray(), [[1, 0.5], [0.5, 2.0**-400 / 3]])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_k": 3},
        {"top_k": 3, "score": "pearson"},
        {"top_k": 3, "smallest": True, "semiring": "min-plus"},
        {"threshold": 0.5, "relative_to": "max"},
        {"top_k": 2, "per": "column", "memory_limit": "30M"},
        {"semiring": "pattern", "triangle": "upper"},
    ],
)
def test_allow_is_a_mask_of_whole_columns(device, options):
    x = ratings(80, 30, 4, 4)
    allow = np.random.default_rng(5).random(80) < 0.4
    mask = sp.random_array((80, 80), density=0.5, rng=6, format="csr")
    inside = mask.toarray() != 0
    for given, kept in (
        ({}, np.ones_like(inside)),
        ({"mask": mask}, inside),
        ({"mask": mask, "complement_mask": True}, ~inside),
    ):
        found = rowmill.multiply(x, x.T, allow=allow, **given, **options, device=device)
        assert_same_matrix(found, rowmill.multiply(x, x.T, mask=sp.csr_array(kept & allow), **options))


def assert_same_matrix(found, expected):
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


def test_allow_changes_the_estimate(device):
    x, allow = ratings(80, 30, 4, 4), np.arange(80) < 9
    assert rowmill.estimate(x, x.T, allow=allow, device=device).nnz == (x @ x.T)[:, :9].nnz


def test_vectors_of_other_libraries(user):
    x, allow = ratings(20, 10, 3, 7), np.arange(20) % 2 == 0
    expected = rowmill.multiply(x, x.T, allow=allow, column_scale=np.arange(20))
    scales = user.values(user.put(sp.csr_array(np.arange(1.0, 21)[None]))) - 1
    given = {"allow": scales % 2 == 0, "column_scale": scales}
    assert_same_matrix(rowmill.multiply(x, x.T, **given), expected)
    own = user.put(x)
    assert_same_matrix(user.get(rowmill.multiply(own, own, transpose_b=True, **given)), expected)


def test_refusals():
    x = sp.csr_array(np.eye(3))
    for error, options, message in [
        (ValueError, {"allow": [True]}, "allow has 1 element, but the result has 3 columns"),
        (TypeError, {"allow": [0, 1, 2]}, "must hold a bool"),
        (ValueError, {"row_scale": np.ones((3, 3))}, "must be a vector"),
        (ValueError, {"shrink": 1}, "needs a divisor"),
        (ValueError, {"shrink": -1, "score": "cosine"}, "not negative"),
        (ValueError, {"shrink": 1, "score": "pearson"}, "cannot take shrink"),
        (ValueError, {"tversky_alpha": 2, "score": "dice"}, "tversky"),
        (ValueError, {"row_scale": [1, 2, 3], "semiring": "min-plus"}, "plus-times"),
    ]:
        with pytest.raises(error, match=message):
            rowmill.multiply(x, x, **options)
    with pytest.raises(ValueError, match="a plan cannot take allow"):
        rowmill.Plan(x, x, allow=[True] * 3)
    with pytest.raises(ValueError, match="cannot take column_scale"):
        rowmill.triple_product(x, x, column_scale=[1, 2, 3])


@pytest.mark.parametrize("case", range(8))
@pytest.mark.parametrize(("dtype", "signed"), [(np.float32, False), (np.float64, True)])
def test_pruned_top_k_has_the_bits_of_the_whole_product(device, case, dtype, signed):
    """So many queries of so many points are searched. A few of them are formed whole."""
    x = ratings(20_000, 3000, 12, 8, dtype, signed)
    queries = x[: 1500 if device == "cpu" else None]
    options = choices(queries.shape[0], x.shape[0])[case]
    allow = np.arange(x.shape[0]) % 5 > 0 if case % 2 else None
    indices, values = rowmill.top_k(queries, x.T, 10, **options, allow=allow, device=device)
    few = {name: value[:40] if name == "row_scale" else value for name, value in options.items()}
    whole = rowmill.multiply(x[:40], x.T, **few, allow=allow, dense=True)
    best = np.argsort(-whole, kind="stable")[:, :10]
    is_positive = np.take_along_axis(whole, best, 1) > 0
    assert is_positive.mean() > 0.9
    np.testing.assert_array_equal(indices[:40][is_positive], best[is_positive])
    np.testing.assert_array_equal(values[:40][is_positive], np.take_along_axis(whole, best, 1)[is_positive])


@pytest.mark.parametrize("shrink", [0, 7])
def test_gives_the_results_of_similaripy(device, shrink):
    peer = pytest.importorskip("similaripy")
    x = ratings(200, 150, 12, 9, np.float32)
    squares, popularity = (x * x).sum(1), x.sum(1)
    to_users, to_items = (peer.normalize(sp.csr_array(one), norm="l1").power(0.8) for one in (x, x.T))
    theirs = {"k": 10, "shrink": shrink, "verbose": False, "format_output": "csr"}
    ours = {"top_k": 10, "shrink": shrink, "device": device}
    for expected, found in [
        (peer.cosine(x, **theirs), rowmill.multiply(x, x.T, score="cosine", **ours)),
        (peer.dice(x, **theirs), rowmill.multiply(x, x.T, score="dice", **ours)),
        (
            peer.asymmetric_cosine(x, alpha=0.3, **theirs),
            rowmill.multiply(x, x.T, row_scale=squares**-0.3, column_scale=squares**-0.7, **ours),
        ),
        (
            peer.tversky(x, alpha=0.2, beta=0.7, **theirs),
            rowmill.multiply(x, x.T, score="tversky", tversky_alpha=0.2, tversky_beta=0.7, **ours),
        ),
        (
            peer.rp3beta(x, alpha=0.8, beta=0.4, **theirs),
            rowmill.multiply(to_users, to_items, column_scale=popularity**-0.4, **ours),
        ),
    ]:
        np.testing.assert_allclose(found.toarray(), expected.toarray(), rtol=2e-5)
