"""Times batched GEMM and the line solver, beside cuBLAS and cuSPARSE or LIBXSMM."""

import argparse
from collections.abc import Iterator

import programs
from tables import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    programs.add_argument(parser)


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    yield from programs.tables_of("Batches", programs.named(arguments, f"bench_batched_{arguments.device}"))
