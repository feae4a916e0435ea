"""Works out the distributed product's cost model (docs/mpi.md) from the operands' patterns."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

import inputs
from tables import Table, milliseconds

ROW_BYTES = 16  # The request for a row, and its length.
ENTRY_BYTES = 12  # A 32-bit column and a double.
VALUE_BYTES = 8
MESSAGES_PER_PEER = 4  # Requests, lengths, columns and values.
COLLECTIVES = 18


@dataclass(frozen=True)
class Traffic:
    """An element for each rank: its products, what it fetches from how many others, and what it serves."""

    products: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    peers: np.ndarray
    served_bytes: np.ndarray

    def fetched_bytes(self) -> np.ndarray:
        return np.asarray(ROW_BYTES * self.rows + ENTRY_BYTES * self.entries)

    def bytes_sent(self) -> int:
        return int(self.fetched_bytes().sum())

    def reuse_bytes_sent(self) -> int:
        return VALUE_BYTES * int(self.entries.sum())

    def seconds_fetching(self, bytes_per_second: float, latency: float) -> float:
        """The slowest rank's."""
        moving = np.maximum(self.fetched_bytes(), self.served_bytes) / bytes_per_second
        waiting = latency * MESSAGES_PER_PEER * self.peers
        return float((moving + waiting).max()) + latency * COLLECTIVES * math.log2(self.products.size)


def even_starts(total: int, ranks: int) -> np.ndarray:
    rank = np.arange(ranks + 1)
    return np.asarray(total // ranks * rank + np.minimum(rank, total % ranks))


def products_before(a: sp.csr_array, b: sp.csr_array) -> np.ndarray:
    """Those of the rows before each row, and then of all."""
    return np.asarray(np.r_[0, np.cumsum(np.diff(b.indptr)[a.indices], dtype=np.int64)][a.indptr])


def balanced_starts(a: sp.csr_array, b: sp.csr_array, ranks: int) -> np.ndarray:
    """As partition_by_products cuts."""
    weights = products_before(a, b) + np.arange(a.shape[0] + 1)
    return np.asarray(np.searchsorted(weights[:-1], even_starts(int(weights[-1]), ranks)))


def traffic_of(a: sp.csr_array, b: sp.csr_array, ranks: int, balanced: bool = False) -> Traffic:
    """B is split evenly. So is A, unless it is balanced."""
    a_starts = balanced_starts(a, b, ranks) if balanced else even_starts(a.shape[0], ranks)
    b_starts = even_starts(b.shape[0], ranks)
    lengths = np.diff(b.indptr).astype(np.int64)
    rows, entries, peers, served = np.zeros((4, ranks), np.int64)
    for rank in range(ranks):
        named = np.unique(a.indices[a.indptr[a_starts[rank]] : a.indptr[a_starts[rank + 1]]])
        remote = named[(named < b_starts[rank]) | (named >= b_starts[rank + 1])]
        owners = np.searchsorted(b_starts, remote, side="right") - 1
        rows[rank], entries[rank], peers[rank] = remote.size, lengths[remote].sum(), np.unique(owners).size
        served += np.bincount(owners, ROW_BYTES + ENTRY_BYTES * lengths[remote], ranks).astype(np.int64)
    return Traffic(np.diff(products_before(a, b)[a_starts]), rows, entries, peers, served)


def numbers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def megabytes(count: float) -> str:
    return f"{count / 1e6:.3g}" if count < 999e6 else f"{count / 1e6:,.0f}"


def prepared(arguments: argparse.Namespace) -> list[inputs.Source]:
    return inputs.ready(arguments, "cpu", ("stencil27", "amg_ap", "rmat"))


def prediction(a: sp.csr_array, b: sp.csr_array, ranks: int, machine: argparse.Namespace) -> list[str]:
    model = traffic_of(a, b, ranks, balanced=True)
    products = max(1, int(model.products.sum()))
    busiest = max(1, int(model.products.max()))
    fetching = model.seconds_fetching(machine.bandwidth, machine.latency)
    return [
        f"{ranks:,}",
        megabytes(model.bytes_sent()),
        f"{model.entries.max() / max(1, b.nnz):.1%}",
        str(model.peers.max()),
        f"{busiest * ranks / products:.2f}",
        milliseconds(fetching),
        milliseconds(busiest * machine.product_seconds),
        f"{products / (busiest + fetching / machine.product_seconds):.0f}",
    ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--ranks", type=numbers, default=[16, 100, 1000], metavar="N,...")
    parser.add_argument("--product-seconds", type=float, default=3e-9, help="for one scalar product")
    parser.add_argument(
        "--bandwidth", type=float, default=1e9, help="bytes a second for a rank, while all send"
    )
    parser.add_argument("--latency", type=float, default=2e-6, help="seconds for a message")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    titles = ["MB sent", "of B", "owners", "imbalance", "fetch ms", "multiply ms", "speed-up"]
    table = [["product", "ranks", *titles]]
    for source in prepared(arguments):
        file = source.a_file(arguments.cache)
        a, b = inputs.read_csr(file), inputs.read_csr(inputs.b_file_of(file))
        table += [[source.name, *prediction(a, b, ranks, arguments)] for ranks in arguments.ranks]
    yield Table("Predictions", table, speed_ups=[])
