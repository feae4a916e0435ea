"""Times the distributed product on this machine's cores beside PETSc, and checks its cost model."""

import argparse
import json
import math
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import inputs
import programs
from checks import require
from suites.rank_model import megabytes, numbers, prepared, traffic_of
from tables import Table, milliseconds

ROOT = Path(__file__).parents[2]
# PETSc has other algorithms on one rank than on several.
PETSC_ALGORITHMS = {False: "default,scalable_fast,llcondensed,rowmerge", True: "default,scalable,seqmpi"}
# rowmill's memory resource keeps its pages from one call to the next, so PETSc's malloc does too.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}

Timing = dict[str, Any]


def time_program(program: Path, ranks: int, files: list[Path], arguments: argparse.Namespace) -> list[Timing]:
    command = [ROOT / "scripts/on-ranks.sh", ranks, program.resolve(), arguments.repeats]
    command += [path for file in files for path in (file, inputs.b_file_of(file))]
    algorithms = arguments.petsc_algorithms or PETSC_ALGORITHMS[ranks > 1]
    environment = {**os.environ, **KEEP_FREED_MEMORY, "OMP_NUM_THREADS": "1", "PETSC_ALGORITHMS": algorithms}
    process = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment, check=False
    )
    timings = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
    if process.returncode != 0 or any(timing["ranks"] != ranks for timing in timings):
        raise SystemExit(f"{program} failed on {ranks} ranks; it must be built on the MPI of mpirun")
    return timings


def require_same_results(name: str, ours: list[Timing], theirs: list[Timing]) -> None:
    """rowmill has the same bits at any number of ranks. PETSc adds in another order."""
    first = ours[0]
    for timing in ours + theirs:
        exact = ("nnz", "pattern", "bits") if timing["method"] == "rowmill" else ("nnz", "pattern")
        close = math.isclose(timing["weighted_sum"], first["weighted_sum"], rel_tol=1e-9)
        same = close and all(timing[key] == first[key] for key in exact)
        require(same, f"{name} by {timing['method']} on {timing['ranks']} ranks")


def scaling_row(name: str, timing: Timing, first: Timing) -> list[str]:
    return [
        name,
        str(timing["ranks"]),
        milliseconds(timing["seconds"]),
        f"{first['seconds'] / timing['seconds']:.1f}",
        megabytes(timing["bytes_sent"]),
        megabytes(timing["peak_bytes"]),
        megabytes(timing["result_bytes"]),
        milliseconds(timing["reuse_seconds"]),
        megabytes(timing["reuse_bytes_sent"]),
    ]


def peer_row(name: str, timing: Timing, theirs: list[Timing]) -> list[str]:
    theirs = [other for other in theirs if other["ranks"] == timing["ranks"]]
    best = min(theirs, key=lambda other: other["seconds"])
    reuse = min(other["reuse_seconds"] for other in theirs)
    return [
        name,
        str(timing["ranks"]),
        milliseconds(timing["seconds"]),
        f"{milliseconds(best['seconds'])} ({best['method']})",
        f"{best['seconds'] / timing['seconds']:.2f}",
        milliseconds(timing["reuse_seconds"]),
        milliseconds(reuse),
        f"{reuse / timing['reuse_seconds']:.2f}",
    ]


def require_modelled_bytes(name: str, file: Path, ours: list[Timing]) -> None:
    a, b = inputs.read_csr(file), inputs.read_csr(inputs.b_file_of(file))
    for timing in ours:
        model = traffic_of(a, b, timing["ranks"])
        sent = timing["bytes_sent"], timing["reuse_bytes_sent"]
        require(sent == (model.bytes_sent(), model.reuse_bytes_sent()), f"the bytes sent for {name}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    cores = len(os.sched_getaffinity(0))
    powers = [1 << power for power in range(cores.bit_length())]
    parser.add_argument("--ranks", type=numbers, default=powers, metavar="N,...", help="default: 1, 2, 4...")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--peers", choices=["petsc", "none"], default="petsc", help="PETSc runs if it is built"
    )
    parser.add_argument(
        "--petsc-algorithms", metavar="NAME,...", help="default: its default and the likeliest"
    )
    programs.add_argument(parser)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program, peer = programs.named(arguments, "bench_ranks_rowmill"), arguments.programs / "bench_ranks_petsc"
    sources = prepared(arguments)
    files = [source.a_file(arguments.cache) for source in sources]

    timed = [program, peer] if arguments.peers == "petsc" and peer.is_file() else [program]
    timings = [
        {**timing, "product": sources[timing["product"]].name}
        for ranks in arguments.ranks
        for each in timed
        for timing in time_program(each, ranks, files, arguments)
    ]

    scaling = [
        ["product", "ranks", "ms", "speed-up", "MB sent", "peak MB", "result MB", "plan ms", "MB sent"]
    ]
    beside = [["product", "ranks", "rowmill", "PETSc, best", "speed-up", "plan", "PETSc's reuse", "speed-up"]]
    for source, file in zip(sources, files, strict=True):
        own = [timing for timing in timings if timing["product"] == source.name]
        ours = [timing for timing in own if timing["method"] == "rowmill"]
        theirs = [timing for timing in own if timing["method"] != "rowmill"]
        require_same_results(source.name, ours, theirs)
        require_modelled_bytes(source.name, file, ours)
        scaling += [scaling_row(source.name, timing, ours[0]) for timing in ours]
        beside += [peer_row(source.name, timing, theirs) for timing in ours if theirs]
    yield Table("Strong scaling", scaling, speed_ups=[])
    if len(beside) > 1:
        yield Table("A·B beside PETSc", beside, "Milliseconds.")
