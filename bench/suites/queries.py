"""Times one cosine top-10 query of a prepared matrix from Python, C and Java, side by side."""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import rowmill
import scipy.sparse as sp

import inputs
import programs
from checks import require
from tables import Table
from timer import time_calls

DOCUMENTS, TERMS, ROW_ENTRIES, K = 400_000, 2**18, 10, 10

# For each query: its seconds, and the indices that it found.
Answers = list[tuple[float, list[int]]]


def random_rows(rows: int, entries: int, seed: int) -> sp.csr_array:
    """Each row has one term from each of `entries` equal ranges."""
    random = np.random.default_rng(seed)
    span = TERMS // max(entries, 1)
    columns = random.integers(span, size=(rows, entries)) + span * np.arange(entries)
    values = 1 - random.random(columns.size, np.float32)
    offsets = entries * np.arange(rows + 1, dtype=np.int32)
    return sp.csr_array((values, columns.ravel().astype(np.int32), offsets), shape=(rows, TERMS))


def from_scipy(query: sp.csr_array, index: sp.csr_array) -> list[int]:
    exact = index.astype(np.float64)
    scores = (exact @ query.toarray()[0]) / np.sqrt(exact.power(2).sum(axis=1))
    return [int(row) if scores[row] > 0 else -1 for row in np.argsort(-scores, kind="stable")[:K]]


def from_python(calls: int, index: rowmill.Matrix, queries: list[sp.csr_array]) -> Answers:
    searches = (
        partial(rowmill.top_k, query, index, K, transpose_b=True, score="cosine") for query in queries
    )
    timed = (time_calls(calls, search) for search in searches)
    return [(seconds, indices[0].tolist()) for seconds, (indices, _) in timed]


def from_program(program: Path, *words: object) -> Answers:
    lines = (line.split() for line in programs.output_of(program, *words).splitlines())
    return [(float(seconds), list(map(int, indices))) for seconds, *indices in lines]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    programs.add_argument(parser)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--calls", type=int, default=20_000, help="of each query in a round (default: 20000)")
    parser.add_argument(
        "--rounds", type=int, default=3, help="in which the languages take turns (default: 3)"
    )


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    index = random_rows(DOCUMENTS, ROW_ENTRIES, 1)
    queries = {"10 terms": random_rows(1, ROW_ENTRIES, 2), "no terms": random_rows(1, 0, 3)}
    expected = [from_scipy(query, index) for query in queries.values()]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.csr") for name in ["index", *queries]]
        for matrix, path in zip([index, *queries.values()], files, strict=True):
            inputs.write_csr(matrix, path)
        words = arguments.device, arguments.calls, *files
        prepared = rowmill.Matrix(index, device=arguments.device)
        languages: dict[str, Callable[[], Answers]] = {
            "Python": partial(from_python, arguments.calls, prepared, list(queries.values())),
            "C": partial(from_program, programs.named(arguments, "bench_query"), *words),
        }
        jar = next((arguments.programs.resolve().parent / "java" / "target").glob("rowmill-*.jar"), None)
        if jar and (java := shutil.which("java")):
            source = Path(__file__).parents[1] / "options" / "Query.java"
            languages["Java"] = partial(from_program, Path(java), "-cp", jar, source, *words)
        else:
            print("Java is skipped: it needs a JDK, and the jar that `make java` builds\n")

        best = dict.fromkeys(languages, np.full(len(queries), np.inf))
        for _ in range(arguments.rounds):
            for name, answer in languages.items():
                seconds, found = zip(*answer(), strict=True)
                require(list(found) == expected, f"{name} found {found}, and SciPy {expected}")
                best[name] = np.minimum(best[name], seconds)

    others = list(languages)[1:]
    rows = [["query", *(f"{name} (µs)" for name in best), *(f"{name} over Python" for name in others)]]
    for at, query in enumerate(queries):
        times = [f"{seconds[at] * 1e6:.1f}" for seconds in best.values()]
        rows.append([query, *times, *(f"{best[name][at] / best['Python'][at]:.2f}" for name in others)])
    yield Table("One query", rows)
