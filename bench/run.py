"""Times rowmill and the peers that are present, checks every result, and writes results, table and plot.

docs/performance.md and docs/performance-options.md describe the method.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import checks
import inputs
import report
import task_report
from tasks import TASKS

BENCH = Path(__file__).parent


def command_for(library: str, arguments: argparse.Namespace) -> list[str]:
    repeats = ["--repeats", "0" if library == "rowmill-cpu" else str(arguments.repeats)]
    if library == "scipy":
        return [sys.executable, str(BENCH / "scipy_peer.py"), *repeats]
    threads = ["--threads", str(arguments.threads)]
    if library == "sparse_dot_topn":
        return [sys.executable, str(BENCH / "topn_peer.py"), *threads, *repeats]
    program = arguments.programs.resolve() / f"bench_{library.partition('-')[0]}"
    device = ["--device", arguments.device] if library in ("rowmill", "rowmill-plain") else []
    task = ["--task", "product" if library == "rowmill-plain" else arguments.task]
    return [str(program), "--json", *task, *threads, *repeats, *device]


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


def time_library(library: str, command: list[str], products: list[dict[str, Any]]) -> None:
    """Runs one process, and adds what it prints to each product's runs."""
    start = time.perf_counter()
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    lines = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
    unfinished = {"method": "any", "error": f"the process ended with status {process.returncode}"}
    for product in products:
        runs = [line for line in lines if line["product"] == product["name"]] or [unfinished]
        product.setdefault("runs", []).extend({"library": library, **run} for run in runs)
    print(f"{library}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


def benchmark(arguments: argparse.Namespace) -> dict[str, Any]:
    names = libraries(arguments)
    size = arguments.size or ("gpu" if arguments.device == "cuda" else "cpu")
    sources = inputs.chosen(arguments, size, TASKS[arguments.task].workloads)
    if arguments.task == "triangles":
        sources = inputs.graphs(sources, arguments.size)
    products = inputs.prepare(sources, arguments.cache)
    a_files = [str(source.a_file(arguments.cache)) for source in sources]
    for library in names:
        time_library(library, command_for(library, arguments) + a_files, products)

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
        "repeats": arguments.repeats,
        "failures": failures,
        "products": products,
    }


def parse(words: list[str] | None) -> argparse.Namespace:
    build = BENCH.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    inputs.add_arguments(parser)
    parser.add_argument(
        "--task", choices=list(TASKS), default="product", help="what to time (default: product)"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    peers = {name: None for task in TASKS.values() for names in task.peers.values() for name in names}
    peers_help = f"those of {', '.join(peers)} that suit the task and device; or none (default: all built)"
    parser.add_argument("--peers", metavar="PEER,...", help=peers_help)
    parser.add_argument("--threads", type=int, default=0, help="CPU threads (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="timed calls after the warm-up (default: 3)")
    parser.add_argument(
        "--programs", type=Path, default=build / "release" / "bench", help="the folder of bench_rowmill"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=build / "results.json",
        help="the JSON file; the table (.md) and the plot (.png) go beside it",
    )
    arguments = parser.parse_args(words)
    if arguments.output.suffix != ".json":
        parser.error("the output's name must end in .json")
    return arguments


def main(words: list[str] | None = None) -> None:
    arguments = parse(words)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    try:
        results = benchmark(arguments)
    except inputs.InputError as failure:
        raise SystemExit(failure) from None
    arguments.output.write_text(json.dumps(results, indent=1) + "\n")
    if arguments.task == "product":
        report.write_beside(arguments.output)
    else:
        table = task_report.table(results)
        print(table, flush=True)
        arguments.output.with_suffix(".md").write_text(table)
    if results["failures"]:
        raise SystemExit("\n".join(f"FAILED {failure}" for failure in results["failures"]))


if __name__ == "__main__":
    main()
