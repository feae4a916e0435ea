import os
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import BANNER, assert_same_bits, facts, product, random_matrix, refusal, run, save, scipy_product


def test_two_files_and_the_summary(device):
    a, b = random_matrix(40, 30), random_matrix(30, 50, seed=2)
    expected = scipy_product(a, b)
    scipy.io.mmwrite("b.mtx", b)
    done = run("multiply", save("a.npz", a), "b.mtx", "-o", "c.mtx", "--device", device)
    assert_same_bits(scipy.io.mmread("c.mtx").tocsr(), expected)
    assert done.stderr == ""
    assert re.fullmatch(
        f"A +40 x 30, {a.nnz} entries, a.npz\n"
        f"B +30 x 50, {b.nnz} entries, b.mtx\n"
        f"C +40 x 50, {expected.nnz:,} entries, c.mtx\n"
        f"products +{np.diff(b.indptr)[a.indices].sum():,} in f64\n"
        f"device +{device} .*\n"
        "time +read .*s, multiply .*s, write .*s\n"
        "memory .*B at the peak; C takes .*B\n",
        done.stdout,
    )


def test_operands_larger_than_the_gpus_memory(device):
    a = sp.random_array((3000, 3000), density=0.002, format="csr", rng=1)
    for words in (["multiply", "a.npz"], ["triple", "a.npz", "a.npz"], ["nearest", "a.npz", "-k", 3]):
        save("a.npz", a)
        run(*words, "-o", "whole.npz", "--device", "cpu")
        assert facts(*words, "-o", "c.npz", "--device", device, "--gpu-memory", "200K")["device"] == device
        assert_same_bits(sp.load_npz("c.npz"), sp.load_npz("whole.npz"))
    assert facts("multiply", "a.npz")["device"] == "cpu"  # It ends before CUDA would have started.


def test_json_and_dry_run(device):
    words = ["multiply", save("a.npz", np.ones((300, 1))), "--transpose-b", "--device", device]
    size = {"rows": 300, "cols": 300, "nnz": 90_000, "products": 90_000, "bytes": 301 * 8 + 90_000 * 12}
    real, dry = facts(*words), facts(*words, "--dry-run", "-o", "c.mtx")
    for found in (real, dry):
        assert found.items() >= {**size, "device": device, "type": "f64"}.items()
        assert found["seconds"] > 0
    assert real["peak_bytes"] >= size["bytes"]
    assert not Path("c.mtx").exists()


@pytest.mark.parametrize("flags", [["--transpose-a"], ["--transpose-b"], ["--transpose-a", "--transpose-b"]])
def test_transposes(flags):
    a, b = random_matrix(7, 9), random_matrix(9, 5, seed=2)
    save("a.npz", a.T if "--transpose-a" in flags else a)
    save("b.npz", b.T if "--transpose-b" in flags else b)
    assert_same_bits(product("a.npz", "b.npz", *flags), scipy_product(a, b))


@pytest.mark.parametrize("left", [np.int64, np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("right", [np.int64, np.float32, np.complex64])
def test_types_are_promoted_as_in_numpy(left, right):
    a, b = random_matrix(8, 8, left), random_matrix(8, 8, right, seed=2)
    assert_same_bits(product(save("a.npz", a), save("b.npz", b)), scipy_product(a, b))


@pytest.mark.parametrize(
    ("name", "dtype"),
    {
        "f32": np.float32,
        "f64": np.float64,
        "c64": np.complex64,
        "c128": np.complex128,
        "i64": np.int64,
    }.items(),
)
def test_type_flag(name, dtype):
    a = random_matrix(8, 8, np.int64) * 12345
    scipy.io.mmwrite("b.mtx", a)
    expected = scipy_product(a.astype(dtype), a.astype(dtype))
    assert_same_bits(product(save("a.npz", a), "b.mtx", "--type", name), expected)


def test_a_type_that_would_lose_values_is_refused():
    assert "a.npz: " in refusal("multiply", save("a.npz", [[1.5]]), "--type", "i64")
    assert "a.npz: " in refusal("multiply", save("a.npz", [[1j]]), "--type", "f64")


def test_a_trillion_columns(device):
    Path("b.mtx").write_text(BANNER + "2 1000000000000 3\n1 1 1\n1 1000000000000 2\n2 1000000000000 3\n")
    assert product("b.mtx", "--transpose-b", "--device", device).toarray().tolist() == [[5, 6], [6, 9]]


@pytest.mark.parametrize("limit", ["16M", "16MB", "16mib", "0.015G", "16000000"])
def test_a_memory_limit_keeps_the_bits(limit):
    a = random_matrix(100, 100)
    assert_same_bits(product(save("a.npz", a), "--memory-limit", limit), scipy_product(a, a))


def test_a_memory_limit_that_is_too_small_is_named():
    save("a.npz", random_matrix(300, 300))
    assert "1024 bytes" in refusal("multiply", "a.npz", "--memory-limit", "1K", "--device", "cpu")
    assert "1000 bytes" in refusal("multiply", "a.npz", "--memory-limit", "1kB", "--device", "cpu")


def test_shapes_that_do_not_match_are_named():
    message = refusal("multiply", save("a.npz", np.ones((10, 150))), save("b.npz", np.ones((5, 150))))
    assert "10 x 150 by 5 x 150" in message
    assert "(did you mean --transpose-b?)" in message
    save("b.npz", np.ones((150, 5)))
    assert "(did you mean to leave out --transpose-a?)" in refusal(
        "multiply", "a.npz", "b.npz", "--transpose-a"
    )


def test_without_a_gpu_auto_takes_the_cpu():
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert '"device": "cpu"' in run("multiply", save("a.npz", [[1.0]]), "--json", env=hidden).stdout
    reason = run("devices", env=hidden).stdout.split("not available: ")[1]
    assert refusal("multiply", "a.npz", "--device", "cuda", env=hidden).endswith(f"--device cuda: {reason}")


def test_the_example():
    example = Path(__file__).parents[2] / "examples" / "paths.mtx"
    a = scipy.io.mmread(example)
    assert np.array_equal(product(example).toarray(), (a @ a).toarray())
