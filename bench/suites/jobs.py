"""Times whole jobs with rowmill and with today's tools, and checks that they agree."""

import argparse
import importlib
import os
import pkgutil
from collections.abc import Iterator
from pathlib import Path

import algebra
import jobs
from tables import Table, rows_of

JOBS = {
    module.name: f"{package.__name__}.{module.name}"
    for package in (jobs, algebra)
    for module in pkgutil.iter_modules(package.__path__)
}


def table_of_job(name: str, settings: jobs.Settings) -> Iterator[Table]:
    rows = []
    try:
        for row in importlib.import_module(JOBS[name]).rows(settings):
            rows.append(row)
    except jobs.Unavailable as reason:
        print(f"{name} is skipped{' in part' if rows else ''}: {reason}\n")
    if rows:
        yield Table(name, rows_of(rows))


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(given: argparse.Namespace) -> Iterator[Table]:
    if unknown := [name for name in given.names if name not in JOBS]:
        raise SystemExit(f"there is no job {unknown[0]}; the jobs are {', '.join(JOBS)}")
    settings = jobs.Settings(given.device, given.threads, given.repeats, given.small, given.data)
    for name in given.names or JOBS:
        yield from table_of_job(name, settings)
