"""Times reading and writing Matrix Market beside SciPy's mmread and mmwrite, and checks what rowmill wrote.

The two take turns on the same cores, and the best time of each counts.
"""

import argparse
import gzip
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

import programs
import workloads
from checks import require
from tables import Table, milliseconds
from timer import time_calls


def generated(entries: int) -> dict[str, tuple[sp.coo_array, dict[str, str]]]:
    """Matrices by title, with their entries in the file's order, and mmwrite's options for each."""
    size = entries // 20
    random = np.random.default_rng(1)
    rows, columns = random.integers(size, size=(2, entries))
    real = workloads.from_pairs(rows, columns, (size, size), seed=1)
    by_rows = real.tocoo()

    def with_values(values: np.ndarray) -> sp.coo_array:
        return sp.coo_array((values, by_rows.coords), real.shape)

    order = random.permutation(real.nnz)
    shuffled = sp.coo_array((by_rows.data[order], (by_rows.row[order], by_rows.col[order])), real.shape)
    lower = sp.tril(real)
    return {
        "real, by rows": (by_rows, {}),
        "real, by columns": (real.tocsc().tocoo(), {}),
        "real, shuffled": (shuffled, {}),
        "real, symmetric": ((lower + lower.T).tocsc().tocoo(), {"symmetry": "symmetric"}),
        "integer, by rows": (with_values(random.integers(1, 1000, real.nnz)), {}),
        "complex, by rows": (with_values(by_rows.data + 1j * by_rows.data[::-1]), {}),
    }


def write_with_scipy(path: Path, matrix: sp.coo_array, **options: str) -> None:
    """At the gzip level that rowmill uses. Naming the symmetry spares SciPy a search for it."""
    options = {"symmetry": "general", **options}
    if path.suffix == ".gz":
        with gzip.open(path, "wb", compresslevel=1) as file:
            scipy.io.mmwrite(file, matrix, **options)
    else:
        scipy.io.mmwrite(path, matrix, **options)


def generated_files(entries: int, folder: Path) -> Iterator[tuple[str, Path]]:
    matrices = generated(entries)
    cases = [(title, title, "in.mtx") for title in matrices]
    for title, source, name in [*cases, ("real, by rows, gzipped", "real, by rows", "in.mtx.gz")]:
        matrix, options = matrices[source]
        write_with_scipy(folder / name, matrix, **options)
        yield title, folder / name


def one_round(program: Path, source: Path, output: Path) -> list[float]:
    """SciPy's mmread, the same with tocsr, and its mmwrite; then rowmill's read and write."""
    read, coordinates = time_calls(0, lambda: scipy.io.mmread(source))
    compress, matrix = time_calls(0, lambda: sp.csr_array(coordinates))
    output.unlink(missing_ok=True)
    by_rows = matrix.tocoo()
    write, _ = time_calls(0, lambda: write_with_scipy(output, by_rows))
    ours = programs.output_of(program, source, output, len(os.sched_getaffinity(0)))
    return [read, read + compress, write, *map(float, ours.split())]


def compare(program: Path, source: Path, folder: Path, rounds: int) -> list[str]:
    output = folder / ("out.mtx.gz" if source.suffix == ".gz" else "out.mtx")
    best = np.min([one_round(program, source, output) for _ in range(rounds)], axis=0)
    expected, written = (sp.csr_array(scipy.io.mmread(path)) for path in (source, output))
    for name in ("indptr", "indices", "data"):
        require(
            np.array_equal(getattr(expected, name), getattr(written, name), equal_nan=True),
            f"{name} of {source}",
        )
    mmread, with_tocsr, mmwrite, read, write = best
    return [
        f"{source.stat().st_size / 1e6:.1f}",
        *map(milliseconds, (mmread, with_tocsr, read)),
        f"{mmread / read:.2f}",
        *map(milliseconds, (mmwrite, write)),
        f"{mmwrite / write:.2f}",
    ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="instead of generated files")
    programs.add_argument(parser)
    parser.add_argument("--entries", type=int, default=1_000_000, help="in a generated file")
    parser.add_argument("--rounds", type=int, default=5)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_files")
    reading = ["mmread", "with tocsr", "rowmill reads", "speed-up"]
    rows = [["file", "MB", *reading, "mmwrite", "rowmill writes", "speed-up"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        own = [(path.name, path) for path in arguments.paths]
        for title, path in own or generated_files(arguments.entries, folder):
            rows.append([title, *compare(program, path, folder, arguments.rounds)])
    yield Table("Matrix Market beside SciPy", rows, f"SciPy {scipy.__version__}. Milliseconds.")
