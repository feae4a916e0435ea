"""Times rowmill beside its peers, checks every result, and publishes the figures.

Without a subcommand it runs `product`. Each subcommand has a --help of its own.
"""

import argparse
import ast
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from tables import Record

BENCH = Path(__file__).parent
# A module is imported only when it runs, since each has peers of its own.
MODULES = {
    "product": "suites.product",
    **{file.stem.replace("_", "-"): f"suites.{file.stem}" for file in sorted(BENCH.glob("suites/[a-z]*.py"))},
    **{name: name for name in ("inputs", "report", "publish")},
}


def overview() -> str:
    def summary(module: str) -> str:
        source = (BENCH / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")
        return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]

    lines = (f"  {name:16}{summary(module)}" for name, module in MODULES.items())
    return "\n".join(["usage: bench/run.py [SUBCOMMAND] [OPTION...]\n", __doc__, *lines])


def hardware_of(arguments: argparse.Namespace) -> str:
    if getattr(arguments, "device", "cpu") == "cuda":
        command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[0]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    threads = getattr(arguments, "threads", 0) or len(os.sched_getaffinity(0))
    return f"{model[1] if model else os.uname().machine}, {threads} thread{'s' * (threads > 1)}"


def run_suite(name: str, suite: ModuleType, arguments: argparse.Namespace) -> None:
    tables = []
    for table in suite.run(arguments):
        print(f"{table.title}. {table.note}".strip(), table.markdown(), sep="\n\n", end="\n\n", flush=True)
        tables.append(table)
    if tables:
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        Record(name, hardware_of(arguments), tables).write(arguments.output)
        print(f"Every check passed. The figures are in {arguments.output}.", file=sys.stderr)


def main(words: list[str]) -> None:
    if words in (["-h"], ["--help"]):
        return print(overview())
    name, *words = words if words and words[0] in MODULES else ["product", *words]
    try:
        module = importlib.import_module(MODULES[name])
    except ModuleNotFoundError as failure:
        package = "." if failure.name == "rowmill" else failure.name
        raise SystemExit(f"{name} needs {failure.name}: {sys.executable} -m pip install {package}") from None
    parser = argparse.ArgumentParser(f"bench/run.py {name}", description=module.__doc__)
    module.add_arguments(parser)
    if hasattr(module, "main"):
        module.main(parser.parse_args(words))
    else:
        output = BENCH.parent / "build" / f"{name}.json"
        parser.add_argument("-o", "--output", type=Path, default=output, help="the results, for `publish`")
        run_suite(name, module, parser.parse_args(words))


if __name__ == "__main__":
    main(sys.argv[1:])
