"""Times whole jobs with rowmill and with today's tools, and checks that they agree.

docs/performance-jobs.md and docs/performance-algebra.md describe the method. It needs the package:
`pip install .`
"""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

import algebra
import jobs
from report import table_of

JOBS = {
    module.name: f"{package.__name__}.{module.name}"
    for package in (jobs, algebra)
    for module in pkgutil.iter_modules(package.__path__)
}


def print_job(name: str, settings: jobs.Settings) -> None:
    print(f"\n{name}, on {settings.device}, {settings.threads} threads\n", flush=True)
    rows = []
    try:
        for row in importlib.import_module(JOBS[name]).rows(settings):
            rows.append(row)
    except jobs.Unavailable as reason:
        print(f"skipped{' in part' if rows else ''}: {reason}\n")
    if rows:
        print(table_of(rows), flush=True)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)} (default: all)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs after the warm-up (default: 3)")
    parser.add_argument("--small", action="store_true", help="small sizes, to check the jobs quickly")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("ROWMILL_TEST_DATA"),
        help="the folder that holds matrices/ (default: $ROWMILL_TEST_DATA)",
    )
    given = parser.parse_args(words)
    if unknown := [name for name in given.names if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}; the jobs are {', '.join(JOBS)}")
    settings = jobs.Settings(given.device, given.threads, given.repeats, given.small, given.data)
    for name in given.names or JOBS:
        print_job(name, settings)


if __name__ == "__main__":
    main()
