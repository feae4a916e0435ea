"""Times SciPy's A @ B and the sort of its rows, on one thread. It prints what the timing programs print."""

import argparse
import json
import tracemalloc
from pathlib import Path
from typing import Any

import scipy
import scipy.sparse as sp

from digest import digest_of
from inputs import b_file_of, read_csr
from timer import time_calls


def measure(a: sp.csr_array, b: sp.csr_array, repeats: int) -> dict[str, Any]:
    found: dict[str, Any] = {"digests": []}

    def multiply() -> sp.csr_array:
        c = a @ b
        c.sort_indices()
        return c

    def inspect(c: sp.csr_array) -> None:
        found.setdefault("peak_bytes", tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        found["digests"].append(digest_of(c))

    tracemalloc.stop()
    tracemalloc.start()  # For the warm-up. It sees NumPy's arrays, but not the accumulator in SciPy's C++.
    seconds, c = time_calls(repeats, multiply, inspect)
    result_bytes = c.indptr.nbytes + c.indices.nbytes + c.data.nbytes
    return {**found, "nnz": int(c.nnz), "result_bytes": result_bytes, "seconds": seconds}


def measure_blocks(a: sp.csr_array, b: sp.csr_array, repeats: int) -> dict[str, Any]:
    """The product of blocks of 3 x 3. Its rows are sorted off the clock."""
    digests = []
    a, b = a.tobsr((3, 3)).sorted_indices(), b.tobsr((3, 3)).sorted_indices()
    seconds, c = time_calls(
        repeats, lambda: a @ b, lambda c: digests.append(digest_of(c.sorted_indices().tocsr()))
    )
    return {"digests": digests, "nnz": int(c.nnz), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("a_files", nargs="+", type=Path, metavar="NAME.A.csr")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--blocks", action="store_true", help="multiplies in blocks of 3 x 3")
    arguments = parser.parse_args()
    method, timed = ("blocks", measure_blocks) if arguments.blocks else ("sorted", measure)
    for a_file in arguments.a_files:
        try:
            found = timed(read_csr(a_file), read_csr(b_file_of(a_file)), arguments.repeats)
        except MemoryError:
            found = {"error": "out of memory"}
        name = a_file.name.removesuffix(".A.csr")
        print(
            json.dumps({"product": name, "method": method, "version": scipy.__version__, **found}),
            flush=True,
        )


if __name__ == "__main__":
    main()
