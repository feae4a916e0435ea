"""The formula, semirings, and what thins a result. Cases for both devices are few: each starts a process."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import (
    BANNER,
    assert_same_bits,
    entries,
    facts,
    product,
    random_matrix,
    refusal,
    run,
    save,
    scipy_product,
)


def test_the_whole_formula(device):
    words = [save("i.npz", np.eye(3)), "--add", save("d.npz", [[0, 0, 5], [0, 1, 0], [0, 0, 0]])]
    c = product(*words, "--alpha", 2, "--beta", 3, "--device", device)
    assert entries(c) == {(0, 0): 2, (0, 2): 15, (1, 1): 5, (2, 2): 2}


def test_beta_defaults_to_one_and_zero_adds_the_pattern_alone():
    words = [save("i.npz", np.eye(2)), "--add", save("d.npz", [[4, np.inf], [0, 0]])]
    assert entries(product(*words)) == {(0, 0): 5, (0, 1): np.inf, (1, 1): 1}
    assert entries(product(*words, "--beta", 0)) == {(0, 0): 1, (0, 1): 0, (1, 1): 1}


def test_conjugates(device):
    a, b = random_matrix(9, 7, np.complex128), random_matrix(9, 5, np.complex128, seed=2)
    words = [save("a.npz", a), save("b.npz", b), "--transpose-a", "--device", device]
    assert_same_bits(product(*words, "--conjugate-a"), scipy_product(a.conj().T, b))
    assert_same_bits(product(*words, "--conjugate-b"), scipy_product(a.T, b.conj()))


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "2": 2,
        "+2": 2,
        "-1.5": -1.5,
        "-.5": -0.5,
        "1e-3": 1e-3,
        "-1E+3": -1e3,
        "2+3i": 2 + 3j,
        "1-2j": 1 - 2j,
        "-1e-3-2e-3J": -1e-3 - 2e-3j,
        "(1+2j)": 1 + 2j,
        "1 - 2i": 1 - 2j,
        "1+i": 1 + 1j,
        "3i": 3j,
        "-i": -1j,
    }.items(),
)
def test_scalars_as_people_type_them(text, value):
    assert entries(product(save("a.npz", [[1 + 0j]]), "--alpha", text)) == {(0, 0): value}


@pytest.mark.parametrize("text", ["9007199254740993", "9007199254740993.0", "-9223372036854775808"])
def test_an_integer_factor_is_exact(text):
    assert entries(product(save("a.npz", [[1]]), f"--alpha={text}")) == {(0, 0): int(text.split(".")[0])}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--alpha", "1,5"], "--alpha: '1,5' has a comma: write a decimal point"),
        (["--threshold", "0,8"], "--threshold: '0,8' has a comma"),
        (["--add", "a.npz", "--beta", "two"], "--beta: 'two' is not a number such as"),
        *(
            (["--alpha", text], "is not a number")
            for text in ["", "1 2", "2+3", "2i+3", "1+-2i", "0x10", "5%"]
        ),
        (["--alpha", "1e999"], "too large"),
        (["--beta", "2"], "--beta requires --add"),
        (["--complement-mask"], "--complement-mask requires --mask"),
        (["--semiring", "or-and"], "is not one of plus-times|min-plus|max-times|plus-pair|pattern"),
        *((["--top-k", text], "give 1 or more") for text in ["0", "-1", "2.5", "9" * 20]),
    ],
)
def test_bad_usage(words, cause):
    assert cause in refusal("multiply", "a.npz", *words, code=2)


@pytest.mark.parametrize(
    ("value", "words", "wider"),
    [
        (3, ["--alpha", "0.5"], "f64"),
        (3, ["--add", "a.npz", "--beta", "0.5"], "f64"),
        (3, ["--alpha", "9223372036854775808"], "f64"),
        (3, ["--alpha", "2+3i"], "c128"),
        (np.float32(3), ["--alpha", "2+3i"], "c64"),
        (np.float32(3), ["--alpha", "1e100"], "f64"),
    ],
)
def test_a_factor_that_the_type_cannot_hold_names_one_that_can(value, words, wider):
    message = refusal("multiply", save("a.npz", [[value]]), *words)
    assert message.startswith(f"rowmill: {words[-2]} is ")
    assert message.endswith(f"give --type {wider}\n")
    assert facts("multiply", "a.npz", *words, "--type", wider)["type"] == wider


@pytest.mark.parametrize(
    ("value", "words", "cause"),
    [
        (1j, ["--top-k", 1], "--top-k needs values that have an order"),
        (1j, ["--threshold", 1], "--threshold needs values that have an order"),
        (1j, ["--semiring", "min-plus"], "--semiring min-plus needs values that have an order"),
        (1, ["--semiring", "max-times", "--alpha", 2], "--alpha needs --semiring plus-times, not max-times"),
        (1, ["--semiring", "pattern", "--add", "a.npz"], "--add needs values to add to"),
        (1, ["--semiring", "pattern", "--drop-zeros"], "--drop-zeros looks at values"),
        (1, ["--threshold", "nan"], "--threshold must be a real number"),
        (1, ["--mask", "row.npz"], "the mask is 1 x 2, but the product is 1 x 1"),
        (1, ["--add", "row.npz"], "D is 1 x 2, but the product is 1 x 1"),
    ],
)
def test_what_has_no_meaning_is_refused_by_its_flags(value, words, cause):
    save("row.npz", [[1, 1]])
    assert cause in refusal("multiply", save("a.npz", [[value]]), *words, "-o", "c.mtx")
    assert not Path("c.mtx").exists()


def test_d_takes_part_in_the_promotion_and_the_mask_does_not():
    save("a.npz", [[3]])
    save("other.npz", [[0.5j]])
    assert entries(product("a.npz", "--add", "other.npz")) == {(0, 0): 9 + 0.5j}
    assert product("a.npz", "--mask", "other.npz").dtype == np.int64
    assert product("a.npz", "--mask", "other.npz", "--type", "f32").dtype == np.float32


def test_a_mask_is_its_pattern_stored_zeros_included():
    Path("m.mtx").write_text(BANNER + "2 2 2\n1 2 0\n2 1 7\n")
    words = [save("a.npz", np.ones((2, 2))), "--mask", "m.mtx"]
    assert entries(product(*words)) == {(0, 1): 2, (1, 0): 2}
    assert entries(product(*words, "--complement-mask")) == {(0, 0): 2, (1, 1): 2}


def test_the_triangles_of_k5(device):
    save("l.npz", np.tril(np.full((5, 5), 0.5), -1))
    c = product("l.npz", "--transpose-b", "--mask", "l.npz", "--semiring", "plus-pair", "--device", device)
    assert (c.sum(), c.dtype) == (10, np.int64)


def test_a_star_masked_by_itself_is_empty(device):
    leaves = np.arange(1, 100_001)
    spokes = sp.csr_matrix((np.ones(leaves.size), (leaves, 0 * leaves)), (100_001, 100_001))
    found = facts("multiply", save("a.npz", spokes + spokes.T), "--mask", "a.npz", "--device", device)
    assert (found["nnz"], found["products"]) == (0, 10**10 + 100_000)


@pytest.mark.parametrize(
    ("semiring", "a", "value"), [("plus-times", 2, 6), ("min-plus", 2, 5), ("max-times", -2, -6)]
)
def test_semirings(semiring, a, value):
    assert entries(product(save("a.npz", [[a]]), save("b.npz", [[3]]), "--semiring", semiring)) == {
        (0, 0): value
    }


def test_the_pattern_alone(device):
    words = [save("a.npz", [[1j, 0], [2, 3]]), save("b.npz", [[1, 0], [1, 1]]), "--semiring", "pattern"]
    assert facts("multiply", *words, "-o", "c.mtx", "--device", device)["type"] == "pattern"
    assert Path("c.mtx").read_text() == BANNER.replace("real", "pattern") + "2 2 3\n1 1\n2 1\n2 2\n"


def test_a_pattern_is_ones_in_an_npz():
    assert_same_bits(product(save("a.npz", [[2.5]]), "--semiring", "pattern"), sp.csr_matrix([[1]]))


@pytest.mark.parametrize(
    ("words", "columns"),
    [
        ([], [0, 1, 2, 3, 4]),
        (["--top-k", 3], [0, 3, 4]),
        (["--top-k", 3, "--drop-zeros"], [0, 1, 3]),
        (["--top-k", 3, "--drop-diagonal"], [1, 3, 4]),
        (["--threshold", -2], [0, 3, 4]),
        (["--threshold", "-2.5"], [0, 1, 3, 4]),
        (["--threshold", "-inf"], [0, 1, 2, 3, 4]),
        (["--threshold", 2, "--alpha", -1], [2]),
    ],
)
def test_thinning(words, columns):
    Path("b.mtx").write_text(BANNER + "1 5 5\n1 1 -1\n1 2 -2\n1 3 -3\n1 4 4\n1 5 0\n")
    assert product(save("a.npz", [[1]]), "b.mtx", *words).indices.tolist() == columns


def test_top_k_keeps_negative_values_in_the_order_of_columns(device):
    c = product(save("a.npz", [[1.0]]), save("b.npz", [[-1, -2, -3, 4]]), "--top-k", 3, "--device", device)
    assert (c.indices.tolist(), c.data.tolist()) == ([0, 1, 3], [-1, -2, 4])


def test_every_option_together(device):
    a, b, d, m = (random_matrix(60, 60, np.int64, seed) for seed in range(4))
    expected = (2 * (a.T @ b) - 3 * d).toarray() * (m.toarray() == 0) * (1 - np.eye(60, dtype=int))
    expected[expected <= 30_000] = 0
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, 20:], 0, axis=1)
    words = [save("a.npz", a), save("b.npz", b), "--transpose-a", "--alpha", 2, "--beta", -3]
    words += ["--add", save("d.npz", d), "--mask", save("m.npz", m), "--complement-mask", "--drop-diagonal"]
    words += ["--threshold", "3e4", "--drop-zeros", "--top-k", 20, "--device", device]
    assert_same_bits(product(*words), sp.csr_matrix(expected))


def test_a_dry_run_marks_an_upper_bound():
    words = ["multiply", save("a.npz", np.ones((4, 4))), "--drop-diagonal"]
    assert facts(*words, "--dry-run").items() >= {"nnz": 12, "upper_bound": False}.items()
    words += ["--threshold", 9]
    assert facts(*words, "--dry-run").items() >= {"nnz": 12, "upper_bound": True}.items()
    assert facts(*words).items() >= {"nnz": 0, "upper_bound": False}.items()
    assert "4 x 4, at most 12 entries" in run(*words, "--dry-run").stdout


def test_the_summary_lists_each_file_and_standard_input_is_read_once():
    scipy.io.mmwrite("a.mtx", sp.eye(2))
    words = ["multiply", "-", "--conjugate-b", "--add", "-", "--mask", "-", "--complement-mask"]
    assert run(*words, input=Path("a.mtx").read_text()).stdout.splitlines()[:5] == [
        "A         2 x 2, 2 entries, -",
        "B         2 x 2, 2 entries, - (to be conjugated)",
        "D         2 x 2, 2 entries, -",
        "mask      2 x 2, 2 entries, - (to be complemented)",
        "C         2 x 2, 0 entries, not written (no -o)",
    ]
