"""Finds the timing programs, and runs those whose every product must succeed."""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tables import Table, markdown_rows


def add_argument(parser: argparse.ArgumentParser) -> None:
    folder = Path(__file__).parents[1] / "build" / "release" / "bench"
    parser.add_argument("--programs", type=Path, default=folder, help="the folder of the timing programs")


def named(arguments: argparse.Namespace, name: str) -> Path:
    program: Path = arguments.programs.resolve() / name
    if not program.is_file():
        raise SystemExit(f"{program} is missing: build the target `benchmarks`, or give --programs")
    return program


def output_of(program: Path, *words: object) -> str:
    process = subprocess.run([program, *map(str, words)], stdout=subprocess.PIPE, text=True, check=False)
    if process.returncode != 0:
        raise SystemExit(f"{program} failed\n{process.stdout}")
    return process.stdout


def tables_of(title: str, program: Path, *words: object) -> Iterator[Table]:
    """Of a program that checks its results and prints Markdown. Its prose becomes the first one's note."""
    text = output_of(program, *words)
    note = " ".join(line for line in text.splitlines() if line and not line.startswith("|"))
    for number, rows in enumerate(markdown_rows(text)):
        yield Table(title, rows, "" if number else note)
