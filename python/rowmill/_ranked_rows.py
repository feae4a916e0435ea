"""CSR whose rows are in the order of their values, as other packages return it."""

import numpy as np

from ._arrays import Array


def order_within_rows(offsets: Array, keys: Array) -> Array:
    """The permutation of the entries under which each row's keys rise. Equal ones keep their order."""
    return np.lexsort((keys, np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))))
