"""Times the ten most similar documents of each, on clusters of one-thread processes on this machine.

It needs the package, Dask and `distributed`.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import dask.array as da
import distributed
import numpy as np
import rowmill
import rowmill.dask
import scipy.sparse as sp

import workloads
from checks import require
from tables import Table, rows_of
from timer import time_calls

OPTIONS: rowmill.Options = {"transpose_b": True, "score": "cosine", "drop_diagonal": True, "threads": 1}
STEPS = "rows", "prepare"


class Census(distributed.WorkerPlugin):  # type: ignore[misc]
    """The most chunks of A, and of B, that a worker has held at once."""

    name = "census"

    def setup(self, worker: distributed.Worker) -> None:
        self.worker, self.most = worker, dict.fromkeys(STEPS, 0)

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        for step in STEPS:
            if finish == "memory" and f"-{step}-" in str(key):
                self.most[step] = max(
                    self.most[step], sum(f"-{step}-" in str(one) for one in self.worker.data)
                )


def census(dask_worker: Any) -> list[int]:
    return [*dask_worker.plugins["census"].most.values(), dask_worker.transfer_outgoing_bytes_total]


def on_cluster(x: sp.csr_array, workers: int, chunks: int, repeats: int) -> tuple[float, Any, dict[str, str]]:
    local: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=workers, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        height = -(-x.shape[0] // chunks)
        parts = [x[first : first + height] for first in range(0, x.shape[0], height)]
        placed = zip(client.scatter(parts), parts, strict=True)
        lazy = da.concatenate([da.from_delayed(there, part.shape, meta=x[:0, :0]) for there, part in placed])
        client.run(partial(__import__, "rowmill.dask"))
        client.register_plugin(Census())
        seconds, found = time_calls(
            repeats, lambda: client.gather(client.compute(rowmill.dask.top_k(lazy, lazy, 10, **OPTIONS)))
        )
        rows, panels, sent = zip(*client.run(census).values(), strict=True)
    held = {"most chunks of A": f"{max(rows)}", "of B": f"{max(panels)}"}
    return seconds, found, {**held, "MB moved a worker": f"{sum(sent) / workers / (repeats + 1) / 1e6:.0f}"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--chunks", type=int, default=16)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--repeats", type=int, default=0, help="timed runs after a first (default: none)")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    x = workloads.documents(arguments.documents)[0]
    alone, expected = time_calls(0, lambda: rowmill.top_k(x, x, 10, **OPTIONS))
    rows = [{"workers": "no Dask, one thread", "seconds": f"{alone:.2f}"}]
    first = 0.0
    for workers in arguments.workers:
        seconds, found, cells = on_cluster(x, workers, arguments.chunks, arguments.repeats)
        require(np.array_equal(found, expected), f"the result on {workers} workers")
        first = first or seconds
        rows.append(
            {
                "workers": f"{workers}",
                "seconds": f"{seconds:.2f}",
                "speed-up": f"{first / seconds:.2f}",
                **cells,
            }
        )
    yield Table("Dask", rows_of(rows), speed_ups=[])
