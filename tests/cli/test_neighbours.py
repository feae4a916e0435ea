"""rowmill nearest, rowmill within, and the options for recommenders."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import entries, product, refusal, run, save
from scipy.spatial.distance import cdist

POINTS = [[3, 0], [0, 4], [3, 1], [0, 0]]
RATINGS = "user,item,stars\nann,tea,3\nann,jam,3\nbob,jam,1\nbob,rye,4\n"


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation", "jaccard", "dice"])
def test_agrees_with_scipy(device, metric):
    x = sp.random_array((50, 30), density=0.4, rng=0).toarray()
    sets = metric in ("jaccard", "dice")
    truth = cdist(
        *((one != 0 if sets else one) for one in (x[:9], x[9:])), metric.replace("manhattan", "cityblock")
    )
    words = [
        save("q.npz", x[:9]),
        save("x.npz", x[9:]),
        "--metric",
        metric,
        "--device",
        device,
        "-o",
        "c.npz",
    ]
    run("nearest", *words, "-k", 4)
    np.testing.assert_allclose(np.sort(sp.load_npz("c.npz").data.reshape(9, 4)), np.sort(truth)[:, :4])
    radius = truth.mean()
    run("within", *words, "--radius", radius)
    np.testing.assert_allclose(sp.load_npz("c.npz").toarray(), np.where(truth <= radius, truth, 0))


def test_one_file_gives_neighbours_among_the_others(device):
    scipy.io.mmwrite("allow.mtx", np.array([[1], [1], [0], [1]]))
    run("nearest", save("x.npz", POINTS), "-k", 1, "--allow", "allow.mtx", "--device", device, "-o", "c.npz")
    assert entries(sp.load_npz("c.npz")) == {(0, 3): 3, (1, 3): 4, (2, 0): 1, (3, 0): 3}


def test_a_table_lists_the_nearest_first():
    Path("r.csv").write_text(RATINGS)
    run("nearest", "r.csv", "--transpose", "-k", 2, "--metric", "manhattan", "-o", "c.csv")
    assert Path("c.csv").read_text().split()[1:3] == ["jam,tea,1,1", "jam,rye,6,2"]


def test_scales_and_shrink(device):
    words = [save("x.npz", [[3, 4], [0, 2]]), "--transpose-b", "--device", device]
    assert product(*words, "--score", "cosine", "--shrink", 6)[0, 1] == 0.5
    assert (
        product(*words, "--score", "tversky", "--tversky-alpha", 0, "--tversky-beta", 0.5)[1, 0] == 8 / 16.5
    )
    scales = ["--row-scale", save("r.npz", [[1, 2]]), "--column-scale", save("s.npz", [[0.125], [0.5]])]
    assert entries(product(*words, *scales, "--top-k", 1)) == {(0, 1): 4, (1, 1): 4}


def test_allow_goes_by_labels():
    Path("r.csv").write_text(RATINGS)
    Path("stock.csv").write_text("item,shop,count\ntea,north,2\nrye,north,0\n")
    run("multiply", "r.csv", "--transpose-a", "--allow", "stock.csv", "-o", "c.csv")
    assert Path("c.csv").read_text().split()[1:] == ["jam,tea,9,1", "tea,tea,9,1"]


def test_allow_cannot_add_points():
    for data, stock in (("a,x,3\nb,y,4", "b,ok,1\nzz,ok,1"), ("0,x,3\n1,y,4", "0,ok,1\n2,ok,1")):
        Path("x.csv").write_text(f"doc,word,n\n{data}\n")
        Path("stock.csv").write_text(f"doc,shop,n\n{stock}\n")
        assert "stock.csv has 1 id that" in refusal("nearest", "x.csv", "-k", 1, "--allow", "stock.csv")


def test_ids_that_do_not_occur_are_no_points():
    Path("m.csv").write_text("user,film,rating\n1,10,5\n2,20,4\n5,10,1\n5,30,5\n")
    for words in (["nearest", "m.csv", "-k", 1], ["within", "m.csv", "--radius", 9]):
        assert "the search would count 3 ids" in refusal(*words)
    run("nearest", "m.csv", "-k", 1, "--labels", "-o", "c.csv")
    assert [line.split(",")[:2] for line in Path("c.csv").read_text().split()[1:]] == [
        ["1", "2"],
        ["2", "1"],
        ["5", "1"],
    ]


def test_integers_that_would_be_rounded_are_refused():
    assert "would be rounded" in refusal("nearest", save("x.npz", [[2**60], [2**60 + 1]]), "-k", 1)


def test_refusals():
    x = save("x.npz", POINTS)
    assert "only 4 points" in refusal("nearest", x, "-k", 4)
    assert "NaN" in refusal("nearest", save("nan.npz", [[np.nan, 1]]), x, "-k", 1)
    assert "3 features" in refusal("nearest", save("wide.npz", [[1, 2, 3]]), x, "-k", 1)
    assert "one row or one column" in refusal("nearest", x, "-k", 1, "--allow", x)
    assert "at least 0" in refusal("within", x, "--radius", -1)
    assert "is not one of" in refusal("nearest", x, "-k", 1, "--metric", "other", code=2)
    assert "-k" in refusal("nearest", x, code=2)
