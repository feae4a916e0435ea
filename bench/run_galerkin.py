"""Times PᵀAP over hierarchies of PETSc's GAMG, beside MatPtAP. See docs/performance-mpi.md."""

import argparse
from pathlib import Path

import programs
from report import milliseconds, table_of

ON_RANKS = Path(__file__).parents[1] / "scripts" / "on-ranks.sh"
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_argument(parser)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    program = programs.named(arguments, "bench_ranks_galerkin")
    print(
        table_of(
            [
                row_of(program, points, ranks, arguments.repeats)
                for points in GRIDS
                for ranks in arguments.ranks
            ]
        )
    )


if __name__ == "__main__":
    main()
