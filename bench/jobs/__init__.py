"""Whole jobs, each timed with rowmill and with the tool that does it today.

Every module here is a job, and has `rows(settings)`. That yields the rows of its table, each a dictionary
from headings to cells, with the same first heading. It fails unless both tools give the same result.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import scipy.io
import scipy.sparse as sp

from checks import require as require
from tables import milliseconds
from timer import time_calls

T = TypeVar("T")
Row = dict[str, str]


class Unavailable(Exception):
    """A job lacks its data, or the tool to compare with."""


@dataclass(frozen=True)
class Settings:
    device: str
    threads: int
    repeats: int
    small: bool  # Sizes at which the job takes under a second: to check it, not to time it.
    data: Path | None

    def timed(self, job: Callable[[], T]) -> tuple[float, T]:
        """The best seconds of the runs after a warm-up, and the result. `job` must wait for the GPU."""
        return time_calls(self.repeats, job)

    def matrix(self, name: str) -> sp.coo_array:
        """A real matrix, such as "ca-AstroPh"."""
        if self.data is None or not (file := self.data / "matrices" / f"{name}.mtx.gz").is_file():
            raise Unavailable(f"it needs matrices/{name}.mtx.gz in the folder that --data names")
        return sp.coo_array(scipy.io.mmread(file))


def peer(module: str) -> Any:
    """Imports today's tool."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Unavailable(f"it needs the package {module}") from None


def compared(tool: str, theirs: float, ours: float) -> Row:
    """The cells that every table has, from seconds."""
    times = {"today (ms)": milliseconds(theirs), "rowmill (ms)": milliseconds(ours)}
    return {"today's tool": tool, **times, "speed-up": f"{theirs / ours:.1f}"}
