"""A grid of generated products, each of about 10^7 flops, on which a cliff shows.

It crosses the length of A's rows, that of B's, B's width and the locality of columns. The skew takes turns
from cell to cell, so that each meets every value of the others.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy.sparse as sp

from workloads import Operands, finish

A_LENGTHS = (1, 10, 100, 1000, 10**4, 10**5)
B_LENGTHS = (1, 10, 100, 1000, 10**4)
WIDTHS = (100, 10**4, 10**6, 2**30)
LOCALITIES = ("banded", "clustered", "random")
SKEWS = ("equal", "power", "sorted")  # A power law in random order, and the same sorted by degree.
FLOPS = 10**7
LEAST_B_ENTRIES = 10**6
CLUSTER = 8  # Neighbouring columns.
SCRAMBLE = 2_654_435_761  # A prime above every width, so its multiples permute them.


@dataclass(frozen=True)
class Cell:
    a_length: int
    b_length: int
    width: int
    locality: str
    skew: str

    def name(self) -> str:
        return f"{self.locality}-{self.skew}-{self.a_length}x{self.b_length}-{self.width}"


def ordered(ranks: np.ndarray, count: int, skew: str) -> np.ndarray:
    return ranks * SCRAMBLE % count if skew == "power" else ranks


def lengths_of(rows: int, mean: int, width: int, skew: str) -> np.ndarray:
    if skew == "equal":
        return np.full(rows, mean)
    weights = np.empty(rows)
    weights[ordered(np.arange(rows), rows, skew)] = (np.arange(rows) + 1.0) ** -0.5
    return np.asarray(np.clip(np.rint(weights * mean / weights.mean()), 1, width // 2), np.int64)


def matrix(rows: int, mean: int, width: int, cell: Cell, seed: int) -> sp.csr_array:
    """Under a power law, both the lengths of rows and the use of columns fall as 1 / √rank."""
    rng = np.random.default_rng(seed)
    lengths = lengths_of(rows, mean, width, cell.skew)
    offsets = np.r_[0, np.cumsum(lengths)]
    place = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    if cell.locality == "banded":
        first = np.arange(rows) * (width - 2 * lengths) // rows
        columns = np.repeat(first, lengths) + 2 * place + rng.integers(0, 2, place.size)
    else:
        run = CLUSTER if cell.locality == "clustered" else 1
        place %= run
        starts = rng.random(np.count_nonzero(place == 0)) ** (1 if cell.skew == "equal" else 2)
        places = width // run
        columns = (
            run * ordered((starts * places).astype(np.int64), places, cell.skew)[np.cumsum(place == 0) - 1]
        )
        columns += place
    parts = np.ones(columns.size), columns.astype(np.int32), offsets.astype(np.int32)
    return finish(sp.csr_array(parts, (rows, width)), seed)


def make(name: str) -> Operands:
    cell = SHAPES[name]
    inner = max(2 * cell.a_length, LEAST_B_ENTRIES // cell.b_length)
    b = matrix(inner, cell.b_length, cell.width, cell, 1)
    # Long rows of B may be the ones that A names most, so a few rows show how many are needed.
    few = matrix(max(10**5 // cell.a_length, 1), cell.a_length, inner, cell, 2)
    row_flops = np.diff(b.indptr)[few.indices].sum() / few.shape[0]
    return matrix(max(round(FLOPS / row_flops), 1), cell.a_length, inner, cell, 2), b


def cells() -> list[Cell]:
    axes = product(enumerate(A_LENGTHS), enumerate(B_LENGTHS), enumerate(WIDTHS), enumerate(LOCALITIES))
    return [
        Cell(a, b, width, locality, SKEWS[(i + j + k + m) % len(SKEWS)])
        for (i, a), (j, b), (k, width), (m, locality) in axes
        if a * b <= FLOPS and 2 * b <= width
    ]


SHAPES = {cell.name(): cell for cell in cells()}
