"""Times CuPy's `a @ b` in two processes: one as it is, and one under `rowmill run`."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import inputs
import programs
from checks import require
from tables import Table, milliseconds
from timer import time_calls

REPEATS = 3


def time_product(a_file: Path, pause: float) -> dict[str, Any] | None:
    """None if cuSPARSE gives up."""
    import cupy as cp
    from cupyx.scipy.sparse import csr_matrix

    b_file = inputs.b_file_of(a_file)
    a = csr_matrix(inputs.read_csr(a_file))
    b = a if b_file.is_symlink() else csr_matrix(inputs.read_csr(b_file))

    def multiply() -> Any:
        c = a @ b
        cp.cuda.Device().synchronize()
        return c

    cp.get_default_memory_pool().free_all_blocks()
    try:
        seconds, c = time_calls(1 if pause else REPEATS, multiply, lambda _: time.sleep(pause))
    except RuntimeError as failure:
        if "INSUFFICIENT_RESOURCES" not in str(failure):
            raise
        return None
    x = cp.asarray(np.random.default_rng(0).random(b.shape[1]) + 0.5)
    require(np.allclose((c @ x).get(), (a @ (b @ x)).get(), rtol=1e-10, atol=0), f"the product of {a_file}")
    return {"seconds": seconds, "nnz": c.nnz}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    programs.add_argument(parser)
    parser.add_argument("--pause", type=float, default=0, help="seconds between rowmill's products")
    parser.set_defaults(device="cuda")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    rowmill = programs.named(arguments, "../rowmill")
    sources = inputs.ready(arguments, "gpu")
    files = [source.a_file(arguments.cache) for source in sources]
    child = ["env", f"PYTHONPATH={Path(__file__).parents[1]}", sys.executable, "-m", __name__]
    plain = json.loads(programs.output_of(Path("env"), *child[1:], 0, *files))
    preloaded = json.loads(programs.output_of(rowmill, "run", *child, arguments.pause, *files))

    rows = [["product", "cuSPARSE", "`rowmill run`", "speed-up"]]
    ratios = []
    for source, theirs, ours in zip(sources, plain, preloaded, strict=True):
        if theirs is None:
            rows.append([source.name, "fails", milliseconds(ours["seconds"]), ""])
            continue
        require(ours["nnz"] == theirs["nnz"], f"the entries of {source.name}")
        ratios.append(theirs["seconds"] / ours["seconds"])
        rows.append(
            [source.name, milliseconds(theirs["seconds"]), milliseconds(ours["seconds"]), f"{ratios[-1]:.1f}"]
        )
    rows.append(["geometric mean", "", "", f"**{statistics.geometric_mean(ratios):.1f}**"])
    yield Table("CuPy under rowmill run", rows, "Milliseconds.")


if __name__ == "__main__":
    print(json.dumps([time_product(Path(file), float(sys.argv[1])) for file in sys.argv[2:]]))
