"""Times reading a CSV file of triplets as CSR beside pyarrow's read_csv and SciPy's tocsr, and compares them.

The two take turns on the same cores, and the best time of each counts.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import scipy.sparse as sp

import programs
from checks import require
from tables import Table, milliseconds
from timer import time_calls

KINDS = ["ratings", "reals, shuffled", "labels, quoted"]


def write_table(path: Path, kind: str, lines: int) -> None:
    """Twenty lines to a row, and ten rows to a column."""
    random = np.random.default_rng(1)
    users, items = random.integers(lines // 20, size=lines), random.integers(lines // 200, size=lines)
    if kind == "reals, shuffled":
        columns = [users, items, random.random(lines)]
    else:
        columns = [np.sort(users), items, random.integers(1, 11, lines) / 2]
    if kind == "labels, quoted":
        columns[:2] = (
            pc.binary_join_element_wise("n", pa.array(ids).cast(pa.string()), "") for ids in columns[:2]
        )
    pyarrow.csv.write_csv(pa.table(columns, names=["user", "item", "rating"]), path)


def as_indices(ids: pa.ChunkedArray) -> np.ndarray:
    """Labels get their places in sorted order."""
    if pa.types.is_string(ids.type):
        ids = pc.index_in(ids, pc.unique(ids).sort())
    return np.asarray(ids.to_numpy())


def read_with_pyarrow(path: Path) -> sp.csr_array:
    users, items, ratings = pyarrow.csv.read_csv(path).columns
    return sp.coo_array((ratings.to_numpy(), (as_indices(users), as_indices(items)))).tocsr()


def peak_bytes(program: Path, source: Path, output: Path, threads: int) -> int:
    """Of a process that reads the file twice. It would inherit our own peak, so a small Python starts it."""
    script = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return 1024 * int(
        programs.output_of(Path(sys.executable), "-c", script, program, source, output, threads)
    )


def compare(program: Path, source: Path, rounds: int) -> list[str]:
    output, threads = source.with_suffix(".npz"), len(os.sched_getaffinity(0))
    theirs = ours = float("inf")
    for _ in range(rounds):
        seconds, expected = time_calls(0, lambda: read_with_pyarrow(source))
        theirs = min(theirs, seconds)
        ours = min(ours, float(programs.output_of(program, source, output, threads).split()[0]))
    read = sp.load_npz(output)
    same_pattern = np.array_equal(read.indices, expected.indices)
    require(same_pattern and np.allclose(read.data, expected.data, 1e-15, 0), f"the matrix of {source}")
    return [
        f"{source.stat().st_size / 1e6:.1f}",
        *map(milliseconds, (theirs, ours)),
        f"{theirs / ours:.2f}",
        f"{peak_bytes(program, source, output, threads) / 1e6:.0f}",
    ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    programs.add_argument(parser)
    parser.add_argument("--lines", type=int, default=10_000_000, help="in the larger files")
    parser.add_argument("--rounds", type=int, default=5)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_files")
    rows = [["table", "lines", "MB", "pyarrow and SciPy", "rowmill", "speed-up", "peak MB"]]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "table.csv")
        for kind in KINDS:
            for lines in (arguments.lines // 10, arguments.lines):
                write_table(source, kind, lines)
                rows.append([kind, f"{lines:,}", *compare(program, source, arguments.rounds)])
    yield Table("CSV beside pyarrow", rows, f"pyarrow {pa.__version__}. Milliseconds.")
