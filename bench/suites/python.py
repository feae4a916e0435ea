"""Times rowmill from Python, beside the C++ call and the array library's own product."""

import argparse
import json
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rowmill
import scipy.sparse as sp

import inputs
import programs
from checks import require
from tables import Table
from timer import time_calls, time_in_turns


@dataclass(frozen=True)
class User:
    """How one library's user holds matrices."""

    put: Callable[[sp.csr_array], Any]
    values: Callable[[Any], Any]
    positions: Callable[[int], Any]
    wait: Callable[[], object] = lambda: None
    release: Callable[[], object] = lambda: None
    has_product: bool = True


def scipy_user(device: str, index: str) -> User:
    def put(matrix: sp.csr_array) -> Any:
        return sp.csr_array(
            (matrix.data, matrix.indices.astype(index), matrix.indptr.astype(index)), matrix.shape
        )

    # `product` times SciPy's product, with the sort that makes it comparable.
    return User(put, lambda c: c.data, np.arange, has_product=False)


def cupy_user(device: str, index: str) -> User:
    import cupy
    import cupyx.scipy.sparse

    def put(matrix: sp.csr_array) -> Any:
        result = cupyx.scipy.sparse.csr_matrix(scipy_user(device, index).put(matrix))
        result.has_canonical_format = True
        return result

    wait, release = cupy.cuda.get_current_stream().synchronize, cupy.get_default_memory_pool().free_all_blocks
    return User(put, lambda c: c.data, cupy.arange, wait, release)


def torch_user(device: str, index: str) -> User:
    import torch

    warnings.filterwarnings("ignore", "Sparse ")

    def put(matrix: sp.csr_array) -> Any:
        arrays = matrix.indptr.astype(index), matrix.indices.astype(index), matrix.data
        return torch.sparse_csr_tensor(*(torch.from_numpy(one).to(device) for one in arrays), matrix.shape)

    positions = partial(torch.arange, device=device)
    return User(put, lambda c: c.values(), positions, torch.cuda.synchronize, torch.cuda.empty_cache)


USERS = {"scipy": ("cpu", scipy_user), "cupy": ("cuda", cupy_user), "torch": ("cuda", torch_user)}


def best_seconds(product: Callable[[], Any], user: User, expected: dict[str, Any], repeats: int) -> float:
    """Each result must have the C++ call's entries and weighted sum (bench/digest.py)."""

    def finished_product() -> Any:
        c = product()
        user.wait()
        return c

    def check(c: Any) -> None:
        values = user.values(c)
        weighted = float((values * (1021 + user.positions(len(values)) % 1021)).sum())
        same_sum = math.isclose(weighted, float(expected["digests"][0][2]))
        require(len(values) == expected["nnz"] and same_sum, f"{expected['product']} beside the C++ call")

    user.wait()
    return time_calls(repeats, finished_product, check)[0]


def time_product(
    left: Any, right: Any, user: User, native: dict[str, Any], repeats: int
) -> tuple[float, float]:
    """rowmill's seconds, and those of the library's own product if it has one that finishes."""
    a = user.put(left)
    b = a if right is left else user.put(right)
    ours = best_seconds(lambda: rowmill.multiply(a, b), user, native, repeats)
    try:
        return ours, best_seconds(lambda: a @ b, user, native, repeats) if user.has_product else math.nan
    except (RuntimeError, MemoryError):
        return ours, math.nan
    finally:
        rowmill.release_memory()
        user.release()


def time_natively(arguments: argparse.Namespace, a_files: list[Path]) -> list[dict[str, Any]]:
    words = ["--json", "--device", arguments.device, "--repeats", arguments.repeats]
    words += ["--column-bits", arguments.index_bits, *a_files]
    lines = map(
        json.loads, programs.output_of(programs.named(arguments, "bench_rowmill"), *words).splitlines()
    )
    return [line for line in lines if "seconds" in line]


def rows_for(names: list[str], times: np.ndarray, has_peer: bool) -> list[list[str]]:
    """`times` has a row for each product: C++, Python, and the library's own, which is NaN if it failed."""
    native, ours, theirs = times.T * 1e3
    columns = {"C++": native, "Python": ours, "Python / C++": ours / native}
    if has_peer:
        columns |= {"`a @ b`": theirs, "speed-up": theirs / ours}
    means = np.exp(np.nanmean(np.log(list(columns.values())), axis=1))
    figures = [*zip(*columns.values(), strict=True), means]
    rows = [
        [name, *("fails" if math.isnan(one) else f"{one:.2f}" for one in row)]
        for name, row in zip([*names, "geometric mean"], figures, strict=True)
    ]
    return [["product", *columns], *rows]


def benchmark(arguments: argparse.Namespace, libraries: list[str], a_files: list[Path]) -> Iterator[Table]:
    users = [USERS[library][1](arguments.device, f"int{arguments.index_bits}") for library in libraries]
    times = np.full((len(users), len(a_files), 3), math.nan)
    for _ in range(arguments.rounds):
        natives = time_natively(arguments, a_files)
        for at, (a_file, native) in enumerate(zip(a_files, natives, strict=True)):
            b_file = inputs.b_file_of(a_file)
            a = inputs.read_csr(a_file)
            b = a if b_file.samefile(a_file) else inputs.read_csr(b_file)
            for user, best in zip(users, times[:, at], strict=True):
                found = native["seconds"], *time_product(a, b, user, native, arguments.repeats)
                best[:] = np.fmin(best, found)
    for library, user, table in zip(libraries, users, times, strict=True):
        rows = rows_for([native["product"] for native in natives], table, user.has_product)
        yield Table(f"From {library}", rows, f"{arguments.index_bits}-bit indices. Milliseconds.")
        small = [["call", "µs"], *small_product(library, user), empty_query(user, arguments.device)]
        yield Table(f"Small calls from {library}", small)


def small_product(library: str, user: User) -> list[list[str]]:
    random = np.random.default_rng(0)
    a, b = (
        user.put(sp.csr_array(random.random((10, 10)) * (random.random((10, 10)) < 0.3))) for _ in range(2)
    )
    calls = (lambda: (rowmill.multiply(a, b), user.wait()), lambda: (a @ b, user.wait()))
    ours, theirs = time_in_turns(calls, 25, 200)
    return [["10 x 10", f"{ours * 1e6:.1f}"], [f"The same by {library}", f"{theirs * 1e6:.1f}"]]


def empty_query(user: User, device: str) -> list[str]:
    """A query with no terms costs what a call does: none of the index may be read."""
    index = rowmill.Matrix(sp.random_array((2**20, 2**20), density=4e6 / 2**40, rng=0), device=device)
    query = user.put(sp.csr_array((1, 2**20)))
    [seconds] = time_in_turns(
        [lambda: (rowmill.top_k(query, index, 10, score="cosine"), user.wait())], 25, 200
    )
    return [f"An empty query against {index.nnz:,} entries", f"{seconds * 1e6:.1f}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--library", choices=list(USERS), action="append", help="default: all for the device")
    parser.add_argument("--index-bits", type=int, choices=[32, 64], default=32)
    parser.add_argument("--repeats", type=int, default=3, help="timed calls after the warm-up (default: 3)")
    parser.add_argument("--rounds", type=int, default=1, help="turns that C++ and Python take (default: 1)")
    programs.add_argument(parser)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    offered = [name for name, (device, _) in USERS.items() if device == arguments.device]
    if not set(arguments.library or []) <= set(offered):
        raise SystemExit(f"the libraries on {arguments.device} are {', '.join(offered)}")
    sources = inputs.ready(arguments, "gpu" if arguments.device == "cuda" else "cpu")
    yield from benchmark(
        arguments, arguments.library or offered, [source.a_file(arguments.cache) for source in sources]
    )
