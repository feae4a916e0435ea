"""Times the product, its plans, masks and blocks, beside cuSPARSE, MKL, GraphBLAS and SciPy.

docs/performance.md describes the method.
"""

import argparse
import importlib.util
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import checks
import inputs
import processes
import programs
import report
import scaling_report
import shapes
import task_report
from tasks import TASKS, VARIANTS

BENCH = Path(__file__).parents[1]


def repeats_for(library: str, product: str, arguments: argparse.Namespace) -> int:
    only_checks = library == "rowmill-cpu" or (library, arguments.task) == ("scipy", "scaling")
    return 0 if only_checks else int(max(arguments.repeats, shapes.LEAST_REPEATS.get(product, 0)))


def command_for(library: str, arguments: argparse.Namespace) -> list[str]:
    if library == "scipy":
        return [sys.executable, str(BENCH / "scipy_peer.py"), *["--blocks"] * (arguments.task == "blocks")]
    threads = ["--threads", str(arguments.threads)]
    if library == "sparse_dot_topn":
        return [sys.executable, str(BENCH / "topn_peer.py"), *threads]
    program = arguments.programs.resolve() / f"bench_{library.partition('-')[0]}"
    device = ["--device", arguments.device] if library in ("rowmill", "rowmill-plain", *VARIANTS) else []
    plain = library == "rowmill-plain" or arguments.task == "scaling"
    flags = VARIANTS[library].flags if library in VARIANTS else ()
    return [
        str(program),
        "--json",
        "--task",
        "product" if plain else arguments.task,
        *threads,
        *device,
        *flags,
    ]


def limits_for(library: str, arguments: argparse.Namespace) -> processes.Limits:
    if library.startswith("rowmill"):
        return processes.Limits()
    if arguments.device == "cuda":
        return processes.Limits(arguments.peer_seconds or 15)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return processes.Limits(
        arguments.peer_seconds or 120, int(1e9 * arguments.peer_gigabytes) or memory * 2 // 3
    )


def is_present(library: str, arguments: argparse.Namespace) -> bool:
    program = command_for(library, arguments)[0]
    return (
        importlib.util.find_spec(library) is not None if program == sys.executable else Path(program).exists()
    )


def libraries(arguments: argparse.Namespace) -> list[str]:
    """rowmill, then the peers that were asked for, or else all that are built."""
    offered = TASKS[arguments.task].peers[arguments.device]
    built = [name for name in ["rowmill", *offered] if is_present(name, arguments)]
    peers = (
        [name for name in offered if name in built] if arguments.peers is None else arguments.peers.split(",")
    )
    names = ["rowmill", *(name for name in peers if name != "none")]
    for name in names:
        if name != "rowmill" and name not in offered:
            raise inputs.InputError(f"the peers on {arguments.device} are {', '.join(offered)}, not {name}")
        if name == "sparse_dot_topn" and name not in built:
            raise inputs.InputError(f"{name} is not installed (pip install {name})")
        if name not in built:
            raise inputs.InputError(f"{command_for(name, arguments)[0]} is not built (see --programs)")
    return names


def time_library(
    library: str, arguments: argparse.Namespace, a_files: dict[str, Path], products: list[dict[str, Any]]
) -> None:
    """Adds the library's runs to each product's. Products with the same repeats share a process."""
    start = time.perf_counter()
    batches: dict[int, dict[str, Any]] = {}
    for product in products:
        if library not in VARIANTS or product["group"] != "resized":
            batches.setdefault(repeats_for(library, product["name"], arguments), {})[product["name"]] = (
                product
            )
    for repeats, batch in batches.items():
        command = [*command_for(library, arguments), "--repeats", str(repeats)]
        files = {name: a_files[name] for name in batch}
        for name, runs in processes.runs_of(command, files, limits_for(library, arguments)).items():
            batch[name].setdefault("runs", []).extend({"library": library, **run} for run in runs)
    print(f"{library}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


def benchmark(arguments: argparse.Namespace) -> dict[str, Any]:
    names = libraries(arguments)
    size = arguments.size or ("gpu" if arguments.device == "cuda" else "cpu")
    sources = inputs.chosen(arguments, size, TASKS[arguments.task].workloads)
    if arguments.task == "triangles":
        sources = inputs.graphs(sources, arguments.size)
    products = inputs.prepare(sources, arguments.cache)
    a_files = {source.name: source.a_file(arguments.cache) for source in sources}
    for library in names:
        time_library(library, arguments, a_files, products)

    failures = [failure for product in products for failure in checks.failures(product, arguments.task)]
    for product in products:
        pattern, bits, _ = product["runs"][0].get("digests", [(0, 0, 0)])[0]
        product["digest"] = f"{pattern:016x}{bits:016x}"
    hardware: dict[str, str] = {}
    versions: dict[str, str] = {}
    for run in (run for product in products for run in product["runs"]):
        for notes, key in ((hardware, "hardware"), (versions, "version")):
            if note := run.pop(key, ""):
                notes[run["library"]] = note
        run.pop("product", None)
        run.pop("digests", None)
    return {
        "date": time.strftime("%Y-%m-%d"),
        "task": arguments.task,
        "device": arguments.device,
        "hardware": hardware.get("rowmill", ""),
        "versions": versions,
        "size": size,
        "growth": arguments.growth,
        "repeats": arguments.repeats,
        "failures": failures,
        "products": products,
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument(
        "--task", choices=list(TASKS), default="product", help="what to time (default: product)"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    peers = {name: None for task in TASKS.values() for names in task.peers.values() for name in names}
    peers_help = f"those of {', '.join(peers)} that suit the task and device; or none (default: all built)"
    parser.add_argument("--peers", metavar="PEER,...", help=peers_help)
    parser.add_argument(
        "--peer-seconds",
        type=float,
        default=0,
        help="a peer's method is stopped after so long on one product (default: 120, on a GPU 15)",
    )
    parser.add_argument(
        "--peer-gigabytes",
        type=float,
        default=0,
        help="the memory that a peer on the CPU may take (default: two thirds of the machine's)",
    )
    parser.add_argument("--threads", type=int, default=0, help="CPU threads (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="timed calls after the warm-up (default: 3)")
    programs.add_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=BENCH.parent / "build" / "results.json",
        help="the JSON file; the table (.md) and the plot (.png) go beside it",
    )


def main(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix != ".json":
        raise SystemExit("the output's name must end in .json")
    if arguments.task == "scaling" and not arguments.growth:
        arguments.growth = "tenth" if arguments.device == "cuda" else "tenfold"
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    try:
        results = benchmark(arguments)
    except inputs.InputError as failure:
        raise SystemExit(failure) from None
    arguments.output.write_text(json.dumps(results, indent=1) + "\n")
    if arguments.task == "product":
        report.write_beside(arguments.output)
    else:
        table = (scaling_report if arguments.task == "scaling" else task_report).table(results)
        print(table, flush=True)
        arguments.output.with_suffix(".md").write_text(table)
    if results["failures"]:
        raise SystemExit("\n".join(f"FAILED {failure}" for failure in results["failures"]))
