"""`rowmill.sklearn` in the place of scikit-learn's own estimators."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp

pytest.importorskip("sklearn", "1.6")

from rowmill import sklearn as ours
from sklearn import neighbors as theirs
from sklearn.cluster import DBSCAN
from sklearn.exceptions import NotFittedError
from sklearn.manifold import TSNE, trustworthiness
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

LABELS = np.arange(90) % 3
POINTS = sp.csr_matrix(
    sp.random_array((90, 40), density=0.3, rng=0) + 3 * sp.csr_array(np.eye(3, 40)[LABELS])
)
QUERIES = sp.csr_matrix(sp.random_array((15, 40), density=0.3, rng=1))


@parametrize_with_checks(
    [ours.NearestNeighbors(), ours.KNeighborsTransformer(), ours.RadiusNeighborsTransformer()]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ours.__all__)
def test_has_the_same_arguments(name):
    assert getattr(ours, name)().get_params() == {**getattr(theirs, name)().get_params(), "device": None}


@pytest.mark.parametrize("metric", [{}, {"p": 1}, {"metric": "l1"}, {"metric": "cosine"}])
@pytest.mark.parametrize("queries", [None, QUERIES, QUERIES.toarray()], ids=["own", "sparse", "dense"])
def test_gives_the_same_answers(device, metric, queries):
    found = pickle.loads(pickle.dumps(ours.NearestNeighbors(**metric, device=device).fit(POINTS)))
    expected = theirs.NearestNeighbors(**metric).fit(POINTS)
    distances, indices = expected.kneighbors(queries)
    np.testing.assert_allclose(found.kneighbors(queries), (distances, indices))
    radius = distances.mean()
    for sort in (False, True):
        answers = [one.radius_neighbors(queries, radius, sort_results=sort) for one in (found, expected)]
        for one, other in zip(*answers, strict=True):
            assert one.dtype == object and list(map(len, one)) == list(map(len, other))
            np.testing.assert_allclose(np.concatenate(one), np.concatenate(other))
    for mode in ("distance", "connectivity"):
        for graph, size in (("kneighbors_graph", 3), ("radius_neighbors_graph", radius)):
            one, other = (getattr(each, graph)(queries, size, mode) for each in (found, expected))
            assert type(one) is type(other)
            np.testing.assert_allclose(one.toarray(), other.toarray())


def test_feeds_pipelines(device):
    graph = ours.RadiusNeighborsTransformer(radius=2.5, device=device)
    clusters = make_pipeline(graph, DBSCAN(eps=2.5, metric="precomputed")).fit_predict(POINTS)
    np.testing.assert_array_equal(clusters, DBSCAN(eps=2.5).fit_predict(POINTS))
    assert clusters.max() == 2

    graph = ours.KNeighborsTransformer(n_neighbors=20, device=device)
    votes = make_pipeline(graph, theirs.KNeighborsClassifier(metric="precomputed")).fit(POINTS, LABELS)
    expected = theirs.KNeighborsClassifier().fit(POINTS, LABELS)
    np.testing.assert_array_equal(votes.predict_proba(QUERIES), expected.predict_proba(QUERIES))

    embedding = TSNE(metric="precomputed", perplexity=5, init="random", max_iter=300, random_state=0)
    assert trustworthiness(POINTS, make_pipeline(graph, embedding).fit_transform(POINTS)) > 0.8


@pytest.mark.parametrize("module", [ours, theirs])
def test_raises_the_same_errors(module):
    with pytest.raises(NotFittedError):
        module.NearestNeighbors().kneighbors(QUERIES)
    fitted = module.NearestNeighbors().fit(POINTS)
    for call, message in [
        (lambda: fitted.kneighbors(QUERIES * np.nan), "Input X contains NaN"),
        (lambda: fitted.kneighbors(QUERIES, 91), "Expected n_neighbors <= n_samples_fit"),
        (lambda: fitted.kneighbors(None, 90), "Expected n_neighbors < n_samples_fit"),
        (lambda: fitted.kneighbors(QUERIES, 0), "Expected n_neighbors > 0"),
        (lambda: fitted.kneighbors(QUERIES[:, :5]), "X has 5 features, but NearestNeighbors is expecting 40"),
        (lambda: module.NearestNeighbors(metric="other").fit(POINTS), "'metric' parameter"),
        (lambda: module.NearestNeighbors(metric="chebyshev").fit(POINTS), "Metric 'chebyshev' not valid"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_refuses_other_powers():
    with pytest.raises(ValueError, match="p = 1 or p = 2"):
        ours.NearestNeighbors(p=3).fit(POINTS)
