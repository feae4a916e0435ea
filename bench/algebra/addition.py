"""The sum of two resident matrices, beside SciPy's. For one thread, run it on one core."""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np
import rowmill
import scipy.sparse as sp

from algebra import GRAPHS, graph_named
from jobs import Row, Settings, compared, require


def rows(settings: Settings) -> Iterator[Row]:
    for name in GRAPHS[: 1 if settings.small else None]:
        a = graph_named(name, settings)
        order = np.random.default_rng(1).permutation(a.shape[0])
        others = {
            "the same pattern": 2 * a,
            "the identity": sp.eye_array(a.shape[0], format="csr"),
            "a shuffled copy": a[order][:, order].sorted_indices(),
            "its upper half": sp.triu(a, format="csr"),
        }
        for what, b in others.items():
            their_time, expected = settings.timed(partial(operator.add, a, b))
            own_time, found = settings.timed(
                partial(operator.add, *(rowmill.Matrix(one, device=settings.device) for one in (a, b)))
            )
            require(found.equals(expected), f"{name} plus {what}")
            yield {"matrix": name, "plus": what, **compared("SciPy", their_time, own_time)}
