"""Times PᵀAP over whole multigrid hierarchies on one thread, beside hypre."""

import argparse
import os
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import everyday
import inputs
import programs
import workloads
from jobs import peer
from tables import Table, milliseconds, rows_of

GRAPHS: dict[str, Callable[[], sp.csr_array]] = {
    "5-point grid, 512²": lambda: workloads.star_grid(512, 2),
    "7-point grid, 64³": lambda: workloads.star_grid(64, 3),
    "27-point grid, 48³": lambda: workloads.box_grid(48),
    "tetrahedra, 88,000": lambda: everyday.mesh(22_000, 3, 4),
}


def laplacian(graph: sp.csr_array) -> sp.csr_array:
    """Edges weigh one. The diagonal is that of a grid's fullest row, or a little above the degree."""
    edges = sp.csr_array(graph != 0, dtype=np.float64)
    degrees = np.diff(edges.indptr)
    is_grid = 2 * np.count_nonzero(degrees == degrees.max()) > len(degrees)
    diagonal = np.full(len(degrees), degrees.max()) if is_grid else degrees + 0.01
    return sp.csr_array(sp.diags_array(diagonal, dtype=np.float64) - edges)


def files_of(a: sp.csr_array, builder: str, stem: Path) -> list[Path]:
    matrices = [a]
    if builder == "pyamg":
        np.random.seed(0)  # It starts its estimates of spectral radii from random vectors.
        levels = peer("pyamg").smoothed_aggregation_solver(a).levels[:-1]
        matrices = [
            sp.csr_array(matrix).sorted_indices() for level in levels for matrix in (level.A, level.P)
        ]
    files = [stem.with_name(f"{stem.name}-{builder}-{at}.csr") for at in range(len(matrices))]
    for matrix, file in zip(matrices, files, strict=True):
        inputs.write_csr(matrix, file)
    return files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    programs.add_argument(parser)
    parser.add_argument("--cache", type=Path, default=Path(__file__).parents[2] / "build" / "workloads")
    parser.set_defaults(threads=1)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_hierarchies")
    (folder := arguments.cache / "hierarchies").mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"
    rows = []
    speed_ups: dict[str, list[float]] = {"speed-up": [], "sorted": []}
    for number, (name, graph) in enumerate(GRAPHS.items()):
        a = laplacian(graph())
        for builder in ("BoomerAMG", "pyamg"):
            levels = np.loadtxt(
                programs.output_of(program, *files_of(a, builder, folder / str(number))).splitlines(), ndmin=2
            )
            fused, in_two, ours, ours_sorted = levels.sum(axis=0)
            theirs = min(fused, in_two)
            speed_ups["speed-up"].append(theirs / ours)
            speed_ups["sorted"].append(theirs / ours_sorted)
            times = {
                "hypre": milliseconds(theirs),
                "rowmill": milliseconds(ours),
                "on sorted rows": milliseconds(ours_sorted),
            }
            rows.append(
                {
                    "hierarchy": f"{name}, {builder}",
                    **times,
                    **{key: f"{all_[-1]:.2f}" for key, all_ in speed_ups.items()},
                }
            )
    rows.append(
        {
            "hierarchy": "geometric mean",
            **{key: f"**{statistics.geometric_mean(all_):.2f}**" for key, all_ in speed_ups.items()},
        }
    )
    yield Table("PᵀAP beside hypre", rows_of(rows), "Milliseconds.", list(speed_ups))
