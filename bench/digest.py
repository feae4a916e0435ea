"""The three numbers that stand for a result, as support/digest.hpp defines them."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

BLOCK = 1 << 16


def blocks(array: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pieces that fit in cache, each with its positions."""
    for first in range(0, array.size, BLOCK):
        piece = array[first : first + BLOCK]
        yield piece, np.arange(first, first + piece.size, dtype=np.uint64)


def hash_of(words: np.ndarray) -> int:
    total = 0
    for piece, positions in blocks(words):
        mixed = piece.astype(np.uint64) + (positions + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
        total += int((mixed ^ (mixed >> 31)).sum())
    return total % 2**64


def digest_of(result: sp.csr_array) -> tuple[int, int, float]:
    pattern = (3 * hash_of(result.indptr) + hash_of(result.indices)) % 2**64
    weighted = sum(
        float((piece * (1021 + positions % 1021)).sum()) for piece, positions in blocks(result.data)
    )
    return pattern, hash_of(result.data.view(np.uint64)), weighted
