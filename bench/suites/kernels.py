"""Times the kernel layer, SpMV and the transpose beside their peers."""

import argparse
import statistics
from collections.abc import Iterator

import inputs
import programs
from tables import Table, milliseconds

TITLES = {"layer": "kernel", "scan": "scan of", "spmv": "SpMV", "transpose": "transpose"}
PEERS = {
    "cpu": {"layer": "OpenMP", "spmv": "OpenMP"},
    "cuda": {"layer": "CUDA", "scan": "CUB", "spmv": "cuSPARSE", "transpose": "cuSPARSE"},
}


def table(
    title: str, peer: str | None, times: list[tuple[str, float, float]], with_mean: bool
) -> list[list[str]]:
    if peer is None:
        return [[title, "rowmill"], *([name, milliseconds(ours)] for name, ours, _ in times)]
    rows = [[title, "rowmill", peer, "speed-up"]]
    rows += [
        [name, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}"]
        for name, ours, theirs in times
    ]
    if with_mean:
        mean = statistics.geometric_mean(theirs / ours for _, ours, theirs in times)
        rows.append(["geometric mean", "", "", f"**{mean:.2f}**"])
    return rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--device", choices=list(PEERS), default="cpu")
    programs.add_argument(parser)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, f"bench_kernels_{arguments.device}")
    sources = inputs.ready(arguments, "cpu" if arguments.device == "cpu" else "gpu")

    files = [source.a_file(arguments.cache) for source in sources]
    _, *lines = programs.output_of(program, *files).splitlines()
    fields = [line.split("\t") for line in lines]
    for kind, title in TITLES.items():
        times = [(name, float(ours), float(theirs)) for of, name, ours, theirs in fields if of == kind]
        if times:
            peer = PEERS[arguments.device].get(kind)
            rows = table(title, peer, times, kind in ("spmv", "transpose"))
            yield Table(
                f"{title.removesuffix(' of')}{f' beside {peer}' if peer else ''}", rows, "Milliseconds."
            )
