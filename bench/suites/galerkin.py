"""Times PᵀAP over hierarchies of PETSc's GAMG, beside MatPtAP."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import programs
from tables import Table, milliseconds, rows_of

ON_RANKS = Path(__file__).parents[2] / "scripts" / "on-ranks.sh"
GRIDS = {7: 48, 27: 48}
SEQUENTIAL = ("default", "rap", "hypre")
PARALLEL = ("default", "scalable", "nonscalable", "allatonce", "allatonce_merged", "hypre")


def row_of(program: Path, points: int, ranks: int, repeats: int) -> dict[str, str]:
    algorithms = SEQUENTIAL if ranks == 1 else PARALLEL
    output = programs.output_of(ON_RANKS, ranks, program, points, GRIDS[points], repeats, *algorithms)
    times = {name: (float(once), float(again)) for name, once, again in map(str.split, output.splitlines())}
    ours, our_reuse = times.pop("rowmill")
    best = min(times, key=lambda name: times[name][0])
    best_reuse = min(again for _, again in times.values())
    return {
        "grid": f"{points}-point, {GRIDS[points]}³",
        "ranks": str(ranks),
        "rowmill ms": milliseconds(ours),
        "over the default": f"{times['default'][0] / ours:.2f}",
        "over the best": f"{times[best][0] / ours:.2f} ({best})",
        "plan ms": milliseconds(our_reuse),
        "over the best reuse": f"{best_reuse / our_reuse:.2f}",
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    programs.add_argument(parser)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_ranks_galerkin")
    rows = [
        row_of(program, points, ranks, arguments.repeats) for points in GRIDS for ranks in arguments.ranks
    ]
    yield Table("PᵀAP beside PETSc", rows_of(rows), speed_ups=["over the best", "over the best reuse"])
