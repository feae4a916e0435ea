"""Times the reductions of columns: sums beside pyarrow on one thread, or all beside a copy on the GPU."""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import rowmill

import programs
from checks import require
from tables import Table, milliseconds
from timer import time_in_turns

TYPES = ["int8", "int16", "int32", "int64", "float32", "float64"]


def row_for(dtype: str, size: int, nulls: float) -> list[str]:
    random = np.random.default_rng(1)
    values = random.integers(-100, 100, size, np.int8).astype(dtype)
    array = pa.array(values, mask=random.random(size, np.float32) < nulls if nulls else None)
    calls = partial(rowmill.columns.sum, array, threads=1), partial(pc.sum, array)
    require(calls[0]() == calls[1]().as_py(), f"the sums of {dtype}")
    ours, theirs = time_in_turns(calls, 5)
    return [dtype, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--log2-rows", type=int, default=28)
    parser.add_argument("--nulls", type=float, default=0.1, help="their share of the rows")
    parser.add_argument("--types", nargs="+", choices=TYPES, default=TYPES)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    programs.add_argument(parser)
    parser.set_defaults(threads=1)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    if arguments.device == "cuda":
        yield from programs.tables_of("Reductions", programs.named(arguments, "bench_columns"), "cuda")
        return
    pa.set_cpu_count(1)
    note = (
        f"2^{arguments.log2_rows} rows, {arguments.nulls:.0%} null; pyarrow {pa.__version__}. Milliseconds."
    )
    rows = [row_for(dtype, 2**arguments.log2_rows, arguments.nulls) for dtype in arguments.types]
    yield Table("Sums beside pyarrow", [["column", "rowmill", "pyarrow", "speed-up"], *rows], note)
