"""Times products of Eigen's matrices on one thread, beside Eigen's own."""

import argparse
import os
import statistics
from collections.abc import Iterator

import inputs
import programs
from tables import Table, milliseconds, rows_of

ORDERS = ("column-major", "row-major")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    programs.add_argument(parser)
    parser.add_argument("--repeats", type=int, default=3)
    parser.set_defaults(threads=1)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_eigen")
    os.environ["OMP_NUM_THREADS"] = "1"
    rows = []
    speed_ups: dict[str, list[float]] = {order: [] for order in ORDERS}
    for source in inputs.ready(arguments, "cpu"):
        a_file = source.a_file(arguments.cache)
        output = programs.output_of(program, arguments.repeats, a_file, inputs.b_file_of(a_file))
        seconds = [float(word) for word in output.split()]
        for order, theirs, ours in zip(ORDERS, seconds[::2], seconds[1::2], strict=True):
            speed_ups[order].append(theirs / ours)
        times = {"Eigen ms": milliseconds(seconds[0]), "rowmill ms": milliseconds(seconds[1])}
        rows.append(
            {"matrix": source.name, **times, **{order: f"{speed_ups[order][-1]:.1f}" for order in ORDERS}}
        )
    means = {order: f"**{statistics.geometric_mean(speed_ups[order]):.1f}**" for order in ORDERS}
    rows.append({"matrix": "geometric mean", **means})
    yield Table("Products beside Eigen", rows_of(rows), speed_ups=list(ORDERS))
