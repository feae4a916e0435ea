"""Times products with a dense operand, and the sampled product, beside cuSPARSE's or MKL's."""

import argparse
import math
import os
import statistics
from collections.abc import Iterator
from pathlib import Path

import inputs
import programs
from checks import require
from tables import Table, milliseconds

Case = tuple[int, str, int]  # The file's number, the task and the width.


def runs_of(program: Path, *words: object) -> dict[Case, tuple[float, float]]:
    """The seconds and the checksum."""
    lines = map(str.split, programs.output_of(program, *words).splitlines())
    return {
        (int(file), task, int(width)): (float(time), float(total)) for file, task, width, time, total in lines
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs after the warm-up (default: 3)")
    parser.add_argument("--widths", default="1,2,4,8,16,32,64,128,256", help="of the dense operand")
    programs.add_argument(parser)


def run(given: argparse.Namespace) -> Iterator[Table]:
    peer = "cuSPARSE" if given.device == "cuda" else "MKL"
    timers = [programs.named(given, f"bench_dense_{name.lower()}") for name in ("rowmill", peer)]
    sources = inputs.ready(given, "gpu" if given.device == "cuda" else "cpu")
    words = [
        given.device,
        given.threads,
        given.repeats,
        given.widths,
        *(one.a_file(given.cache) for one in sources),
    ]
    ours, theirs = (runs_of(timer, *words) for timer in timers)

    widths = [int(width) for width in given.widths.split(",")]
    for task in dict.fromkeys(task for _, task, _ in theirs):
        rows = [[task, *map(str, widths)]]
        ratios: dict[int, list[float]] = {width: [] for width in widths}
        for number, source in enumerate(sources):
            rows.append([source.name])
            for width in widths:
                (own, own_sum), (other, other_sum) = (runs[number, task, width] for runs in (ours, theirs))
                if math.isinf(other):
                    rows[-1].append(f"{milliseconds(own)} (it fails)")
                    continue
                require(
                    math.isclose(own_sum, other_sum, rel_tol=1e-9), f"{task} of {source.name}, width {width}"
                )
                ratios[width].append(other / own)
                rows[-1].append(f"{milliseconds(own)} ({other / own:.2f})")
        rows.append(
            ["geometric mean", *(f"**{statistics.geometric_mean(some):.2f}**" for some in ratios.values())]
        )
        note = "Milliseconds at each width, and in brackets the speed-up."
        yield Table(f"{task} beside {peer}", rows, note, rows[0][1:])
