"""Times cuSPARSE's SpGEMM calls, as rowmill answers them, beside rowmill's own call, on the GPU."""

import argparse
import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import inputs
import programs
from checks import require
from tables import Table, milliseconds


def runs_of(method: str, program: Path, *words: object) -> dict[str, Any]:
    """One method's run of each product."""
    runs = map(json.loads, programs.output_of(program, *words).splitlines())
    return {run["product"]: run for run in runs if run["method"] == method}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--task", choices=["product", "reuse"], default="product")
    programs.add_argument(parser)
    parser.set_defaults(device="cuda")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    own_calls, their_calls = (programs.named(arguments, name) for name in ("bench_rowmill", "bench_compat"))
    sources = inputs.ready(arguments, "gpu")

    words = ["--json", "--task", arguments.task, *(source.a_file(arguments.cache) for source in sources)]
    native = runs_of("default", own_calls, "--device", "cuda", *words)
    compatible = runs_of("reuse" if arguments.task == "reuse" else "alg1", their_calls, *words)

    rows = [["product", "native", "cuSPARSE's calls", "ratio"]]
    ratios = []
    for name, ours in native.items():
        theirs = compatible[name]
        require(
            {tuple(digest[:2]) for digest in theirs["digests"]} == {tuple(ours["digests"][0][:2])},
            f"the bits of {name}",
        )
        ratios.append(theirs["seconds"] / ours["seconds"])
        rows.append(
            [name, milliseconds(ours["seconds"]), milliseconds(theirs["seconds"]), f"{ratios[-1]:.2f}"]
        )
    rows.append(["geometric mean", "", "", f"**{statistics.geometric_mean(ratios):.2f}**"])
    yield Table(f"cuSPARSE's calls beside the native {arguments.task}", rows, "Milliseconds.")
