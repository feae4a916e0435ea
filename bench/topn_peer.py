"""Times sparse_dot_topn's top 10, whose rows are sorted off the clock. It prints what the programs print."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import scipy.sparse as sp
import sparse_dot_topn

from digest import digest_of
from inputs import b_file_of, read_csr
from timer import time_calls


def measure(a: sp.csr_matrix, b: sp.csr_matrix, threads: int, repeats: int) -> dict[str, Any]:
    digests = []
    seconds, c = time_calls(
        repeats,
        lambda: sparse_dot_topn.sp_matmul_topn(a, b, top_n=10, n_threads=threads),
        lambda c: digests.append(digest_of(c.sorted_indices())),
    )
    return {"seconds": seconds, "nnz": int(c.nnz), "digests": digests}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("a_files", nargs="+", type=Path, metavar="NAME.A.csr")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    threads = arguments.threads or len(os.sched_getaffinity(0))
    for a_file in arguments.a_files:
        a, b = (sp.csr_matrix(read_csr(file)) for file in (a_file, b_file_of(a_file)))
        name = a_file.name.removesuffix(".A.csr")
        heading = {"product": name, "method": "unsorted", "version": sparse_dot_topn.__version__}
        print(json.dumps(heading | measure(a, b, threads, arguments.repeats)), flush=True)


if __name__ == "__main__":
    main()
