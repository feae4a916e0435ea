import numpy as np
import pytest
import scipy.sparse as sp
from program import assert_same_bits, entries, facts, random_matrix, refusal, run, save, scipy_product


def triple(*words):
    run("triple", *words, "-o", "c.npz")
    return sp.load_npz("c.npz")


def test_with_r_and_without(device):
    r, a, p = random_matrix(6, 30, np.float32), random_matrix(30, 30), random_matrix(30, 8, np.int64)
    words = [save("a.npz", a), save("p.npz", p), "--device", device]
    assert_same_bits(triple(save("r.npz", r), *words), scipy_product(r, scipy_product(a, p)))
    assert_same_bits(triple(*words), scipy_product(p.T, scipy_product(a, p)))


def test_options_apply_to_the_outer_product():
    words = [save("a.npz", [[1, 2], [3, 4]]), save("p.npz", np.eye(2, dtype=int))]
    words += ["--alpha", 10, "--add", "a.npz", "--beta", -1]
    assert entries(triple(*words, "--drop-diagonal")) == {(0, 1): 18, (1, 0): 27}
    assert entries(triple(*words, "--mask", "p.npz", "--threshold", 9)) == {(1, 1): 36}
    assert entries(triple(*words, "--top-k", 1)) == {(0, 1): 18, (1, 1): 36}


def test_a_semiring_serves_both_products():
    assert entries(triple(save("a.npz", [[2]]), save("p.npz", [[3]]), "--semiring", "min-plus")) == {
        (0, 0): 8
    }


def test_the_summary():
    words = ["triple", save("a.npz", np.ones((3, 3))), save("p.npz", np.ones((3, 2)))]
    assert facts(*words).items() >= {"rows": 2, "cols": 2, "nnz": 4, "products": 18 + 12}.items()
    assert run(*words).stdout.splitlines()[:2] == [
        "A         3 x 3, 9 entries, a.npz",
        "P         3 x 2, 6 entries, p.npz",
    ]


def test_shapes_that_do_not_match_are_named():
    message = refusal("triple", save("a.npz", np.ones((3, 3))), save("p.npz", np.ones((2, 3))))
    assert "3 x 3" in message
    assert "2 x 3" in message
    assert "--transpose" not in message


@pytest.mark.parametrize(
    "words", [[], ["a"], ["a"] * 4, ["a", "p", "--transpose-a"], ["a", "p", "--dry-run"]]
)
def test_bad_usage(words):
    assert "rowmill triple --help" in refusal("triple", *words, code=2)
