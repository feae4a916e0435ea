"""Usage, info, spy and devices."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from program import BANNER, facts, refusal, run, save

COMMANDS = ["multiply", "info", "convert", "spy", "devices"]


def test_help_and_version():
    assert re.fullmatch(r"rowmill \d+\.\d+\.\d+\n", run("--version").stdout)
    overview = run("--help").stdout
    docs = Path(__file__).parents[2] / "docs"
    options = re.findall(r"`(\w+)`", (docs / "options.md").read_text(encoding="utf-8"))
    manual = (docs / "command-line.md").read_text(encoding="utf-8")
    manual += " ".join("--" + name.replace("_", "-") for name in options)
    for name in COMMANDS:
        assert name in overview
        text = run(name, "--help").stdout
        assert f"Usage: rowmill {name}" in text
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "no command given"),
        ("times a.mtx", "unknown command 'times'"),
        ("multiply", "A is required"),
        ("multiply a b c.mtx", "c.mtx"),
        ("multiply a --fast", "--fast"),
        ("multiply a --device gpu", "'gpu' is not one of auto|cpu|cuda"),
        ("multiply a --type double", "'double' is not one of f32|f64|c64|c128|i64"),
        *((f"multiply a --threads {count}", count) for count in ["0", "-1", "2x", "99999", "99999999999"]),
        *(
            (f"multiply a --memory-limit {size}", "is not a size")
            for size in ["0", "M", "5X", "1,5G", "1e30"]
        ),
        ("multiply a --compress", "--compress needs -o"),
        ("multiply a -o c.mtx --compress", "name it c.mtx.gz"),
        ("convert a", "OUT is required"),
        ("convert a c.xlsx", "end it in .mtx, .mtx.gz or .npz"),
        ("spy a -o a.jpg", "end the name in .png"),
    ],
)
def test_bad_usage(words, cause):
    assert cause in refusal(*words.split(), code=2)


def test_a_missing_file():
    assert refusal("info", "none.mtx") == "rowmill: cannot read none.mtx: No such file or directory\n"


def test_info():
    Path("a.mtx").write_text(BANNER + "4 1000 4\n1 1 1\n1 2 0\n1 3 1\n3 1 5\n")
    assert facts("info", "a.mtx") == {
        "rows": 4,
        "cols": 1000,
        "nnz": 4,
        "type": "f64",
        "bytes": 88,
        "stored_zeros": 1,
        "min_row_length": 0,
        "mean_row_length": 1,
        "max_row_length": 3,
        "empty_rows": 2,
        "symmetry": "general",
        "symmetric_pattern": False,
    }
    assert run("info", "a.mtx").stdout.splitlines() == [
        "shape     4 x 1,000",
        "entries   4 (1 stored zero)",
        "type      f64",
        "rows      0 to 3 entries long, 1.0 on average; 2 empty",
        "symmetry  none",
        "memory    88 bytes as CSR",
    ]


@pytest.mark.parametrize(
    ("matrix", "symmetry", "pattern"),
    [
        ([[np.nan, 2], [2, 0]], "symmetric", True),
        ([[0, 2], [-2, 0]], "skew-symmetric", True),
        ([[1, 2j], [-2j, 0]], "hermitian", True),
        ([[1, 2], [-2, 0]], "general", True),
        ([[1, 2], [0, 1]], "general", False),
        (sp.csr_matrix(([0.0], [1], [0, 1, 1])), "symmetric", False),
        ((0, 0), "symmetric", True),
    ],
)
def test_info_finds_symmetry(matrix, symmetry, pattern):
    found = facts("info", save("a.npz", matrix))
    assert (found["symmetry"], found["symmetric_pattern"]) == (symmetry, pattern)


def test_spy_draws_each_entry_of_a_small_matrix():
    assert run("spy", save("a.npz", [[1, 0, 1], [0, 1, 0]])).stdout.splitlines() == [
        "┌──────┐",
        "│██  ██│",
        "│  ██  │",
        "└──────┘",
        "2 x 3, 3 entries",
    ]


@pytest.mark.parametrize("shape", [(0, 0), (1, 10**12), (100_000, 1), (40, 40), (79, 78), (5000, 5000)])
def test_spy_fits_any_shape(shape):
    rows, cols = shape
    corner = f"1\n{rows} {cols} 1\n" if rows else "0\n"
    Path("a.mtx").write_text(f"{BANNER}{rows} {cols} {corner}")
    lines = run("spy", "a.mtx").stdout.splitlines()
    assert len(lines) < 44
    assert max(map(len, lines)) <= 80
    assert [line for line in lines if line.startswith("│")][-1].endswith("█│" if rows else " │")

    run("spy", "a.mtx", "-o", "a.png")
    picture = Path("a.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert 512 < max(struct.unpack(">II", picture[16:24])) <= 1026


def test_devices():
    found = facts("devices")
    cpu, *gpus = found["devices"]
    assert (cpu["device"], cpu["threads"] >= 1) == ("cpu", True)
    assert bool(gpus) != ("cuda_unavailable" in found)
    assert cpu["name"] in run("devices").stdout
