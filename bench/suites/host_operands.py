"""Times products of SciPy's matrices on a GPU: beside the bus, beside the CPU, and under a limit.

It needs the package, and CuPy for pinned memory.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rowmill
import scipy.sparse as sp

import inputs
import workloads
from checks import require
from tables import Table, rows_of
from timer import time_calls

PINNED_BYTES = 2**28
SAMPLE_STEP = 101


def arrays_of(thing: Any) -> tuple[Any, ...]:
    return (thing.indptr, thing.indices, thing.data) if sp.issparse(thing) else tuple(thing)


def bytes_of(*things: Any) -> int:
    """An array that two of them share counts once."""
    return sum({array.ctypes.data: array.nbytes for thing in things for array in arrays_of(thing)}.values())


def pinned_copier() -> Callable[[int, int], None]:
    """Copies so many bytes up, and then so many down."""
    import cupy

    runtime, pinned, there = (
        cupy.cuda.runtime,
        cupy.cuda.alloc_pinned_memory(PINNED_BYTES),
        cupy.cuda.alloc(PINNED_BYTES),
    )

    def copy(up: int, down: int) -> None:
        for size, to, source in ((up, there, pinned), (down, pinned, there)):
            for first in range(0, size, PINNED_BYTES):
                runtime.memcpy(to.ptr, source.ptr, min(size - first, PINNED_BYTES), runtime.memcpyDefault)

    return copy


def measure(
    name: str, call: Callable[..., Any], operands: tuple[Any, ...], arguments: argparse.Namespace
) -> dict[str, str]:
    """Each result must have the same sample of its arrays as the CPU's."""
    expected: list[list[Any]] = []
    sizes = [bytes_of(*operands), 0]

    def inspect(result: Any) -> None:
        sample = [array.reshape(-1)[::SAMPLE_STEP].copy() for array in arrays_of(result)]
        expected[:], sizes[1] = expected or [sample], bytes_of(result)
        require(all(map(np.array_equal, sample, expected[0])), name)

    def milliseconds(repeats: int = arguments.repeats, **options: Any) -> float:
        return 1000 * time_calls(repeats, partial(call, **options), inspect)[0]

    cpu, gpu, auto = (milliseconds(device=device) for device in ("cpu", "cuda", "auto"))
    bus = 1000 * time_calls(1, partial(arguments.copy, *sizes))[0]
    cells = {"product": name, "MB up": f"{sizes[0] / 1e6:,.0f}", "MB down": f"{sizes[1] / 1e6:,.0f}"}
    cells |= {"pinned": f"{bus:.1f}", "GPU": f"{gpu:.1f}", "GPU / pinned": f"{gpu / bus:.2f}"}
    cells |= {"CPU": f"{cpu:.1f}", "auto / faster": f"{auto / min(cpu, gpu):.2f}"}
    if sizes[0] // 4 >= arguments.least_limit * 1e6:
        capped = milliseconds(1, device="cuda", gpu_memory=sizes[0] // 4)
        cells |= {"capped": f"{capped:.0f}", "capped / GPU": f"{capped / gpu:.2f}"}
    print(*cells.values(), sep="  ", file=sys.stderr, flush=True)
    return cells


def operands_in(a_file: Path) -> tuple[sp.csr_array, sp.csr_array]:
    a, b_file = inputs.read_csr(a_file), inputs.b_file_of(a_file)
    return a, a if b_file.is_symlink() else inputs.read_csr(b_file)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--repeats", type=int, default=3, help="timed calls after the warm-up (default: 3)")
    parser.add_argument("--least-limit", type=float, default=0, help="skips limits below so many MB")
    parser.add_argument("--documents", type=int, default=200_000, help="for a top 10 of all pairs, or 0")
    parser.set_defaults(device="cuda")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    sources = inputs.ready(arguments, "gpu")
    arguments.copy = pinned_copier()
    rows = []
    for source in sources:
        a, b = operands_in(source.a_file(arguments.cache))
        rows.append(measure(source.name, partial(rowmill.multiply, a, b), (a, b), arguments))
    if arguments.documents:
        a, b = workloads.documents(arguments.documents)
        arguments.repeats = 1
        rows.append(
            measure("top 10 by cosine", partial(rowmill.top_k, a, b, 10, score="cosine"), (a, b), arguments)
        )
    yield Table("Operands on the host", rows_of(rows), "Milliseconds.")
